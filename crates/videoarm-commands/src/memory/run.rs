//! Checks a request's texts, and hands it to its action.

use serde::Serialize;
use videoarm_core::system::Result;

use super::tree::Tree;
use super::{init, show, write};
use crate::completion::Outcome;
use crate::requests::memory::{Action, Request};
use crate::requests::texts::check_texts;
use crate::session::Session;

/// Each action's reply.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Reply {
    /// Of `init`.
    Begun(Outcome<init::Begun>),
    /// Of `show`.
    Shown(Tree),
    /// Of `add`, `note` and `retract`.
    Saved(Tree),
    /// Of `answer`.
    Answered(write::Answered),
}

/// Refuses an empty or overlong text before it opens the task.
pub fn run(session: &Session, mut request: Request) -> Result<Reply> {
    let paths = &session.task_paths(&request.memory)?;
    check_texts(request.texts_mut())?;
    match request.action {
        Action::Init(init) => init::run(session, request.memory, init).map(Reply::Begun),
        Action::Show(show) => show::run(session, paths, &show).map(Reply::Shown),
        Action::Add(finding) => write::add(session, paths, finding).map(Reply::Saved),
        Action::Note(note) => write::note(session, paths, note).map(Reply::Saved),
        Action::Retract(finding) => write::retract(session, paths, &finding).map(Reply::Saved),
        Action::Answer(answer) => write::answer(session, paths, answer).map(Reply::Answered),
    }
}

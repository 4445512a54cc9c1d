//! Checks a request's texts, and hands it to its action.

use serde::Serialize;
use videoarm_core::system::{Code, Error, Result};
use videoarm_task::memory::Object;

use super::{init, show, write};
use crate::completion::Outcome;
use crate::requests::memory::{Action, MAX_TEXT_BYTES, Request};
use crate::session::Session;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Reply {
    Begun(Outcome<init::Reply>),
    /// The memory or one entry of it, which may hold keys of the agent's own.
    Tree(Object),
    Answered(write::Answered),
}

pub fn run(session: &Session, mut request: Request) -> Result<Reply> {
    let paths = &session.task_paths(&request.memory)?;
    for (flag, text) in request.texts_mut() {
        check_text_size(flag, text.len())?;
        if text.trim().is_empty() {
            return Err(Error::usage(
                format!("{flag} is empty"),
                "Give the text, or - to read it from stdin.",
            ));
        }
    }
    match request.action {
        Action::Init(init) => init::run(session, paths, init).map(Reply::Begun),
        Action::Show(show) => show::run(session, paths, &show).map(Reply::Tree),
        Action::Add(finding) => write::add(session, paths, finding).map(Reply::Tree),
        Action::Note(note) => write::note(session, paths, note).map(Reply::Tree),
        Action::Retract(finding) => write::retract(session, paths, &finding).map(Reply::Tree),
        Action::Answer(answer) => write::answer(session, paths, answer).map(Reply::Answered),
    }
}

/// Refuses a text of `bytes` that is over [`MAX_TEXT_BYTES`].
pub fn check_text_size(flag: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::new(
        Code::LimitExceeded,
        format!("{flag} is over {MAX_TEXT_BYTES} bytes"),
        "Keep the key sentences: the ledger already has the whole transcript.",
    ))
}

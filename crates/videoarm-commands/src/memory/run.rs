//! Checks a request's texts, and hands it to its action.

use serde::Serialize;
use videoarm_core::system::{Code, Error, Result};

use super::tree::Tree;
use super::{init, show, write};
use crate::completion::Outcome;
use crate::requests::memory::{Action, MAX_TEXT_BYTES, Request};
use crate::session::Session;

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Reply {
    Begun(Outcome<init::Begun>),
    Shown(Tree),
    Saved(Tree),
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
        Action::Init(init) => init::run(session, request.memory, init).map(Reply::Begun),
        Action::Show(show) => show::run(session, paths, &show).map(Reply::Shown),
        Action::Add(finding) => write::add(session, paths, finding).map(Reply::Saved),
        Action::Note(note) => write::note(session, paths, note).map(Reply::Saved),
        Action::Retract(finding) => write::retract(session, paths, &finding).map(Reply::Saved),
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

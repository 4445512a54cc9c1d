//! How a reply says that there is more to come.

use serde::Serialize;

use videoarm_core::system::{Code, Result};

use crate::requests::Request;
use crate::session::{Next, Session};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum IncompleteReason {
    Page,
    Budget,
}

/// The keys that end every reply that can be partial. Flatten it into the reply.
#[derive(Debug, Clone, Serialize)]
pub struct Completion {
    pub(crate) complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) incomplete_reason: Option<IncompleteReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) next: Option<Next>,
    pub(crate) warnings: Vec<String>,
}

impl Completion {
    pub(crate) fn whole(session: &Session) -> Self {
        Self {
            complete: true,
            incomplete_reason: None,
            next: None,
            warnings: session.warnings(),
        }
    }

    pub(crate) fn partial(
        session: &Session,
        reason: IncompleteReason,
        next: impl Into<Request>,
    ) -> Self {
        Self {
            complete: false,
            incomplete_reason: Some(reason),
            next: Some(session.offer(next)),
            warnings: session.warnings(),
        }
    }
}

/// What a command that can resume comes to.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Outcome<Reply> {
    /// All that was asked for, or a page of it.
    Reply(Reply),
    /// The budget ran out before there was anything to show, such as during a download.
    Paused(Completion),
}

impl<Reply> Outcome<Reply> {
    /// Turns "out of budget" from any step into a reply that says to run `again`.
    pub(crate) fn of(
        session: &Session,
        result: Result<Reply>,
        again: impl Into<Request>,
    ) -> Result<Self> {
        match result {
            Ok(reply) => Ok(Self::Reply(reply)),
            Err(error) if error.is_out_of_budget() || error.code == Code::Renumbered => {
                Ok(Self::Paused(Completion::partial(
                    session,
                    IncompleteReason::Budget,
                    again,
                )))
            }
            Err(error) => session.ctx.cache.check_files().and(Err(error)),
        }
    }
}

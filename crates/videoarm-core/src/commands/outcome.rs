//! How a reply says that there is more to come.

use serde::Serialize;

use crate::system::command_line::CommandLine;
use crate::system::{Context, Result};

/// Agents cut tool output near 30,000 characters; every reply stays under this.
pub const MAX_REPLY_CHARS: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum IncompleteReason {
    Page,
    Budget,
}

/// The keys that end every reply that can be partial. Flatten it into the reply.
#[derive(Debug, Clone, Serialize)]
pub struct Completion {
    pub complete: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub incomplete_reason: Option<IncompleteReason>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next: Option<String>,
    pub warnings: Vec<String>,
}

impl Completion {
    pub fn whole(ctx: &Context) -> Self {
        Self {
            complete: true,
            incomplete_reason: None,
            next: None,
            warnings: ctx.warnings(),
        }
    }

    pub fn partial(ctx: &Context, reason: IncompleteReason, next: &CommandLine) -> Self {
        Self {
            complete: false,
            incomplete_reason: Some(reason),
            next: Some(next.to_string()),
            warnings: ctx.warnings(),
        }
    }
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Outcome<Reply> {
    Reply(Reply),
    /// The budget ran out before there was anything to show, such as during a download.
    Paused(Completion),
}

impl<Reply> Outcome<Reply> {
    /// Turns "out of budget" from any step into a reply that says to run `again`.
    pub fn of(ctx: &Context, result: Result<Reply>, again: &CommandLine) -> Result<Self> {
        match result {
            Ok(reply) => Ok(Self::Reply(reply)),
            Err(error) if error.is_out_of_budget() => Ok(Self::Paused(Completion::partial(
                ctx,
                IncompleteReason::Budget,
                again,
            ))),
            Err(error) => Err(error),
        }
    }
}

//! How a reply says that there is more to come.

use serde::Serialize;

use crate::system::command_line::CommandLine;
use crate::system::{Code, Context, Result};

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
        let next = match result {
            Ok(reply) => return Ok(Self::Reply(reply)),
            Err(error) => match error.code {
                Code::OutOfBudget | Code::Renumbered => again.clone(),
                Code::NeedsMoreTime => without_budget(ctx, again.clone()),
                _ => return Err(error),
            },
        };
        let completion = Completion::partial(ctx, IncompleteReason::Budget, &next);
        Ok(Self::Paused(completion))
    }
}

/// For a `next` command that could not build on this run's work.
pub fn without_budget(ctx: &Context, next: CommandLine) -> CommandLine {
    ctx.warn(
        "this part of the file can only be decoded in one go, which takes longer than the budget: \
         `next` has no time limit and may run for minutes",
    );
    next.replacing("--budget", "0")
}

/// How much of a reply the value takes.
pub fn json_chars(value: &impl Serialize) -> usize {
    serde_json::to_string(value).map_or(0, |json| json.chars().count())
}

/// How many items of these sizes fit in `room`: at least one, so that paging always ends.
pub fn fitting(sizes: impl IntoIterator<Item = usize>, room: usize) -> usize {
    let mut used = 0;
    let fits = |&(place, size): &(usize, usize)| {
        used += size;
        place == 0 || used <= room
    };
    sizes.into_iter().enumerate().take_while(fits).count()
}

//! `videoarm-recall`: finds again what a task has recorded. It never writes.

use serde::Serialize;

use super::outcome::{Completion, IncompleteReason, MAX_REPLY_CHARS, fitting, json_chars};
use crate::system::command_line::{CommandLine, value_name};
use crate::system::{Code, Context, Error, Result};
use crate::task::place::{MemoryArg, Place};
use crate::task::recall::{self, Hit, Query};
use crate::task::store::Task;

const MAX_HITS: i64 = 20;
const MAX_QUERY_CHARS: usize = 2000;

const EXAMPLES: &str = "Examples:
  videoarm-recall port 8443 --memory task.json
  videoarm-recall --type risk --memory task.json
  videoarm-recall --evidence-id ev-3 --memory task.json";

/// Searches a task's findings, notes and evidence, whole transcripts included
#[derive(Debug, clap::Parser)]
#[command(name = "videoarm-recall", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    pub query: Query,

    /// How many hits to show, from 0 to 20
    #[arg(
        long,
        value_name = "N",
        default_value_t = 5,
        allow_negative_numbers = true
    )]
    pub limit: i64,

    /// Leave out this many of the best hits
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub skip: usize,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    pub hits: Vec<Hit>,
    /// Of all matches, whatever the limit.
    pub total: usize,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(ctx: &Context, request: Request) -> Result<Reply> {
    let place = request.memory.place()?;
    let query_chars = json_chars(&continuation(&request, &place, 0, 0).to_string());
    if query_chars > MAX_QUERY_CHARS + json_chars(&place.memory) {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("the query is over {MAX_QUERY_CHARS} characters"),
            "Search for a few distinctive words.",
        ));
    }
    let limit = request.limit.clamp(0, MAX_HITS) as usize;
    let ranks = request.skip..request.skip.saturating_add(limit);
    let (mut hits, total) = match Task::find(ctx, &place)? {
        Some(task) => recall::search(&task, &request.query, ranks),
        None => {
            ctx.warn(format!("there is no task at {}", place.memory.display()));
            (Vec::new(), 0)
        }
    };
    let room = MAX_REPLY_CHARS.saturating_sub(query_chars + json_chars(&ctx.warnings()) + 200);
    let count = fitting(hits.iter().map(|hit| json_chars(hit) + 1), room);
    let completion = match hits.split_off(count).len() {
        0 => Completion::whole(ctx),
        left => {
            let next = continuation(&request, &place, request.skip + count, left);
            Completion::partial(ctx, IncompleteReason::Page, &next)
        }
    };
    Ok(Reply {
        hits,
        total,
        completion,
    })
}

fn continuation(request: &Request, place: &Place, skip: usize, limit: usize) -> CommandLine {
    let query = &request.query;
    let line = (place.command("videoarm-recall"))
        .optional_flag("--type", query.record_type.as_ref().map(value_name))
        .optional_flag("--evidence-id", query.evidence_id.as_ref())
        .optional_flag("--cmd", query.cmd.as_ref())
        .flag("--limit", limit)
        .flag("--skip", skip);
    let line = query
        .tags
        .iter()
        .fold(line, |line, tag| line.flag("--tag", tag));
    query.keywords.iter().fold(line.arg("--"), CommandLine::arg)
}

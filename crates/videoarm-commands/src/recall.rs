//! `videoarm-recall`: finds again what a task has recorded. It never writes.

use serde::Serialize;
use videoarm_core::system::{Code, Error, Result};
use videoarm_task::recall::{self, Hit};
use videoarm_task::store::Task;

use crate::completion::{Completion, IncompleteReason};
use crate::paging::{fitting, json_chars};
use crate::requests::recall::Request;
use crate::requests::shared::MemoryArg;
use crate::session::Session;

const MAX_HITS: i64 = 20;
const MAX_QUERY_CHARS: usize = 2000;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub hits: Vec<Hit>,
    /// Of all matches, whatever the limit.
    pub total: usize,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(session: &Session, mut request: Request) -> Result<Reply> {
    let (ctx, paths) = (&session.ctx, session.task_paths(&request.memory)?);
    request.memory = MemoryArg::at(&paths.memory);
    let (form, again) = (session.form, session.offer(request.clone()));
    if json_chars(&again) > MAX_QUERY_CHARS + json_chars(&paths.memory) {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("the query is over {MAX_QUERY_CHARS} characters"),
            "Search for a few distinctive words.",
        ));
    }
    let limit = request.limit.clamp(0, MAX_HITS) as usize;
    let ranks = request.skip..request.skip.saturating_add(limit);
    let (mut hits, total) = match Task::find(ctx, &paths)? {
        Some(task) => recall::search(&task, &request.query(), ranks),
        None => {
            ctx.warn(format!("there is no task at {}", paths.memory.display()));
            (Vec::new(), 0)
        }
    };
    let room = form
        .page_size()
        .saturating_sub(form.size(&again) + form.size(&ctx.warnings()) + 200);
    let count = fitting(hits.iter().map(|hit| form.size(hit) + 1), room);
    let completion = match hits.split_off(count).len() {
        0 => Completion::whole(session),
        left => {
            let next = Request {
                skip: request.skip + count,
                limit: left as i64,
                ..request
            };
            Completion::partial(session, IncompleteReason::Page, next)
        }
    };
    Ok(Reply {
        hits,
        total,
        completion,
    })
}

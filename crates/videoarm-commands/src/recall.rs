//! `videoarm-recall`: finds again what a task has recorded. It never writes.

use serde::Serialize;
use videoarm_core::system::{Code, Error, Result};
use videoarm_task::recall::{self, Hit};
use videoarm_task::store::Task;

use crate::completion::{Completion, IncompleteReason};
use crate::paging::Form;
use crate::requests::recall::Request;
use crate::requests::shared::MemoryArg;
use crate::session::Session;

const MAX_HITS: i64 = 20;
const MAX_QUERY_CHARS: usize = 2000;

/// One page of a task's matching records, the best first.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) hits: Vec<Hit>,
    /// Of all matches, whatever the limit.
    pub(crate) total: usize,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// A task that does not exist gives no hits, and a warning.
pub fn run(session: &Session, mut request: Request) -> Result<Reply> {
    let (ctx, paths) = (&session.ctx, session.task_paths(&request.memory)?);
    request.memory = MemoryArg::at(&paths.memory);
    let again = Form::Json.json_size(&session.offer(request.clone()));
    if again > MAX_QUERY_CHARS + Form::Json.json_size(&paths.memory) {
        return Err(Error::new(
            Code::LimitExceeded,
            format!("the query is over {MAX_QUERY_CHARS} characters"),
            "Search for a few distinctive words.",
        ));
    }
    let limit = request.limit.clamp(0, MAX_HITS) as usize;
    let ranks = request.skip..request.skip.saturating_add(limit);
    let (hits, total) = match Task::find(ctx, &paths)? {
        Some(task) => recall::search(&task, &request.query(), ranks),
        None => {
            ctx.warn(format!("there is no task at {}", paths.memory.display()));
            (Vec::new(), 0)
        }
    };
    let mut reply = Reply {
        hits,
        total,
        completion: Completion::whole(session),
    };
    let pager = session.pager(request.clone());
    if let left @ 1.. = pager.trim(&mut reply, |reply| &mut reply.hits) {
        let next = Request {
            skip: request.skip + reply.hits.len(),
            limit: left as i64,
            ..request
        };
        reply.completion = Completion::partial(session, IncompleteReason::Page, next);
    }
    Ok(reply)
}

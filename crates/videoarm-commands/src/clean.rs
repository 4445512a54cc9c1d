//! `videoarm-clean`: shows what the cache holds, and frees it.

use std::cmp::Reverse;
use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::system::Result;
use videoarm_core::system::cache::Area;

use crate::paging::{Form, Pager};
use crate::requests::clean::Request;
use crate::session::Session;
use crate::upkeep::eviction::{self, Obstacle, Stored};

const AREAS: [Area; 3] = [Area::Media, Area::Downloads, Area::Models];
const MAX_ERRORS: usize = 10;

/// What the cache holds, and what was freed.
#[derive(Debug, Default, Serialize)]
pub struct Reply {
    pub(crate) dry_run: bool,
    pub(crate) files_found: usize,
    pub(crate) files_deleted: usize,
    /// Of the files deleted, or in a dry run of those that would be.
    pub(crate) total_size_bytes: u64,
    /// The largest of those files, as many as fit in a reply.
    pub(crate) files: Vec<File>,
    /// The first few things that could not be deleted.
    pub errors: Vec<String>,
    pub(crate) areas: Vec<Usage>,
    pub(crate) warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) size_bytes: u64,
}

#[derive(Debug, Serialize)]
pub(crate) struct Usage {
    pub(crate) name: Area,
    pub(crate) path: PathBuf,
    /// Before cleaning.
    pub(crate) size_bytes: u64,
    pub(crate) freed_bytes: u64,
}

/// Deletes what the request selects, but for what is in use or holds a task.
pub fn run(session: &Session, request: Request) -> Result<Reply> {
    let ctx = &session.ctx;
    let items = eviction::inventory(&ctx.cache, &AREAS);
    let mut reply = Reply {
        dry_run: request.dry_run,
        ..Reply::default()
    };
    let mut freed = Vec::new();
    for item in items.iter().filter(|item| is_selected(&request, item)) {
        reply.files_found += item.files.len();
        match item.remove(request.dry_run) {
            Ok(None) => freed.push(item),
            Ok(Some(Obstacle::InUse)) => ctx.warn("what running commands use was kept"),
            Ok(Some(Obstacle::HoldsTask)) => ctx.warn("a folder that holds a task was kept"),
            Err(error) => reply.errors.push(session.word(&error.message)),
        }
    }
    reply.errors.truncate(MAX_ERRORS);

    for area in AREAS {
        let bytes = |item: &Stored| if item.area == area { item.bytes() } else { 0 };
        reply.areas.push(Usage {
            name: area,
            path: ctx.cache.folder(area),
            size_bytes: items.iter().map(bytes).sum(),
            freed_bytes: freed.iter().copied().map(bytes).sum(),
        });
    }
    let mut files: Vec<_> = freed.iter().flat_map(|item| &item.files).collect();
    reply.files_deleted = if request.dry_run { 0 } else { files.len() };
    reply.total_size_bytes = files.iter().map(|(_, bytes)| bytes).sum();
    files.sort_by_key(|(_, bytes)| Reverse(*bytes));
    reply
        .files
        .extend(files.into_iter().map(|(path, bytes)| File {
            path: path.display().to_string(),
            size_bytes: *bytes,
        }));
    Pager::for_part(Form::Json, 2).trim(&mut reply, |reply| &mut reply.files);
    reply.warnings = session.warnings();
    Ok(reply)
}

fn is_selected(request: &Request, item: &Stored) -> bool {
    let age = item.last_used.elapsed().unwrap_or_default();
    let is_chosen = match item.area {
        Area::Media => true,
        Area::Downloads => request.downloads,
        Area::Models => request.models,
    };
    is_chosen && request.older_than.is_none_or(|least| age >= least)
}

//! Lets processes that search one library take different files, and remembers which are done.
//!
//! Both only affect the order of the work. The cache and the tracks' own locks decide what a search
//! computes, so a stale marker can cost time but never a hit.

use crate::search::Search;
use crate::source::Source;
use crate::system::cache::{Area, Entry, WorkLock};
use crate::system::watched_file::WatchedFile;
use crate::system::{Context, Result, files};

/// The work that a search needs on one file, whatever its words are.
pub(super) struct FileWork<'a> {
    /// `None` for a URL, and for a file that cannot be read, whose search reports the error.
    entry: Option<Entry>,
    name: &'a str,
}

pub(super) enum Claim {
    Ours { _lock: Option<WorkLock> },
    Theirs,
}

/// Names the work. Searches that leave the same results in the cache get the same name.
pub(super) fn name_of(ctx: &Context, search: &Search) -> String {
    let language = search.ocr_language();
    let models = (&search.speech, search.pictures.model(ctx).ok());
    let needs = (&search.channels, search.range, models, language);
    format!("search-{}", files::short_hash(&format!("{needs:?}")))
}

impl<'a> FileWork<'a> {
    pub(crate) fn of(ctx: &Context, source: &Source, name: &'a str) -> Result<Self> {
        let file = match source {
            Source::File(path) => WatchedFile::open(&ctx.memo, path).ok(),
            Source::Url(_) => None,
        };
        let entry = file.map(|file| ctx.cache.entry(Area::Media, file.identity()));
        let entry = entry.transpose()?;
        Ok(Self { entry, name })
    }

    /// Whether a full search has got to the file's end before.
    pub(crate) fn is_done(&self) -> bool {
        (self.entry.as_ref()).is_some_and(|entry| entry.folder().join(self.name).exists())
    }

    pub(crate) fn note_done(&self) -> Result<()> {
        (self.entry.as_ref()).map_or(Ok(()), |entry| entry.write(self.name, b""))
    }

    /// A sweep has a lock of its own, so that it never waits for another's full search.
    pub(crate) fn claim(&self, ctx: &Context, quick: bool, waits: bool) -> Result<Claim> {
        let Some(entry) = &self.entry else {
            return Ok(Claim::Ours { _lock: None });
        };
        let name = format!("{}-{}", self.name, if quick { "quick" } else { "full" });
        let lock = match waits {
            true => Some(ctx.wait_for_lock(entry, &name)?),
            false => entry.try_lock(&name)?,
        };
        Ok(lock.map_or(Claim::Theirs, |lock| Claim::Ours { _lock: Some(lock) }))
    }
}

//! Lists the videos among some files, folders and URLs, each once.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::path::{Path, PathBuf};

use super::media_files::is_media;
use crate::source::Source;
use crate::speech::subtitles::sidecars::Sidecars;
use crate::system::{Code, Context, Error, Result};

/// The most videos in one search.
pub const MAX_VIDEOS: usize = 10_000;
/// The most files and folders of any kind that are looked through.
const MAX_ENTRIES: usize = 200_000;

/// Refuses a file or a folder that is not to be read.
pub type Gate = dyn Fn(&Path) -> Result<()> + Send + Sync;

/// A video or a folder that could not be read.
#[derive(Debug, Clone)]
pub struct Skipped {
    pub source: Source,
    pub error: Error,
}

/// The videos to search.
#[derive(Debug, Default)]
pub struct Library {
    /// As they were given, and within a folder by name.
    pub videos: Vec<Source>,
    pub skipped: Vec<Skipped>,
    /// How many files were neither video nor sound.
    pub other_files: usize,
}

impl Library {
    /// Folders are listed to any depth, but for hidden names. Links are followed once all else is
    /// listed, so a file that has several names goes by its own. Every file that a search may
    /// read, captions included, has to pass the `gate`.
    pub fn list(ctx: &Context, given: &[Source], gate: Option<&Gate>) -> Result<Self> {
        let mut walk = Walk {
            ctx,
            gate,
            library: Self::default(),
            seen: HashSet::new(),
            links: VecDeque::new(),
            entries: 0,
        };
        for source in given {
            match source {
                Source::File(path) => walk.follow(path)?,
                Source::Url(_) if walk.library.videos.contains(source) => {}
                Source::Url(_) => walk.add(source.clone())?,
            }
        }
        while let Some(link) = walk.links.pop_front() {
            walk.follow(&link)?;
        }
        Ok(walk.library)
    }
}

struct Walk<'a> {
    ctx: &'a Context,
    gate: Option<&'a Gate>,
    library: Library,
    /// The real paths of folders and videos.
    seen: HashSet<PathBuf>,
    links: VecDeque<PathBuf>,
    entries: usize,
}

impl Walk<'_> {
    /// For a path that may be a link, or lead nowhere.
    fn follow(&mut self, path: &Path) -> Result<()> {
        if !self.admits(path, &[path]) {
            return Ok(());
        }
        match fs::canonicalize(path) {
            Ok(real) if real.is_dir() => self.folder(path, real),
            Ok(real) => self.file(path, real),
            // It may have led to a folder on a disk that is not there now.
            Err(error) => {
                self.skip(path, Error::io("open", path, &error));
                Ok(())
            }
        }
    }

    fn folder(&mut self, path: &Path, real: PathBuf) -> Result<()> {
        if !self.seen.insert(real.clone()) {
            return Ok(());
        }
        let room = MAX_ENTRIES - self.entries;
        let children = fs::read_dir(path).and_then(|entries| {
            let named =
                entries.map(|entry| entry.and_then(|e| Ok((e.file_name(), e.file_type()?))));
            named.take(room + 1).collect::<Result<Vec<_>, _>>()
        });
        let mut children = children.unwrap_or_else(|error| {
            self.skip(path, Error::io("list", path, &error));
            Vec::new()
        });
        if children.len() > room {
            return Err(too_many(MAX_ENTRIES, "files and folders"));
        }
        self.entries += children.len();
        children.retain(|(name, _)| !name.as_encoded_bytes().starts_with(b"."));
        children.sort_by(|(a, _), (b, _)| a.cmp(b));
        for (name, kind) in children {
            let (child, real) = (path.join(&name), real.join(&name));
            if kind.is_symlink() {
                self.links.push_back(child);
            } else if !kind.is_dir() {
                self.file(&child, real)?;
            } else if self.admits(&child, &[&child]) {
                self.folder(&child, real)?;
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, real: PathBuf) -> Result<()> {
        if !is_media(path) {
            self.library.other_files += 1;
            return Ok(());
        }
        let captions = self
            .gate
            .map(|_| Sidecars::of(&self.ctx.memo, path).paths());
        if self.admits(path, &captions.unwrap_or_default()) && self.seen.insert(real) {
            self.add(Source::File(path.to_owned()))?;
        }
        Ok(())
    }

    fn add(&mut self, video: Source) -> Result<()> {
        if self.library.videos.len() == MAX_VIDEOS {
            return Err(too_many(MAX_VIDEOS, "videos"));
        }
        self.library.videos.push(video);
        Ok(())
    }

    /// Skips `path` unless all that it `needs` may be read.
    fn admits(&mut self, path: &Path, needs: &[impl AsRef<Path>]) -> bool {
        let judge = |gate: &Gate| needs.iter().try_for_each(|one| gate(one.as_ref()));
        let verdict = self.gate.map_or(Ok(()), judge);
        verdict.map_err(|error| self.skip(path, error)).is_ok()
    }

    fn skip(&mut self, path: &Path, error: Error) {
        let source = Source::File(path.to_owned());
        self.library.skipped.push(Skipped { source, error });
    }
}

fn too_many(limit: usize, what: &str) -> Error {
    Error::new(
        Code::LimitExceeded,
        format!("there are over {limit} {what}, the limit for one search"),
        "Search the folders inside it one at a time.",
    )
}

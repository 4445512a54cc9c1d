//! Lists the videos among some files, folders and URLs, each once.

use std::collections::{HashSet, VecDeque};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::clutter;
use crate::media::recognize::is_media;
use crate::source::Source;
use crate::speech::subtitles::sidecars::Sidecars;
use crate::system::{Code, Context, Error, Result};

/// The most videos in one search.
const MAX_VIDEOS: usize = 10_000;
/// The most files and folders of any kind that are looked through.
const MAX_ENTRIES: usize = 200_000;

/// A video or a folder that could not be read.
#[derive(Debug, Clone)]
pub struct Skipped {
    /// The file, folder or URL.
    pub source: Source,
    /// Why it could not be read.
    pub error: Error,
}

/// The videos to search.
#[derive(Debug, Default)]
pub struct Library {
    /// As they were given, and within a folder by name.
    pub videos: Vec<Source>,
    /// The files and folders that could not be listed, or may not be read.
    pub skipped: Vec<Skipped>,
    /// How many files were neither video nor sound, or were proxies.
    pub other_files: usize,
}

impl Library {
    /// Lists folders to any depth, except for hidden names, recycle bins and proxies. Links are
    /// followed last, so a file that has several names goes by its own. A video is skipped if a
    /// confined caller may not read it or its captions.
    pub fn list(ctx: &Context, given: &[Source]) -> Result<Self> {
        let mut walk = Walk {
            ctx,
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
            Ok(real) if real.is_dir() => self.folder(path, &real),
            Ok(real) => self.file(path, real),
            // It may have led to a folder on a disk that is not there now.
            Err(error) => {
                self.skip(path, Error::io("open", path, &error));
                Ok(())
            }
        }
    }

    fn folder(&mut self, top: &Path, real_top: &Path) -> Result<()> {
        let walk = WalkDir::new(top).sort_by_file_name().into_iter();
        let mut walk = walk.filter_entry(|entry| {
            entry.depth() == 0 || !clutter::is_hidden_or_bin(entry.file_name())
        });
        while let Some(entry) = walk.next() {
            self.entries += 1;
            if self.entries > MAX_ENTRIES {
                return Err(too_many(MAX_ENTRIES, "files and folders"));
            }
            let entry = match entry {
                Ok(entry) => entry,
                Err(error) => {
                    let path = error.path().unwrap_or(top).to_owned();
                    let cause = error.into_io_error().unwrap_or(ErrorKind::Other.into());
                    self.skip(&path, Error::io("list", &path, &cause));
                    continue;
                }
            };
            let (path, is_top) = (entry.path(), entry.depth() == 0);
            let real = real_top.join(path.strip_prefix(top).unwrap_or(path));
            if is_top || entry.file_type().is_dir() {
                if !((is_top || self.admits(path, &[path])) && self.seen.insert(real)) {
                    walk.skip_current_dir();
                }
            } else if clutter::is_proxy(path) {
                self.library.other_files += 1;
            } else if entry.path_is_symlink() {
                self.links.push_back(entry.into_path());
            } else {
                self.file(path, real)?;
            }
        }
        Ok(())
    }

    fn file(&mut self, path: &Path, real: PathBuf) -> Result<()> {
        if !is_media(path) {
            self.library.other_files += 1;
            return Ok(());
        }
        let is_confined = self.ctx.confinement.is_some();
        let captions = is_confined.then(|| Sidecars::of(&self.ctx.memo, path).paths());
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
        let verdict = (needs.iter()).try_for_each(|one| self.ctx.check_readable(one.as_ref()));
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

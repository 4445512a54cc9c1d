//! Where a clip is written. It gets its name only when it is complete, and never replaces the
//! video.

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

use super::options::{ClipFormat, ClipOptions, Part, still_format};
use crate::output::{Output, Rules};
use crate::source::Source;
use crate::system::files::PARTIAL_PREFIX;
use crate::system::{IoContext, Result, interrupt};

/// A checked output path, and a scratch folder beside it that goes when this is dropped.
pub(crate) struct Destination {
    pub(super) path: PathBuf,
    output: Output,
    scratch: TempDir,
    _guard: interrupt::Guard,
}

impl Destination {
    /// Checks the path before the video is opened, so that a mistake in it costs no download.
    pub(crate) fn prepare(options: &ClipOptions, source: &Source) -> Result<Self> {
        let path = &options.output;
        match options.part {
            Part::Range { .. } => ClipFormat::of(path).map(drop)?,
            Part::Still(_) => still_format(path).map(drop)?,
        }
        let rules = Rules {
            force: options.overwrite,
            is_clip: true,
            spared: match source {
                Source::File(video) => vec![video.clone()],
                Source::Url(_) => Vec::new(),
            },
            ..Rules::default()
        };
        let output = Output::check(path, rules)?;
        let path = output.path().to_owned();
        let folder = path.parent().unwrap_or(Path::new("."));
        let (scratch, guard) = interrupt::guarded(|| {
            let scratch = TempDir::with_prefix_in(PARTIAL_PREFIX, folder)?;
            let folder = scratch.path().to_owned();
            Ok((scratch, Box::new(move || drop(fs::remove_dir_all(folder)))))
        })
        .cannot("write", &path)?;
        Ok(Self {
            path,
            output,
            scratch,
            _guard: guard,
        })
    }

    pub(super) fn scratch_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Gives a scratch file the output's name, and returns its size in bytes.
    pub(super) fn commit(&self, made: &Path) -> Result<u64> {
        let finish = || {
            let file = File::options().write(true).open(made)?;
            file.sync_all()?;
            std::io::Result::Ok((file.metadata()?.len(), TempPath::try_from_path(made)?))
        };
        let (size_bytes, made) = finish().cannot("write", &self.path)?;
        self.output.commit(made).map(|()| size_bytes)
    }
}

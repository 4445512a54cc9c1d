//! Where a clip goes: it takes its name only when whole, and never that of the video.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use tempfile::{TempDir, TempPath};

use super::options::{ClipOptions, Container, Part, still_format};
use crate::source::Source;
use crate::system::files::{self, PARTIAL_PREFIX};
use crate::system::{Code, Error, IoContext, Result, interrupt};

/// A checked output path, and a scratch folder beside it that goes when this is dropped.
pub(crate) struct Destination {
    pub(super) path: PathBuf,
    overwrite: bool,
    scratch: TempDir,
    _guard: interrupt::Guard,
}

impl Destination {
    /// Needs nothing of the video, so that a slip in the name costs no download.
    pub(crate) fn prepare(options: &ClipOptions, source: &Source) -> Result<Self> {
        let path = files::absolute(&options.output)?;
        match options.part {
            Part::Range { .. } => Container::of(&path).map(drop)?,
            Part::Still(_) => still_format(&path).map(drop)?,
        }
        if let Source::File(video) = source {
            refuse_video(&path, video)?;
        }
        match path.symlink_metadata() {
            Ok(found) if !found.is_file() => {
                return Err(Error::usage(
                    format!("{} is a folder, a link or a device", path.display()),
                    "Give --output the name of a file.",
                ));
            }
            Ok(_) if !options.overwrite => return Err(already_exists(&path)),
            _ => {}
        }
        let folder = path.parent().unwrap_or(Path::new("."));
        if !folder.is_dir() {
            return Err(Error::new(
                Code::NotFound,
                format!("there is no folder {}", folder.display()),
                "Create it, or give --output a name in another folder.",
            ));
        }
        let (scratch, guard) = interrupt::guarded(|| {
            let scratch = TempDir::with_prefix_in(PARTIAL_PREFIX, folder)?;
            let folder = scratch.path().to_owned();
            Ok((scratch, Box::new(move || drop(fs::remove_dir_all(folder)))))
        })
        .cannot("write", &path)?;
        Ok(Self {
            path,
            overwrite: options.overwrite,
            scratch,
            _guard: guard,
        })
    }

    pub(super) fn scratch_file(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Gives a scratch file the output's name, and returns its size in bytes.
    pub(super) fn commit(&self, made: &Path) -> Result<u64> {
        let rename = || {
            let file = File::options().write(true).open(made)?;
            file.sync_all()?;
            let size_bytes = file.metadata()?.len();
            drop(file);
            let made = TempPath::try_from_path(made)?;
            match self.overwrite {
                true => made.persist(&self.path)?,
                false => made.persist_noclobber(&self.path)?,
            }
            io::Result::Ok(size_bytes)
        };
        rename().map_err(|error| match error.kind() {
            io::ErrorKind::AlreadyExists => already_exists(&self.path),
            _ => Error::io("write", &self.path, &error),
        })
    }
}

pub(super) fn refuse_video(output: &Path, video: &Path) -> Result<()> {
    match (output.canonicalize(), video.canonicalize()) {
        (Ok(real_output), Ok(real_video)) if real_output == real_video => Err(Error::usage(
            format!("{} is the video itself", output.display()),
            "Give --output another name: not even --force replaces the video.",
        )),
        _ => Ok(()),
    }
}

fn already_exists(path: &Path) -> Error {
    Error::usage(
        format!("{} already exists", path.display()),
        "Give --output another name, or add --force to replace it.",
    )
}

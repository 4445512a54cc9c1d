//! Copies a file of the cache into a folder of the user's, under a name that is free.

use std::fs::{self, File, Metadata};
use std::io;
use std::path::{Path, PathBuf};

use super::file::{Output, Rules};
use crate::message;
use crate::system::files::{self, Access, AtomicFile};
use crate::system::{Code, Error, IoContext, Result};

const MAX_NUMBER: usize = 1000;

/// Whether a hard link may stand in for a copy.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Linking {
    /// It takes no time and no space, but shares edits and permissions with the cache.
    Allowed,
    /// The bytes are copied.
    Never,
}

/// Gives the copy's path: `STEM.EXT`, or `STEM-2.EXT` and so on where another file has that name.
/// A copy that is there already is kept. The folder is created if need be.
pub fn copy_into(folder: &Path, stem: &str, file: &Path, linking: Linking) -> Result<PathBuf> {
    let folder = files::absolute(folder)?;
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    let numbered = (2..MAX_NUMBER).map(|number| format!("{stem}-{number}"));
    for stem in std::iter::once(stem.to_owned()).chain(numbered) {
        let path = folder.join(format!("{stem}.{extension}"));
        if path.symlink_metadata().is_err() {
            // Linking fails across disks.
            let made = match linking == Linking::Allowed && fs::hard_link(file, &path).is_ok() {
                true => Ok(()),
                false => copy(file, &path),
            };
            // Another command may have taken the name meanwhile.
            if made.is_ok() || !path.exists() {
                return made.map(|()| path);
            }
        }
        if is_copy(file, &path) {
            return Ok(path);
        }
    }
    Err(Error::new(
        Code::Io,
        format!("every name for {stem} in {} is taken", folder.display()),
        message!("Choose another <output_dir>."),
    ))
}

fn is_copy(file: &Path, other: &Path) -> bool {
    let size = |path| Some(fs::metadata(path).ok().filter(Metadata::is_file)?.len());
    let agree = |name: fn(&Path) -> Result<String>| name(file).ok() == name(other).ok();
    size(file) == size(other) && (agree(files::identity) || agree(files::sha256_of_file))
}

/// Keeps the modification time, so that the copy shares the original's cached work.
fn copy(file: &Path, destination: &Path) -> Result<()> {
    let output = Output::check(destination, Rules::default())?;
    let mut copy = AtomicFile::create(destination, Access::Usual)?;
    let mut original = File::open(file).cannot("read", file)?;
    io::copy(&mut original, copy.file())
        .and_then(|_| copy.file().set_modified(original.metadata()?.modified()?))
        .cannot("write", destination)?;
    copy.commit_by(|made| output.commit(made))
}

//! A file that the user named, and the rules for what it may replace.

use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::{protected, seal};
use crate::message;
use crate::system::files::{self, Access, AtomicFile};
use crate::system::{Code, Error, IoContext, Result};

/// What an [`Output`] may replace. By default that is only an empty file.
#[derive(Debug, Clone, Default)]
pub struct Rules {
    /// Replaces any file but a recording, a task's file or one of `spared`.
    pub force: bool,
    /// The files that this command reads or records in. They need not exist yet.
    pub spared: Vec<PathBuf>,
    /// A file that was [`sealed`](super::sealed) for one of these, and not edited since, is
    /// replaced.
    pub owners: Vec<String>,
    /// The output is a clip, so `force` also replaces a clip that we cut earlier.
    pub is_clip: bool,
    /// Only the user may read the new file.
    pub is_private: bool,
}

/// A path that may be written.
#[derive(Debug, Clone)]
pub struct Output {
    path: PathBuf,
    rules: Rules,
}

impl Output {
    /// Fails unless `path` can be written under `rules`.
    pub fn check(path: &Path, rules: Rules) -> Result<Self> {
        let path = files::absolute(path)?;
        let output = Self { path, rules };
        output.may_write()?;
        if let Some(folder) = output.path.parent().filter(|folder| !folder.is_dir()) {
            return Err(Error::new(
                Code::NotFound,
                format!("there is no folder {}", folder.display()),
                "Create it, or write to another folder.",
            ));
        }
        AtomicFile::create(&output.path, Access::Private).map(|_| output)
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes the file, whole or not at all.
    pub fn write(&self, bytes: &[u8]) -> Result<()> {
        let access = match self.rules.is_private {
            true => Access::Private,
            false => Access::Usual,
        };
        let mut file = AtomicFile::create(&self.path, access)?;
        file.file().write_all(bytes).cannot("write", &self.path)?;
        file.commit_by(|made| self.commit(made))
    }

    /// Writes a result that has nothing in it. Not even `force` lets it replace a file's contents.
    pub fn write_blank(&self, bytes: &[u8]) -> Result<()> {
        match std::fs::read(&self.path) {
            Ok(old) if !old.is_empty() && old != bytes => Err(Error::usage(
                format!(
                    "nothing was found to write, so {} is kept",
                    self.path.display()
                ),
                message!("Leave out <output> to see why, or give it another name."),
            )),
            _ => self.write(bytes),
        }
    }

    /// Gives a finished file in the same file system the output's name.
    pub(crate) fn commit(&self, made: TempPath) -> Result<()> {
        self.may_write()?;
        let made = match made.persist_noclobber(&self.path) {
            Ok(()) => return Ok(()),
            // The name is taken, or this file system cannot rename without replacing.
            Err(refused) => refused.path,
        };
        // A file may have appeared since the check above.
        self.may_write()?;
        // A file that its owner had made private stays so.
        if let (Ok(old), false) = (self.path.metadata(), self.rules.is_private) {
            let _not_on_every_file_system = std::fs::set_permissions(&made, old.permissions());
        }
        (made.persist(&self.path)).map_err(|failed| Error::io("write", &self.path, &failed.error))
    }

    fn may_write(&self) -> Result<()> {
        let (path, rules) = (&self.path, &self.rules);
        let refuse = |what: &str| {
            Err(Error::usage(
                format!("{} is {what}", path.display()),
                message!("Choose another name: not even <force> replaces it."),
            ))
        };
        let is_absent = |kind| matches!(kind, ErrorKind::NotFound | ErrorKind::NotADirectory);
        let found = match path.symlink_metadata() {
            Err(error) if is_absent(error.kind()) => None,
            found => Some(found.cannot("write", path)?),
        };
        if let Some(what) = protected::by_name(path, &rules.spared) {
            return refuse(what);
        }
        let Some(found) = found else {
            return Ok(());
        };
        if !found.is_file() {
            return refuse("a folder, a link or a device");
        }
        if let Some(what) = protected::by_content(path, rules.is_clip)? {
            return refuse(what);
        }
        if rules.force || found.len() == 0 || seal::is_intact(path, &rules.owners) {
            return Ok(());
        }
        Err(Error::usage(
            format!("{} already exists", path.display()),
            message!("Choose another name, or add <force> to replace it."),
        ))
    }
}

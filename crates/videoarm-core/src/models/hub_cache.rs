//! Takes a model's files from the cache that Hugging Face's own tools fill. It is only read.
//!
//! There `models--OWNER--NAME/refs/main` names a revision, and `snapshots/REVISION/FILE` links to
//! the content. The content of a large file is named by its SHA-256.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use crate::system::files::{self, Access, AtomicFile};
use crate::system::{IoContext, Result};

/// The file's content, unless it is absent or does not have the hash that it is named by.
pub(super) fn find(cache: &Path, repository: &str, file_name: &str) -> Option<PathBuf> {
    let folder = cache.join(format!("models--{}", repository.replace('/', "--")));
    let revision = fs::read_to_string(folder.join("refs/main")).ok()?;
    let revision = Path::new(revision.trim()).file_name()?;
    let link = folder.join("snapshots").join(revision).join(file_name);
    let content = link.canonicalize().ok()?;
    let name = content.file_name()?.to_string_lossy();
    let is_intact = content.is_file()
        && (!files::is_sha256(&name)
            || files::sha256_of_file(&content).is_ok_and(|found| found == name));
    is_intact.then_some(content)
}

/// A hard link takes no time and no space, and outlives the other cache's cleaning.
pub(super) fn link_or_copy(content: &Path, destination: &Path) -> Result<()> {
    if fs::hard_link(content, destination).is_ok() {
        return Ok(());
    }
    let mut copy = AtomicFile::create(destination, Access::Usual)?;
    let mut original = File::open(content).cannot("read", content)?;
    io::copy(&mut original, copy.file()).cannot("write", destination)?;
    copy.commit()
}

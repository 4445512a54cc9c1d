//! Puts a download's files into a folder of the user's, named after the video.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::captions::Captions;
use super::remote::Remote;
use super::version::Version;
use crate::system::cache::Area;
use crate::system::files::{self, Access, AtomicFile, identity};
use crate::system::{Code, Context, Error, IoContext, Result};

/// In the media entry of a file that was copied out of the cache: its [`Origin`].
pub(super) const ORIGIN: &str = "download-origin";
const MAX_STEM_BYTES: usize = 150;

/// The download that a file came from.
#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    /// The name of its cache entry.
    pub entry: String,
    pub version: Option<Version>,
}

pub(super) fn export(
    ctx: &Context,
    remote: &Remote,
    media: &Path,
    captions: Option<&mut Captions>,
    folder: &Path,
) -> Result<PathBuf> {
    let folder = files::absolute(folder)?;
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    // The key keeps two videos of one title apart, and keeps the name from being a device's.
    let stem = format!(
        "{}-{}",
        plain_name(&remote.page(ctx)?.title),
        &remote.key()[..8]
    );
    let path = link_or_copy(media, &folder, &stem)?;
    let entry = ctx.cache.entry(Area::Media, &identity(&path)?)?;
    let origin = Origin {
        entry: remote.store.name(),
        version: Version::in_name(media),
    };
    entry.write_json(ORIGIN, &origin)?;

    if let Some(captions) = captions {
        let video = path.file_stem().unwrap_or_default().to_string_lossy();
        let stem = format!("{video}.{}", plain_name(&captions.language));
        captions.path = link_or_copy(&captions.path, &folder, &stem)?;
    }
    Ok(path)
}

fn link_or_copy(file: &Path, folder: &Path, stem: &str) -> Result<PathBuf> {
    let extension = file.extension().unwrap_or_default().to_string_lossy();
    let numbered = (2..1000).map(|number| format!("{stem}-{number}"));
    for stem in std::iter::once(stem.to_owned()).chain(numbered) {
        let path = folder.join(format!("{stem}.{extension}"));
        if path.symlink_metadata().is_err() {
            // A link takes no time and no space. It fails across disks.
            fs::hard_link(file, &path).or_else(|_| copy(file, &path))?;
            return Ok(path);
        }
        if is_copy(file, &path) {
            return Ok(path);
        }
    }
    Err(Error::new(
        Code::Io,
        format!("every name for {stem} in {} is taken", folder.display()),
        "Choose another --output-dir.",
    ))
}

fn is_copy(file: &Path, other: &Path) -> bool {
    let size = |path| {
        fs::metadata(path)
            .ok()
            .filter(|m| m.is_file())
            .map(|m| m.len())
    };
    let agree = |name: fn(&Path) -> Result<String>| name(file).ok() == name(other).ok();
    size(file) == size(other) && (agree(identity) || agree(files::sha256_of_file))
}

/// Keeps the modification time, so that the copy shares the original's cached work.
fn copy(file: &Path, destination: &Path) -> Result<()> {
    let mut copy = AtomicFile::create(destination, Access::Usual)?;
    let mut original = File::open(file).cannot("read", file)?;
    io::copy(&mut original, copy.file())
        .and_then(|_| copy.file().set_modified(original.metadata()?.modified()?))
        .cannot("write", destination)?;
    copy.commit()
}

/// Letters and digits of any script, joined by dashes: safe in every file system and shell.
fn plain_name(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric());
    let mut name = words
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-");
    while name.len() > MAX_STEM_BYTES {
        name.pop();
    }
    if name.is_empty() {
        "video".into()
    } else {
        name
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_cannot_leave_the_folder_or_pose_as_a_flag() {
        assert_eq!(
            plain_name("-rf ../日本語: 100% \"live\""),
            "rf-日本語-100-live"
        );
        assert_eq!(plain_name("../.."), "video");
        assert_eq!(plain_name(&"日".repeat(300)).len(), MAX_STEM_BYTES);
    }
}

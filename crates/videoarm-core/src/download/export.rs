//! Puts a download's files into a folder of the user's, named after the video.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::captions::Captions;
use super::remote::Download;
use super::version::Version;
use crate::output::{Linking, copy_into};
use crate::system::cache::Area;
use crate::system::files::identity;
use crate::system::{Context, Result};

/// The name under which an exported file's [`Origin`] is saved in that file's media entry.
pub(super) const ORIGIN: &str = "download-origin";
const MAX_STEM_BYTES: usize = 150;

/// The download that a file came from.
#[derive(Serialize, Deserialize)]
pub(super) struct Origin {
    /// The name of its cache entry.
    pub(crate) entry: String,
    pub(crate) version: Option<Version>,
}

impl Download {
    /// Copies `media` into `folder` and returns its new path. `captions` then point to their copy
    /// beside it. No other file is ever overwritten: a name that is taken gets a number.
    pub fn export(
        &self,
        ctx: &Context,
        media: &Path,
        captions: Option<&mut Captions>,
        folder: &Path,
    ) -> Result<PathBuf> {
        // The key keeps two videos of one title apart, and keeps the name from being a device's.
        let title = plain_name(&self.page(ctx)?.title);
        let stem = format!("{title}-{}", &self.key()[..8]);
        let path = copy_into(folder, &stem, media, Linking::Allowed)?;
        let entry = ctx.cache.entry(Area::Media, &identity(&path)?)?;
        let origin = Origin {
            entry: self.store.name(),
            version: Version::in_name(media),
        };
        entry.write_json(ORIGIN, &origin)?;

        if let Some(captions) = captions {
            let video = path.file_stem().unwrap_or_default().to_string_lossy();
            let stem = format!("{video}.{}", plain_name(&captions.language));
            captions.path = copy_into(folder, &stem, &captions.path, Linking::Allowed)?;
        }
        Ok(path)
    }
}

/// Letters and digits of any script, joined by dashes: safe in every file system and shell.
fn plain_name(title: &str) -> String {
    let words = title.split(|c: char| !c.is_alphanumeric());
    let mut name = words.filter(|word| !word.is_empty()).join("-");
    while name.len() > MAX_STEM_BYTES {
        name.pop();
    }
    match name.is_empty() {
        true => "video".into(),
        false => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_cannot_leave_the_folder_or_pose_as_a_flag() {
        let title = "-rf ../日本語: 100% \"live\"";
        assert_eq!(plain_name(title), "rf-日本語-100-live");
        assert_eq!(plain_name("../.."), "video");
        assert_eq!(plain_name(&"日".repeat(300)).len(), MAX_STEM_BYTES);
    }
}

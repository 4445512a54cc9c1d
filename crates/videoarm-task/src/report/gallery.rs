//! The images of a report: within the page as `data:` URLs, or as files in a folder beside it.

use std::collections::BTreeSet;
use std::path::Path;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use videoarm_core::output::{Pictures, picture_name};
use videoarm_core::system::files;

use super::stills::Still;
use crate::ledger::{Evidence, Image};

/// A browser still opens a page of this size at once.
const MAX_BYTES: u64 = 32 << 20;

/// The images that the report has so far.
#[derive(Default)]
pub(super) struct Gallery {
    /// The folder's name, where images are files.
    folder: Option<String>,
    /// The files for that folder, by name.
    pub(crate) files: Pictures,
    shown_indices: BTreeSet<u32>,
    bytes: u64,
    /// How many were over the limit.
    pub(crate) left_out: usize,
}

impl Gallery {
    pub(crate) fn in_folder(name: &str) -> Self {
        Self {
            folder: Some(name.to_owned()),
            ..Self::default()
        }
    }

    pub(crate) fn has_shown_all_of(&self, row: &Evidence) -> bool {
        (row.image_indices()).all(|index| self.shown_indices.contains(&index))
    }

    /// The image's URL, or a sentence on why it is not shown. A changed image is not shown, since
    /// it is not what was looked at.
    pub(crate) fn url_of_image(&mut self, image: &Image) -> Result<String, String> {
        self.shown_indices.insert(image.index);
        let bytes = self.read(&image.path)?;
        if files::sha256(&bytes) != image.sha256 {
            return Err("This image has changed since it was extracted.".into());
        }
        Ok(self.keep(&format!("image-{}", image.index), bytes))
    }

    pub(crate) fn url_of_still(&mut self, frame: u64, still: &Still) -> Result<String, String> {
        let bytes = self.read(&still.path)?;
        Ok(self.keep(&format!("frame-{frame}"), bytes))
    }

    fn read(&mut self, path: &Path) -> Result<Vec<u8>, String> {
        let found = path.metadata().ok().filter(|found| found.is_file());
        let size = (found.ok_or("This image has vanished since it was extracted.")?).len();
        if self.bytes + size > MAX_BYTES {
            self.left_out += 1;
            return Err("This image is left out, to keep the page small.".into());
        }
        std::fs::read(path).map_err(|cause| format!("This image cannot be read: {cause}"))
    }

    fn keep(&mut self, stem: &str, bytes: Vec<u8>) -> String {
        self.bytes += bytes.len() as u64;
        let is_png = bytes.starts_with(b"\x89PNG");
        let format = if is_png { "png" } else { "jpeg" };
        let Some(folder) = &self.folder else {
            return format!("data:image/{format};base64,{}", STANDARD.encode(bytes));
        };
        let name = picture_name(stem, &bytes);
        let folder: String = url::form_urlencoded::byte_serialize(folder.as_bytes()).collect();
        let url = format!("{}/{name}", folder.replace('+', "%20"));
        self.files.insert(name, bytes);
        url
    }
}

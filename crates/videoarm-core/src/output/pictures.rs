//! A Markdown document's pictures, in a folder beside it.
//!
//! A picture's name holds its hash. So it takes no name that a person would choose, an earlier
//! document stays whole until the new one replaces it, and an edited picture can be recognised.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::file::{Output, Rules};
use crate::system::{Error, IoContext, Result, files};

const HASH_CHARS: usize = 8;

/// The bytes of each picture, by its [`picture_name`].
pub type Pictures = BTreeMap<String, Vec<u8>>;

/// The file name for a JPEG or PNG picture: `STEM-HASH.jpg`.
pub fn picture_name(stem: &str, bytes: &[u8]) -> String {
    let is_png = infer::image::is_png(bytes);
    let ending = if is_png { "png" } else { "jpg" };
    format!("{stem}-{}.{ending}", &files::sha256(bytes)[..HASH_CHARS])
}

/// The folder for the pictures of one document.
pub struct PictureFolder {
    document: Output,
    path: PathBuf,
}

impl PictureFolder {
    /// The folder that has the document's name and `extension`. It is not created yet.
    pub fn beside(document: &Output, extension: &str) -> Result<Self> {
        let folder = Self {
            path: document.path().with_extension(extension),
            document: document.clone(),
        };
        folder.check().map(|()| folder)
    }

    /// The absolute path.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The name by which the document links to it.
    pub fn name(&self) -> String {
        (self.path.file_name().unwrap_or_default().display()).to_string()
    }

    /// Writes the pictures and then the document, or neither. Of the pictures that the replaced
    /// document showed, those that are unedited and no longer needed are removed.
    pub fn write(&self, document: &str, pictures: &Pictures) -> Result<()> {
        self.check()?;
        let replaced = fs::read_to_string(self.document.path()).unwrap_or_default();
        let mut added = Vec::new();
        let written = (self.add(pictures, &mut added))
            .and_then(|()| self.document.write(document.as_bytes()));
        let is_outdated = |file: &PathBuf| {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            replaced.contains(&*name) && !pictures.contains_key(&*name) && is_unedited(file, &name)
        };
        let found = files::entries_of(&self.path);
        let unused = match written {
            Ok(()) => found.map(|file| file.path()).filter(is_outdated).collect(),
            Err(_) => added,
        };
        unused.iter().for_each(|file| drop(fs::remove_file(file)));
        let _unless_it_holds_files = fs::remove_dir(&self.path);
        written
    }

    fn add(&self, pictures: &Pictures, added: &mut Vec<PathBuf>) -> Result<()> {
        for (name, bytes) in pictures {
            fs::create_dir_all(&self.path).cannot("create", &self.path)?;
            let file = self.path.join(name);
            // A picture that someone drew on stays, and the document shows their version.
            let old = file.symlink_metadata();
            if !old.is_ok_and(|old| old.is_file() && old.len() > 0) {
                Output::check(&file, Rules::default())?.write(bytes)?;
                added.push(file);
            }
        }
        Ok(())
    }

    fn check(&self) -> Result<()> {
        let path = self.path.display();
        match self.path.symlink_metadata() {
            Ok(found) if !found.is_dir() => Err(Error::usage(
                format!("{path} is needed for the images, and is a file or a link"),
                "Move it away, or choose another name.",
            )),
            _ => Ok(()),
        }
    }
}

fn is_unedited(file: &Path, name: &str) -> bool {
    let stem = name.rsplit_once('-').map_or(name, |(stem, _)| stem);
    file.is_file() && fs::read(file).is_ok_and(|bytes| picture_name(stem, &bytes) == name)
}

//! Converted models in the cache: made once, and checked against a CRC-32 before every use, as
//! whisper.cpp would load damaged weights without a word.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::download::download;
use super::name::ModelName;
use super::{convert, ggml};
use crate::system::cache::{Area, Entry};
use crate::system::{Code, Context, Error, Result, files};

const CONVERTED: &str = "model.ggml";
/// Written once the converted file is whole.
const RECORD: &str = "record";
const DOWNLOADS: &str = "unconverted";

/// A model that is ready to load.
#[derive(Debug)]
pub struct Fetched {
    /// The ggml file.
    pub path: PathBuf,
    /// Nothing had to be downloaded or converted.
    pub cached: bool,
    _kept_from_cleaning: Option<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    crc32: u32,
}

/// Makes a model ready, within the budget. A damaged copy in the cache is replaced.
pub fn fetch(ctx: &Context, name: &ModelName) -> Result<Fetched> {
    if let ModelName::File(path) = name {
        ggml::check(path)?;
        return Ok(Fetched {
            path: path.clone(),
            cached: true,
            _kept_from_cleaning: None,
        });
    }
    let entry = ctx.cache.entry(Area::Models, &name.key()?)?;
    let mut cached = true;
    if !is_intact(&entry) {
        let _sole_maker = ctx.wait_for_lock(&entry, "fetch")?;
        cached = is_intact(&entry);
        if !cached {
            make(ctx, name, &entry)?;
        }
    }
    Ok(Fetched {
        path: entry.folder().join(CONVERTED),
        cached,
        _kept_from_cleaning: Some(entry),
    })
}

/// Whether using the model needs no download. It does not read the model.
pub(crate) fn is_at_hand(ctx: &Context, name: &ModelName) -> bool {
    let is_fetched = |key: String| {
        ctx.cache
            .folder(Area::Models)
            .join(key)
            .join(RECORD)
            .exists()
    };
    !matches!(name, ModelName::Hub(_)) || name.key().is_ok_and(is_fetched)
}

/// Where an undamaged model is; `None` if it has not been fetched yet. Changes nothing.
pub fn check(ctx: &Context, name: &ModelName) -> Result<Option<PathBuf>> {
    if let ModelName::File(path) = name {
        return ggml::check(path).map(|()| Some(path.clone()));
    }
    let entry = ctx.cache.existing_entry(Area::Models, &name.key()?);
    match entry.filter(|entry| entry.folder().join(RECORD).exists()) {
        None => Ok(None),
        Some(entry) if is_intact(&entry) => Ok(Some(entry.folder().join(CONVERTED))),
        Some(_) => Err(Error::new(
            Code::BadModel,
            format!("the cached copy of {name} is damaged"),
            "Run videoarm-setup model to fetch it again.",
        )),
    }
}

fn make(ctx: &Context, name: &ModelName, entry: &Entry) -> Result<()> {
    if fs::remove_file(entry.folder().join(RECORD)).is_ok() {
        ctx.warn(format!(
            "the cached copy of {name} was damaged, and is made again"
        ));
    }
    remove_leftovers(entry.folder());
    let downloads = entry.folder().join(DOWNLOADS);
    let source = match name {
        ModelName::Hub(repository) => {
            download(ctx, repository, &downloads)?;
            &downloads
        }
        ModelName::File(path) | ModelName::Folder(path) => path,
    };
    let converted = entry.folder().join(CONVERTED);
    let outcome = convert::convert(ctx, source, &converted).and_then(|()| {
        let crc32 = files::crc32_of_file(&converted)?;
        entry.write_json(RECORD, &Record { crc32 })
    });
    // After a full disk, the download is still worth keeping.
    if outcome
        .as_ref()
        .err()
        .is_none_or(|error| error.code == Code::BadModel)
    {
        let _none_for_a_folder = fs::remove_dir_all(&downloads);
    }
    outcome
}

/// What a conversion that was killed left behind.
fn remove_leftovers(folder: &Path) {
    for file in fs::read_dir(folder).into_iter().flatten().flatten() {
        if file
            .file_name()
            .to_string_lossy()
            .starts_with(files::PARTIAL_PREFIX)
        {
            let _only_takes_space = fs::remove_file(file.path());
        }
    }
}

fn is_intact(entry: &Entry) -> bool {
    entry.read_json(RECORD).is_some_and(|record: Record| {
        files::crc32_of_file(&entry.folder().join(CONVERTED))
            .is_ok_and(|found| found == record.crc32)
    })
}

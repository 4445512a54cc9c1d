//! A picture model's files: fetched once, and used as the hub has them.
//!
//! The hub's SHA-256 vouches for a download. A query reads only part of the weights, so it checks
//! just that the files look untouched, and compares their CRC-32 when they do not.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use videoarm_siglip::Config;

use super::name::ModelName;
use crate::models::family::Family;
use crate::models::hub::Repository;
use crate::models::weights;
use crate::system::cache::{Area, Entry};
use crate::system::{Code, Context, Error, Result, files};

pub(super) const SIGLIP: Family = Family {
    name: "SigLIP",
    advice: "Give a SigLIP or SigLIP 2 repository or folder of a fixed resolution, with \
             config.json, tokenizer.json and model.safetensors.",
};
pub(super) const TOKENIZER: &str = "tokenizer.json";
const CONFIG: &str = "config.json";
/// Written once every file is whole.
const RECORD: &str = "picture-record";
const FILES: &str = "siglip";

/// A model that is ready to load.
#[derive(Debug)]
pub struct Fetched {
    /// The folder with its files.
    pub path: PathBuf,
    /// Nothing had to be downloaded.
    pub cached: bool,
    /// Differs for different weights.
    pub(super) key: String,
    _kept_from_cleaning: Option<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Record(Vec<RecordedFile>);

#[derive(Serialize, Deserialize)]
struct RecordedFile {
    name: String,
    identity: String,
    crc32: u32,
}

#[derive(Clone, Copy, PartialEq)]
enum Reading {
    WhereChanged,
    Whole,
}

/// Makes a model ready, within the budget. It reads all of a cached copy, and mends a damaged one.
pub fn fetch(ctx: &Context, name: &ModelName) -> Result<Fetched> {
    make_ready(ctx, name, Reading::Whole)
}

/// Like [`fetch`], and trusts files that look untouched.
pub(super) fn open(ctx: &Context, name: &ModelName) -> Result<Fetched> {
    make_ready(ctx, name, Reading::WhereChanged)
}

/// Whether using the model needs no download. It does not read the model.
pub(crate) fn is_at_hand(ctx: &Context, name: &ModelName) -> bool {
    match name {
        ModelName::Folder(_) => true,
        ModelName::Hub(repository) => {
            let folder = ctx.cache.folder(Area::Models).join(entry_key(repository));
            folder.join(RECORD).exists()
        }
    }
}

/// Where an undamaged model is; `None` if it has not been fetched yet. Changes nothing.
pub fn check(ctx: &Context, name: &ModelName) -> Result<Option<PathBuf>> {
    let repository = match name {
        ModelName::Folder(folder) => return in_folder(folder).map(|found| Some(found.path)),
        ModelName::Hub(repository) => repository,
    };
    let entry = ctx
        .cache
        .existing_entry(Area::Models, &entry_key(repository));
    match entry.filter(|_| is_at_hand(ctx, name)) {
        None => Ok(None),
        Some(entry) if intact_record(&entry, Reading::Whole).is_some() => {
            Ok(Some(entry.folder().join(FILES)))
        }
        Some(_) => Err(Error::new(
            Code::BadModel,
            format!("the cached copy of {name} is damaged"),
            "Run videoarm-setup model picture to fetch it again.",
        )),
    }
}

/// Reads a folder's configuration, and refuses what is not SigLIP.
pub(super) fn config(folder: &Path) -> Result<Config> {
    if !folder.join(CONFIG).is_file() {
        return Err(SIGLIP.unusable(folder, format!("it has no {CONFIG}")));
    }
    let config: Config = SIGLIP.read_json(&folder.join(CONFIG))?;
    (config.check()).map_err(|cause| SIGLIP.unusable(folder, cause))?;
    Ok(config)
}

fn in_folder(folder: &Path) -> Result<Fetched> {
    config(folder)?;
    weights::tensors(SIGLIP, folder)?;
    if !folder.join(TOKENIZER).is_file() {
        return Err(SIGLIP.unusable(folder, format!("it has no {TOKENIZER}")));
    }
    Ok(Fetched {
        path: folder.to_owned(),
        cached: true,
        key: weights::identity(SIGLIP, folder)?,
        _kept_from_cleaning: None,
    })
}

fn make_ready(ctx: &Context, name: &ModelName, reading: Reading) -> Result<Fetched> {
    let repository = match name {
        ModelName::Folder(folder) => return in_folder(folder),
        ModelName::Hub(repository) => repository,
    };
    let entry = ctx.cache.entry(Area::Models, &entry_key(repository))?;
    let (record, cached) = match intact_record(&entry, reading) {
        Some(record) => (record, true),
        None => {
            let _sole_fetcher = ctx.wait_for_lock(&entry, "fetch")?;
            match intact_record(&entry, reading) {
                Some(record) => (record, true),
                None => (download(ctx, repository, &entry)?, false),
            }
        }
    };
    // By content, so that embeddings outlive the cleaning of their model.
    let checksums = Vec::from_iter(record.0.iter().map(|file| file.crc32));
    Ok(Fetched {
        path: entry.folder().join(FILES),
        cached,
        key: files::short_hash(&format!("{repository} {checksums:?}")),
        _kept_from_cleaning: Some(entry),
    })
}

fn entry_key(repository: &str) -> String {
    repository.replace('/', "--")
}

fn intact_record(entry: &Entry, reading: Reading) -> Option<Record> {
    let is_intact = |file: &RecordedFile| {
        let path = entry.folder().join(FILES).join(&file.name);
        let is_untouched = || files::identity(&path).is_ok_and(|found| found == file.identity);
        reading == Reading::WhereChanged && is_untouched()
            || files::crc32_of_file(&path).is_ok_and(|found| found == file.crc32)
    };
    (entry.read_json(RECORD)).filter(|record: &Record| record.0.iter().all(is_intact))
}

fn download(ctx: &Context, name: &str, entry: &Entry) -> Result<Record> {
    let folder = &entry.folder().join(FILES);
    if fs::remove_file(entry.folder().join(RECORD)).is_ok() {
        ctx.warn(format!(
            "the cached copy of {name} was damaged, and is fetched again"
        ));
        let _gone_already = fs::remove_dir_all(folder);
    }
    let repository = Repository {
        name,
        folder,
        expectation: "The repository must hold a SigLIP model with safetensors weights.",
        offline_advice: "Offline, give --picture-model a model folder.",
    };
    // The configuration comes first: it tells a wrong repository before gigabytes are fetched.
    repository.fetch_one_of(ctx, &[CONFIG])?;
    if let Err(error) = config(folder) {
        let _asked_for_again_next_time = fs::remove_file(folder.join(CONFIG));
        let message = format!("{name} is not a SigLIP model in the Transformers layout: {error}");
        return Err(Error { message, ..error });
    }
    repository.fetch_one_of(ctx, &[TOKENIZER])?;
    repository.fetch_one_of(ctx, &[weights::WHOLE, weights::INDEX])?;
    let shards = weights::shards(SIGLIP, folder)?;
    (shards.iter()).try_for_each(|shard| repository.fetch_one_of(ctx, &[shard]))?;

    let recorded = |name: String| {
        Ok(RecordedFile {
            identity: files::identity(&folder.join(&name))?,
            crc32: files::crc32_of_file(&folder.join(&name))?,
            name,
        })
    };
    let names = [CONFIG, TOKENIZER]
        .map(String::from)
        .into_iter()
        .chain(shards);
    let record = Record(names.map(recorded).collect::<Result<_>>()?);
    entry.write_json(RECORD, &record)?;
    Ok(record)
}

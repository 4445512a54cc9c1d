//! Whisper models: found by name, fetched and converted once, and checked before every use.

pub(crate) mod convert;
mod ggml;
mod mel;
pub(crate) mod weights;

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::models::hub;
use crate::system::cache::{Area, Entry};
use crate::system::{Code, Context, Error, IoContext, Result, Settings, files};

pub const DEFAULT_MODEL: &str = "base";
const SIZES: [&str; 12] = [
    "tiny",
    "tiny.en",
    "base",
    "base.en",
    "small",
    "small.en",
    "medium",
    "medium.en",
    "large-v1",
    "large-v2",
    "large-v3",
    "large-v3-turbo",
];

const CONVERTED: &str = "model.ggml";
/// Written once the converted file is whole.
const RECORD: &str = "record";
const DOWNLOADS: &str = "unconverted";

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelName {
    /// `owner/name` on the Hugging Face hub.
    Hub(String),
    /// A ggml file, used as it is.
    File(PathBuf),
    /// A folder in the hub's layout.
    Folder(PathBuf),
}

impl ModelName {
    /// The model of a `--model` flag, else of `WHISPER_MODEL`, else the default.
    pub fn choose(settings: &Settings, flag: Option<&str>) -> Result<Self> {
        // Where an endpoint is set, the variable names one of the endpoint's models.
        let set = (settings.speech_model.as_deref()).filter(|_| settings.api_base_url.is_none());
        Self::parse(flag.or(set).unwrap_or(DEFAULT_MODEL))
    }

    /// A size such as `base`, a hub repository, or a path.
    pub fn parse(text: &str) -> Result<Self> {
        let size = match text {
            "large" => "large-v3",
            "turbo" => "large-v3-turbo",
            other => other,
        };
        if SIZES.contains(&size) {
            return Ok(Self::Hub(format!(
                "openai/whisper-{}",
                size.trim_end_matches("-v1")
            )));
        }
        let path = Path::new(text);
        if path.is_dir() {
            let folder = files::absolute(path)?;
            return Ok(sole_ggml_file(&folder).map_or(Self::Folder(folder), Self::File));
        }
        if path.is_file() {
            let file = files::absolute(path)?;
            return Ok(match file.parent() {
                Some(folder) if text.ends_with(".safetensors") => Self::Folder(folder.to_owned()),
                _ => Self::File(file),
            });
        }
        let is_plain = |part: &str| {
            let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
            part.starts_with(char::is_alphanumeric)
                && part.len() <= 96
                && part.chars().all(is_allowed)
        };
        match text.split_once('/') {
            Some((owner, name)) if is_plain(owner) && is_plain(name) && !name.ends_with(".bin") => {
                Ok(Self::Hub(text.to_owned()))
            }
            _ => Err(Error::new(
                Code::ModelNotFound,
                format!("the model {text:?} is no known size, hub repository, file or folder"),
                format!(
                    "Give one of {}, or OWNER/NAME, or a path.",
                    SIZES.join(", ")
                ),
            )),
        }
    }

    /// Differs for different weights, and needs neither the network nor a full read.
    pub fn key(&self) -> Result<String> {
        match self {
            Self::Hub(repository) => Ok(repository.replace('/', "--")),
            Self::File(path) => files::identity(path),
            Self::Folder(folder) => {
                let shards = weights::shards(folder)?.into_iter();
                let identities = shards.map(|name| files::identity(&folder.join(name)));
                let identities = identities.collect::<Result<String>>()?;
                Ok(format!("folder-{}", files::short_hash(&identities)))
            }
        }
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hub(repository) => f.write_str(repository),
            Self::File(path) | Self::Folder(path) => path.display().fmt(f),
        }
    }
}

/// For a folder that holds one ggml file and no other weights.
fn sole_ggml_file(folder: &Path) -> Option<PathBuf> {
    let paths = fs::read_dir(folder)
        .ok()?
        .flatten()
        .map(|entry| entry.path());
    let mut models = paths.filter(|path| path.is_file() && ggml::has_magic(path));
    let first = models.next()?;
    (models.next().is_none() && weights::shards(folder).is_err()).then_some(first)
}

/// A model that is ready to load.
#[derive(Debug)]
pub struct Fetched {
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
    if !is_sound(&entry) {
        let _sole_maker = ctx.wait_for_lock(&entry, "fetch")?;
        cached = is_sound(&entry);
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
pub fn is_at_hand(ctx: &Context, name: &ModelName) -> bool {
    let is_fetched = |key: String| {
        ctx.cache
            .folder(Area::Models)
            .join(key)
            .join(RECORD)
            .exists()
    };
    !matches!(name, ModelName::Hub(_)) || name.key().is_ok_and(is_fetched)
}

/// Where a sound model is; `None` if it has not been fetched yet. Changes nothing.
pub fn check(ctx: &Context, name: &ModelName) -> Result<Option<PathBuf>> {
    if let ModelName::File(path) = name {
        return ggml::check(path).map(|()| Some(path.clone()));
    }
    let entry = ctx.cache.existing_entry(Area::Models, &name.key()?);
    match entry.filter(|entry| entry.folder().join(RECORD).exists()) {
        None => Ok(None),
        Some(entry) if is_sound(&entry) => Ok(Some(entry.folder().join(CONVERTED))),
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
            hub::download(ctx, repository, &downloads)?;
            &downloads
        }
        ModelName::File(path) | ModelName::Folder(path) => path,
    };
    let converted = entry.folder().join(CONVERTED);
    let outcome = convert::convert(ctx, source, &converted).and_then(|()| {
        let crc32 = crc32_of(&converted).cannot("read", &converted)?;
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

fn is_sound(entry: &Entry) -> bool {
    entry.read_json(RECORD).is_some_and(|record: Record| {
        crc32_of(&entry.folder().join(CONVERTED)).is_ok_and(|found| found == record.crc32)
    })
}

fn crc32_of(path: &Path) -> std::io::Result<u32> {
    let mut file = File::open(path)?;
    let (mut hasher, mut buffer) = (crc32fast::Hasher::new(), vec![0; 1 << 18]);
    loop {
        match file.read(&mut buffer)? {
            0 => return Ok(hasher.finalize()),
            count => hasher.update(&buffer[..count]),
        }
    }
}

fn unusable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(
        Code::BadModel,
        format!("{} is not a usable Whisper model: {cause}", path.display()),
        "Give a whole whisper.cpp (ggml) file, or a Whisper repository or folder with config.json, \
         its vocabulary and model.safetensors.",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_and_repositories_name_the_hub() {
        for (text, repository) in [
            ("base", "openai/whisper-base"),
            ("turbo", "openai/whisper-large-v3-turbo"),
            ("large-v1", "openai/whisper-large"),
            ("some-lab/whisper-small.sv", "some-lab/whisper-small.sv"),
        ] {
            assert_eq!(
                ModelName::parse(text).unwrap(),
                ModelName::Hub(repository.into())
            );
        }
        for text in ["", "bse", "../x", "a/b/c", "a/b?c", "models/ggml-base.bin"] {
            assert_eq!(
                ModelName::parse(text).unwrap_err().code,
                Code::ModelNotFound,
                "{text}"
            );
        }
    }
}

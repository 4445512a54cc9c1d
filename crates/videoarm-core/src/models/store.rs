//! The one store of models: each is fetched once, converted if its kind needs that, and checked
//! before use.
//!
//! The hub's SHA-256 vouches for a download. After that a CRC-32 notices damage on the disk, which
//! a runtime would load without a word.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::family::Family;
use super::hub::{Repository, is_repository_name};
use super::weights;
use crate::message;
use crate::system::cache::{Area, Entry};
use crate::system::{Code, Context, Error, IoContext, Message, Result, files};

/// The name of an entry's [`Record`], which is written once the model is complete.
const RECORD: &str = "record";

/// All that the store needs to know about one kind of model.
pub(crate) struct Recipe {
    pub(crate) family: Family,
    /// The folder in a cache entry that gets the repository's files.
    pub(crate) folder: &'static str,
    /// The files to fetch, each as its alternatives, the best first. If they include the index of
    /// sharded safetensors, the shards follow.
    pub(crate) files: &'static [&'static [&'static str]],
    /// Judges a folder by the first file, so that a wrong repository costs no large download.
    pub(crate) check_first_file: fn(&Path) -> Result<()>,
    /// For a model that is not loaded from its own files.
    pub(crate) conversion: Option<Conversion>,
    /// A sentence for the user on how to do without the hub.
    pub(crate) offline_advice: fn() -> Message,
    /// The words after the set-up command that fetch the model ahead of time.
    pub(crate) setup_words: &'static str,
}

/// Makes one file from a model's folder. Downloaded files are deleted afterwards.
pub(crate) struct Conversion {
    pub(crate) file_name: &'static str,
    pub(crate) run: fn(&Context, &Path, &Path) -> Result<()>,
}

/// Where a model's own files are.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Location<'a> {
    /// `OWNER/NAME`.
    Hub(&'a str),
    Folder(&'a Path),
}

/// How much of a cached model is read to check it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Thoroughness {
    /// Nothing, if its files look untouched. This suits a model of which a run reads only a part.
    WhereChanged,
    /// All of it, to compare its checksum.
    Whole,
}

/// A model that is ready to load.
#[derive(Debug)]
pub struct Fetched {
    /// The converted file, or else the folder with the model's files.
    pub path: PathBuf,
    /// Nothing had to be downloaded or converted.
    pub cached: bool,
    /// Differs for different weights, and survives the cleaning of the model.
    pub(crate) key: String,
    _kept_from_cleaning: Option<Entry>,
}

impl Fetched {
    /// A model of the user's, which is used where it is.
    pub(crate) fn in_place(path: &Path, key: String) -> Self {
        Self {
            path: path.to_owned(),
            cached: true,
            key,
            _kept_from_cleaning: None,
        }
    }
}

/// What a complete model's files were like: their checksum, and their [`files::identity`].
#[derive(Serialize, Deserialize)]
struct Record {
    crc32: u32,
    identity: String,
}

impl Recipe {
    /// Where the model that a user's `name` stands for is. A folder never stands in for the `default`.
    pub(crate) fn locate<'a>(&self, name: &'a str, default: &str) -> Result<Location<'a>> {
        if name != default && Path::new(name).is_dir() {
            return Ok(Location::Folder(Path::new(name)));
        }
        let Family { name: kind, advice } = self.family;
        let unknown = || {
            let message = format!("the {kind} model {name:?} is no folder and no hub repository");
            Error::new(Code::ModelNotFound, message, advice)
        };
        (is_repository_name(name).then_some(Location::Hub(name))).ok_or_else(unknown)
    }

    /// Makes a model ready, within the budget. A damaged copy in the cache is replaced.
    pub(crate) fn fetch(
        &self,
        ctx: &Context,
        location: Location,
        reading: Thoroughness,
    ) -> Result<Fetched> {
        if let (Location::Folder(folder), None) = (location, &self.conversion) {
            return self.in_folder(folder);
        }
        let key = self.key(location)?;
        let entry = ctx.cache.entry(Area::Models, &key)?;
        let (record, cached) = match self.intact_record(&entry, reading) {
            Some(record) => (record, true),
            None => {
                let made = ctx.wait_for_lock(&entry, "fetch").and_then(|_sole_maker| {
                    Ok(match self.intact_record(&entry, reading) {
                        Some(record) => (record, true),
                        None => (self.make(ctx, location, &entry)?, false),
                    })
                });
                ctx.note_model(
                    self.family.name,
                    made.as_ref().is_err_and(Error::is_out_of_budget),
                );
                made?
            }
        };
        Ok(Fetched {
            path: self.path_in(&entry),
            cached,
            key: files::short_hash(&format!("{key} {}", record.crc32)),
            _kept_from_cleaning: Some(entry),
        })
    }

    /// Makes the user's own files stand for the repository `name`, in place of any that were
    /// fetched. Each file comes with the name that the repository has for it.
    pub(crate) fn install(
        &self,
        ctx: &Context,
        name: &str,
        files: &[(PathBuf, PathBuf)],
    ) -> Result<Fetched> {
        let location = Location::Hub(name);
        let entry = ctx.cache.entry(Area::Models, &self.key(location)?)?;
        let sole_maker = ctx.wait_for_lock(&entry, "fetch")?;
        let downloads = entry.folder().join(self.folder);
        let staged = tempfile::tempdir_in(entry.folder()).cannot("write in", entry.folder())?;
        for (source, name) in files {
            let copy = staged.path().join(name);
            let folder = copy.parent().unwrap_or(staged.path());
            fs::create_dir_all(folder).cannot("create", folder)?;
            fs::copy(source, copy).cannot("copy", source)?;
        }
        let _none_at_first = (
            fs::remove_file(entry.folder().join(RECORD)),
            fs::remove_dir_all(&downloads),
        );
        fs::rename(staged.path(), &downloads).cannot("create", &downloads)?;
        self.make(ctx, location, &entry)?;
        drop(sole_maker);
        let installed = self.fetch(ctx, location, Thoroughness::WhereChanged)?;
        Ok(Fetched {
            cached: false,
            ..installed
        })
    }

    /// Like [`Self::install`], for a folder in the repository's own layout.
    pub(crate) fn install_folder(
        &self,
        ctx: &Context,
        name: &str,
        folder: &Path,
    ) -> Result<Fetched> {
        self.in_folder(folder)?;
        let named = |path: PathBuf| Some((path.clone(), path.file_name()?.into()));
        let files = Vec::from_iter(self.files_in(folder)?.into_iter().filter_map(named));
        self.install(ctx, name, &files)
    }

    /// Whether using the model needs no download. It does not read the model.
    pub(crate) fn is_at_hand(&self, ctx: &Context, location: Location) -> bool {
        let models = ctx.cache.folder(Area::Models);
        let has_record = |key: String| models.join(key).join(RECORD).exists();
        matches!(location, Location::Folder(_)) || self.key(location).is_ok_and(has_record)
    }

    /// Where an undamaged model is; `None` if it has not been fetched yet. Changes nothing.
    pub(crate) fn check(&self, ctx: &Context, location: Location) -> Result<Option<PathBuf>> {
        if let (Location::Folder(folder), None) = (location, &self.conversion) {
            return self.in_folder(folder).map(|found| Some(found.path));
        }
        let entry = ctx.cache.existing_entry(Area::Models, &self.key(location)?);
        let Some(entry) = entry.filter(|entry| entry.folder().join(RECORD).exists()) else {
            return Ok(None);
        };
        let folder = entry.folder().display();
        match self.intact_record(&entry, Thoroughness::Whole) {
            Some(_) => Ok(Some(self.path_in(&entry))),
            None => Err(Error::new(
                Code::BadModel,
                format!("the cached model in {folder} is damaged"),
                message!("Run <@setup> {} to fetch it again.", self.setup_words),
            )),
        }
    }

    /// Differs for different weights, and needs neither the network nor a full read.
    pub(crate) fn key(&self, location: Location) -> Result<String> {
        match location {
            Location::Hub(repository) => Ok(repository.replace('/', "--")),
            Location::Folder(folder) => {
                Ok(format!("folder-{}", identity(&self.files_in(folder)?)?))
            }
        }
    }

    fn in_folder(&self, folder: &Path) -> Result<Fetched> {
        let key = self.key(Location::Folder(folder))?;
        (self.check_first_file)(folder)?;
        if self.has_safetensors() {
            weights::tensors(self.family, folder)?;
        }
        Ok(Fetched::in_place(folder, key))
    }

    fn has_safetensors(&self) -> bool {
        self.files.concat().contains(&weights::INDEX)
    }

    /// The model's files in a folder. It fails if one is missing.
    fn files_in(&self, folder: &Path) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for names in self.files {
            let mut choices = names.iter().map(|name| folder.join(name));
            match choices.find(|path| path.is_file()) {
                Some(path) => paths.push(path),
                None => return Err(self.family.lacks(folder, names[0])),
            }
        }
        if paths.iter().any(|path| path.ends_with(weights::INDEX)) {
            let shards = weights::shards(self.family, folder)?;
            paths.extend(shards.iter().map(|shard| folder.join(shard)));
        }
        Ok(paths)
    }

    fn path_in(&self, entry: &Entry) -> PathBuf {
        let converted = self.conversion.as_ref().map(|to| to.file_name);
        entry.folder().join(converted.unwrap_or(self.folder))
    }

    fn kept_files(&self, entry: &Entry) -> Result<Vec<PathBuf>> {
        match self.conversion {
            Some(_) => Ok(vec![self.path_in(entry)]),
            None => self.files_in(&self.path_in(entry)),
        }
    }

    fn intact_record(&self, entry: &Entry, reading: Thoroughness) -> Option<Record> {
        let record: Record = entry.read_json(RECORD)?;
        let paths = self.kept_files(entry).ok()?;
        let is_untouched =
            reading == Thoroughness::WhereChanged && identity(&paths).ok()? == record.identity;
        (is_untouched || crc32(&paths).ok()? == record.crc32).then_some(record)
    }

    fn make(&self, ctx: &Context, location: Location, entry: &Entry) -> Result<Record> {
        let downloads = entry.folder().join(self.folder);
        if fs::remove_file(entry.folder().join(RECORD)).is_ok() {
            let name = self.family.name;
            ctx.warn(format!(
                "the cached {name} model was damaged, and is made again"
            ));
            let _none_after_a_conversion = fs::remove_dir_all(&downloads);
        }
        remove_leftovers(entry.folder());
        let source = match location {
            Location::Hub(name) => self.download(ctx, name, &downloads).map(|()| &*downloads)?,
            Location::Folder(folder) => folder,
        };
        if let Some(conversion) = &self.conversion {
            let outcome = (conversion.run)(ctx, source, &self.path_in(entry));
            // After a full disk, the download is still worth keeping.
            if (outcome.as_ref().err()).is_none_or(|error| error.code == Code::BadModel) {
                let _none_for_a_folder = fs::remove_dir_all(&downloads);
            }
            outcome?;
        }
        let paths = self.kept_files(entry)?;
        let record = Record {
            crc32: crc32(&paths)?,
            identity: identity(&paths)?,
        };
        entry.write_json(RECORD, &record).map(|()| record)
    }

    fn download(&self, ctx: &Context, name: &str, folder: &Path) -> Result<()> {
        let repository = Repository {
            name,
            folder,
            expectation: self.family.advice,
            offline_advice: (self.offline_advice)(),
        };
        repository.fetch_one_of(ctx, self.files[0])?;
        if let Err(error) = (self.check_first_file)(folder) {
            let _asked_for_again_next_time = fs::remove_dir_all(folder);
            let message = message!("{} is not a {} model: {}", name, self.family.name, error);
            return Err(Error { message, ..error });
        }
        (self.files[1..].iter()).try_for_each(|names| repository.fetch_one_of(ctx, names))?;
        if self.has_safetensors() {
            for shard in weights::shards(self.family, folder)? {
                repository.fetch_one_of(ctx, &[&shard])?;
            }
        }
        Ok(())
    }
}

fn identity(paths: &[PathBuf]) -> Result<String> {
    let identities = paths.iter().map(|path| files::identity(path));
    Ok(files::short_hash(&identities.collect::<Result<String>>()?))
}

fn crc32(paths: &[PathBuf]) -> Result<u32> {
    let add = |sum: u32, path: &PathBuf| Ok(sum.rotate_left(1) ^ files::crc32_of_file(path)?);
    paths.iter().try_fold(0, add)
}

/// Removes what a conversion that was killed left behind.
fn remove_leftovers(folder: &Path) {
    for file in files::entries_of(folder) {
        if (file.file_name().to_string_lossy()).starts_with(files::PARTIAL_PREFIX) {
            let _only_takes_space = fs::remove_file(file.path());
        }
    }
}

//! Whisper's models in the store. A ggml file of the user's is used where it is.

use std::path::{Path, PathBuf};

use super::name::ModelName;
use super::{convert, ggml};
use crate::message;
use crate::models::store::{Conversion, Location, Recipe, Thoroughness};
use crate::models::{Fetched, weights};
use crate::system::{Context, Error, Result, files};

const RECIPE: Recipe = Recipe {
    family: ggml::WHISPER,
    folder: "unconverted",
    files: &[
        &[convert::CONFIG],
        &convert::VOCABULARIES,
        &[weights::WHOLE, weights::INDEX],
    ],
    check_first_file: |folder| convert::shape(folder).map(drop),
    conversion: Some(Conversion {
        file_name: "model.ggml",
        run: convert::convert,
    }),
    offline_advice: || message!("Offline, give <model> a ggml file or a model folder."),
    setup_words: "model",
};

impl ModelName {
    /// Differs for different weights, and needs neither the network nor a full read.
    pub(crate) fn key(&self) -> Result<String> {
        match self {
            Self::File(path) => files::identity(path),
            _ => RECIPE.key(self.location()),
        }
    }

    fn location(&self) -> Location<'_> {
        match self {
            Self::Hub(repository) => Location::Hub(repository),
            Self::File(path) | Self::Folder(path) => Location::Folder(path),
        }
    }
}

/// Makes a model's ggml file ready, within the budget. A damaged copy in the cache is replaced.
pub fn fetch(ctx: &Context, name: &ModelName) -> Result<Fetched> {
    match name {
        ModelName::File(path) => {
            ggml::check(path).and_then(|()| Ok(Fetched::in_place(path, name.key()?)))
        }
        _ => RECIPE.fetch(ctx, name.location(), Thoroughness::Whole),
    }
}

/// Installs the model in `folder`, which is in the hub's layout, as `name`.
pub fn install(ctx: &Context, name: &ModelName, folder: &Path) -> Result<Fetched> {
    match name {
        ModelName::Hub(repository) => RECIPE.install_folder(ctx, repository, folder),
        _ => Err(Error::usage(
            format!("{name} is used where it is, so nothing can be installed as it"),
            "Name a size, such as base.",
        )),
    }
}

/// Whether using the model needs no download. It does not read the model.
pub(crate) fn is_at_hand(ctx: &Context, name: &ModelName) -> bool {
    RECIPE.is_at_hand(ctx, name.location())
}

/// Where an undamaged model is; `None` if it has not been fetched yet. Changes nothing.
pub fn check(ctx: &Context, name: &ModelName) -> Result<Option<PathBuf>> {
    match name {
        ModelName::File(path) => ggml::check(path).map(|()| Some(path.clone())),
        _ => RECIPE.check(ctx, name.location()),
    }
}

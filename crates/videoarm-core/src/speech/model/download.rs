//! The files that make up a Whisper model on the hub.

use std::fs;
use std::path::Path;

use super::convert;
use super::family::WHISPER;
use crate::models::hub::Repository;
use crate::models::weights;
use crate::system::{Context, Error, Result};

/// Fills `folder` with what [`convert::convert`] reads.
pub(super) fn download(ctx: &Context, name: &str, folder: &Path) -> Result<()> {
    let repository = Repository {
        name,
        folder,
        expectation: "The repository must hold a Whisper model with safetensors weights.",
        offline_advice: "Offline, give --model a ggml file or a model folder.",
    };
    // The configuration comes first: it tells a wrong repository before gigabytes are fetched.
    repository.fetch_one_of(ctx, &[convert::CONFIG])?;
    if let Err(error) = convert::shape(folder) {
        let _asked_for_again_next_time = fs::remove_file(folder.join(convert::CONFIG));
        let message = format!("{name} is not a Whisper model in the Transformers layout: {error}");
        return Err(Error { message, ..error });
    }
    repository.fetch_one_of(ctx, &convert::VOCABULARIES)?;
    repository.fetch_one_of(ctx, &[weights::WHOLE, weights::INDEX])?;
    (weights::shards(WHISPER, folder)?.iter())
        .try_for_each(|shard| repository.fetch_one_of(ctx, &[shard]))
}

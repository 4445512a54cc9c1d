//! Transcribes with Whisper on this machine, and keeps only the words that were really spoken.

mod languages;
mod pass;
mod worker;

use std::sync::Arc;

use videoarm_whisper::{Model, Tuning};

pub(crate) use self::pass::transcribe;
pub(crate) use self::worker::Worker;
use super::model::{self, ModelName};
use crate::message;
use crate::system::{Code, Context, Error, Result};

pub(crate) const WINDOW_SECONDS: usize = 30;

/// Fetches and loads a model, once for a command. Fails if it does not know `language`.
pub(crate) fn load(ctx: &Context, name: &ModelName, language: Option<&str>) -> Result<Arc<Model>> {
    let model = ctx.memo.once(&format!("whisper {}", name.key()?), || {
        let fetched = model::fetch(ctx, name)?;
        if !fetched.cached {
            ctx.budget.note_progress();
        }
        ctx.progress.update("loading the speech model", None);
        Model::load(&fetched.path, Tuning::default()).map_err(|cause| {
            let path = fetched.path.display();
            Error::new(
                Code::BadModel,
                format!("whisper.cpp cannot load {path}: {cause}"),
                "Check that it is a whole Whisper model, and that there is memory for it.",
            )
        })
    })?;
    match language.filter(|language| !model.knows(language)) {
        None => Ok(model),
        Some(language) => Err(Error::usage(
            format!("this model does not know the language {language}"),
            message!("Leave out <language>, or choose a multilingual <model> such as base."),
        )),
    }
}

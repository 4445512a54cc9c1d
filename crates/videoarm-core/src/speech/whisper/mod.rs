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

/// Fails where whisper.cpp was compiled for a newer processor than this, as a release may be.
pub fn check_processor() -> Result<()> {
    match videoarm_whisper::missing_instructions() {
        None => Ok(()),
        Some(name) => Err(Error::new(
            Code::BadModel,
            format!("this build transcribes with {name} instructions, which this processor lacks"),
            "Install with cargo on this machine, or set WHISPER_BASE_URL to a transcription endpoint.",
        )),
    }
}

/// Fetches and loads a model, once for a command. Fails if it does not know `language`.
pub(crate) fn load(ctx: &Context, name: &ModelName, language: Option<&str>) -> Result<Arc<Model>> {
    let model = ctx.memo.once(&format!("whisper {}", name.key()?), || {
        check_processor()?;
        let tuning = Tuning {
            may_use_gpu: ctx.settings.may_use_gpu.clone()?,
            ..Tuning::default()
        };
        let fetched = model::fetch(ctx, name)?;
        if !fetched.cached {
            ctx.budget.note_progress();
        }
        ctx.progress.update("loading the speech model", None);
        Model::load(&fetched.path, tuning).map_err(|cause| {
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

//! Hears a piece with Whisper on this machine, and keeps only the words that were really spoken.

mod languages;
mod network;
mod pass;

use std::sync::Arc;

use videoarm_whisper::{Model, Tuning};

use self::network::Network;
use self::pass::Pass;
use super::chunks::Chunk;
use super::model::{self, ModelName};
use super::piece::{Hints, Piece};
use super::recording::Recording;
use crate::message;
use crate::system::{Code, Context, Error, Result};

pub const WINDOW_SECONDS: usize = 30;

/// Fetches and loads a model, once for a command. Fails if it does not know `language`.
pub fn load(ctx: &Context, name: &ModelName, language: Option<&str>) -> Result<Arc<Model>> {
    let model = ctx.memo.once(&format!("whisper {}", name.key()?), || {
        let fetched = model::fetch(ctx, name)?;
        if !fetched.cached {
            ctx.budget.note_progress();
        }
        ctx.progress.update("loading the speech model", None);
        Model::load(&fetched.path, Tuning::default()).map_err(|cause| {
            Error::new(
                Code::BadModel,
                format!(
                    "whisper.cpp cannot load {}: {cause}",
                    fetched.path.display()
                ),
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

/// One thread's use of the model.
pub struct Listener<'a> {
    model: &'a Model,
    recording: &'a Recording<'a>,
    hints: Hints<'a>,
    /// Made on first use: it takes memory, and a thread may never get a chunk.
    network: Option<Network<'a>>,
}

impl<'a> Listener<'a> {
    pub fn new(model: &'a Model, recording: &'a Recording<'a>, hints: Hints<'a>) -> Self {
        Self {
            model,
            recording,
            hints,
            network: None,
        }
    }

    pub fn hear(&mut self, piece: &Piece, threads: usize) -> Result<Chunk> {
        let network = match &mut self.network {
            Some(network) => network,
            none => none.insert(Network::new(self.recording.ctx, self.model)?),
        };
        network.threads = threads;
        Pass::new(network, self.recording, self.hints, piece).run()
    }
}

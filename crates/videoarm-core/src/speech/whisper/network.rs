//! The model's two steps on part of a piece, with their failures as coded errors.

use std::sync::Arc;

use videoarm_whisper::{Draft, Impression, Listener, Model, Settings};

use crate::media::time::Span;
use crate::message;
use crate::speech::piece::Piece;
use crate::speech::words::Likelihood;
use crate::system::{Code, Context, Error, Result};

/// More threads on one window gain nothing.
const MAX_THREADS: usize = 8;

pub struct Network<'a> {
    listener: Listener<'a>,
    pub threads: usize,
}

impl<'a> Network<'a> {
    pub fn new(ctx: &Context, model: &'a Model) -> Result<Self> {
        let budget = ctx.budget.clone();
        let listener = Listener::new(model, Arc::new(move || budget.must_abort()));
        Ok(Self {
            listener: listener.map_err(failed)?,
            threads: 1,
        })
    }

    pub fn hear(&mut self, piece: &Piece, window: Span) -> Result<(Impression, Likelihood)> {
        let samples = piece.normalised(window.start, window.end);
        let threads = self.threads.clamp(1, MAX_THREADS);
        let impression = self.listener.hear(&samples, threads).map_err(failed)?;
        let likelihood = Likelihood::of(
            impression.no_speech_probability,
            impression.language_probability(),
        );
        Ok((impression, likelihood))
    }

    /// Writes down the window last heard.
    pub fn write(&mut self, settings: &Settings) -> Result<Draft> {
        self.listener.write(settings).map_err(failed)
    }
}

fn failed(error: videoarm_whisper::Error) -> Error {
    if matches!(error, videoarm_whisper::Error::Stopped) {
        return Error::out_of_budget();
    }
    Error::new(
        Code::TranscriptionFailed,
        format!("Whisper failed: {error}"),
        message!("It may have run out of memory: try a smaller <model>."),
    )
}

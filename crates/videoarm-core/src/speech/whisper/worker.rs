//! Runs the model's encoder and decoder for one thread, with their failures as coded errors.

use std::sync::Arc;

use videoarm_whisper::{DecodeOptions, Detection, Hypothesis, Model, Session};

use crate::media::time::Span;
use crate::message;
use crate::speech::speaker::SpeakerAudio;
use crate::speech::words::Likelihood;
use crate::system::{Code, Context, Error, Result};

/// More threads on one window gain nothing.
const MAX_THREADS: usize = 8;

/// One thread's use of the model.
pub(crate) struct Worker<'a> {
    ctx: &'a Context,
    model: &'a Model,
    /// It is made on first use, since it takes much memory and a thread may never get a chunk.
    session: Option<Session<'a>>,
    /// How many threads the model may use for the next window.
    pub(crate) threads: usize,
}

impl<'a> Worker<'a> {
    pub(crate) fn new(ctx: &'a Context, model: &'a Model) -> Self {
        Self {
            ctx,
            model,
            session: None,
            threads: 1,
        }
    }

    pub(super) fn is_slow(&self) -> bool {
        self.model.is_big()
    }

    pub(super) fn encode(
        &mut self,
        audio: &SpeakerAudio,
        window: Span,
    ) -> Result<(Detection, Likelihood)> {
        let samples = audio.normalised(window.start, window.end);
        let threads = self.threads.clamp(1, MAX_THREADS);
        let found = self.session()?.encode(&samples, threads).map_err(failed)?;
        let likelihood = Likelihood::of(found.no_speech_probability, found.language_probability());
        Ok((found, likelihood))
    }

    /// Transcribes the window that was encoded last.
    pub(super) fn decode(&mut self, options: &DecodeOptions) -> Result<Hypothesis> {
        self.session()?.decode(options).map_err(failed)
    }

    fn session(&mut self) -> Result<&mut Session<'a>> {
        let budget = self.ctx.budget.clone();
        let new = || Session::new(self.model, Arc::new(move || budget.must_abort()));
        let session = self.session.take().map_or_else(new, Ok).map_err(failed)?;
        Ok(self.session.insert(session))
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

//! Runs the network on one window: the encoder once, then the decoder token by token.

use whisper_rs::{WhisperError, WhisperState};

use crate::decode::{self, DecodeOptions, Hypothesis};
use crate::error::{Error, ShouldStop};
#[cfg(target_arch = "x86_64")]
use crate::kernels::workspace::Workspace;
use crate::model::Model;
use crate::scores::log_sum_exp;

/// The sample rate, in Hz, of the mono floats that Whisper takes.
pub const SAMPLE_RATE: usize = 16_000;
/// The decoder is bound by memory, so more threads than this do not make it faster.
const MAX_DECODER_THREADS: usize = 4;

/// What the model detects in a window before it decodes any word.
#[derive(Debug, Clone)]
pub struct Detection {
    /// The probability that nobody speaks. `None` for large-v3 and turbo, which always give about
    /// 0.
    pub no_speech_probability: Option<f32>,
    /// Codes such as `de` with their probabilities, the likeliest first. Empty for a model that
    /// knows only English.
    pub languages: Vec<(&'static str, f32)>,
}

impl Detection {
    /// The code of the likeliest language.
    pub fn language(&self) -> &'static str {
        self.languages.first().map_or("en", |best| best.0)
    }

    /// The probability of [`Self::language`]. `None` for a model that knows only English.
    pub fn language_probability(&self) -> Option<f32> {
        self.languages.first().map(|best| best.1)
    }
}

/// One thread's state for running a model. It holds one encoded window at a time.
pub struct Session<'a> {
    model: &'a Model,
    state: WhisperState,
    should_stop: ShouldStop,
    #[cfg(target_arch = "x86_64")]
    workspace: Workspace,
    decoder_threads: usize,
    /// Whether the decoder still holds the start token at position 0, as `encode` leaves it.
    holds_start_token: bool,
}

impl<'a> Session<'a> {
    /// Allocates the memory for one window: about 100 MB for `base`.
    pub fn new(model: &'a Model, should_stop: ShouldStop) -> Result<Self, Error> {
        Ok(Self {
            model,
            state: model.context.create_state()?,
            #[cfg(target_arch = "x86_64")]
            workspace: Workspace::new(&model.copies, &should_stop),
            should_stop,
            decoder_threads: 1,
            holds_start_token: false,
        })
    }

    /// Encodes a window of samples for [`Self::decode`], and detects speech and its language.
    pub fn encode(&mut self, samples: &[f32], threads: usize) -> Result<Detection, Error> {
        match &self.model.spectrogram {
            Some(spectrogram) => self.state.set_mel(&spectrogram.of(samples))?,
            None => {
                // whisper.cpp mirrors the first samples without checking that there are enough.
                let mut samples = samples.to_vec();
                samples.resize(samples.len().max(SAMPLE_RATE), 0.0);
                self.state.pcm_to_mel(&samples, threads)?;
            }
        }
        #[cfg(target_arch = "x86_64")]
        self.workspace.forget_window();
        self.compute(|state| state.encode(0, threads))?;
        // ggml's threads spin between steps. A small model's steps are too short to share, and
        // on a busy machine sharing them is many times slower.
        self.decoder_threads = match self.model.is_big() {
            true => threads.min(MAX_DECODER_THREADS),
            false => 1,
        };

        let context = &self.model.context;
        self.compute(|state| state.decode(&[context.token_sot()], 0, 1))?;
        self.holds_start_token = true;
        let logits = self.state.get_logits()?;
        let no_speech = logits[context.token_nosp() as usize] - log_sum_exp(logits);
        let mut languages = Vec::new();
        if context.is_multilingual() {
            let scores =
                &logits[context.token_lang(0) as usize..context.token_translate() as usize];
            let total = log_sum_exp(scores);
            languages.extend((0..).zip(scores).filter_map(|(id, score)| {
                Some((whisper_rs::get_lang_str(id)?, (score - total).exp()))
            }));
            languages.sort_by(|a, b| b.1.total_cmp(&a.1));
        }
        Ok(Detection {
            no_speech_probability: (!self.model.is_v3()).then(|| no_speech.exp()),
            languages,
        })
    }

    /// Transcribes the window that was encoded last. It can be repeated with other options.
    pub fn decode(&mut self, options: &DecodeOptions) -> Result<Hypothesis, Error> {
        let (model, threads) = (self.model, self.decoder_threads);
        let mut prefix = model.prefix(options)?;
        let first = prefix.pop().unwrap_or_default();
        self.holds_start_token &= prefix.first() == Some(&model.context.token_sot());
        let held = usize::from(self.holds_start_token);
        if prefix.len() > held {
            self.compute(|state| state.decode(&prefix[held..], held, threads))?;
        }
        let mut position = prefix.len();
        let max_tokens = (model.context.n_text_ctx() as usize).saturating_sub(position + 1);
        decode::run(&model.vocabulary, options, max_tokens, |token, logits| {
            self.compute(|state| state.decode(&[token.unwrap_or(first)], position, threads))?;
            position += 1;
            logits.clear();
            logits.extend_from_slice(self.state.get_logits()?);
            Ok(())
        })
    }

    fn compute(
        &mut self,
        step: impl FnOnce(&mut WhisperState) -> Result<(), WhisperError>,
    ) -> Result<(), Error> {
        #[cfg(target_arch = "x86_64")]
        self.workspace.lend(|| step(&mut self.state))?;
        #[cfg(not(target_arch = "x86_64"))]
        step(&mut self.state)?;
        match (self.should_stop)() {
            true => Err(Error::Stopped),
            false => Ok(()),
        }
    }
}

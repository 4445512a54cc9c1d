//! Hears one chunk with Whisper, and keeps only the words that were really spoken.

use std::path::Path;
use std::sync::Arc;

use videoarm_whisper::{Draft, Model, Phrase, Settings, Tuning};

use super::chunks::Chunk;
use super::transcribe::{Piece, Setting};
use super::voice::Voice;
use super::words::{self, Likelihood};
use super::{pcm, voice};
use crate::media::time::{Span, whole_clock};
use crate::system::{Code, Error, Result};

pub const WINDOW_SECONDS: usize = 30;
/// More threads on one window gain nothing.
const MAX_THREADS: usize = 8;
/// The detector is late for soft beginnings and endings.
const MARGIN_SECONDS: f64 = 0.5;
/// So much voice after the last phrase means that the model stopped early.
const MIN_UNHEARD_SECONDS: f64 = 0.8;
/// So much voice that no words account for means that the model passed over some.
const MIN_SKIPPED_SECONDS: f64 = 1.5;
/// Each costs two more runs of the encoder, and music can look like skipped speech.
const MAX_SECOND_HEARINGS: usize = 3;
const SURE_OF_LANGUAGE: f32 = 0.9;
const SURE_OF_WORDS: f32 = -0.4;
const RETRY_TEMPERATURES: [f32; 2] = [0.2, 0.6];

pub fn load(path: &Path, language: Option<&str>) -> Result<Model> {
    let model = Model::load(path, Tuning::default()).map_err(|cause| {
        Error::new(
            Code::BadModel,
            format!("whisper.cpp cannot load {}: {cause}", path.display()),
            "Check that it is a whole Whisper model, and that there is memory for it.",
        )
    })?;
    match language.filter(|language| !model.knows(language)) {
        None => Ok(model),
        Some(language) => Err(Error::usage(
            format!("this model does not know the language {language}"),
            "Leave out --language, or choose a multilingual --model such as base.",
        )),
    }
}

fn failed(error: videoarm_whisper::Error) -> Error {
    if matches!(error, videoarm_whisper::Error::Stopped) {
        return Error::out_of_budget();
    }
    Error::new(
        Code::TranscriptionFailed,
        format!("Whisper failed: {error}"),
        "It may have run out of memory: try a smaller --model.",
    )
}

pub struct Listener<'a> {
    model: &'a Model,
    /// Made on first use: it takes memory, and a thread may never get a chunk.
    inner: Option<videoarm_whisper::Listener<'a>>,
}

impl<'a> Listener<'a> {
    pub fn new(model: &'a Model) -> Self {
        Self { model, inner: None }
    }

    pub fn hear(&mut self, setting: &Setting, piece: &Piece, threads: usize) -> Result<Chunk> {
        let listener = match &mut self.inner {
            Some(listener) => listener,
            none => {
                let canceller = setting.ctx.budget.canceller();
                let should_stop = Arc::new(move || canceller.is_cancelled());
                let made = videoarm_whisper::Listener::new(self.model, should_stop);
                none.insert(made.map_err(failed)?)
            }
        };
        let mut pass = Pass {
            listener,
            setting,
            piece,
            threads: threads.clamp(1, MAX_THREADS),
            second_hearings: 0,
            chunk: Chunk::default(),
        };
        let (mut reached, mut limit) = (0.0, piece.seconds());
        while let Some((first, last)) = piece.voice.extent(reached, limit) {
            let window = Span {
                start: (first - MARGIN_SECONDS).max(reached),
                end: (last + MARGIN_SECONDS).min(limit),
            };
            (reached, limit) = match pass.hear(window)? {
                Rest::From(time) => (time, limit),
                Rest::Split { from, at } => (from, at),
                Rest::Nothing => (limit, piece.seconds()),
            };
        }
        Ok(pass.chunk)
    }
}

/// What is left of a window. Times are within the piece.
enum Rest {
    Nothing,
    /// The model stopped early.
    From(f64),
    /// A phrase ran across a long silence, or the model passed over some speech. Each side is
    /// heard alone, to get its own words and times.
    Split {
        from: f64,
        at: f64,
    },
}

struct Pass<'a, 'model> {
    listener: &'a mut videoarm_whisper::Listener<'model>,
    setting: &'a Setting<'a>,
    piece: &'a Piece,
    threads: usize,
    second_hearings: usize,
    chunk: Chunk,
}

impl Pass<'_, '_> {
    fn hear(&mut self, window: Span) -> Result<Rest> {
        let Setting { ctx, store, .. } = self.setting;
        let samples = &self.piece.samples[pcm::samples(window.start)..pcm::samples(window.end)];
        let impression = self
            .listener
            .hear(&voice::normalised(samples), self.threads)
            .map_err(failed)?;
        let likelihood = Likelihood::of(
            impression.no_speech_probability,
            impression.language_probability,
        );
        let is_sure_of_language = likelihood == Likelihood::Sure
            && impression
                .language_probability
                .is_none_or(|sure| sure > SURE_OF_LANGUAGE);
        let language = match store.language() {
            Some(language) => language,
            None if is_sure_of_language => store.settle_language(ctx, impression.language)?,
            None => impression.language.to_owned(),
        };
        if is_sure_of_language && impression.language != language {
            let other = impression.language;
            self.doubt(
                window.start,
                &format!("sounds like {other}, not {language}; --language {other} hears it so"),
            );
        }

        let draft = self.best_draft(&language, window, likelihood)?;
        if draft.looped {
            if likelihood != Likelihood::Sure {
                return Ok(Rest::Nothing);
            }
            self.doubt(
                window.start,
                "made the model repeat itself, and words may be missing",
            );
        }
        let segments_before = self.chunk.segments.len();
        let split = self.keep(&draft, window, likelihood);
        let has_words = self.chunk.segments.len() > segments_before;
        if has_words {
            self.chunk.language = Some(language);
        }
        let reached = window.start + draft.phrases.last().map_or(0.0, |last| last.end);
        let has_stopped_early = (has_words || likelihood == Likelihood::Sure)
            && reached >= window.start + MIN_UNHEARD_SECONDS
            && self.piece.voice.seconds_within(reached, window.end) >= MIN_UNHEARD_SECONDS;
        Ok(split.unwrap_or(if has_stopped_early {
            Rest::From(reached)
        } else {
            Rest::Nothing
        }))
    }

    /// Tries again, with some chance in it, where sure speech gave a loop or no words.
    fn best_draft(
        &mut self,
        language: &str,
        window: Span,
        likelihood: Likelihood,
    ) -> Result<Draft> {
        let mut write = |temperature, words_only| {
            let (prompt, seconds) = (self.setting.prompt, window.length());
            self.listener
                .write(&Settings {
                    language,
                    prompt,
                    seconds,
                    temperature,
                    words_only,
                })
                .map_err(failed)
        };
        let is_good = |draft: &Draft, likelihood| {
            let is_words = |phrase: &Phrase| {
                words::credible(&phrase.text, phrase.log_probability, likelihood).is_some()
            };
            !draft.looped && draft.phrases.iter().any(is_words)
        };
        let first = write(0.0, false)?;
        if likelihood == Likelihood::Sure && !is_good(&first, likelihood) {
            for temperature in RETRY_TEMPERATURES {
                let draft = write(temperature, true)?;
                // These words are forced out of the model, so they need more to be believed.
                if is_good(&draft, Likelihood::Doubtful) {
                    return Ok(draft);
                }
            }
        }
        Ok(first)
    }

    /// Adds the credible phrases, up to one that has to be split.
    fn keep(&mut self, draft: &Draft, window: Span, likelihood: Likelihood) -> Option<Rest> {
        let voice = &self.piece.voice;
        let (mut reached, mut written) = (window.start, window.start);
        for (index, phrase) in draft.phrases.iter().enumerate() {
            let boundary = |time: f64| {
                let time = window.start + time;
                voice
                    .onset_near(time)
                    .filter(|&onset| onset < window.end)
                    .unwrap_or(time)
            };
            let next_start = draft
                .phrases
                .get(index + 1)
                .map_or(f64::MAX, |next| boundary(next.start));
            let stated_end = window.start + phrase.end;
            let start = Some(boundary(phrase.start)).filter(|&onset| onset < stated_end);
            let start = start.unwrap_or(window.start + phrase.start).max(reached);
            let end = stated_end.min(next_start).max(start);
            let gap_start = std::mem::replace(&mut written, end);
            let Some(text) = words::credible(&phrase.text, phrase.log_probability, likelihood)
            else {
                if likelihood == Likelihood::Sure && words::spoken(&phrase.text).is_some() {
                    self.doubt(start, "was too unclear to write down");
                }
                continue;
            };
            if let Some(at) = voice.long_pause_within(start, end) {
                return Some(Rest::Split { from: reached, at });
            }
            if likelihood == Likelihood::Sure
                && self.second_hearings < MAX_SECOND_HEARINGS
                && let Some(at) =
                    beside_skipped_speech(voice, gap_start, Span { start, end }, &text)
            {
                self.second_hearings += 1;
                return Some(Rest::Split { from: reached, at });
            }
            // The model's times can be off, so only an unsure phrase needs a voice at its own.
            let extent = voice.extent(start, end);
            if extent.is_some() || phrase.log_probability > SURE_OF_WORDS {
                let (start, end) = extent.unwrap_or((start, end));
                self.chunk
                    .segments
                    .push(self.piece.segment(start, end, &text));
                reached = end;
            }
        }
        None
    }

    fn doubt(&mut self, time: f64, what: &str) {
        let time = whole_clock(self.piece.start + time);
        self.chunk
            .doubts
            .push(format!("the speech near {time} {what}"));
    }
}

/// Whisper drops whole sentences, most often where the voice changes. It then leaves a gap before
/// the next phrase, or stretches a phrase over them. Gives a pause at which to cut them free.
fn beside_skipped_speech(voice: &Voice, gap_start: f64, phrase: Span, text: &str) -> Option<f64> {
    let surplus = voice.seconds_within(phrase.start, phrase.end) - words::longest_seconds(text);
    if voice.seconds_within(gap_start, phrase.start) >= MIN_SKIPPED_SECONDS {
        voice.longest_pause_within(gap_start.max(phrase.start - 2.0), phrase.start + 1.0)
    } else if surplus >= MIN_SKIPPED_SECONDS {
        voice.longest_pause_within(phrase.start, phrase.end)
    } else {
        None
    }
}

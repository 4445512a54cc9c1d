//! Transcribes one speaker's chunk, and retries the parts where the model's first result is wrong.
//!
//! Whisper drops whole sentences, stretches a phrase over a silence, and translates a second
//! language. The voice detector and the model's own probabilities show each of these. The window
//! is then cut at a pause, and each side is transcribed alone. Phrase starts move to the nearest
//! onset of voice.

use videoarm_whisper::{DecodeOptions, Detection, Hypothesis, Phrase};

use super::languages::{self, Usual};
use super::worker::Worker;
use crate::media::time::Span;
use crate::speech::chunks::Chunk;
use crate::speech::recording::{LANGUAGE_PASSAGES, Recording};
use crate::speech::segment::Segment;
use crate::speech::speaker::{Hints, SpeakerAudio};
use crate::speech::words::{self, Likelihood};
use crate::system::Result;

/// This much voice after the last phrase means that the model stopped early.
const MIN_LEFTOVER_SECONDS: f64 = 0.8;
/// This much voice that no words account for means that the model passed over some.
const MIN_SKIPPED_SECONDS: f64 = 1.5;
/// The segmenter counts the gaps between words as speech, which leaves this share for the words.
const VOICED_SHARE: f64 = 0.75;
/// Each cut for skipped speech costs two more encoder runs, and music can look like skipped speech.
const MAX_SKIP_CUTS: usize = 3;
const MAX_LANGUAGE_CUTS: usize = 5;
/// A big model takes seconds for each cut, and seldom drops a sentence.
const MAX_SLOW_CUTS: usize = 1;
/// Above this log-probability, a phrase is kept even where the voice detector found nothing.
const SURE_OF_WORDS: f32 = -0.4;
const RETRY_TEMPERATURES: [f32; 2] = [0.2, 0.6];

/// What is left to transcribe of a window. Times count from the chunk's start.
enum Rest {
    Nothing,
    /// The model stopped early.
    From(f64),
    /// Each side is to be transcribed alone, to get its own words and times.
    Split {
        from: f64,
        at: f64,
    },
}

struct Pass<'a, 'model> {
    worker: &'a mut Worker<'model>,
    recording: &'a Recording<'a>,
    hints: Hints<'a>,
    audio: &'a SpeakerAudio,
    skip_cuts: usize,
    language_cuts: usize,
    /// How many more cuts of any kind the model is fast enough for.
    spare_cuts: usize,
    /// The last language in this chunk that the model was sure of.
    sure_language: Option<&'static str>,
    chunk: Chunk,
}

pub(crate) fn transcribe(
    worker: &mut Worker,
    recording: &Recording,
    hints: Hints,
    audio: &SpeakerAudio,
) -> Result<Chunk> {
    let mut pass = Pass {
        spare_cuts: if worker.is_slow() {
            MAX_SLOW_CUTS
        } else {
            usize::MAX
        },
        worker,
        recording,
        hints,
        audio,
        skip_cuts: 0,
        language_cuts: 0,
        sure_language: None,
        chunk: Chunk::default(),
    };
    // The ends of the parts that are still to be transcribed, the nearest last.
    let (mut start, mut ends) = (0.0, vec![audio.seconds()]);
    // Music in the same window would pull the first phrase early.
    let edges = audio
        .spoken
        .iter()
        .flat_map(|spoken| [spoken.end, spoken.start]);
    ends.extend(edges.filter(|edge| (0.0..audio.seconds()).contains(edge)));
    while let Some(&end) = ends.last() {
        let window = audio.voice.with_margins(Span { start, end });
        match window.map_or(Ok(Rest::Nothing), |window| pass.transcribe(window))? {
            Rest::From(time) => start = time,
            Rest::Split { from, at } => {
                start = from;
                pass.spare_cuts -= 1;
                ends.push(at.min(end));
            }
            Rest::Nothing => {
                start = start.max(end);
                ends.pop();
            }
        }
    }
    // Music has no accent.
    pass.chunk
        .accent
        .take_if(|_| pass.chunk.segments.is_empty());
    Ok(pass.chunk)
}

impl Pass<'_, '_> {
    fn transcribe(&mut self, window: Span) -> Result<Rest> {
        let (detection, likelihood) = self.worker.encode(self.audio, window)?;
        if let Some(at) = self.between_languages(&detection, likelihood, window)? {
            let from = window.start;
            return Ok(Rest::Split { from, at });
        }
        self.chunk.is_surely_speech |= likelihood == Likelihood::Sure;
        let (mut language, mut is_sure) = self.language(&detection, likelihood, window)?;

        let mut hypothesis = self.best_hypothesis(&language, window, likelihood)?;
        if language != "en"
            && self.hints.language.is_none()
            && languages::betrays_english(&detection, &hypothesis)
        {
            self.chunk.accent = Some(language);
            (language, is_sure) = ("en".to_owned(), false);
            hypothesis = self.best_hypothesis(&language, window, likelihood)?;
        }
        if hypothesis.looped {
            if likelihood != Likelihood::Sure {
                return Ok(Rest::Nothing);
            }
            let what = "made the model repeat itself, and words may be missing";
            self.doubt(window.start, what);
        }
        let segments_before = self.chunk.segments.len();
        let split = self.keep(&hypothesis, window, likelihood, &language);
        let has_words = self.chunk.segments.len() > segments_before;
        self.chunk.is_language_sure |= has_words && is_sure;
        let reached = window.start + hypothesis.phrases.last().map_or(0.0, |last| last.end);
        let has_stopped_early = (has_words || likelihood == Likelihood::Sure)
            && reached >= window.start + MIN_LEFTOVER_SECONDS
            && self.audio.voice.seconds_within(reached, window.end) >= MIN_LEFTOVER_SECONDS;
        let rest = split.or(has_stopped_early.then_some(Rest::From(reached)));
        Ok(rest.unwrap_or(Rest::Nothing))
    }

    /// Where to cut a window that holds more than one language.
    fn between_languages(
        &mut self,
        detection: &Detection,
        likelihood: Likelihood,
        window: Span,
    ) -> Result<Option<f64>> {
        let other = languages::also_spoken(detection, window.length());
        let Some(other) = other.filter(|_| likelihood != Likelihood::Unlikely) else {
            return Ok(None);
        };
        if self.accent(detection, window)?.is_some() {
            return Ok(None);
        }
        let pause = (self.audio.voice).longest_pause_within(window.start, window.end);
        let cut = pause.filter(|_| self.language_cuts < MAX_LANGUAGE_CUTS && self.spare_cuts > 0);
        self.language_cuts += usize::from(cut.is_some());
        if cut.is_none() && likelihood == Likelihood::Sure {
            let main = detection.language();
            let what = format!("may mix {main} and {other}, so words may be missing or translated");
            self.doubt(window.start, &what);
        }
        Ok(cut)
    }

    /// The language that the model takes the window for, if it is English with that accent.
    fn accent(&mut self, detection: &Detection, window: Span) -> Result<Option<String>> {
        if !languages::may_be_accented_english(detection) {
            return Ok(None);
        }
        Ok(self.usual_language(window)?.and_then(|usual| usual.accent))
    }

    /// The language to transcribe the window in, and whether it is more than a guess.
    fn language(
        &mut self,
        detection: &Detection,
        likelihood: Likelihood,
        window: Span,
    ) -> Result<(String, bool)> {
        let sure = languages::sure(detection, likelihood);
        if let Some(asked) = self.hints.language {
            // Told the wrong language, the model translates, and a translation is no transcript.
            let mut other = sure.filter(|sure| !languages::are_close(sure, asked));
            if other.is_some() && asked == "en" && self.accent(detection, window)?.is_some() {
                other = None;
            }
            if let Some(other) = other {
                let what = format!("sounds like {other}, not {asked}, and is written as spoken");
                self.doubt(window.start, &what);
            }
            return Ok((other.unwrap_or(asked).to_owned(), true));
        }
        if likelihood != Likelihood::Unlikely
            && let Some(accent) = self.accent(detection, window)?
        {
            self.chunk.accent = Some(accent);
            return Ok(("en".to_owned(), false));
        }
        self.sure_language = sure.or(self.sure_language);
        let context = match self.sure_language {
            Some(language) => Some(language.to_owned()),
            None if likelihood == Likelihood::Unlikely => None,
            None => self.usual_language(window)?.map(|usual| usual.code),
        };
        let own = detection.language();
        Ok(match context {
            Some(context) if languages::fits(detection, &context) => (context, true),
            Some(context) if self.fluency(&context, window)? > self.fluency(own, window)? => {
                (context, true)
            }
            _ => (own.to_owned(), false),
        })
    }

    /// The model's mean log-probability for the window's words in a language. It names a language
    /// by the sound of a few syllables, and knows better once it has to write them.
    fn fluency(&mut self, language: &str, window: Span) -> Result<f32> {
        let Hypothesis { phrases, looped } =
            self.best_hypothesis(language, window, Likelihood::Doubtful)?;
        let total: f32 = phrases.iter().map(|one| one.log_probability).sum();
        Ok(if looped || phrases.is_empty() {
            f32::MIN
        } else {
            total / phrases.len() as f32
        })
    }

    /// Finding it encodes other passages, so `window` is then encoded again.
    fn usual_language(&mut self, window: Span) -> Result<Option<Usual>> {
        let mut tries = 0;
        let usual = self.recording.language(|windows| {
            let mut voters = Vec::new();
            while tries < LANGUAGE_PASSAGES
                && let Some(next) = windows.next()
            {
                let (audio, passages) = next?;
                for passage in passages.into_iter().take(LANGUAGE_PASSAGES - tries) {
                    tries += 1;
                    let (detection, likelihood) = self.worker.encode(&audio, passage)?;
                    voters.extend((likelihood != Likelihood::Unlikely).then_some(detection));
                }
            }
            Ok(languages::usual(&voters))
        })?;
        if tries > 0 {
            self.worker.encode(self.audio, window)?;
        }
        Ok(usual)
    }

    /// Decodes the window, and retries at higher temperatures where sure speech gave a loop or no
    /// words.
    fn best_hypothesis(
        &mut self,
        language: &str,
        window: Span,
        likelihood: Likelihood,
    ) -> Result<Hypothesis> {
        let mut decode = |temperature, suppress_non_speech| {
            self.worker.decode(&DecodeOptions {
                language,
                prompt: self.hints.prompt,
                seconds: window.length(),
                temperature,
                suppress_non_speech,
            })
        };
        let is_good = |hypothesis: &Hypothesis, likelihood| {
            let is_words = |one: &Phrase| {
                words::credible(&one.text, one.log_probability, likelihood).is_some()
            };
            !hypothesis.looped && hypothesis.phrases.iter().any(is_words)
        };
        let first = decode(0.0, false)?;
        if likelihood == Likelihood::Sure && !is_good(&first, likelihood) {
            for temperature in RETRY_TEMPERATURES {
                let hypothesis = decode(temperature, true)?;
                // These words are forced out of the model, so they need more to be believed.
                if is_good(&hypothesis, Likelihood::Doubtful) {
                    return Ok(hypothesis);
                }
            }
        }
        Ok(first)
    }

    /// Adds the credible phrases, up to one that has to be split.
    fn keep(
        &mut self,
        hypothesis: &Hypothesis,
        window: Span,
        likelihood: Likelihood,
        language: &str,
    ) -> Option<Rest> {
        let is_all_stock = (hypothesis.phrases.iter()).all(|phrase| words::is_stock(&phrase.text));
        let voice = &self.audio.voice;
        let (mut reached, mut written) = (window.start, window.start);
        let boundary = |time: f64| {
            let onset = voice.onset_near(window.start + time);
            (onset.filter(|&onset| onset < window.end)).unwrap_or(window.start + time)
        };
        for (index, phrase) in hypothesis.phrases.iter().enumerate() {
            let next = hypothesis.phrases.get(index + 1);
            let next_start = next.map_or(f64::MAX, |next| boundary(next.start));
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
            // With the segmenter, the words are parted at the pause afterwards, at no cost.
            if let Some(at) = voice.long_pause_within(start, end)
                && self.audio.floor.is_none()
                && self.spare_cuts > 0
            {
                return Some(Rest::Split { from: reached, at });
            }
            if likelihood == Likelihood::Sure
                && self.skip_cuts < MAX_SKIP_CUTS
                && self.spare_cuts > 0
                && let Some(at) =
                    beside_skipped_speech(self.audio, gap_start, Span { start, end }, &text)
            {
                self.skip_cuts += 1;
                return Some(Rest::Split { from: reached, at });
            }
            // The model's times can be off, so only an unsure phrase needs a voice at its own.
            let extent = voice.extent(start, end);
            if extent.is_some() || phrase.log_probability > SURE_OF_WORDS {
                let (start, end) = extent.unwrap_or((start, end));
                self.chunk.segments.push(Segment {
                    language: Some(language.to_owned()),
                    is_doubtful: is_all_stock
                        || words::is_doubtful(phrase.log_probability, likelihood),
                    ..self.audio.segment(start, end, &text)
                });
                self.chunk.surprise -= phrase.log_probability * text.len() as f32;
                reached = end;
            }
        }
        None
    }

    fn doubt(&mut self, time: f64, what: &str) {
        (self.chunk.troubles).push((self.audio.start + time, what.to_owned()));
    }
}

/// Whisper drops whole sentences, most often where the voice changes. It then leaves a gap before
/// the next phrase, or stretches a phrase over them. Gives a pause at which to cut them free.
fn beside_skipped_speech(
    audio: &SpeakerAudio,
    gap_start: f64,
    phrase: Span,
    text: &str,
) -> Option<f64> {
    let (voice, share) = (
        &audio.voice,
        if audio.floor.is_some() {
            VOICED_SHARE
        } else {
            1.0
        },
    );
    let surplus =
        voice.seconds_within(phrase.start, phrase.end) * share - words::longest_seconds(text);
    if voice.seconds_within(gap_start, phrase.start) >= MIN_SKIPPED_SECONDS {
        voice.longest_pause_within(gap_start.max(phrase.start - 2.0), phrase.start + 1.0)
    } else if surplus >= MIN_SKIPPED_SECONDS {
        voice.longest_pause_within(phrase.start, phrase.end)
    } else {
        None
    }
}

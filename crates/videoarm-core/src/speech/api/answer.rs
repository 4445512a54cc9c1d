//! An endpoint's answer, and the segments in it that can be believed.

use serde::Deserialize;
use serde_json::Value;

use crate::media::time::Span;
use crate::speech::language;
use crate::speech::segment::{Segment, speaker_name};
use crate::speech::speaker::SpeakerAudio;
use crate::speech::words::{self, Likelihood};

const MAX_SPEAKER_CHARS: usize = 60;
/// Servers differ in how they measure the no-speech probability, so only a high one counts.
const CLEARLY_NO_SPEECH: f32 = 0.6;

#[derive(Deserialize)]
pub(crate) struct Transcription {
    text: String,
    language: Option<String>,
    segments: Option<Vec<TimedText>>,
}

#[derive(Default, Deserialize)]
struct TimedText {
    start: f64,
    end: f64,
    text: String,
    /// Servers give the speaker as a name or as a number.
    speaker: Option<Value>,
    no_speech_prob: Option<f32>,
    avg_logprob: Option<f32>,
}

impl Transcription {
    pub(crate) fn lacks_times(&self) -> bool {
        self.segments.as_ref().is_none_or(Vec::is_empty) && !self.text.trim().is_empty()
    }

    /// `part` is what was sent of the chunk. `hide` takes secrets out of the server's text.
    pub(crate) fn segments(
        self,
        audio: &SpeakerAudio,
        part: Span,
        asked_language: Option<&str>,
        hide: impl Fn(&str) -> String,
    ) -> Vec<Segment> {
        let language = (self.language.as_deref()).and_then(language::code);
        let language = language.or(asked_language.map(String::from));
        let mut texts = self.segments.unwrap_or_default();
        if texts.is_empty() {
            let voice = audio.voice.extent(part.start, part.end);
            let (start, end) = voice.unwrap_or((part.start, part.end));
            texts.push(TimedText {
                start: start - part.start,
                end: end - part.start,
                text: self.text,
                ..TimedText::default()
            });
        }
        texts.sort_by(|a, b| a.start.total_cmp(&b.start));
        let is_all_stock = texts.iter().all(|timed| words::is_stock(&timed.text));
        let segment = |timed: TimedText| {
            let (start, end) = (part.start + timed.start, part.start + timed.end);
            // The larger models give no useful no-speech probability, so our detector counts too.
            let is_silent = timed.no_speech_prob.is_some_and(|p| p >= CLEARLY_NO_SPEECH)
                || (words::is_stock(&timed.text) && audio.voice.extent(start, end).is_none());
            let likelihood = match is_silent {
                true => Likelihood::Unlikely,
                false => Likelihood::Sure,
            };
            let log_probability = timed.avg_logprob.unwrap_or(0.0);
            let text = words::credible(&hide(&timed.text), log_probability, likelihood)?;
            let speaker = timed.speaker.map(|speaker| match speaker {
                Value::String(name) => name,
                number => format!("speaker {number}"),
            });
            Some(Segment {
                speaker: speaker.and_then(|name| speaker_name(&hide(&name), MAX_SPEAKER_CHARS)),
                language: language.clone(),
                is_doubtful: is_all_stock || words::is_doubtful(log_probability, likelihood),
                ..audio.segment(start, end, &text)
            })
        };
        let segments = texts.into_iter().filter_map(segment);
        segments.flat_map(Segment::in_pieces).collect()
    }
}

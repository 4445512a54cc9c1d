//! Any endpoint that speaks OpenAI's `/audio/transcriptions`.
//!
//! Servers differ, and say how only when they answer. So a request is sent again when its answer
//! shows that the server needs another form of it: see [`Dialect`].

mod answer;
mod client;
mod form;

use std::sync::Mutex;

use self::answer::Transcription;
use self::client::{Client, Response, general_hint};
use super::chunks::Chunk;
use super::speaker::{Hints, SpeakerAudio};
use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::{Code, Context, Error, Result, Settings, lock};

/// A chunk of this length is 3.8 MB as WAV, well under the usual limit of 25 MB.
pub(super) const CHUNK_SECONDS: usize = 120;
pub(super) const PARALLEL_REQUESTS: usize = 3;
const DEFAULT_MODEL: &str = "whisper-1";
/// A model that gives no times gets a sentence or two at once, so that ours are close.
const UNTIMED_SECONDS: f64 = 10.0;

/// A transcription service, and one of its models.
pub(crate) struct Endpoint {
    client: Client,
    /// The name that requests give.
    pub(crate) model: String,
    dialect: Mutex<Dialect>,
}

/// What the server is known to need.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
struct Dialect {
    /// The model refuses `verbose_json`, or answers it without segments.
    lacks_times: bool,
    /// The model tells speakers apart. It needs `chunking_strategy`, and takes no prompt.
    diarizes: bool,
    /// It translates into English unless the language is `auto`, which other servers refuse.
    is_whisper_cpp: bool,
}

impl Dialect {
    fn fields<'a>(self, model: &'a str, hints: Hints<'a>) -> [(&'a str, &'a str); 6] {
        let only_if = |is_needed, value| if is_needed { value } else { "" };
        let format = match (self.diarizes, self.lacks_times) {
            (_, true) => "json",
            (true, _) => "diarized_json",
            _ => "verbose_json",
        };
        let detect = only_if(self.is_whisper_cpp, "auto");
        [
            ("model", model),
            ("response_format", format),
            ("language", hints.language.unwrap_or(detect)),
            ("prompt", only_if(!self.diarizes, hints.prompt)),
            ("chunking_strategy", only_if(self.diarizes, "auto")),
            ("split_on_word", only_if(self.is_whisper_cpp, "true")),
        ]
    }

    /// This dialect, changed by what the response to a request in it shows.
    fn corrected(mut self, response: &Response) -> Self {
        let refuses = |words: &[&str]| {
            matches!(response.status, 400 | 422)
                && words.iter().any(|word| response.body.contains(word))
        };
        self.is_whisper_cpp |= response.is_from_whisper_cpp;
        if !self.diarizes && refuses(&["chunking_strategy", "diariz"]) {
            (self.diarizes, self.lacks_times) = (true, false);
        } else {
            self.lacks_times |= refuses(&["response_format", "verbose_json"]);
        }
        self
    }
}

impl Endpoint {
    /// The endpoint that the settings name. Nothing is sent yet.
    pub(crate) fn new(settings: &Settings, model: Option<&str>) -> Result<Self> {
        let model = model.or(settings.speech_model.as_deref());
        let model = model.unwrap_or(DEFAULT_MODEL).to_owned();
        let client = Client::new(settings)?;
        Ok(Self {
            dialect: Mutex::new(Dialect {
                diarizes: model.contains("diarize"),
                // A proxy in front of it may replace the header by which it is otherwise known.
                is_whisper_cpp: (client.address().split('?').next())
                    .is_some_and(|path| path.ends_with("/inference")),
                ..Dialect::default()
            }),
            client,
            model,
        })
    }

    /// Tells endpoints apart in the cache.
    pub(super) fn key(&self) -> String {
        format!("{} {}", self.client.address(), self.model)
    }

    pub(super) fn transcribe(
        &self,
        ctx: &Context,
        hints: Hints,
        audio: &SpeakerAudio,
    ) -> Result<Chunk> {
        loop {
            let dialect = *lock(&self.dialect);
            if let Some(mut chunk) = self.transcribe_in(dialect, ctx, hints, audio)? {
                self.add_limits(dialect, hints, audio, &mut chunk);
                return Ok(chunk);
            }
        }
    }

    /// `None` if the dialect proved wrong.
    fn transcribe_in(
        &self,
        dialect: Dialect,
        ctx: &Context,
        hints: Hints,
        audio: &SpeakerAudio,
    ) -> Result<Option<Chunk>> {
        let (start, end) = (0.0, audio.seconds());
        let whole = Span { start, end };
        let short_parts = audio.voice.utterances(whole, UNTIMED_SECONDS);
        let parts = match dialect.lacks_times {
            true => short_parts.as_slice(),
            false => &[whole],
        };
        // A run's first chunk may outlast the budget, or a slow endpoint would never get one done.
        let deadline = ctx.budget.end_of_turn();
        let mut chunk = Chunk::default();
        for &part in parts {
            if ctx.budget.canceller().is_cancelled() {
                return Err(Error::out_of_budget());
            }
            let wav = form::wav(&audio.normalised(part.start, part.end));
            let response =
                (self.client).post(ctx, deadline, &wav, &dialect.fields(&self.model, hints))?;
            let mut needed = dialect.corrected(&response);
            if needed == dialect {
                let transcription = self.read(&response)?;
                needed.lacks_times |= transcription.lacks_times();
                let hide = |text: &str| self.client.without_secret(text);
                (chunk.segments).extend(transcription.segments(audio, part, hints.language, hide));
            }
            if needed != dialect {
                *lock(&self.dialect) = needed;
                return Ok(None);
            }
        }
        Ok(Some(chunk))
    }

    fn read(&self, response: &Response) -> Result<Transcription> {
        if response.status != 200 {
            let mut error = self.client.refusal(response);
            let is_about_model = matches!(response.status, 400 | 403 | 404 | 410 | 422)
                && response.body.to_lowercase().contains("model");
            if is_about_model && self.model == DEFAULT_MODEL {
                error.hint = message!(
                    "This endpoint does not serve whisper-1, the default. Set WHISPER_MODEL to one \
                     of its models: at OpenAI, gpt-4o-transcribe-diarize gives times and speakers, \
                     and gpt-4o-mini-transcribe only words. Or use <source> whisper."
                );
            }
            return Err(error);
        }
        serde_json::from_str(&response.body).map_err(|cause| {
            let (cause, body) = (cause.to_string(), &response.body);
            let [cause, body] = [&cause, body].map(|text| self.client.excerpt(text));
            let message = format!("the endpoint's answer is no transcription ({cause}): {body}");
            Error::new(Code::ApiFailed, message, general_hint())
        })
    }

    /// Adds warnings for what the model could not do.
    fn add_limits(&self, dialect: Dialect, hints: Hints, audio: &SpeakerAudio, chunk: &mut Chunk) {
        let model = &self.model;
        if dialect.lacks_times && !chunk.segments.is_empty() {
            chunk.doubts.push(format!(
                "{model} gives no times, so a segment's are those of up to {UNTIMED_SECONDS} s of speech"
            ).into());
        }
        if dialect.diarizes && !hints.prompt.is_empty() {
            (chunk.doubts).push(message!(
                "{} takes no prompt, so <prompt> was not used",
                model
            ));
        }
        // The model starts again from its first label in each request.
        let speakers = (chunk.segments.iter_mut()).filter_map(|one| one.speaker.as_mut());
        for speaker in speakers.filter(|_| audio.start > 0.0) {
            *speaker += &format!("@{}", whole_clock(audio.start));
            chunk.doubts.push(
                format!(
                    "{model} labels speakers anew about every {CHUNK_SECONDS} s: a label names the \
                 part's start after its @, and one person may have several"
                )
                .into(),
            );
        }
        chunk.doubts.dedup();
    }
}

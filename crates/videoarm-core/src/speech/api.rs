//! Any endpoint that speaks OpenAI's `/audio/transcriptions`.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;
use ureq::Agent;

use super::chunks::Chunk;
use super::transcribe::{Piece, Setting};
use super::words::{self, Likelihood};
use super::{language, pcm, segment, voice};
use crate::system::{Code, Context, Error, Result, Settings, files, http};
use crate::text::{redact_urls, shorten};

/// 3.8 MB as WAV, well under the usual limit of 25 MB.
pub const CHUNK_SECONDS: usize = 120;
pub const PARALLEL_REQUESTS: usize = 3;
const DEFAULT_MODEL: &str = "whisper-1";
const MAX_ATTEMPTS: u32 = 5;
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// How far past the budget a run may wait to get its first chunk done.
const MAX_OVERRUN: Duration = Duration::from_secs(15);
/// A server on a slow machine says nothing until it has heard the whole chunk.
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REPLY_BYTES: u64 = 8 << 20;
const HINT: &str =
    "Check WHISPER_BASE_URL, WHISPER_API_KEY and WHISPER_MODEL, or use --source whisper.";

pub struct Endpoint {
    url: String,
    secret: Option<String>,
    pub model: String,
    client: Agent,
    /// The model refused `verbose_json`, as the ones that give no times do.
    lacks_times: AtomicBool,
    has_answered: AtomicBool,
}

#[derive(Deserialize)]
struct Transcription {
    text: String,
    language: Option<String>,
    segments: Option<Vec<TimedText>>,
}

#[derive(Deserialize)]
struct TimedText {
    start: f64,
    end: f64,
    text: String,
    no_speech_prob: Option<f32>,
    avg_logprob: Option<f32>,
}

impl Endpoint {
    pub fn new(settings: &Settings, model: Option<&str>) -> Result<Self> {
        let not_configured = |message: &str| {
            Error::new(
                Code::ApiNotConfigured,
                message,
                "Set WHISPER_BASE_URL to an address such as https://api.openai.com/v1, and \
                 WHISPER_API_KEY to its key.",
            )
        };
        let base = settings
            .api_base_url
            .as_ref()
            .ok_or_else(|| not_configured("WHISPER_BASE_URL is not set"))?;
        if !(base.starts_with("http://") || base.starts_with("https://")) {
            return Err(not_configured("WHISPER_BASE_URL is not an http(s) URL"));
        }
        let secret = settings.api_key.clone();
        if secret
            .iter()
            .flat_map(|secret| secret.bytes())
            .any(|byte| !byte.is_ascii_graphic())
        {
            return Err(not_configured(
                "WHISPER_API_KEY holds a character that no key has",
            ));
        }
        let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let path = path
            .trim_end_matches('/')
            .trim_end_matches("/audio/transcriptions");
        let model = model
            .map(String::from)
            .or_else(|| settings.speech_model.clone());
        Ok(Self {
            url: format!("{path}/audio/transcriptions{query}"),
            secret,
            model: model.unwrap_or_else(|| DEFAULT_MODEL.to_owned()),
            client: http::client(settings, base, PATIENCE),
            lacks_times: AtomicBool::new(false),
            has_answered: AtomicBool::new(false),
        })
    }

    /// Tells endpoints apart in the cache.
    pub(super) fn key(&self) -> String {
        format!("{} {}", redact_urls(&self.url), self.model)
    }

    pub(super) fn hear(&self, setting: &Setting, piece: &Piece) -> Result<Chunk> {
        let known_language = setting.store.language();
        let wav = wav(&voice::normalised(&piece.samples));
        let body = loop {
            let wants_times = !self.lacks_times.load(Ordering::Relaxed);
            let (content_type, form) = form(
                &wav,
                &[
                    ("model", &self.model),
                    (
                        "response_format",
                        if wants_times { "verbose_json" } else { "json" },
                    ),
                    ("language", known_language.as_deref().unwrap_or_default()),
                    ("prompt", setting.prompt),
                ],
            );
            match self.post(setting.ctx, &content_type, &form)? {
                (200, body) => break body,
                (400 | 422, body)
                    if wants_times
                        && (body.contains("response_format") || body.contains("verbose_json")) =>
                {
                    self.lacks_times.store(true, Ordering::Relaxed);
                }
                (status, body) => return Err(self.refusal(status, &body)),
            }
        };
        let transcription: Transcription = serde_json::from_str(&body).map_err(|_| {
            let message = format!(
                "the endpoint's answer is no transcription: {}",
                self.excerpt(&body)
            );
            Error::new(Code::ApiFailed, message, HINT)
        })?;
        self.has_answered.store(true, Ordering::Relaxed);
        let mut chunk = self.chunk_of(transcription, piece);
        chunk.language = match (known_language, chunk.language) {
            (None, Some(found)) if !chunk.segments.is_empty() => {
                Some(setting.store.settle_language(setting.ctx, &found)?)
            }
            (known, _) => known,
        };
        Ok(chunk)
    }

    fn chunk_of(&self, transcription: Transcription, piece: &Piece) -> Chunk {
        let mut chunk = Chunk {
            language: transcription.language.as_deref().and_then(language::code),
            ..Chunk::default()
        };
        let mut texts = transcription.segments.unwrap_or_default();
        if texts.is_empty() && !transcription.text.trim().is_empty() {
            let (start, end) = piece.voice.extent(0.0, piece.seconds()).unwrap_or_default();
            texts.push(TimedText {
                start,
                end,
                text: transcription.text,
                no_speech_prob: None,
                avg_logprob: None,
            });
            chunk.doubts.push(format!(
                "{} gives no times, so a segment's are those of up to {CHUNK_SECONDS} s of speech",
                self.model
            ));
        }
        texts.sort_by(|a, b| a.start.total_cmp(&b.start));
        for timed in texts {
            // Servers differ in how they measure this, so only a clear verdict counts.
            let likelihood = match timed.no_speech_prob.unwrap_or(0.0) {
                ..0.6 => Likelihood::Sure,
                _ => Likelihood::Unlikely,
            };
            let text = self.without_secret(&timed.text);
            if let Some(text) = words::credible(&text, timed.avg_logprob.unwrap_or(0.0), likelihood)
            {
                chunk
                    .segments
                    .extend(piece.segment(timed.start, timed.end, &text).in_pieces());
            }
        }
        chunk
    }

    /// Tries again after a lost connection, 429 or 5xx, and gives the last status and body.
    fn post(&self, ctx: &Context, content_type: &str, form: &[u8]) -> Result<(u16, String)> {
        // A run's first chunk may outlast the budget, or a slow endpoint would never get one done.
        let deadline = ctx
            .budget
            .deadline()
            .filter(|_| self.has_answered.load(Ordering::Relaxed));
        let mut failures = 0;
        loop {
            let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
            let mut request = self
                .client
                .post(&self.url)
                .config()
                .timeout_global(left)
                .build();
            if let Some(secret) = &self.secret {
                request = request.header("authorization", format!("Bearer {secret}"));
            }
            failures += 1;
            let mut pause = http::back_off(failures, None);
            let answer = request
                .content_type(content_type)
                .send(form)
                .and_then(|mut response| {
                    pause = http::back_off(failures, Some(&response));
                    let body = response
                        .body_mut()
                        .with_config()
                        .limit(MAX_REPLY_BYTES)
                        .read_to_vec()?;
                    Ok((
                        response.status().as_u16(),
                        String::from_utf8_lossy(&body).into_owned(),
                    ))
                });
            let is_final = match &answer {
                Ok((status, body)) => {
                    !http::is_retryable(*status) || body.contains("insufficient_quota")
                }
                Err(ureq::Error::Timeout(_)) => deadline.is_none() || !ctx.budget.is_spent(),
                Err(ureq::Error::Io(error)) => {
                    error.kind() == std::io::ErrorKind::ConnectionRefused
                }
                Err(_) => true,
            };
            let overruns = |end: Instant| Instant::now() + pause.min(MAX_PAUSE) > end + MAX_OVERRUN;
            let is_too_long = pause > MAX_PAUSE
                || (deadline.is_none() && ctx.budget.deadline().is_some_and(overruns));
            if is_final || failures == MAX_ATTEMPTS || is_too_long {
                return answer.map_err(|error| {
                    http::unreachable(&self.url, self.excerpt(&error.to_string()), HINT)
                });
            }
            if deadline.is_some_and(|deadline| Instant::now() + pause >= deadline) {
                return Err(Error::out_of_budget());
            }
            ctx.progress.update("waiting for the endpoint", None);
            std::thread::sleep(pause);
        }
    }

    fn refusal(&self, status: u16, body: &str) -> Error {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let cause = self.excerpt(json["error"]["message"].as_str().unwrap_or(body));
        let hint = match status {
            401 | 403 => "Check WHISPER_API_KEY.",
            300..=399 | 404 | 405 => {
                "Check WHISPER_BASE_URL, which usually ends in /v1, and WHISPER_MODEL."
            }
            _ if http::is_retryable(status) => {
                "Run this again later: what was heard so far is kept."
            }
            _ => HINT,
        };
        let address = redact_urls(http::origin(&self.url));
        Error::new(
            Code::ApiFailed,
            format!("{address} answered {status}: {cause}"),
            hint,
        )
    }

    fn excerpt(&self, text: &str) -> String {
        shorten(
            &redact_urls(&segment::one_line(&self.without_secret(text))),
            300,
        )
    }

    /// Servers do quote the key back. Stand-ins such as `x` are left, or words would be lost.
    fn without_secret(&self, text: &str) -> String {
        match self.secret.as_deref().filter(|secret| secret.len() >= 6) {
            Some(secret) => text.replace(secret, "***"),
            None => text.to_owned(),
        }
    }
}

/// A multipart body and its content type. Empty fields are left out.
fn form(wav: &[u8], fields: &[(&str, &str)]) -> (String, Vec<u8>) {
    // No field can hold its own hash.
    let boundary = format!("videoarm-{}", files::short_hash(&format!("{fields:?}")));
    let head =
        |name: &str| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
    let mut text = String::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        text += &format!("{}\r\n\r\n{value}\r\n", head(name));
    }
    text += &format!(
        "{}; filename=\"audio.wav\"\r\nContent-Type: audio/wav\r\n\r\n",
        head("file")
    );
    let body = [
        text.as_bytes(),
        wav,
        format!("\r\n--{boundary}--\r\n").as_bytes(),
    ]
    .concat();
    (format!("multipart/form-data; boundary={boundary}"), body)
}

/// 16-bit mono.
fn wav(samples: &[f32]) -> Vec<u8> {
    let (bytes, rate) = (2 * samples.len() as u32, pcm::RATE as u32);
    let pair = |low: u32, high: u32| (low | high << 16).to_le_bytes();
    let header = [
        *b"RIFF",
        (36 + bytes).to_le_bytes(),
        *b"WAVE",
        *b"fmt ",
        16_u32.to_le_bytes(),
        pair(1, 1), // Integer samples, one channel.
        rate.to_le_bytes(),
        (2 * rate).to_le_bytes(),
        pair(2, 16), // Bytes and bits in a sample.
        *b"data",
        bytes.to_le_bytes(),
    ];
    let data = samples
        .iter()
        .flat_map(|sample| ((sample * 32_767.0) as i16).to_le_bytes());
    header.into_iter().flatten().chain(data).collect()
}

//! Sends a request to the endpoint, retries it, and keeps the key out of what comes back.

use std::time::{Duration, Instant};

use serde_json::Value;
use ureq::{Agent, Body};

use super::form::form;
use crate::message;
use crate::speech::segment;
use crate::system::{Code, Context, Error, Message, Result, Settings, http};
use crate::text::{redact_urls, shorten};

const MAX_ATTEMPTS: u32 = 5;
const MAX_PAUSE: Duration = Duration::from_secs(60);
/// How far past the budget a run may wait to get its first chunk done.
const MAX_OVERRUN: Duration = Duration::from_secs(15);
/// A server on a slow machine says nothing until it has transcribed the whole chunk.
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REPLY_BYTES: u64 = 8 << 20;

/// For a failure whose cause is not known.
pub(crate) fn general_hint() -> Message {
    message!("Check WHISPER_BASE_URL, WHISPER_API_KEY and WHISPER_MODEL, or use <source> whisper.")
}

pub(crate) struct Client {
    url: String,
    secret: Option<String>,
    agent: Agent,
}

pub struct Response {
    pub(crate) status: u16,
    pub(crate) body: String,
    pub(crate) is_from_whisper_cpp: bool,
}

impl Response {
    fn read(mut response: ureq::http::Response<Body>) -> Result<Self, ureq::Error> {
        let body = response.body_mut().with_config().limit(MAX_REPLY_BYTES);
        Ok(Self {
            body: String::from_utf8_lossy(&body.read_to_vec()?).into_owned(),
            status: response.status().as_u16(),
            is_from_whisper_cpp: http::header(&response, "server") == Some("whisper.cpp"),
        })
    }
}

impl Client {
    pub(crate) fn new(settings: &Settings) -> Result<Self> {
        let not_configured = |message: &str| {
            Error::new(
                Code::ApiNotConfigured,
                message,
                "Set WHISPER_BASE_URL to an address such as https://api.openai.com/v1, and \
                 WHISPER_API_KEY to its key.",
            )
        };
        let Some(base) = &settings.api_base_url else {
            return Err(not_configured("WHISPER_BASE_URL is not set"));
        };
        if !(base.starts_with("http://") || base.starts_with("https://")) {
            return Err(not_configured("WHISPER_BASE_URL is not an http(s) URL"));
        }
        let secret = settings.api_key.clone();
        if (secret.iter().flat_map(|key| key.bytes())).any(|byte| !byte.is_ascii_graphic()) {
            let message = "WHISPER_API_KEY holds a character that no key has";
            return Err(not_configured(message));
        }
        let (path, query) = base.split_at(base.find('?').unwrap_or(base.len()));
        let mut path = path.trim_end_matches('/').to_owned();
        // whisper.cpp's server has a path of its own.
        if !(path.ends_with("/audio/transcriptions") || path.ends_with("/inference")) {
            path += "/audio/transcriptions";
        }
        Ok(Self {
            url: path + query,
            secret,
            agent: http::client(settings, base, PATIENCE),
        })
    }

    /// The endpoint's URL without credentials.
    pub(crate) fn address(&self) -> String {
        redact_urls(&self.url)
    }

    /// Tries again after a lost connection, 429 or 5xx, and gives the last response.
    pub(crate) fn post(
        &self,
        ctx: &Context,
        deadline: Option<Instant>,
        wav: &[u8],
        fields: &[(&str, &str)],
    ) -> Result<Response> {
        let mut failures = 0;
        loop {
            failures += 1;
            let sent = self.send(deadline, wav, fields);
            let asked_pause = sent.as_ref().ok().and_then(http::pause_asked_for);
            let pause = asked_pause.unwrap_or(http::back_off(failures));
            let answer = sent.and_then(Response::read);
            let is_final = match &answer {
                Ok(Response { status, body, .. }) => {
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
                    http::unreachable(&self.url, self.excerpt(&error.to_string()), general_hint())
                });
            }
            if deadline.is_some_and(|deadline| Instant::now() + pause >= deadline) {
                return Err(Error::out_of_budget());
            }
            ctx.progress.update("waiting for the endpoint", None);
            std::thread::sleep(pause);
        }
    }

    fn send(
        &self,
        deadline: Option<Instant>,
        wav: &[u8],
        fields: &[(&str, &str)],
    ) -> Result<ureq::http::Response<Body>, ureq::Error> {
        let mut request = self.agent.post(&self.url);
        if let Some(secret) = &self.secret {
            request = request.header("authorization", format!("Bearer {secret}"));
        }
        let left = deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()));
        let request = request.config().timeout_global(left).build();
        request.send(form(wav, fields)?)
    }

    pub(crate) fn refusal(&self, Response { status, body, .. }: &Response) -> Error {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let cause = self.excerpt(json["error"]["message"].as_str().unwrap_or(body));
        let hint = match status {
            401 | 403 => "Check WHISPER_API_KEY.".into(),
            300..=399 | 404 | 405 => {
                "Check WHISPER_BASE_URL, which usually ends in /v1, and WHISPER_MODEL.".into()
            }
            _ if http::is_retryable(*status) => {
                "Run this again later: what was heard so far is kept.".into()
            }
            _ => general_hint(),
        };
        let address = http::server_of(&self.url);
        Error::new(
            Code::ApiFailed,
            format!("{address} answered {status}: {cause}"),
            hint,
        )
    }

    pub(crate) fn excerpt(&self, text: &str) -> String {
        let line = segment::one_line(&self.without_secret(text));
        shorten(&redact_urls(&line), 300)
    }

    /// Some servers quote the key back. A short dummy key such as `x` is left, or words would be
    /// lost.
    pub(crate) fn without_secret(&self, text: &str) -> String {
        match self.secret.as_deref().filter(|secret| secret.len() >= 6) {
            Some(secret) => text.replace(secret, "***"),
            None => text.to_owned(),
        }
    }
}

//! The one HTTP client: the system's certificates, the usual proxy variables, and time-outs.

use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context as _, ensure};
use jiff::fmt::rfc2822::DateTimeParser;
use ureq::http::Response;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Proxy};
use url::Url;

use super::error::{Code, Error};
use super::message::Message;
use super::settings::Settings;
use crate::text::redact_urls;

const CONNECT_TIME: Duration = Duration::from_secs(20);

/// A client for `url` that gives up on a server silent for `patience`. It follows no redirect, so
/// that a secret goes only where its caller sends it, and leaves error statuses to the caller.
pub(crate) fn client(settings: &Settings, url: &str, patience: Duration) -> Agent {
    client_through(proxy_for(settings, url), patience)
}

/// The proxy that the environment names for `url`.
pub(crate) fn proxy_for(settings: &Settings, url: &str) -> Option<Proxy> {
    let is_plain_http = Url::parse(url).is_ok_and(|url| url.scheme() == "http");
    let is_exempt = |proxy: &Proxy| url.parse().is_ok_and(|uri| proxy.is_no_proxy(&uri));
    let proxy = settings.proxy.clone().filter(|proxy| !is_exempt(proxy));
    proxy.filter(|_| !is_plain_http || settings.proxies_plain_http)
}

/// Like [`client`], with this proxy or none.
pub(crate) fn client_through(proxy: Option<Proxy>, patience: Duration) -> Agent {
    #[allow(deprecated, reason = "the post-quantum provider is a large C build")]
    let tls = TlsConfig::builder()
        .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()))
        .root_certs(RootCerts::PlatformVerifier)
        .build();
    Agent::config_builder()
        .tls_config(tls)
        .proxy(proxy)
        .user_agent(concat!("videoarm/", env!("CARGO_PKG_VERSION")))
        .http_status_as_error(false)
        .max_redirects(0)
        .timeout_resolve(Some(CONNECT_TIME))
        .timeout_connect(Some(CONNECT_TIME))
        .timeout_per_read(Some(patience))
        .timeout_per_write(Some(patience))
        .build()
        .into()
}

/// An http or https URL. The error does not repeat the text, which may hold a secret.
pub fn parse_url(text: &str) -> anyhow::Result<Url> {
    let url = Url::parse(text).context("it is not an http(s) URL")?;
    let is_http = matches!(url.scheme(), "http" | "https");
    ensure!(is_http, "it is not an http(s) URL");
    Ok(url)
}

/// A header's first value, if that is ASCII.
pub fn header<'a>(response: &'a Response<Body>, name: &str) -> Option<&'a str> {
    response.headers().get(name)?.to_str().ok()
}

/// Whether the same request may well succeed a moment later.
pub(crate) fn is_retryable(status: u16) -> bool {
    matches!(status, 408 | 429 | 500..)
}

/// The exponential back-off after `failures` failures, for a server that asks for no pause.
pub(crate) fn back_off(failures: u32) -> Duration {
    Duration::from_millis(250 << failures.min(7))
}

/// An HTTP date, such as that of `Last-Modified`.
pub(crate) fn parse_date(text: &str) -> Option<jiff::Timestamp> {
    DateTimeParser::new().parse_timestamp(text).ok()
}

/// The pause from `Retry-After`, as seconds or a date, or else from a `RateLimit` that has run out.
pub(crate) fn pause_asked_for(response: &Response<Body>) -> Option<Duration> {
    let seconds = |text: &str| Duration::try_from_secs_f64(text.trim().parse().ok()?).ok();
    let until = |date: &str| {
        let left = parse_date(date)?.duration_since(jiff::Timestamp::now());
        Some(Duration::try_from(left).unwrap_or_default())
    };
    let stated = header(response, "retry-after").and_then(|text| seconds(text).or(until(text)));
    stated.or_else(|| {
        let limit = header(response, "ratelimit").filter(|_| response.status() == 429)?;
        let mut parts = limit.split(';');
        parts.find_map(|part| seconds(part.trim().strip_prefix("t=")?))
    })
}

/// Scheme, host and port, without credentials: what a message calls the server.
pub(crate) fn server_of(url: &str) -> String {
    match parse_url(url) {
        Ok(url) => url.origin().ascii_serialization(),
        Err(_) => redact_urls(url),
    }
}

/// The error for a server that gave no usable answer. It shows no secret from `url` or `cause`.
pub fn unreachable(url: &str, cause: impl std::fmt::Display, hint: impl Into<Message>) -> Error {
    let message = format!("cannot reach {}: {cause}", server_of(url));
    Error::new(Code::Network, redact_urls(&message), hint)
}

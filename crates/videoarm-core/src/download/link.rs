//! Tells whether the file behind a link is still the one in the cache, without downloading it.
//!
//! The server is asked for the two ends of the file. Their bytes, the length, `ETag` and
//! `Last-Modified` are compared with those seen last, or at first with the cached file itself.
//! The bytes matter because many servers send no validators.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use ureq::http::Response;
use ureq::{Body, Proxy};
use url::Url;

use super::filter::Filter;
use super::options::Options;
use super::page::Link;
use super::route::Route;
use super::store::{LAST_SEEN, Store};
use crate::system::http::{self, header};
use crate::system::{Context, files};

const SAMPLE_BYTES: u64 = 1 << 15;
const PATIENCE: Duration = Duration::from_secs(5);
const MAX_REDIRECTS: usize = 10;

pub(super) enum Verdict {
    Same,
    Changed,
    /// The server gave no usable answer.
    Unknown,
    /// Two answers in a row differ, so fetching the file again would never end.
    Unstable,
}

/// What is known of a file. A part that is missing on either side is not compared.
#[derive(Clone, Serialize, Deserialize)]
struct Sample {
    length: Option<u64>,
    start_checksum: u32,
    end_checksum: Option<u32>,
    etag: Option<String>,
    /// `Last-Modified`, in seconds since 1970.
    modified: Option<i64>,
}

#[derive(Serialize, Deserialize)]
struct LastSeen {
    sample: Sample,
    /// yt-dlp uses the environment's proxy for this URL, so it need not be started to ask for its
    /// own.
    has_usual_route: bool,
}

/// `file` is the cached copy of what is at `url`. If that has changed, the store forgets it.
pub(super) fn check(
    ctx: &Context,
    store: &Store,
    (url, link): (&str, &Link),
    options: &Options,
    file: &Path,
) -> Verdict {
    let seen: Option<LastSeen> = store.0.read_json(LAST_SEEN);
    let has_usual_route = seen.as_ref().is_some_and(|seen| seen.has_usual_route);
    // Without that proxy, the request would show the server an address that the user hid from it.
    if link.had_own_proxy && !options.names_proxy() {
        return Verdict::Unknown;
    }
    let direct = link.is_direct.then_some((url, link.modified));
    let found_at = link.file_url.as_deref().map(|url| (url, None));
    let mut places = direct.into_iter().chain(found_at);
    let answer = places.find_map(|(url, modified)| {
        let client = Client::new(ctx, Url::parse(url).ok()?, options, has_usual_route)?;
        Some((client.sample()?, client, modified))
    });
    let Some((now, client, modified)) = answer else {
        return Verdict::Unknown;
    };
    let before = (seen.map(|seen| seen.sample)).or_else(|| Sample::of_file(file, modified));
    let verdict = match before {
        Some(before) if before.matches(&now) => Verdict::Same,
        _ if client.sample().is_some_and(|again| !again.matches(&now)) => return Verdict::Unstable,
        _ => Verdict::Changed,
    };
    // The new sample is saved before the new file is fetched, so the old file is dropped first.
    if matches!(verdict, Verdict::Changed) && store.forget().is_err() {
        return Verdict::Unknown;
    }
    let seen = LastSeen {
        sample: now,
        has_usual_route: client.has_usual_route,
    };
    let _compared_with_the_file_otherwise = store.0.write_json(LAST_SEEN, &seen);
    verdict
}

impl Sample {
    fn of_file(path: &Path, modified: Option<i64>) -> Option<Self> {
        let file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len();
        let checksum_at = |offset| checksum(&files::read_at(&file, offset, SAMPLE_BYTES).ok()?[..]);
        Some(Self {
            length: Some(length),
            start_checksum: checksum_at(0)?,
            end_checksum: checksum_at(length.saturating_sub(SAMPLE_BYTES)),
            etag: None,
            modified,
        })
    }

    fn matches(&self, other: &Self) -> bool {
        fn agree<T: PartialEq>(one: &Option<T>, other: &Option<T>) -> bool {
            one.is_none() || other.is_none() || one == other
        }
        self.start_checksum == other.start_checksum
            && agree(&self.length, &other.length)
            && agree(&self.end_checksum, &other.end_checksum)
            && agree(&self.etag, &other.etag)
            && agree(&self.modified, &other.modified)
    }
}

fn checksum(from: impl Read) -> Option<u32> {
    let bytes = files::read_up_to(from, SAMPLE_BYTES).ok()?;
    Some(crc32fast::hash(&bytes))
}

struct Client<'a> {
    ctx: &'a Context,
    url: Url,
    /// `None` takes the proxy from the environment.
    route: Option<Route>,
    filter: Option<Filter>,
    has_usual_route: bool,
}

impl<'a> Client<'a> {
    fn new(ctx: &'a Context, url: Url, options: &Options, was_usual: bool) -> Option<Self> {
        let usual = http::proxy_for(&ctx.settings, url.as_str());
        let admit = (ctx.confinement.as_ref()).and_then(|one| one.address_filter.clone());
        let route = match was_usual && !options.names_proxy() {
            true if usual.is_none() => Some(Route::default()),
            true if admit.is_none() => None,
            _ => Some(Route::ask(ctx, options).ok()?),
        };
        let place = |proxy: Option<Proxy>| proxy.map(|one| (one.host().to_owned(), one.port()));
        let has_usual_route = match &route {
            Some(route) => place(route.proxy_for(&url).ok()?) == place(usual),
            None => true,
        };
        let filter = admit.map(|admit| Filter::start(admit, route.clone().unwrap_or_default()));
        Some(Self {
            ctx,
            url,
            route,
            filter: filter.transpose().ok()?,
            has_usual_route,
        })
    }

    fn sample(&self) -> Option<Sample> {
        let (url, mut start) = self.get(self.url.clone(), 0)?;
        let value = |name| header(&start, name).map(String::from);
        // A login page often comes in place of the file.
        if value("content-type").is_some_and(|kind| kind.starts_with("text/html")) {
            return None;
        }
        let length = match start.status().as_u16() {
            206 => value("content-range").and_then(|range| Some(range.rsplit_once('/')?.1.into())),
            _ => value("content-length"),
        };
        let length: Option<u64> = length.and_then(|length| length.parse().ok());
        // A server that makes the file for each request gives the present as its date.
        let modified = value("last-modified").filter(|date| Some(date) != value("date").as_ref());
        let modified = modified.and_then(|date| http::parse_date(&date));
        let etag = value("etag");
        let start_checksum = checksum(start.body_mut().as_reader())?;
        drop(start);
        let end = length.filter(|&length| length > SAMPLE_BYTES);
        let end = end.and_then(|length| self.get(url, length - SAMPLE_BYTES));
        let end = end.filter(|(_, response)| response.status() == 206);
        Some(Sample {
            length,
            start_checksum,
            end_checksum: end.and_then(|(_, mut end)| checksum(end.body_mut().as_reader())),
            etag,
            modified: modified.map(|time| time.as_second()),
        })
    }

    /// Follows redirects, and gives the URL that answered.
    fn get(&self, mut url: Url, offset: u64) -> Option<(Url, Response<Body>)> {
        for _ in 0..MAX_REDIRECTS {
            let proxy = match (&self.filter, &self.route) {
                (Some(filter), _) => Some(Proxy::new(&filter.url()).ok()?),
                (None, Some(route)) => route.proxy_for(&url).ok()?,
                (None, None) => http::proxy_for(&self.ctx.settings, url.as_str()),
            };
            let request = http::client_through(proxy, PATIENCE).get(url.as_str());
            let range = format!("bytes={offset}-{}", offset + SAMPLE_BYTES - 1);
            let request = (request.header("range", range)).header("accept-encoding", "identity");
            let response = request.config().timeout_global(Some(PATIENCE)).build();
            let response = response.call().ok()?;
            if !response.status().is_redirection() {
                return response.status().is_success().then_some((url, response));
            }
            url = url.join(header(&response, "location")?).ok()?;
        }
        None
    }
}

//! Fetches one URL into a file, over as many runs as the time budget needs.
//!
//! The file grows as `NAME.part`, and gets its name once the caller has found it intact.
//! `NAME.tag` says which version of the file the part belongs to, so that two versions are never
//! joined. Redirects are followed here, as the client itself would hide their headers.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{Read, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context as _, anyhow, bail, ensure};
use ureq::Body;
use ureq::http::Response;
use url::Url;

use super::context::Context;
use super::error::{Error, IoContext};
use super::http;

const MAX_SILENCE: Duration = Duration::from_secs(25);
/// The download fails after this many attempts in a row that gain no byte.
const MAX_FAILURES: u32 = 3;
const MAX_REDIRECTS: usize = 8;
/// Even a run whose budget is spent downloads for this long, so that repeating it soon ends.
const MIN_EFFORT: Duration = Duration::from_millis(500);
/// The longest pause that a server may ask for. The hub counts its rate limits over five minutes.
const MAX_PAUSE: Duration = Duration::from_secs(310);
const PAUSE_POLL_TIME: Duration = Duration::from_millis(50);
const BUFFER_BYTES: usize = 1 << 18;

/// One file to fetch.
pub struct Fetch<'a> {
    /// Where it is, before any redirect.
    pub url: &'a Url,
    /// What progress calls the work.
    pub step: &'a str,
    /// The largest file that is accepted, in bytes.
    pub max_bytes: u64,
    /// Sent only to the origin of `url`, never to where that redirects.
    pub bearer_token: Option<&'a str>,
    /// Whether an https address may redirect to plain http.
    pub allows_downgrade: bool,
    /// Reads the file's version tag from a response, given whether that came from the origin of
    /// `url`. The first tag along the redirects is used.
    pub tag_of: fn(&Response<Body>, bool) -> Option<&str>,
    /// Whether the whole file, given with its tag, may be kept. If not, it is fetched anew.
    pub is_intact: &'a dyn Fn(&Path, &str) -> Result<bool, Error>,
}

/// Why there is no file. The caller words it, as only it knows what the file is for.
#[derive(Debug)]
pub enum Failure {
    /// The server answered with this HTTP status.
    Status(u16),
    /// The server asks for this pause, and the budget has no room for it or the server asks again.
    Busy(Duration),
    /// No answer came, or it broke off.
    Unreachable(anyhow::Error),
    /// [`Fetch::is_intact`] refused it each time.
    Damaged,
    /// It is over [`Fetch::max_bytes`].
    TooLarge,
    /// The disk or the time budget stopped it.
    Local(Error),
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Local(error)
    }
}

impl Failure {
    fn is_retryable(&self) -> bool {
        match self {
            Self::Status(status) => http::is_retryable(*status),
            Self::Busy(_) | Self::Unreachable(_) | Self::Damaged => true,
            Self::TooLarge | Self::Local(_) => false,
        }
    }
}

impl Fetch<'_> {
    /// Resumes from what earlier runs left beside `destination`. The caller must lock out others.
    pub fn to_file(&self, ctx: &Context, destination: &Path) -> Result<(), Failure> {
        let part = Part::of(destination);
        let (mut failures, mut furthest) = (0, part.length());
        loop {
            let failure = match self.attempt(ctx, &part) {
                Ok(()) => return Ok(part.finish(destination)?),
                Err(failure) if failure.is_retryable() => failure,
                Err(failure) => return Err(failure),
            };
            if part.length() > furthest {
                (failures, furthest) = (0, part.length());
                ctx.budget.check()?;
            }
            failures += 1;
            if failures == MAX_FAILURES || ctx.budget.is_spent() {
                return Err(failure);
            }
            match failure {
                Failure::Busy(pause) => wait_as_asked(ctx, pause)?,
                _ => std::thread::sleep(http::back_off(failures)),
            }
        }
    }

    fn attempt(&self, ctx: &Context, part: &Part) -> Result<(), Failure> {
        let had = part.length();
        let (response, tag) = self.request(ctx, had).map_err(Failure::Unreachable)?;
        let goes_on = http::header(&response, "content-range")
            .is_some_and(|range| range.starts_with(&format!("bytes {had}-")));
        let from = match response.status().as_u16() {
            200 => 0,
            206 if goes_on && part.tag() == tag => had,
            206 | 416 if had > 0 => {
                part.discard()?;
                return self.attempt(ctx, part);
            }
            status => {
                let pause = http::pause_asked_for(&response).filter(|_| http::is_retryable(status));
                return Err(pause.map_or(Failure::Status(status), Failure::Busy));
            }
        };
        self.receive(ctx, response, part, part.open(from, &tag)?, from..had)?;
        if !(self.is_intact)(&part.path, &tag)? {
            part.discard()?;
            return Err(Failure::Damaged);
        }
        Ok(())
    }

    /// The answer at the end of the redirects, and the file's tag, which may be empty.
    fn request(&self, ctx: &Context, from_byte: u64) -> anyhow::Result<(Response<Body>, String)> {
        let (mut url, mut tag) = (self.url.clone(), None);
        for _ in 0..=MAX_REDIRECTS {
            let is_own_origin = url.origin() == self.url.origin();
            let client = http::client(&ctx.settings, url.as_str(), MAX_SILENCE);
            let mut request = client.get(url.as_str());
            if let Some(token) = self.bearer_token.filter(|_| is_own_origin) {
                request = request.header("authorization", format!("Bearer {token}"));
            }
            if from_byte > 0 {
                request = request.header("range", format!("bytes={from_byte}-"));
            }
            let response = request.call().map_err(|error| match is_own_origin {
                true => anyhow!(error),
                false => anyhow!(error)
                    .context(format!("it redirects to {}", http::server_of(url.as_str()))),
            })?;
            let stated = (self.tag_of)(&response, is_own_origin);
            tag = tag.or(stated.map(|tag| tag.trim_start_matches("W/").trim_matches('"').into()));
            let location = http::header(&response, "location");
            match location.filter(|_| response.status().is_redirection()) {
                Some(location) => url = redirected(&url, location, self.allows_downgrade)?,
                None => return Ok((response, tag.unwrap_or_default())),
            }
        }
        bail!("it redirects more than {MAX_REDIRECTS} times")
    }

    /// Appends the body to `file`. `repeated` is the part of the file that is fetched a second
    /// time, from a server that cannot resume.
    fn receive(
        &self,
        ctx: &Context,
        response: Response<Body>,
        part: &Part,
        mut file: File,
        repeated: Range<u64>,
    ) -> Result<(), Failure> {
        let rest = response.body().content_length();
        let total = rest.map(|rest| repeated.start.saturating_add(rest));
        let mut body = response.into_body().into_reader();
        let (started, mut length) = (Instant::now(), repeated.start);
        let mut buffer = vec![0; BUFFER_BYTES];
        loop {
            if length.max(total.unwrap_or(0)) > self.max_bytes {
                part.discard()?;
                return Err(Failure::TooLarge);
            }
            let count = match body.read(&mut buffer) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) => return Err(Failure::Unreachable(error.into())),
            };
            (file.write_all(&buffer[..count])).cannot("write", &part.path)?;
            length += count as u64;
            let fraction = total.map(|total| length as f64 / total as f64);
            ctx.progress.update(self.step, fraction);
            // After fetching bytes again, a run must gain as many new ones before it may stop.
            // Otherwise each run would gain only a few.
            let has_gained = length > repeated.end + (repeated.end - repeated.start);
            let may_stop = has_gained && started.elapsed() > MIN_EFFORT;
            if Some(length) != total && (may_stop || ctx.budget.canceller().is_cancelled()) {
                ctx.budget.check()?;
            }
        }
    }
}

fn wait_as_asked(ctx: &Context, pause: Duration) -> Result<(), Failure> {
    let end = Instant::now() + pause.min(MAX_PAUSE);
    let is_too_late = |deadline| deadline <= end;
    if pause > MAX_PAUSE || ctx.budget.deadline().is_some_and(is_too_late) {
        return Err(Failure::Busy(pause));
    }
    while Instant::now() < end {
        ctx.progress.update("waiting, as the server asks", None);
        std::thread::sleep(PAUSE_POLL_TIME);
        ctx.budget.check()?;
    }
    Ok(())
}

/// Where a `Location` header leads from `url`.
fn redirected(url: &Url, location: &str, allows_downgrade: bool) -> anyhow::Result<Url> {
    let next = url.join(location).context("it redirects to no valid URL")?;
    let is_downgrade = (url.scheme(), next.scheme()) == ("https", "http");
    ensure!(
        matches!(next.scheme(), "http" | "https") && (allows_downgrade || !is_downgrade),
        "it redirects from {} to {}",
        url.scheme(),
        next.scheme()
    );
    Ok(next)
}

/// A file that is not yet whole.
struct Part {
    path: PathBuf,
    tag_path: PathBuf,
}

impl Part {
    fn of(destination: &Path) -> Self {
        let beside = |ending: &str| OsString::from_iter([destination.as_os_str(), ending.as_ref()]);
        Self {
            path: beside(".part").into(),
            tag_path: beside(".tag").into(),
        }
    }

    fn length(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |metadata| metadata.len())
    }

    fn tag(&self) -> String {
        fs::read_to_string(&self.tag_path).unwrap_or_default()
    }

    fn open(&self, from_byte: u64, tag: &str) -> Result<File, Error> {
        if from_byte > 0 {
            return (File::options().append(true).open(&self.path)).cannot("write", &self.path);
        }
        let file = File::create(&self.path).cannot("write", &self.path)?;
        fs::write(&self.tag_path, tag).cannot("write", &self.tag_path)?;
        Ok(file)
    }

    fn discard(&self) -> Result<(), Error> {
        fs::write(&self.path, []).cannot("empty", &self.path)
    }

    fn finish(&self, destination: &Path) -> Result<(), Error> {
        fs::rename(&self.path, destination).cannot("write", destination)?;
        let _only_takes_space = fs::remove_file(&self.tag_path);
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_redirect_stays_on_http_and_drops_tls_only_where_allowed() {
        let from = Url::parse("https://a.test/x/y?q=1").unwrap();
        let to = |location, allows| redirected(&from, location, allows).ok().map(String::from);
        assert_eq!(to("//b.test/z", false).unwrap(), "https://b.test/z");
        assert_eq!(to("../z", false).unwrap(), "https://a.test/z");
        assert_eq!(to("http://b.test/", true).unwrap(), "http://b.test/");
        assert_eq!(to("http://b.test/", false), None);
        assert_eq!(to("ftp://b.test/", true), None);
    }
}

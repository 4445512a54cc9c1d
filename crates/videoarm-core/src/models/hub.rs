//! Downloads a model's files from the Hugging Face hub or a mirror of it.
//!
//! A file grows as `NAME.part` over as many runs as it takes, and gets its name once it has been
//! verified. `NAME.tag` says which version the part belongs to.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use ureq::http::Response;
use ureq::{Agent, Body};

use crate::speech::model::{convert, weights};
use crate::system::cache::create_private_folder;
use crate::system::{Code, Context, Error, IoContext, Result, files, http};
use crate::text::redact_urls;

const PATIENCE: Duration = Duration::from_secs(25);
const MAX_FAILURES: u32 = 3;
const MAX_REDIRECTS: usize = 8;
const MAX_WEIGHTS_BYTES: u64 = 16 << 30;
/// Even a run whose budget is spent downloads for this long, so that repeating it soon ends.
const MIN_EFFORT: Duration = Duration::from_millis(500);
const OFFLINE_HINT: &str = "Check the network, HTTPS_PROXY and HF_ENDPOINT, then run this again: \
    the download goes on where it stopped. Offline, give --model a ggml file or a model folder.";

pub fn download(ctx: &Context, repository: &str, folder: &Path) -> Result<()> {
    create_private_folder(folder).cannot("create", folder)?;
    let endpoint = &ctx.settings.hub_endpoint;
    let hub = Hub {
        ctx,
        client: http::client(&ctx.settings, endpoint, PATIENCE),
        address: format!(
            "{}/{repository}/resolve/main",
            endpoint.trim_end_matches('/')
        ),
        token: ctx.settings.hub_token.clone(),
        repository,
        folder,
    };
    hub.fetch_one_of(&[convert::CONFIG])?;
    if let Err(error) = convert::shape(folder) {
        let _asked_for_again_next_time = fs::remove_file(folder.join(convert::CONFIG));
        let message = format!("{repository} is not a Whisper model in the Transformers layout");
        return Err(Error { message, ..error });
    }
    hub.fetch_one_of(&convert::VOCABULARIES)?;
    hub.fetch_one_of(&[weights::WHOLE, weights::INDEX])?;
    let shards = weights::shards(folder)?;
    shards
        .iter()
        .try_for_each(|shard| hub.fetch_one_of(&[shard]))
}

struct Hub<'a> {
    ctx: &'a Context,
    client: Agent,
    address: String,
    token: Option<String>,
    repository: &'a str,
    folder: &'a Path,
}

/// How one request for a file ended.
enum Attempt {
    Whole,
    Missing,
    /// Worth another try.
    Failed(Error),
}

impl Hub<'_> {
    fn fetch_one_of(&self, names: &[&str]) -> Result<()> {
        if names.iter().any(|name| self.folder.join(name).is_file()) {
            return Ok(());
        }
        for name in names {
            if self.fetch(name)? {
                return Ok(());
            }
        }
        Err(Error::new(
            Code::ModelNotFound,
            format!(
                "the hub has no {} for {}",
                names.join(" or "),
                self.repository
            ),
            "Check the name. The repository must hold a Whisper model with safetensors weights.",
        ))
    }

    /// False if the repository has no such file.
    fn fetch(&self, name: &str) -> Result<bool> {
        let part = Part::of(self.folder, name);
        let (mut failures, mut furthest) = (0, part.length());
        loop {
            let error = match self.attempt(name, &part)? {
                Attempt::Whole => return Ok(true),
                Attempt::Missing => return Ok(false),
                Attempt::Failed(error) => error,
            };
            if part.length() > furthest {
                (failures, furthest) = (0, part.length());
                self.ctx.budget.check()?;
            }
            failures += 1;
            if failures == MAX_FAILURES || self.ctx.budget.is_spent() {
                return Err(error);
            }
            std::thread::sleep(http::back_off(failures, None));
        }
    }

    fn attempt(&self, name: &str, part: &Part) -> Result<Attempt> {
        let had = part.length();
        let (response, tag) = match self.request(name, had) {
            Ok(answer) => answer,
            Err(error) => return Ok(Attempt::Failed(self.unreachable(error))),
        };
        let goes_on = http::header(&response, "content-range")
            .is_some_and(|range| range.starts_with(&format!("bytes {had}-")));
        let from = match response.status().as_u16() {
            200 => 0,
            206 if goes_on && part.tag() == tag => had,
            206 | 416 if had > 0 => {
                part.discard();
                return self.attempt(name, part);
            }
            404 => return Ok(Attempt::Missing),
            status @ (401 | 403) => return Err(self.refused(status)),
            status => {
                let error = self.unreachable(format!("it answers {status} for {name}"));
                return if http::is_retryable(status) {
                    Ok(Attempt::Failed(error))
                } else {
                    Err(error)
                };
            }
        };
        let file = part.open(from, &tag)?;
        if let Some(error) = self.receive(name, response, file, from..had)? {
            return Ok(Attempt::Failed(error));
        }
        if !part.is_sound(&tag)? {
            part.discard();
            return Ok(Attempt::Failed(Error::new(
                Code::BadModel,
                format!("{name} of {} arrived damaged", self.repository),
                "Run this again. If it goes on, check HF_ENDPOINT and any proxy.",
            )));
        }
        fs::rename(&part.path, self.folder.join(name)).cannot("write", &part.path)?;
        Ok(Attempt::Whole)
    }

    /// Follows redirects, with the token for the hub alone. Also gives the hub's tag for the file.
    fn request(&self, name: &str, from: u64) -> Result<(Response<Body>, String), ureq::Error> {
        let (mut url, mut tag) = (format!("{}/{name}", self.address), None);
        for _ in 0..MAX_REDIRECTS {
            let is_hub = http::origin(&url) == http::origin(&self.address);
            let mut request = self.client.get(&url);
            if let Some(token) = self.token.as_ref().filter(|_| is_hub) {
                request = request.header("authorization", format!("Bearer {token}"));
            }
            if from > 0 {
                request = request.header("range", format!("bytes={from}-"));
            }
            let response = request.call()?;
            let is_redirect = response.status().is_redirection();
            // A storage server's own tag looks like a SHA-256, but need not be one.
            let own_tag = http::header(&response, "etag").filter(|_| is_hub && !is_redirect);
            let stated = http::header(&response, "x-linked-etag").or(own_tag);
            tag =
                tag.or(stated.map(|tag| tag.trim_start_matches("W/").trim_matches('"').to_owned()));
            url = match http::header(&response, "location").filter(|_| is_redirect) {
                Some(path) if path.starts_with('/') => format!("{}{path}", http::origin(&url)),
                Some(other) => other.to_owned(),
                None => return Ok((response, tag.unwrap_or_default())),
            };
        }
        Err(ureq::Error::TooManyRedirects)
    }

    /// Appends the body to `file`. `known` is the part of the file that is fetched a second time,
    /// from a server that cannot resume. Gives the error if the connection breaks.
    fn receive(
        &self,
        name: &str,
        response: Response<Body>,
        mut file: File,
        known: std::ops::Range<u64>,
    ) -> Result<Option<Error>> {
        let is_json = name.ends_with(".json");
        let limit = if is_json {
            weights::MAX_JSON_BYTES
        } else {
            MAX_WEIGHTS_BYTES
        };
        let total = response
            .body()
            .content_length()
            .map(|rest| known.start.saturating_add(rest));
        let step = format!("downloading {}", self.repository);
        let mut body = response.into_body().into_reader();
        let (started, mut length, mut buffer) = (Instant::now(), known.start, vec![0; 1 << 18]);
        loop {
            if length.max(total.unwrap_or(0)) > limit {
                return Err(Error::new(
                    Code::LimitExceeded,
                    format!("{name} of {} is over {} MiB", self.repository, limit >> 20),
                    "No Whisper model is that large. Check the name and HF_ENDPOINT.",
                ));
            }
            let count = match body.read(&mut buffer) {
                Ok(0) => return Ok(None),
                Ok(count) => count,
                Err(error) => return Ok(Some(self.unreachable(error))),
            };
            file.write_all(&buffer[..count])
                .cannot("write", &self.folder.join(name))?;
            length += count as u64;
            let fraction = total.map(|total| length as f64 / total as f64);
            self.ctx.progress.update(&step, fraction);
            // Catching up earns as much time again, or each run would gain only a few bytes.
            let has_gained = length > known.end + (known.end - known.start);
            if has_gained && Some(length) != total && started.elapsed() > MIN_EFFORT {
                self.ctx.budget.check()?;
            }
        }
    }

    fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        let mut error = http::unreachable(&self.address, cause, OFFLINE_HINT);
        error.message = format!(
            "the model {} is not here yet; {}",
            self.repository, error.message
        );
        error
    }

    /// The hub gives the same answer for a private repository and for one that does not exist.
    fn refused(&self, status: u16) -> Error {
        let hub = redact_urls(http::origin(&self.address));
        Error::new(
            Code::ModelNotFound,
            format!("{hub} refuses {} (HTTP {status})", self.repository),
            match self.token {
                Some(_) => "Check the name, and that HF_TOKEN is valid and may read this model.",
                None => "Check the name. For a private or gated model, set HF_TOKEN.",
            },
        )
    }
}

/// A file that is not yet whole.
struct Part {
    path: PathBuf,
    tag_path: PathBuf,
    is_json: bool,
}

impl Part {
    fn of(folder: &Path, name: &str) -> Self {
        Self {
            path: folder.join(format!("{name}.part")),
            tag_path: folder.join(format!("{name}.tag")),
            is_json: name.ends_with(".json"),
        }
    }

    fn length(&self) -> u64 {
        fs::metadata(&self.path).map_or(0, |metadata| metadata.len())
    }

    fn tag(&self) -> String {
        fs::read_to_string(&self.tag_path).unwrap_or_default()
    }

    fn open(&self, from: u64, tag: &str) -> Result<File> {
        if from > 0 {
            return File::options()
                .append(true)
                .open(&self.path)
                .cannot("write", &self.path);
        }
        let file = File::create(&self.path).cannot("write", &self.path)?;
        fs::write(&self.tag_path, tag).cannot("write", &self.tag_path)?;
        Ok(file)
    }

    /// The hub's tag for weights is their SHA-256. Its small files have another kind.
    fn is_sound(&self, tag: &str) -> Result<bool> {
        if tag.len() == 64 && tag.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Ok(files::sha256_of_file(&self.path)?.eq_ignore_ascii_case(tag));
        }
        Ok(!self.is_json || weights::read_json::<serde::de::IgnoredAny>(&self.path).is_ok())
    }

    fn discard(&self) {
        let _replaced_by_the_next_attempt = File::create(&self.path);
    }
}

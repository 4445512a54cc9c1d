//! Downloads files of any model from the Hugging Face hub, or from a mirror of it.
//!
//! The hub serves a file at `OWNER/NAME/resolve/main/FILE`. For a large one it states the SHA-256
//! and redirects to a storage server, which must not see the user's token.

use std::path::{Path, PathBuf};

use anyhow::Context as _;
use serde::de::IgnoredAny;
use ureq::Body;
use ureq::http::Response;
use url::Url;

use super::hub_cache;
use crate::message;
use crate::system::cache::create_private_folder;
use crate::system::fetch::{Failure, Fetch};
use crate::system::{Code, Coded, Context, Error, IoContext, Message, Result, Size, files, http};
use crate::text::decode;

/// Configurations and vocabularies are read into memory whole.
pub(crate) const MAX_JSON_BYTES: u64 = 64 << 20;
/// The hub's limit for an owner's name and for a repository's.
const MAX_NAME_BYTES: usize = 96;
const MAX_TOKEN_BYTES: u64 = 4096;
const MAX_WEIGHTS_BYTES: u64 = 16 << 30;

/// One model's repository, and the folder that gets its files.
pub(crate) struct Repository<'a> {
    /// `OWNER/NAME`.
    pub(crate) name: &'a str,
    pub(crate) folder: &'a Path,
    /// A sentence for the user on what the repository must hold.
    pub(crate) expectation: &'a str,
    /// A sentence for the user on how to do without the hub.
    pub(crate) offline_advice: Message,
}

impl Repository<'_> {
    /// Makes sure that the folder holds one of the files: the first that the repository has.
    /// Stopped by the budget, it goes on from there the next time.
    pub(crate) fn fetch_one_of(&self, ctx: &Context, file_names: &[&str]) -> Result<()> {
        if (file_names.iter()).any(|name| self.folder.join(name).is_file()) {
            return Ok(());
        }
        let cache = ctx.settings.hub_cache.as_ref();
        for name in file_names.iter().filter(|name| is_plain_path(name)) {
            if let Some(content) = cache.and_then(|cache| hub_cache::find(cache, self.name, name)) {
                return hub_cache::link_or_copy(&content, &self.destination(name)?);
            }
        }
        let model = self.name;
        if ctx.settings.is_hub_offline {
            return Err(Error::new(
                Code::ModelNotFound,
                format!(
                    "the model {model} is not here yet, and HF_HUB_OFFLINE forbids fetching it"
                ),
                message!("Unset HF_HUB_OFFLINE for one run. {}", self.offline_advice),
            ));
        }
        for name in file_names {
            match self.fetch(ctx, name) {
                Err(Failure::Status(404)) => {}
                outcome => return outcome.map_err(|failure| self.explain(ctx, name, failure)),
            }
        }
        Err(Error::new(
            Code::ModelNotFound,
            format!("the hub has no {} for {model}", file_names.join(" or ")),
            format!("Check the name. {}", self.expectation),
        ))
    }

    /// The path for one of the repository's files. Its parent folder is created.
    fn destination(&self, file_name: &str) -> Result<PathBuf> {
        if !is_plain_path(file_name) {
            let message = format!("{} names the file {file_name:?}", self.name);
            return Err(Error::new(Code::BadModel, message, self.expectation));
        }
        let destination = self.folder.join(file_name);
        let folder = destination.parent().unwrap_or(self.folder);
        create_private_folder(folder).cannot("create", folder)?;
        Ok(destination)
    }

    fn fetch(&self, ctx: &Context, file_name: &str) -> Result<(), Failure> {
        let destination = self.destination(file_name)?;
        let url = file_url(&ctx.settings.hub_endpoint, self.name, file_name)?;
        let saved_token = saved_token(ctx).filter(|_| ctx.settings.hub_token.is_none());
        let mut fetch = Fetch {
            url: &url,
            step: &format!("downloading {}", self.name),
            max_bytes: max_bytes(file_name),
            bearer_token: ctx.settings.hub_token.as_deref().or(saved_token.as_deref()),
            allows_downgrade: true,
            tag_of: hub_tag,
            is_intact: &|path, tag| is_intact(file_name, path, tag),
        };
        match fetch.to_file(ctx, &destination) {
            // A login that has long expired must not bar a public model.
            Err(Failure::Status(401)) if saved_token.is_some() => {
                fetch.bearer_token = None;
                fetch.to_file(ctx, &destination)
            }
            outcome => outcome,
        }
    }

    fn explain(&self, ctx: &Context, file_name: &str, failure: Failure) -> Error {
        let (name, endpoint) = (self.name, &ctx.settings.hub_endpoint);
        let (server, limit) = (http::server_of(endpoint), Size(max_bytes(file_name)));
        let unreachable = |cause: String| {
            let hint = message!(
                "Check the network, HTTPS_PROXY and HF_ENDPOINT, then run this again: the download \
                 goes on where it stopped. {}",
                self.offline_advice
            );
            let error = http::unreachable(endpoint, cause, &hint);
            let message = message!("the model {} is not here yet; {}", name, error);
            Error { message, ..error }
        };
        match failure {
            // The hub answers alike for a private repository and for one that does not exist.
            Failure::Status(status @ (401 | 403)) => Error::new(
                Code::ModelNotFound,
                format!("{server} refuses {name} (HTTP {status})"),
                match ctx.settings.hub_token {
                    Some(_) => {
                        "Check the name, and that HF_TOKEN is valid and may read this model."
                    }
                    None => {
                        "Check the name. For a private or gated model, set HF_TOKEN or run `hf auth login`."
                    }
                },
            ),
            Failure::Status(status) => unreachable(format!("it answers {status} for {file_name}")),
            Failure::Busy(pause) => Error::new(
                Code::Network,
                format!(
                    "the model {name} is not here yet; {server} asks for a pause of {pause:.0?}"
                ),
                "Wait that long, then run this again: the download goes on where it stopped. With \
                 HF_TOKEN the hub allows more requests.",
            ),
            Failure::Unreachable(cause) => unreachable(format!("{cause:#}")),
            Failure::Damaged => Error::new(
                Code::BadModel,
                format!("{file_name} of {name} arrived damaged"),
                "Run this again. If it goes on, check HF_ENDPOINT and any proxy.",
            ),
            Failure::TooLarge => Error::new(
                Code::LimitExceeded,
                format!("{file_name} of {name} is over {limit}"),
                format!("Check the name and HF_ENDPOINT. {}", self.expectation),
            ),
            Failure::Local(error) => error,
        }
    }
}

/// Whether `text` has the form `OWNER/NAME`.
pub(crate) fn is_repository_name(text: &str) -> bool {
    let is_plain = |part: &str| {
        part.starts_with(char::is_alphanumeric)
            && part.len() <= MAX_NAME_BYTES
            && is_plain_name(part)
    };
    (text.split_once('/')).is_some_and(|(owner, name)| is_plain(owner) && is_plain(name))
}

fn saved_token(ctx: &Context) -> Option<String> {
    let path = ctx.settings.hub_token_file.as_ref()?;
    let bytes = files::read_limited(path, MAX_TOKEN_BYTES, "token file");
    let token = decode(&bytes.ok()?).text.trim().to_owned();
    (!token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic())).then_some(token)
}

fn file_url(endpoint: &str, repository: &str, file_name: &str) -> Result<Url> {
    let url = http::parse_url(endpoint).context("cannot use HF_ENDPOINT");
    let hint = "Write it like https://huggingface.co, or unset it.";
    let mut url = url.coded(Code::Usage, hint)?;
    let root = url.path().trim_end_matches('/');
    url.set_path(&format!("{root}/{repository}/resolve/main/{file_name}"));
    Ok(url)
}

/// A name may come from the repository's own index, and becomes both a path and a URL.
fn is_plain_path(file_name: &str) -> bool {
    file_name.split('/').all(is_plain_name)
}

/// Whether `name` is safe as one component of a path and of a URL.
pub(super) fn is_plain_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    !name.trim_matches('.').is_empty() && name.chars().all(is_allowed)
}

/// The contents of a model's JSON file, within the limit for one.
pub(crate) fn json_bytes(path: &Path) -> Result<Vec<u8>> {
    files::read_limited(path, MAX_JSON_BYTES, "model's JSON file")
}

fn is_json(file_name: &str) -> bool {
    file_name.ends_with(".json")
}

fn max_bytes(file_name: &str) -> u64 {
    match is_json(file_name) {
        true => MAX_JSON_BYTES,
        false => MAX_WEIGHTS_BYTES,
    }
}

fn hub_tag(response: &Response<Body>, is_from_hub: bool) -> Option<&str> {
    // A storage server's own tag looks like a SHA-256, but need not be one.
    let is_the_file = is_from_hub && !response.status().is_redirection();
    let own_tag = http::header(response, "etag").filter(|_| is_the_file);
    http::header(response, "x-linked-etag").or(own_tag)
}

/// The hub's tag for weights is their SHA-256. Its small files have another kind.
fn is_intact(file_name: &str, path: &Path, tag: &str) -> Result<bool> {
    if files::is_sha256(tag) {
        return Ok(files::sha256_of_file(path)?.eq_ignore_ascii_case(tag));
    }
    Ok(!is_json(file_name) || serde_json::from_slice::<IgnoredAny>(&json_bytes(path)?).is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mirror_may_have_a_path_of_its_own() {
        let url = |endpoint| file_url(endpoint, "lab/m", "onnx/a.json").map(String::from);
        for (endpoint, root) in [
            ("https://a.test", "https://a.test"),
            ("HTTP://a.test:81/hub//", "http://a.test:81/hub"),
        ] {
            let expected = format!("{root}/lab/m/resolve/main/onnx/a.json");
            assert_eq!(url(endpoint).unwrap(), expected);
        }
        for endpoint in ["a.test", "a.test:81", "ftp://a.test"] {
            assert!(
                url(endpoint)
                    .unwrap_err()
                    .to_string()
                    .contains("HF_ENDPOINT")
            );
        }
    }

    #[test]
    fn a_file_name_cannot_leave_its_folder() {
        assert!(is_plain_path("onnx/model-1.fp16.onnx"));
        for name in ["", "/a", "../a", "a/../b", "a\\b", "c:a", "a?b"] {
            assert!(!is_plain_path(name), "{name}");
        }
    }
}

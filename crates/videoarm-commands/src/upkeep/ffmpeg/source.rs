//! Where the archive comes from, and fetching it.

use std::path::Path;

use anyhow::Context as _;
use url::Url;
use videoarm_core::system::fetch::{Failure, Fetch};
use videoarm_core::system::{
    Code, Coded, Context, Error, Program, Result, Size, ffmpeg_archive_url, files, http,
};
use videoarm_core::text::redact_urls;

/// Several times the largest static builds.
const MAX_ARCHIVE_SIZE: Size = Size(1 << 30);

/// An archive to fetch.
pub(crate) struct Archive {
    url: Url,
    /// The SHA-256 that the archive must have, in lower case.
    pub(super) pinned_sha256: Option<String>,
}

impl Archive {
    /// The user's address, or else the one known for this platform.
    pub(crate) fn choose(url: Option<&str>, sha256: Option<&str>) -> Result<Self> {
        if sha256.is_some_and(|text| !files::is_sha256(text)) {
            return Err(Error::usage(
                "--sha256 is not 64 hexadecimal digits",
                "Give the archive's SHA-256, as sha256sum prints it.",
            ));
        }
        let url = url.or(ffmpeg_archive_url()).ok_or_else(no_known_build)?;
        Ok(Self {
            url: (http::parse_url(url).context("cannot use --url")).coded(
                Code::Usage,
                "Give the address of a .tar.xz or .zip archive.",
            )?,
            pinned_sha256: sha256.map(str::to_ascii_lowercase),
        })
    }

    /// The address without credentials.
    pub(super) fn name(&self) -> String {
        redact_urls(self.url.as_str())
    }

    /// Differs for another address, so that only the same download is resumed.
    pub(super) fn key(&self) -> String {
        files::short_hash(self.url.as_str())
    }

    /// Fetches the archive to `destination`, and returns its SHA-256.
    pub(super) fn fetch(&self, ctx: &Context, destination: &Path) -> Result<String> {
        let fetch = Fetch {
            url: &self.url,
            step: "downloading ffmpeg",
            max_bytes: MAX_ARCHIVE_SIZE.0,
            bearer_token: None,
            // It will be run, so without TLS only a known hash vouches for it.
            allows_downgrade: self.pinned_sha256.is_some(),
            // Addresses such as "latest" get a new build every day.
            tag_of: |answer, _| {
                let tag = http::header(answer, "etag").or(http::header(answer, "last-modified"));
                tag.filter(|_| answer.status().is_success())
            },
            // A wrong hash is far likelier to be another build than damage, so it is not retried.
            is_intact: &|_, _| Ok(true),
        };
        (fetch.to_file(ctx, destination)).map_err(|failure| self.explain(failure))?;
        let found = files::sha256_of_file(destination)?;
        match self
            .pinned_sha256
            .as_ref()
            .filter(|&pinned| *pinned != found)
        {
            None => Ok(found),
            Some(pinned) => Err(Error::new(
                Code::DownloadFailed,
                format!("{} has the SHA-256 {found}, not {pinned}", self.name()),
                "Nothing was installed. The address may serve a newer build now: compare the hash \
                 with the one that its publisher lists.",
            )),
        }
    }

    fn explain(&self, failure: Failure) -> Error {
        let other_ways = format!(
            "give --url with another archive, or install it with `{}`.",
            Program::Ffmpeg.install_command()
        );
        let failed = |code, fault: String| {
            let message = format!("{} {fault}", self.name());
            Error::new(code, message, format!("Check the address, {other_ways}"))
        };
        let unreachable = |cause: String| {
            let hint = format!(
                "Check the network and HTTPS_PROXY, then run this again: the download goes on \
                 where it stopped. Or {other_ways}"
            );
            http::unreachable(self.url.as_str(), cause, &hint)
        };
        match failure {
            Failure::Status(status @ (404 | 410)) => {
                failed(Code::NotFound, format!("is not there (HTTP {status})"))
            }
            Failure::Status(status @ (401 | 403)) => {
                failed(Code::Forbidden, format!("is refused (HTTP {status})"))
            }
            Failure::Status(status) => unreachable(format!("it answers {status}")),
            Failure::Busy(pause) => unreachable(format!("it asks for a pause of {pause:.0?}")),
            Failure::Unreachable(cause) => unreachable(format!("{cause:#}")),
            Failure::Damaged => failed(Code::DownloadFailed, "arrived damaged".into()),
            Failure::TooLarge => failed(Code::LimitExceeded, format!("is over {MAX_ARCHIVE_SIZE}")),
            Failure::Local(error) => error,
        }
    }
}

fn no_known_build() -> Error {
    use std::env::consts::{ARCH, OS};
    Error::usage(
        format!("no archive with both ffmpeg and ffprobe is known for {OS} on {ARCH}"),
        format!(
            "Install them with `{}`, or give --url with an archive that has both.",
            Program::Ffmpeg.install_command()
        ),
    )
}

//! Where a video is: in a file, or behind a URL.

use std::path::{Path, PathBuf};

use crate::download::{self, Download, Options, Page};
use crate::system::{Code, Context, Error, Result, files};
use crate::text::redact_urls;

/// A file or an http(s) URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// Always absolute.
    File(PathBuf),
    Url(String),
}

impl Source {
    /// Anything with no scheme is a path.
    pub fn parse(text: &str) -> Result<Self> {
        let scheme = text
            .split_once("://")
            .map(|(scheme, _)| scheme.to_ascii_lowercase());
        match scheme.as_deref() {
            Some("http" | "https") => Ok(Self::Url(without_spaces(text))),
            Some(_) if !Path::new(text).exists() => Err(Error::new(
                Code::UnsupportedUrl,
                format!("{} is neither a file nor an http(s) URL", redact_urls(text)),
                "Give a plain path, or a URL that starts with http:// or https://.",
            )),
            _ if text.is_empty() => Err(Error::usage(
                "the video's name is empty",
                "Give a path or an http(s) URL.",
            )),
            _ => files::absolute(Path::new(text)).map(Self::File),
        }
    }

    /// With any credentials: only for handing back to the caller in `next`.
    pub fn as_given(&self) -> String {
        match self {
            Self::File(path) => path.display().to_string(),
            Self::Url(url) => url.clone(),
        }
    }

    /// Without credentials: for replies, the ledger and the report.
    pub fn name(&self) -> String {
        redact_urls(&self.as_given())
    }

    /// A file with the pictures: for a URL the tallest one cached, else a new download.
    pub(crate) fn fetch_video(&self, ctx: &Context) -> Result<PathBuf> {
        self.fetch(ctx, |download| match download.cached_video() {
            Some(path) => Ok(path),
            None => download.video(ctx, download::DEFAULT_MAX_HEIGHT),
        })
    }

    /// A file with the sound: for a URL a cached video, else the audio alone if the site has that.
    pub(crate) fn fetch_audio(&self, ctx: &Context) -> Result<PathBuf> {
        self.fetch(ctx, |download| download.audio(ctx))
    }

    /// The way to a site's title, chapters and captions: for a URL its download, begun or not, and
    /// for a file the download that it came from, if any. This call itself needs no network.
    pub fn download(&self, ctx: &Context) -> Result<Option<Download>> {
        match self {
            Self::File(path) => Ok(Download::of_file(ctx, path)),
            Self::Url(url) => Download::of_url(ctx, url, Options::default()).map(Some),
        }
    }

    /// What the site says of the video, if it came from one.
    pub fn page(&self, ctx: &Context) -> Result<Option<Page>> {
        let download = self.download(ctx)?;
        download.map(|download| download.page(ctx)).transpose()
    }

    fn fetch(
        &self,
        ctx: &Context,
        from_site: impl FnOnce(&Download) -> Result<PathBuf>,
    ) -> Result<PathBuf> {
        match self {
            Self::File(path) => {
                download::hold_if_cached(ctx, path);
                Ok(path.clone())
            }
            Self::Url(url) => from_site(&Download::of_url(ctx, url, Options::default())?),
        }
    }
}

/// A space would end the URL for whatever later takes the credentials out of it.
fn without_spaces(url: &str) -> String {
    let escape = |c: char| match c.is_whitespace() || c.is_control() {
        true => c
            .to_string()
            .bytes()
            .map(|byte| format!("%{byte:02X}"))
            .collect(),
        false => c.to_string(),
    };
    url.trim_end().chars().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_space_in_a_url_hides_no_token_from_redaction() {
        let source = Source::parse("https://a.test/my talk.mp4?key=s3 cret\n").unwrap();
        assert_eq!(
            source.as_given(),
            "https://a.test/my%20talk.mp4?key=s3%20cret"
        );
        assert_eq!(source.name(), "https://a.test/my%20talk.mp4?key=***");
    }
}

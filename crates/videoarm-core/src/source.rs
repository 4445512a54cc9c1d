//! Where a video is: in a file, or behind a URL.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use url::Url;

use crate::download::{self, Download, Options, Page};
use crate::system::{Code, Context, Error, IoContext, Result, near_names};
use crate::text::redact_urls;

/// A file or an http(s) URL.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// A local file, by its absolute path.
    File(PathBuf),
    /// An http or https URL, which may hold credentials.
    Url(String),
}

impl Source {
    /// Anything with no scheme is a path, and so is a `file://` URL.
    pub fn parse(text: &str) -> Result<Self> {
        let (scheme, rest) = text.split_once("://").unzip();
        let url = Url::parse(text).ok().filter(|url| url.scheme() == "file");
        if let (Some(Ok(path)), Some(rest)) = (url.map(|url| url.to_file_path()), rest) {
            // A URL that was typed often has an unescaped `#`, `?` or `%` in the name.
            let literal = Path::new(rest);
            let is_literal = literal.is_absolute() && !path.is_file() && literal.is_file();
            return Ok(Self::File(if is_literal { literal.into() } else { path }));
        }
        match scheme.map(str::to_ascii_lowercase).as_deref() {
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
            _ if text == "-" => Err(Error::usage(
                "a video cannot be read from standard input, as it is read more than once",
                "Save it to a file, and give that file's name.",
            )),
            _ => {
                (std::path::absolute(text).map(Self::File)).cannot("use the path", Path::new(text))
            }
        }
    }

    /// Like [`Self::parse`], but if no file has that name, tries what a person would mean by it:
    /// `~` as the home folder, and any kind of space or form of accent. It warns if it finds one.
    pub fn find(ctx: &Context, text: &str) -> Result<Self> {
        let source = Self::parse(text)?;
        let Self::File(path) = &source else {
            return Ok(source);
        };
        let mut found = path.clone();
        if !path.exists() {
            let at_home = Path::new(text).strip_prefix("~").ok();
            if let Some((rest, home)) = at_home.zip(ctx.settings.home_folder.as_ref()) {
                found = home.join(rest);
            }
            found = near_names::lookalike(&found).unwrap_or(found);
        }
        if found.exists() && (found != *path || text.contains("://")) {
            ctx.warn(format!("{text} was taken to mean {found:?}"));
        }
        Ok(Self::File(found))
    }

    /// Like [`Self::find`], for a video that is about to be read. A URL's cached file is dropped if
    /// the server now has another, or with `refresh` in any case.
    pub fn open(ctx: &Context, text: &str, refresh: bool) -> Result<Self> {
        let source = Self::find(ctx, text)?;
        if let Self::Url(url) = &source {
            Download::revalidate(ctx, url, &Options::default(), refresh)?;
        }
        Ok(source)
    }

    /// A name from the command line as text that [`Self::parse`] reads. One that is not Unicode
    /// becomes a `file://` URL, which can spell any bytes.
    pub fn spell(name: &OsStr) -> String {
        let as_url = || Url::from_file_path(std::path::absolute(name).ok()?).ok();
        match name.to_str() {
            Some(text) => text.to_owned(),
            None => as_url().map_or_else(|| name.display().to_string(), String::from),
        }
    }

    /// The path or URL with any credentials in it. Use it only in a request, because the front ends
    /// hide secrets when they print one.
    pub fn as_given(&self) -> String {
        match self {
            Self::File(path) => Self::spell(path.as_os_str()),
            Self::Url(url) => url.clone(),
        }
    }

    /// The path or URL without credentials, for replies, the ledger and the report.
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

    /// The download that has a site's title, chapters and captions. For a URL it need not have
    /// begun; for a file it is the one that the file came from, if any. This call needs no network.
    pub fn download(&self, ctx: &Context) -> Result<Option<Download>> {
        match self {
            Self::File(path) => Ok(Download::of_file(ctx, path)),
            Self::Url(url) => Download::of_url(ctx, url, Options::default()).map(Some),
        }
    }

    /// What the site says of the video, if it came from one.
    pub(crate) fn page(&self, ctx: &Context) -> Result<Option<Page>> {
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
                ctx.check_readable(path)?;
                download::hold_if_cached(ctx, path);
                Ok(path.clone())
            }
            Self::Url(url) => from_site(&Download::of_url(ctx, url, Options::default())?),
        }
    }
}

/// Escapes white space and control characters. Redaction takes a space for the end of a URL, and
/// would miss the credentials after it.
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

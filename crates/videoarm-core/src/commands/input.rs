//! The video that a command is about: a path or a URL, given positionally or with `--video`.

use std::path::{Path, PathBuf};

use crate::download::{self, Download, Options, Page};
use crate::system::command_line::CommandLine;
use crate::system::text::redact_urls;
use crate::system::{Code, Context, Error, Result, files};

const DEFAULT_BUDGET_SECONDS: f64 = 90.0;

#[derive(Debug, Clone, clap::Args)]
pub struct VideoArgs {
    /// A file or an http(s) URL
    #[arg(value_name = "VIDEO", required_unless_present = "video")]
    pub positional: Option<String>,

    /// The same as the positional VIDEO
    #[arg(long, conflicts_with = "positional")]
    pub video: Option<String>,

    #[command(flatten)]
    pub budget: BudgetArg,
}

#[derive(Debug, Clone, clap::Args)]
pub struct BudgetArg {
    /// Stop after this long, keep the work, and answer with a `next` command; 0 for no limit
    #[arg(long = "budget", value_name = "SECONDS", default_value_t = DEFAULT_BUDGET_SECONDS, value_parser = parse_budget)]
    pub seconds: f64,
}

fn parse_budget(text: &str) -> Result<f64, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|s: &f64| s.is_finite() && *s >= 0.0);
    seconds.ok_or("expected a number of seconds, or 0 for no limit")
}

impl BudgetArg {
    /// Repeats the flag in a `next` command, unless it is the default.
    pub fn add_to(&self, line: CommandLine) -> CommandLine {
        let chosen = Some(self.seconds).filter(|&seconds| seconds != DEFAULT_BUDGET_SECONDS);
        line.optional_flag("--budget", chosen)
    }
}

impl VideoArgs {
    pub fn source(&self) -> Result<Source> {
        let given = self.video.as_ref().or(self.positional.as_ref());
        Source::parse(given.map_or("", String::as_str))
    }

    /// The start of a `next` command: the program, the video and the budget.
    pub fn command_line(&self, program: &str) -> Result<CommandLine> {
        let line = CommandLine::new(program).arg(self.source()?.as_given());
        Ok(self.budget.add_to(line))
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// Always absolute.
    File(PathBuf),
    Url(String),
}

impl Source {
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
    pub fn fetch_video(&self, ctx: &Context) -> Result<PathBuf> {
        self.fetch(ctx, |download| match download.cached_video() {
            Some(path) => Ok(path),
            None => download.video(ctx, download::DEFAULT_MAX_HEIGHT),
        })
    }

    /// A file with the sound: for a URL a cached video, else the audio alone if the site has that.
    pub fn fetch_audio(&self, ctx: &Context) -> Result<PathBuf> {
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

    /// Equal for a URL and every file downloaded from it, and safe to store. Needs no network.
    pub fn download_key(&self, ctx: &Context) -> Option<String> {
        match self {
            Self::File(path) => Download::of_file(ctx, path).map(|download| download.key()),
            Self::Url(url) => Some(download::key_of(url)),
        }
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

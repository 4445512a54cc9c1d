//! How yt-dlp is run for a confined caller: without the user's logins, and through the filter.

use super::filter::Filter;
use super::options::Options;
use super::route::Route;
use crate::message;
use crate::system::process::Launch;
use crate::system::{Code, Context, Error, Result};

/// yt-dlp's postprocessors in which ffmpeg opens what was downloaded.
const POSTPROCESSORS: [&str; 8] = [
    "Merger",
    "FixupM3u8",
    "FixupM4a",
    "FixupStretched",
    "FixupTimestamp",
    "FixupDuration",
    "FixupDuplicateMoov",
    "SubtitlesConvertor",
];
/// The formats that they may open. A download that is really a playlist would make ffmpeg open
/// the local files that it names.
const PLAIN_FORMATS: &str = "mov,matroska,mpegts,flv,ogg,aac,mp3,ac3,eac3,flac,wav,srt";

/// Closes each way in which yt-dlp or its helpers would connect without the proxy.
const ONLY_THROUGH_THE_PROXY: [&str; 3] = [
    "--downloader=native",
    // ffmpeg sends only HTTP through a proxy, and a playlist can name other protocols.
    "--downloader-args=ffmpeg_i:-protocol_whitelist none",
    "--match-filters=protocol !*=? rtmp",
];

/// What the context's confinement, if it has one, asks of one run.
#[derive(Default)]
pub(super) struct Confined {
    filter: Option<Filter>,
    logins_withheld: Option<&'static str>,
    /// Lines of a configuration file. Other users could read a password on the command line.
    pub(crate) private_options: String,
}

impl Confined {
    pub(crate) fn start(ctx: &Context, options: &Options) -> Result<Self> {
        let Some(confinement) = &ctx.confinement else {
            return Ok(Self::default());
        };
        let mut confined = Self {
            logins_withheld: confinement.logins_withheld,
            ..Self::default()
        };
        let proxy = match (&confinement.address_filter, confined.logins_withheld) {
            (Some(admit), _) => {
                let filter = Filter::start(admit.clone(), Route::ask(ctx, options)?)?;
                Some(confined.filter.insert(filter).url())
            }
            // The proxy is the one setting that is kept from the user's configuration.
            (None, Some(_)) => Route::ask(ctx, options)?.as_flag().map(String::from),
            (None, None) => None,
        };
        if let Some(proxy) = proxy {
            let proxy = shlex::try_quote(&proxy).map_err(Error::internal)?;
            confined.private_options = format!("--proxy {proxy}\n--geo-verification-proxy {proxy}");
        }
        Ok(confined)
    }

    pub(crate) fn apply(&self, mut launch: Launch) -> Launch {
        if self.logins_withheld.is_some() {
            // Extractors keep the tokens of earlier logins in yt-dlp's cache.
            launch = launch.args(["--ignore-config", "--no-cache-dir"]);
        }
        if self.filter.is_none() {
            return launch;
        }
        let only_plain = |step| {
            format!("--postprocessor-args={step}+ffmpeg_i:-format_whitelist {PLAIN_FORMATS}")
        };
        let launch = launch.args(ONLY_THROUGH_THE_PROXY);
        // curl heeds these whatever yt-dlp tells it. The filter applies the user's list itself.
        let launch = launch.env("no_proxy", "").env("NO_PROXY", "");
        launch.args(POSTPROCESSORS.map(only_plain))
    }

    /// Names the confinement where that is what made the run fail.
    pub(crate) fn explain(&self, mut error: Error, stderr: &str) -> Error {
        if let Some(filter) = &self.filter {
            if let Some(refusal) = filter.refusal() {
                return refusal;
            }
            let signs = ["ffmpeg exited with code", "not on whitelist"];
            if signs.iter().any(|sign| stderr.contains(sign)) {
                return Error::new(
                    Code::NotAllowed,
                    "that stream needs ffmpeg to open addresses or files that cannot be checked",
                    "Have the user save the video, and give that file.",
                );
            }
        }
        let may_want_login = matches!(
            error.code,
            Code::LoginRequired | Code::Forbidden | Code::NotFound | Code::UnsupportedUrl
        );
        if let Some(advice) = self.logins_withheld.filter(|_| may_want_login) {
            error.hint = message!("{} {}", error.hint, advice);
        }
        error
    }
}

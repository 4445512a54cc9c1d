//! The arguments of `videoarm-download`.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::download::{DEFAULT_MAX_HEIGHT, Options};

use super::shared::{BudgetArg, RefreshArg};
use super::values;

const EXAMPLES: &str = "\
Examples:
  videoarm-download 'https://www.youtube.com/watch?v=VIDEO_ID'
  videoarm-download https://example.com/talk.mp4 --output-dir .
  videoarm-download URL --audio-only --language de
  videoarm-download URL --cookies-from-browser firefox
  videoarm-download URL -- --proxy socks5://127.0.0.1:1080";

/// Download one video with yt-dlp, with its title, chapters and captions
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(name = "videoarm-download", after_help = EXAMPLES)]
pub struct Request {
    /// A page that plays a video, or a direct link
    #[arg(required_unless_present = "video")]
    pub(crate) url: Option<String>,

    /// The same as the positional URL
    #[arg(long, value_name = "URL", conflicts_with = "url")]
    pub(crate) video: Option<String>,

    /// Also put the files here, named after the title [default: only in the cache]
    #[arg(long, value_name = "DIR")]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) output_dir: Option<PathBuf>,

    /// Take the largest picture up to this size (its shorter side), or else the smallest
    #[arg(long, value_name = "PX", default_value_t = DEFAULT_MAX_HEIGHT, value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) max_height: u32,

    /// Take only the sound, where the site offers it apart and no video is cached
    #[arg(long)]
    pub(crate) audio_only: bool,

    /// The captions' language, such as de or pt-BR [default: the one spoken]
    #[arg(long, value_name = "L")]
    pub(crate) language: Option<String>,

    /// Log in with a cookie file in Netscape format; it is not changed
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) cookies: Option<PathBuf>,

    /// Log in with a browser's cookies: firefox, chrome, safari, …
    #[arg(long, value_name = "BROWSER")]
    pub(crate) cookies_from_browser: Option<String>,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) budget: BudgetArg,

    #[command(flatten)]
    #[serde(skip)]
    pub(crate) refresh: RefreshArg,

    /// Passed on to yt-dlp
    #[arg(last = true)]
    pub(crate) yt_dlp_args: Vec<String>,
}

impl Request {
    pub(crate) fn options(&self) -> Options {
        Options {
            cookies: self.cookies.clone(),
            cookies_from_browser: self.cookies_from_browser.clone(),
            yt_dlp_args: self.yt_dlp_args.clone(),
        }
    }
}

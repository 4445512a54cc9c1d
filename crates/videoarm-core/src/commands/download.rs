//! `videoarm-download`: a URL's video, title, chapters and captions, cached.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::input::{BudgetArg, Source};
use super::outcome::{Completion, MAX_REPLY_CHARS, Outcome, fitting, json_chars};
use crate::download::{Captions, DEFAULT_MAX_HEIGHT, Download, Options};
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::system::command_line::CommandLine;
use crate::system::{Context, Error, Result};

const EXAMPLES: &str = "\
Examples:
  videoarm-download 'https://www.youtube.com/watch?v=VIDEO_ID'
  videoarm-download https://example.com/talk.mp4 --output-dir .
  videoarm-download URL --audio-only --language de
  videoarm-download URL --cookies-from-browser firefox
  videoarm-download URL -- --proxy socks5://127.0.0.1:1080";

/// Download one video with yt-dlp, with its title, chapters and captions
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "videoarm-download", after_help = EXAMPLES)]
pub struct Request {
    /// A page that plays a video, or a direct link
    #[arg(required_unless_present = "video")]
    pub url: Option<String>,

    /// The same as the positional URL
    #[arg(long, value_name = "URL", conflicts_with = "url")]
    pub video: Option<String>,

    /// Also put the files here, named after the title [default: only in the cache]
    #[arg(long, value_name = "DIR")]
    pub output_dir: Option<PathBuf>,

    /// Take the largest picture up to this size (its shorter side), or else the smallest
    #[arg(long, value_name = "PX", default_value_t = DEFAULT_MAX_HEIGHT, value_parser = clap::value_parser!(u32).range(1..))]
    pub max_height: u32,

    /// Take only the sound, where the site offers it apart and no video is cached
    #[arg(long)]
    pub audio_only: bool,

    /// The captions' language, such as de or pt-BR [default: the one spoken]
    #[arg(long, value_name = "L")]
    pub language: Option<String>,

    /// Log in with a cookie file in Netscape format; it is not changed
    #[arg(long, value_name = "FILE")]
    pub cookies: Option<PathBuf>,

    /// Log in with a browser's cookies: firefox, chrome, safari, …
    #[arg(long, value_name = "BROWSER")]
    pub cookies_from_browser: Option<String>,

    #[command(flatten)]
    pub budget: BudgetArg,

    /// Passed on to yt-dlp
    #[arg(last = true)]
    pub yt_dlp_args: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Reply {
    pub path: PathBuf,
    pub cached: bool,
    pub title: String,
    pub duration: Option<f64>,
    pub chapters: Vec<Chapter>,
    pub subtitles: Vec<Captions>,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn run(ctx: &Context, request: Request) -> Result<Outcome<Reply>> {
    let ctx = &ctx.with_budget(request.budget.seconds);
    let given = request.url.as_deref().or(request.video.as_deref());
    let Source::Url(url) = Source::parse(given.unwrap_or_default())? else {
        return Err(Error::usage(
            "that is not an http(s) URL",
            "Start it with https://. A local file needs no download: give its path to the other \
             commands.",
        ));
    };
    Outcome::of(ctx, fetch(ctx, &url, &request), &again(&url, &request))
}

fn fetch(ctx: &Context, url: &str, request: &Request) -> Result<Reply> {
    let options = Options {
        cookies: request.cookies.clone(),
        cookies_from_browser: request.cookies_from_browser.clone(),
        yt_dlp_args: request.yt_dlp_args.clone(),
    };
    if options.cuts_the_video() {
        ctx.warn("parts of the video are left out, so the site's captions and chapters are too");
    }
    let download = Download::of_url(ctx, url, options)?;
    let mut path = match request.audio_only {
        true => download.audio(ctx)?,
        false => download.video(ctx, request.max_height)?,
    };
    let cached = !download.used_network();
    let page = download.page(ctx)?;
    if let Some(place) = page.place_in_list {
        let next = place + 1;
        ctx.warn(format!(
            "this is video {place} of several at that URL; `-- -I {next}` gets the next"
        ));
    }
    let mut captions = download.captions(ctx, request.language.as_deref())?;
    if let (None, Some(language)) = (&captions, &request.language) {
        ctx.warn(format!("no captions in {language} were found"));
    }
    if let Some(folder) = &request.output_dir {
        path = download.export(ctx, &path, captions.as_mut(), folder)?;
    }
    let (duration, chapters) = match page.duration {
        Some(seconds) => (Some(seconds), page.chapters),
        None => measure(ctx, &path, page.chapters)?,
    };
    let chapters = chapters_that_fit(ctx, chapters);
    Ok(Reply {
        path,
        cached,
        title: page.title,
        duration,
        chapters,
        subtitles: captions.into_iter().collect(),
        completion: Completion::whole(ctx),
    })
}

/// A direct link says nothing about its file, so the file itself is asked.
fn measure(
    ctx: &Context,
    path: &Path,
    listed: Vec<Chapter>,
) -> Result<(Option<f64>, Vec<Chapter>)> {
    match Media::open(ctx, path) {
        Ok(media) if listed.is_empty() => Ok((Some(media.meta().duration), media.probe.chapters)),
        Ok(media) => Ok((Some(media.meta().duration), listed)),
        Err(error) if error.is_out_of_budget() => Err(error),
        Err(error) => {
            ctx.warn(format!(
                "the file was fetched but cannot be measured: {error}"
            ));
            Ok((None, listed))
        }
    }
}

fn chapters_that_fit(ctx: &Context, mut chapters: Vec<Chapter>) -> Vec<Chapter> {
    let kept = fitting(chapters.iter().map(json_chars), MAX_REPLY_CHARS / 2);
    if kept < chapters.len() {
        ctx.warn(format!(
            "only the first {kept} of {} chapters are listed; videoarm-info has the rest",
            chapters.len()
        ));
    }
    chapters.truncate(kept);
    chapters
}

fn again(url: &str, request: &Request) -> CommandLine {
    let max_height = Some(request.max_height).filter(|&height| height != DEFAULT_MAX_HEIGHT);
    let line = CommandLine::new("videoarm-download")
        .arg(url)
        .path_flag("--output-dir", request.output_dir.as_deref())
        .optional_flag("--max-height", max_height)
        .switch("--audio-only", request.audio_only)
        .optional_flag("--language", request.language.as_ref())
        .path_flag("--cookies", request.cookies.as_deref())
        .optional_flag(
            "--cookies-from-browser",
            request.cookies_from_browser.as_ref(),
        );
    let line = request.budget.add_to(line);
    let line = line.switch("--", !request.yt_dlp_args.is_empty());
    request.yt_dlp_args.iter().fold(line, CommandLine::arg)
}

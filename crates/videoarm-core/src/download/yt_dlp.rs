//! Runs yt-dlp. The user's own configuration is read, since people keep proxies and cookies
//! there, but the settings in it that would spoil a cached file are overridden.

use std::ffi::OsString;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::time::Instant;

use tempfile::TempPath;
use url::Url;

use super::confined::Confined;
use super::installed::{ALLOW_NODE, YtDlpVersion};
use super::options::{DEFAULT_MAX_HEIGHT, Options};
use super::store::Content;
use super::{failure, notices, page};
use crate::system::files::{Access, partial_file, read_limited};
use crate::system::process::{Launch, Process};
use crate::system::{Context, IoContext, Message, Program, Result, Settings, interrupt};

const MAX_COOKIE_BYTES: u64 = 16 << 20;
const MAX_LINE_BYTES: u64 = 64 << 20;

/// These come before the user's arguments, which may override them.
const DEFAULTS: [&str; 16] = [
    // Alone, --no-playlist still takes every video of a page.
    "--no-playlist",
    "--playlist-items=1",
    "--socket-timeout=20",
    "--retries=3",
    "--concurrent-fragments=4",
    // By default a fragment that fails is skipped, which leaves a hole and shifts every time.
    "--abort-on-unavailable-fragments",
    "--no-match-filters",
    "--no-wait-for-video",
    "--no-exec",
    "--no-sponsorblock",
    "--no-remove-chapters",
    "--no-split-chapters",
    "--no-write-auto-subs",
    "--no-embed-subs",
    "--no-embed-thumbnail",
    "--no-write-thumbnail",
];

/// No flag undoes an `-x` in the user's configuration, but a rule that fits no file makes it idle.
const KEEP_THE_PICTURES: &str = "--audio-format=none>mp3";

/// Many extractors look for captions only if some are to be written. This has none written.
const LIST_CAPTIONS: [&str; 2] = ["--write-subs", "--sub-langs=-all"];

/// TikTok's only format without pictures, `audio`, is the post's music and not its sound.
const SOUND_FORMATS: &str = "ba[format_id!=audio]/b/ba/bv*";
/// TikTok's formats without sound are left out, as they would be joined with that music.
const VIDEO_FORMATS: &str = "bv*[url!*=?media-video-hvc1]+ba/b";

/// These come after the user's arguments: resuming and caching depend on them.
const FIXED: [&str; 10] = [
    "--part",
    "--continue",
    "--keep-fragments",
    "--no-force-overwrites",
    "--no-download-archive",
    "--no-batch-file",
    "--no-write-info-json",
    "--abort-on-error",
    "--quiet",
    // Parts of different formats must never be joined.
    "--output=media.%(format_id).40s.%(ext)s",
];

pub(super) struct Run<'a> {
    pub(crate) url: &'a str,
    pub(crate) options: &'a Options,
    /// From an earlier run. Given back to yt-dlp, it stands in for the URL.
    pub(crate) description: Option<&'a str>,
    pub(crate) lists_captions: bool,
}

pub(super) struct Running<'a> {
    run: &'a Run<'a>,
    stdout: BufReader<Process>,
    confined: Confined,
    _private_files: Vec<(TempPath, interrupt::Guard)>,
}

impl Run<'_> {
    /// yt-dlp's JSON about the video, with nothing downloaded, and its warnings that matter.
    pub(crate) fn describe(&self, ctx: &Context, folder: &Path) -> Result<(String, Vec<Message>)> {
        ctx.progress.update("looking up the video", None);
        let args = ["--dump-json", "--simulate"];
        let mut running = self.start(ctx, &Content::Audio, folder, &args, None)?;
        let description = running.next_object();
        let notices = running.finish(ctx)?;
        let description = description.ok_or_else(|| page::no_video(self.url))?;
        Ok((description, notices))
    }

    /// `folder` is private, and gets everything that the run writes.
    pub(crate) fn start(
        &self,
        ctx: &Context,
        wanted: &Content,
        folder: &Path,
        args: &[&str],
        deadline: Option<Instant>,
    ) -> Result<Running<'_>> {
        let mut launch = Launch::new(Program::YtDlp)
            .until(deadline)
            .args(DEFAULTS)
            .args(match self.lists_captions {
                true => &LIST_CAPTIONS[..],
                false => &["--no-write-subs"],
            })
            .args(format_args(wanted))
            .args(settings_args(&ctx.settings, self.url));
        if !self.options.chooses_the_file() {
            launch = launch.arg(KEEP_THE_PICTURES);
        }
        let confined = Confined::start(ctx, self.options)?;
        launch = confined.apply(launch);
        // yt-dlp rewrites its cookie file on exit, so it gets a copy.
        let cookies = self.options.cookies.as_deref();
        let cookies = cookies.map(|file| read_limited(file, MAX_COOKIE_BYTES, "cookie file"));
        let options = Some(confined.private_options.as_bytes()).filter(|text| !text.is_empty());
        let mut private_files = Vec::new();
        for (flag, bytes) in [
            ("--cookies", cookies.transpose()?.as_deref()),
            ("--config-locations", options),
        ] {
            if let Some(file) = bytes.map(|bytes| private_file(bytes, folder)).transpose()? {
                launch = launch.arg(flag).arg(&file.0);
                private_files.push(file);
            }
        }
        if let Some(browser) = &self.options.cookies_from_browser {
            launch = launch.arg(format!("--cookies-from-browser={browser}"));
        }
        for (arg, value) in self.options.args_with_values() {
            launch = match value {
                Some(_) => launch.secret_arg(arg),
                None => launch.arg(arg),
            };
        }
        for kind in ["home:", "temp:", "subtitle:"] {
            let mut place = OsString::from(kind);
            place.push(folder);
            launch = launch.arg("--paths").arg(place);
        }
        launch = launch.args(FIXED).args(args);
        launch = match self.description {
            Some(_) => launch.args(["--load-info-json", "-"]).piped_stdin(),
            None => launch.args(["--", self.url]),
        };

        let mut process = launch.spawn(ctx)?;
        process.send_input(self.description.unwrap_or_default().into());
        Ok(Running {
            run: self,
            stdout: BufReader::new(process),
            confined,
            _private_files: private_files,
        })
    }
}

/// A file that only the user can read, and that is removed also after a signal.
fn private_file(bytes: &[u8], folder: &Path) -> Result<(TempPath, interrupt::Guard)> {
    let (mut file, guard) = partial_file(folder, Access::Private).cannot("write in", folder)?;
    file.write_all(bytes).cannot("write in", folder)?;
    Ok((file.into_temp_path(), guard))
}

impl Running<'_> {
    /// The next whole line of JSON on stdout. The user's settings may print other lines.
    pub(crate) fn next_object(&mut self) -> Option<String> {
        loop {
            let mut line = Vec::new();
            let mut limited = (&mut self.stdout).take(MAX_LINE_BYTES);
            if limited.read_until(b'\n', &mut line).ok()? == 0 {
                return None;
            }
            if line.starts_with(b"{") && line.ends_with(b"\n") {
                return Some(String::from_utf8_lossy(&line).into_owned());
            }
        }
    }

    /// Waits for yt-dlp, and returns those of its warnings that say that something is missing.
    pub(crate) fn finish(self, ctx: &Context) -> Result<Vec<Message>> {
        let exit = self.stdout.into_inner().wait()?;
        let Run { url, options, .. } = self.run;
        if exit.status.success() {
            return Ok(notices::in_stderr(&exit.stderr_tail, url, options));
        }
        let installed = || YtDlpVersion::installed(ctx).ok();
        let error = failure::explain(&exit.stderr_tail, url, options, installed);
        Err(self.confined.explain(error, &exit.stderr_tail))
    }
}

fn format_args(wanted: &Content) -> [String; 2] {
    // Language sorts first, or a dub can win. `res` is the shorter side. H.264 decodes fastest.
    let video_order = |height| format!("lang,res:{height},vcodec:h264,acodec:aac");
    let (formats, order) = match wanted {
        Content::Video { max_height } => (VIDEO_FORMATS, video_order(*max_height)),
        Content::Whole => (VIDEO_FORMATS, video_order(DEFAULT_MAX_HEIGHT)),
        Content::Audio | Content::Captions(_) => (SOUND_FORMATS, "lang,res:360".to_owned()),
    };
    [
        format!("--format={formats}"),
        format!("--format-sort={order}"),
    ]
}

fn settings_args(settings: &Settings, url: &str) -> Vec<OsString> {
    let mut args = Vec::new();
    let ffmpeg = settings.executable(Program::Ffmpeg);
    if ffmpeg.is_file() && ffmpeg != Path::new(Program::Ffmpeg.name()) {
        args.extend(["--ffmpeg-location".into(), ffmpeg.into()]);
    }
    // Otherwise yt-dlp trusts only the certificates that it came with.
    if settings.has_own_certificates {
        args.push("--compat-options=no-certifi".into());
    }
    // A yt-dlp too old for this flag is too old for YouTube too.
    if is_youtube(url) {
        args.push(ALLOW_NODE.into());
    }
    args
}

fn is_youtube(url: &str) -> bool {
    let url = Url::parse(url).ok();
    let host = url.as_ref().and_then(Url::domain).unwrap_or_default();
    let host = format!(".{host}");
    let domains = [".youtube.com", ".youtu.be", ".youtube-nocookie.com"];
    domains.iter().any(|domain| host.ends_with(domain))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn youtube_is_known_by_its_host() {
        assert!(is_youtube("https://youtu.be/x") && is_youtube("https://m.YouTube.com?v=x"));
        assert!(is_youtube("https://me:pw@youtube.com:443/watch?v=x"));
        assert!(!is_youtube("https://notyoutube.com/x") && !is_youtube("http://a.test/youtu.be"));
    }
}

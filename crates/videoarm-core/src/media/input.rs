//! Hands a user's file to ffmpeg or ffprobe so that nothing else gets opened.

use std::ffi::{OsStr, OsString};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use super::recognize;
use crate::message;
use crate::system::process::Launch;
use crate::system::{Code, Error, IoContext, Message, Program, Result, near_names};

/// Formats that hold their own media. Playlists and scripts (hls, concat, dash) are left out:
/// one named `.mp4` would open other files.
const SELF_CONTAINED_FORMATS: &str = "mov,matroska,mpegts,avi,flv,live_flv,mpeg,asf,ogg,mxf,nut,\
    rm,wtv,dv,gif,apng,ivf,h264,hevc,vvc,obu,av1,m4v,mpegvideo,vc1,mjpeg,yuv4mpegpipe,png_pipe,webp_anim,\
    wav,w64,mp3,aac,loas,flac,ac3,eac3,dts,truehd,aiff,caf,amr,ape,wv,tta,au";

const PICTURE_ENDINGS: &str = "png jpg jpeg webp bmp tif tiff exr dpx";
const SEQUENCE_HINT: &str = "Make a video of it first, as with \
    `ffmpeg -framerate 25 -i frame%04d.png frames.mp4`.";

/// `ffmpeg … INPUT_OPTIONS -i FILE`, logging errors only. Add the output's arguments.
pub(crate) fn ffmpeg(
    path: &Path,
    input_options: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Launch {
    with_file(quiet_ffmpeg().args(input_options), path)
}

pub(crate) fn quiet_ffmpeg() -> Launch {
    Launch::new(Program::Ffmpeg).args(["-nostdin", "-v", "error"])
}

pub(crate) fn ffprobe(path: &Path) -> Launch {
    with_file(Launch::new(Program::Ffprobe).args(["-v", "error"]), path)
}

fn with_file(launch: Launch, path: &Path) -> Launch {
    launch
        .args(["-protocol_whitelist", "file"])
        .args(["-format_whitelist", SELF_CONTAINED_FORMATS])
        .built(|command| command.input(file_url(path)))
}

/// The path as ffmpeg takes it. Without the prefix, a colon in it would name a protocol.
pub(crate) fn file_url(path: &Path) -> OsString {
    OsString::from_iter(["file:".as_ref(), path.as_os_str()])
}

/// An absolute path to `path` that other programs can open too.
pub(super) fn usable_file(path: &Path) -> Result<PathBuf> {
    let mut path = std::path::absolute(path).cannot("use the path", path)?;
    check_is_file(&path)?;
    // ffmpeg would resolve these paths to its own file descriptors.
    if ["/dev/stdin", "/dev/fd", "/proc/self"]
        .iter()
        .any(|own| path.starts_with(own))
    {
        path = path.canonicalize().cannot("open", &path)?;
    }
    Ok(path)
}

fn check_is_file(path: &Path) -> Result<()> {
    let metadata = match std::fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            return Err(explain_absence(path, &error));
        }
        metadata => metadata.cannot("open", path)?,
    };
    let (what, hint) = if metadata.is_dir() && holds_pictures(path) {
        (
            "is a folder of pictures, and an image sequence is not read",
            SEQUENCE_HINT,
        )
    } else if metadata.is_dir() {
        ("is a folder", "Name one video file inside it.")
    } else if !metadata.is_file() {
        ("is a pipe or a device", "Save the video to a file first.")
    } else if metadata.len() == 0 {
        ("is empty", "Copy or download it again.")
    } else {
        return Ok(());
    };
    Err(unreadable(path, what, hint))
}

fn explain_absence(path: &Path, cause: &std::io::Error) -> Error {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_number_pattern =
        |after: &str| after.trim_start_matches(char::is_numeric).starts_with('d');
    if is_picture(path) && (name.contains('*') || name.split('%').skip(1).any(is_number_pattern)) {
        return unreadable(
            path,
            "names an image sequence, which is not read",
            SEQUENCE_HINT,
        );
    }
    let mut error = Error::io("open", path, cause);
    if let Some(nearest) = near_names::nearest(path).filter(|nearest| nearest.is_file()) {
        error.hint = message!("Did you mean {}?", nearest.display());
    }
    error
}

fn is_picture(path: &Path) -> bool {
    recognize::ends_in(path, PICTURE_ENDINGS)
}

/// Whether most of the folder's first entries are pictures.
fn holds_pictures(folder: &Path) -> bool {
    const SAMPLE: usize = 20;
    let entries = folder.read_dir().into_iter().flatten().flatten();
    let sample: Vec<_> = (entries.take(SAMPLE).map(|entry| is_picture(&entry.path()))).collect();
    2 * sample.iter().filter(|&&is_picture| is_picture).count() > sample.len()
}

pub(super) fn unreadable(path: &Path, what: &str, hint: impl Into<Message>) -> Error {
    Error::new(
        Code::UnreadableMedia,
        format!("{} {what}", path.display()),
        hint,
    )
}

/// Recognises asciinema's three versions, `script`, Terminalizer and ttyrec. `text` is the file's
/// start in lower case.
fn is_terminal_recording(path: &Path, text: &str) -> bool {
    let has_key = |key: &str| text.contains(&format!("\"{key}\""));
    let is_asciicast =
        has_key("version") && (has_key("term") || has_key("width") && has_key("height"));
    (text.starts_with('{') && is_asciicast && (text.contains("\n[") || has_key("stdout")))
        || text.starts_with("script started on")
        || text.starts_with("# the configurations that used for the recording")
        || recognize::ends_in(path, "cast asciicast ttyrec")
}

/// Guesses why ffprobe refused a file.
pub(super) fn explain_refusal(path: &Path, stderr: &str) -> Error {
    const WEBP_ANIMATION: u8 = 0x02;
    let start = recognize::first_bytes(path, 1024).unwrap_or_default();
    let text = String::from_utf8_lossy(&start).to_ascii_lowercase();
    let text = text.trim_start_matches('\u{feff}').trim_start();
    let (what, hint) = if text.contains("<html") || text.starts_with("<!doctype html") {
        (
            "is a web page, not a video",
            message!(
                "The download probably saved a login or error page. Give the URL to <@download>."
            ),
        )
    } else if text.starts_with("version https://git-lfs") {
        (
            "is a Git LFS pointer, not a video",
            "Run `git lfs pull`.".into(),
        )
    } else if is_terminal_recording(path, text) {
        (
            "is a terminal recording, not a video",
            "It holds the session's text, so read the file itself, or replay it with the program that made it.".into(),
        )
    } else if start.get(8..16) == Some(b"WEBPVP8X")
        && start
            .get(20)
            .is_some_and(|flags| flags & WEBP_ANIMATION != 0)
    {
        (
            "is an animated WebP, which this ffmpeg cannot decode",
            "Install ffmpeg 9 or later, or convert it, as with `magick IN.webp OUT.gif`.".into(),
        )
    } else if stderr.contains("not on whitelist") || text.starts_with("#extm3u") {
        (
            "is a playlist, a picture or another kind of file that holds no video itself",
            message!("Name the video file, or give a playlist's URL to <@download>."),
        )
    } else if stderr.contains("moov atom not found") && start.get(4..8) == Some(b"ftyp") {
        (
            "is an MP4 without its index (moov): the recording or download was not finished",
            "Let it finish, or get the file again.".into(),
        )
    } else {
        let reason = stderr
            .lines()
            .last()
            .and_then(|line| line.rsplit(": ").next());
        let what = format!(
            "is not a video or audio file ({})",
            reason.unwrap_or("no reason given")
        );
        return unreadable(path, &what, "Check that it plays in a video player.");
    };
    unreadable(path, what, hint)
}

//! The outside programs: where each is found and how it is installed.

use super::message::Message;
use crate::message;
use std::env::consts::EXE_SUFFIX;
use std::path::PathBuf;

pub(crate) const YT_DLP_FROM_PYPI: &str = "pipx install --force 'yt-dlp[default,curl-cffi]'";

/// A program that is run as a child.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    /// Decodes and encodes pictures, sound and subtitles.
    Ffmpeg,
    /// Lists a file's streams and packets. It comes with ffmpeg.
    Ffprobe,
    /// Downloads videos and captions from URLs.
    YtDlp,
    /// Reads the text on screen (OCR).
    Tesseract,
}

impl Program {
    pub(super) const ALL: [Self; 4] = [Self::Ffmpeg, Self::Ffprobe, Self::YtDlp, Self::Tesseract];

    /// The program's name, as it is typed in a shell.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ffmpeg => "ffmpeg",
            Self::Ffprobe => "ffprobe",
            Self::YtDlp => "yt-dlp",
            Self::Tesseract => "tesseract",
        }
    }

    /// The environment variable that names another copy of the program.
    pub fn variable(self) -> &'static str {
        match self {
            Self::Ffmpeg => "VIDEOARM_FFMPEG",
            Self::Ffprobe => "VIDEOARM_FFPROBE",
            Self::YtDlp => "VIDEOARM_YT_DLP",
            Self::Tesseract => "VIDEOARM_TESSERACT",
        }
    }

    pub(super) fn is_part_of_ffmpeg(self) -> bool {
        matches!(self, Self::Ffmpeg | Self::Ffprobe)
    }

    /// A copy in the folder of the running binary, as in a bundle that ships both.
    pub fn beside_our_binaries(self) -> Option<PathBuf> {
        let path = match self {
            Self::Ffmpeg => ffmpeg_sidecar::paths::sidecar_path(),
            Self::Ffprobe => ffmpeg_sidecar::ffprobe::ffprobe_sidecar_path(),
            // The wheel gives its yt-dlp this name, so that pipx and uv put it beside the commands.
            Self::YtDlp => std::env::current_exe()
                .map(|this| this.with_file_name(format!("videoarm-yt-dlp{EXE_SUFFIX}")))
                .map_err(Into::into),
            Self::Tesseract => return None,
        };
        path.ok().filter(|path| path.is_file())
    }

    /// Completes "Install it with …": each command that does so here, in backticks.
    pub fn ways_to_install(self) -> Message {
        if self == Self::YtDlp && self.beside_our_binaries().is_some() {
            return "`uv tool upgrade videoarm` or `pipx runpip videoarm install --upgrade yt-dlp`"
                .into();
        }
        let command = self.install_command();
        match self.is_part_of_ffmpeg() && ffmpeg_archive_url().is_some() {
            true => message!("`<@setup> ffmpeg` (for this user) or `{}`", command),
            false => message!("`{}`", command),
        }
    }

    /// The package manager's command that installs the program on this platform.
    pub fn install_command(self) -> &'static str {
        let [linux, macos, windows] = match self {
            Self::Ffmpeg | Self::Ffprobe => [
                "sudo apt-get install ffmpeg",
                "brew install ffmpeg",
                "winget install Gyan.FFmpeg",
            ],
            // Distributions ship a yt-dlp too old for most sites.
            Self::YtDlp => [
                YT_DLP_FROM_PYPI,
                "brew install yt-dlp",
                "winget install yt-dlp.yt-dlp",
            ],
            Self::Tesseract => [
                "sudo apt-get install tesseract-ocr",
                "brew install tesseract",
                "winget install UB-Mannheim.TesseractOCR",
            ],
        };
        match std::env::consts::OS {
            "macos" => macos,
            "windows" => windows,
            _ => linux,
        }
    }
}

/// The archive with both ffmpeg and ffprobe that ffmpeg-sidecar knows for this platform.
pub fn ffmpeg_archive_url() -> Option<&'static str> {
    // Its archives for macOS hold ffmpeg alone.
    let url = ffmpeg_sidecar::download::ffmpeg_download_url().ok();
    url.filter(|_| !cfg!(target_os = "macos"))
}

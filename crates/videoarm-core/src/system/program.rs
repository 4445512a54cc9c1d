//! The outside programs: where each is found and how it is installed.

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Ffmpeg,
    Ffprobe,
    YtDlp,
    Tesseract,
}

impl Program {
    pub const ALL: [Self; 4] = [Self::Ffmpeg, Self::Ffprobe, Self::YtDlp, Self::Tesseract];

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

    /// The command that installs the program on this platform.
    pub fn install_command(self) -> &'static str {
        let [linux, macos, windows] = match self {
            Self::Ffmpeg | Self::Ffprobe => [
                "sudo apt-get install ffmpeg",
                "brew install ffmpeg",
                "winget install Gyan.FFmpeg",
            ],
            // Distributions ship a yt-dlp too old for most sites.
            Self::YtDlp => [
                "pipx install --force 'yt-dlp[default]'",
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

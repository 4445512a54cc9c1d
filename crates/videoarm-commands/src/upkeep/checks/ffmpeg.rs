//! Checks of ffmpeg and ffprobe, on pictures that they make themselves.

use ffmpeg_sidecar::command::FfmpegCommand;
use ffmpeg_sidecar::log_parser::try_parse_version;

use super::programs::{install_hint, output_of, text_of, with_install_hint};
use super::verdict::Diagnosis;
use crate::session::Session;
use videoarm_core::system::process::Launch;
use videoarm_core::system::{Context, Message, Program, Result};

const OLDEST: (u32, u32) = (4, 4);
const ORANGE: &str = "color=0xff8000:s=64x48:r=10:d=0.5";

/// Each codec with the decoders that need no special hardware.
const CODECS: [(&str, &[&str]); 5] = [
    ("H.264", &["h264"]),
    ("HEVC", &["hevc"]),
    ("VP8", &["vp8"]),
    ("VP9", &["vp9"]),
    ("AV1", &["libdav1d", "libaom-av1"]),
];

fn quiet_ffmpeg() -> Launch {
    Launch::new(Program::Ffmpeg).args(["-v", "error"])
}

fn orange_clip() -> Launch {
    quiet_ffmpeg().built(|ffmpeg| ffmpeg.format("lavfi").input(ORANGE))
}

/// Three bytes of RGB for each frame, on stdout.
fn as_one_pixel(ffmpeg: &mut FfmpegCommand) -> &mut FfmpegCommand {
    ffmpeg.size(1, 1).rawvideo()
}

/// Encodes five frames, decodes them again, and looks at their colour.
pub(super) fn round_trip(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    with_version(ctx, Program::Ffmpeg, || {
        let encoder = orange_clip().built(|f| f.codec_video("mpeg4").format("nut").pipe_stdout());
        let clip = output_of(ctx, encoder)?;
        let launch = quiet_ffmpeg().built(|f| as_one_pixel(f.format("nut").input("pipe:0")));
        let mut decoder = launch.piped_stdin().spawn(ctx)?;
        decoder.send_input(clip);
        let (pixels, exit) = decoder.read_all()?;
        exit.check()
            .map_err(|error| with_install_hint(ctx, Program::Ffmpeg, error))?;
        let is_orange = |pixel: &[u8]| matches!(pixel, [235..=255, 108..=148, 0..=20]);
        Ok(pixels.len() == 5 * 3 && pixels.chunks(3).all(is_orange))
    })
}

pub(super) fn probe(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    with_version(ctx, Program::Ffprobe, || {
        let args =
            format!("-v error -f lavfi -i {ORANGE} -show_entries stream=width,height -of csv=p=0");
        Ok(text_of(ctx, Program::Ffprobe, &args)?.starts_with("64,48"))
    })
}

fn with_version(
    ctx: &Context,
    program: Program,
    works: impl FnOnce() -> Result<bool>,
) -> Result<Diagnosis> {
    let banner = text_of(ctx, program, "-version")?;
    // The parser knows only ffmpeg's banner, from which ffprobe's differs in its first word.
    let version = try_parse_version(&banner.replacen(program.name(), "ffmpeg", 1));
    let version = version.unwrap_or_else(|| "unknown".into());
    let finding = if release_of(&version).is_some_and(|release| release < OLDEST) {
        let detail = format!("older than {}.{}", OLDEST.0, OLDEST.1);
        Diagnosis::bad(detail, install_hint(ctx, program))
    } else if works()? {
        // Where it is not the one on PATH, the user may not know which copy this is.
        let path = ctx.settings.executable(program);
        match path.is_absolute() {
            true => Diagnosis::good(format!("read a test clip correctly ({})", path.display())),
            false => Diagnosis::good("read a test clip correctly"),
        }
    } else {
        Diagnosis::bad("misread a test clip", install_hint(ctx, program))
    };
    Ok(finding.of_version(version))
}

/// `None` for a build from git, whose name has no release in it.
fn release_of(version: &str) -> Option<(u32, u32)> {
    let (major, rest) = version.trim_start_matches('n').split_once('.')?;
    let minor = rest.split(|c: char| !c.is_ascii_digit()).next()?;
    Some((major.parse().ok()?, minor.parse().ok()?))
}

pub(super) fn decoders(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let table = text_of(ctx, Program::Ffmpeg, "-v error -decoders")?;
    let names = table
        .lines()
        .filter_map(|row| row.split_whitespace().nth(1));
    let names: Vec<_> = names.collect();
    let lacking = CODECS
        .iter()
        .filter(|(_, decoders)| !decoders.iter().any(|d| names.contains(d)));
    let lacking: Vec<_> = lacking.map(|(codec, _)| *codec).collect();
    Ok(match lacking.is_empty() {
        true => Diagnosis::good(CODECS.map(|(codec, _)| codec).join(", ")),
        false => Diagnosis::bad(
            format!("cannot decode {}", lacking.join(", ")),
            full_build_hint(ctx),
        ),
    })
}

/// The curve is our own, so ffmpeg has only to deliver the 16 bits that it takes.
pub(super) fn tone_mapping(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let filters = "format=yuv420p10le,scale=in_color_matrix=bt2020,format=gbrp16le,format=rgb48le";
    output_of(
        ctx,
        orange_clip().built(|f| as_one_pixel(f.args(["-vf", filters]))),
    )?;
    Ok(Diagnosis::good("HDR video gets its true colours"))
}

fn full_build_hint(ctx: &Context) -> Message {
    match std::env::consts::OS {
        "macos" => "Install a full build with `brew install ffmpeg-full`, and set VIDEOARM_FFMPEG \
                    to $(brew --prefix ffmpeg-full)/bin/ffmpeg."
            .into(),
        _ => install_hint(ctx, Program::Ffmpeg),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn releases_are_read_as_distributions_name_them() {
        assert_eq!(release_of("4.4.2-0ubuntu0.22.04.1"), Some((4, 4)));
        assert_eq!(release_of("n7.1"), Some((7, 1)));
        assert_eq!(release_of("10.0-full_build-www.gyan.dev"), Some((10, 0)));
        assert_eq!(release_of("N-112345-gabcdef"), None);
        assert_eq!(
            release_of("2024-05-01-git-abc-full_build-www.gyan.dev"),
            None
        );
    }
}

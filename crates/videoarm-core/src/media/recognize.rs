//! Tells video and audio files from the others in a folder, without starting a program.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use infer::MatcherType;

const MEDIA_ENDINGS: &str = "3g2 3gp 264 265 aac ac3 aif aiff amr ape apng asf au av1 avi caf divx \
    dts dv eac3 f4v flac flv gif h264 h265 hevc ivf m2t m2ts m2v m4a m4b m4v mjpeg mka mkv mov mp2 \
    mp3 mp4 mpeg mpg mxf nut obu oga ogg ogv opus qt rm rmvb tta vob w64 wav weba webm wma wmv wtv \
    wv y4m";
/// These endings are used both for MPEG transport streams and for TypeScript.
const SHARED_ENDINGS: &str = "ts mts";
/// Many files with these endings lie beside videos, and none is worth opening.
const OTHER_ENDINGS: &str = "ass jpeg jpg json md nfo png srt ssa txt vtt xml";
const START_BYTES: u64 = 512;

/// Whether the name has one of `endings`, which are separated by spaces.
pub(crate) fn ends_in(path: &Path, endings: &str) -> bool {
    let ending = path.extension().unwrap_or_default();
    (endings.split(' ')).any(|one| ending.eq_ignore_ascii_case(one))
}

/// Whether the name alone says that it is video or sound.
pub fn has_media_ending(path: &Path) -> bool {
    ends_in(path, MEDIA_ENDINGS)
}

/// Whether a file is meant to be video or sound, by its name or else by its first bytes. It may
/// still be broken.
pub fn is_media(path: &Path) -> bool {
    if has_media_ending(path) {
        return true;
    }
    // Opening a pipe would wait for a writer.
    if ends_in(path, OTHER_ENDINGS) || !path.is_file() {
        return false;
    }
    let start = first_bytes(path, START_BYTES);
    match ends_in(path, SHARED_ENDINGS) {
        true => start.is_none_or(|start| is_binary(&start)),
        false => start.is_some_and(|start| has_media_signature(&start)),
    }
}

/// Up to `count` bytes from the start of a file. `None` if it cannot be read.
pub(super) fn first_bytes(path: &Path, count: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(count).read_to_end(&mut bytes));
    read.is_ok().then_some(bytes)
}

/// Whether a file that begins with `start` holds video, sound or an animation, whatever its name.
pub(crate) fn holds_media(path: &Path, start: &[u8]) -> bool {
    const TRANSPORT_PACKET_BYTES: usize = 188;
    let is_transport_stream = (0..3).all(|n| start.get(n * TRANSPORT_PACKET_BYTES) == Some(&0x47));
    let has_chunk = |name: &[u8]| start.windows(4).take(64).any(|found| found == name);
    let is_animation = infer::image::is_gif(start) || has_chunk(b"acTL") || has_chunk(b"ANIM");
    let is_named_so = has_media_ending(path) || ends_in(path, SHARED_ENDINGS);
    is_binary(start)
        && (is_named_so || has_media_signature(start) || is_transport_stream || is_animation)
}

fn is_binary(bytes: &[u8]) -> bool {
    (bytes.iter()).any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
}

fn has_media_signature(start: &[u8]) -> bool {
    let kind = infer::get(start).map(|kind| kind.matcher_type());
    matches!(kind, Some(MatcherType::Video | MatcherType::Audio))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_decides_and_else_the_first_bytes() {
        let folder = tempfile::tempdir().unwrap();
        let mp4 = b"\0\0\0\x20ftypisom\0\0\x02\0isomiso2avc1mp41".as_slice();
        for (name, bytes, expected) in [
            ("broken.MP4", b"text".as_slice(), true),
            ("recording", mp4, true),
            ("recording.bin", mp4, true),
            ("Makefile", b"all:\n", false),
            ("app.ts", b"Grid.draw();\r\n", false),
            ("capture.ts", b"\x47\x40\x11\x10\0", true),
        ] {
            let path = folder.path().join(name);
            std::fs::write(&path, bytes).unwrap();
            assert_eq!(is_media(&path), expected, "{name}");
        }
    }
}

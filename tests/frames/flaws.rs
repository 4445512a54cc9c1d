//! A local flaw has a local cost, and every label stays true.
//!
//! The truth here is each frame's own number, which is also its time in thirtieths of a second.

use serde_json::Value;

use super::{cells, ffmpeg_runs, make_numbered, number_shown, warnings};
use crate::support::{Sandbox, public_media, quoted};

const FRAMES: u64 = 600;
const H264: &str = "-c:v libx264 -preset veryfast -g 30 -sc_threshold 0 -bf 3 -b_strategy 0";
const HEVC: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=30:bframes=4";
const MPEG2: &str = "-c:v mpeg2video -g 15 -bf 2 -q:v 3";
/// Each pick of the test's own, around a flaw and far from it.
const PICKS: &str = "--frames 0,290,297,298,299,300,301,302,303,304,305,306,307,308,309,310,311,312,\
    313,314,315,316,329,330,331,450,599";

/// Checks the labels, and that ffmpeg was never given the file itself to seek in or to count.
fn assert_true_and_direct(sandbox: &Sandbox, file: &str) -> Value {
    let line = format!("videoarm-extract-frames {file} {PICKS}");
    let runs = ffmpeg_runs(sandbox, &line);
    assert!(
        matches!(&runs[..], [only] if only.contains("-i pipe:0")),
        "{file}: {runs:#?}"
    );
    let reply = sandbox.json(&line);
    assert_eq!(reply["meta"]["total_frames"], FRAMES, "{file}");
    for cell in cells(&reply) {
        assert_eq!(number_shown(&cell.picture), cell.frame, "{file}");
        let late = cell.time - cell.frame as f64 / 30.0;
        assert!(
            late.abs() < 0.002,
            "{file}: {} is {late} s late",
            cell.frame
        );
    }
    reply
}

/// Copies a transport stream, with the `n`-th video timestamp changed, or taken out for `None`.
fn restamp(sandbox: &Sandbox, from: &str, to: &str, change: impl Fn(u64, u64) -> Option<u64>) {
    let mut bytes = std::fs::read(sandbox.path(from)).unwrap();
    let headers = bytes.chunks_mut(188).filter_map(|packet| {
        let start = 4 + usize::from(packet[3] & 0x20 != 0) * (1 + usize::from(packet[4]));
        (packet[1] & 0x40 != 0 && packet[start..].starts_with(&[0, 0, 1, 0xe0]))
            .then(|| &mut packet[start..])
    });
    for (count, header) in (0..).zip(headers) {
        let bits = (header[9..14].iter()).fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let pts = (bits >> 33 & 7) << 30 | (bits >> 17 & 0x7fff) << 15 | bits >> 1 & 0x7fff;
        match change(count, pts) {
            Some(pts) => {
                let stamp = (pts >> 30) << 33 | (pts >> 15 & 0x7fff) << 17 | (pts & 0x7fff) << 1;
                let markers = bits & 0xf1_0001_0001;
                header[9..14].copy_from_slice(&(stamp | markers).to_be_bytes()[3..]);
            }
            None => {
                header[7] = 0;
                let end = 9 + usize::from(header[8]);
                header[9..end].fill(0xff);
            }
        }
    }
    std::fs::write(sandbox.path(to), bytes).unwrap();
}

/// Past the size up to which every packet's header is read. The padding takes no room on disk.
fn pad_mp4(sandbox: &Sandbox, file: &str) {
    const BYTES: u32 = 130 << 20;
    let mut bytes = std::fs::read(sandbox.path(file)).unwrap();
    let size = bytes.len() as u64 + u64::from(BYTES);
    bytes.extend([BYTES.to_be_bytes(), *b"free"].concat());
    std::fs::write(sandbox.path(file), bytes).unwrap();
    let file = std::fs::File::options()
        .write(true)
        .open(sandbox.path(file));
    file.unwrap().set_len(size).unwrap();
}

fn join(sandbox: &Sandbox, parts: &[&str], whole: &str) {
    let parts = parts
        .iter()
        .map(|part| std::fs::read(sandbox.path(part)).unwrap());
    std::fs::write(sandbox.path(whole), parts.collect::<Vec<_>>().concat()).unwrap();
}

#[test]
fn repeated_missing_and_stray_timestamps_in_a_transport_stream() {
    let sandbox = Sandbox::default();
    for (codec, encoder) in [("h264", H264), ("hevc", HEVC), ("mpeg2", MPEG2)] {
        make_numbered(&sandbox, FRAMES as u32, &format!("{encoder} steady.ts"));
        let file = format!("{codec}.ts");
        restamp(&sandbox, "steady.ts", &file, |count, pts| match count {
            303 => Some(pts + 3 * 3000),
            309 => Some(pts - 40 * 3000),
            315 => Some(pts + 5000 * 3000),
            325..335 => None,
            _ => Some(pts),
        });
        assert_eq!(warnings(&assert_true_and_direct(&sandbox, &file)), "");
    }
}

#[test]
fn repeated_and_stray_timestamps_in_mp4_and_matroska() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, FRAMES as u32, &format!("{H264} steady.mp4"));
    // A frame lasts 512 ticks there. The muxers take no timestamp that is before its packet's turn.
    let late = r"'setts=pts=PTS+512*(3*eq(N\,303)+eq(N\,308)+50*eq(N\,315))'";
    for (options, file) in [
        ("", "a.mp4"),
        ("", "large.mp4"),
        (
            "-movflags frag_keyframe+empty_moov+delay_moov",
            "fragments.mp4",
        ),
        ("", "a.mkv"),
    ] {
        let (from, to) = ("-i steady.mp4 -c copy", format!("{options} {file}"));
        sandbox.ffmpeg(&format!("{from} -bsf:v {late} flawed.mp4"));
        sandbox.ffmpeg(&format!("-i flawed.mp4 -c copy {to}"));
        if file == "large.mp4" {
            pad_mp4(&sandbox, file);
        }
        assert_eq!(warnings(&assert_true_and_direct(&sandbox, file)), "");
    }
}

#[test]
fn a_clock_that_starts_again() {
    let sandbox = Sandbox::default();
    let fragments = "-bf 0 -movflags frag_keyframe+empty_moov+default_base_moof+skip_trailer";
    for (options, ending) in [
        (H264.to_owned(), "ts"),
        (format!("{H264} -mpegts_m2ts_mode 1"), "m2ts"),
        (MPEG2.to_owned(), "mpg"),
        (format!("{MPEG2} -f vob"), "vob"),
        (H264.to_owned(), "mkv"),
        (format!("{H264} {fragments}"), "mp4"),
    ] {
        let [first, second, whole] = ["1", "2", "whole"].map(|name| format!("{name}.{ending}"));
        make_numbered(&sandbox, 305, &format!("{options} {first}"));
        let rest = "-vf trim=start_frame=305,setpts=PTS-STARTPTS";
        make_numbered(
            &sandbox,
            FRAMES as u32,
            &format!("{rest} {options} {second}"),
        );
        if ending == "mp4" {
            // As in a DASH stream, only the first part has a header.
            let bytes = std::fs::read(sandbox.path(&second)).unwrap();
            let fragment = bytes.windows(4).position(|kind| kind == b"moof").unwrap() - 4;
            std::fs::write(sandbox.path(&second), &bytes[fragment..]).unwrap();
        }
        join(&sandbox, &[&first, &second], &whole);
        let reply = assert_true_and_direct(&sandbox, &whole);
        assert!(warnings(&reply).contains("out of order"), "{reply}");
        assert!(!warnings(&reply).contains("damaged"), "{reply}");
    }
}

#[test]
fn a_raw_stream_needs_no_count() {
    let sandbox = Sandbox::default();
    for (encoder, file) in [(H264, "a.h264"), (HEVC, "a.hevc"), (MPEG2, "a.m2v")] {
        make_numbered(&sandbox, FRAMES as u32, &format!("{encoder} {file}"));
        assert_eq!(warnings(&assert_true_and_direct(&sandbox, file)), "");
    }
}

/// Too long to be decoded whole for the sake of a flaw. Its numbers start again every 300 frames.
pub fn make_long(sandbox: &Sandbox, encoder: &str, file: &str) -> u64 {
    let ending = file.rsplit('.').next().unwrap();
    let round = format!("round.{}", if ending == "ts" { "mp4" } else { ending });
    make_numbered(sandbox, 300, &format!("-s 640x360 {encoder} {round}"));
    sandbox.ffmpeg(&format!("-stream_loop 15 -i {round} -c copy {file}"));
    16 * 300
}

#[test]
fn only_the_damaged_stretch_of_a_long_file_is_decoded() {
    let sandbox = Sandbox::default();
    for file in ["a.mp4", "a.mkv", "a.ts", "large.mp4"] {
        let frames = make_long(&sandbox, H264, file);
        let mut bytes = std::fs::read(sandbox.path(file)).unwrap();
        let (start, length) = (bytes.len() * 4 / 10, bytes.len() / 100);
        bytes[start..start + length].fill(0);
        std::fs::write(sandbox.path(file), bytes).unwrap();
        if file == "large.mp4" {
            pad_mp4(&sandbox, file);
        }

        // The damage is at about 64 s, and the large file's is not seen until it is decoded.
        let near = format!("videoarm-extract-frames {file} --start 55 --end 85 --num-frames 30");
        let runs = ffmpeg_runs(&sandbox, &near);
        assert!(
            runs.iter().all(|run| run.contains("-i pipe:0")),
            "{runs:#?}"
        );
        let reply = sandbox.json(&format!(
            "videoarm-extract-frames {file} --times 5,50,90,155"
        ));
        assert!(warnings(&reply).contains("damaged"), "{file}: {reply}");
        let lost = frames - reply["meta"]["total_frames"].as_u64().unwrap();
        assert!((20..150).contains(&lost), "{file}: {lost}");
        for cell in cells(&reply) {
            let number = (cell.time * 30.0).round() as u64;
            assert_eq!(number_shown(&cell.picture), number % 300, "{file}");
            let lost_before = if cell.time > 85.0 { lost } else { 0 };
            assert_eq!(cell.frame + lost_before, number, "{file}");
        }
    }
}

/// Takes the two frames in each packet that has a hidden one apart.
#[test]
fn a_packet_that_shows_no_picture_is_no_frame() {
    let sandbox = Sandbox::default();
    let noisy = "-vf noise=alls=8:allf=t,format=yuv420p -g 60 -b:v 100k -lag-in-frames 16";
    for (encoder, split) in [
        (
            "libvpx-vp9 -auto-alt-ref 1 -cpu-used 5",
            "vp9_superframe_split",
        ),
        (*crate::support::AV1_ENCODER, "av1_frame_split"),
    ] {
        let encoder = format!("{noisy} -s 128x72 -c:v {encoder}");
        make_numbered(&sandbox, 70, &format!("{encoder} -pass 1 -f null -"));
        make_numbered(&sandbox, 70, &format!("{encoder} -pass 2 packed.webm"));
        // ffmpeg's muxers would pack VP9's frames together again.
        let split = format!("-c copy -bsf:v {split} -fflags -autobsf");
        sandbox.ffmpeg(&format!("-i packed.webm {split} split.webm"));
        let listing = sandbox.text("ffprobe -v error -show_entries packet=size -of csv split.webm");
        assert!(listing.lines().count() > 70, "{encoder}");

        let line = "videoarm-extract-frames split.webm --num-frames 70 --exact";
        let runs = ffmpeg_runs(&sandbox, line);
        assert!(matches!(&runs[..], [_]), "{encoder}: {runs:#?}");
        let reply = sandbox.json(line);
        assert_eq!(reply["meta"]["total_frames"], 70, "{encoder}");
        for cell in cells(&reply) {
            assert_eq!(number_shown(&cell.picture), cell.frame, "{encoder}");
        }
    }
}

#[test]
fn the_public_files_with_such_flaws() {
    let Some(media) = public_media("") else {
        return;
    };
    let sandbox = Sandbox::default();
    let hidden = quoted(&media.join("video/vp9_hidden_frames.webm"));
    let info = sandbox.json(&format!("videoarm-info {hidden}"));
    assert_eq!(
        (&info["total_frames"], &info["fps"]),
        (&72.into(), &23.976.into())
    );

    let repeated = quoted(&media.join("faults/repeated_timestamps.mp4"));
    let line = format!("videoarm-extract-frames {repeated} --frames 150,151,152,153,154,155,1799");
    assert_eq!(ffmpeg_runs(&sandbox, &line).len(), 1);
    for cell in cells(&sandbox.json(&line)) {
        assert_eq!(number_shown(&cell.picture), cell.frame);
    }
}

//! Bad input gets an error that names the cause.

use super::{cells, make_numbered, number_shown};
use crate::support::{Sandbox, quoted};

#[test]
fn files_that_are_no_video_are_named_for_what_they_are() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 60, "whole.mp4");
    make_numbered(&sandbox, 10, "secret.ts");
    let whole = std::fs::read(sandbox.path("whole.mp4")).unwrap();
    let hls = "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nsecret.ts\n#EXT-X-ENDLIST\n";
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (
            b"<!DOCTYPE html><html><body>Sign in</body></html>",
            "web page",
        ),
        (b"ffconcat version 1.0\nfile secret.ts\n", "playlist"),
        (hls.as_bytes(), "playlist"),
        (&whole[..whole.len() / 2], "not finished"),
        (&[7; 5000], "not a video"),
    ] {
        std::fs::write(sandbox.path("a.mp4"), bytes).unwrap();
        for command in ["videoarm-info", "videoarm-extract-frames"] {
            let error = sandbox.error(&format!("{command} a.mp4"), "unreadable_media");
            assert!(
                error["message"].as_str().unwrap().contains(cause),
                "{error}"
            );
        }
    }
    sandbox.error("videoarm-info .", "unreadable_media");
    sandbox.error("videoarm-info absent.mp4", "not_found");
}

#[test]
fn cover_art_is_not_video() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i color=s=600x600 -frames:v 1 cover.jpg");
    let with_cover = "-i cover.jpg -map 0 -map 1 -c:v:0 copy -disposition:v:0 attached_pic";
    sandbox.ffmpeg(&format!("-f lavfi -i sine=d=2 {with_cover} a.m4a"));
    let info = sandbox.json("videoarm-info a.m4a");
    assert_eq!(
        (&info["has_video"], &info["has_audio"]),
        (&false.into(), &true.into())
    );
    assert!(
        info["total_frames"].is_null() && (info["duration"].as_f64().unwrap() - 2.0).abs() < 0.03
    );
    sandbox.error("videoarm-extract-frames a.m4a", "no_video_stream");

    make_numbered(
        &sandbox,
        10,
        "-i cover.jpg -map 0 -map 1 -c:v:1 copy -disposition:v:1 attached_pic a.mp4",
    );
    assert_eq!(sandbox.json("videoarm-info a.mp4")["width"], 256);
}

#[test]
fn odd_and_misleading_names_are_only_names() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 20, "-c:v libx264 a.ts");
    let mut names = vec![
        "my clip.mp4",
        "-i.mp4",
        "100%d.webm",
        "it's $(x) `y`;.mkv",
        "видео 動画.avi",
    ];
    if cfg!(unix) {
        names.extend(["concat:a.ts|a.ts", "say \"hi\"\n.mp4"]);
    }
    for name in names {
        std::fs::copy(sandbox.path("a.ts"), sandbox.path(name)).unwrap();
        let line = format!(
            "videoarm-extract-frames --frames 5,9 --budget 0.000001 -- {}",
            quoted(name.as_ref())
        );
        let replies = sandbox.follow(&line);
        assert_eq!(
            number_shown(&cells(&replies[replies.len() - 1]).pop().unwrap().picture),
            9,
            "{name}"
        );
    }
}

#[test]
fn impossible_requests_are_refused() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 30, "a.mp4");
    for (flags, code) in [
        ("--start 5", "out_of_range"),
        ("--frames 30", "out_of_range"),
        ("--times 1:00", "out_of_range"),
        ("--crop 300,0,10,10", "out_of_range"),
        ("--skip 30", "out_of_range"),
        ("--start 0.5 --end 0.2", "usage"),
        ("--start soon", "usage"),
        ("--ranges '[{\"start\":0}]'", "usage"),
        ("--num-frames 0", "usage"),
        ("--num-frames 99999999", "usage"),
        ("--max-edge 64", "usage"),
        ("--frames 1 --start 0", "usage"),
    ] {
        sandbox.error(&format!("videoarm-extract-frames a.mp4 {flags}"), code);
    }
}

#[cfg(unix)]
#[test]
fn a_missing_or_failing_ffmpeg_is_not_blamed_on_the_file() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 30, "a.mp4");
    make_numbered(&sandbox, 30, "a.h264");
    let failing = sandbox.script("failing", "echo 'out of luck' >&2; exit 3");
    let sandbox = sandbox.with("VIDEOARM_FFMPEG", failing);
    for file in ["a.mp4", "a.h264"] {
        let error = sandbox.run(&format!("videoarm-extract-frames {file}"));
        assert!(
            !error.status.success()
                && String::from_utf8_lossy(&error.stdout).contains("out of luck")
        );
    }
    sandbox.error("videoarm-extract-frames a.mp4", "program_failed");
    let sandbox = sandbox.with("VIDEOARM_FFMPEG", "no-such-ffmpeg");
    sandbox.error("videoarm-extract-frames a.mp4", "program_missing");
}

#[test]
fn a_terminal_recording_is_called_one() {
    let sandbox = Sandbox::default();
    for (name, text) in [
        (
            "two.cast",
            "{\"version\": 2, \"width\": 80, \"height\": 24}\n[0.5, \"o\", \"$ \"]\n",
        ),
        (
            "three.json",
            "{\"version\":3,\"term\":{\"cols\":80,\"rows\":24}}\n[0.5,\"o\",\"$ \"]\n",
        ),
        (
            "typescript",
            "Script started on 2026-01-05 10:00:00+00:00\n$ make\n",
        ),
    ] {
        std::fs::write(sandbox.path(name), text).unwrap();
        let error = sandbox.error(&format!("videoarm-info {name}"), "unreadable_media");
        assert!(
            error["message"].to_string().contains("terminal recording"),
            "{error}"
        );
    }
}

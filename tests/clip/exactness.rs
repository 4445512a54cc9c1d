//! A clip holds the frames that it says, each at its time.

use super::{has_warning, length_seconds, numbers};
use crate::frames::{NUMBERED, make_numbered, number_shown};
use crate::support::Sandbox;

/// Against the frames on screen from `start` to `end` in a full decode of `video`.
fn assert_true(sandbox: &Sandbox, video: &str, [start, end]: [f64; 2], speed: f64, kind: &str) {
    let file = format!("{video}-{start}-{speed}.{kind}");
    let reply = sandbox.json(&format!(
        "videoarm-clip {video} --start {start} --end {end} --speed {speed} --output {file}"
    ));
    let all = numbers(sandbox, video);
    let frame_at = |seconds: f64| all.partition_point(|(time, _)| *time <= seconds + 1e-4) - 1;
    let (first, last) = (frame_at(start), frame_at(end));
    assert_eq!(reply["start_frame"], first, "{file}");
    assert_eq!(reply["end_frame"], last, "{file}");

    let (due, held) = (&all[first..=last], numbers(sandbox, &file));
    let shown = |frames: &[(f64, u64)]| Vec::from_iter(frames.iter().map(|frame| frame.1));
    assert_eq!(shown(&held), shown(due), "{file}");
    let [from, to] = ["start_time", "end_time"].map(|key| reply[key].as_f64().unwrap());
    let tolerance = if kind == "gif" { 0.011 } else { 0.003 };
    for ((time, number), (original, _)) in held.iter().zip(due) {
        let expected = (original - from).max(0.0) / speed;
        assert!(
            (time - expected).abs() < tolerance,
            "{file}: {number} at {time}"
        );
    }
    let length = length_seconds(sandbox, &file);
    assert!(
        (length - (to - from) / speed).abs() < 0.02,
        "{file} lasts {length}"
    );
    assert!(
        (from - start).abs() <= 0.1 && (to - end).abs() <= 0.1,
        "{reply}"
    );
}

#[test]
fn every_kind_starts_and_ends_between_keyframes() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 150, "-g 60 -bf 3 v.mp4");
    for kind in ["mp4", "webm", "gif"] {
        assert_true(&sandbox, "v.mp4", [1.55, 2.55], 1.0, kind);
    }
    assert_true(&sandbox, "v.mp4", [0.0, 0.0], 1.0, "mp4");
    assert_true(&sandbox, "v.mp4", [4.5, 5.0], 0.25, "mp4");
    assert_true(&sandbox, "v.mp4", [1.0, 3.0], 4.0, "webm");
}

#[test]
fn a_transport_stream_with_a_late_clock_and_open_groups() {
    let sandbox = Sandbox::default();
    let options = "-c:v libx264 -x264-params open-gop=1:keyint=40 -output_ts_offset 5000";
    make_numbered(&sandbox, 200, &format!("{options} v.ts"));
    assert_true(&sandbox, "v.ts", [3.95, 5.41], 1.0, "mp4");
    let still = sandbox.json("videoarm-clip v.ts --at 2.65 --output s.png");
    let picture = image::open(sandbox.path("s.png")).unwrap().to_rgb8();
    assert_eq!(
        (number_shown(&picture), picture.dimensions()),
        (79, (256, 144))
    );
    assert_eq!(
        (&still["start_frame"], &still["end_frame"]),
        (&79.into(), &79.into())
    );
}

#[test]
fn a_variable_rate_is_kept_and_a_held_frame_is_cut_where_asked() {
    let sandbox = Sandbox::default();
    // Frame 9 stays for 12 s and frame 29 for 3 s.
    sandbox.ffmpeg(&format!(
        r#"-f lavfi -i "{NUMBERED},trim=end_frame=50,setpts='PTS+(12*gt(N,9)+3*gt(N,29))/TB'" v.mkv"#
    ));
    for kind in ["mp4", "webm", "gif"] {
        assert_true(&sandbox, "v.mkv", [11.0, 14.5], 1.0, kind);
        assert_true(&sandbox, "v.mkv", [3.0, 5.0], 1.0, kind);
    }
    assert_true(&sandbox, "v.mkv", [0.1, 16.2], 1.0, "mp4");
}

#[test]
fn frames_that_a_gif_cannot_show_are_left_out_with_a_warning() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 120, "v.mp4");
    let reply = sandbox.json("videoarm-clip v.mp4 --speed 4 --output fast.gif");
    assert!(has_warning(&reply, "frames were left out"), "{reply}");
    let held = numbers(&sandbox, "fast.gif");
    assert_eq!((held[0].1, held[held.len() - 1].1), (0, 119));
    for (time, number) in held {
        assert!(
            (time - number as f64 / 120.0).abs() < 0.021,
            "{number} at {time}"
        );
    }
}

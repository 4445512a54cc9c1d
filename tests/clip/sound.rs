//! The sound stays with its pictures.

use super::{has_warning, numbers};
use crate::frames::NUMBERED;
use crate::support::Sandbox;

const RATE: usize = 8000;
/// Silence, but for a tone of 1 kHz from 6 to 6.5 s: from frame 180 on.
const BEEP: &str = "aevalsrc='between(t,6,6.5)*0.5*sin(2*PI*1000*t)':s=44100:d=8";

fn make(sandbox: &Sandbox, sound: &str, output: &str) {
    sandbox.ffmpeg(&format!(
        r#"-f lavfi -i "{NUMBERED},trim=end_frame=240" -f lavfi -i "{sound}" {output}"#
    ));
}

/// When the tone starts, how long it lasts, and its pitch.
fn tone(sandbox: &Sandbox, file: &str) -> [f64; 3] {
    let placed = "aresample=async=1:min_hard_comp=0.01:first_pts=0";
    let line = format!("ffmpeg -v error -copyts -i {file} -af {placed} -ar {RATE} -ac 1 -f s8 -");
    let samples = Vec::from_iter(sandbox.run(&line).stdout.iter().map(|&byte| byte as i8));
    let is_loud = |sample: &i8| sample.unsigned_abs() > 20;
    let first = samples.iter().position(is_loud).expect(file);
    let loud = &samples[first..samples.iter().rposition(is_loud).unwrap()];
    let cycles = loud.windows(2).filter(|two| two[0] < 0 && two[1] >= 0);
    let [start, length] = [first, loud.len()].map(|count| count as f64 / RATE as f64);
    [start, length, cycles.count() as f64 / length]
}

fn assert_in_sync(sandbox: &Sandbox, video: &str, speed: f64, file: &str) {
    let reply = sandbox.json(&format!(
        "videoarm-clip {video} --start 5.21 --end 7.4 --speed {speed} --output {file}"
    ));
    assert_eq!(reply["has_audio"], true);
    let frames = numbers(sandbox, file);
    let (seen, _) = frames.iter().find(|frame| frame.1 == 180).unwrap();
    let [heard, length, pitch] = tone(sandbox, file);
    // A change of speed moves pieces of sound by up to their own length.
    let tolerance = if speed == 1.0 { 0.015 } else { 0.08 };
    assert!(
        (heard - seen).abs() < tolerance,
        "{file}: heard at {heard}, seen at {seen}"
    );
    assert!(
        (length * speed - 0.5).abs() < 0.1,
        "{file} sounds for {length}"
    );
    assert!((pitch - 1000.0).abs() < 50.0, "{file}: {pitch} Hz");
}

#[test]
fn a_tone_sounds_with_its_frame_at_any_speed() {
    let sandbox = Sandbox::default();
    make(&sandbox, BEEP, "v.mp4");
    assert_in_sync(&sandbox, "v.mp4", 1.0, "a.mp4");
    assert_in_sync(&sandbox, "v.mp4", 1.0, "a.webm");
    assert_in_sync(&sandbox, "v.mp4", 3.0, "fast.mp4");
    assert_in_sync(&sandbox, "v.mp4", 0.5, "slow.webm");
}

#[test]
fn a_late_clock_a_late_track_and_a_gap_do_not_shift_it() {
    let sandbox = Sandbox::default();
    make(
        &sandbox,
        BEEP,
        "-c:v libx264 -c:a aac -output_ts_offset 5000 v.ts",
    );
    assert_in_sync(&sandbox, "v.ts", 1.0, "a.mp4");
    make(
        &sandbox,
        &format!("{BEEP},atrim=start=5.7"),
        "-c:a flac -copyts late.mkv",
    );
    assert_in_sync(&sandbox, "late.mkv", 1.0, "late.mp4");
    let gap = format!("{BEEP},aselect='not(between(t,5.4,5.8))'");
    make(&sandbox, &gap, "-c:a pcm_s16le gap.mkv");
    assert_in_sync(&sandbox, "gap.mkv", 1.0, "gap.mp4");

    let before = sandbox.json("videoarm-clip late.mkv --start 1 --end 2 --output before.mp4");
    assert!(
        before["has_audio"] == false && has_warning(&before, "no sound"),
        "{before}"
    );
}

#[test]
fn a_track_is_chosen_or_none() {
    let sandbox = Sandbox::default();
    let two_tracks = "-f lavfi -i sine=f=500:d=8,volume=4 -map 0 -map 1 -map 2 v.mkv";
    make(&sandbox, BEEP, two_tracks);
    let cut = "videoarm-clip v.mkv --start 6 --end 7 --force --output a.mp4";
    for (flags, expected) in [("", 1000.0), ("--audio-track 1", 500.0)] {
        sandbox.json(&format!("{cut} {flags}"));
        assert!(
            (tone(&sandbox, "a.mp4")[2] - expected).abs() < 50.0,
            "{flags}"
        );
    }
    assert_eq!(sandbox.json(&format!("{cut} --mute"))["has_audio"], false);
    assert_eq!(sandbox.json("videoarm-info a.mp4")["has_audio"], false);
    sandbox.error(&format!("{cut} --audio-track 2"), "unknown_track");
}

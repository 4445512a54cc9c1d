//! `videoarm-motion`.

use serde_json::{Value, json};

use super::{list, number, recorded};
use crate::support::Sandbox;

const GLITCHES: [&str; 4] = ["jump", "flicker", "shift", "stall"];

fn glitches(reply: &Value) -> Vec<&Value> {
    let is_glitch = |event: &&Value| GLITCHES.contains(&event["kind"].as_str().unwrap());
    let mut found = Vec::from_iter(list(reply, "events").iter().filter(is_glitch));
    found.sort_by_key(|event| event["frame"].as_u64());
    found
}

/// A patterned panel on a grey page, placed by expressions of the frame's number `n`.
fn panel(sandbox: &Sandbox, size: &str, seconds: u32, rate: u32, place: &str) {
    let pattern = "nullsrc=s=160x120,geq=lum='255*gt(mod(floor(X/5)*37+floor(Y/5)*floor(Y/5)*11+floor(X/5)*floor(Y/5)*7,13),5)':cb=128:cr=128,trim=end_frame=1";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=0xdddddd:s={size}:r={rate}:d={seconds} -f lavfi -i \"{pattern}\" \
         -filter_complex \"overlay={place}\" -preset ultrafast -g 50 v.mp4"
    ));
}

#[test]
fn each_injected_glitch_is_found_on_its_frame_and_measured() {
    for fps in [30, 60] {
        let (video, truth) = recorded("glitches", fps);
        let reply = Sandbox::default().json(&format!("videoarm-motion {video}"));
        let facts = |one: &Value| json!([one["kind"], one["frame"], one["frames"], one["dy"]]);
        let found = glitches(&reply);
        assert_eq!(
            Vec::from_iter(found.iter().copied().map(facts)),
            Vec::from_iter(list(&truth, "glitches").iter().map(facts)),
        );
        for (found, true_one) in found.iter().zip(list(&truth, "glitches")) {
            assert!(
                (number(&found["dx"]) - number(&true_one["dx"])).abs() <= 1.0,
                "{found}"
            );
        }
        let counts = Vec::from_iter(list(&reply, "groups").iter().map(|group| &group["count"]));
        assert_eq!(counts[..4], [7, 3, 4, 2]);
    }
}

#[test]
fn healthy_use_has_no_glitch_and_its_waits_and_slides_are_timed() {
    for fps in [30, 60] {
        let (video, truth) = recorded("healthy", fps);
        let reply = Sandbox::default().json(&format!("videoarm-motion {video}"));
        assert_eq!(glitches(&reply), [&Value::Null; 0]);
        for one in list(&truth, "durations") {
            let is_it = |event: &Value| {
                let last = number(&event["frame"]) + number(&event["frames"]) - 1.0;
                event["kind"] == one["kind"]
                    && (number(&event["frame"]) - number(&one["first"])).abs() <= 2.0
                    && (last - number(&one["last"])).abs() <= 2.0
            };
            assert!(list(&reply, "events").iter().any(is_it), "{one} in {reply}");
        }
    }
}

#[test]
fn frames_that_the_recorder_dropped_are_a_warning_and_no_stall() {
    let (video, _) = recorded("dropped", 30);
    let reply = Sandbox::default().json(&format!("videoarm-motion {video}"));
    assert_eq!(reply["counts"], json!({"move": 2}));
    assert!(
        reply["warnings"][0]
            .as_str()
            .unwrap()
            .contains("lost frames")
    );
}

#[test]
fn a_range_and_a_crop_leave_out_what_lies_beyond_them() {
    let ((video, _), sandbox) = (recorded("glitches", 30), Sandbox::default());
    let counts =
        |flags: &str| sandbox.json(&format!("videoarm-motion {video} {flags}"))["counts"].clone();
    assert_eq!(counts("--end 1.9"), json!({"jump": 3}));
    assert_eq!(
        counts("--end 4 --crop 0,200,180,100"),
        json!({"flicker": 2})
    );
    sandbox.error(
        &format!("videoarm-motion {video} --crop 2000,0,9,9"),
        "out_of_range",
    );
}

#[test]
fn the_grid_has_the_frames_around_each_glitch_and_its_run_can_be_cited() {
    let ((video, _), sandbox) = (recorded("glitches", 30), Sandbox::default());
    sandbox.json(&format!(
        "videoarm-memory init --video {video} --question 'What jumps?' --memory t.json"
    ));
    let reply = sandbox.json(&format!(
        "videoarm-motion {video} --end 0.8 --grid --memory t.json"
    ));
    let cells = list(&reply["images"][0], "cells");
    assert_eq!(
        Vec::from_iter(cells.iter().map(|cell| &cell["frame"])),
        [17, 18, 19]
    );
    assert!(number(&reply["images"][0]["crop"]["width"]) < 400.0);

    sandbox.json(&format!("videoarm-motion {video} --memory t.json"));
    let answer =
        "videoarm-memory answer --answer 'It jumps at 0:01.7' --confidence 0.9 --evidence ev-2";
    let answered = sandbox.json(&format!("{answer} --memory t.json"));
    assert_eq!(
        (&answered["evidence_valid"], &answered["rests_on"]),
        (&json!(true), &json!(["measurements"]))
    );
}

#[test]
fn many_short_runs_give_what_one_run_gives_across_the_joins_of_pieces() {
    let (one, many) = (Sandbox::default(), Sandbox::default());
    // Pieces last a minute. A jump lies on each side of the first join, and one across the second.
    let place = "x='40+8*(eq(n,598)+eq(n,602)+between(n,1200,1201))':y=40";
    panel(&one, "320x240", 150, 10, place);
    std::fs::copy(one.path("v.mp4"), many.path("v.mp4")).unwrap();
    let whole = one.json("videoarm-motion v.mp4");
    assert_eq!(whole["counts"], json!({"jump": 3}));
    let replies = many.follow("videoarm-motion v.mp4 --budget 0.001");
    assert!(replies.len() > 1);
    assert_eq!(replies[replies.len() - 1]["events"], whole["events"]);
}

#[test]
fn an_object_has_its_direction_and_its_passes_are_counted() {
    let sandbox = Sandbox::default();
    panel(&sandbox, "640x360", 8, 25, "x='-170+mod(n,66)*14':y=100");
    sandbox.ffmpeg("-i v.mp4 -vf noise=alls=8:allf=t -preset ultrafast noisy.mp4");
    let reply = sandbox.json("videoarm-motion noisy.mp4");
    assert_eq!(reply["counts"], json!({"move": 3}));
    assert_eq!(reply["groups"][0]["count"], 3);
    assert!((number(&reply["groups"][0]["period_seconds"]) - 2.64).abs() < 0.1);
    assert!(
        list(&reply, "events")
            .iter()
            .all(|event| number(&event["dx"]) > 600.0)
    );
}

#[test]
fn a_retina_recording_is_measured_in_its_own_pixels() {
    let sandbox = Sandbox::default();
    panel(&sandbox, "2880x1800", 1, 10, "x=2000:y='1000+4*eq(n,5)'");
    let event = &sandbox.json("videoarm-motion v.mp4")["events"][0];
    assert_eq!(
        json!([event["kind"], event["dx"], event["dy"]]),
        json!(["jump", 0, 4])
    );
    assert!(
        (number(&event["box"]["x"]) - 2000.0).abs() <= 8.0,
        "{event}"
    );
}

#[test]
fn odd_files_are_measured_or_refused_by_name() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i testsrc=s=9x7:d=1 tiny.gif");
    sandbox.ffmpeg("-f lavfi -i testsrc=s=161x121 -frames:v 1 -c:v ffv1 still.mkv");
    sandbox.ffmpeg("-f lavfi -i sine=d=1 sound.wav");
    for command in ["motion", "steps", "compare still.mkv"] {
        for video in ["tiny.gif", "still.mkv"] {
            assert_eq!(
                sandbox.json(&format!("videoarm-{command} {video}"))["complete"],
                true
            );
        }
        sandbox.error(&format!("videoarm-{command} sound.wav"), "no_video_stream");
    }
}

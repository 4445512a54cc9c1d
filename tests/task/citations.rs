//! Whether cited evidence holds, and the advice that follows.

use super::{Desk, assert_says};

/// The problems of an answer that cites `ids`.
fn problems(desk: &Desk, ids: &str) -> serde_json::Value {
    let reply = desk.json(&format!(
        "videoarm-memory answer --answer 8443 --confidence 0.9 {ids}"
    ));
    assert_eq!(
        reply["evidence_valid"],
        reply["problems"] == serde_json::json!([])
    );
    assert_eq!(desk.memory()["current_answer"], "8443");
    reply["problems"].clone()
}

#[test]
fn images_must_exist_unchanged_and_be_acknowledged_by_someone() {
    let desk = Desk::with_task();
    let frames = desk.extract("5,6");
    assert_says(&problems(&desk, ""), "cites no evidence");
    assert_says(&problems(&desk, "--evidence ev-9"), "ev-0009 is not in");
    assert_says(
        &problems(&desk, "--evidence ev-1"),
        "nobody acknowledged images 0,1",
    );
    desk.go_on(&desk.json("videoarm-review next --indices 0"));
    assert_says(
        &problems(&desk, "--evidence ev-1"),
        "nobody acknowledged image 1",
    );
    desk.json("videoarm-review new");
    desk.go_on(&desk.json("videoarm-review next --indices 1 --review-id w-1"));
    assert_eq!(problems(&desk, "--evidence ev-1").to_string(), "[]");
    desk.write(frames["image_paths"][1].as_str().unwrap(), "painted over");
    assert_says(&desk.show()["problems"], "image 1 changed");
}

#[test]
fn a_misquote_fails_its_evidence_until_it_is_retracted() {
    let desk = Desk::with_task();
    desk.json("videoarm-audio clip.mp4");
    let misquote = desk.json("videoarm-memory add audio --evidence ev-1 --text 'on port 84'");
    assert_says(&misquote["warnings"], "not in the transcript");
    assert_says(&problems(&desk, "--evidence ev-1"), "f-0001");
    desk.json("videoarm-memory retract f-1");
    let quote = desk.json("videoarm-memory add audio --evidence ev-1 --text 'On port 8443!'");
    assert_eq!(quote["id"], "f-0002");
    assert_eq!(problems(&desk, "--evidence ev-1").to_string(), "[]");
    assert_eq!(desk.memory()["retracted"][0]["text"], "on port 84");
}

#[test]
fn advice_follows_confidence_evidence_and_risks() {
    let desk = Desk::with_task();
    let after = |line: &str| {
        desk.json(line);
        desk.show()["advice"]["action"].as_str().unwrap().to_owned()
    };
    let analysis = "videoarm-memory add analysis --question q --answer a --confidence 0.9";
    for frame in ["5", "5", "6"] {
        desk.extract(frame);
    }
    desk.go_on(&desk.json("videoarm-review next --indices 0,1"));
    // The same run twice is one piece of evidence.
    assert_eq!(
        after(&format!("{analysis} --evidence ev-1,ev-2")),
        "continue"
    );
    assert_eq!(after(&format!("{analysis} --evidence ev-3")), "continue");
    let batch = desk.json("videoarm-review next --evidence ev-3");
    assert_eq!(after(batch["next_action"].as_str().unwrap()), "answer");
    assert_eq!(
        after("videoarm-memory note --type risk --text blurred"),
        "continue"
    );
    assert_eq!(
        after("videoarm-memory note --type note --text aside"),
        "continue"
    );
    assert_eq!(
        after("videoarm-memory note --type decision --text legible"),
        "answer"
    );
    assert_eq!(
        after("videoarm-memory answer --answer a --confidence 0.6"),
        "continue"
    );
}

#[test]
fn a_hit_of_a_search_backs_a_quote_and_does_not_count_as_transcribed() {
    let desk = Desk::with_task();
    desk.json("videoarm-find clip.mp4 'port 8443'");
    let quote = desk.json("videoarm-memory add audio --evidence ev-1 --text 'on port 8443'");
    assert_eq!(quote["end_time"], 14.0);
    assert_eq!(problems(&desk, "--evidence ev-1").to_string(), "[]");
    assert_eq!(desk.show()["coverage"][0]["transcribed"]["seconds"], 0.0);
}

//! Files of every released format must open for good. Never edit the sample in `format-1`: a new
//! format gets a folder of its own.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::{Desk, assert_says, column};

fn with_sample() -> Desk {
    let desk = Desk::bare();
    let sample = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/task/format-1");
    fs::create_dir(desk.path("task.images")).unwrap();
    for folder in ["", "task.images"] {
        let files = fs::read_dir(sample.join(folder))
            .unwrap()
            .map(Result::unwrap);
        for file in files.filter(|file| file.path().is_file()) {
            fs::copy(file.path(), desk.path(folder).join(file.file_name())).unwrap();
        }
    }
    desk
}

#[test]
fn a_task_in_format_1_opens_and_goes_on() {
    let desk = with_sample();
    let shown = desk.show();
    assert_eq!(shown["warnings"], json!([]));
    assert_eq!(shown["evidence_valid"], true);
    assert_eq!(shown["advice"]["action"], "answer");
    assert_eq!(shown["coverage"][0]["acknowledged"]["frames"], 2);
    assert_eq!(shown["coverage"][0]["transcribed"]["seconds"], 20.0);
    let review = desk.json("videoarm-review");
    assert_eq!(
        column(&review["consumers"], "state"),
        ["finished", "cancelled"]
    );
    assert_eq!(
        desk.json("videoarm-recall 8443 --type evidence")["hits"][0]["start_time"],
        12.0
    );
    assert_eq!(
        desk.json("videoarm-memory add scene --caption c --evidence ev-1")["id"],
        "f-0005"
    );
    assert_eq!(desk.extract("5")["images"][0]["index"], 2);
}

#[test]
fn a_newer_format_of_either_file_is_refused() {
    for name in ["task.json", "task.ledger.jsonl"] {
        let desk = with_sample();
        let newer = r#"{"format_version": 2, "type": [], "task_id": 7, "question": {}}"#;
        let kept = if name == "task.json" {
            String::new()
        } else {
            desk.read(name)
        };
        desk.write(name, kept + newer);
        for line in [
            "videoarm-memory note --text x",
            "videoarm-review",
            "videoarm-recall",
            "videoarm-report",
        ] {
            desk.refuses(line, "newer_format", "Update");
        }
        assert_says(
            &desk.error("videoarm-memory show", "newer_format")["message"],
            name,
        );
    }
}

#[test]
fn rows_and_keys_that_a_later_release_adds_are_passed_over() {
    let desk = with_sample();
    let ledger = desk
        .read("task.ledger.jsonl")
        .replace(r#""at":"#, r#""later":[1],"at":"#);
    desk.write(
        "task.ledger.jsonl",
        ledger + "{\"format_version\":1,\"task_id\":\"x\",\"type\":\"later\"}\n",
    );
    let shown = desk.show();
    assert_eq!(
        (&shown["evidence_valid"], &shown["warnings"]),
        (&json!(true), &json!([]))
    );
}

//! Steps that save an agent a command: `--viewed`, a path of one's own, and what is offered next.

use serde_json::json;

use super::{Desk, assert_says};

const EXTRACT: &str =
    "videoarm-extract-frames clip.mp4 --frames 1,2 --per-image 1 --max-edge 200 --review";
const ANSWER: &str = "videoarm-memory answer --answer 8443 --confidence 0.9";

#[test]
fn viewed_acknowledges_cites_and_answers_at_once() {
    let desk = Desk::with_task();
    desk.refuses(&format!("{ANSWER} --viewed 0"), "no_batch", "--review");
    desk.json(EXTRACT);
    desk.refuses(&format!("{ANSWER} --viewed 0,2"), "bad_index", "0,1");
    let answered = desk.json(&format!("{ANSWER} --viewed 0,1"));
    assert_eq!(answered["evidence_valid"], true, "{answered}");
    assert_eq!(desk.memory()["answer_evidence"], json!(["ev-0001"]));
    let review = desk.json("videoarm-review");
    assert_eq!(
        (&review["acknowledged_indices"], &review["pending_batch"]),
        (&json!([0, 1]), &json!(null))
    );

    let rows = desk.rows().len();
    assert_eq!(desk.json(&format!("{ANSWER} --viewed 0,1")), answered);
    assert_eq!(desk.rows().len(), rows);
}

#[test]
fn an_image_that_was_not_viewed_gets_no_credit() {
    let desk = Desk::with_task();
    desk.json(EXTRACT);
    let add = "videoarm-memory add scene --caption Bars --viewed 0";
    desk.refuses(
        &format!("{add} --evidence ev-9"),
        "unknown_evidence",
        "ev-0001",
    );
    let added = desk.json(add);
    assert_eq!(added["evidence"], json!(["ev-0001"]));
    assert_says(&added["warnings"], "nobody acknowledged image 1");
}

#[test]
fn a_receipt_leads_to_the_memory_and_not_to_a_plan() {
    let desk = Desk::with_task();
    let acked = desk.go_on(&desk.json(EXTRACT));
    assert_eq!(desk.go_on(&acked)["question"], "Which port?");
}

#[test]
fn new_takes_the_path_given_while_it_is_free() {
    let desk = Desk::bare();
    let init = "videoarm-memory init --new --video clip.mp4 --question Why --memory mine.json";
    let [first, second] = [0, 1].map(|_| desk.json(init)["memory_path"].clone());
    assert!(first.as_str().unwrap().ends_with("mine.json"), "{first}");
    assert_ne!(first, second);
}

#[cfg(unix)]
#[test]
fn on_a_full_disk_nothing_is_half_done() {
    let desk = Desk::with_task();
    desk.json(EXTRACT);
    let limited = |bytes: usize, line: &str| {
        format!(
            "sh -c \"trap '' XFSZ; ulimit -f {}; exec {line}\"",
            bytes / 512
        )
    };
    let ledger_bytes = desk.read("task.ledger.jsonl").len();
    assert!(desk.read("task.json").len() + 600 < ledger_bytes);
    let replace = "videoarm-memory init --replace --video clip.mp4 --question Other";
    for line in [
        // The memory fits and the receipt does not, and then the other way round.
        limited(ledger_bytes, &format!("{ANSWER} --viewed 0,1")),
        limited(
            9000,
            &format!("{} --viewed 0,1", ANSWER.replace("8443", &"x".repeat(9000))),
        ),
        limited(0, replace),
    ] {
        desk.refuses(&line, "disk_full", "space");
    }
    assert!(!desk.path("task.old-1.json").exists());
    assert_eq!(
        desk.json(&format!("{ANSWER} --viewed 0,1"))["evidence_valid"],
        true
    );
}

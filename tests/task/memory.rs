//! Beginning a task, adding to it, and showing it.

use std::collections::BTreeSet;

use serde_json::json;

use super::{Desk, assert_says, column};
use crate::support::server::Server;

#[test]
fn a_short_clip_is_answered_in_six_commands() {
    let desk = Desk::bare();
    let begun = desk.json("videoarm-memory init --new --video clip.mp4 --question 'Which port?'");
    assert_eq!(begun["metadata"]["total_frames"], 200);
    let memory = format!("--memory {}", begun["memory_path"]);
    let frames = desk.go_on(&begun);
    assert_eq!(frames["memory_path"], begun["memory_path"]);
    let speech = desk.json(&format!("videoarm-audio clip.mp4 {memory}"));
    assert_eq!(
        [&frames["evidence_id"], &speech["evidence_id"]],
        ["ev-0001", "ev-0002"]
    );
    desk.go_on(&frames);
    let quote = desk.json(&format!(
        "videoarm-memory add audio --evidence ev-2 --text 'start the server' {memory}"
    ));
    assert_eq!(column(&quote["segments"], "start_time"), [10.0, 12.0]);
    assert_eq!(quote["frame_interval"][0], 100);
    let cited = "--evidence ev-1 --evidence-id ev-0002";
    let answered = desk.json(&format!(
        "videoarm-memory answer --answer 8443 --confidence 0.9 {cited} {memory}"
    ));
    assert_eq!(answered["evidence_valid"], true, "{answered}");
    assert!(!desk.path("task.json").exists());
}

#[test]
fn an_earlier_task_is_refused_or_moved_aside_whole() {
    let desk = Desk::with_task();
    desk.extract("5");
    let init = "videoarm-memory init --video clip.mp4 --question 'Which port?'";
    desk.refuses(init, "task_exists", "--replace");
    let old = desk.json(&format!("{init} --replace"))["moved_aside"].clone();
    assert_eq!(desk.show()["unwritten_evidence"], json!([]));
    let batch = desk.json(&format!("videoarm-review next --indices 0 --memory {old}"));
    assert_says(&batch["pending_batch"], "task.old-1.images");

    desk.json("videoarm-memory answer --answer 80 --confidence 0.5");
    assert_says(&desk.json(init)["moved_aside"], "task.old-2.json");
    let fresh = [0, 1].map(|_| desk.json(&format!("{init} --new"))["memory_path"].clone());
    assert_ne!(fresh[0], fresh[1]);
}

#[test]
fn evidence_made_before_init_is_kept() {
    let desk = Desk::bare();
    desk.refuses("videoarm-memory show", "no_task", "init");
    desk.refuses("videoarm-memory note --text x", "no_task", "init");
    assert!(!desk.path("task.lock").exists());
    assert_says(&desk.extract("5")["warnings"], "no question");
    desk.json("videoarm-memory init --video clip.mp4 --question Why");
    assert_eq!(
        column(&desk.show()["unwritten_evidence"], "id"),
        ["ev-0001"]
    );
}

#[test]
fn iterations_move_only_when_told_and_may_pass_the_last() {
    let desk = Desk::with_task();
    let add = |flags: &str| {
        desk.json(&format!(
            "videoarm-memory add scene --caption c --frame-interval 50,900 {flags}"
        ))
    };
    let first = add("");
    assert_eq!(
        (&first["frame_interval"], &first["start_time"]),
        (&json!([50, 199]), &json!(5.0))
    );
    assert_eq!(
        [first, add(""), add("--iteration 4"), add("")].map(|e| e["iteration"].clone()),
        [1, 1, 4, 4]
    );
    assert_eq!(desk.show()["iterations_left"], 6);
    assert_says(&add("--iteration 11")["warnings"], "past the last");
    assert_eq!(
        desk.memory()["scene_snapshots"].as_array().unwrap().len(),
        5
    );
    assert_eq!(desk.show()["advice"]["action"], "answer");
}

#[test]
fn bad_findings_are_refused() {
    let desk = Desk::with_task();
    desk.extract("5");
    let add = "videoarm-memory add scene --caption c";
    desk.refuses(
        &format!("{add} --evidence ev-2"),
        "unknown_evidence",
        "ev-0001",
    );
    desk.refuses(
        &format!("{add} --frame-interval 200,300"),
        "out_of_range",
        "199",
    );
    for flags in [
        "",
        "--frame-interval 9,3",
        "--evidence ev-1 --reason - --tag -",
    ] {
        desk.refuses(&format!("{add} {flags}"), "usage", "");
    }
    desk.refuses(
        "videoarm-memory answer --answer a --confidence 90",
        "usage",
        "",
    );
    desk.refuses("videoarm-memory retract f-1", "not_found", "");
}

#[test]
fn text_comes_from_stdin_as_it_is() {
    let desk = Desk::with_task();
    let note = |text: &str| {
        desk.write("stdin", text);
        let stdin = std::fs::File::open(desk.path("stdin")).unwrap();
        desk.command("videoarm-memory note --type note --text -")
            .stdin(stdin)
            .output()
            .unwrap()
    };
    assert!(note("\u{feff}-$(it's)\r\n\"日本\"\n").status.success());
    assert!(!note(&"x".repeat(100_001)).status.success());
    assert_eq!(
        column(&desk.memory()["journal"], "text"),
        ["-$(it's)\n\"日本\""]
    );
}

#[test]
fn coverage_keeps_videos_and_kinds_of_attention_apart() {
    let desk = Desk::with_task();
    desk.extract("20,150");
    desk.go_on(&desk.json("videoarm-review next --indices 0"));
    desk.json("videoarm-audio clip.mp4 --start 5 --end 15");
    std::fs::copy(desk.path("clip.mp4"), desk.path("after.mp4")).unwrap();
    desk.json("videoarm-extract-frames after.mp4 --frames 100");
    let finding = desk.json("videoarm-memory add scene --caption fixed --evidence ev-3");
    assert_says(&finding["video"], "after.mp4");

    let shown = desk.show();
    let [own, after] = [0, 1].map(|nth| &shown["coverage"][nth]);
    assert_eq!(
        own["extracted"],
        json!({"frames": 2, "max_gap_seconds": 13.0})
    );
    assert_eq!(own["acknowledged"]["frames"], 1);
    assert_eq!(own["unseen_gaps"][0][0], 2.0);
    assert_eq!(own["transcribed"]["ranges"], json!([[5.0, 15.0]]));
    assert_eq!(after["video"], finding["video"]);
    assert_eq!(after["extracted"]["frames"], 1);
    assert_eq!(
        column(&shown["unwritten_evidence"], "id"),
        ["ev-0001", "ev-0002"]
    );
}

#[test]
fn a_recording_saved_over_the_first_is_another_video() {
    let desk = Desk::with_task();
    desk.extract("5");
    desk.ffmpeg("-f lavfi -i testsrc2=s=160x90:r=10:d=2 clip.mp4");
    desk.extract("10");
    desk.extract("15");
    let extracted = column(&desk.show()["coverage"], "extracted");
    assert_eq!(column(&extracted.into(), "frames"), [1, 2]);
}

#[test]
fn a_url_and_its_download_are_one_video_and_its_secrets_stay_out() {
    let desk = Desk::bare();
    let server = Server::of_folder(desk.path(""));
    let url = server
        .url("clip.mp4?token=s3cret")
        .replace("://", "://me:s3cret@");
    desk.go_on(&desk.json(&format!(
        "videoarm-memory init --video '{url}' --question 'What is at {url} ?'"
    )));
    let file = desk.json(&format!("videoarm-download '{url}'"))["path"].clone();
    desk.json(&format!("videoarm-extract-frames {file} --frames 7"));
    desk.json(&format!("videoarm-memory note --text 'from {url}'"));
    desk.json("videoarm-report");
    let shown = desk.show();
    assert_eq!(
        column(&shown["coverage"], "video"),
        [shown["video_path"].clone()]
    );
    assert_eq!(
        column(&shown["unwritten_evidence"], "id"),
        ["ev-0001", "ev-0002"]
    );
    assert_eq!(shown["video_file"], file);
    for name in ["task.ledger.jsonl", "task.report.html"] {
        assert!(!desk.read(name).contains("s3cret"), "{name}");
    }
}

#[test]
fn a_long_task_is_shown_in_pages_newest_first() {
    let desk = Desk::with_task();
    desk.extract("5");
    desk.repeat_last_row(299);
    desk.edit_memory(|memory| {
        let scene =
            |nth: usize| json!({"caption": "word ".repeat(if nth == 7 { 9000 } else { 40 })});
        memory["scene_snapshots"] = (0..200).map(scene).collect();
        memory["scratch"] = (0..9000).collect();
    });
    let pages = desk.follow("videoarm-memory show");
    assert_eq!(
        column(&pages[0]["scene_snapshots"], "id").pop().unwrap(),
        "f-0200"
    );
    assert_eq!(pages[0]["incomplete_reason"], "page");
    assert_says(&pages[0]["warnings"], "shortened");
    for (list, count) in [("scene_snapshots", 200), ("unwritten_evidence", 300)] {
        let ids: Vec<_> = pages
            .iter()
            .flat_map(|page| column(&page[list], "id"))
            .collect();
        let distinct: BTreeSet<_> = ids.iter().map(|id| id.as_str()).collect();
        assert_eq!((ids.len(), distinct.len()), (count, count));
        assert_eq!(
            pages[0]["omitted"][list],
            count - column(&pages[0][list], "id").len()
        );
    }
    for page in pages {
        assert!(page.to_string().chars().count() < 20_000);
        assert_eq!(page["question"], "Which port?");
    }
}

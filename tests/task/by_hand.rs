//! Memory files that an agent or a person wrote without the tools.

use serde_json::{Value, json};

use super::{Desk, assert_says, column};

fn written() -> Value {
    json!({
        "video_path": "clip.mp4", "question": "Which port?", "options": ["A. 80", "B. 8443"],
        "metadata": {"duration": 20.0, "fps": 10.0, "total_frames": 200, "camera": "left"},
        "scene_snapshots": [{"iteration": 1, "reason": "overview", "frame_interval": [0, 199], "caption": "Slides"}],
        "audio_snippets": [{"iteration": 2, "reason": "find the demo", "text": "now we start",
            "segments": [{"frame_interval": [100, 120], "start_time": 10.0, "end_time": 12.0, "text": "now we start", "who": "Ann"}]}],
        "frame_analyses": [{"iteration": 3, "reason": "read the log", "frame_interval": [120, 140],
            "question": "Which port is printed?", "answer": "8443", "confidence": 0.9, "evidence": "the log's last line"}],
        "current_answer": "B", "confidence": 0.9, "iterations_used": 3, "plan": {"steps": [1, null, "two"]}
    })
}

/// Every value of `part` is in `whole`, in the same place.
fn is_within(part: &Value, whole: &Value) -> bool {
    match part {
        Value::Object(fields) => fields
            .iter()
            .all(|(key, value)| is_within(value, &whole[key])),
        Value::Array(items) => (0..items.len()).all(|nth| is_within(&items[nth], &whole[nth])),
        leaf => leaf == whole,
    }
}

#[test]
fn it_opens_as_it_is_and_every_key_survives_every_write() {
    let desk = Desk::bare();
    desk.write("task.json", written().to_string());
    assert!(is_within(&written(), &desk.show()));
    assert_eq!(desk.read("task.json"), written().to_string());

    desk.extract("5");
    assert_eq!(
        desk.json("videoarm-memory add scene --caption more --evidence ev-1")["id"],
        "f-0004"
    );
    desk.json("videoarm-memory note --type risk --text unsure");
    desk.json("videoarm-memory answer --answer B --confidence 0.9");
    let saved = desk.memory();
    assert!(is_within(&written(), &saved), "{saved}");
    assert_eq!(saved["format_version"], 1);
    assert_eq!(saved["scene_snapshots"][0]["evidence"], json!([]));
    assert_says(&saved["frame_analyses"][0]["video"], "clip.mp4");
}

#[test]
fn a_broken_one_is_reported_with_its_line_and_left_untouched() {
    let desk = Desk::bare();
    desk.write(
        "task.json",
        "{\n  \"video_path\": \"clip.mp4\",\n  \"question\": Which,\n}",
    );
    let init = "videoarm-memory init --video clip.mp4 --question q";
    for line in [
        init,
        "videoarm-memory note --text x",
        "videoarm-review",
        "videoarm-recall x",
        "videoarm-extract-frames clip.mp4 --frames 1",
    ] {
        desk.refuses(line, "bad_memory", "left as it is");
    }
    assert_says(
        &desk.error("videoarm-report", "bad_memory")["message"],
        "line 3",
    );
    desk.json(&format!("{init} --replace"));
    assert!(desk.read("task.old-1.json").contains("Which,"));
}

#[test]
fn rewritten_for_the_same_question_it_keeps_its_evidence() {
    let desk = Desk::with_task();
    desk.extract("5");
    desk.write("task.json", written().to_string());
    assert_eq!(desk.extract("6")["evidence_id"], "ev-0002");
    std::fs::create_dir(desk.path("elsewhere")).unwrap();
    let mut recall = desk.command("videoarm-recall --type evidence --memory ../task.json");
    let found = recall
        .current_dir(desk.path("elsewhere"))
        .output()
        .unwrap()
        .stdout;
    assert_eq!(serde_json::from_slice::<Value>(&found).unwrap()["total"], 2);
}

#[test]
fn rewritten_for_another_video_it_starts_afresh() {
    let desk = Desk::with_task();
    let first = desk.extract("5");
    desk.go_on(&desk.json("videoarm-review next --indices 0"));
    desk.edit_memory(|memory| memory["video_path"] = "other.mp4".into());
    assert_says(&desk.show()["warnings"], "another video");
    let second = desk.extract("6");
    assert_eq!(second["evidence_id"], "ev-0001");
    assert_eq!(second["images"][0]["index"], 0);
    assert_ne!(second["image_path"], first["image_path"]);
    assert_eq!(
        desk.json("videoarm-review")["acknowledged_indices"],
        json!([])
    );
    let task_ids = column(&desk.rows().into(), "task_id");
    assert_ne!(task_ids.first(), task_ids.last());
}

#[test]
fn a_finding_left_from_another_video_gains_no_new_evidence() {
    let desk = Desk::with_task();
    desk.extract("5");
    desk.json("videoarm-memory add scene --caption old --evidence ev-1");
    desk.edit_memory(|memory| memory["video_path"] = "other.mp4".into());
    assert_eq!(desk.extract("6")["evidence_id"], "ev-0002");
    assert_says(
        &desk.show()["advice"],
        "ev-0001 is not in this task's ledger",
    );
}

#[test]
fn a_question_that_is_mended_keeps_its_evidence() {
    let desk = Desk::with_task();
    desk.extract("5");
    desk.go_on(&desk.json("videoarm-review next --indices 0"));
    desk.edit_memory(|memory| memory["question"] = "Which port is used?".into());
    assert_eq!(desk.show()["warnings"], json!([]));
    assert_eq!(desk.extract("6")["evidence_id"], "ev-0002");
    let answer = "videoarm-memory answer --answer 8443 --confidence 0.9 --evidence ev-1";
    assert_eq!(desk.json(answer)["evidence_valid"], true);
}

#[test]
fn with_no_length_known_the_rest_of_the_video_counts_as_unseen() {
    let desk = Desk::bare();
    for metadata in [json!(null), json!({"duration": 0})] {
        let memory = json!({"video_path": "clip.mp4", "question": "Why?", "metadata": metadata});
        desk.write("task.json", memory.to_string());
        let coverage = &desk.show()["coverage"][0];
        assert_eq!(coverage["unseen_gaps"], json!([[0.0, null]]));
        assert_eq!(coverage["unheard_gaps"], json!([[0.0, null]]));
    }
    let text = desk.text("videoarm memory show");
    assert!(text.contains("unseen 0:00-end (length unknown)"), "{text}");
    desk.json("videoarm-report --output report.md");
    assert!(desk.read("report.md").contains("not seen: 0:00 to the end"));
}

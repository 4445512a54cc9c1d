//! One task that holds many questions and videos.

use std::fs;

use serde_json::{Value, json};

use super::{Desk, assert_says, column};

fn look(desk: &Desk, video: &str, flags: &str) -> Value {
    desk.json(&format!(
        "videoarm-look {video} --memory task.json --max-images 1 --budget 0 {flags}"
    ))
}

fn answer(desk: &Desk, look: &Value, text: &str) -> Value {
    desk.json(
        &look["next_action"]
            .as_str()
            .unwrap()
            .replace("ANSWER", text),
    )
}

#[test]
fn a_closer_look_keeps_the_options_and_the_answer() {
    let desk = Desk::bare();
    let asked = "--question 'Which port?'";
    let first = look(
        &desk,
        "clip.mp4",
        &format!("{asked} --option 'A. 80' --option 'B. 8443'"),
    );
    answer(&desk, &first, "B");
    desk.edit_memory(|memory| memory["metadata"]["camera"] = "left".into());
    let closer = look(&desk, "clip.mp4", &format!("{asked} --start 10 --end 14"));
    assert_eq!(closer["evidence_id"], "ev-0002");
    let memory = desk.memory();
    assert_eq!(memory["options"], json!(["A. 80", "B. 8443"]));
    assert_eq!(memory["current_answer"], "B");
    assert_eq!(memory["metadata"]["camera"], "left");
    assert!(memory["earlier_questions"].is_null() && !desk.path("task.old-1.json").exists());
}

#[test]
fn a_second_question_keeps_the_first_with_its_answer_and_repeats_no_image() {
    let desk = Desk::bare();
    let first = look(
        &desk,
        "clip.mp4",
        "--question 'Which port?' --option 'B. 8443'",
    );
    answer(&desk, &first, "8443");
    desk.json("videoarm-memory add analysis --evidence ev-1 --question q --answer a --confidence 0.95 --iteration 10");

    let second = look(&desk, "clip.mp4", "--question 'Which port is it?'");
    assert_eq!(second["already_viewed"], json!([0]));
    assert_eq!(
        (&second["image_paths"], &second["pending_batch"]),
        (&json!([]), &json!(null))
    );
    let shown = desk.show();
    assert_eq!(
        (&shown["options"], &shown["current_answer"]),
        (&json!([]), &json!(null))
    );
    assert_eq!(shown["iterations_left"], 10);
    assert_says(
        &shown["advice"],
        "no analysis or answer has given a confidence",
    );
    let earlier = &shown["earlier_questions"][0];
    assert_eq!(
        (&earlier["question"], &earlier["answer"]),
        (&json!("Which port?"), &json!("8443"))
    );
    assert_eq!(earlier["evidence_valid"], true);
    assert_eq!(
        answer(&desk, &second, "'Still 8443'")["evidence_valid"],
        true
    );

    for report in ["report.md", "report.html"] {
        desk.json(&format!("videoarm-report --output {report}"));
        let page = desk.read(report);
        let (current, earlier) = page.split_once("Earlier questions").unwrap();
        assert!(
            current.contains("Still 8443") && earlier.contains("Which port?"),
            "{page}"
        );
    }

    look(&desk, "clip.mp4", "--question 'Which port?'");
    let memory = desk.memory();
    assert_eq!(
        (&memory["options"], &memory["current_answer"]),
        (&json!(["B. 8443"]), &json!("8443"))
    );
    assert_eq!(
        column(&memory["earlier_questions"], "answer"),
        ["Still 8443"]
    );
}

#[test]
fn evidence_stays_citable_across_videos_and_new_recordings() {
    let desk = Desk::bare();
    let record = |colour: &str| {
        desk.ffmpeg(&format!(
            "-f lavfi -i color={colour}:s=64x64:r=5:d=1 -c:v rawvideo -fflags +bitexact fix.avi"
        ));
        fs::metadata(desk.path("fix.avi")).unwrap().len()
    };
    answer(&desk, &look(&desk, "clip.mp4", "--question Why"), "Bars");
    let size = record("red");
    answer(&desk, &look(&desk, "fix.avi", "--question Why"), "Red");
    assert_eq!(record("blue"), size);
    look(&desk, "fix.avi", "--question Why");

    let all = "videoarm-memory answer --answer Blue --confidence 0.9 --viewed 0,1,2";
    assert_eq!(desk.json(all)["evidence_valid"], true);
    let shown = desk.show();
    assert_eq!(
        shown["answer_evidence"],
        json!(["ev-0001", "ev-0002", "ev-0003"])
    );
    assert_eq!(
        column(&shown["earlier_questions"], "answer"),
        ["Bars", "Red"]
    );
    assert_eq!(shown["metadata"]["duration"], 1.0);
    let videos = column(&shown["coverage"], "video");
    for (video, name) in videos.iter().zip(["fix.avi (2)", "clip.mp4", "fix.avi"]) {
        assert!(video.as_str().unwrap().ends_with(name), "{videos:?}");
    }
    assert_eq!(videos.len(), 3);
}

#[test]
fn viewed_leads_from_one_command_to_the_next() {
    let desk = Desk::bare();
    let pending = |reply: &Value| reply["pending_batch"]["indices"].clone();
    look(&desk, "clip.mp4", "--question Why");
    let extract = "videoarm-extract-frames clip.mp4 --frames 5 --max-edge 200";
    desk.refuses(&format!("{extract} --viewed 7"), "bad_index", "0");
    assert_eq!(
        pending(&desk.json(&format!("{extract} --viewed 0"))),
        json!([1])
    );
    let found = desk.json("videoarm-find clip.mp4 port --grid --viewed 1");
    assert_eq!(pending(&found), json!([2]));
    let closer =
        desk.json("videoarm-look clip.mp4 --question Why --end 5 --max-images 1 --viewed 2");
    assert_eq!(pending(&closer), json!([3]));
    assert_eq!(
        desk.json("videoarm-review")["acknowledged_indices"],
        json!([0, 1, 2])
    );

    let again = desk.json(&format!("{extract} --viewed 3"));
    assert_eq!(
        (&again["already_viewed"], pending(&again)),
        (&json!([1]), json!(null))
    );
    let worker = desk.json("videoarm-review new")["review_id"].clone();
    let fresh_eyes = desk.json(&format!("{extract} --review --review-id {worker}"));
    assert_eq!(pending(&fresh_eyes), json!([4]));
}

#[test]
fn the_images_of_a_look_that_was_followed_by_another_can_still_be_acknowledged() {
    let desk = Desk::bare();
    look(&desk, "clip.mp4", "--question Why");
    look(&desk, "clip.mp4", "--question Why --end 5");
    desk.json("videoarm-memory add scene --caption Bars --viewed 0");
    let review = desk.json("videoarm-review");
    assert_eq!(review["acknowledged_indices"], json!([0]));
    assert_eq!(review["pending_batch"]["indices"], json!([1]));
}

#[test]
fn beginning_a_task_moves_and_changes_nothing_that_is_not_a_task_s() {
    let desk = Desk::bare();
    fs::create_dir(desk.path("task.images")).unwrap();
    desk.write("task.images/1-202412.jpg", "a photograph");
    let init = "videoarm-memory init --video clip.mp4 --question Why --replace";
    desk.json(init);
    assert!(!desk.path("task.old-1.images").exists());
    desk.extract("5");
    desk.json(init);
    assert_eq!(fs::read_dir(desk.path("task.images")).unwrap().count(), 1);
    assert_eq!(desk.read("task.images/1-202412.jpg"), "a photograph");
    desk.json("videoarm-review next --indices 0 --memory task.old-1.json");

    desk.write("shop.ledger.jsonl", r#"{"sold": 3}"#);
    for line in [init, "videoarm-extract-frames clip.mp4 --frames 5"] {
        desk.error(&format!("{line} --memory shop.json"), "bad_ledger");
        assert_eq!(desk.read("shop.ledger.jsonl"), r#"{"sold": 3}"#);
    }
}

//! Batches and receipts through the real command. The rules also have a model-based test.

use serde_json::{Value, json};

use super::{Desk, assert_says, column};

fn follow_to_the_end(desk: &Desk) -> Value {
    let mut reply = desk.json("videoarm-review");
    for _ in 0..20 {
        if reply["next_action"].is_null() {
            assert_eq!(reply["state"], "finished");
            return reply;
        }
        reply = desk.go_on(&reply);
    }
    panic!("next_action does not end: {reply}");
}

#[test]
fn a_plan_is_met_batch_by_batch() {
    let desk = Desk::with_task();
    desk.extract("0,10,20,30,40,50");
    assert_eq!(
        desk.json("videoarm-review finish")["reasons"],
        json!(["no plan is chosen"])
    );
    desk.json("videoarm-review plan --visual all");
    let batch = desk.json("videoarm-review next")["pending_batch"].clone();
    assert_eq!(batch["indices"], json!([0, 1, 2, 3]));
    assert_eq!(batch["images"][1]["times"], json!([1.0]));
    assert_eq!(desk.json("videoarm-review replay")["pending_batch"], batch);
    let ack = "videoarm-review ack --batch-id b-0001 --viewed-indices '[0, 2]'";
    let acked = desk.json(ack);
    assert_eq!(acked["missing_indices"], json!([1, 3, 4, 5]));
    assert_eq!(desk.json(ack), acked);
    assert_eq!(desk.json("videoarm-review finish")["finished"], false);
    assert_eq!(follow_to_the_end(&desk)["finished"], true);

    desk.extract("60");
    assert_eq!(
        desk.json("videoarm-review status")["missing_indices"],
        json!([6])
    );
    let narrowed = desk.json("videoarm-review plan --visual selected --evidence ev-1");
    assert_eq!(narrowed["acknowledged_indices"], json!([0, 1, 2, 3, 4, 5]));
    assert_eq!(desk.go_on(&narrowed)["finished"], true);
}

#[test]
fn a_refusal_lists_what_is_valid_and_changes_nothing() {
    let desk = Desk::with_task();
    let frames = desk.extract("0,10,20");
    desk.refuses("videoarm-review next", "no_plan", "plan");
    desk.refuses("videoarm-review replay", "no_batch", "plan");
    desk.refuses(
        "videoarm-review plan --visual selected",
        "usage",
        "--indices",
    );
    desk.refuses(
        "videoarm-review plan --visual selected --indices 3",
        "bad_index",
        "0,1,2",
    );
    desk.refuses("videoarm-review --review-id w-1", "unknown_review", "main");
    desk.json("videoarm-review next --indices 0,1");
    desk.refuses(
        "videoarm-review next --indices 2",
        "batch_pending",
        "b-0001",
    );
    desk.refuses(
        "videoarm-extract-frames clip.mp4 --frames 9 --review",
        "batch_pending",
        "b-0001",
    );
    let ack = "videoarm-review ack --batch-id";
    desk.refuses(
        &format!("{ack} b-2 --viewed-indices 0"),
        "wrong_batch",
        "b-0001",
    );
    desk.refuses(&format!("{ack} b-1 --viewed-indices 2"), "bad_index", "0,1");

    desk.write(frames["image_paths"][1].as_str().unwrap(), "painted over");
    std::fs::remove_file(frames["image_paths"][2].as_str().unwrap()).unwrap();
    desk.refuses("videoarm-review replay", "image_changed", "are: 0.");
    desk.refuses(
        &format!("{ack} b-1 --viewed-indices 0,1"),
        "image_changed",
        "are: 0.",
    );
    assert_eq!(follow_to_the_end(&desk)["acknowledged_indices"], json!([0]));
}

#[test]
fn stopping_gives_no_credit_and_finishes_nothing() {
    let desk = Desk::with_task();
    desk.extract("0");
    for (reason, state) in [("cleanup", "reading"), ("user_cancelled", "cancelled")] {
        desk.json("videoarm-review next --indices 0");
        let stopped = desk.json(&format!("videoarm-review stop --reason {reason}"));
        assert_eq!(stopped["state"], state);
        assert_eq!(stopped["pending_batch"], Value::Null);
        assert_eq!(stopped["acknowledged_indices"], json!([]));
    }
    desk.refuses("videoarm-review next --indices 0", "review_ended", "plan");
    desk.json("videoarm-review plan --visual none");
    assert_eq!(desk.json("videoarm-review finish")["finished"], true);
}

#[test]
fn workers_have_their_own_receipts_which_count_for_the_task() {
    let desk = Desk::with_task();
    let batches = ["10", "20"].map(|frame| {
        let worker = desk.json("videoarm-review new")["review_id"].clone();
        desk.json(&format!(
            "videoarm-extract-frames clip.mp4 --frames {frame} --review --review-id {worker}"
        ))
    });
    let stray = desk.error(
        "videoarm-review ack --batch-id b-2 --viewed-indices 1",
        "wrong_batch",
    );
    assert_says(&stray["message"], "w-0002");
    assert_eq!(
        column(&desk.show()["pending_batches"], "review_id"),
        ["w-0001", "w-0002"]
    );
    desk.go_on(&batches[0]);
    assert_eq!(desk.go_on(&batches[1])["acknowledged_indices"], json!([1]));
    let own = desk.json("videoarm-review plan --visual all");
    assert_eq!(own["missing_indices"], json!([]));
    assert_eq!(
        column(&own["consumers"], "acknowledged_indices"),
        [json!([]), json!([0]), json!([1])]
    );
}

#[test]
fn thousands_of_images_make_bounded_batches_and_replies() {
    let desk = Desk::with_task();
    desk.extract("0,1,2,3,4");
    desk.repeat_last_row(999);
    desk.json("videoarm-review plan --visual all");
    let pages = desk.follow("videoarm-review next --limit 99");
    assert_eq!(
        column(&pages[0]["pending_batch"]["images"], "index").len(),
        12
    );
    assert!(pages.iter().all(|page| page.to_string().len() < 20_000));
    let missing = pages
        .iter()
        .flat_map(|page| page["missing_indices"].as_array().unwrap());
    assert!(missing.map(|index| index.as_u64().unwrap()).eq(0..5000));
}

#[test]
fn a_very_long_url_leaves_the_reply_small() {
    let desk = Desk::bare();
    let url = format!("https://example.com/{}", "a".repeat(30_000));
    desk.write("task.json", json!({"video_path": url}).to_string());
    for line in ["videoarm-review", "videoarm-memory show"] {
        assert!(desk.text(line).len() < 20_000, "{line}");
    }
}

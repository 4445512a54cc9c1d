//! The grid of hits, and what a task keeps of a search of several videos.

use serde_json::{Value, json};

use super::{names, three_talks};
use crate::support::Sandbox;

#[test]
fn each_cell_shows_its_own_hit_in_its_own_shape() {
    let sandbox = Sandbox::default();
    three_talks(&sandbox, "all");
    let reply = sandbox.json("videoarm-find all disk full --grid");
    let grid = image::open(reply["image_paths"][0].as_str().unwrap()).unwrap();
    let cells = reply["images"][0]["cells"].as_array().unwrap();
    assert_eq!(cells.len(), 4);
    for (place, cell) in cells.iter().enumerate() {
        let hit = &reply["hits"][place];
        assert_eq!(
            [&cell["video"], &cell["frame"]],
            [&hit["video"], &hit["frame"]]
        );
        assert_eq!(hit["cell"], place + 1);
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|key| cell[key].as_u64().unwrap() as u32);
        let [red, _, blue] = grid.to_rgb8().get_pixel(x + width / 2, y + height / 2).0;
        let is_of_a = names(&reply, "hits")[place] == "a.mp4";
        assert_eq!(
            [red > 200, blue < 50, width > height],
            [is_of_a; 3],
            "{cell}"
        );
    }
    let one = sandbox.json("videoarm-find all/a.mp4 still --grid");
    assert_eq!(one["images"][0]["cells"][0]["frame"], 5);
    let none = sandbox.json("videoarm-find all zebra --review --memory task.json");
    assert_eq!(none["image_paths"], json!([]));
}

#[test]
fn each_video_has_its_own_evidence_and_all_share_the_pending_image() {
    let sandbox = Sandbox::default();
    three_talks(&sandbox, "all");
    sandbox.json("videoarm-memory init --video all/b.mp4 --question Which --memory task.json");
    let reply = sandbox.json("videoarm-find all disk full --grid --review --memory task.json");
    let batch = &reply["pending_batch"];
    assert_eq!(batch["indices"], json!([0]));
    assert_eq!(batch["images"][0]["path"], reply["image_paths"][0]);
    assert_eq!(names(&batch["images"][0], "videos"), ["a.mp4", "c.mp4"]);

    let ledger = std::fs::read_to_string(sandbox.path("task.ledger.jsonl")).unwrap();
    let rows = ledger
        .lines()
        .map(|line| serde_json::from_str(line).unwrap());
    let rows: Vec<Value> = rows
        .filter(|row: &Value| row["type"] == "evidence")
        .collect();
    for searched in reply["searched"].as_array().unwrap() {
        let row = rows.iter().find(|row| row["id"] == searched["evidence_id"]);
        assert_eq!(row.unwrap()["video"], searched["video"]);
    }
    let count = |list: &Value| list.as_array().map_or(0, Vec::len);
    let held = |row: &Value| [count(&row["text"]), count(&row["images"][0]["cells"])];
    assert_eq!(
        Vec::from_iter(rows.iter().map(held)),
        [[2, 2], [2, 2], [0, 0]]
    );

    sandbox.error(
        "videoarm-find all disk --review --memory task.json",
        "batch_pending",
    );
    let answer = sandbox.json(
        "videoarm-memory answer --answer 'In c: \"The disk full\"' --confidence 0.9 \
         --evidence ev-2 --viewed 0 --memory task.json",
    );
    assert_eq!(answer["evidence_valid"], true, "{answer}");
    sandbox.json("videoarm-report --output report.md --memory task.json");
}

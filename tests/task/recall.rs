//! Searching a task.

use serde_json::json;

use super::{Desk, assert_says, column};

#[test]
fn keywords_and_filters_pick_the_right_records() {
    let desk = Desk::with_task();
    desk.json("videoarm-audio clip.mp4");
    let frames = desk.extract("130");
    desk.json(
        "videoarm-memory add scene --evidence ev-2 --caption 'A server log' --tag Log --tag ÉTÉ",
    );
    desk.json("videoarm-memory note --type risk --text 'Observers disagree' --tag log");
    desk.json("videoarm-memory note --type decision --text 'Trust the server'");
    let fingerprint = format!("--cmd {}", desk.rows()[1]["fingerprint"]);
    let cases: [(&str, &[&str]); 15] = [
        ("server", &["n-0002", "f-0001", "ev-0001", "n-0001"]),
        ("'STRASSE CAFÉ'", &["ev-0001"]),
        ("cafe", &["ev-0001"]),
        ("--tag ete", &["f-0001"]),
        ("server absent", &[]),
        ("--tag LOG", &["n-0001", "f-0001"]),
        ("--tag log --tag été", &["f-0001"]),
        ("--type risk", &["n-0001"]),
        ("--type finding server", &["f-0001"]),
        ("--type evidence", &["ev-0002", "ev-0001"]),
        ("EV-2", &["ev-0002", "f-0001"]),
        ("--evidence-id ev-1", &["ev-0001"]),
        ("--cmd '--frames 130'", &["ev-0002"]),
        (&fingerprint, &["ev-0001"]),
        ("extract-frames", &["ev-0002"]),
    ];
    for (query, ids) in cases {
        assert_eq!(
            column(
                &desk.json(&format!("videoarm-recall {query}"))["hits"],
                "id"
            ),
            ids,
            "{query}"
        );
    }
    let hits = &desk.json("videoarm-recall ev-2")["hits"];
    assert_eq!(column(hits, "source"), ["trusted", "agent"]);
    assert_eq!(hits[1]["image_paths"], frames["image_paths"]);
    let spoken = &desk.json("videoarm-recall 8443")["hits"][0];
    assert_eq!([&spoken["start_time"], &spoken["end_time"]], [12.0, 14.0]);
    assert_says(&spoken["text"], "port 8443");
}

#[test]
fn the_limit_is_clamped_and_the_total_is_whole() {
    let desk = Desk::with_task();
    desk.extract("5");
    desk.repeat_last_row(29);
    for (limit, count) in [
        ("", 5),
        ("--limit 0", 0),
        ("--limit -3", 0),
        ("--limit 99", 20),
    ] {
        let reply = desk.json(&format!("videoarm-recall frame {limit}"));
        assert_eq!(
            (column(&reply["hits"], "id").len(), &reply["total"]),
            (count, &json!(30))
        );
    }
}

#[test]
fn with_no_task_it_finds_nothing_and_creates_nothing() {
    let desk = Desk::bare();
    assert_eq!(desk.json("videoarm-recall port")["hits"], json!([]));
    assert_eq!(std::fs::read_dir(desk.path("")).unwrap().count(), 2);
}

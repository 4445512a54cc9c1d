//! Quotations from frames: reading them when needed, and `--seen`.

use std::fs;

use serde_json::{Value, json};

use super::{Desk, assert_says};

/// Eight seconds. A clock shows throughout, and a message in the lower half from 4 s on.
fn with_screen() -> Option<Desk> {
    let desk = Desk::bare();
    if !desk.can_draw_text() {
        return None;
    }
    desk.write("clock.txt", "12:23 PM");
    desk.write("message.txt", "Upload failed: 503");
    desk.ffmpeg(
        "-f lavfi -i color=white:s=480x240:r=2:d=8 -vf \"drawtext=textfile=clock.txt:fontsize=28:x=20:y=30,\
         drawtext=textfile=message.txt:fontsize=28:x=20:y=170:enable='gte(t,4)'\" app.mp4",
    );
    desk.json("videoarm-memory init --video app.mp4 --question 'What goes wrong?'");
    Some(desk)
}

fn view(desk: &Desk, flags: &str) {
    desk.go_on(&desk.json(&format!("videoarm-extract-frames app.mp4 --review {flags}")));
}

fn command(text: &str, flags: &str) -> String {
    let text = shlex::try_quote(text).unwrap();
    format!("videoarm-memory answer --answer {text} --confidence 0.9 {flags}")
}

fn answer(desk: &Desk, text: &str, flags: &str) -> Value {
    desk.json(&command(text, flags))
}

fn readings(desk: &Desk) -> usize {
    let rows = desk.rows();
    rows.iter().filter(|row| row["type"] == "reading").count()
}

#[track_caller]
fn assert_confirmed(reply: &Value) {
    let lists = ["problems", "unconfirmed", "warnings"].map(|key| &reply[key]);
    assert_eq!(lists, [&json!([]); 3], "{reply}");
    assert_eq!(reply["evidence_valid"], true);
}

#[test]
fn the_likeliest_frame_is_read_and_its_text_outlasts_the_video() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 0,1,2,3,6");
    assert_confirmed(&answer(&desk, "An upload fails", "--evidence ev-1"));
    assert_eq!(readings(&desk), 0);
    let text = "At 0:06 it says \"Upload failed: 503\", and the clock 12:23 PM";
    assert_confirmed(&answer(&desk, text, "--evidence ev-1"));
    assert_eq!(readings(&desk), 1);

    fs::remove_file(desk.path("app.mp4")).unwrap();
    fs::remove_dir_all(desk.path("cache")).unwrap();
    assert_confirmed(&desk.show());
    desk.json("videoarm-report --output report.md");
    assert!(desk.read("report.md").contains("**Evidence holds**"));

    let unread = answer(&desk, "It says \"Retry\"", "--evidence ev-1");
    assert_says(&unread["problems"], "--seen");
    assert_says(&unread["warnings"], "has gone or changed");
}

#[test]
fn what_no_cited_frame_shows_fails_with_the_nearest_text() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 1,6");
    view(&desk, "--times 1");
    view(&desk, "--times 6 --crop 0,0,480,120");
    let problems = |text, ids| answer(&desk, text, &format!("--evidence {ids}"))["problems"].take();
    let wrong = problems(
        "It says \"Upload failed: 500\", and crashes at 9:40",
        "ev-1",
    );
    assert_says(&wrong[0], r#"503\" at 0:06"#);
    assert_says(&wrong[1], "past the video's end (0:08)");
    assert_says(&problems("The clock shows 12:28 PM", "ev-1"), "12:23 PM");
    // One has the wrong time, and the other the wrong part of the frame.
    for id in ["ev-2", "ev-3"] {
        assert_says(&problems("\"Upload failed\"", id), "--evidence ev-0001");
    }
    assert_confirmed(&answer(&desk, "\"12:23 PM\"", "--evidence ev-3"));
}

#[test]
fn seen_turns_a_failure_into_an_unconfirmed_item_everywhere() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 1,6");
    let text = "A logo reads \"Acme\" above \"Upload failed\", and a timer 45:10";
    let reply = answer(&desk, text, "--evidence ev-1 --seen 0:06");
    for reply in [reply, desk.show()] {
        assert_eq!(reply["evidence_valid"], true, "{reply}");
        assert_eq!(reply["unconfirmed"], json!(["Acme", "45:10"]));
    }
    assert_eq!(desk.memory()["answer_seen"], json!([6.0]));
    let again = command(text, "--evidence ev-1 --seen 6");
    for line in [again.as_str(), "videoarm-memory show"] {
        let shown = desk.text(&format!("{line} --format text"));
        assert!(shown.contains("unconfirmed: Acme\n"), "{shown}");
    }
    for name in ["report.md", "report.html"] {
        desk.json(&format!("videoarm-report --output {name}"));
        let report = desk.read(name);
        for words in [
            "in part unconfirmed",
            "Unconfirmed: the quotation",
            "Frame 12",
        ] {
            assert!(report.contains(words), "{name} lacks {words}");
        }
    }
    desk.json("videoarm-look app.mp4 --question 'And then?' --memory task.json");
    let earlier = &desk.show()["earlier_questions"][0];
    assert_eq!(earlier["unconfirmed"], json!(["Acme", "45:10"]));
    // A later answer does not inherit it.
    assert_eq!(
        answer(&desk, text, "--evidence ev-1")["evidence_valid"],
        false
    );
}

#[test]
fn seen_must_name_a_frame_that_is_cited_and_was_viewed() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 1");
    view(&desk, "--times 6");
    desk.json("videoarm-extract-frames app.mp4 --times 4");
    for flags in ["ev-1 --seen 3", "ev-1 --seen 6", "ev-1,ev-3 --seen 4"] {
        let reply = answer(&desk, "\"Acme\"", &format!("--evidence {flags}"));
        assert_says(&reply["problems"], "--seen takes any of 0:01.000");
        assert_says(&reply["problems"], "Acme");
        assert_eq!(reply["unconfirmed"], json!([]));
    }
}

#[test]
fn an_answer_written_by_hand_is_read_for_too() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 6");
    desk.edit_memory(|memory| {
        memory["current_answer"] = "\"Upload failed\"".into();
        memory["answer_evidence"] = json!(["ev-1"]);
    });
    assert_confirmed(&desk.show());
}

#[test]
fn with_no_reader_a_quotation_needs_seen() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 6");
    let desk = Desk(
        desk.0
            .without_screen_model()
            .with("VIDEOARM_TESSERACT", "no-such-tesseract"),
    );
    let reply = answer(&desk, "\"Upload failed\"", "--evidence ev-1");
    assert_says(&reply["problems"], "--seen");
    assert_says(&reply["warnings"], "tesseract");
    let reply = answer(&desk, "\"Upload failed\"", "--evidence ev-1 --seen 6");
    assert_eq!(reply["unconfirmed"], json!(["Upload failed"]));
}

#[test]
fn a_report_marks_what_a_finding_quotes_and_no_tool_read() {
    let Some(desk) = with_screen() else { return };
    view(&desk, "--times 6 --ocr");
    desk.json(r#"videoarm-memory add scene --evidence ev-1 --caption '"Upload failed", "Acme"'"#);
    for name in ["report.md", "report.html"] {
        desk.json(&format!("videoarm-report --output {name}"));
        let report = desk.read(name);
        let (_, caveat) = report.split_once("for this finding has ").unwrap();
        let (first, _) = caveat.split_once("Acme").unwrap();
        assert!(!first.contains("Upload"), "{first}");
    }
}

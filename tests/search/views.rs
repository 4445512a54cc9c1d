//! `--sample distinct` and `videoarm-notes`.

use std::fs;

use serde_json::{Value, json};

use super::recording::Recording;
use super::{list, number};
use crate::support::Sandbox;

/// `talk.mp4`, of 20 s: a slide that is built, another, a black pause, and the first again. A
/// presenter sways in the corner.
fn talk(sandbox: &Sandbox) -> Option<()> {
    let mut video = Recording::new(sandbox, "640x360", "white", 200)?;
    video.size = 30;
    for (title, frames) in [
        ("Prime numbers", 0..90),
        ("Key exchange", 90..130),
        ("Prime numbers", 150..200),
    ] {
        video.text(title, ["30", "20"], frames);
    }
    video.size = 18;
    for (line, top, from) in [
        ("Only two divisors", "90", 30),
        ("There is no largest", "130", 60),
    ] {
        video.text(line, ["30", top], from..90);
        video.text(line, ["30", top], 150..200);
    }
    video.text("Both sides *share* a secret", ["30", "110"], 90..130);
    video.filter(
        "null[slide];color=s=110x140:r=10:d=0.1,geq=lum='40+2*abs(X-40)+mod(Y,50)':cb=110:cr=150,\
         loop=-1:1[man];[slide][man]overlay=x='480+20*sin(n/8)':y=220",
    );
    video.panel("black", [0, 0, 640, 360], 130..150);
    video.save("talk.mp4");
    Some(())
}

fn cells(reply: &Value) -> &[Value] {
    list(&reply["images"][0], "cells")
}

#[test]
fn each_slide_is_picked_once_fully_built_with_the_times_that_it_shows() {
    let sandbox = Sandbox::default();
    let Some(()) = talk(&sandbox) else {
        return;
    };
    let line = "videoarm-extract-frames talk.mp4 --sample distinct";
    let reply = sandbox.json(line);
    let shown = Vec::from_iter(cells(&reply).iter().map(|cell| &cell["shown"]));
    let expected = [json!([[0.0, 9.0], [15.0, 20.0]]), json!([[9.0, 13.0]])];
    assert_eq!(shown, expected.each_ref(), "{reply}");
    assert!((6.0..9.0).contains(&number(&cells(&reply)[0], "time")));
    assert_eq!(reply["omitted"], 0);

    let capped = sandbox.json(&format!("{line} --num-frames 1"));
    assert_eq!(capped["omitted"], 1);
    assert_eq!(cells(&capped)[0]["shown"], expected[0]);
}

#[test]
fn a_sparse_slide_is_not_taken_for_a_scroll_of_the_one_before() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x360", "black", 40) else {
        return;
    };
    video.size = 20;
    for top in ["110", "170", "230"] {
        video.text(
            "The survey went out to a list of one hundred",
            ["40", top],
            0..20,
        );
    }
    video.text("Expected counts in each group", ["40", "12"], 20..40);
    video.save("sparse.mp4");
    let reply = sandbox.json("videoarm-extract-frames sparse.mp4 --sample distinct");
    assert_eq!(cells(&reply).len(), 2, "{reply}");
}

#[test]
fn a_long_video_rests_on_the_sweep_and_waits_out_a_fade() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "1920x1080", "white", 60) else {
        return;
    };
    video.size = 80;
    video.text("The first slide of all", ["100", "100"], 0..20);
    video.text("Something else entirely", ["100", "500"], 20..60);
    video.filter("fade=in:0:10");
    video.save("once.mp4");
    sandbox.ffmpeg("-stream_loop 59 -i once.mp4 -c copy long.mp4");
    let reply = sandbox.json("videoarm-extract-frames long.mp4 --sample distinct --ocr");
    let texts = Vec::from_iter(cells(&reply).iter().map(|cell| &cell["text"]));
    assert_eq!(texts, ["The first slide of all", "Something else entirely"]);
    assert!(number(&cells(&reply)[0], "time") % 6.0 >= 0.8, "{reply}");
    assert!(reply["warnings"].to_string().contains("a briefer view"));
}

#[test]
fn notes_have_each_slide_with_its_text_and_what_was_said_over_it() {
    let sandbox = Sandbox::default();
    let Some(()) = talk(&sandbox) else {
        return;
    };
    let cue =
        |second: u32, text| format!("00:00:{second:02},000 --> 00:00:{second:02},900\n{text}\n\n");
    let captions = cue(2, "We begin.") + &cue(10, "Now [keys].") + &cue(17, "Back again.");
    fs::write(sandbox.path("talk.srt"), captions).unwrap();
    let line = "videoarm-notes talk.mp4 --output 'my notes.md'";
    let replies = sandbox.follow(&format!("{line} --budget 0.001"));
    assert!(replies.len() > 1);
    assert_eq!(replies[replies.len() - 1]["sections"], 2);

    let notes = fs::read_to_string(sandbox.path("my notes.md")).unwrap();
    let in_order = [
        "## 1. Prime numbers",
        "(my%20notes.views/frame-",
        "Shown 0:00–0:09, 0:15–0:20",
        "There is no largest",
        "**0:02** We begin.",
        "## 2. Key exchange",
        r"**0:10** Now \[keys\].",
        "### Back to 1. Prime numbers",
        "**0:17** Back again.",
    ];
    let places = in_order.map(|text| notes.find(text));
    assert!(places[0].is_some() && places.is_sorted(), "{notes}");
    let pictures = fs::read_dir(sandbox.path("my notes.views")).unwrap();
    let opens =
        |file: &std::io::Result<fs::DirEntry>| image::open(file.as_ref().unwrap().path()).is_ok();
    assert_eq!(pictures.filter(opens).count(), 2);

    sandbox.error(line, "usage");
    sandbox.error("videoarm-notes talk.mp4 --output talk.mp4 --force", "usage");
    sandbox.json("videoarm-clean --json");
    sandbox.json(&format!("{line} --force"));
    assert_eq!(
        fs::read_to_string(sandbox.path("my notes.md")).unwrap(),
        notes
    );
}

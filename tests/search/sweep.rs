//! The sweep that comes first, and the same answer however it was reached.

use serde_json::{Value, json};

use super::recording::Recording;
use super::{list, number};
use crate::support::{Sandbox, public_media, quoted};

/// Each with the frames that show it. The video is scanned in pieces of 600 frames, and the brief
/// messages lie across, after and before the joins.
const SLIDES: [(&str, u64, u64); 4] = [
    ("Welcome to the course", 0, 450),
    ("Public key encryption", 450, 1130),
    ("Cookies and sessions", 1130, 1290),
    ("Questions and answers", 1290, 2500),
];
const MESSAGES: [(&str, u64, u64); 3] = [
    ("Upload failed at once", 599, 601),
    ("Upload failed again", 1201, 1203),
    ("Upload failed for good", 1797, 1799),
];

/// `talk.mp4`, of 250 s.
fn talk(sandbox: &Sandbox) -> Option<()> {
    let mut video = Recording::new(sandbox, "320x180", "white", 2500)?;
    for (text, first, end) in SLIDES {
        video.text(text, ["20", "30"], first..end);
    }
    for (text, first, end) in MESSAGES {
        video.text(text, ["20", "140"], first..end);
    }
    video.save("talk.mp4");
    Some(())
}

fn with_empty_cache(sandbox: &Sandbox) -> &Sandbox {
    sandbox.json("videoarm-clean --json");
    sandbox
}

fn gap_of(reply: &Value) -> f64 {
    number(&reply["searched"][0], "max_gap_seconds")
}

#[test]
fn a_quick_search_finds_each_slide_and_says_what_it_may_have_missed() {
    let sandbox = Sandbox::default();
    let Some(()) = talk(&sandbox) else {
        return;
    };
    let quick = |text| format!("videoarm-find talk.mp4 '{text}' --in screen --quick");
    for (text, first, end) in SLIDES {
        let reply = sandbox.json(&quick(text));
        assert_eq!(list(&reply, "hits").len(), 1, "{reply}");
        assert!((first..end).contains(&(number(&reply["hits"][0], "frame") as u64)));
        assert_eq!(reply["warnings"], json!([]));
    }
    let missed = sandbox.json(&quick("upload failed again"));
    assert!((1.0..15.0).contains(&gap_of(&missed)), "{missed}");
    assert!(missed["warnings"].to_string().contains("leave out --quick"));

    let full = sandbox.json("videoarm-find talk.mp4 'upload failed again' --in screen");
    assert_eq!(gap_of(&full), 0.0);
    assert_eq!(full["hits"][0]["start_time"], 120.1);
    assert_eq!(sandbox.json(&quick("upload failed again")), missed);
}

#[test]
fn quick_scenes_show_each_slide() {
    let sandbox = Sandbox::default();
    let Some(()) = talk(&sandbox) else {
        return;
    };
    let reply = sandbox.json("videoarm-scenes talk.mp4 --quick");
    assert!((1.0..15.0).contains(&number(&reply, "max_gap_seconds")));
    for (text, first, end) in SLIDES {
        let shows_it = |scene: &Value| (first..end).contains(&(number(scene, "frame") as u64));
        assert!(list(&reply, "scenes").iter().any(shows_it), "{text}");
    }
}

#[test]
fn a_stopped_scan_has_covered_the_range_and_ends_as_one_run_does() {
    let sandbox = Sandbox::default();
    let Some(()) = talk(&sandbox) else {
        return;
    };
    let whole = sandbox.json("videoarm-scenes talk.mp4");
    assert_eq!(whole["max_gap_seconds"], 0.0);
    for (_, first, end) in MESSAGES {
        let is_it = |scene: &Value| {
            [number(scene, "start_time"), number(scene, "end_time")]
                == [first, end].map(|frame| frame as f64 / 10.0)
        };
        assert!(list(&whole, "scenes").iter().any(is_it), "{first}: {whole}");
    }

    with_empty_cache(&sandbox).json("videoarm-info talk.mp4");
    let replies = sandbox.follow("videoarm-scenes talk.mp4 --budget 0.001");
    let gaps = Vec::from_iter(replies.iter().map(|one| number(one, "max_gap_seconds")));
    assert!(
        gaps[0] < 90.0 && gaps.is_sorted_by(|a, b| a >= b),
        "{gaps:?}"
    );
    assert!(list(&replies[0], "coarse_scenes").len() > 1);
    let scenes = replies.iter().flat_map(|reply| list(reply, "scenes"));
    assert!(scenes.eq(list(&whole, "scenes")));
}

#[test]
fn a_stopped_search_has_covered_the_range_and_ends_as_one_run_does() {
    let sandbox = Sandbox::default();
    let Some(()) = talk(&sandbox) else {
        return;
    };
    let line = "videoarm-find talk.mp4 'upload failed' --in screen";
    let whole = sandbox.json(&format!("{line} --budget 0"));
    assert_eq!(list(&whole, "hits").len(), MESSAGES.len(), "{whole}");

    with_empty_cache(&sandbox).json("videoarm-info talk.mp4");
    let replies = sandbox.follow(&format!("{line} --budget 0.001"));
    let gaps = Vec::from_iter(replies.iter().map(gap_of));
    assert!(
        gaps[0] < 90.0 && gaps.is_sorted_by(|a, b| a >= b),
        "{gaps:?}"
    );
    assert_eq!(replies.last(), Some(&whole));
}

#[test]
fn a_real_recording_gives_the_same_hits_in_many_runs_as_in_one() {
    let Some(video) = public_media("real/screen_terminal_install_cypress.mp4") else {
        return;
    };
    let sandbox = Sandbox::default();
    let line = format!("videoarm-find {} cypress --in screen", quoted(&video));
    let whole = sandbox.json(&format!("{line} --limit 50 --budget 0"));
    assert!(!list(&whole, "hits").is_empty());
    let replies = with_empty_cache(&sandbox).follow(&format!("{line} --limit 50 --budget 0.1"));
    assert!(replies.len() > 1);
    assert_eq!(replies.last(), Some(&whole));
}

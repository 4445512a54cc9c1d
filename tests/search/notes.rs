//! Notes of slides that play, scroll or end in a hurry.

use std::fs;

use super::recording::Recording;
use crate::support::Sandbox;

fn notes(sandbox: &Sandbox) -> String {
    sandbox.json("videoarm-notes talk.mp4 --output talk.md");
    fs::read_to_string(sandbox.path("talk.md")).unwrap()
}

fn lines_with<'a>(notes: &'a str, start: &str) -> Vec<&'a str> {
    notes
        .lines()
        .filter_map(|line| line.trim().strip_prefix(start))
        .collect()
}

#[test]
fn a_slide_in_which_something_plays_is_one_slide() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x360", "white", 140) else {
        return;
    };
    video.filter(
        "null[slide];testsrc2=s=360x220:r=10,hue=h='120*floor(t/1.7)'[film];\
         [slide][film]overlay=250:100:enable='between(n,30,109)'",
    );
    let titles = [
        ("Field trial", 0..30),
        ("Morning results", 30..70),
        ("Noon results", 70..110),
        ("Summary", 110..140),
    ];
    video.size = 28;
    for (title, frames) in titles.clone() {
        video.text(title, ["20", "20"], frames);
    }
    video.save("talk.mp4");
    let notes = notes(&sandbox);
    let headings = Vec::from_iter(
        (1..)
            .zip(titles)
            .map(|(n, (title, _))| format!("{n}. {title}")),
    );
    assert_eq!(lines_with(&notes, "## "), headings);
    assert_eq!(
        lines_with(&notes, "Shown "),
        ["0:00–0:03", "0:03–0:07", "0:07–0:11", "0:11–0:14"]
    );
}

#[test]
fn a_bullet_that_comes_just_before_the_next_slide_is_there() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "640x360", "white", 70) else {
        return;
    };
    video.size = 30;
    video.text("Release checklist", ["30", "20"], 0..45);
    video.text("Questions", ["30", "20"], 45..70);
    video.size = 20;
    video.text("Freeze the main branch", ["50", "100"], 0..45);
    video.text("Tag the build", ["50", "150"], 40..45);
    video.save("talk.mp4");
    let notes = notes(&sandbox);
    assert_eq!(
        lines_with(&notes, "## "),
        ["1. Release checklist", "2. Questions"]
    );
    assert!(
        (Some(0)..notes.find("## 2.")).contains(&notes.find("Tag the build")),
        "{notes}"
    );
}

#[test]
fn a_page_that_scrolls_steadily_is_whole_and_its_last_screen_has_its_own_time() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "480x270", "white", 140) else {
        return;
    };
    let orders = Vec::from_iter((0..30).map(|n| format!("{} was shipped", 4100 + 7 * n)));
    for (row, order) in orders.iter().enumerate() {
        let top = format!("{}-clip(n-25,0,100)*4.6", 8 + 24 * row);
        video.text(&format!("Order {order}"), ["20", &top], 0..140);
    }
    video.save("talk.mp4");
    let notes = notes(&sandbox);
    assert_eq!(lines_with(&notes, "Order "), orders);
    assert_eq!(lines_with(&notes, "## ").len(), 1);
    assert_eq!(lines_with(&notes, "Shown ").last(), Some(&"0:12–0:14"));
}

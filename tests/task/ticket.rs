//! The report as something to pass on: in Markdown, with the named frames and no local path.

use std::fs;

use super::{Desk, assert_says};
use crate::frames::{make_numbered, number_shown};

const MARKUP: &str = "<img src=x> ![a](http://a.test/b) *c* | `d`\n# e\n\n- f";

/// An answered task about a self-numbering video, whose grid has the frames 0, 64, 100 and 140.
fn answered() -> Desk {
    let desk = Desk::bare();
    fs::create_dir(desk.path("it's mine")).unwrap();
    make_numbered(&desk, 150, "\"it's mine/v.mp4\"");
    let video = "\"it's mine/v.mp4\"";
    desk.json(&format!(
        "videoarm-memory init {video} --question '{MARKUP}'"
    ));
    let grid = desk.json(&format!(
        "videoarm-extract-frames {video} --frames 0,64,100,140 --review"
    ));
    desk.go_on(&grid);
    desk.json(&format!("videoarm-audio {video} --subtitles clip.srt"));
    for finding in [
        format!("scene --evidence ev-1 --caption '{MARKUP}'"),
        format!(
            "scene --evidence ev-1 --caption 'An error at 0:02, in '{}",
            grid["image_path"]
        ),
        "scene --evidence ev-1 --frame-interval 90,110 --caption 'It reads /etc/hosts'".into(),
        "scene --evidence ev-1 --caption 'It is gone by frame 120'".into(),
        "audio --evidence ev-2 --text 'Straße café'".into(),
    ] {
        desk.json(&format!("videoarm-memory add {finding}"));
    }
    desk.json(
        "videoarm-memory answer --answer 'It ends at 0:04' --confidence 0.9 --evidence ev-1,ev-2",
    );
    desk
}

fn image_links(markdown: &str) -> Vec<String> {
    let images = markdown.lines().filter(|line| line.starts_with("!["));
    let link = |line: &str| line.split(['(', ')']).nth(1).unwrap().replace("%20", " ");
    images.map(link).collect()
}

#[test]
fn markdown_shows_the_named_frames_and_keeps_text_as_text() {
    let desk = answered();
    let reply = desk.json("videoarm-report --output 'my bug.md'");
    assert_says(&reply["images_folder"], "my bug.assets");
    let markdown = desk.read("my bug.md");
    let links = image_links(&markdown);
    let (grid, stills) = links.split_last().unwrap();
    let number = |link: &String| number_shown(&image::open(desk.path(link)).unwrap().to_rgb8());
    assert_eq!(
        Vec::from_iter(stills.iter().map(number)),
        [140, 64, 100, 120],
        "{markdown}"
    );
    assert!(grid.contains("image-0") && desk.path(grid).is_file());
    assert_eq!(markdown.matches("not in the cited images").count(), 1);
    for words in [
        "**Evidence holds**",
        "Rests on images, transcript",
        "> Straße café",
        "&lt;img",
    ] {
        assert!(markdown.contains(words), "{words}\n{markdown}");
    }
    for markup in ["<img", "![a]", "\n# e", "\n- f"] {
        assert!(!markdown.contains(markup), "{markup}\n{markdown}");
    }
    desk.json("videoarm-report --output page.html");
    assert_eq!(
        desk.read("page.html").matches("<img alt=\"Frame ").count(),
        4
    );

    // Only the images that an earlier report wrote are cleared away.
    desk.write("my bug.assets/frame-1-mine.jpg", "mine");
    fs::remove_file(desk.path("it's mine/v.mp4")).unwrap();
    let again = desk.json("videoarm-report --output 'my bug.md'");
    assert_says(&again["warnings"], "named frames are not shown");
    assert_eq!(
        image_links(&desk.read("my bug.md")),
        std::slice::from_ref(grid)
    );
    assert_eq!(fs::read_dir(desk.path("my bug.assets")).unwrap().count(), 2);
}

#[test]
fn local_paths_appear_only_when_asked_for() {
    let desk = answered();
    let folder = desk.path("");
    let own_name = folder.file_name().unwrap().to_str().unwrap();
    for name in ["a.md", "a.html"] {
        desk.json(&format!("videoarm-report --output {name}"));
        let report = desk.read(name);
        assert!(
            !report.contains(own_name) && !report.contains("s mine"),
            "{name}"
        );
        assert!(
            report.contains("v.mp4") && report.contains("/etc/hosts"),
            "{name}"
        );
        desk.json(&format!("videoarm-report --output {name} --local-paths"));
        assert!(desk.read(name).contains(own_name), "{name}");
    }
}

#[cfg(unix)]
#[test]
fn the_umask_says_who_reads_and_a_failure_leaves_nothing() {
    use std::os::unix::fs::PermissionsExt;

    let desk = answered();
    desk.json("sh -c 'umask 022; videoarm-report --output a.md'");
    desk.json("sh -c 'umask 022; videoarm-report'");
    let images = image_links(&desk.read("a.md"));
    let mode = |name: &str| desk.path(name).metadata().unwrap().permissions().mode() & 0o777;
    let files = [
        "a.md",
        "task.report.html",
        &images[0],
        &images[4],
        "a.assets",
    ];
    assert_eq!(files.map(mode), [0o644, 0o644, 0o644, 0o644, 0o755]);

    desk.error(
        "sh -c \"trap '' XFSZ; ulimit -f 1; exec videoarm-report --output b.md\"",
        "disk_full",
    );
    assert!(!desk.path("b.md").exists() && !desk.path("b.assets").exists());
    desk.write("b.assets", "mine");
    desk.refuses("videoarm-report --output b.md", "usage", "another name");
}

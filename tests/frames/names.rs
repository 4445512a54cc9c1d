//! A file opens under the names by which people know it.

use super::{cells, make_numbered, number_shown, warnings};
use crate::support::{Sandbox, quoted};

#[test]
fn a_name_that_looks_the_same_opens_with_a_warning() {
    let sandbox = Sandbox::default();
    let home = sandbox.path("home");
    let sandbox = sandbox.with("HOME", &home);
    let folder = home.join("Cafe\u{301}");
    std::fs::create_dir_all(&folder).unwrap();
    make_numbered(&sandbox, 20, "a.mp4");
    std::fs::copy(
        sandbox.path("a.mp4"),
        folder.join("#1 at 9.41\u{202f}AM.mp4"),
    )
    .unwrap();
    let mut names = vec!["home/Caf\u{e9}/#1 at 9.41 AM.mp4".to_owned()];
    if cfg!(unix) {
        names.push("~/Caf\u{e9}/#1 at 9.41 AM.mp4".to_owned());
        names.push(format!(
            "file://{}/%231%20at%209.41%E2%80%AFAM.mp4",
            folder.display()
        ));
        names.push(format!(
            "file://{}/#1 at 9.41\u{202f}AM.mp4",
            folder.display()
        ));
    }
    for (frame, name) in (1..).zip(names) {
        let flags = format!("--frames {frame},19 --budget 0.000001");
        let replies = sandbox.follow(&format!("videoarm-extract-frames '{name}' {flags}"));
        assert!(
            warnings(&replies[0]).contains("was taken to mean"),
            "{name}"
        );
        let last = cells(&replies[replies.len() - 1]).pop().unwrap();
        assert_eq!(number_shown(&last.picture), 19, "{name}");
    }
}

/// macOS and Windows have no such names.
#[cfg(target_os = "linux")]
#[test]
fn a_name_that_is_not_unicode_opens_and_can_be_given_back() {
    use std::os::unix::ffi::OsStrExt;
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 20, "a.mp4");
    let name = std::ffi::OsStr::from_bytes(b"caf\xe9.mp4");
    std::fs::rename(sandbox.path("a.mp4"), sandbox.path("").join(name)).unwrap();
    let mut init = sandbox.command("videoarm-memory init --question Why --memory task.json");
    let reply = init.arg(name).output().unwrap().stdout;
    let reply: serde_json::Value = serde_json::from_slice(&reply).unwrap();
    let next = reply["next_action"].as_str().unwrap();
    assert!(next.contains("caf%E9.mp4"), "{reply}");
    let frames = sandbox.json(next);
    assert_eq!(cells(&frames).len(), 20);
    assert!(frames["evidence_id"].is_string(), "{frames}");
}

#[test]
fn a_missing_file_suggests_the_nearest_name() {
    let sandbox = Sandbox::default();
    std::fs::write(sandbox.path("Keynote 2024.mp4"), "").unwrap();
    let hint =
        |name| sandbox.error(&format!("videoarm-info '{name}'"), "not_found")["hint"].to_string();
    assert!(hint("keynote-2024.mov").contains("Keynote 2024.mp4"));
    assert!(!hint("other.mkv").contains("Keynote"));
}

#[test]
fn standard_input_and_image_sequences_are_named_as_the_cause() {
    let sandbox = Sandbox::default();
    std::fs::create_dir(sandbox.path("frames")).unwrap();
    make_numbered(&sandbox, 3, "frames/%03d.png");
    let cause = |name: &str, code| {
        let line = format!("videoarm-info {}", quoted(name.as_ref()));
        sandbox.error(&line, code)["message"].to_string()
    };
    for name in ["frames", "frames/%03d.png", "frames/*.png"] {
        assert!(
            cause(name, "unreadable_media").contains("image sequence"),
            "{name}"
        );
    }
    assert!(cause("-", "usage").contains("standard input"));
}

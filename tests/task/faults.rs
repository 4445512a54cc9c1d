//! Crowds, kills, full disks and planted files: a clear error or a clean recovery, and nothing
//! that was confirmed is lost.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use super::{Desk, assert_says, column};

const NOBODY: u32 = 65534;
const EXTRACT: &str = "videoarm-extract-frames clip.mp4 --frames 5 --per-image 1 --max-edge 200";

fn is_root() -> bool {
    // SAFETY: geteuid takes no argument and cannot fail.
    unsafe { libc::geteuid() == 0 }
}

fn set_mode(desk: &Desk, name: &str, mode: u32) {
    fs::set_permissions(desk.path(name), Permissions::from_mode(mode)).unwrap();
}

fn start(desk: &Desk, line: &str) -> Child {
    let mut command = desk.command(line);
    command
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .unwrap()
}

/// The reply, if the command got as far as printing it.
fn reply_of(child: Child) -> Option<Value> {
    let reply: Value = serde_json::from_slice(&child.wait_with_output().unwrap().stdout).ok()?;
    assert!(reply["error"].is_null(), "{reply}");
    Some(reply)
}

/// Every confirmed write is there once, ids and indices have no gap, and each image is whole.
fn assert_nothing_lost(desk: &Desk, confirmed: &[Value]) {
    // A write, which clears away any torn line.
    desk.json("videoarm-review plan --visual all");
    let rows = desk
        .rows()
        .into_iter()
        .filter(|row| row["type"] == "evidence");
    let rows: Vec<_> = rows.collect();
    for (nth, row) in rows.iter().enumerate() {
        assert_eq!(row["id"], format!("ev-{:04}", nth + 1));
        assert_eq!(row["images"][0]["index"], nth);
    }
    let ids: Vec<_> = rows.iter().map(|row| row["id"].as_str().unwrap()).collect();
    let answer = format!(
        "videoarm-memory answer --answer a --confidence 1 --evidence {}",
        ids.join(",")
    );
    assert!(!desk.text(&answer).contains("changed or vanished"));

    let (journal, status) = (
        desk.memory()["journal"].clone(),
        desk.json("videoarm-review"),
    );
    let (notes, workers) = (
        column(&journal, "text"),
        column(&status["consumers"], "review_id"),
    );
    let mut given_out = BTreeSet::new();
    for reply in confirmed {
        let id = ["evidence_id", "review_id", "id"]
            .iter()
            .find_map(|key| reply[key].as_str())
            .unwrap();
        assert!(given_out.insert(id), "{id} was given out twice");
        let is_note = reply["text"].is_string() && notes.contains(&reply["text"]);
        assert!(
            is_note || ids.contains(&id) || workers.contains(&id.into()),
            "{id} is lost"
        );
    }
    assert_eq!(desk.show()["warnings"], json!([]));
}

fn write_number(nth: usize) -> String {
    match nth % 5 {
        0 | 1 => format!("videoarm-memory note --text 'note {nth}'"),
        2 => "videoarm-review new".to_owned(),
        _ => EXTRACT.to_owned(),
    }
}

#[test]
fn sixty_four_writers_at_once_all_succeed() {
    let desk = Desk::with_task();
    desk.json(EXTRACT);
    let writers: Vec<_> = (0..64)
        .map(|nth| start(&desk, &write_number(nth)))
        .collect();
    let replies: Vec<_> = writers
        .into_iter()
        .map(|writer| reply_of(writer).unwrap())
        .collect();
    assert_nothing_lost(&desk, &replies);
}

#[test]
fn hundreds_of_kills_lose_nothing_that_was_confirmed() {
    let desk = Desk::with_task();
    let mut confirmed = vec![desk.json(EXTRACT)];
    let mut random = fastrand::Rng::with_seed(1);
    let mut killed = 0;
    for round in 0..12 {
        // Kills are spread over the time that a run takes on this machine, as loaded as it now is.
        let started = Instant::now();
        confirmed.push(desk.json(EXTRACT));
        let usual = started.elapsed();
        for nth in round * 25..(round + 1) * 25 {
            let mut child = start(&desk, &write_number(nth));
            std::thread::sleep(usual.mul_f64(random.f64().powi(2)));
            child.kill().unwrap();
            let reply = reply_of(child);
            killed += usize::from(reply.is_none());
            confirmed.extend(reply);
        }
    }
    assert!(killed > 0);
    assert_nothing_lost(&desk, &confirmed);
}

#[test]
fn a_torn_last_line_gives_way_to_the_next_write() {
    let desk = Desk::with_task();
    let first = desk.json(EXTRACT);
    let whole = desk.read("task.ledger.jsonl");
    let torn = [
        whole.clone() + r#"{"format_version":1,"task_"#,
        whole.clone() + "\0\0\0",
        whole.trim_end().to_owned(),
    ];
    for ledger in torn {
        desk.write("task.ledger.jsonl", ledger);
        assert_eq!(desk.json("videoarm-recall")["total"], 1);
        assert_nothing_lost(&desk, &[first.clone(), desk.json(EXTRACT)]);
        assert!(desk.read("task.ledger.jsonl").starts_with(&whole));
    }
}

#[test]
fn a_damaged_row_is_reported_and_its_numbers_are_not_used_again() {
    let desk = Desk::with_task();
    desk.json(EXTRACT);
    desk.go_on(&desk.json("videoarm-review next --indices 0"));
    desk.write(
        "task.ledger.jsonl",
        desk.read("task.ledger.jsonl").replace("\"digest\":", "###"),
    );
    let next = desk.json(EXTRACT);
    assert_says(&next["warnings"], "line 2");
    assert_eq!(
        (&next["evidence_id"], &next["images"][0]["index"]),
        (&json!("ev-0002"), &json!(1))
    );
}

#[test]
fn a_full_disk_fails_clearly_and_leaves_the_files_as_they_were() {
    let desk = Desk::with_task();
    desk.json(EXTRACT);
    desk.json("videoarm-audio clip.mp4");
    // Blocks have 512 bytes, so the limit falls inside the next row.
    let blocks = desk.read("task.ledger.jsonl").len() / 512 + 1;
    let long_note = format!("videoarm-memory note --text {}", "x".repeat(9000));
    for line in [
        &long_note,
        "videoarm-audio clip.mp4",
        EXTRACT,
        "videoarm-report",
    ] {
        let limited = format!("sh -c \"trap '' XFSZ; ulimit -f {blocks}; exec {line}\"");
        desk.refuses(&limited, "disk_full", "space");
    }
    let names = |folder| {
        fs::read_dir(desk.path(folder))
            .unwrap()
            .map(|file| file.unwrap().file_name())
    };
    assert_eq!(names("task.images").count(), 1);
    assert!(names("").all(|name| !name.to_string_lossy().starts_with('.')));
    assert_eq!(desk.json(EXTRACT)["evidence_id"], "ev-0003");
}

#[test]
fn a_read_only_task_can_be_read_and_refuses_writes() {
    let desk = Desk::with_task();
    // Root may write anywhere, so it runs a copy of the binary as a user who may not.
    desk.install_in("bin", "videoarm-memory");
    for name in ["task.json", "task.ledger.jsonl", "task.lock"] {
        set_mode(&desk, name, 0o444);
    }
    set_mode(&desk, "", 0o555);
    let run = |arguments: &str| {
        let program = desk.path("bin/videoarm-memory");
        let mut command = desk.command(&format!("'{}' {arguments}", program.display()));
        if is_root() {
            command.uid(NOBODY);
        }
        serde_json::from_slice::<Value>(&command.output().unwrap().stdout).unwrap()
    };
    let (shown, noted) = (run("show"), run("note --text x"));
    set_mode(&desk, "", 0o700);
    assert_eq!(shown["question"], "Which port?");
    assert_eq!(noted["error"]["code"], "permission_denied");
}

#[test]
fn files_in_a_shared_folder_are_private() {
    let desk = Desk::bare();
    set_mode(&desk, "", 0o1777);
    desk.write(
        "task.json",
        r#"{"video_path": "clip.mp4", "question": "q"}"#,
    );
    set_mode(&desk, "task.json", 0o644);
    let image = desk.json(EXTRACT)["image_path"]
        .as_str()
        .unwrap()
        .to_owned();
    desk.json("videoarm-report");
    for name in [
        "task.json",
        "task.ledger.jsonl",
        "task.lock",
        "task.images",
        "task.report.html",
        &image,
    ] {
        assert_eq!(
            fs::metadata(desk.path(name)).unwrap().mode() & 0o077,
            0,
            "{name}"
        );
    }
}

#[test]
fn a_link_or_a_strangers_file_in_a_shared_folder_is_refused() {
    let desk = Desk::with_task();
    desk.json(EXTRACT);
    set_mode(&desk, "", 0o1777);
    let assert_refused = || {
        for line in [
            EXTRACT,
            "videoarm-memory show",
            "videoarm-memory note --text x",
        ] {
            desk.refuses(line, "unsafe_path", "--new");
        }
    };
    for name in ["task.json", "task.ledger.jsonl", "task.lock", "task.images"] {
        let (path, elsewhere) = (desk.path(name), desk.path("elsewhere"));
        fs::rename(&path, &elsewhere).unwrap();
        symlink(&elsewhere, &path).unwrap();
        assert_refused();
        fs::remove_file(&path).unwrap();
        fs::rename(&elsewhere, &path).unwrap();
        if is_root() {
            chown(&path, Some(NOBODY), None).unwrap();
            assert_refused();
            chown(&path, Some(0), None).unwrap();
        }
    }
}

#[test]
fn a_link_in_ones_own_folder_is_followed_and_stays_a_link() {
    let desk = Desk::with_task();
    symlink("task.json", desk.path("link.json")).unwrap();
    desk.json("videoarm-memory note --text kept --memory link.json");
    assert_eq!(column(&desk.memory()["journal"], "text"), ["kept"]);
    assert!(desk.path("link.json").is_symlink());
}

#[test]
fn awkward_names_survive_a_pasted_command() {
    let desk = Desk::bare();
    let name = "-a b:'c' 100% 日本";
    fs::rename(desk.path("clip.mp4"), desk.path(&format!("{name}.mp4"))).unwrap();
    let begun = desk.json(&format!(
        "videoarm-memory init \"--video={name}.mp4\" --question -q \"--memory={name}/{name}.json\""
    ));
    assert_eq!(
        desk.go_on(&desk.go_on(&begun))["acknowledged_indices"],
        json!([0])
    );
}

#[test]
fn what_is_too_big_or_no_file_is_refused_at_once() {
    let desk = Desk::with_task();
    for (name, mebibytes) in [("task.ledger.jsonl", 256), ("task.json", 16)] {
        let file = fs::File::create(desk.path(name)).unwrap();
        file.set_len((mebibytes << 20) + 1).unwrap();
        assert_says(
            &desk.error("videoarm-memory show", "limit_exceeded")["message"],
            name,
        );
    }
    desk.text("mkfifo pipe.json");
    desk.error("videoarm-memory show --memory pipe.json", "io");
    desk.error("videoarm-memory show --memory cache", "usage");
}

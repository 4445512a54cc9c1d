//! `videoarm-clean` and the size cap.

use std::fs::{self, File};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use super::harm::files_under;
use super::{make_video, sandbox};
use crate::support::Sandbox;

const MARKER: &str = ".videoarm-entry";

/// An entry of 100,000 bytes that was last used `days` ago.
fn entry(sandbox: &Sandbox, name: &str, days: u64) -> PathBuf {
    let folder = sandbox.path(name);
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("data"), [0; 100_000]).unwrap();
    let used = SystemTime::now() - Duration::from_secs(days * 86_400);
    File::create(folder.join(MARKER))
        .unwrap()
        .set_modified(used)
        .unwrap();
    folder
}

#[test]
fn each_flag_widens_what_is_deleted() {
    let sandbox = sandbox();
    assert_eq!(sandbox.json("videoarm-clean --json")["files_found"], 0);
    assert!(!sandbox.path("cache").exists());
    let entries = [
        entry(&sandbox, "cache/media/old", 9),
        entry(&sandbox, "cache/media/new", 1),
        entry(&sandbox, "cache/downloads/talk", 9),
        entry(&sandbox, "models/base", 9),
    ];
    let left_after = |flags: &str| {
        let reply = sandbox.json(&format!("videoarm-clean --json {flags}"));
        let left = entries
            .iter()
            .map(|entry| if entry.exists() { 'x' } else { '-' });
        let count = |key: &str| reply[key].as_u64().unwrap();
        (
            left.collect::<String>(),
            count("files_deleted"),
            count("total_size_bytes"),
        )
    };
    let shown = sandbox.text("videoarm-clean --dry-run");
    assert!(
        shown.contains("Would free 195.3 KiB") && shown.contains("models"),
        "{shown}"
    );
    assert_eq!(
        left_after("--dry-run --downloads --models"),
        ("xxxx".into(), 0, 400_000)
    );
    assert_eq!(left_after("--older-than 7d"), ("-xxx".into(), 1, 100_000));
    assert_eq!(left_after(""), ("--xx".into(), 1, 100_000));
    assert_eq!(left_after("--downloads"), ("---x".into(), 1, 100_000));
    assert_eq!(left_after("--models"), ("----".into(), 1, 100_000));
    sandbox.error("videoarm-clean --older-than soon", "usage");
}

#[cfg(unix)]
#[test]
fn tasks_links_and_the_users_own_files_survive() {
    let sandbox = sandbox();
    let outside = entry(&sandbox, "outside", 9);
    let linking = entry(&sandbox, "cache/media/linking", 9);
    std::os::unix::fs::symlink(&outside, linking.join("link")).unwrap();
    std::os::unix::fs::symlink(&outside, sandbox.path("cache/media/link")).unwrap();
    fs::create_dir_all(sandbox.path("models/mine")).unwrap();
    let kept = [
        sandbox.path("cache/notes.txt"),
        sandbox.path("models/mine/ggml-base.bin"),
        entry(&sandbox, "cache/downloads/talk", 9).join("task.json"),
        outside.join("data"),
    ];
    for file in &kept {
        fs::write(file, r#"{"video_path": "video.mp4"}"#).unwrap();
    }
    let reply = sandbox.json("videoarm-clean --json --downloads --models");
    assert!(kept.iter().all(|file| file.exists()) && !linking.exists());
    assert!(reply["warnings"][0].as_str().unwrap().contains("task"));
}

#[test]
fn the_cap_drops_what_was_used_longest_ago_but_nothing_in_use() {
    let sandbox = sandbox().with("VIDEOARM_CACHE_MAX_SIZE", "330k");
    sandbox.ffmpeg("-f lavfi -i anullsrc=r=8000:cl=mono:d=6 sound.wav"); // 96 kB
    let entries = [
        entry(&sandbox, "models/base", 9),
        entry(&sandbox, "cache/downloads/read-by-its-path", 8),
        entry(&sandbox, "cache/media/in-use", 7),
        entry(&sandbox, "cache/downloads/older", 6),
        entry(&sandbox, "cache/media/newer", 5),
    ];
    fs::rename(sandbox.path("sound.wav"), entries[1].join("data")).unwrap();
    let other_command = File::open(entries[2].join(MARKER)).unwrap();
    other_command.lock_shared().unwrap();

    let info = format!(
        "videoarm-info {}",
        crate::support::quoted(&entries[1].join("data"))
    );
    sandbox.json(&info);
    assert_eq!(
        entries.map(|entry| entry.exists()),
        [true, true, true, false, true]
    );

    // A request that is answered from the cache does not walk it.
    let late = entry(&sandbox, "cache/media/late", 30);
    sandbox.json(&info);
    assert!(late.exists());
    let sandbox = sandbox.with("VIDEOARM_CACHE_MAX_SIZE", "lots");
    sandbox.error(&info, "usage");
}

#[test]
fn commands_succeed_while_the_cache_is_cleaned_under_them() {
    let sandbox = sandbox();
    make_video(&sandbox, "v.mp4");
    let is_done = AtomicBool::new(false);
    let extract = |worker: u32| {
        let line = format!("videoarm-extract-frames v.mp4 --num-frames 4 --output-dir out{worker}");
        (0..3).map(|_| sandbox.run(&line)).collect::<Vec<_>>()
    };
    let (outputs, mut deleted) = std::thread::scope(|scope| {
        let cleaner = scope.spawn(|| {
            let mut deleted = 0;
            while !is_done.load(Ordering::Relaxed) {
                let reply = sandbox.json("videoarm-clean --json --downloads");
                deleted += reply["files_deleted"].as_u64().unwrap();
                std::thread::sleep(Duration::from_millis(10));
            }
            deleted
        });
        let workers = [0, 1].map(|worker| scope.spawn(move || extract(worker)));
        let outputs = workers.map(|worker| worker.join());
        is_done.store(true, Ordering::Relaxed);
        (
            outputs.map(Result::unwrap).concat(),
            cleaner.join().unwrap(),
        )
    });
    for output in outputs {
        assert!(output.status.success(), "{output:?}");
        let reply: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        image::open(reply["image_path"].as_str().unwrap()).unwrap();
    }
    deleted += sandbox.json("videoarm-clean --json")["files_deleted"]
        .as_u64()
        .unwrap();
    assert!(deleted > 0 && files_under(&sandbox.path("cache/media")).is_empty());
}

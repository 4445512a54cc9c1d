//! The memory file, the ledger, and the commands that keep track of a task.

mod by_hand;
mod citations;
mod conversation;
#[cfg(unix)]
mod faults;
mod format;
mod memory;
mod reading;
mod recall;
mod report;
mod review;
mod shortcuts;
mod text;
mod ticket;
mod wording;

use std::fs;
use std::ops::Deref;
use std::sync::OnceLock;

use serde_json::Value;

use crate::support::Sandbox;

const SUBTITLES: &str = "1\n00:00:01,000 --> 00:00:03,000\nWelcome to the Straße café.\n
2\n00:00:10,000 --> 00:00:12,000\nNow we start\n
3\n00:00:12,000 --> 00:00:14,000\nthe server on port 8443.\n";

/// A sandbox with `clip.mp4` (20 s at 10 frames a second) and its subtitles, in which the memory
/// file is `task.json`.
struct Desk(Sandbox);

impl Deref for Desk {
    type Target = Sandbox;

    fn deref(&self) -> &Sandbox {
        &self.0
    }
}

impl Desk {
    fn bare() -> Self {
        static CLIP: OnceLock<Vec<u8>> = OnceLock::new();
        let sandbox = Sandbox::default();
        let clip = CLIP.get_or_init(|| {
            sandbox.ffmpeg("-f lavfi -i testsrc2=s=160x90:r=10:d=20 -f lavfi -i anullsrc=r=8000:d=20 -g 10 clip.mp4");
            fs::read(sandbox.path("clip.mp4")).unwrap()
        });
        let desk = Self(sandbox.with("VIDEOARM_MEMORY", "task.json"));
        desk.write("clip.mp4", clip);
        desk.write("clip.srt", SUBTITLES);
        desk
    }

    fn with_task() -> Self {
        let desk = Self::bare();
        desk.json("videoarm-memory init --video clip.mp4 --question 'Which port?'");
        desk
    }

    /// One small image for each of the frames listed.
    fn extract(&self, frames: &str) -> Value {
        let flags = "--per-image 1 --max-edge 200";
        self.json(&format!(
            "videoarm-extract-frames clip.mp4 --frames {frames} {flags}"
        ))
    }

    /// Runs the reply's `next_action`.
    fn go_on(&self, reply: &Value) -> Value {
        self.json(reply["next_action"].as_str().unwrap())
    }

    fn show(&self) -> Value {
        self.json("videoarm-memory show")
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    fn memory(&self) -> Value {
        serde_json::from_str(&self.read("task.json")).unwrap()
    }

    fn edit_memory(&self, edit: impl FnOnce(&mut Value)) {
        let mut memory = self.memory();
        edit(&mut memory);
        self.write("task.json", memory.to_string());
    }

    fn rows(&self) -> Vec<Value> {
        let ledger = self.read("task.ledger.jsonl");
        ledger
            .lines()
            .map(|row| serde_json::from_str(row).unwrap())
            .collect()
    }

    /// Makes a long task quickly: `count` more rows like the last one, with their own ids and images.
    fn repeat_last_row(&self, count: u64) {
        let (mut ledger, mut row) = (self.read("task.ledger.jsonl"), self.rows().pop().unwrap());
        for _ in 0..count {
            let number: u64 = row["id"].as_str().unwrap()[3..].parse().unwrap();
            row["id"] = format!("ev-{:04}", number + 1).into();
            let images = row["images"].as_array_mut().unwrap();
            let step = images.len() as u64;
            for image in images {
                image["index"] = (image["index"].as_u64().unwrap() + step).into();
            }
            ledger += &format!("{row}\n");
        }
        self.write("task.ledger.jsonl", ledger);
    }

    /// A command that must fail with `code`, say `valid` in its hint, and change neither file.
    fn refuses(&self, line: &str, code: &str, valid: &str) {
        let files =
            || ["task.json", "task.ledger.jsonl"].map(|name| fs::read(self.path(name)).ok());
        let before = files();
        assert_says(&self.error(line, code)["hint"], valid);
        assert_eq!(files(), before, "{line}");
    }
}

#[track_caller]
fn assert_says(value: &Value, words: &str) {
    assert!(value.to_string().contains(words), "{value} lacks {words:?}");
}

/// One key of each object in a list.
fn column(list: &Value, key: &str) -> Vec<Value> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| item[key].clone())
        .collect()
}

//! Which of a shell's words are videos.

use std::fs;

use super::{names, three_talks};
use crate::support::Sandbox;

#[test]
fn files_are_never_taken_for_words_nor_words_for_files() {
    let sandbox = Sandbox::default();
    three_talks(&sandbox, "here");
    fs::create_dir(sandbox.path("here/disk")).unwrap();
    fs::write(sandbox.path("here/full"), "").unwrap();
    fs::write(sandbox.path("list.txt"), "b.mp4 \r\n\r\n\rsub\r").unwrap();
    let run = |words: &str| {
        let mut command = sandbox.command(&format!("videoarm-find {words}"));
        let output = command.current_dir(sandbox.path("here")).output().unwrap();
        serde_json::from_slice::<serde_json::Value>(&output.stdout).unwrap()
    };
    for (videos, expected) in [
        ("a.mp4", "a.mp4"),
        ("--video a.mp4", "a.mp4"),
        ("b.mp4 a.mp4", "a.mp4 b.mp4"),
        ("a.mp4 a.mp4 ./a.mp4", "a.mp4"),
        ("a.mp4 a.srt", "a.mp4"),
        ("a.srt a.mp4 b.srt", "a.mp4"),
        ("a.mp4 a.srt b.mp4 b.srt disk full sub", "a.mp4 b.mp4 c.mp4"),
        ("b.mp4 sub/", "b.mp4 c.mp4"),
        ("sub a.mp4", "a.mp4 c.mp4"),
        ("--video b.mp4 --video sub", "b.mp4 c.mp4"),
        ("--video a.mp4 b.mp4", "a.mp4 b.mp4"),
        ("--videos-from ../list.txt", "b.mp4 c.mp4"),
    ] {
        let reply = run(&format!("{videos} disk full"));
        let mut searched = names(&reply, "searched");
        searched.sort();
        searched.dedup();
        assert_eq!(searched.join(" "), expected, "{videos}");
        assert_eq!(reply["hits"][0]["score"], 1.0, "{videos}: {reply}");
        assert!(
            !reply["warnings"].to_string().contains("for a word"),
            "{reply}"
        );
    }
    assert_eq!(run("a.mp4 disk full")["hits"][0]["text"], "Disk full");

    let missing = run("a.mp4 gone.mp4 b.mp4 disk full");
    assert_eq!(names(&missing, "skipped"), ["gone.mp4"]);
    for doubtful in ["a.mp4 sub disk", "a.mp4 *.mov disk", "a.mp4 b.srt disk"] {
        let warnings = run(doubtful)["warnings"].to_string();
        assert!(warnings.contains("was taken for a word"), "{doubtful}");
    }
    for misplaced in ["a.mp4 b.mp4", "well a.mp4 b.mp4", "a.mp4 well b.mp4 said"] {
        assert_eq!(run(misplaced)["error"]["code"], "usage", "{misplaced}");
    }
}

#[test]
fn a_list_in_an_encoding_that_is_not_read_says_so() {
    let sandbox = crate::support::Sandbox::default();
    let unmarked = Vec::from_iter("a.mp4\n".encode_utf16().flat_map(u16::to_le_bytes));
    std::fs::write(sandbox.path("list.txt"), unmarked).unwrap();
    let error = sandbox.error("videoarm-find --videos-from list.txt word", "usage");
    assert!(
        error["message"].to_string().contains("byte order mark"),
        "{error}"
    );
}

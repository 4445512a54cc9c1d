//! A file that changes while it is read gives an error or a warning, and spoils nothing.
//!
//! A stand-in for ffmpeg changes the file at the worst moment, and then runs the real one.
#![cfg(unix)]

use serde_json::Value;

use super::{make_numbered, warnings};
use crate::support::Sandbox;

/// Runs `line`, and has the first ffmpeg that it starts run the shell command `change` first.
fn run_with_change(sandbox: &Sandbox, line: &str, change: &str) -> Value {
    let real = std::env::var("VIDEOARM_FFMPEG").unwrap_or_else(|_| "ffmpeg".to_owned());
    let body = format!("mkdir changed 2>/dev/null && {{ {change}; }}\nexec '{real}' \"$@\"");
    let meddler = sandbox.script("meddler", &body);
    let output = sandbox
        .command(line)
        .env("VIDEOARM_FFMPEG", meddler)
        .output();
    std::fs::remove_dir(sandbox.path("changed")).unwrap();
    serde_json::from_slice(&output.unwrap().stdout).unwrap()
}

/// The names of the values in the cache, but for those made before the change: the survey, and the
/// finding that there are no closed captions.
fn derived_values(sandbox: &Sandbox) -> Vec<String> {
    let files = crate::upkeep::harm::files_under(&sandbox.path("cache/media"));
    let names = files
        .iter()
        .map(|file| file.file_name().unwrap().to_str().unwrap().to_owned());
    let is_value = |name: &String| !name.starts_with('.') && !name.ends_with(".lock");
    (names
        .filter(is_value)
        .filter(|name| !name.starts_with("survey") && !name.ends_with("cea608")))
    .collect()
}

#[test]
fn nothing_is_kept_of_a_file_that_is_cut_or_swapped() {
    let sandbox = Sandbox::default();
    make_numbered(
        &sandbox,
        90,
        "-f lavfi -i sine=d=3 -c:v libx264 -g 30 whole.mkv",
    );
    sandbox.ffmpeg("-i whole.mkv -vf negate -c:a copy other.mkv");
    for change in [
        "head -c 3000 whole.mkv > a.mkv",
        "cp other.mkv b.mkv && mv b.mkv a.mkv",
    ] {
        for line in [
            "videoarm-extract-frames a.mkv",
            "videoarm-scenes a.mkv",
            "videoarm-find a.mkv word --in screen",
            "videoarm-audio a.mkv",
        ] {
            sandbox.text("cp -p whole.mkv a.mkv");
            let reply = run_with_change(&sandbox, line, change);
            let is_told = reply["error"]["code"] == "file_changed"
                || (reply["error"].is_null() && warnings(&reply).contains("while it was read"));
            assert!(is_told, "{line}: {reply}");
            assert_eq!(derived_values(&sandbox), [""; 0], "{line}");
        }
    }
}

#[test]
fn a_file_that_is_still_growing_gives_what_it_had_and_says_so() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 90, "-c:v libx264 -g 30 a.ts");
    make_numbered(&sandbox, 60, "-c:v libx264 -output_ts_offset 3 more.ts");
    let line = "videoarm-extract-frames a.ts";
    let reply = run_with_change(&sandbox, line, "cat more.ts >> a.ts");
    assert_eq!(reply["meta"]["total_frames"], 90, "{reply}");
    assert!(warnings(&reply).contains("still being written"), "{reply}");
    let reply = sandbox.json(line);
    assert_eq!(reply["meta"]["total_frames"], 150);
    assert!(!warnings(&reply).contains("still being written"), "{reply}");
}

//! `videoarm-find` on folders and on several videos.

mod arguments;
mod evidence;
mod folders;
mod sharing;

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Sandbox, quoted};

/// Two seconds of one colour, with `said` as its captions.
fn captioned(sandbox: &Sandbox, name: &str, colour_and_size: &str, said: &[&str]) {
    let path = sandbox.path(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    let (colour, size) = colour_and_size.split_once(' ').unwrap();
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color={colour}:s={size}:r=5:d=2 {}",
        quoted(&path)
    ));
    write_captions(&path, said);
}

/// A cue each second.
fn write_captions(video: &Path, said: &[&str]) {
    let cue = |(at, text)| {
        format!(
            "{}\n00:00:0{at},000 --> 00:00:0{at},900\n{text}\n\n",
            at + 1
        )
    };
    let cues: String = said.iter().enumerate().map(cue).collect();
    fs::write(video.with_extension("srt"), cues).unwrap();
}

/// `a.mp4` has two hits on "disk full", `b.mp4` none, and `sub/c.mp4` one and a near one.
fn three_talks(sandbox: &Sandbox, folder: &str) {
    let at = |name| format!("{folder}/{name}");
    captioned(
        sandbox,
        &at("a.mp4"),
        "red 160x90",
        &["Disk full", "Still disk full"],
    );
    captioned(sandbox, &at("b.mp4"), "green 160x90", &["All is well"]);
    captioned(
        sandbox,
        &at("sub/c.mp4"),
        "blue 90x160",
        &["Full, the disk", "The disk full!"],
    );
}

/// The last part of each item's `video`.
fn names(reply: &Value, key: &str) -> Vec<String> {
    let items = reply[key].as_array();
    let items = items.unwrap_or_else(|| panic!("no {key} in {reply}"));
    let name = |item: &Value| {
        let path = Path::new(item.as_str().or(item["video"].as_str()).unwrap());
        path.file_name().unwrap().to_str().unwrap().to_owned()
    };
    items.iter().map(name).collect()
}

/// Four seconds, with an error about a quota on screen in the second half.
fn screen_recording(sandbox: &Sandbox, name: &str) {
    let screens = Path::new(env!("CARGO_MANIFEST_DIR")).join("docs/sample");
    let [before, after] = ["network.png", "error.png"].map(|name| quoted(&screens.join(name)));
    fs::create_dir_all(sandbox.path(name).parent().unwrap()).unwrap();
    sandbox.ffmpeg(&format!(
        "-loop 1 -r 2 -t 2 -i {before} -loop 1 -r 2 -t 2 -i {after} \
         -filter_complex concat,format=yuv420p -preset ultrafast -metadata title={name} {name}"
    ));
}

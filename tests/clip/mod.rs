//! `videoarm-clip`. What it writes is read back by a plain, full decode.

mod appearance;
mod exactness;
mod files;
mod sound;

use image::RgbImage;
use serde_json::Value;

use crate::frames::number_shown;
use crate::support::Sandbox;

fn probe(sandbox: &Sandbox, file: &str, stream: &str, entries: &str) -> Value {
    sandbox.json(&format!(
        "ffprobe -v error -of json -select_streams {stream} -show_entries {entries} {file}"
    ))
}

fn seconds(value: &Value) -> f64 {
    value.as_str().unwrap().parse().unwrap()
}

/// Every picture, with the time at which a player shows it.
fn pictures(sandbox: &Sandbox, file: &str) -> Vec<(f64, RgbImage)> {
    let entries = "format=start_time:stream=width,height:frame=best_effort_timestamp_time";
    let report = probe(sandbox, file, "v:0", entries);
    let [width, height] =
        ["width", "height"].map(|side| report["streams"][0][side].as_u64().unwrap() as u32);
    // Opus starts a little before 0, which players skip.
    let origin = seconds(&report["format"]["start_time"]).max(0.0);
    let frames = report["frames"].as_array().unwrap().iter();
    let times = frames.map(|frame| seconds(&frame["best_effort_timestamp_time"]) - origin);
    // The flag that keeps ffmpeg from repeating frames has two names, by its version.
    let decode = |flag| {
        let options = format!("-an {flag} passthrough -pix_fmt rgb24 -f rawvideo");
        sandbox
            .run(&format!("ffmpeg -v quiet -i {file} {options} -"))
            .stdout
    };
    let bytes = Some(decode("-fps_mode")).filter(|bytes| !bytes.is_empty());
    let bytes = bytes.unwrap_or_else(|| decode("-vsync"));
    let pictures = bytes.chunks((width * height * 3) as usize);
    assert_eq!(pictures.len(), times.len(), "{file}");
    let picture = |bytes: &[u8]| RgbImage::from_raw(width, height, bytes.to_vec()).unwrap();
    times.zip(pictures.map(picture)).collect()
}

/// Of a self-numbering video.
fn numbers(sandbox: &Sandbox, file: &str) -> Vec<(f64, u64)> {
    let pictures = pictures(sandbox, file);
    Vec::from_iter((pictures.iter()).map(|(time, picture)| (*time, number_shown(picture))))
}

fn length_seconds(sandbox: &Sandbox, file: &str) -> f64 {
    seconds(&probe(sandbox, file, "v:0", "format=duration")["format"]["duration"])
}

fn has_warning(reply: &Value, words: &str) -> bool {
    reply["warnings"].to_string().contains(words)
}

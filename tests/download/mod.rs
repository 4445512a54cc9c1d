//! `videoarm-download` and URL input, with the real yt-dlp against servers on loopback.

mod access;
mod changes;
#[cfg(unix)]
mod confined;
mod content;
mod extractors;
mod failures;
mod fragments;
mod resuming;
pub mod site;

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use crate::support::Sandbox;

/// Shuts out the proxies and the yt-dlp settings of whoever runs the tests.
pub fn sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    let settings = sandbox.path("settings");
    fs::create_dir_all(settings.join("yt-dlp")).unwrap();
    fs::write(settings.join("yt-dlp/config"), "").unwrap();
    let sandbox = sandbox.with("XDG_CONFIG_HOME", settings);
    sandbox.with("no_proxy", "*")
}

/// Two seconds with sound, padded to `bytes` so that a transfer has something to carry.
pub fn clip(sandbox: &Sandbox, bytes: u32) -> Vec<u8> {
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=64x48:r=10:d=2 -f lavfi -i sine=d=2 clip.mp4");
    let mut clip = fs::read(sandbox.path("clip.mp4")).unwrap();
    let mut random = fastrand::Rng::with_seed(bytes.into());
    let padding = bytes.saturating_sub(clip.len() as u32).max(8);
    clip.extend(padding.to_be_bytes().iter().chain(b"free"));
    clip.extend((8..padding).map(|_| random.u8(..)));
    clip
}

fn bytes_at(path: &Value) -> Vec<u8> {
    fs::read(PathBuf::from(path.as_str().unwrap())).unwrap()
}

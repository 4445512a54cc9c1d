//! `videoarm-mcp`, over its real stdin and stdout.

mod client;
mod guards;
mod hosts;
#[cfg(target_os = "linux")]
mod lifetime;
mod protocol;
mod question;
mod setup;

use std::fs;

use crate::support::Sandbox;

/// With a home of its own, and the folder `root` that holds `v.mp4` and its captions.
fn sandbox() -> Sandbox {
    let sandbox = crate::download::sandbox();
    let home = sandbox.path("home");
    fs::create_dir(&home).unwrap();
    fs::create_dir(sandbox.path("root")).unwrap();
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=160x90:r=10:d=4 -f lavfi -i sine=d=4 root/v.mp4");
    let captions = "1\n00:00:01,000 --> 00:00:03,000\nIt listens on port 8443\n";
    fs::write(sandbox.path("root/v.srt"), captions).unwrap();
    sandbox.with("HOME", &home).with("USERPROFILE", home)
}

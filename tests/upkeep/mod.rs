//! Installation, the cache, and the faults that every command must survive.

mod clean;
mod doctor;
#[cfg(target_os = "linux")]
mod faults;
#[cfg(unix)]
mod ffmpeg;
pub mod harm;
mod packaging;
mod setup;

use std::path::{Path, PathBuf};

use crate::support::Sandbox;

/// With a home and a model folder of its own, so that nothing of the developer's is touched.
fn sandbox() -> Sandbox {
    let sandbox = Sandbox::default();
    let (home, models) = (sandbox.path("home"), sandbox.path("models"));
    sandbox
        .with("HOME", &home)
        .with("USERPROFILE", home)
        .with("CLAUDE_CONFIG_DIR", "")
        .with("VIDEOARM_MODEL_DIR", models)
}

fn make_video(sandbox: &Sandbox, name: &str) {
    sandbox.ffmpeg(&format!(
        "-f lavfi -i testsrc2=s=320x180:r=10:d=3 -c:v mpeg4 {name}"
    ));
}

fn in_repository(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(name)
}

fn command_names() -> Vec<String> {
    let sources = harm::files_under(&in_repository("bin"));
    let name = |source: &PathBuf| source.file_stem().unwrap().to_str().unwrap().to_owned();
    sources.iter().map(name).collect()
}

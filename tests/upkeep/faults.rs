//! Signals, hung children, closed pipes, full disks and damaged caches: each ends in a clear
//! error or a clean recovery.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::harm::{
    files_under, is_running, limit_file_size, obey_permissions, partial_files,
    signal_and_expect_no_child, wait_until,
};
use super::{make_video, sandbox};
use crate::support::Sandbox;

const EXTRACT: &str = "videoarm-extract-frames v.mp4 --num-frames 6";
/// Between them, these run ffmpeg in each way that the commands do.
const DECODERS: [&str; 2] = [EXTRACT, "videoarm-scenes v.mp4"];

fn with_video() -> Sandbox {
    let sandbox = sandbox();
    make_video(&sandbox, "v.mp4");
    sandbox
}

/// An ffmpeg that says nothing for ever, and has a child of its own whose id is in `sleeper`.
fn with_hung_ffmpeg() -> Sandbox {
    let sandbox = with_video();
    sandbox.json("videoarm-info v.mp4");
    let hung = sandbox.script("hung", "sleep 600 & echo $! > id; mv id sleeper; wait");
    sandbox.with("VIDEOARM_FFMPEG", hung)
}

fn error_code(command: &mut Command) -> Value {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{output:?}");
    serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"]["code"].take()
}

fn image_of(reply: &Value) -> Vec<u8> {
    fs::read(reply["image_path"].as_str().unwrap()).unwrap()
}

#[test]
fn a_signal_leaves_no_child_and_no_half_written_file() {
    let sandbox = with_hung_ffmpeg();
    for line in DECODERS {
        for signal in [libc::SIGINT, libc::SIGTERM] {
            let command = sandbox.command(line).spawn().unwrap();
            wait_until("ffmpeg starts", || {
                fs::remove_file(sandbox.path("sleeper")).is_ok()
            });
            signal_and_expect_no_child(command, signal);
            assert_eq!(partial_files(&sandbox), [""; 0]);
        }
    }
}

#[test]
fn a_signal_at_any_moment_leaves_only_whole_images() {
    let sandbox = with_video();
    let line = "videoarm-extract-frames v.mp4 --per-image 1 --image-format png --output-dir";
    let mut random = fastrand::Rng::with_seed(3);
    for round in 0..6 {
        let line = format!("{line} out{round} --max-edge {}", 300 + round);
        let mut command = sandbox
            .command(&line)
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        let (folder, count) = (sandbox.path(""), files_under(&sandbox.path("")).len());
        let enough = count + random.usize(2..20);
        wait_until("files appear", || {
            files_under(&folder).len() >= enough || !is_running(command.id())
        });
        // SAFETY: kill takes plain integers, and the process is ours and not yet reaped.
        unsafe { libc::kill(command.id() as i32, libc::SIGTERM) };
        command.wait().unwrap();
        assert_eq!(partial_files(&sandbox), [""; 0]);
    }
    let mut images = files_under(&sandbox.path(""));
    images.retain(|file| file.extension() == Some("png".as_ref()));
    assert!(!images.is_empty() && images.iter().all(|file| image::open(file).is_ok()));
}

#[test]
fn a_hung_child_is_ended_with_its_own_children() {
    let sandbox = with_hung_ffmpeg().with("VIDEOARM_STALL_SECONDS", "1");
    for line in DECODERS {
        sandbox.error(line, "program_hung");
        let sleeper = fs::read_to_string(sandbox.path("sleeper")).unwrap();
        wait_until("it ends", || !is_running(sleeper.trim().parse().unwrap()));
    }
}

#[test]
fn a_closed_pipe_is_success_and_a_full_one_is_not() {
    let sandbox = with_video();
    for line in [
        "videoarm-info v.mp4 --verbose",
        "videoarm-setup completions zsh",
        "videoarm-clean --help",
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = sandbox.command(line);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        assert_eq!(command.status().unwrap().code(), Some(0), "{line}");
    }
    let mut command = sandbox.command("videoarm-info v.mp4");
    let command = command.stdout(File::create(sandbox.path("reply")).unwrap());
    let output = limit_file_size(command, 10).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Free some space"));
}

#[test]
fn a_full_disk_is_named_and_the_next_run_recovers() {
    let sandbox = with_video();
    for (line, room) in [
        ("videoarm-info v.mp4", 20),
        (EXTRACT, 5000),
        ("videoarm-setup skill", 20),
    ] {
        let code = error_code(limit_file_size(&mut sandbox.command(line), room));
        assert_eq!(code, "disk_full", "{line}");
        assert_eq!(partial_files(&sandbox), [""; 0]);
        sandbox.text(line);
    }
}

#[test]
fn a_read_only_folder_is_named() {
    let sandbox = with_video();
    let set_mode = |mode| {
        for folder in ["locked", "locked/media/entry"] {
            fs::set_permissions(sandbox.path(folder), PermissionsExt::from_mode(mode)).unwrap();
        }
    };
    fs::create_dir_all(sandbox.path("locked/media/entry")).unwrap();
    fs::write(sandbox.path("locked/media/entry/.videoarm-entry"), "").unwrap();
    set_mode(0o555);
    for (line, cache) in [
        (format!("{EXTRACT} --output-dir locked"), "cache"),
        ("videoarm-setup skill --project locked".into(), "cache"),
        ("videoarm-info v.mp4".into(), "locked/cache"),
    ] {
        let mut command = sandbox.command(&line);
        let command = obey_permissions(command.env("VIDEOARM_CACHE_DIR", cache));
        assert_eq!(error_code(command), "permission_denied", "{line}");
    }
    let mut clean = sandbox.command("videoarm-clean --json");
    let output = obey_permissions(clean.env("VIDEOARM_CACHE_DIR", "locked"))
        .output()
        .unwrap();
    set_mode(0o755);
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stdout).contains(r#""errors":["cannot remove"#));
}

#[test]
fn a_damaged_cache_gives_the_same_answers() {
    let sandbox = with_video();
    let answers = || {
        let scenes = sandbox.json("videoarm-scenes v.mp4");
        let frames = sandbox.json(EXTRACT);
        (
            sandbox.json("videoarm-info v.mp4"),
            scenes,
            image_of(&frames),
            frames,
        )
    };
    let sound = answers();
    let damages: [fn(&mut Vec<u8>); 3] = [
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.fill(0),
        |bytes| {
            bytes
                .iter_mut()
                .skip(40)
                .step_by(97)
                .for_each(|byte| *byte ^= 1)
        },
    ];
    for damage in damages {
        for file in files_under(&sandbox.path("cache")) {
            let mut bytes = fs::read(&file).unwrap();
            damage(&mut bytes);
            fs::write(file, bytes).unwrap();
        }
        assert!(answers() == sound);
    }
}

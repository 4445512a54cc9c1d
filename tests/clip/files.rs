//! A clip replaces nothing unasked, and a failure leaves nothing.

use std::fs;

use crate::frames::make_numbered;
use crate::support::Sandbox;

fn with_video() -> Sandbox {
    let sandbox = Sandbox::default();
    make_numbered(
        &sandbox,
        60,
        "-metadata location=+48.85+002.29/ -metadata title=secret v.mp4",
    );
    fs::create_dir(sandbox.path("out")).unwrap();
    sandbox
}

fn written(sandbox: &Sandbox) -> Vec<String> {
    let entries = fs::read_dir(sandbox.path("out")).unwrap().flatten();
    Vec::from_iter(entries.map(|entry| entry.file_name().into_string().unwrap()))
}

#[test]
fn only_force_replaces_a_file_and_nothing_replaces_the_video() {
    let sandbox = with_video();
    fs::write(sandbox.path("out/a.mp4"), "mine").unwrap();
    let cut = "videoarm-clip v.mp4 --end 1 --output out/a.mp4";
    sandbox.error(cut, "usage");
    sandbox.error(&format!("{cut} --force --max-size 100"), "limit_exceeded");
    assert_eq!(fs::read(sandbox.path("out/a.mp4")).unwrap(), b"mine");
    let reply = sandbox.json(&format!("{cut} --force"));
    assert_eq!(
        reply["size_bytes"],
        fs::read(sandbox.path("out/a.mp4")).unwrap().len()
    );
    assert_eq!(written(&sandbox), ["a.mp4"]);
    let tags = sandbox.text("ffprobe -v error -show_format -show_streams out/a.mp4");
    assert!(
        !tags.contains("secret") && !tags.contains("48.85"),
        "{tags}"
    );

    let video = fs::read(sandbox.path("v.mp4")).unwrap();
    sandbox.error("videoarm-clip v.mp4 --force --output out/../v.mp4", "usage");
    assert_eq!(fs::read(sandbox.path("v.mp4")).unwrap(), video);
}

#[test]
fn a_wrong_request_is_named_and_writes_nothing() {
    let sandbox = with_video();
    sandbox.ffmpeg("-f lavfi -i sine=d=1 sound.wav");
    for (flags, code) in [
        ("v.mp4 --output out/a.avi", "usage"),
        ("v.mp4 --output out/a.png", "usage"),
        ("v.mp4 --at 1 --output out/a.mp4", "usage"),
        ("v.mp4 --at 1 --end 2 --output out/a.png", "usage"),
        ("v.mp4 --start 1.5 --end 1 --output out/a.mp4", "usage"),
        ("v.mp4 --speed 0 --output out/a.mp4", "usage"),
        ("v.mp4 --speed nan --output out/a.mp4", "usage"),
        ("v.mp4 --max-size big --output out/a.mp4", "usage"),
        ("v.mp4 --start 9 --output out/a.mp4", "out_of_range"),
        ("v.mp4 --at 9 --output out/a.png", "out_of_range"),
        ("v.mp4 --crop 300,0,9,9 --output out/a.gif", "out_of_range"),
        ("v.mp4 --output out/none/a.mp4", "not_found"),
        ("none.mp4 --output out/a.mp4", "not_found"),
        ("sound.wav --output out/a.mp4", "no_video_stream"),
    ] {
        sandbox.error(&format!("videoarm-clip {flags}"), code);
        assert_eq!(written(&sandbox), [""; 0], "{flags}");
    }
}

#[cfg(unix)]
#[test]
fn any_name_is_only_a_name_and_the_umask_says_who_reads() {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = with_video();
    fs::create_dir(sandbox.path("a:b %d")).unwrap();
    for (umask, part, name, mode) in [
        ("022", "--end 0.1", "a:b %d/-é %03d [1];.GIF", 0o644),
        ("027", "--end 0.1", "pipe:1.mp4", 0o640),
        ("002", "--at 0", "%d.png", 0o664),
    ] {
        let line = format!("umask {umask}; videoarm-clip v.mp4 {part} --output '{name}'");
        sandbox.json(&format!(r#"sh -c "{line}""#));
        let permissions = sandbox.path(name).metadata().unwrap().permissions();
        assert_eq!(permissions.mode() & 0o777, mode, "{name}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_or_a_signal_leaves_nothing() {
    use crate::upkeep::harm::{limit_file_size, signal_and_expect_no_child, wait_until};

    let sandbox = with_video();
    sandbox.json("videoarm-info v.mp4");
    for flags in [
        "--output out/a.mp4",
        "--output out/a.gif",
        "--at 1 --output out/a.jpg",
    ] {
        let mut command = sandbox.command(&format!("videoarm-clip v.mp4 {flags}"));
        let output = limit_file_size(&mut command, 1000).output().unwrap();
        let reply = String::from_utf8_lossy(&output.stdout);
        assert!(reply.contains(r#""code":"disk_full""#), "{flags}: {reply}");
        assert_eq!(written(&sandbox), [""; 0]);
    }
    let hung = sandbox.script("hung", "exec sleep 600");
    let mut command = sandbox.command("videoarm-clip v.mp4 --output out/a.webm");
    let command = command.env("VIDEOARM_FFMPEG", hung).spawn().unwrap();
    wait_until("it begins to write", || !written(&sandbox).is_empty());
    signal_and_expect_no_child(command, libc::SIGTERM);
    assert_eq!(written(&sandbox), [""; 0]);
}

#[test]
fn the_front_door_gives_the_path_and_one_line() {
    let sandbox = with_video();
    let text = sandbox.text("videoarm clip v.mp4 --start 1 --end 1.5 --output out/a.gif");
    let (path, facts) = text.split_once('\n').unwrap();
    assert!(std::path::Path::new(path).is_file(), "{text}");
    assert!(
        facts.starts_with("-- 0:01-0:01.533, frames 30-45, 256x144, "),
        "{text}"
    );
}

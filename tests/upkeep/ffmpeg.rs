//! `videoarm-setup ffmpeg`, from a mirror on loopback. Its archives hold shell scripts that note
//! each use and then run the real programs.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use serde_json::Value;
use tiny_http::Response;
use videoarm_core::system::files::sha256;

use super::doctor::check;
use super::harm::files_under;
use super::make_video;
use crate::support::server::{Server, header};
use crate::support::{Sandbox, quoted};

const BOTH: [&str; 2] = ["ffmpeg", "ffprobe"];

/// With no program chosen by a variable, and a mirror of its own folder.
fn sandbox_and_mirror() -> (Sandbox, Server) {
    let sandbox = super::sandbox()
        .with("VIDEOARM_FFMPEG", "")
        .with("VIDEOARM_FFPROBE", "");
    let mirror = Server::of_folder(sandbox.path(""));
    (sandbox, mirror)
}

/// `FOLDER/PROGRAM`, which appends its folder's name to the file `used`.
fn wrap(sandbox: &Sandbox, folder: &str, program: &str) {
    fs::create_dir_all(sandbox.path(folder)).unwrap();
    let log = quoted(&sandbox.path("used"));
    let body = format!("echo {folder} >>{log}; exec {program} \"$@\"");
    sandbox.script(&format!("{folder}/{program}"), &body);
}

/// Packs `FOLDER` as `FOLDER.tar.xz`.
fn pack(sandbox: &Sandbox, folder: &str) -> Vec<u8> {
    fs::write(sandbox.path(folder).join("README"), "not a program").unwrap();
    sandbox.text(&format!("tar -cJf {folder}.tar.xz {folder}"));
    fs::read(sandbox.path(&format!("{folder}.tar.xz"))).unwrap()
}

fn make_archive(sandbox: &Sandbox, folder: &str) -> Vec<u8> {
    BOTH.iter()
        .for_each(|program| wrap(sandbox, folder, program));
    pack(sandbox, folder)
}

fn setup(mirror: &Server, name: &str) -> String {
    format!("videoarm-setup ffmpeg --json --url {}", mirror.url(name))
}

/// The folders whose programs `doctor` runs; none for those on `PATH`.
fn used_by(sandbox: &Sandbox, doctor: &str) -> Vec<String> {
    fs::write(sandbox.path("used"), "").unwrap();
    let mut command = sandbox.command(&format!("{doctor} --json"));
    let output = command.env("VIDEOARM_YT_DLP", "absent").output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert!(
        BOTH.iter().all(|name| check(&report, name)["ok"] == true),
        "{report}"
    );
    let used = fs::read_to_string(sandbox.path("used")).unwrap();
    let mut folders: Vec<_> = used.lines().map(String::from).collect();
    folders.sort();
    folders.dedup();
    folders
}

fn installed_files(sandbox: &Sandbox) -> Vec<String> {
    let name = |path: &Path| path.file_name().unwrap().to_str().unwrap().to_owned();
    let mut names = Vec::from_iter(files_under(&sandbox.path("data")).iter().map(|p| name(p)));
    names.sort();
    names
}

const ONE_BUILD: [&str; 5] = ["archive.sha256", "current", "ffmpeg", "ffprobe", "lock"];

#[test]
fn it_installs_updates_and_repairs_and_outlives_the_cache() {
    let (sandbox, mirror) = sandbox_and_mirror();
    let hash = sha256(&make_archive(&sandbox, "one"));
    let first = sandbox.json(&setup(&mirror, "one.tar.xz?token=s3cret"));
    assert_eq!(
        (&first["status"], &first["sha256"]),
        (&"installed".into(), &hash.as_str().into())
    );
    assert_eq!(first["url"], mirror.url("one.tar.xz?token=***"));
    let banner = format!("ffmpeg version {} ", first["version"].as_str().unwrap());
    assert!(sandbox.text("ffmpeg -version").starts_with(&banner));
    sandbox.text("videoarm-clean --downloads --models");
    assert_eq!(used_by(&sandbox, "videoarm-doctor"), ["one"]);

    // With its hash known, the same build is not even asked for.
    let pinned = format!(
        "{} --sha256 {}",
        setup(&mirror, "absent"),
        hash.to_uppercase()
    );
    assert_eq!(sandbox.json(&pinned)["status"], "unchanged");
    assert_eq!(
        sandbox.json(&setup(&mirror, "one.tar.xz"))["status"],
        "unchanged"
    );
    fs::remove_file(first["ffprobe"].as_str().unwrap()).unwrap();
    assert_eq!(
        sandbox.json(&setup(&mirror, "one.tar.xz"))["status"],
        "updated"
    );

    BOTH.iter()
        .for_each(|program| wrap(&sandbox, "two", program));
    sandbox.text("python3 -m zipfile -c two.zip two");
    assert_eq!(
        sandbox.json(&setup(&mirror, "two.zip"))["status"],
        "updated"
    );
    assert_eq!(used_by(&sandbox, "videoarm-doctor"), ["two"]);
    assert_eq!(installed_files(&sandbox), ONE_BUILD);
}

#[test]
fn a_failed_install_names_its_cause_and_leaves_the_earlier_one() {
    let (sandbox, mirror) = sandbox_and_mirror();
    let whole = make_archive(&sandbox, "good");
    sandbox.json(&setup(&mirror, "good.tar.xz"));

    fs::write(sandbox.path("page"), "<html>Sign in</html>").unwrap();
    fs::write(sandbox.path("cut"), &whole[..whole.len() - 20]).unwrap();
    for folder in ["half", "linked", "hollow", "old", "foreign"] {
        wrap(&sandbox, folder, "ffmpeg");
    }
    std::os::unix::fs::symlink("ffmpeg", sandbox.path("linked/ffprobe")).unwrap();
    sandbox.script("hollow/ffprobe", "echo ffprobe version 7.1");
    sandbox.script("old/ffprobe", "echo ffprobe version 3.4");
    sandbox.script(
        "foreign/ffprobe",
        "echo libavdevice.so is missing >&2; exit 127",
    );
    for folder in ["half", "linked", "hollow", "old", "foreign"] {
        pack(&sandbox, folder);
    }
    let wrong_hash = format!("half.tar.xz --sha256 {}", "0".repeat(64));
    for (name, code, cause) in [
        ("absent", "not_found", "HTTP 404"),
        ("page", "download_failed", "neither a .tar.xz nor a .zip"),
        ("cut", "download_failed", "cannot unpack"),
        (&wrong_hash, "download_failed", "has the SHA-256"),
        ("half.tar.xz", "download_failed", "no ffprobe"),
        ("linked.tar.xz", "download_failed", "no ffprobe"),
        ("hollow.tar.xz", "program_failed", "misread a test clip"),
        ("old.tar.xz", "program_failed", "older than 4.4"),
        ("foreign.tar.xz", "program_failed", "libavdevice.so"),
        ("good.tar.xz --sha256 abc", "usage", "64 hexadecimal digits"),
    ] {
        let error = sandbox.error(&setup(&mirror, name), code);
        assert!(error["message"].to_string().contains(cause), "{error}");
        assert_eq!(installed_files(&sandbox), ONE_BUILD, "{name}");
    }
    sandbox.error("videoarm-setup ffmpeg --url good.tar.xz", "usage");
    assert_eq!(used_by(&sandbox, "videoarm-doctor"), ["good"]);
}

#[test]
fn it_says_where_from_before_any_answer_and_a_killed_download_goes_on() {
    let (sandbox, mirror) = sandbox_and_mirror();
    make_archive(&sandbox, "earlier");
    sandbox.json(&setup(&mirror, "earlier.tar.xz"));
    let archive = make_archive(&sandbox, "later");
    let half = archive.len() / 2;
    // The first request is handed to the test; a second must ask for the rest.
    let (hand_over, first_request) = std::sync::mpsc::channel();
    let (hand_over, rest) = (
        Arc::new(Mutex::new(Some(hand_over))),
        archive[half..].to_vec(),
    );
    let slow = Server::start(move |request| {
        if let Some(hand_over) = hand_over.lock().unwrap().take() {
            return hand_over.send(request).unwrap();
        }
        let asked = format!("bytes={half}-");
        assert!(request.headers().iter().any(|header| header.value == asked));
        let total = half + rest.len();
        let range = header(
            "Content-Range",
            &format!("bytes {half}-{}/{total}", total - 1),
        );
        let response = Response::from_data(rest.clone()).with_status_code(206);
        let _client_left = request.respond(response.with_header(range));
    });

    let line = setup(&slow, "latest");
    let mut child = sandbox
        .command(&line)
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let said = BufReader::new(child.stderr.take().unwrap()).lines().next();
    let said = said.unwrap().unwrap();
    assert!(
        said.contains("ffmpeg and ffprobe") && said.contains(&slow.url("latest")),
        "{said}"
    );
    let mut answer = first_request.recv().unwrap().into_writer();
    write!(
        answer,
        "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n",
        archive.len()
    )
    .unwrap();
    answer
        .write_all(&archive[..half])
        .and(answer.flush())
        .unwrap();
    let has_half = |file: &Path| fs::read(file).is_ok_and(|bytes| bytes == archive[..half]);
    while !files_under(&sandbox.path("data"))
        .iter()
        .any(|file| has_half(file))
    {
        assert_eq!(child.try_wait().unwrap(), None);
        std::thread::sleep(std::time::Duration::from_millis(10));
    }
    sandbox.error(&line, "busy");
    child.kill().and(child.wait()).unwrap();

    assert_eq!(used_by(&sandbox, "videoarm-doctor"), ["earlier"]);
    assert_eq!(sandbox.json(&line)["sha256"], sha256(&archive));
    assert_eq!(installed_files(&sandbox), ONE_BUILD);
}

#[test]
fn the_variable_comes_first_then_beside_the_binaries_then_the_install_then_path() {
    let (sandbox, mirror) = sandbox_and_mirror();
    sandbox.install_in("beside", "videoarm-doctor");
    let doctor = quoted(&sandbox.path("beside/videoarm-doctor"));
    assert_eq!(used_by(&sandbox, &doctor), [""; 0]);

    make_archive(&sandbox, "install");
    sandbox.json(&setup(&mirror, "install.tar.xz"));
    assert_eq!(used_by(&sandbox, &doctor), ["install"]);

    BOTH.iter()
        .for_each(|program| wrap(&sandbox, "beside", program));
    assert_eq!(used_by(&sandbox, &doctor), ["beside"]);

    wrap(&sandbox, "named", "ffprobe");
    let named = sandbox.path("named/ffprobe");
    let sandbox = sandbox.with("VIDEOARM_FFPROBE", named);
    assert_eq!(used_by(&sandbox, &doctor), ["beside", "named"]);
    let warnings = &sandbox.json(&setup(&mirror, "install.tar.xz"))["warnings"];
    assert!(
        warnings[0].to_string().contains("VIDEOARM_FFPROBE"),
        "{warnings}"
    );
}

#[test]
fn yt_dlp_is_told_of_the_install() {
    let (sandbox, mirror) = sandbox_and_mirror();
    make_archive(&sandbox, "install");
    let installed = sandbox.json(&setup(&mirror, "install.tar.xz"));
    make_video(&sandbox, "a.mp4");
    let output = sandbox.run(&format!(
        "videoarm-download --verbose {}",
        mirror.url("a.mp4")
    ));
    let told = format!(
        "--ffmpeg-location {}",
        installed["ffmpeg"].as_str().unwrap()
    );
    assert!(output.status.success() && String::from_utf8_lossy(&output.stderr).contains(&told));
}

#[test]
fn a_missing_ffmpeg_is_met_with_this_command_where_a_build_is_known() {
    let (sandbox, _) = sandbox_and_mirror();
    make_video(&sandbox, "a.mp4");
    let sandbox = super::doctor::without_programs(sandbox);
    let hint = sandbox.error("videoarm-info a.mp4", "program_missing")["hint"].to_string();
    let is_macos = cfg!(target_os = "macos");
    assert_eq!(
        hint.contains("`videoarm-setup ffmpeg`"),
        !is_macos,
        "{hint}"
    );
    if is_macos {
        let error = sandbox.error("videoarm-setup ffmpeg", "usage");
        assert!(error["hint"].to_string().contains("brew install ffmpeg"));
    }
}

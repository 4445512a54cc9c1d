//! The sound is the same however it was reached, and a read that ends early is never silence.

use super::stand_in::{Endpoint, talk};
use super::{assert_near, starts};

#[test]
fn a_run_that_starts_in_the_middle_sends_the_samples_that_one_run_does() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    let times = talk(&sandbox, 360);
    // A lossy codec, at a rate that does not divide ours.
    sandbox.ffmpeg("-i talk.wav -ar 11025 -c:a aac -aac_coder fast talk.m4a");
    let line = "videoarm-audio talk.m4a";
    assert_near(&starts(&sandbox.follow(line)), &times, 0.1);
    let in_one_run = endpoint.forms();

    std::fs::remove_dir_all(sandbox.path("cache")).unwrap();
    for start in [355, 300, 170, 50] {
        sandbox.json(&format!("{line} --start {start} --end {start}"));
    }
    let in_steps = &endpoint.forms()[in_one_run.len()..];
    assert_eq!(in_steps.len(), in_one_run.len());
    assert!(
        in_steps.iter().all(|form| in_one_run.contains(form)),
        "{in_steps:?}"
    );
}

#[cfg(unix)]
#[test]
fn sound_that_ends_early_is_an_error_and_is_not_kept() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    let times = talk(&sandbox, 40);
    sandbox.ffmpeg("-f lavfi -i color=s=16x16:r=1:d=40 -i talk.wav -c:a flac whole.mkv");
    for (name, fault) in [
        ("stops.mkv", r#"ffmpeg "$@" 2>/dev/null | head -c 20000"#),
        (
            "is_cut.mkv",
            r#"head -c 9000 whole.mkv >is_cut.mkv; ffmpeg "$@""#,
        ),
    ] {
        let copy = || std::fs::copy(sandbox.path("whole.mkv"), sandbox.path(name)).unwrap();
        copy();
        let modified = sandbox.path(name).metadata().unwrap().modified().unwrap();
        sandbox.json(&format!("videoarm-info {name}"));
        let line = format!("videoarm-audio {name}");
        let mut failing = sandbox.command(&line);
        let output = failing
            .env("VIDEOARM_FFMPEG", sandbox.script("fault", fault))
            .output();
        let printed = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(
            printed.contains("\"error\"") && printed.contains(name),
            "{printed}"
        );

        // The very same file again, as a copy that was finished leaves it.
        copy();
        let file = std::fs::File::options()
            .write(true)
            .open(sandbox.path(name));
        file.unwrap().set_modified(modified).unwrap();
        assert_near(&starts(&[sandbox.json(&line)]), &times, 0.1);
    }
}

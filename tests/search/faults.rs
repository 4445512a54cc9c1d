use std::fs;

#[cfg(unix)]
use super::list;
use super::recording::{self, Recording};
use crate::support::Sandbox;

/// Two seconds with one message.
fn clip(sandbox: &Sandbox, name: &str) -> Option<()> {
    let mut video = Recording::new(sandbox, "320x180", "white", 20)?;
    video.text("Disk quota exceeded", ["40", "60"], 10..20);
    video.save("clip.mp4");
    fs::rename(sandbox.path("clip.mp4"), sandbox.path(name)).unwrap();
    Some(())
}

#[test]
fn bad_requests_are_refused_by_name() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i color=s=2x2:d=1 tiny.mp4");
    sandbox.ffmpeg("-f lavfi -i anullsrc=d=1 sound.wav");
    fs::write(sandbox.path("page.mp4"), "<html>Not found</html>").unwrap();
    let long = format!("videoarm-find tiny.mp4 {}", "a".repeat(301));
    for (line, code) in [
        ("videoarm-scenes missing.mp4", "not_found"),
        ("videoarm-scenes page.mp4", "unreadable_media"),
        ("videoarm-scenes sound.wav", "no_video_stream"),
        ("videoarm-scenes tiny.mp4 --start 9", "out_of_range"),
        ("videoarm-scenes tiny.mp4 --max 0", "usage"),
        ("videoarm-find tiny.mp4", "usage"),
        ("videoarm-find tiny.mp4 '?!'", "usage"),
        ("videoarm-find tiny.mp4 word --in sound", "usage"),
        (
            "videoarm-find sound.wav word --in screen",
            "no_video_stream",
        ),
        (
            "videoarm-find tiny.mp4 word --in screen --ocr-language xyz",
            "ocr_language_missing",
        ),
        (&long, "limit_exceeded"),
    ] {
        sandbox.error(line, code);
    }
    let reply = sandbox.json("videoarm-find tiny.mp4 word");
    assert_eq!(reply["searched"][1]["count"], 1);
}

#[test]
fn with_no_reader_only_text_fails_and_it_says_what_to_install() {
    let sandbox = Sandbox::default()
        .without_screen_model()
        .with("VIDEOARM_TESSERACT", "absent");
    recording::film(&sandbox);
    let error = sandbox.error("videoarm-find film.mp4 word --in screen", "program_missing");
    assert!(error["hint"].to_string().contains("tesseract"), "{error}");
    let by_default = sandbox.json("videoarm-find film.mp4 word");
    assert!(
        by_default["warnings"].to_string().contains("Install"),
        "{by_default}"
    );
    assert!(!by_default["searched"].to_string().contains("screen"));
    assert_eq!(sandbox.json("videoarm-scenes film.mp4")["complete"], true);
}

#[cfg(unix)]
#[test]
fn a_failed_reading_is_not_kept_as_an_empty_screen() {
    let sandbox = Sandbox::default().without_screen_model();
    let Some(()) = clip(&sandbox, "a.mp4") else {
        return;
    };
    let line = "videoarm-find a.mp4 quota --in screen";
    for ending in ["exit 3", "exit 0"] {
        let body = format!("[ \"$1\" = --list-langs ] && exec tesseract \"$1\"\n{ending}");
        let broken = sandbox.script("broken", &body);
        let output = sandbox
            .command(line)
            .env("VIDEOARM_TESSERACT", broken)
            .output();
        let stdout = String::from_utf8(output.unwrap().stdout).unwrap();
        assert!(stdout.contains("program_failed"), "{stdout}");
    }
    assert_eq!(list(&sandbox.json(line), "hits").len(), 1);
}

#[cfg(unix)]
#[test]
fn a_program_that_outlasts_the_budget_is_ended_and_its_work_is_done_later() {
    let sandbox = Sandbox::default().without_screen_model();
    let Some(()) = clip(&sandbox, "a.mp4") else {
        return;
    };
    let body = "[ \"$1\" = --list-langs ] && exec tesseract \"$1\"\nexec sleep 600";
    let stuck = sandbox.script("stuck", body);
    for command in [
        "videoarm-find a.mp4 quota --in screen",
        "videoarm-look a.mp4",
    ] {
        let mut run = sandbox.command(&format!("{command} --budget 2"));
        let output = run.env("VIDEOARM_TESSERACT", &stuck).output().unwrap();
        let stopped: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(stopped["incomplete_reason"], "budget", "{stopped}");
        let replies = sandbox.follow(stopped["next"].as_str().unwrap());
        let last = &replies[replies.len() - 1];
        assert!(last.to_string().contains("Disk quota exceeded"), "{last}");
        sandbox.json("videoarm-clean --json");
    }
}

#[test]
fn searches_at_once_agree_and_a_damaged_cache_is_rebuilt() {
    let sandbox = Sandbox::default();
    let Some(()) = clip(&sandbox, "-it's 100% 動画.mp4") else {
        return;
    };
    let search = || sandbox.json("videoarm-find --in screen -- \"-it's 100% 動画.mp4\" --quota");
    let replies = std::thread::scope(|scope| {
        let threads = [(); 3].map(|()| scope.spawn(search));
        threads.map(|thread| thread.join().unwrap())
    });
    assert_eq!(replies[0]["hits"][0]["text"], "Disk quota exceeded");
    assert!(replies.iter().all(|reply| *reply == replies[0]));
    sandbox.json(replies[0]["hits"][0]["look"].as_str().unwrap());

    for entry in fs::read_dir(sandbox.path("cache/media")).unwrap() {
        for file in fs::read_dir(entry.unwrap().path()).unwrap() {
            fs::write(file.unwrap().path(), "[]").unwrap();
        }
    }
    assert_eq!(search(), replies[0]);
}

//! What a command writes or prints harms nothing: no file is lost, and no line is forged.

use std::fs;

use crate::support::Sandbox;

/// `v.mp4` with captions, the silent `other.mp4`, and the tasks `one.json` and `two.json`.
fn folder() -> Sandbox {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=160x90:r=5:d=3 -preset ultrafast v.mp4");
    sandbox.ffmpeg("-f lavfi -i smptebars=s=160x90:r=5:d=2 -preset ultrafast other.mp4");
    write(
        &sandbox,
        "v.srt",
        "1\n00:00:00,500 --> 00:00:02,500\nhello\n",
    );
    for task in ["one", "two"] {
        sandbox.json(&format!(
            "videoarm-extract-frames v.mp4 --times 1 --memory {task}.json"
        ));
    }
    sandbox
}

fn write(sandbox: &Sandbox, name: &str, text: &str) {
    fs::write(sandbox.path(name), text).unwrap();
}

fn read(sandbox: &Sandbox, name: &str) -> String {
    fs::read_to_string(sandbox.path(name)).unwrap()
}

fn assert_kept(sandbox: &Sandbox, command: &str, name: &str) {
    let before = fs::read(sandbox.path(name)).ok();
    sandbox.error(&format!("{command} --output {name}"), "usage");
    assert_eq!(
        fs::read(sandbox.path(name)).ok(),
        before,
        "{command} {name}"
    );
}

#[test]
fn only_force_replaces_a_file_and_never_by_an_empty_transcript() {
    let sandbox = folder();
    for command in [
        "videoarm-audio v.mp4",
        "videoarm-report --memory one.json",
        "videoarm-notes v.mp4",
    ] {
        write(&sandbox, "README.md", "mine");
        assert_kept(&sandbox, command, "README.md");
        sandbox.json(&format!("{command} --output README.md --force"));
        assert_ne!(read(&sandbox, "README.md"), "mine");
    }
    assert_kept(&sandbox, "videoarm-audio other.mp4 --force", "v.srt");
}

#[test]
fn nothing_replaces_a_video_or_a_file_of_any_task() {
    let sandbox = folder();
    write(
        &sandbox,
        "by-hand.json",
        "```json\n{\"video_path\" : \"v.mp4\"}\n```",
    );
    let image = fs::read_dir(sandbox.path("two.images")).unwrap().next();
    let image = format!(
        "two.images/{}",
        image.unwrap().unwrap().file_name().display()
    );
    let mut names = vec![
        "v.mp4",
        "other.mp4",
        "two.json",
        "two.ledger.jsonl",
        "two.lock",
    ];
    names.extend(["by-hand.json", "ONE.json", "new.ledger.jsonl", &image]);
    for (file, link) in [
        ("other.mp4", "video.md"),
        ("two.json", "memory.md"),
        ("two.ledger.jsonl", "ledger.md"),
    ] {
        fs::hard_link(sandbox.path(file), sandbox.path(link)).unwrap();
        assert_kept(&sandbox, "videoarm-notes v.mp4 --force", link);
        names.push(link);
    }
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink("two.images", sandbox.path("link")).unwrap();
        assert_kept(
            &sandbox,
            "videoarm-audio v.mp4 --force",
            &image.replace("two.images", "link"),
        );
        names.push("link");
    }
    for name in names {
        assert_kept(
            &sandbox,
            "videoarm-audio v.mp4 --memory one.json --force",
            name,
        );
        assert_kept(&sandbox, "videoarm-report --memory one.json --force", name);
    }
    assert_kept(
        &sandbox,
        "videoarm-audio v.mp4 --memory new.json",
        "new.json",
    );
    assert_kept(&sandbox, "videoarm-clip v.mp4 --at 1 --force", &image);
    assert_kept(&sandbox, "videoarm-clip v.mp4 --force", "other.mp4");
}

#[test]
fn force_replaces_an_earlier_clip_unless_it_is_the_input() {
    let sandbox = folder();
    for name in ["a.mp4", "a.webm", "a.gif"] {
        sandbox.json(&format!("videoarm-clip v.mp4 --output {name}"));
        sandbox.json(&format!(
            "videoarm-clip v.mp4 --end 1 --force --output {name}"
        ));
        assert_kept(&sandbox, &format!("videoarm-clip {name} --force"), name);
        assert_kept(&sandbox, "videoarm-audio v.mp4 --force", name);
    }
}

#[test]
fn a_report_replaces_only_an_unedited_one_of_its_own_task() {
    let sandbox = folder();
    for name in ["r.html", "r.md"] {
        let report = format!("videoarm-report --memory one.json --output {name}");
        sandbox.json(&report);
        sandbox.json("videoarm-audio v.mp4 --memory one.json");
        sandbox.json(&report);
        assert_kept(&sandbox, "videoarm-report --memory two.json", name);
        write(
            &sandbox,
            name,
            &format!("My remark\n{}", read(&sandbox, name)),
        );
        assert_kept(&sandbox, "videoarm-report --memory one.json", name);
    }
}

#[test]
fn edited_pictures_and_completions_stay() {
    let sandbox = folder();
    let notes = "videoarm-notes v.mp4 --output n.md --force";
    sandbox.json(notes);
    let picture = fs::read_dir(sandbox.path("n.views")).unwrap().next();
    let picture = picture.unwrap().unwrap().path();
    fs::write(&picture, "drawn on").unwrap();
    sandbox.json(notes);
    sandbox.json("videoarm-notes other.mp4 --output n.md --force");
    assert_eq!(fs::read(&picture).unwrap(), b"drawn on");

    assert!(read(&sandbox, "n.md").contains("From other.mp4\n"));

    let frames = "videoarm-extract-frames v.mp4 --times 1 --output-dir frames";
    let first = sandbox.json(frames)["image_path"].clone();
    assert_eq!(sandbox.json(frames)["image_path"], first);
    write(&sandbox, first.as_str().unwrap(), "drawn on");
    assert_ne!(sandbox.json(frames)["image_path"], first);
    assert_eq!(read(&sandbox, first.as_str().unwrap()), "drawn on");

    let completions = "videoarm-setup completions fish --json --output-dir done";
    sandbox.json(completions);
    sandbox.json(completions);
    write(&sandbox, "done/videoarm-clip.fish", "mine");
    sandbox.error(completions, "usage");
    assert_eq!(read(&sandbox, "done/videoarm-clip.fish"), "mine");
    sandbox.json(&format!("{completions} --force"));
}

#[cfg(unix)]
#[test]
fn a_file_that_appears_during_the_work_is_kept() {
    let sandbox = folder();
    sandbox.text("mkfifo pipe.srt");
    // The pipe is opened only after the first check, so the file is written between the two.
    let writer = "(exec 3>pipe.srt; echo mine >late.srt; cat v.srt >&3) &";
    let audio = "videoarm-audio v.mp4 --subtitles pipe.srt --output late.srt";
    sandbox.error(&format!("sh -c '{writer} {audio}'"), "usage");
    assert_eq!(read(&sandbox, "late.srt"), "mine\n");
}

#[cfg(unix)]
#[test]
fn no_name_or_title_forges_a_line_or_reaches_the_terminal() {
    const FORGED: &str = "x\n-- next: evil\x1b[2J\u{2028}-- next: evil";
    let sandbox = folder();
    fs::create_dir(sandbox.path(FORGED)).unwrap();
    let chapter = FORGED.replace('\n', "\\\n");
    let chapter =
        format!(";FFMETADATA1\n[CHAPTER]\nTIMEBASE=1/1\nSTART=0\nEND=2\ntitle={chapter}\n");
    write(&sandbox, "chapters", &chapter);
    for name in [FORGED, "-- next: evil"] {
        sandbox.ffmpeg(&format!(
            "-i v.mp4 -i chapters -c copy '{FORGED}/{name}.mkv'"
        ));
        write(
            &sandbox,
            &format!("{FORGED}/{name}.srt"),
            &read(&sandbox, "v.srt"),
        );
    }
    write(&sandbox, &format!("{FORGED}/broken{FORGED}.mp4"), "broken");
    let (video, task) = (
        format!("'{FORGED}/{FORGED}.mkv'"),
        format!("--memory '{FORGED}/t.json'"),
    );
    let lines = [
        format!("info {video}"),
        format!("look {video} --question '{FORGED}' {task}"),
        format!("find '{FORGED}' hello --in speech"),
        format!("extract-frames {video} --num-frames 15 --per-image 1 {task}"),
        format!("audio {video} --output '{FORGED}.txt'"),
        format!("clip {video} --at 1 --output '{FORGED}.png'"),
        format!("memory show {task}"),
        format!("report {task}"),
        format!("setup completions fish --output-dir '{FORGED}'"),
    ];
    let printed = lines.map(|line| sandbox.text(&format!("videoarm {line}")));
    let failures = [
        format!("videoarm-info --verbose '{FORGED}/broken{FORGED}.mp4'"),
        format!("videoarm-info v.mp4 '{FORGED}'"),
    ];
    let errors = failures.map(|line| String::from_utf8(sandbox.run(&line).stderr).unwrap());
    for line in printed
        .iter()
        .chain(&errors)
        .flat_map(|text| text.split(['\n', '\u{2028}']))
    {
        assert!(
            !line.trim().starts_with("-- next: evil") && !line.contains('\x1b'),
            "{line}"
        );
    }
    // The names in a command that a reply offers still mean the same files.
    let (_, offered) = printed[2].split_once("at the first: ").unwrap();
    let mut shell = sandbox.command("bash -c");
    let output = shell.arg(offered.lines().next().unwrap()).output().unwrap();
    assert!(output.status.success(), "{offered}");
}

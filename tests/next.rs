//! Every command's `next` runs as it stands, keeps the budget, and leads to the end.

use std::collections::HashMap;
use std::fs;
use std::sync::Mutex;
use std::time::Duration;

use serde_json::Value;
use tiny_http::Response;

use crate::support::Sandbox;
use crate::support::server::{Server, header};

/// Follows a reply that must be incomplete, and gives the last one.
fn follow(sandbox: &Sandbox, line: &str) -> Value {
    let mut replies = sandbox.follow(line);
    let last = replies.pop().unwrap();
    assert!(!replies.is_empty(), "{line} gave no `next`");
    for reply in &replies {
        let words = shlex::split(reply["next"].as_str().unwrap()).unwrap();
        let budget = words.iter().skip_while(|word| *word != "--budget").nth(1);
        let asked = line
            .split(' ')
            .skip_while(|word| *word != "--budget")
            .nth(1);
        assert_eq!(budget.map(String::as_str), asked, "{words:?}");
    }
    assert_eq!(last["complete"], true, "{line}");
    last
}

#[test]
fn a_command_that_waits_for_a_download_goes_on() {
    let sandbox = Sandbox::default().with("no_proxy", "*");
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=64x48:r=10:d=2 -f lavfi -i anullsrc -t 2 v.mp4");
    let video = fs::read(sandbox.path("v.mp4")).unwrap();
    // For each name, looking at the link and fetching it both outlast the shortest download once.
    let asked = Mutex::new(HashMap::new());
    let site = Server::start(move |request| {
        let mut asked = asked.lock().unwrap();
        let times = *asked
            .entry(request.url().to_owned())
            .and_modify(|n| *n += 1)
            .or_insert(1);
        drop(asked);
        if times <= 2 {
            std::thread::sleep(Duration::from_secs(6));
        }
        let response = Response::from_data(video.clone());
        let _client_left =
            request.respond(response.with_header(header("Content-Type", "video/mp4")));
    });
    let lines = [
        ("videoarm-download URL --max-height 480", "path"),
        ("videoarm-info URL", "total_frames"),
        ("videoarm-extract-frames URL --times 1", "image_path"),
        ("videoarm-audio URL --source whisper", "status"),
        ("videoarm-clip URL --end 1 --output a.gif", "size_bytes"),
        ("videoarm-scenes URL --max 3", "scenes"),
        ("videoarm-motion URL --grid", "events"),
        ("videoarm-sound URL", "channels"),
        ("videoarm-steps URL --end 1", "steps"),
        ("videoarm-compare URL URL", "differences"),
        ("videoarm-find --video URL two words --in screen", "hits"),
        (
            "videoarm-memory init --video URL --question '-v or not?' --option A --memory t.json",
            "metadata",
        ),
    ];
    std::thread::scope(|scope| {
        for (line, key) in lines {
            let line = line.replace("URL", &site.url(&format!("{key}.mp4")));
            let sandbox = &sandbox;
            scope.spawn(move || {
                let last = follow(sandbox, &format!("{line} --budget 0.5"));
                assert!(!last[key].is_null(), "{line}");
            });
        }
    });
    let memory = sandbox.json("videoarm-memory show --memory t.json");
    assert_eq!(
        (&memory["question"], &memory["options"][0]),
        (&"-v or not?".into(), &"A".into())
    );
}

#[test]
fn a_reply_that_does_not_fit_goes_on() {
    let sandbox = Sandbox::default();
    let chapter = |n| {
        format!(
            "[CHAPTER]\nTIMEBASE=1/100\nSTART={n}\nEND={}\ntitle=part {n} {}\n",
            n + 1,
            "x".repeat(200)
        )
    };
    let chapters: String = (0..200).map(chapter).collect();
    fs::write(
        sandbox.path("chapters.txt"),
        format!(";FFMETADATA1\n{chapters}"),
    )
    .unwrap();
    let cue = |n| {
        format!(
            "{n}\n00:00:01,{n:03} --> 00:00:02,000\n{}\n\n",
            format!("w{n} ").repeat(99)
        )
    };
    fs::write(sandbox.path("v.srt"), (1..60).map(cue).collect::<String>()).unwrap();
    sandbox
        .ffmpeg("-f lavfi -i testsrc2=s=64x48:r=100:d=3 -i chapters.txt -preset ultrafast v.mkv");

    // Its name is not in any `next`, unless the command puts it there.
    let memory = sandbox.path("task.json");
    let sandbox = sandbox.with("VIDEOARM_MEMORY", &memory);
    sandbox.json("videoarm-memory init --video v.mkv --question Why");
    let tags = format!(" --tag {}", "\u{1}".repeat(40)).repeat(8);
    for _ in 0..20 {
        sandbox.json(&format!(
            "videoarm-memory note --text {}{tags}",
            "n".repeat(999)
        ));
    }
    follow(&sandbox, "videoarm-info v.mkv");
    for line in [
        "videoarm-extract-frames v.mkv --num-frames 300 --image-format png",
        "videoarm-audio v.mkv --source subtitles",
        "videoarm-find v.mkv part --in chapters --limit 200",
        "videoarm-memory show",
        "videoarm-recall --type note --limit 20",
    ] {
        let next = sandbox.json(line)["next"].as_str().expect(line).to_owned();
        assert!(next.contains(memory.to_str().unwrap()), "{next}");
        follow(&sandbox, line);
    }
}

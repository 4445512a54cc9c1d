//! The command lines in the skill and the README run as written, and so does the whole loop.

use std::path::Path;
use std::sync::OnceLock;

use serde_json::Value;

use crate::pictures::little_model;
use crate::support::server::Server;
use crate::support::{Sandbox, quoted};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// With the project's sample as `bug.mp4`.
fn with_sample() -> Sandbox {
    static SAMPLE: OnceLock<Vec<u8>> = OnceLock::new();
    // The pages must run; what the real picture model finds has tests of its own.
    let sandbox = little_model::sandbox();
    let sample = SAMPLE.get_or_init(|| {
        sandbox.text(&format!(
            "bash {} bug.mp4",
            quoted(&Path::new(ROOT).join("scripts/sample"))
        ));
        std::fs::read(sandbox.path("bug.mp4")).unwrap()
    });
    std::fs::write(sandbox.path("bug.mp4"), sample).unwrap();
    // `init --new` picks its path beside this one.
    let beside = sandbox.path("task.json");
    sandbox.with("VIDEOARM_MEMORY", beside)
}

/// The lines of shell blocks that run our commands, and the commands in the last column of tables.
fn command_lines(page: &str) -> Vec<String> {
    let text = std::fs::read_to_string(Path::new(ROOT).join(page)).unwrap();
    let in_table = |line: &str| Some(line.strip_suffix("` |")?.rsplit_once("| `")?.1.to_owned());
    let lines = text
        .lines()
        .map(|line| line.trim().trim_start_matches("$ "))
        .map(|line| in_table(line).unwrap_or_else(|| line.to_owned()));
    let commands: Vec<_> = lines.filter(|line| line.starts_with("videoarm")).collect();
    assert!(commands.len() >= 3, "{page} has lost its examples");
    commands
}

/// Runs a page's lines in order, as an agent would: it looks at each batch before the next.
fn follow_page(page: &str) -> Vec<Value> {
    let sandbox = with_sample();
    let home = sandbox.path("home");
    let sandbox = sandbox.with("HOME", home).with("CLAUDE_CONFIG_DIR", "");
    sandbox.ffmpeg("-i bug.mp4 -t 3 -c copy after.mp4");
    let mut memory =
        sandbox.json("videoarm-memory init --video bug.mp4 --question Why")["memory_path"].clone();
    let mut pending: Option<String> = None;
    let mut replies = Vec::new();
    for line in command_lines(page) {
        let path = quoted(memory.as_str().unwrap().as_ref());
        let line = line
            .replace("VIDEO", "bug.mp4")
            .replace("AFTER", "after.mp4")
            .replace("talk.mp4", "after.mp4")
            .replace("MEMORY", &path);
        let closes_the_batch = ["--review", " ack ", "--viewed"].map(|word| line.contains(word));
        if let Some(ack) = pending.take_if(|_| closes_the_batch.contains(&true))
            && line.contains("--review")
        {
            sandbox.json(&ack);
        }
        // The front door prints text, and the assertions need keys.
        let (words, _comment) = line.split_once("  #").unwrap_or((&line, ""));
        let format = if words.starts_with("videoarm ") {
            " --format json"
        } else {
            ""
        };
        let reply = sandbox.text(&format!("{words}{format}"));
        let reply = serde_json::from_str(&reply).unwrap_or(Value::Null);
        if line.contains("memory init") || line.contains(" look ") {
            memory = reply["memory_path"].clone();
        }
        if line.contains("--review") {
            pending = reply["next_action"].as_str().map(str::to_owned);
        }
        replies.push(reply);
    }
    replies
}

#[test]
fn the_skill_s_two_commands_give_a_valid_answer() {
    let replies = follow_page("skills/videoarm/SKILL.md");
    assert_eq!(replies[1]["evidence_valid"], true, "{}", replies[1]);
}

#[test]
fn the_loop_gives_a_valid_answer() {
    let answer = follow_page("skills/videoarm/references/loop.md")
        .pop()
        .unwrap();
    assert_eq!(answer["evidence_valid"], true, "{answer}");
}

#[test]
fn the_recipes_find_and_read_the_error() {
    let replies = follow_page("skills/videoarm/references/recipes.md");
    assert!(
        replies[3]["images"][0]["cells"][0]["text"]
            .as_str()
            .unwrap()
            .contains("Error 507")
    );
    let [before, after] =
        [&replies[0], &replies[6]].map(|reply| reply["hits"].as_array().unwrap().len());
    assert_eq!((before, after), (1, 0));
    let differences = replies[5]["differences"].to_string();
    assert!(differences.contains("Error 507"), "{differences}");
}

#[test]
fn the_review_page_finishes_its_review() {
    let replies = follow_page("skills/videoarm/references/review.md");
    assert_eq!(replies[4]["finished"], true, "{}", replies[4]);
}

#[test]
fn the_readme_s_grid_catches_the_error() {
    let replies = follow_page("README.md");
    let cells = replies[0]["images"][0]["cells"].as_array().unwrap();
    let time = cells[4]["time"].as_f64().unwrap();
    assert!((5.9..6.1).contains(&time), "{cells:?}");
}

#[test]
fn the_readme_s_bug_prints_what_it_shows_and_its_ticket_has_the_steps_and_the_error() {
    let page = std::fs::read_to_string(Path::new(ROOT).join("README.md")).unwrap();
    let (block, _) = (page.split_once("```console\n").unwrap().1)
        .split_once("```")
        .unwrap();
    let (sandbox, mut printed) = (with_sample(), String::new());
    for line in block.lines().filter(|&line| line != "…") {
        match line.strip_prefix("$ ") {
            Some(command) if command.contains(" look ") => {
                printed = sandbox.text(&format!("{command} --budget 0"));
            }
            Some(command) => printed = sandbox.text(command.split("  #").next().unwrap()),
            None => assert!(printed.lines().any(|one| one == line), "{line}\n{printed}"),
        }
    }
    let ticket = || std::fs::read_to_string(sandbox.path("ticket.md")).unwrap();
    let has_four_steps = |ticket: &str| ticket.contains("\n4. ") && !ticket.contains("\n5. ");
    assert!(has_four_steps(&ticket()), "{}", ticket());
    assert!(ticket().contains("![Frame 180 at 0:06"), "{}", ticket());

    sandbox.text("videoarm steps bug.mp4 --memory bug.json");
    sandbox.text("videoarm report --output ticket.md --memory bug.json");
    assert!(has_four_steps(&ticket()), "{}", ticket());
}

#[test]
fn from_a_url_to_a_remembered_answer() {
    let sandbox = with_sample();
    let server = Server::of_folder(sandbox.path(""));
    let url = server.url("bug.mp4");
    sandbox.json(&format!(
        "videoarm-memory init --video {url} --question 'Which page is shown?'"
    ));
    let path = quoted(
        sandbox.json(&format!("videoarm-download {url}"))["path"]
            .as_str()
            .unwrap()
            .as_ref(),
    );
    assert_eq!(
        sandbox.json(&format!("videoarm-info {path}"))["total_frames"],
        360
    );

    let ranges = r#"'[{"start_frame":0,"end_frame":1500}]'"#;
    let grid = sandbox.json(&format!(
        "videoarm-extract-frames --video {path} --ranges {ranges} --num-frames 30"
    ));
    assert_eq!(
        (&grid["num_frames_extracted"], &grid["evidence_id"]),
        (&30.into(), &"ev-0001".into())
    );
    let speech = sandbox
        .follow(&format!("videoarm-audio {path} --start 0 --end 300"))
        .pop()
        .unwrap();
    assert_eq!(speech["backend"], "whisper");
    assert!(
        speech["transcript"]
            .as_str()
            .unwrap()
            .contains("settings page"),
        "{speech}"
    );

    let evidence = format!("--evidence {}", speech["evidence_id"].as_str().unwrap());
    sandbox.json(&format!(
        "videoarm-memory add audio {evidence} --text 'the settings page'"
    ));
    let answer = sandbox.json(&format!(
        "videoarm-memory answer --answer Settings --confidence 0.9 {evidence}"
    ));
    assert_eq!(answer["evidence_valid"], true, "{answer}");
    let shown = sandbox.json("videoarm-memory show");
    assert_eq!(shown["current_answer"], "Settings");
    assert_eq!(shown["audio_snippets"][0]["text"], "the settings page");
}

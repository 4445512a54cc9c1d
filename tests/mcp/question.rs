//! The loop through tools: images as batches, `next` as calls, and a task shared with the shell.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use videoarm_testkit::skip;

use super::client::Client;
use super::sandbox;
use crate::support::{Sandbox, public_media, quoted};

#[test]
fn a_task_begun_by_tools_is_answered_in_the_shell() {
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox, "--root root");
    let begun = json!({"action": "init", "video": "v.mp4", "question": "Which port?"});
    let begun = client.call("video_memory", begun);
    let id = begun.after("-- id");
    let shown = client.follow(&begun, "next_action");
    let (line, image) = &shown.images()[0];
    assert!(line.starts_with("image 0, at 0:00.000 0:00.1"), "{line}");
    assert_eq!(*image, fs::read(shown.after("0:00-0:03.9")).unwrap());

    let refusal = client.error("video_frames", json!({"video": "v.mp4"}), "batch_pending");
    assert!(
        refusal.contains(r#"video_review {"action":"ack""#),
        "{refusal}"
    );
    let status = client.call("video_review", json!({"id": id}));
    assert!(status.images().is_empty());
    let replayed = client.call("video_review", json!({"id": id, "action": "replay"}));
    assert_eq!(replayed.images(), shown.images());
    client.follow(&status, "nextAction");

    let found = client.call(
        "video_find",
        json!({"video": "v.mp4", "query": "port 8443"}),
    );
    let heard = client.follow(&found, "a closer look at the first");
    assert!(heard.text().contains("It listens on port 8443"));
    let recalled = client.call("guard_recall", json!({"query": "8443 listens"}));
    assert!(
        recalled.text().contains("ev-0002 evidence"),
        "{}",
        recalled.text()
    );

    let close_up = json!({"video": "v.mp4", "times": [1.5], "crop": "0,0,50%,50%"});
    assert_eq!(client.call("video_frames", close_up).images().len(), 1);

    let memory = quoted(Path::new(id));
    let answer = sandbox.json(&format!(
        "videoarm-memory answer --answer 8443 --confidence 1 --evidence ev-1,ev-2,ev-4 --viewed 1 --memory {memory}"
    ));
    assert_eq!(answer["evidence_valid"], true, "{answer}");
}

#[test]
fn a_task_begun_in_the_shell_is_answered_by_following_what_the_tools_offer() {
    let sandbox = sandbox();
    let id = sandbox.path("root/task.json");
    sandbox.json("videoarm-memory init root/v.mp4 --question Why --memory root/task.json");
    sandbox.json(
        "videoarm-extract-frames root/v.mp4 --frames 1,2 --per-image 1 --image-format png --memory root/task.json",
    );
    let mut client = Client::start(&sandbox, "--root root");
    let answer =
        json!({"id": id, "action": "answer", "answer": 7, "confidence": 1, "evidence": "ev-1"});
    let unseen = client.call("video_memory", answer.clone());
    assert!(unseen.text().contains("evidence_valid: false"));
    let batch = client.follow(&unseen, "acknowledge");
    assert_eq!(batch.images().len(), 2);
    client.follow(&batch, "nextAction");
    assert!(
        client
            .call("video_memory", answer)
            .text()
            .contains("evidence_valid: true")
    );

    let misquote = json!({"action": "add audio", "text": "never said", "frame_interval": [0, 9]});
    assert!(
        client
            .call("video_memory", misquote)
            .text()
            .contains("saved f-0001")
    );
    client.call(
        "video_memory",
        json!({"action": "retract", "finding": "f-0001"}),
    );
    let report = client.call("video_report", json!({}));
    assert!(
        fs::read_to_string(report.after("report"))
            .unwrap()
            .contains("Why")
    );
}

#[test]
fn each_look_has_a_task_of_its_own_and_its_answer_is_the_second_call() {
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox, "--root root");
    let asked = json!({"video": "v.mp4", "question": "Which port?"});
    let first = client.call("video_look", asked);
    assert!(first.text().contains("port 8443") && !first.images().is_empty());
    let unasked = client.call("video_look", json!({"video": "v.mp4"}));
    assert_ne!(unasked.after("-- id"), first.after("-- id"));
    assert!(!unasked.images().is_empty());
    let receipt = client.follow(&unasked, "next_action");
    assert!(receipt.text().contains("acknowledged 0"));

    let (tool, answer) = first.after("next_action").split_once(' ').unwrap();
    let mut answer: Value = serde_json::from_str(answer).unwrap();
    let unfilled = client.call(tool, answer.clone());
    assert!(unfilled.text().contains("only stands for the answer"));
    answer["answer"] = "8443".into();
    let saved = client.call(tool, answer.clone());
    assert!(saved.text().contains("evidence_valid: true"));

    answer["answer"] = "A logo reads \"Acme\"".into();
    let failed = client.call(tool, answer.clone()).text().to_owned();
    assert!(failed.contains("evidence_valid: false") && !failed.contains("--seen"));
    let frame = json!({"id": answer["id"], "video": "v.mp4", "times": [1]});
    let frame = client.call("video_frames", frame);
    client.follow(&frame, "next_action");
    let claim = json!({"id": answer["id"], "action": "answer", "answer": answer["answer"],
        "confidence": 1, "evidence": "ev-2", "seen": [1]});
    let vouched = client.call(tool, claim).text().to_owned();
    assert!(vouched.contains("unconfirmed: Acme"), "{vouched}");
}

#[test]
fn images_past_a_batch_s_limit_come_by_next() {
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox, "--root root");
    let many = json!({"video": "v.mp4", "num_frames": 14, "per_image": 1, "exact": true});
    let first = client.call("video_frames", many);
    client.follow(&first, "next_action");
    let second = client.follow(&first, "next");
    assert!(first.images().len() <= 12);
    assert_eq!(first.images().len() + second.images().len(), 14);
    assert!(second.text().ends_with(" complete"), "{}", second.text());
}

#[test]
fn a_long_transcript_comes_in_pages_that_every_host_takes_whole() {
    let sandbox = sandbox();
    sandbox.ffmpeg("-f lavfi -i anullsrc=r=8000:cl=mono -t 600 root/long.wav");
    let cue = |n: u32| {
        let time = format!("00:{:02}:{:02}", n / 60, n % 60);
        format!("{n}\n{time},000 --> {time},900\nThis is sentence {n} of a long talk.\n\n")
    };
    fs::write(
        sandbox.path("root/long.srt"),
        String::from_iter((0..600).map(cue)),
    )
    .unwrap();
    let mut client = Client::start(&sandbox, "--root root");
    let mut pages = vec![client.call("video_transcript", json!({"video": "long.wav"}))];
    while let Some(page) = pages.last().filter(|page| page.text().contains("next: ")) {
        pages.push(client.follow(page, "next"));
    }
    assert!(pages.len() > 2 && pages.iter().all(|page| page.text().len() < 10_000));
    let counts = pages
        .iter()
        .map(|page| page.text().matches("of a long talk").count());
    assert_eq!(counts.sum::<usize>(), 600);
}

#[test]
fn the_official_client_answers_through_a_kill_and_a_restart() {
    let sandbox = Sandbox::default();
    let import = sandbox.command("python3 -c 'import mcp'").output();
    if !import.is_ok_and(|output| output.status.success()) {
        return skip("the python3 on PATH lacks the package mcp");
    }
    let Some(video) = public_media("real/screen_bug_phone_modals.mp4") else {
        return;
    };
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/mcp/official_client.py");
    let said = sandbox.text(&format!("python3 {} {}", quoted(&script), quoted(&video)));
    assert!(said.contains("evidence_valid: true"), "{said}");
}

use std::fs;

use serde_json::{Value, json};

use super::recording::{self, MESSAGES, Recording};
use super::{list, number, without_programs};
use crate::support::server::Server;
use crate::support::{Sandbox, public_media, quoted};

const CAPTIONS: &str = "1\n00:00:01,000 --> 00:00:03,000\nWelcome to the Café. Now the rate\n\n\
    2\n00:00:03,000 --> 00:00:05,000\nlimit is ten a second.\n\n\
    3\n00:00:06,000 --> 00:00:08,000\nThere is no limit on the frame rate.\n\n\
    4\n00:00:09,000 --> 00:00:11,000\n東京へようこそ\n";

/// `talk.mp4` with captions beside it and two chapters.
fn talk(sandbox: &Sandbox) {
    let chapter = |start, end, title| {
        format!("[CHAPTER]\nTIMEBASE=1/1\nSTART={start}\nEND={end}\ntitle={title}\n")
    };
    let chapters = chapter(0, 6, "Opening") + &chapter(6, 12, "Questions on limits");
    fs::write(sandbox.path("meta"), format!(";FFMETADATA1\n{chapters}")).unwrap();
    fs::write(sandbox.path("talk.srt"), CAPTIONS).unwrap();
    sandbox.ffmpeg("-f lavfi -i color=s=64x36:r=10:d=12 -i meta -map_chapters 1 talk.mp4");
}

fn times(reply: &Value) -> Vec<[f64; 2]> {
    let of = |hit| ["start_time", "end_time"].map(|key| number(hit, key));
    list(reply, "hits").iter().map(of).collect()
}

fn sources(reply: &Value) -> Vec<&Value> {
    Vec::from_iter(list(reply, "searched").iter().map(|one| &one["source"]))
}

#[test]
fn speech_and_chapters_are_searched_and_the_whole_phrase_ranks_first() {
    let sandbox = Sandbox::default();
    talk(&sandbox);
    let reply = sandbox.json("videoarm-find talk.mp4 'RATE-limit,' --limit 1");
    assert_eq!(times(&reply), [[1.0, 5.0]]);
    assert_eq!(reply["hits"][0]["frame"], 10);
    assert_eq!(sources(&reply), ["speech", "chapters"]);
    let closer = sandbox.text(reply["hits"][0]["look"].as_str().unwrap());
    assert!(closer.contains("ten a second"), "{closer}");

    let find = |flags: &str| times(&sandbox.json(&format!("videoarm-find {flags}")));
    assert_eq!(find("talk.mp4 'rate limit'"), [[1.0, 5.0], [6.0, 8.0]]);
    assert_eq!(
        find("--video talk.mp4 rate limit --start 5.5"),
        [[6.0, 8.0]]
    );
    assert_eq!(find("cafe --video talk.mp4"), [[1.0, 3.0]]);
    assert_eq!(find("talk.mp4 東京"), [[9.0, 11.0]]);
    assert_eq!(find("talk.mp4 question --in chapters"), [[6.0, 12.0]]);

    let none = sandbox.json("videoarm-find talk.mp4 kubernetes");
    assert_eq!(none["hits"], json!([]));
    assert!(
        none["warnings"].to_string().contains("--in screen"),
        "{none}"
    );
}

#[test]
fn a_hit_is_evidence_that_can_be_recalled() {
    let sandbox = Sandbox::default();
    talk(&sandbox);
    sandbox.json("videoarm-memory init --video talk.mp4 --question Why --memory task.json");
    let reply = sandbox.json("videoarm-find talk.mp4 'ten a second' --memory task.json");
    assert_eq!(reply["evidence_id"], "ev-0001");
    let recalled = sandbox.json("videoarm-recall 'limit is ten' --memory task.json");
    assert_eq!(recalled["hits"][0]["id"], "ev-0001");
}

#[test]
fn in_a_task_a_closer_look_can_be_acknowledged_and_cited() {
    let sandbox = Sandbox::default();
    talk(&sandbox);
    sandbox.json("videoarm-memory init --video talk.mp4 --question Why --memory task.json");
    let reply = sandbox.json("videoarm-find talk.mp4 questions --in chapters --memory task.json");
    let closer = sandbox.json(reply["hits"][0]["look"].as_str().unwrap());
    sandbox.json(closer["next_action"].as_str().unwrap());
    let answer =
        "videoarm-memory answer --answer A --confidence 0.9 --evidence ev-2 --memory task.json";
    assert_eq!(sandbox.json(answer)["evidence_valid"], true);
}

#[test]
fn the_first_hit_shows_each_message_and_a_second_search_starts_no_program() {
    let sandbox = Sandbox::default();
    let Some(()) = recording::bug(&sandbox, "0x1e1e1e") else {
        return;
    };
    let reply = sandbox.json("videoarm-find bug.mp4 'connection refused'");
    assert_eq!(sources(&reply), ["speech", "screen", "chapters"]);
    let look = reply["hits"][0]["look"].as_str().unwrap();
    let closer = sandbox.json(&format!("{look} --ocr"));
    assert_eq!(closer["images"][0]["cells"][0]["text"], MESSAGES[1].0);

    let sandbox = without_programs(sandbox);
    for (text, shown) in MESSAGES {
        let reply = sandbox.json(&format!("videoarm-find bug.mp4 '{text}'"));
        let seconds = [shown.start, shown.end].map(|frame| frame as f64 / 10.0);
        assert_eq!(times(&reply), [seconds], "{reply}");
        assert!(shown.contains(&(number(&reply["hits"][0], "frame") as u64)));
    }
    let always = sandbox.json("videoarm-find bug.mp4 replicas");
    assert_eq!(times(&always), [[0.0, 24.0]]);
}

#[test]
fn a_continued_search_ends_with_all_hits_and_says_how_far_it_is() {
    let sandbox = Sandbox::default();
    let Some(()) = recording::bug(&sandbox, "white") else {
        return;
    };
    let server = Server::of_folder(sandbox.path(""));
    let url = server.url("bug.mp4");
    sandbox.json(&format!("videoarm-info {url}"));
    let line = format!("videoarm-find {url} 'upload failed' --in screen --end 23 --budget 0.001");
    let replies = sandbox.follow(&line);
    let reached: Vec<f64> = (replies
        .iter()
        .map(|r| number(&r["searched"][0], "end_time")))
    .collect();
    assert!(reached.len() >= 3 && reached.is_sorted(), "{reached:?}");
    assert_eq!(replies[0]["searched"][0]["complete"], false);
    assert_eq!(reached.last(), Some(&23.0));
    assert_eq!(
        replies[replies.len() - 1]["searched"][0]["max_gap_seconds"],
        0.0
    );
    assert_eq!(times(&replies[replies.len() - 1]), [[4.7, 4.8]]);
}

#[test]
fn text_that_only_scrolls_past_is_found() {
    let sandbox = Sandbox::default();
    let Some(mut video) = Recording::new(&sandbox, "480x270", "0x101010", 120) else {
        return;
    };
    let line = |n| match n {
        30 => "panic: index out of range".to_owned(),
        _ => format!("compiling module {}", n * 7919),
    };
    video.text(
        &Vec::from_iter((0..60).map(line)).join("\n"),
        ["20", "-n*7"],
        0..120,
    );
    video.save("log.mp4");
    let reply = sandbox.json("videoarm-find log.mp4 'index out of range'");
    assert_eq!(list(&reply, "hits").len(), 1, "{reply}");
    assert!((45.0..90.0).contains(&number(&reply["hits"][0], "frame")));
}

#[test]
fn many_hits_come_in_pages_each_once() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i color=s=64x36:r=1:d=300 long.mp4");
    let cue = |n: usize| {
        let (minute, second) = (n / 60, n % 60);
        format!("00:{minute:02}:{second:02},000 --> 00:{minute:02}:{second:02},900\nstep {n}\n\n")
    };
    fs::write(
        sandbox.path("long.srt"),
        String::from_iter((0..300).map(cue)),
    )
    .unwrap();
    let replies = sandbox.follow("videoarm-find long.mp4 step --limit 250");
    assert_eq!(
        (&replies[0]["total"], replies.len() > 1),
        (&json!(300), true)
    );
    assert!(replies.iter().all(|reply| reply.to_string().len() < 20_000));
    let starts = replies
        .iter()
        .flat_map(times)
        .map(|[start, _]| start as u64);
    assert!(starts.eq(0..250));
}

#[test]
fn the_title_of_a_real_film_is_found_on_screen() {
    let Some(video) = public_media("video/w3c_keyboard.mp4") else {
        return;
    };
    let line = format!(
        "videoarm-find {} 'keyboard compatibility' --in screen --end 7",
        quoted(&video)
    );
    let reply = Sandbox::default().json(&line);
    assert_eq!(reply["hits"][0]["text"], "Keyboard Compatibility");
    assert!((50.0..118.0).contains(&number(&reply["hits"][0], "frame")));
}

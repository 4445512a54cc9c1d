//! Long calls, long lives and sudden ends.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde_json::{Value, json};

use super::client::{CURRENT, Client, EARLIER};
use super::sandbox;
use crate::download::clip;
use crate::download::site::Site;
use crate::support::Sandbox;
use crate::upkeep::harm::{descendants, files_under, is_running, partial_files, wait_until};

/// Each of its files would take minutes, until the test lifts the brake.
fn slow_site(sandbox: &Sandbox) -> Site {
    let video = clip(sandbox, 6_000_000);
    let site = Site::with(&[("a.mp4", &video), ("b.mp4", &video)]);
    site.state().pause = Duration::from_millis(400);
    site
}

fn begun_downloads(sandbox: &Sandbox) -> usize {
    let is_begun = |file: &&PathBuf| {
        file.extension() == Some("part".as_ref()) && file.metadata().is_ok_and(|m| m.len() > 10_000)
    };
    files_under(&sandbox.path("cache"))
        .iter()
        .filter(is_begun)
        .count()
}

/// Gives the call's id, and the programs that it started.
fn begin_slow_call(sandbox: &Sandbox, client: &mut Client, url: String) -> (u64, Vec<u32>) {
    let (earlier, count) = (descendants(client.server.id()), begun_downloads(sandbox));
    let id = client.begin_call("video_scenes", json!({"video": url, "budget": 0}));
    wait_until("bytes arrive", || begun_downloads(sandbox) > count);
    let mut programs = descendants(client.server.id());
    programs.retain(|program| !earlier.contains(program));
    assert!(!programs.is_empty());
    (id, programs)
}

fn have_ended(programs: &[u32]) -> bool {
    !programs.iter().any(|&program| is_running(program))
}

#[test]
fn a_cancelled_call_ends_its_programs_keeps_its_work_and_leaves_the_other_call_alone() {
    let sandbox = sandbox();
    let site = slow_site(&sandbox);
    let mut client = Client::start_as(&sandbox, "--allow-private-urls", CURRENT, Value::Null);
    let (cancelled, its_programs) = begin_slow_call(&sandbox, &mut client, site.url("a.mp4"));
    let (other, other_programs) = begin_slow_call(&sandbox, &mut client, site.url("b.mp4"));
    client.notify("notifications/cancelled", json!({"requestId": cancelled}));
    wait_until("its programs end", || have_ended(&its_programs));

    site.state().pause = Duration::ZERO;
    client.call("video_scenes", json!({"video": site.url("a.mp4")}));
    assert!(site.offsets("a.mp4").iter().any(|&offset| offset > 10_000));
    assert!(other_programs.iter().any(|&program| is_running(program)));

    let reports = |client: &Client| {
        let all = client.notifications.iter().map(|one| one["params"].clone());
        Vec::from_iter(all.filter(|params| params["progressToken"] == other))
    };
    let is_download = |report: &Value| report["message"].as_str().unwrap().contains("download");
    while reports(&client).iter().filter(|r| is_download(r)).count() < 2 {
        client.receive();
    }
    let numbers = reports(&client).into_iter().map(|r| r["progress"].as_f64());
    assert!(numbers.is_sorted_by(|a, b| a < b));
}

#[test]
fn closing_stdin_ends_the_server_and_its_programs() {
    let sandbox = sandbox();
    let site = slow_site(&sandbox);
    let mut client = Client::start_as(&sandbox, "--allow-private-urls", EARLIER, Value::Null);
    let (_, programs) = begin_slow_call(&sandbox, &mut client, site.url("a.mp4"));
    client.close_stdin();
    wait_until("the server ends", || !is_running(client.server.id()));
    assert!(client.server.wait().unwrap().success());
    wait_until("its programs end", || have_ended(&programs));
    assert_eq!(partial_files(&sandbox), [""; 0]);
}

#[test]
fn the_budget_pauses_a_call_and_next_resumes_it() {
    let sandbox = sandbox();
    let site = slow_site(&sandbox);
    let mut client = Client::start(&sandbox, "--allow-private-urls");
    let mut reply = client.call(
        "video_frames",
        json!({"video": site.url("a.mp4"), "budget": 0.5}),
    );
    assert!(
        reply
            .after("incomplete (budget), next")
            .contains(r#""budget":0.5"#)
    );
    site.state().pause = Duration::ZERO;
    while reply.images().is_empty() {
        reply = client.follow(&reply, "next");
    }
}

/// Resident KiB, open descriptors and threads.
fn footprint(client: &Client) -> [usize; 3] {
    let folder = format!("/proc/{}", client.server.id());
    let status = fs::read_to_string(format!("{folder}/status")).unwrap();
    let (_, rest) = status.split_once("RssAnon:").unwrap();
    let count = |name| fs::read_dir(format!("{folder}/{name}")).unwrap().count();
    let resident = rest.split_whitespace().next().unwrap().parse().unwrap();
    [resident, count("fd"), count("task")]
}

#[test]
fn a_thousand_calls_leave_nothing_behind_and_hold_no_cache_entry() {
    const AT_ONCE: usize = 8;
    /// Room for the ledgers, which grow. Keeping each image that was sent would exceed it.
    const MAX_GROWTH_KIB: usize = 6 << 10;
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox, "--root root");
    let call_of = |round: usize, id: String| match round % 5 {
        0 => ("video_frames", json!({"video": "v.mp4", "id": id})),
        1 => ("video_review", json!({"action": "replay", "id": id})),
        2 => ("video_scenes", json!({"video": "v.mp4", "id": id})),
        3 => (
            "video_find",
            json!({"video": "v.mp4", "query": "port", "id": id}),
        ),
        _ => ("video_review", json!({"action": "stop", "id": id})),
    };
    let mut play = |rounds: std::ops::Range<usize>| {
        for round in rounds {
            let calls = (0..AT_ONCE).map(|nth| call_of(round, format!("{nth}.json")));
            let ids = Vec::from_iter(calls.map(|(tool, given)| client.begin_call(tool, given)));
            ids.into_iter().for_each(|id| drop(client.reply(id)));
        }
        footprint(&client)
    };
    let [warm, late] = [play(0..25), play(25..125)];
    assert!(late[0] < warm[0] + MAX_GROWTH_KIB, "{warm:?} {late:?}");
    assert!(late[1] <= warm[1], "{warm:?} {late:?}");
    // How many threads a burst starts depends on the load, but idle ones end.
    wait_until("its threads end", || footprint(&client)[2] < AT_ONCE);

    let cleaned = sandbox.json("videoarm-clean --json");
    assert_eq!(cleaned["warnings"], json!([]), "{cleaned}");
    assert_eq!(
        files_under(&sandbox.path("cache/media")),
        Vec::<PathBuf>::new()
    );
    client.call("video_frames", json!({"video": "v.mp4", "id": "0.json"}));
}

//! A link whose file has changed gives the new file, and one that has not costs no download.

use std::fs;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::json;
use tiny_http::Response;

use super::site::Site;
use super::{bytes_at, clip, sandbox};
use crate::support::quoted;
use crate::support::server::{Server, header};

#[test]
fn a_changed_file_is_fetched_anew_and_an_unreachable_one_is_served_from_the_cache() {
    let sandbox = sandbox();
    let mut video = clip(&sandbox, 200_000);
    let page = br#"<title>Talk</title><video src="v.mp4"></video>"#;
    let site = Site::with(&[("v.mp4", &video), ("page.html", page)]);
    let moved = site.url("v.mp4");
    let redirect = Server::start(move |request| {
        let _client_left =
            request.respond(Response::empty(302).with_header(header("Location", &moved)));
    });
    for url in [
        site.url("v.mp4"),
        site.url("page.html"),
        redirect.url("latest"),
    ] {
        let line = format!("videoarm-download {url}");
        let old = sandbox.json(&line);
        let again = sandbox.json(&line);
        assert_eq!(
            (&again["cached"], &again["warnings"]),
            (&json!(true), &json!([])),
            "{url}"
        );

        // The length and the start stay, and this server sends no validators.
        *video.last_mut().unwrap() ^= 1;
        site.state().files.insert("v.mp4".into(), video.clone());
        let new = sandbox.json(&line);
        assert!(bytes_at(&new["path"]) == video, "{url}");
        assert!(!fs::exists(old["path"].as_str().unwrap()).unwrap());
    }

    let url = site.url("v.mp4");
    sandbox.ffmpeg("-f lavfi -i testsrc2=s=64x48:r=10:d=3 longer.mp4");
    let longer = fs::read(sandbox.path("longer.mp4")).unwrap();
    site.state().files.insert("v.mp4".into(), longer);
    assert_eq!(
        sandbox.json(&format!("videoarm-info {url}"))["total_frames"],
        30
    );

    site.state().refusals.insert("v.mp4".into(), 503);
    sandbox.error(&format!("videoarm-info {url} --refresh"), "network");
    let offline = sandbox.json(&format!("videoarm-info {url}"));
    assert_eq!(offline["total_frames"], 30);
    assert!(
        offline["warnings"].to_string().contains("cached copy"),
        "{offline}"
    );
}

#[test]
fn a_change_in_the_middle_is_seen_by_its_validator() {
    let sandbox = sandbox();
    let dates = [
        "Mon, 01 Jan 2024 00:00:00 GMT",
        "Tue, 02 Jan 2024 00:00:00 GMT",
    ];
    for (name, values) in [("Last-Modified", dates), ("ETag", ["\"a\"", "\"b\""])] {
        let state = Arc::new(Mutex::new((clip(&sandbox, 300_000), values[0])));
        let served = Arc::clone(&state);
        let server = Server::start(move |request| {
            let (video, value) = served.lock().unwrap().clone();
            let response = Response::from_data(video).with_header(header(name, value));
            let _client_left =
                request.respond(response.with_header(header("Content-Type", "video/mp4")));
        });
        let line = format!("videoarm-download {}", server.url("v.mp4"));
        sandbox.json(&line);
        assert_eq!(sandbox.json(&line)["cached"], true);
        state.lock().unwrap().0[150_000] ^= 1;
        state.lock().unwrap().1 = values[1];
        let path = sandbox.json(&line)["path"].take();
        assert!(bytes_at(&path) == state.lock().unwrap().0, "{name}");
    }
}

#[test]
fn a_server_whose_bytes_differ_on_every_request_is_not_fetched_for_ever() {
    let sandbox = sandbox();
    let (video, count) = (clip(&sandbox, 0), AtomicU32::new(0));
    let server = Server::start(move |request| {
        let stamp = count.fetch_add(1, Ordering::Relaxed).to_be_bytes();
        let stamped = [&video[..], b"\0\0\0\x0cfree", &stamp].concat();
        let response =
            Response::from_data(stamped).with_header(header("Content-Type", "video/mp4"));
        let _client_left = request.respond(response);
    });
    let line = format!("videoarm-download {}", server.url("v.mp4"));
    sandbox.json(&line);
    let again = sandbox.json(&line);
    assert!(
        again["cached"] == true && again["warnings"].to_string().contains("--refresh"),
        "{again}"
    );
}

#[test]
fn refresh_fetches_once_however_often_it_is_paused() {
    let sandbox = sandbox();
    let mut video = clip(&sandbox, 3_000_000);
    let site = Site::with(&[("v.mp4", &video)]);
    let url = site.url("v.mp4");
    sandbox.json(&format!("videoarm-download {url}"));
    video[1_500_000] ^= 1;
    site.state().files.insert("v.mp4".into(), video.clone());
    site.state().pause = Duration::from_millis(100);
    let paused = sandbox.json(&format!("videoarm-download {url} --refresh --budget 0.1"));
    let next = paused["next"].as_str().unwrap();
    assert!(!next.contains("--refresh"), "{next}");
    site.state().pause = Duration::ZERO;
    assert!(bytes_at(&sandbox.follow(next).pop().unwrap()["path"]) == video);

    video[1_500_000] ^= 1;
    site.state().files.insert("v.mp4".into(), video.clone());
    sandbox.json(&format!("videoarm-find {url} word --in chapters --refresh"));
    assert!(bytes_at(&sandbox.json(&format!("videoarm-download {url}"))["path"]) == video);
}

#[test]
fn evidence_from_the_old_file_is_not_taken_for_the_new_one() {
    let sandbox = sandbox();
    let site = Site::with(&[("v.mp4", &clip(&sandbox, 0))]);
    let memory = quoted(&sandbox.path("t.json"));
    let line = format!("videoarm-scenes {} --memory {memory}", site.url("v.mp4"));
    sandbox.json(&line);
    sandbox.json(&line);
    sandbox.ffmpeg("-f lavfi -i smptebars=s=64x48:r=10:d=2 other.mp4");
    let other = fs::read(sandbox.path("other.mp4")).unwrap();
    site.state().files.insert("v.mp4".into(), other);
    sandbox.json(&line);
    let ledger = fs::read_to_string(sandbox.path("t.ledger.jsonl")).unwrap();
    let rows = ledger
        .lines()
        .map(|row| serde_json::from_str::<serde_json::Value>(row).unwrap());
    let videos = Vec::from_iter(
        rows.filter(|row| row["tool"].is_string())
            .map(|row| row["video"].clone()),
    );
    assert!(
        videos[0] == videos[1] && videos[1] != videos[2],
        "{videos:?}"
    );
}

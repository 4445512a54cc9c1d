//! Each way that a download fails has its own code, and a hint that says what to do.

use std::io;

use tiny_http::Response;

use super::site::Site;
use super::{clip, sandbox};
use crate::support::server::{Server, header};
use crate::upkeep::harm::files_under;

#[test]
fn what_a_site_refuses_is_named() {
    let live = "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXT-X-MEDIA-SEQUENCE:7\n#EXTINF:2,\n7.ts\n";
    let site = Site::with(&[
        ("live.m3u8", live.as_bytes()),
        ("text.html", b"<p>No video here</p>"),
        ("login.mp4", b"<!DOCTYPE html><p>Please log in</p>"),
    ]);
    site.state().refusals.insert("private.mp4".into(), 403);
    let sandbox = sandbox();
    for (name, code) in [
        ("private.mp4?token=s3cret.x", "forbidden"),
        ("gone.mp4", "not_found"),
        ("live.m3u8", "live_stream"),
        ("text.html", "unsupported_url"),
        ("login.mp4", "unsupported_url"),
    ] {
        let error = sandbox.error(&format!("videoarm-download {}", site.url(name)), code);
        assert!(!error.to_string().contains("s3cret"), "{error}");
    }
}

#[test]
fn wrong_usage_is_refused_before_any_request() {
    let (sandbox, site) = (sandbox(), Site::with(&[]));
    let url = site.url("v.mp4");
    sandbox.error("videoarm-download clip.mp4", "usage");
    sandbox.error(
        "videoarm-download ftp://127.0.0.1/clip.mp4",
        "unsupported_url",
    );
    sandbox.error(
        &format!("videoarm-download {url} --cookies none.txt"),
        "not_found",
    );
    sandbox.error(
        &format!("videoarm-download {url} -- --no-such-flag"),
        "usage",
    );
    let sandbox = sandbox.with("VIDEOARM_YT_DLP", "no-such-program");
    let error = sandbox.error(&format!("videoarm-download {url}"), "program_missing");
    assert!(error["hint"].as_str().unwrap().contains("install"));
    assert_eq!(site.state().requests, []);
}

#[cfg(unix)]
#[test]
fn an_old_yt_dlp_and_a_missing_runtime_say_what_to_install() {
    let site = Site::with(&[]);
    let no_runtime = "WARNING: [youtube] No supported JavaScript runtime could be found.";
    for (version, warning, code, advice) in [
        ("2023.03.04", "", "program_outdated", "yt-dlp"),
        ("2999.01.01", no_runtime, "js_runtime_missing", "Node.js 22"),
    ] {
        let sandbox = sandbox();
        let body = format!(
            "[ \"$2\" = --version ] && echo {version} && exit\n\
             printf '{warning}\\nERROR: [youtube] x: Requested format is not available' >&2; exit 1"
        );
        let failing = sandbox.script("yt-dlp", &body);
        let sandbox = sandbox.with("VIDEOARM_YT_DLP", failing);
        let error = sandbox.error(&format!("videoarm-download {}", site.url("v")), code);
        assert!(error["hint"].as_str().unwrap().contains(advice), "{error}");
    }
}

#[test]
fn a_download_over_the_limit_stops_and_leaves_nothing() {
    let sandbox = sandbox().with("VIDEOARM_MAX_DOWNLOAD_SIZE", "200k");
    let stated = Site::with(&[("v.mp4", &clip(&sandbox, 300_000))]);
    let endless = Server::start(|request| {
        let headers = vec![header("Content-Type", "video/mp4")];
        let response = Response::new(200.into(), headers, io::repeat(0), None, None);
        let _client_left = request.respond(response);
    });
    for url in [stated.url("v.mp4"), endless.url("v.mp4")] {
        let error = sandbox.error(&format!("videoarm-download {url}"), "limit_exceeded");
        assert!(error["message"].as_str().unwrap().contains("200.0 KiB"));
    }
    let kept = files_under(&sandbox.path("cache"));
    assert!(
        kept.iter()
            .all(|file| file.metadata().unwrap().len() < 2000),
        "{kept:?}"
    );
}

//! What a download brings, and what the cache spares the next command.

use std::fs;

use serde_json::json;

use super::site::Site;
use super::{bytes_at, clip, sandbox};
use crate::support::quoted;

const CAPTIONS: &[u8] = b"WEBVTT\n\n00:00.000 --> 00:01.500\nGuten Tag\n";
const TWO_VIDEOS: &[u8] = br#"<title>../A talk: 100% "live"</title>
<video src="first.mp4"><track kind="captions" srclang="de" src="de.vtt"></video>
<video src="second.mp4"></video>"#;

#[test]
fn a_page_gives_its_first_video_and_captions_and_then_needs_no_network() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 0);
    let site = Site::with(&[
        ("page.html", TWO_VIDEOS),
        ("first.mp4", &video),
        ("second.mp4", &video),
        ("de.vtt", CAPTIONS),
    ]);
    let url = site.url("page.html");
    let first = sandbox.json(&format!("videoarm-download {url}"));
    assert_eq!(bytes_at(&first["path"]), video);
    assert_eq!(first["cached"], false);
    assert!(first["warnings"][0].as_str().unwrap().contains("-I 2"));
    assert!(
        first["title"]
            .as_str()
            .unwrap()
            .starts_with("../A talk: 100% \"live\"")
    );
    assert!((first["duration"].as_f64().unwrap() - 2.0).abs() < 0.1);
    assert_eq!(bytes_at(&first["subtitles"][0]["path"]), CAPTIONS);
    assert_eq!(first["subtitles"][0]["language"], "de");
    assert_eq!(first["subtitles"][0]["machine_made"], false);
    assert_eq!(
        (site.offsets("page").len(), site.offsets("second").len()),
        (1, 0)
    );

    let sandbox = sandbox.with("VIDEOARM_YT_DLP", "no-such-program");
    let again = sandbox.json(&format!("videoarm-download --video {url} --max-height 360"));
    assert_eq!(
        (&again["cached"], &again["path"]),
        (&json!(true), &first["path"])
    );
    assert_eq!(
        sandbox.json(&format!("videoarm-info {url}"))["total_frames"],
        20
    );

    let export = format!("videoarm-download {url} --output-dir 'my videos'");
    let exported = sandbox.json(&export);
    let path = std::path::PathBuf::from(exported["path"].as_str().unwrap());
    assert!(path.parent().unwrap().ends_with("my videos"));
    assert_eq!(fs::read(path.with_extension("de.vtt")).unwrap(), CAPTIONS);
    assert_eq!(sandbox.json(&export), exported);

    fs::remove_file(&path).unwrap();
    fs::write(&path, "the user's own").unwrap();
    assert_eq!(bytes_at(&sandbox.json(&export)["path"]), video);
    assert_eq!(fs::read(&path).unwrap(), b"the user's own");
}

#[test]
fn a_site_gives_title_duration_and_chapters() {
    let sandbox = sandbox();
    let site = Site::with(&[("v.mp4", &clip(&sandbox, 0))]);
    let part = |name, start, end| json!({"@type": "Clip", "name": name, "startOffset": start, "endOffset": end});
    let facts = json!({
        "@context": "https://schema.org", "@type": "VideoObject", "name": "日本語の講演",
        "duration": "PT2S", "contentUrl": site.url("v.mp4"),
        "hasPart": [part("Intro", 0, 1), part("Demo", 1, 2)],
    });
    let page = format!(r#"<script type="application/ld+json">{facts}</script>"#);
    site.state().files.insert("page.html".into(), page.into());

    let reply = sandbox.json(&format!("videoarm-download {}", site.url("page.html")));
    assert_eq!(
        (&reply["title"], &reply["duration"]),
        (&json!("日本語の講演"), &json!(2.0))
    );
    let demo = json!({"start_time": 1.0, "end_time": 2.0, "title": "Demo"});
    assert_eq!(reply["chapters"][1], demo);
}

#[test]
fn captions_that_fail_leave_the_video_and_a_warning() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 0);
    let site = Site::with(&[("page.html", TWO_VIDEOS), ("first.mp4", &video)]);
    site.state().refusals.insert("de.vtt".into(), 429);
    let reply = sandbox.json(&format!("videoarm-download {}", site.url("page.html")));
    assert_eq!(
        (bytes_at(&reply["path"]), &reply["subtitles"]),
        (video, &json!([]))
    );
    assert!(
        reply["warnings"].to_string().contains("Error 429"),
        "{reply}"
    );
}

#[test]
fn separate_streams_are_chosen_joined_and_never_left_with_a_hole() {
    let sandbox = sandbox();
    fs::create_dir(sandbox.path("dash")).unwrap();
    sandbox.ffmpeg(
        "-f lavfi -i testsrc2=s=256x144:r=10:d=3 -f lavfi -i sine=d=3 -map 0 -map 0 -map 1 \
         -s:v:1 128x72 -c:v libx264 -g 10 -seg_duration 1 dash/stream.mpd",
    );
    let site = Site::of_folder(&sandbox.path("dash"));
    let url = site.url("stream.mpd");
    let info_of = |flags: &str| {
        let reply = sandbox.json(&format!("videoarm-download {url} {flags}"));
        let path = quoted(reply["path"].as_str().unwrap().as_ref());
        sandbox.json(&format!("videoarm-info {path}"))
    };

    let audio = info_of("--audio-only");
    assert_eq!(
        (&audio["has_video"], &audio["has_audio"]),
        (&json!(false), &json!(true))
    );
    assert_eq!(
        site.offsets("stream0").len() + site.offsets("stream1").len(),
        0
    );

    site.state()
        .refusals
        .insert("chunk-stream1-00002.m4s".into(), 404);
    let holed = sandbox.run(&format!("videoarm-download {url} --max-height 100"));
    assert_eq!(holed.status.code(), Some(1));
    site.state().refusals.clear();
    let small = info_of("--max-height 100");
    assert_eq!(
        (&small["height"], &small["has_audio"]),
        (&json!(72), &json!(true))
    );
    assert_eq!(small["total_frames"], 30);
    assert_eq!(sandbox.json(&format!("videoarm-info {url}"))["height"], 72);
}

#[test]
fn a_damaged_file_is_fetched_again_and_two_commands_fetch_it_once() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 0);
    let site = Site::with(&[("v.mp4", &video)]);
    let line = format!("videoarm-download {}", site.url("v.mp4"));
    let first = sandbox.json(&format!("{line} --audio-only"));
    let requests_of_one = site.offsets("v.mp4").len();
    assert_eq!(sandbox.json(&line)["cached"], true);
    site.state().requests.clear();

    fs::write(first["path"].as_str().unwrap(), &video[..video.len() / 2]).unwrap();
    let replies = std::thread::scope(|scope| {
        [(); 2]
            .map(|()| scope.spawn(|| sandbox.json(&line)))
            .map(|run| run.join().unwrap())
    });
    assert!(
        replies
            .iter()
            .all(|reply| bytes_at(&reply["path"]) == video)
    );
    assert_eq!(site.offsets("v.mp4").len(), requests_of_one);
}

//! A caller reaches only what was opened to it. Every URL here is that of the test's own server.

use std::fs;

use serde_json::{Value, json};

use super::client::{CURRENT, Client, EARLIER};
use super::sandbox;
use crate::download::site::Site;
use crate::upkeep::harm::files_under;

#[test]
fn no_argument_leads_out_of_the_root() {
    let sandbox = sandbox();
    for name in ["v.mp4", "v.srt"] {
        let [from, to] = ["root", "home"].map(|folder| sandbox.path(folder).join(name));
        fs::copy(from, to).unwrap();
    }
    let mut client = Client::start(&sandbox, "--root root");
    client.call("video_scenes", json!({"video": "v.mp4"}));
    let elsewhere = json!({"action": "add scene", "caption": "c", "frame_interval": [0, 1], "video": "~/v.mp4"});
    for (tool, arguments) in [
        ("video_frames", json!({"video": sandbox.path("home/v.mp4")})),
        (
            "video_find",
            json!({"video": "../home/v.mp4", "query": "port"}),
        ),
        (
            "video_transcript",
            json!({"video": "v.mp4", "subtitles": "~/v.srt"}),
        ),
        (
            "video_transcript",
            json!({"video": "v.mp4", "model": sandbox.path("home")}),
        ),
        (
            "video_scenes",
            json!({"video": "v.mp4", "id": "~/task.json"}),
        ),
        (
            "video_scenes",
            json!({"video": "v.mp4", "memory": "~/task.json"}),
        ),
        ("video_find", json!({"video": "v.mp4", "like": "~/v.mp4"})),
        (
            "video_find",
            json!({"video": "v.mp4", "query": "a", "picture_model": sandbox.path("home")}),
        ),
        (
            "video_look",
            json!({"video": "v.mp4", "picture_model": "../home"}),
        ),
        (
            "video_compare",
            json!({"before": "v.mp4", "after": "~/v.mp4"}),
        ),
        (
            "video_compare",
            json!({"before": "~/v.mp4", "after": "v.mp4"}),
        ),
        ("video_memory", elsewhere),
        ("video_clip", json!({"video": "v.mp4", "output": "~/a.gif"})),
        ("video_report", json!({"output": "~/report.html"})),
        ("video_report", json!({"output": ".envrc"})),
    ] {
        client.error(tool, arguments, "not_allowed");
    }
    for withheld in [
        "output_dir",
        "cookies",
        "cookies_from_browser",
        "yt_dlp_args",
        "ffmpeg",
    ] {
        let text = client.error(
            "video_frames",
            json!({"video": "v.mp4", withheld: "x"}),
            "usage",
        );
        assert!(text.contains("takes no argument"), "{text}");
    }
    assert_eq!(files_under(&sandbox.path("home")).len(), 2);
}

#[test]
fn no_file_is_overwritten() {
    let sandbox = sandbox();
    let kept = [
        ("root/notes.md", "mine"),
        ("root/package.json", r#"{"name": "mine"}"#),
    ];
    for (name, text) in kept {
        fs::write(sandbox.path(name), text).unwrap();
    }
    let mut client = Client::start(&sandbox, "--root root");
    let id = sandbox.path("root/package.json");
    let begin = json!({"action": "init", "video": "v.mp4", "question": "Why?", "id": id});
    client.error("video_memory", begin, "bad_memory");
    client.error(
        "video_scenes",
        json!({"video": "v.mp4", "id": id}),
        "bad_memory",
    );

    client.call("video_scenes", json!({"video": "v.mp4"}));
    client.error("video_report", json!({"output": "notes.md"}), "not_allowed");
    let mut still = json!({"video": "v.mp4", "at": 1, "output": "still.png", "id": id});
    client.call("video_clip", still.clone());
    image::open(sandbox.path("root/still.png")).unwrap();
    client.error("video_clip", still.clone(), "not_allowed");
    still["force"] = true.into();
    client.error("video_clip", still, "usage");
    let first = client.call("video_report", json!({}));
    fs::write(first.after("report"), "edited").unwrap();
    client.error("video_report", json!({}), "not_allowed");
    for (name, text) in kept.into_iter().chain([(first.after("report"), "edited")]) {
        assert_eq!(fs::read_to_string(sandbox.path(name)).unwrap(), text);
    }
}

#[test]
fn by_default_the_client_s_roots_and_single_personal_files_are_read() {
    let sandbox = sandbox();
    let [at_home, downloaded, in_root] =
        ["home/Documents", "home/Downloads", "my films"].map(|name| {
            fs::create_dir(sandbox.path(name)).unwrap();
            fs::copy(sandbox.path("root/v.mp4"), sandbox.path(name).join("v.mp4")).unwrap();
            json!({"video": sandbox.path(name).join("v.mp4")})
        });
    let uri = url::Url::from_directory_path(sandbox.path("my films")).unwrap();
    for revision in [CURRENT, EARLIER] {
        let mut client = Client::start_as(&sandbox, "", revision, json!({}));
        // Cursor sends a bare path.
        for root in [json!(uri.as_str()), json!(sandbox.path("my films"))] {
            client.roots = json!({"roots": [{"uri": root}]});
            client.call("video_scenes", in_root.clone());
            client.call("video_scenes", downloaded.clone());
            client.error("video_scenes", at_home.clone(), "not_allowed");
        }
        let unknown_method = json!({"error": {"code": -32601, "message": "Method not found"}});
        for none in [
            json!({"roots": []}),
            json!({"roots": "unreadable"}),
            unknown_method,
        ] {
            client.roots = none;
            client.call("video_scenes", downloaded.clone());
            client.error("video_scenes", in_root.clone(), "not_allowed");
            client.error("video_scenes", at_home.clone(), "not_allowed");
        }
    }
    let mut client = Client::start_as(&sandbox, "", CURRENT, Value::Null);
    for folder in ["~/", "~/Downloads"] {
        client.error(
            "video_find",
            json!({"video": folder, "query": "port"}),
            "not_allowed",
        );
    }
    let guess = client.error(
        "video_scenes",
        json!({"video": "~/Downloads/w.mp4"}),
        "not_found",
    );
    assert!(!guess.contains("v.mp4"), "{guess}");

    let roots = std::env::join_paths([sandbox.path("my films"), "~/Documents".into()]);
    let sandbox = sandbox.with("VIDEOARM_ROOTS", roots.unwrap());
    let mut client = Client::start(&sandbox, "");
    client.call("video_scenes", in_root);
    client.call("video_scenes", at_home);
    client.error("video_scenes", downloaded, "not_allowed");
}

#[test]
fn a_report_draws_no_frame_of_a_task_s_video_that_is_out_of_reach() {
    let sandbox = sandbox();
    fs::copy(sandbox.path("root/v.mp4"), sandbox.path("home/v.mp4")).unwrap();
    let mut client = Client::start(&sandbox, "--root root");
    for (folder, is_refused) in [("root", false), ("home", true)] {
        let memory = format!("--memory root/{folder}.json");
        sandbox.json(&format!(
            "videoarm-extract-frames {folder}/v.mp4 --frames 1,2 {memory}"
        ));
        sandbox.json(&format!(
            "videoarm-memory add scene --caption 'See frame 2' --evidence ev-1 {memory}"
        ));
        let id = sandbox.path(&format!("root/{folder}.json"));
        let reply = client.call(
            "video_report",
            json!({"id": id, "output": format!("{folder}.md")}),
        );
        assert_eq!(
            reply.text().contains("may read"),
            is_refused,
            "{}",
            reply.text()
        );
        let images = files_under(&sandbox.path(&format!("root/{folder}.assets")));
        assert_eq!(images.len(), 2 - usize::from(is_refused));
    }
}

#[test]
fn the_user_s_logins_and_downloads_serve_a_caller_only_with_the_flag() {
    let sandbox = sandbox();
    let site = Site::of_folder(&sandbox.path("root"));
    site.state().required_header = Some(("Cookie", "session=open"));
    let jar = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\topen\n";
    fs::write(sandbox.path("jar.txt"), jar).unwrap();
    fs::write(sandbox.path("settings/yt-dlp/config"), "--cookies jar.txt").unwrap();
    let cached = sandbox.json(&format!("videoarm-download {}", site.url("v.mp4")));

    let mut client = Client::start(&sandbox, "--allow-private-urls --root .");
    let text = client.error(
        "video_scenes",
        json!({"video": site.url("v.mp4")}),
        "login_required",
    );
    assert!(text.contains("--allow-cookies"), "{text}");
    client.error(
        "video_scenes",
        json!({"video": cached["path"]}),
        "not_allowed",
    );

    let mut client = Client::start(&sandbox, "--allow-private-urls --allow-cookies");
    client.call("video_scenes", json!({"video": site.url("v.mp4?id=2")}));
}

#[test]
fn no_reply_prints_a_url_s_secrets_and_what_it_offers_still_runs() {
    let sandbox = sandbox();
    let site = Site::of_folder(&sandbox.path("root"));
    site.state().required_header = Some(("Authorization", "Basic bWU6czNjcmV0"));
    let url = site.url("v.mp4?sig=s3cret").replace("//", "//me:s3cret@");
    let mut client = Client::start(&sandbox, "--allow-private-urls");
    let begun = client.call(
        "video_memory",
        json!({"action": "init", "video": url, "question": "Why?"}),
    );
    assert!(!begun.text().contains("s3cret"), "{}", begun.text());
    let shown = client.follow(&begun, "next_action");
    assert!(
        !shown.images().is_empty() && !shown.text().contains("warning"),
        "{}",
        shown.text()
    );
}

#[test]
fn a_loopback_url_gets_no_request_unless_the_flag_allows_it() {
    let sandbox = sandbox();
    let site = Site::of_folder(&sandbox.path("root"));
    let url = site.url("v.mp4");
    let mut client = Client::start(&sandbox, "");
    for url in [url.clone(), url.replace("127.0.0.1", "localhost")] {
        let text = client.error("video_frames", json!({"video": url}), "not_allowed");
        assert!(text.contains("--allow-private-urls"), "{text}");
    }
    assert_eq!(site.state().requests, []);

    let mut client = Client::start(&sandbox, "--allow-private-urls");
    assert_eq!(
        client
            .call("video_frames", json!({"video": url}))
            .images()
            .len(),
        1
    );
}

#[cfg(unix)]
#[test]
fn a_folder_is_searched_and_its_links_do_not_lead_out() {
    use std::os::unix::fs::symlink;
    let sandbox = sandbox();
    fs::copy(sandbox.path("root/v.mp4"), sandbox.path("home/v.mp4")).unwrap();
    fs::copy(sandbox.path("root/v.mp4"), sandbox.path("root/w.mp4")).unwrap();
    let captions = "1\n00:00:01,000 --> 00:00:03,000\nThe private port\n";
    fs::write(sandbox.path("home/v.srt"), captions).unwrap();
    for (link, target) in [("out", ""), ("x.mp4", "v.mp4"), ("w.srt", "v.srt")] {
        symlink(
            sandbox.path("home").join(target),
            sandbox.path("root").join(link),
        )
        .unwrap();
    }
    let mut client = Client::start(&sandbox, "--root root");
    let reply = client.call(
        "video_find",
        json!({"video": ".", "query": "port", "grid": true}),
    );
    let text = reply.text();
    assert!(
        text.contains("[1] v.mp4 0:01-0:03") && !text.contains("private"),
        "{text}"
    );
    for name in ["out", "x.mp4", "w.mp4"] {
        assert!(
            text.contains(&format!("-- skipped {name} (not_allowed)")),
            "{text}"
        );
    }
    assert_eq!(reply.images().len(), 1);

    // A shell's words may be files, and a tool's query never is.
    let query = json!([sandbox.path("home/v.mp4"), "port"]);
    let reply = client.call("video_find", json!({"video": "v.mp4", "query": query}));
    assert!(!reply.text().contains("private"), "{}", reply.text());
    client.error(
        "video_find",
        json!({"video": "out", "query": "port"}),
        "not_allowed",
    );
    let listed = json!({"video": "v.mp4", "query": "port", "videos_from": "v.srt"});
    client.error("video_find", listed, "usage");
}

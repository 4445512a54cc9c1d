//! The report, in a real Chromium.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::Response;

use super::{Desk, assert_says};
use crate::support::quoted;
use crate::support::server::{Server, header};

const MARKUP: &str = "</p><script>alert(1)</script><img src=/stolen> & \"so\" <!--";

/// Loads the report twice, light and wide then dark and narrow, and writes what it finds.
const PROBE: &str = r#"<!doctype html>
<iframe src="/report" style="width:1200px;color-scheme:light"></iframe>
<iframe src="/report" style="width:340px;color-scheme:dark"></iframe>
<script>onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => {
    const all = selector => [...page.querySelectorAll(selector)];
    const folded = all("details").filter(details => !details.open).length;
    all("details").forEach(details => details.open = true);
    return {
      folded,
      background: Number(getComputedStyle(page.body).backgroundColor.match(/\d+/)[0]),
      overflow: page.documentElement.scrollWidth - page.documentElement.clientWidth,
      scripts: all("script").length,
      images: all("img").map(image => image.naturalWidth > 0),
      beside: all(".illustrated").map(card => card.lastChild.offsetLeft > card.firstChild.offsetLeft),
      texts: all("h1, .options li, .answer, #findings .said, #journal .said, .tag").map(e => e.textContent),
      verdict: page.querySelector('#answer .badge').textContent,
      marks: all(".track").map(track => track.querySelectorAll("i").length),
      times: all(".answer a, article a.time").map(link => link.href),
      dangling: all("a[href^='#']").filter(link => !page.getElementById(link.hash.slice(1))).length,
    };
  });
  document.body.textContent = "FOUND" + encodeURIComponent(JSON.stringify(found)) + "FOUND";
}</script>"#;

fn browser() -> PathBuf {
    let folders: Vec<_> = std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect();
    // On Ubuntu, only Chrome's own package may start the browser's sandbox.
    let names = ["google-chrome", "chromium", "chromium-browser"].iter();
    let on_path = names.flat_map(|name| folders.iter().map(move |folder| folder.join(name)));
    let elsewhere = [
        "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
        r"C:\Program Files\Google\Chrome\Application\chrome.exe",
    ];
    let found = (on_path.chain(elsewhere.map(PathBuf::from))).find(|path| path.is_file());
    found.expect("this test needs Chromium or Chrome; scripts/test installs it")
}

/// What the probe finds, and every path that the browser asked for.
fn look(desk: &Desk, report: String) -> (Value, Vec<String>) {
    let asked = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&asked);
    let server = Server::start(move |request| {
        log.lock().unwrap().push(request.url().to_owned());
        let page = if request.url() == "/report" {
            &report
        } else {
            PROBE
        };
        let response = Response::from_string(page).with_header(header("Content-Type", "text/html"));
        let _browser_left = request.respond(response);
    });
    // Chromium refuses to start its sandbox as root.
    let is_root = cfg!(unix) && desk.text("id -u").trim() == "0";
    let dom = desk.text(&format!(
        "{} --headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
         --disable-component-update --disable-sync --no-proxy-server --user-data-dir={} {} --dump-dom {}",
        quoted(&browser()),
        quoted(&desk.path("browser")),
        if is_root { "--no-sandbox" } else { "" },
        server.url("probe")
    ));
    let mut pieces = dom.split("FOUND").nth(1).unwrap().split('%');
    let mut json = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        json.push(u8::from_str_radix(&piece[..2], 16).unwrap());
        json.extend(piece[2..].bytes());
    }
    let asked = asked.lock().unwrap().clone();
    (serde_json::from_slice(&json).expect(&dom), asked)
}

#[test]
fn the_page_stands_alone_fits_a_phone_and_keeps_text_as_text() {
    let desk = Desk::bare();
    let site = Server::of_folder(desk.path(""));
    let (url, text) = (site.url("clip.mp4"), format!("'{MARKUP}'"));
    let long_word = "w".repeat(300);
    desk.json(&format!(
        "videoarm-memory init {url} --question {text} --option {text}"
    ));
    desk.write(
        "clip.srt",
        "1\n00:00:12,000 --> 00:00:14,000\nso it is 1 < 2\n",
    );
    desk.go_on(&desk.json(&format!(
        "videoarm-extract-frames {url} --frames 30,90 --review"
    )));
    desk.json(&format!("videoarm-extract-frames {url} --frames 150"));
    desk.json(&format!("videoarm-audio {url} --subtitles clip.srt"));
    desk.json(&format!(
        "videoarm-memory add scene --evidence ev-1 --caption {text} --tag {text}"
    ));
    desk.json("videoarm-memory add audio --evidence ev-3 --text '1 < 2'");
    desk.json(&format!(
        "videoarm-memory note --type risk --text {long_word}"
    ));
    desk.json(&format!(
        "videoarm-memory answer --answer {text}' at 0:07, not 9:59' --confidence 0.9 --evidence ev-1,ev-3"
    ));
    let path = desk.json("videoarm-report --output page.html")["path"].clone();

    let (found, asked) = look(&desk, desk.read(path.as_str().unwrap()));
    let expected = ["/probe", "/report", "/favicon.ico"];
    assert!(
        asked.iter().all(|path| expected.contains(&path.as_str())),
        "{asked:?}"
    );
    for (view, is_wide) in [(&found[0], true), (&found[1], false)] {
        assert_eq!(view["background"].as_u64().unwrap() > 128, is_wide);
        assert_eq!(view["beside"], json!([is_wide]));
        assert_eq!(
            [&view["overflow"], &view["scripts"], &view["dangling"]],
            [0; 3],
            "{view}"
        );
        assert_eq!(view["folded"], 3);
        assert_eq!(view["images"], json!([true, true]));
        assert_eq!(
            view["texts"],
            json!([
                MARKUP,
                MARKUP,
                format!("{MARKUP} at 0:07, not 9:59"),
                MARKUP,
                MARKUP,
                "1 < 2",
                long_word
            ])
        );
        assert_eq!(view["verdict"], "Evidence holds");
        assert_eq!(view["marks"], json!([3, 2, 1, 2]));
        assert_eq!(
            view["times"],
            json!([7, 3, 12].map(|second| format!("{url}#t={second}")))
        );
    }
}

#[test]
fn a_changed_image_is_named_and_not_shown() {
    let desk = Desk::with_task();
    let frames = desk.extract("5");
    desk.json("videoarm-memory answer --answer a --confidence 0.9 --evidence ev-1");
    desk.write(frames["image_path"].as_str().unwrap(), "painted over");
    assert_says(&desk.json("videoarm-report")["path"], "task.report.html");
    let page = desk.read("task.report.html");
    assert!(page.contains("Evidence does not hold") && page.contains("image has changed"));
    assert!(!page.contains("<img"));
}

#[test]
fn a_finding_that_states_only_frames_gets_its_true_times() {
    let desk = Desk::bare();
    let scene = json!({"frame_interval": [50, 120], "caption": "Slides"});
    let memory =
        json!({"video_path": "clip.mp4", "metadata": {"fps": 25}, "scene_snapshots": [scene]});
    desk.write("task.json", memory.to_string());
    desk.json("videoarm-report");
    assert!(desk.read("task.report.html").contains("0:05–0:12"));
}

#[test]
fn it_never_replaces_the_task_or_its_video() {
    let desk = Desk::with_task();
    for name in ["task.json", "task.ledger.jsonl", "clip.mp4", "cache"] {
        desk.refuses(&format!("videoarm-report --output {name}"), "usage", "HTML");
    }
}

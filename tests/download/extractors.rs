//! yt-dlp's own extractors for real sites. All their requests go to a proxy on loopback, which
//! answers from a table and passes nothing on.

use std::fs;
use std::io::Read;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::Response;

use super::{bytes_at, clip, sandbox};
use crate::support::Sandbox;
use crate::support::server::{Server, header};

const GERMAN: &str = "Guten Morgen, wir sprechen heute über die neue Datenbank und warum sie nicht schneller geworden ist.";
const VIDEO: &str = "https://cdn.test/video.mp4";
const CAPTIONS: &str = "https://cdn.test/captions.vtt";
const TIKTOK: &str = "https://www.tiktok.com/@ann/video/7000";
const BILIBILI: &str = "https://www.bilibili.com/video/BV1ab411c7de";

/// A part of a request's address or body, and the status and body of its answer.
type Answer = (&'static str, u16, Vec<u8>);

struct Web {
    sandbox: Sandbox,
    /// The first that fits counts. Any other request gets 404.
    answers: Arc<Mutex<Vec<Answer>>>,
    requests: Arc<Mutex<Vec<String>>>,
    _proxy: Server,
}

impl Web {
    /// Also serves [`VIDEO`], of two seconds, and [`CAPTIONS`] in German.
    fn of(mut answers: Vec<Answer>) -> Self {
        let sandbox = sandbox().with("no_proxy", "").with("NO_PROXY", "");
        answers.push(("cdn.test/video", 200, clip(&sandbox, 0)));
        answers.push(ok(
            "cdn.test/captions",
            format!("WEBVTT\n\n00:00.500 --> 00:01.500\n{GERMAN}\n"),
        ));
        let (answers, requests) = (
            Arc::new(Mutex::new(answers)),
            Arc::new(Mutex::new(Vec::new())),
        );
        let (table, log) = (Arc::clone(&answers), Arc::clone(&requests));
        let proxy = Server::start(move |mut request| {
            let mut asked = request.url().to_owned();
            // curl_cffi asks to upgrade the connection, and the body then has no end of its own.
            let length = request.body_length().unwrap_or(0) as u64;
            request
                .as_reader()
                .take(length)
                .read_to_string(&mut asked)
                .unwrap();
            let found = table
                .lock()
                .unwrap()
                .iter()
                .find(|(part, ..)| asked.contains(part))
                .cloned();
            let (_, status, body) = found.unwrap_or(("", 404, Vec::new()));
            log.lock().unwrap().push(asked);
            let response = Response::from_data(body)
                .with_status_code(status)
                .with_chunked_threshold(usize::MAX);
            let _client_left = request
                .respond(response.with_header(header("Content-Type", "text/html; charset=utf-8")));
        });
        let plugins = sandbox.path("settings/yt-dlp/plugins/test/yt_dlp_plugins/extractor");
        fs::create_dir_all(&plugins).unwrap();
        fs::write(
            plugins.join("without_tls.py"),
            include_str!("without_tls.py"),
        )
        .unwrap();
        fs::write(
            sandbox.path("settings/yt-dlp/config"),
            format!("--proxy {}", proxy.url("")),
        )
        .unwrap();
        Self {
            sandbox,
            answers,
            requests,
            _proxy: proxy,
        }
    }

    fn answer(&self, answer: Answer) {
        self.answers.lock().unwrap().insert(0, answer);
    }

    fn was_asked_for(&self, part: &str) -> bool {
        self.requests
            .lock()
            .unwrap()
            .iter()
            .any(|asked| asked.contains(part))
    }

    /// The transcript, its language and whether it is machine-made, none of which needs the video.
    fn speech(&self, url: &str) -> Value {
        let reply = self
            .sandbox
            .json(&format!("videoarm-audio {url} --source subtitles"));
        assert!(!self.was_asked_for("cdn.test/video"));
        json!([
            reply["transcript"],
            reply["language"],
            reply["machine_made"]
        ])
    }
}

fn ok(part: &'static str, body: impl ToString) -> Answer {
    (part, 200, body.to_string().into())
}

#[test]
fn loom_gives_its_captions_in_their_true_language() {
    let facts = json!({"name": "Demo", "video_properties": {"duration": 2}});
    let web = Web::of(vec![
        ok("GetVideoSSR", json!({"data": {"getVideo": facts}})),
        ok(
            "FetchVideoTranscript",
            json!({"data": {"fetchVideoTranscript": {"captions_source_url": CAPTIONS}}}),
        ),
        ok("graphql", "{}"),
        ok("-url", json!({"url": VIDEO})),
    ]);
    let url = format!("https://www.loom.com/share/{}", "a".repeat(32));
    assert_eq!(web.speech(&url), json!([GERMAN, "de", true]));
    assert_eq!(
        web.speech(&format!("{url} --language de")),
        json!([GERMAN, "de", true])
    );
}

#[test]
fn google_drive_gives_its_captions() {
    let facts = json!({
        "mediaMetadata": {"title": "Demo", "duration": "2s"},
        "mediaStreamingData": {"formatStreamingData": {"progressiveTranscodes": [{
            "url": VIDEO, "itag": 18,
            "transcodeMetadata": {"mimeType": "video/mp4", "videoCodecString": "avc1", "audioCodecString": "mp4a"},
        }]}},
        "timedTextDetails": {"timedTextBaseUrl": CAPTIONS},
    });
    let list = r#"<transcript_list><format fmt_code="vtt"/><track lang_code="iw" kind="asr"/></transcript_list>"#;
    let web = Web::of(vec![ok("/playback", facts), ok("type=list", list)]);
    let url = format!(
        "https://drive.google.com/file/d/{}/view --language he",
        "a".repeat(30)
    );
    assert_eq!(web.speech(&url), json!([GERMAN, "he", true]));
}

#[test]
fn panopto_gives_captions_that_name_no_language() {
    let delivery = json!({"Delivery": {
        "SessionName": "Demo", "Duration": 2, "AvailableLanguages": [99],
        "PodcastStreams": [{"StreamUrl": VIDEO, "ViewerMediaFileTypeName": "mp4"}],
    }});
    let captions = json!([{"Time": 0.5, "Duration": 1, "Caption": GERMAN}]);
    let web = Web::of(vec![
        ok("getCaptions", captions),
        ok("DeliveryInfo", delivery),
    ]);
    let url = "https://demo.hosted.panopto.com/Panopto/Pages/Viewer.aspx?id=26b3ae9e-4a48-4dcc-96ba-0befba08a0fb";
    assert_eq!(web.speech(url), json!([GERMAN, "de", false]));
}

fn tiktok_page(detail: Value) -> Answer {
    let data = json!({"__DEFAULT_SCOPE__": {"webapp.video-detail": detail}});
    ok(
        "tiktok.com/@",
        format!(r#"<script id="__UNIVERSAL_DATA_FOR_REHYDRATION__">{data}</script>"#),
    )
}

#[test]
fn tiktok_gives_its_captions_and_never_its_music_for_the_sound() {
    let silent = json!({"UrlKey": "v1_bytevc1_1080p_900", "UrlList": ["https://cdn.test/silent/media-video-hvc1/"]});
    let post = json!({
        "desc": "Demo",
        "video": {
            "duration": 2, "width": 48, "height": 64, "playAddr": VIDEO, "bitrateInfo": [{"PlayAddr": silent}],
            "subtitleInfos": [{"Url": CAPTIONS, "LanguageCodeName": "deu-DE", "Format": "webvtt"}],
        },
        "music": {"playUrl": "https://cdn.test/music"},
    });
    let web = Web::of(vec![
        tiktok_page(json!({"statusCode": 0, "itemInfo": {"itemStruct": post}})),
        ok("cdn.test/music", "music"),
        ok("cdn.test/silent", "pictures"),
    ]);
    assert_eq!(web.speech(TIKTOK), json!([GERMAN, "de", true]));
    for flags in ["--audio-only", ""] {
        let reply = web
            .sandbox
            .json(&format!("videoarm-download {TIKTOK} {flags}"));
        assert_eq!(bytes_at(&reply["path"]), clip(&web.sandbox, 0));
    }
    assert!(!web.was_asked_for("music"));
}

fn bilibili(is_for_supporters: bool) -> Web {
    let state = json!({"videoData": {
        "bvid": "BV1ab411c7de", "title": "Demo", "aid": 1, "cid": 2, "is_upower_exclusive": is_for_supporters,
    }});
    let keys = json!({"img_url": format!("/{}.png", "a".repeat(32)), "sub_url": format!("/{}.png", "b".repeat(32))});
    let track = |key, url| json!({"lan": key, "subtitle_url": url});
    let tracks = [
        track("ai-en", "https://cdn.test/en.json"),
        track("ai-zh", "https://cdn.test/zh.json"),
    ];
    let line = |text| json!({"body": [{"from": 0.5, "to": 1.5, "content": text}]});
    Web::of(vec![
        ok(
            "bilibili.com/video",
            format!("<script>window.__INITIAL_STATE__={state};</script>"),
        ),
        ok("/nav", json!({"data": {"wbi_img": keys}})),
        bilibili_streams(if is_for_supporters { 600 } else { 2 }, is_for_supporters),
        ok(
            "/wbi/v2",
            json!({"data": {"subtitle": {"subtitles": tracks}}}),
        ),
        ok("en.json", line("Hello")),
        ok("zh.json", line("大家好")),
    ])
}

fn bilibili_streams(seconds: u32, is_preview: bool) -> Answer {
    let streams = json!({
        "timelength": seconds * 1000, "accept_description": [if is_preview { "试看" } else { "高清" }],
        "dash": {"video": [{"id": 16, "baseUrl": VIDEO, "mimeType": "video/mp4", "codecs": "avc1"}]},
    });
    ok("/playurl", json!({"code": 0, "data": streams}))
}

#[test]
fn bilibili_gives_its_recognised_captions_and_its_video_even_when_they_fail() {
    let web = bilibili(false);
    web.answer(("zh.json", 404, Vec::new()));
    let reply = web.sandbox.json(&format!("videoarm-download {BILIBILI}"));
    assert!(
        reply["warnings"]
            .to_string()
            .contains("captions could not be listed"),
        "{reply}"
    );

    web.answers.lock().unwrap().remove(0);
    web.requests.lock().unwrap().clear();
    assert_eq!(web.speech(BILIBILI), json!(["大家好", "zh", true]));
    let other = web
        .sandbox
        .json(&format!("videoarm-download {BILIBILI} --language ja"));
    assert!(
        other["warnings"]
            .to_string()
            .contains("other languages (en, zh)"),
        "{other}"
    );
}

#[test]
fn a_preview_is_named_by_every_command_until_a_login_gets_the_rest() {
    let web = bilibili(true);
    for command in ["download", "info"] {
        let warnings =
            web.sandbox.json(&format!("videoarm-{command} {BILIBILI}"))["warnings"].to_string();
        for said in [
            "only the preview will be extracted",
            "lasts 0:02, but the site states 10:00",
        ] {
            assert!(warnings.contains(said), "{command}: {warnings}");
        }
    }
    web.answer(bilibili_streams(2, false));
    fs::write(
        web.sandbox.path("cookies.txt"),
        "# Netscape HTTP Cookie File\n",
    )
    .unwrap();
    let whole = web.sandbox.json(&format!(
        "videoarm-download {BILIBILI} --cookies cookies.txt --language zh"
    ));
    assert_eq!(
        json!([whole["cached"], whole["warnings"]]),
        json!([false, []])
    );
}

#[test]
fn each_kind_of_refusal_gets_its_own_advice() {
    let limited = json!({
        "playabilityStatus": {"status": "UNPLAYABLE", "reason": "Video unavailable. This content isn't available, try again later."},
        "videoDetails": {"videoId": "abcdefghijk", "title": "Demo"},
    });
    let private = "Because of its privacy settings, this video cannot be played here";
    let web = Web::of(vec![
        ok("youtubei/v1/player", limited),
        ok("youtube.com", "{}"),
        tiktok_page(json!({"statusCode": 10204})),
        ("player.vimeo.com/video/1", 403, private.into()),
        ("player.vimeo.com/video/2", 429, Vec::new()),
        ok("9gag.com", json!({"data": {"post": {"type": "Photo"}}})),
    ]);
    let targets = web.sandbox.text("yt-dlp --list-impersonate-targets");
    let can_impersonate = !targets.contains("unavailable");
    for (url, code, advice) in [
        (
            "https://www.youtube.com/watch?v=abcdefghijk",
            "network",
            "up to an hour",
        ),
        (TIKTOK, "forbidden", "another network"),
        ("https://player.vimeo.com/video/1", "forbidden", "--referer"),
        (
            "https://player.vimeo.com/video/2",
            "forbidden",
            if can_impersonate {
                "another network"
            } else {
                "curl-cffi"
            },
        ),
        (
            "https://9gag.com/gag/a1b2c3",
            "unsupported_url",
            "the post that has the video",
        ),
    ] {
        let error = web.sandbox.error(&format!("videoarm-download {url}"), code);
        assert!(error["hint"].to_string().contains(advice), "{error}");
    }
}

//! The remote endpoint. Its stand-in is quick and hears exactly, so the tests of chunks and
//! clocks are here too.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use tiny_http::Response;

use super::{assert_near, assert_warns, cached_files, speak, starts, write};
use crate::support::Sandbox;
use crate::support::server::{Server, header};

const KEY: &str = "sk-test-0123456789";

/// A request's form fields, and its audio's length under `seconds`.
type Form = HashMap<String, String>;

struct Endpoint {
    server: Server,
    forms: Arc<Mutex<Vec<Form>>>,
}

impl Endpoint {
    /// Follows OpenAI's documentation. `refuse` may answer a numbered request with an error.
    fn start(
        refuse: impl Fn(usize, &Form) -> Option<(u16, String)> + Send + Sync + 'static,
    ) -> Self {
        let forms = Arc::new(Mutex::new(Vec::new()));
        let seen = Arc::clone(&forms);
        let server = Server::start(move |mut request| {
            let value = |name| {
                let mut headers = request.headers().iter();
                headers
                    .find(|header| header.field.equiv(name))
                    .unwrap()
                    .value
                    .to_string()
            };
            assert_eq!(
                (request.method().as_str(), request.url()),
                ("POST", "/v1/audio/transcriptions")
            );
            assert_eq!(value("Authorization"), format!("Bearer {KEY}"));
            let boundary = value("Content-Type").replace("multipart/form-data; boundary=", "--");
            let mut body = Vec::new();
            request.as_reader().read_to_end(&mut body).unwrap();
            assert!(body.len() < 25_000_000);
            let (form, samples) = read_form(&body, &boundary);
            let number = {
                let mut forms = seen.lock().unwrap();
                forms.push(form.clone());
                forms.len()
            };
            let (status, reply) = match refuse(number, &form) {
                Some((status, message)) => (status, json!({"error": {"message": message}})),
                None if form["response_format"] == "json" => (200, json!({"text": "word"})),
                None => (
                    200,
                    json!({"text": "", "language": "english", "segments": bursts(&samples)}),
                ),
            };
            let response = Response::from_string(reply.to_string()).with_status_code(status);
            let _client_left = request.respond(response.with_header(header("Retry-After", "0")));
        });
        Self { server, forms }
    }

    fn sandbox(&self) -> Sandbox {
        let sandbox = Sandbox::default().with("WHISPER_API_KEY", KEY);
        sandbox.with("WHISPER_BASE_URL", self.server.url("v1/"))
    }

    fn forms(&self) -> Vec<Form> {
        self.forms.lock().unwrap().clone()
    }
}

fn read_form(body: &[u8], boundary: &str) -> (Form, Vec<i16>) {
    let wav = body.windows(4).position(|bytes| bytes == b"RIFF").unwrap();
    let length = u32::from_le_bytes(body[wav + 40..][..4].try_into().unwrap()) as usize;
    let (data, ending) = body[wav + 44..].split_at(length);
    assert_eq!(ending, format!("\r\n{boundary}--\r\n").as_bytes());
    let mut form = Form::from([("seconds".to_owned(), (length / 32_000).to_string())]);
    for part in std::str::from_utf8(&body[..wav])
        .unwrap()
        .split(boundary)
        .skip(1)
    {
        let (head, value) = part.split_once("\r\n\r\n").unwrap();
        form.insert(
            head.split('"').nth(1).unwrap().to_owned(),
            value.trim_end().to_owned(),
        );
    }
    (
        form,
        data.as_chunks()
            .0
            .iter()
            .map(|&bytes| i16::from_le_bytes(bytes))
            .collect(),
    )
}

/// One segment for each sound that follows half a second of silence.
fn bursts(samples: &[i16]) -> Vec<Value> {
    let loud: Vec<_> = (0..samples.len())
        .filter(|&at| samples[at].unsigned_abs() > 1500)
        .collect();
    let segment = |burst: &[usize]| json!({"start": burst[0] as f64 / 16e3, "end": burst[burst.len() - 1] as f64 / 16e3, "text": " word"});
    loud.chunk_by(|a, b| b - a < 8000).map(segment).collect()
}

/// `talk.wav`, with a word every four seconds from 1 s on. Gives their times.
fn talk(sandbox: &Sandbox, seconds: u32) -> Vec<f64> {
    speak(sandbox, "word", 4.0, &[(1.0, "other")]);
    sandbox.ffmpeg(&format!(
        "-stream_loop -1 -i word.wav -t {seconds} talk.wav"
    ));
    (1..seconds).step_by(4).map(f64::from).collect()
}

#[test]
fn chunks_are_sent_once_however_they_are_asked_for() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox().with("WHISPER_MODEL", "big");
    let times = talk(&sandbox, 400);
    let line = "videoarm-audio talk.wav --prompt 'etcd'";

    let middle = sandbox.json(&format!("{line} --start 200 --end 202"));
    assert_near(&starts(std::slice::from_ref(&middle)), &[201.0], 0.1);
    assert_eq!(
        json!([middle["backend"], middle["language"]]),
        json!(["api", "en"])
    );
    let first = &endpoint.forms()[0];
    assert_eq!([&first["model"], &first["prompt"]], ["big", "etcd"]);
    assert!(
        first["seconds"].parse::<u32>().unwrap() > 100,
        "heard with its context"
    );

    std::thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(|| assert_near(&starts(&sandbox.follow(line)), &times, 0.1));
        }
    });
    assert_near(
        &starts(&sandbox.follow(&format!("{line} --language en"))),
        &times,
        0.1,
    );
    assert_eq!(endpoint.forms().len(), 4);
    assert_eq!(endpoint.forms()[3]["language"], "en");

    let saved = cached_files(&sandbox, "-2-auto")
        .into_iter()
        .find(|path| path.extension().is_none());
    std::fs::write(saved.unwrap(), "damaged").unwrap();
    assert_near(&starts(&sandbox.follow(line)), &times, 0.1);
    assert_eq!(endpoint.forms().len(), 5);
}

#[test]
fn the_smallest_budget_still_reaches_the_end() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    let times = talk(&sandbox, 300);
    sandbox.json("videoarm-info talk.wav");
    let replies = sandbox.follow("videoarm-audio talk.wav --budget 0.001");
    assert_eq!(replies.len(), 3);
    assert_eq!(replies[0]["incomplete_reason"], "budget");
    assert_near(&starts(&replies), &times, 0.1);
    assert_eq!(endpoint.forms().len(), 3);
}

#[test]
fn times_follow_the_player_whichever_stream_starts_first() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    let times = talk(&sandbox, 130);
    let picture = "-f lavfi -i color=s=16x16:r=5:d=135";
    sandbox.ffmpeg(&format!(
        "{picture} -itsoffset 2.5 -i talk.wav -c:a mp2 -vsync 0 late.mkv"
    ));
    sandbox.ffmpeg("-i late.mkv -c copy -output_ts_offset 50 late.ts");
    sandbox.ffmpeg("-i late.mkv -c:v copy -c:a alac late.mp4");
    sandbox.ffmpeg(&format!(
        "-itsoffset 2 {picture} -i talk.wav -c:a flac -vsync 0 early.mkv"
    ));
    for (name, delay) in [
        ("late.mkv", 2.5),
        ("late.ts", 2.5),
        ("late.mp4", 2.5),
        ("early.mkv", 0.0),
    ] {
        let expected: Vec<_> = times.iter().map(|time| time + delay).collect();
        // The end first, so that it is reached by a seek.
        let end = sandbox.json(&format!("videoarm-audio {name} --start 122.5"));
        assert!(
            end["segments"][0]["start_frame"].as_u64().unwrap() > 600,
            "{end}"
        );
        assert_near(
            &starts(&[sandbox.json(&format!("videoarm-audio {name}"))]),
            &expected,
            0.12,
        );
    }
}

#[test]
fn times_hold_across_a_gap_a_change_of_format_and_an_early_end() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 8);
    sandbox.ffmpeg("-i talk.wav -ar 48000 -ac 2 -c:a mp2 a.ts");
    sandbox.ffmpeg("-i talk.wav -ar 32000 -ac 1 -c:a mp2 -output_ts_offset 11 b.ts");
    let parts = ["a.ts", "b.ts"].map(|name| std::fs::read(sandbox.path(name)).unwrap());
    write(&sandbox, "joined.ts", parts.concat());
    assert_near(
        &starts(&[sandbox.json("videoarm-audio joined.ts")]),
        &[1.0, 5.0, 12.0, 16.0],
        0.15,
    );

    sandbox.ffmpeg("-f lavfi -i color=s=16x16:r=1:d=400 -i talk.wav short.mp4");
    assert_eq!(
        sandbox.json("videoarm-audio short.mp4 --start 300")["status"],
        "no_speech"
    );
}

#[test]
fn sound_and_pictures_go_straight_on_where_a_stream_s_clock_jumps() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 8);
    let part = |clock: u32, sound_delay: f64| {
        sandbox.ffmpeg(&format!(
            "-y -f lavfi -i color=s=16x16:r=25:d={} -itsoffset {sound_delay} -i talk.wav \
             -c:v libx264 -c:a mp2 -ar 48000 -output_ts_offset {clock} part.ts",
            8.0 + sound_delay
        ));
        std::fs::read(sandbox.path("part.ts")).unwrap()
    };
    for (first, second) in [(0, 5000), (5000, 0), (3, 0)] {
        let name = format!("{first}-{second}.ts");
        write(
            &sandbox,
            &name,
            [part(first, 1.0), part(second, 0.0)].concat(),
        );
        let reply = sandbox.json(&format!("videoarm-audio {name}"));
        assert_near(
            &[reply["meta"]["duration"].as_f64().unwrap()],
            &[17.0],
            0.15,
        );
        assert_near(&starts(&[reply]), &[2.0, 6.0, 10.0, 14.0], 0.15);
    }
}

#[test]
fn the_track_asked_for_is_heard_and_silence_is_not_sent() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 4);
    sandbox.ffmpeg("-f lavfi -i anullsrc=d=4 -i talk.wav -map 0 -map 1 -c:a flac two.mka");
    assert_eq!(
        sandbox.json("videoarm-audio two.mka")["status"],
        "no_speech"
    );
    write(
        &sandbox,
        "two.srt",
        "0:01,000 --> 0:02,000\nof the first track",
    );
    assert_eq!(
        sandbox.json("videoarm-audio two.mka")["backend"],
        "subtitles"
    );
    assert!(endpoint.forms().is_empty());
    assert_eq!(
        sandbox.json("videoarm-audio two.mka --audio-track 1")["transcript"],
        "word"
    );
}

#[test]
fn a_url_without_captions_is_heard() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 4);
    sandbox.ffmpeg("-f lavfi -i color=s=16x16:d=4 -i talk.wav talk.mp4");
    let site = Server::of_folder(sandbox.path(""));
    let reply = sandbox.json(&format!(
        "videoarm-audio {}",
        site.url("talk.mp4?token=hush")
    ));
    assert_eq!(reply["transcript"], "word");
    assert!(!reply.to_string().contains("hush"));
}

#[test]
fn passing_failures_are_retried_and_a_model_without_times_works() {
    let endpoint = Endpoint::start(|number, form| match number {
        1 => Some((429, "slow down".into())),
        2 => Some((503, "busy".into())),
        _ => (form["response_format"] != "json")
            .then(|| (400, "response_format is not compatible".into())),
    });
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 4);
    let reply = sandbox.json("videoarm-audio talk.wav --source api");
    assert_warns(&reply, "gives no times");
    assert_near(&starts(&[reply]), &[1.0], 0.3);
    assert_eq!(endpoint.forms().len(), 4);
}

#[test]
fn a_failure_is_reported_without_the_key() {
    for (status, attempts) in [(401, 1), (500, 5)] {
        let endpoint = Endpoint::start(move |_, _| Some((status, format!("bad key {KEY}"))));
        let sandbox = endpoint.sandbox();
        talk(&sandbox, 4);
        let output = sandbox.run("videoarm-audio talk.wav --verbose");
        let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert!(
            printed.contains("api_failed") && printed.contains("bad key ***"),
            "{printed}"
        );
        assert!(!printed.contains(KEY));
        assert_eq!(endpoint.forms().len(), attempts);
    }
}

#[test]
fn a_plain_http_endpoint_is_not_reached_through_the_https_proxy() {
    let endpoint = Endpoint::start(|_, _| None);
    let proxy = Server::start(|request| drop(request.respond(Response::empty(502))));
    let sandbox = endpoint.sandbox().with("HTTPS_PROXY", proxy.url(""));
    talk(&sandbox, 4);
    assert_eq!(
        sandbox.json("videoarm-audio talk.wav")["transcript"],
        "word"
    );
}

#[test]
fn nothing_is_sent_when_whisper_is_asked_for() {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox().with("WHISPER_MODEL", "whisper-1");
    talk(&sandbox, 4);
    let reply = sandbox.json("videoarm-audio talk.wav --source whisper --budget 0");
    assert_eq!(reply["source"]["model"], "openai/whisper-base");
    assert!(endpoint.forms().is_empty());
}

//! The remote endpoint. Its stand-in is quick and hears exactly, so the tests of chunks and
//! clocks are here too.

use serde_json::json;
use tiny_http::Response;

use super::stand_in::{Endpoint, KEY, talk};
use super::{assert_near, assert_warns, cached_files, segments, starts, write};
use crate::support::PASSTHROUGH;
use crate::support::server::Server;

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
    // A detected language would make the server translate whatever is said in another.
    assert!(!endpoint.forms()[3].contains_key("language"));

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
        "{picture} -itsoffset 2.5 -i talk.wav -c:a mp2 {} late.mkv",
        *PASSTHROUGH
    ));
    sandbox.ffmpeg("-i late.mkv -c copy -output_ts_offset 50 late.ts");
    sandbox.ffmpeg("-i late.mkv -c:v copy -c:a alac late.mp4");
    sandbox.ffmpeg(&format!(
        "-itsoffset 2 {picture} -i talk.wav -c:a flac {} early.mkv",
        *PASSTHROUGH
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
        sandbox.json("videoarm-audio two.mka --audio-track 0")["status"],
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

#[test]
fn a_model_without_times_gets_short_parts() {
    let endpoint = Endpoint::start(|_, form| {
        (form["response_format"] != "json").then(|| (400, "no such response_format".into()))
    });
    let sandbox = endpoint.sandbox();
    let times = talk(&sandbox, 40);
    let reply = sandbox.json("videoarm-audio talk.wav");
    assert_near(&starts(&[reply]), &times, 0.3);

    sandbox.text(&format!(
        "espeak-ng -w long.wav '{}'",
        "One more sentence. ".repeat(25)
    ));
    let reply = [sandbox.json("videoarm-audio long.wav")];
    let lengths = Vec::from_iter(segments(&reply).iter().map(|segment| {
        segment["end_time"].as_f64().unwrap() - segment["start_time"].as_f64().unwrap()
    }));
    assert!(lengths.iter().all(|&length| length <= 10.0), "{lengths:?}");
    assert!(reply[0]["coverage"].as_f64() > Some(0.85), "{}", reply[0]);
}

#[test]
fn a_diarizing_model_s_speakers_reach_the_reply_and_recall() {
    let endpoint = Endpoint::start(|_, form| {
        let refusal = match (form.get("chunking_strategy"), form.get("prompt")) {
            (None, _) => "chunking_strategy is required for diarization models",
            (_, Some(_)) => "Prompt is not supported for diarization models",
            _ => return None,
        };
        Some((400, refusal.into()))
    });
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 130);
    // Known by its name, and by its refusal.
    for (model, requests) in [("gpt-4o-transcribe-diarize", 2), ("meetings", 5)] {
        let reply = sandbox.json(&format!(
            "videoarm-audio talk.wav --model {model} --prompt etcd --memory task.json"
        ));
        assert_eq!(endpoint.forms().len(), requests);
        assert_warns(&reply, "takes no prompt");
        assert_warns(&reply, "labels speakers anew");
        let speaker = |index: usize| reply["segments"][index]["speaker"].as_str().unwrap();
        assert_eq!([speaker(0), speaker(1)], ["A", "B"]);
        assert!(speaker(32).contains("@1:5"), "{}", speaker(32));
    }
    let hit = &sandbox.json("videoarm-recall --memory task.json word")["hits"][0];
    assert_eq!(hit["speaker"], "A", "{hit}");
    assert!(hit["text"].as_str().unwrap().contains("B: word"), "{hit}");
}

#[test]
fn a_refusal_of_the_default_model_says_what_to_set() {
    let endpoint =
        Endpoint::start(|_, _| Some((404, "The model `whisper-1` does not exist".into())));
    let sandbox = endpoint.sandbox();
    talk(&sandbox, 4);
    let hint = &sandbox.error("videoarm-audio talk.wav", "api_failed")["hint"];
    assert!(hint.to_string().contains("Set WHISPER_MODEL"), "{hint}");
}

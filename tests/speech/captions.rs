use serde_json::{Value, json};

use super::{assert_near, assert_warns, segments, silent_video, starts, write};
use crate::support::server::Server;
use crate::support::{Sandbox, public_media, quoted};

fn cue(text: &str) -> String {
    format!("1\n00:00:01,000 --> 00:00:03,000\n{text}\n")
}

/// `talk.mkv` with a tone tagged as English, and one track for each `(text, options)`.
fn talk_with_tracks(sandbox: &Sandbox, tracks: &[(&str, &str)]) {
    let (mut inputs, mut outputs) = (String::new(), String::new());
    for (index, (text, options)) in tracks.iter().enumerate() {
        write(sandbox, &format!("track{index}.srt"), cue(text));
        inputs += &format!("-i track{index}.srt ");
        outputs += &format!(
            "-map {} {} ",
            index + 2,
            options.replace('#', &format!("s:{index}"))
        );
    }
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=s=16x16:r=10:d=4 -f lavfi -i sine=d=4 {inputs} -map 0 -map 1 {outputs} \
         -c:a flac -metadata:s:a language=eng talk.mkv"
    ));
}

#[test]
fn a_given_file_comes_first_then_a_sidecar_then_a_track() {
    let sandbox = Sandbox::default();
    talk_with_tracks(&sandbox, &[("embedded", "")]);
    let reply = sandbox.json("videoarm-audio talk.mkv");
    let segment = json!({"text": "embedded", "start_time": 1.0, "end_time": 3.0, "start_frame": 10, "end_frame": 30});
    assert_eq!(reply["segments"], json!([segment]));
    assert_eq!(
        reply["source"],
        json!({"kind": "embedded", "subtitle_track": 0})
    );
    let facts =
        ["status", "backend", "machine_made", "coverage", "complete"].map(|key| &reply[key]);
    assert_eq!(json!(facts), json!(["ok", "subtitles", false, 0.5, true]));

    write(&sandbox, "talk.part2.srt", cue("another video's"));
    write(&sandbox, "talk.vtt", "<html>404</html>");
    let reply = sandbox.json("videoarm-audio talk.mkv");
    assert_eq!(reply["transcript"], "embedded");
    assert_warns(&reply, "talk.vtt is not a subtitle file");

    write(&sandbox, "talk.en.srt", cue("sidecar"));
    assert_eq!(
        sandbox.json("videoarm-audio talk.mkv")["transcript"],
        "sidecar"
    );
    write(&sandbox, "-my 100%: 字.srt", cue("given"));
    let given = sandbox.json("videoarm-audio --video talk.mkv '--subtitles=-my 100%: 字.srt'");
    assert_eq!(given["transcript"], "given");
}

#[test]
fn forced_tracks_and_translations_do_not_stand_in() {
    let sandbox = Sandbox::default();
    let forced = ("sign", "-metadata:s:# language=eng -disposition:# forced");
    talk_with_tracks(&sandbox, &[forced, ("Hallo", "-metadata:s:# language=ger")]);
    write(&sandbox, "talk.fr.srt", cue("Bonjour"));

    let reply = sandbox.json("videoarm-audio talk.mkv");
    assert_eq!(
        json!([reply["backend"], reply["status"]]),
        json!(["whisper", "no_speech"])
    );
    assert_warns(&reply, "subtitle track 1 is in de, not en");
    sandbox.error("videoarm-audio talk.mkv --source subtitles", "no_subtitles");
    for (flags, text) in [
        ("--language de", "Hallo"),
        ("--language fra", "Bonjour"),
        ("--subtitle-track 0", "sign"),
    ] {
        assert_eq!(
            sandbox.json(&format!("videoarm-audio talk.mkv {flags}"))["transcript"],
            text
        );
    }
}

#[test]
fn a_track_keeps_time_in_a_file_that_starts_late() {
    let sandbox = Sandbox::default();
    talk_with_tracks(
        &sandbox,
        &[
            ("one", "-c:# srt"),
            ("two", "-c:# ass"),
            ("three", "-c:# webvtt"),
        ],
    );
    sandbox.ffmpeg("-i talk.mkv -map 0 -c copy -output_ts_offset 20 late.mkv");
    sandbox.ffmpeg("-i talk.mkv -map 0:v -map 0:s:0 -c:v copy -c:s mov_text plain.mp4");
    for video in [
        "late.mkv --subtitle-track 0",
        "late.mkv --subtitle-track 1",
        "late.mkv --subtitle-track 2",
        "plain.mp4",
    ] {
        assert_near(
            &starts(&[sandbox.json(&format!("videoarm-audio {video}"))]),
            &[1.0],
            0.011,
        );
    }
}

#[test]
fn bad_requests_name_their_cause() {
    let sandbox = Sandbox::default();
    talk_with_tracks(&sandbox, &[("words", "")]);
    write(&sandbox, "notes.srt", "just some notes");
    let huge = std::fs::File::create(sandbox.path("huge.srt")).unwrap();
    huge.set_len(1 << 32).unwrap();
    write(&sandbox, "lines.srt", "\n".repeat(4_000_000));
    for (flags, code) in [
        ("--subtitles notes.srt", "bad_subtitles"),
        ("--subtitles talk.mkv", "bad_subtitles"),
        ("--subtitles missing.srt", "not_found"),
        ("--subtitles huge.srt", "limit_exceeded"),
        ("--subtitles lines.srt", "limit_exceeded"),
        ("--subtitles track0.srt --source whisper", "usage"),
        ("--subtitle-track 1", "unknown_track"),
        ("--audio-track 1", "unknown_track"),
        ("--language klingon", "usage"),
        ("--source whisper --language xx", "usage"),
        ("--source whisper --model bse", "model_not_found"),
        ("--source api", "api_not_configured"),
        ("--start 5", "out_of_range"),
        ("--output talk.mkv", "usage"),
        ("--output missing/talk.srt", "not_found"),
    ] {
        sandbox.error(&format!("videoarm-audio talk.mkv {flags}"), code);
    }
}

#[test]
fn missing_sound_and_missing_captions_are_not_silence() {
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "mute.mp4", 600);
    let reply = sandbox.json("videoarm-audio mute.mp4");
    assert_eq!(
        json!([reply["status"], reply["segments"]]),
        json!(["no_audio", []])
    );
    assert_warns(&reply, "may have sound");

    write(&sandbox, "mute.srt", cue("only the start"));
    assert_warns(
        &sandbox.json("videoarm-audio mute.mp4"),
        "no captions from 0:03 to 10:00",
    );
}

#[test]
fn following_next_through_two_hours_gives_each_segment_once() {
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "\"it's long.mp4\"", 7200);
    // Cues overlap and share their starts, and quotes double in JSON.
    let text = |number: u32| format!("\"line\" {number} größer");
    let cue = |number: u32| {
        let (start, end) = (number / 2 * 8, number / 2 * 8 + 11);
        format!(
            "{}:{:02}.000 --> {}:{:02}.000\n{}\n\n",
            start / 60,
            start % 60,
            end / 60,
            end % 60,
            text(number)
        )
    };
    write(
        &sandbox,
        "it's long.vtt",
        format!("WEBVTT\n\n{}", (0..1800).map(cue).collect::<String>()),
    );
    let expected: Vec<_> = (0..1800).map(text).collect();

    let replies = sandbox.follow("videoarm-audio \"it's long.mp4\"");
    let texts: Vec<_> = segments(&replies)
        .iter()
        .map(|segment| segment["text"].as_str().unwrap())
        .collect();
    assert_eq!(texts, expected);
    assert_eq!(replies[0]["incomplete_reason"], "page");
    assert!(
        replies
            .iter()
            .all(|reply| format!("{reply:#}").len() < 20_000)
    );

    let (mut line, mut read) = (
        "videoarm-audio \"it's long.mp4\" --format text".to_owned(),
        Vec::new(),
    );
    loop {
        let page = sandbox.text(&line);
        assert!(page.len() < 20_000);
        let (paragraphs, last) = page.trim_end().rsplit_once('\n').unwrap();
        read.extend(
            paragraphs
                .lines()
                .map(|line| line.split_once("] ").unwrap().1.to_owned()),
        );
        match last.split_once("next: ") {
            Some((_, next)) => line = next.to_owned(),
            None => break,
        }
    }
    assert_eq!(read.join(" "), expected.join(" "));
    assert_eq!(
        segments(&[sandbox.json("videoarm-audio \"it's long.mp4\" --all")]).len(),
        1800
    );
}

#[test]
fn each_format_holds_the_same_words_and_the_ledger_too() {
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "talk.mp4", 4);
    write(
        &sandbox,
        "talk.vtt",
        "WEBVTT\n\n00:01.000 --> 00:03.000\n<v Ann>a &lt; b\n",
    );
    let print = |flags: &str| sandbox.text(&format!("videoarm-audio talk.mp4 {flags}"));
    let srt = "1\n00:00:01,000 --> 00:00:03,000\nAnn: a < b\n\n";
    assert_eq!(print("--format srt"), srt);
    assert_eq!(
        print("--format vtt"),
        "WEBVTT\n\n00:00:01.000 --> 00:00:03.000\n<v Ann>a &lt; b\n\n"
    );

    let summary: Value = serde_json::from_str(&print("--output out.srt")).unwrap();
    assert_eq!(
        std::fs::read_to_string(summary["output_path"].as_str().unwrap()).unwrap(),
        srt
    );
    assert!(summary.get("segments").is_none());

    let text = print("--format text --memory task.json");
    assert!(text.starts_with("[0:01] Ann: a < b\n"), "{text}");
    assert!(
        text.ends_with("-- 0:00-0:04 of 0:04, subtitles, evidence ev-0001, complete\n"),
        "{text}"
    );
    let ledger = std::fs::read_to_string(sandbox.path("task.ledger.jsonl")).unwrap();
    let row: Value = serde_json::from_str(ledger.lines().last().unwrap()).unwrap();
    assert_eq!(
        json!([row["text"][0]["text"], row["ranges"][0]["end_time"]]),
        json!(["a < b", 4.0])
    );
}

#[test]
fn a_url_gives_its_captions_without_its_media() {
    let sandbox = Sandbox::default();
    let page = r#"<html><title>Talk</title><video src="absent.mp4"><track kind="captions" srclang="en" src="en.vtt"></video>"#;
    write(&sandbox, "page.html", page);
    write(
        &sandbox,
        "en.vtt",
        format!("WEBVTT\n\n{}", cue("from the site")),
    );
    let server = Server::of_folder(sandbox.path(""));
    let reply = sandbox.json(&format!("videoarm-audio {}", server.url("page.html")));
    let facts = [
        &reply["transcript"],
        &reply["source"]["kind"],
        &reply["segments"][0]["start_frame"],
    ];
    assert_eq!(json!(facts), json!(["from the site", "download", null]));
}

#[test]
fn public_subtitle_files_read_as_their_makers_meant() {
    let Some(folder) = public_media("subs") else {
        return;
    };
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "talk.mp4", 600);
    let read = |name: &str| {
        sandbox.json(&format!(
            "videoarm-audio talk.mp4 --all --subtitles {}",
            quoted(&folder.join(name))
        ))
    };
    let rolling = read("rolling_auto_captions.vtt");
    let expected = std::fs::read_to_string(folder.join("rolling_auto_captions.txt")).unwrap();
    assert_eq!(
        json!([rolling["transcript"], rolling["machine_made"]]),
        json!([expected.trim(), true])
    );
    assert_eq!(
        read("yt_auto_old_colour_tags.vtt")["transcript"],
        "yeah what this will happen is I'm telling"
    );
    assert_eq!(read("attached_images_aegisub.ass")["status"], "no_speech");
    assert_eq!(
        read("style_region.vtt")["segments"],
        read("mixed_timestamps_no_indices.srt")["segments"]
    );
    for (name, index, expected) in [
        (
            "cr_only_dot_separator.srt",
            2,
            json!([
                10.733,
                null,
                "at a busy bus stop or anywhere else for that matter."
            ]),
        ),
        (
            "style_region.vtt",
            1,
            json!([124.08, null, "MAN: How did we end up here?"]),
        ),
        (
            "japanese.vtt",
            1,
            json!([
                9.165,
                "ナレーター",
                "あなたはWebサイトのビジターを必要としています。"
            ]),
        ),
        (
            "teams_voice_tags.vtt",
            8,
            json!([70.563, "Speaker B", "But we preserved the atoms."]),
        ),
        (
            "utf16le.ssa",
            2,
            json!([4.56, "Olly", "This is the third subtitle, with a comma."]),
        ),
        (
            "voice_tags_unclosed.vtt",
            8,
            json!([
                43.719,
                "Tracy Mitrano",
                "We're a leading university globally."
            ]),
        ),
    ] {
        let segment = &read(name)["segments"][index];
        assert_eq!(
            json!([segment["start_time"], segment["speaker"], segment["text"]]),
            expected,
            "{name}"
        );
    }
}

#[test]
fn public_embedded_tracks_are_read_unless_they_are_pictures() {
    let Some(folder) = public_media("video") else {
        return;
    };
    let sandbox = Sandbox::default();
    let line = |name: &str| {
        format!(
            "videoarm-audio {} --source subtitles",
            quoted(&folder.join(name))
        )
    };
    for name in [
        "subs_embedded_ass.mkv",
        "multi_2video_2audio_2subs_nasa.mp4",
    ] {
        assert_eq!(sandbox.json(&line(name))["status"], "ok", "{name}");
    }
    let error = sandbox.error(&line("subs_embedded_pgs_bitmap.mkv"), "no_subtitles");
    assert!(error["message"].as_str().unwrap().contains("pictures"));
}

//! Transcripts that we saved, and other captions that hold only a part of the speech.

use std::fs;

use serde_json::{Value, json};

use super::{assert_warns, silent_video, speak, write};
use crate::support::Sandbox;

fn talk() -> Sandbox {
    let sandbox = Sandbox::default().with("WHISPER_MODEL", "tiny");
    let words = [
        (0.3, "Good morning."),
        (4.5, "The weather is very cold in the winter."),
    ];
    speak(&sandbox, "talk", 8.0, &words);
    sandbox
}

fn find_winter(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(&format!(
        "videoarm-find talk.wav winter --in speech {flags}"
    ))
}

#[test]
fn a_saved_transcript_is_machine_made_and_a_part_of_one_hides_nothing() {
    let sandbox = talk();
    for format in ["srt", "vtt"] {
        let name = format!("talk.{format}");
        sandbox.json(&format!("videoarm-audio talk.wav --end 2 --output {name}"));
        assert_eq!(find_winter(&sandbox, "")["total"], 1, "{format}");
        assert_warns(
            &sandbox.json("videoarm-audio talk.wav"),
            "a part of the speech",
        );

        let whole = sandbox.text(&format!("videoarm-audio talk.wav --format {format}"));
        write(&sandbox, &name, &whole);
        let reply = sandbox.json("videoarm-audio talk.wav");
        assert_eq!(
            json!([reply["backend"], reply["machine_made"], reply["warnings"]]),
            json!(["subtitles", true, []])
        );
        // A player shows the cues and nothing more.
        let played = sandbox.text(&format!("ffmpeg -v error -i {name} -f srt -"));
        let cues = sandbox.text("videoarm-audio talk.wav --format srt");
        assert_eq!(played.trim_end(), cues.trim_end());

        write(
            &sandbox,
            "talk.en.sbv",
            "0:00:00.300,0:00:07.500\nBy a person\n",
        );
        assert_eq!(
            sandbox.json("videoarm-audio talk.wav")["transcript"],
            "By a person"
        );
        for name in [&name, "talk.en.sbv"] {
            fs::remove_file(sandbox.path(name)).unwrap();
        }
    }
}

#[test]
fn speech_that_captions_leave_out_is_transcribed_or_else_reported() {
    let sandbox = talk();
    write(
        &sandbox,
        "talk.srt",
        "00:00:00,300 --> 00:00:02,000\nAs typed\n",
    );
    assert_eq!(
        find_winter(&sandbox, "--quick")["searched"][0]["complete"],
        false
    );
    for flags in ["--source subtitles", "--model ./absent.bin"] {
        let unheard = find_winter(&sandbox, flags);
        assert!(
            unheard["searched"][0]["max_gap_seconds"].as_f64() > Some(1.0),
            "{unheard}"
        );
        assert_warns(&unheard, "captions");
    }
    assert_eq!(find_winter(&sandbox, "")["total"], 1);
    let reply = sandbox.json("videoarm-audio talk.wav");
    assert_eq!(
        json!([reply["segments"][0]["text"], reply["machine_made"]]),
        json!(["As typed", true])
    );
    assert!(
        !reply["transcript"].to_string().contains("morning"),
        "{reply}"
    );
}

#[test]
fn a_budget_gives_each_caption_and_each_added_segment_once() {
    let sandbox = Sandbox::default().with("WHISPER_MODEL", "tiny");
    let words = [
        (10.0, "The weather is very cold in the winter."),
        (70.0, "We go swimming in the summer."),
    ];
    speak(&sandbox, "talk", 90.0, &words);
    let cues = "00:00:01,000 --> 00:00:02,000\none\n\n00:00:40,000 --> 00:00:42,000\ntwo\n";
    write(&sandbox, "talk.srt", cues);
    let paged = sandbox.follow("videoarm-audio talk.wav --budget 0.001");
    let whole = [sandbox.json("videoarm-audio talk.wav")];
    assert!(paged.len() > 1);
    assert_eq!(super::segments(&paged), super::segments(&whole));
    assert_eq!(super::segments(&whole).len(), 4);

    let saving =
        "videoarm-audio talk.wav --source whisper --prompt Hi --output all.txt --budget 0.001";
    let first = sandbox.json(saving);
    assert!(
        first["complete"] == false && !sandbox.path("all.txt").exists(),
        "{first}"
    );
    sandbox.follow(first["next"].as_str().unwrap());
    let saved = fs::read_to_string(sandbox.path("all.txt")).unwrap();
    assert!(
        saved.contains("winter") && saved.contains("summer"),
        "{saved}"
    );
}

#[test]
fn escaped_text_stays_text_in_a_saved_file() {
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "talk.mp4", 4);
    let text = r"&lt;b&gt;x&lt;/b&gt; &lt; i &gt; &amp;lt; &#123;\an8} C:\new";
    write(
        &sandbox,
        "in.vtt",
        format!("WEBVTT\n\n00:01.000 --> 00:03.000\n{text}\n"),
    );
    for name in ["out.srt", "out.vtt"] {
        sandbox.json(&format!(
            "videoarm-audio talk.mp4 --subtitles in.vtt --output {name}"
        ));
        let reply = sandbox.json(&format!("videoarm-audio talk.mp4 --subtitles {name}"));
        assert_eq!(reply["transcript"], r"<b>x</b> < i > &lt; {\an8} C:\new");
        let played = sandbox.text(&format!("ffmpeg -v error -i {name} -f ass -"));
        for tag in [r"{\b1}", r"{\i1}", r"\an8", r":\n"] {
            assert!(!played.contains(tag), "{name}: {played}");
        }
    }
}

//! Turns, speakers and the second hearing, with the real models.

use std::path::Path;

use serde_json::{Value, json};

use super::{assert_near, assert_warns, each, segments, speak};
use crate::support::{Sandbox, public_media, quoted};

/// Each voice's file, and the seconds of it that make one turn.
const TURNS: [(&str, f64); 2] = [
    ("en_ljspeech_LJ001-0001.wav", 9.66),
    ("en_leopard.wav", 5.6),
];

/// Makes `talk.wav`, in which a woman and a man take turns, and gives the start of each turn.
fn conversation(sandbox: &Sandbox, rounds: usize) -> Option<Vec<f64>> {
    let (mut inputs, mut starts) = (String::new(), vec![0.0]);
    for (file, seconds) in TURNS.repeat(rounds) {
        inputs += &format!(
            "-t {seconds} -i {} ",
            quoted(&public_media("speech")?.join(file))
        );
        starts.push(starts[starts.len() - 1] + seconds);
    }
    starts.pop();
    let count = starts.len();
    sandbox.ffmpeg(&format!(
        "{inputs} -filter_complex concat={count}:v=0:a=1 -ar 16000 talk.wav"
    ));
    Some(starts)
}

fn turns(reply: &Value) -> Vec<f64> {
    let all = segments(std::slice::from_ref(reply)).into_iter();
    Vec::from_iter(
        all.filter(|one| one["turn"] == true)
            .map(|one| one["start_time"].as_f64().unwrap()),
    )
}

/// With `small` beside `base`, in a folder that no other test sees.
fn with_a_better_model() -> Sandbox {
    let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("more-models");
    let sandbox = Sandbox::default().with("VIDEOARM_MODEL_DIR", models);
    for model in ["base", "small", "turns"] {
        sandbox.text(&format!("videoarm-setup model {model}"));
    }
    sandbox
}

#[test]
fn two_voices_keep_their_letters_in_any_range_and_in_other_commands() {
    let sandbox = Sandbox::default();
    let Some(starts) = conversation(&sandbox, 4) else {
        return;
    };
    let late = sandbox.json("videoarm-audio talk.wav --start 41 --budget 0");
    let whole = sandbox.json("videoarm-audio talk.wav --budget 0");
    assert_near(&turns(&whole), &starts[1..], 0.7);
    for segment in segments(&[late, whole]) {
        let turn =
            starts.partition_point(|&start| start - 0.3 <= segment["start_time"].as_f64().unwrap());
        assert_eq!(segment["speaker"], ["B", "A"][turn % 2], "{segment}");
    }
    let found = sandbox.json("videoarm-find talk.wav gospel --in speech");
    assert_eq!(found["hits"][0]["speaker"], "B");
    assert!(
        sandbox
            .text("videoarm-audio talk.wav --format vtt")
            .contains("<v A>Printing")
    );

    let unnamed = sandbox.json("videoarm-audio talk.wav --speakers off --budget 0");
    assert_near(&turns(&unnamed), &starts[1..], 0.7);
    assert!(!unnamed["segments"].to_string().contains("speaker"));
    let text = sandbox.text("videoarm-audio talk.wav --speakers off --format text");
    assert!(text.contains("] - Mr. Quilter"), "{text}");
    let one = sandbox.json("videoarm-audio talk.wav --speakers 1 --end 15 --budget 0");
    assert!(
        each(&one, "speaker")
            .as_array()
            .unwrap()
            .iter()
            .all(|name| name == "A")
    );
}

#[test]
fn one_reader_has_no_turns_and_no_letter() {
    let Some(file) = public_media("speech/en_librivox_sonnet1.mp3") else {
        return;
    };
    let reply = Sandbox::default().json(&format!("videoarm-audio {} --budget 0", quoted(&file)));
    assert_eq!(turns(&reply), [0.0; 0], "{reply}");
    assert!(!reply["segments"].to_string().contains("speaker"));
}

#[test]
fn voices_that_cannot_be_told_apart_are_not_passed_off_as_one_person() {
    let Some(file) = public_media("speech/en_librivox_sonnet1.mp3") else {
        return;
    };
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(&format!("-i {} -t 8 short.wav", quoted(&file)));
    let reply = sandbox.json("videoarm-audio short.wav --speakers 9 --budget 0");
    let warnings = reply["warnings"].to_string();
    assert!(
        warnings.contains("of the 9 voices could be told apart"),
        "{reply}"
    );
}

#[test]
fn a_number_of_speakers_is_never_passed_over() {
    let sandbox = Sandbox::default();
    speak(
        &sandbox,
        "talk",
        4.0,
        &[(0.5, "The server is running now.")],
    );
    for flags in [
        "--speakers 0",
        "--speakers two",
        "--speakers 2 --source subtitles",
    ] {
        sandbox.error(&format!("videoarm-audio talk.wav {flags}"), "usage");
    }
    std::fs::create_dir(sandbox.path("model")).unwrap();
    std::fs::write(sandbox.path("model/voices.onnx"), "no graph").unwrap();
    let sandbox = sandbox.with("VIDEOARM_SPEAKER_MODEL", "model");
    sandbox.error("videoarm-audio talk.wav --speakers 2", "bad_model");
    let sandbox =
        (sandbox.with("VIDEOARM_SPEAKER_MODEL", "absent/model")).with("HF_HUB_OFFLINE", "1");
    sandbox.error("videoarm-audio talk.wav --speakers 2", "model_not_found");
}

#[test]
fn a_voice_with_no_words_is_unclear_and_not_silence() {
    let Some(file) = public_media("speech/en_ljspeech_138s.flac") else {
        return;
    };
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(&format!(
        "-t 20 -i {} -af lowpass=250,lowpass=250,lowpass=250,areverse wall.wav",
        quoted(&file)
    ));
    let reply = sandbox.json("videoarm-audio wall.wav --budget 0");
    assert_eq!(reply["status"], "unclear", "{reply}");
    assert_warns(&reply, "videoarm-setup model turbo");
}

#[test]
fn music_before_the_first_word_does_not_pull_it_early() {
    let Some(file) = public_media("faults/music_intro.m4a") else {
        return;
    };
    let sandbox = with_a_better_model();
    for model in ["tiny", "base", "small"] {
        let reply = sandbox.json(&format!(
            "videoarm-audio {} --model {model} --budget 0",
            quoted(&file)
        ));
        assert_near(
            &super::starts(std::slice::from_ref(&reply))[..1],
            &[4.56],
            0.3,
        );
        assert_eq!(
            reply["transcript"]
                .as_str()
                .unwrap()
                .matches("Quilter")
                .count(),
            1,
            "{reply}"
        );
    }
}

#[test]
fn a_better_model_hears_a_short_range_again_and_resumes() {
    let Some(file) = public_media("speech/en_ljspeech_138s.flac") else {
        return;
    };
    let (sandbox, hear) = (
        with_a_better_model(),
        format!("videoarm-audio {}", quoted(&file)),
    );
    let models = |replies: &[Value]| {
        let mut models = Vec::from_iter(segments(replies).iter().map(|one| one["model"].clone()));
        models.dedup();
        json!(models)
    };
    // Clear speech in a long range is not worth it.
    assert_eq!(
        models(&[sandbox.json(&format!("{hear} --all"))]),
        json!([null])
    );
    let pages = sandbox.follow(&format!("{hear} --end 60 --budget 0.01"));
    assert!(pages.len() > 1);
    assert_eq!(models(&pages), json!(["openai/whisper-small"]));
    let at_once = sandbox.json(&format!("{hear} --end 60"));
    assert_eq!(segments(&pages), segments(&[at_once]));
    assert_eq!(
        models(&[sandbox.json(&format!("{hear} --end 60 --model base"))]),
        json!([null])
    );
}

#[test]
fn numbers_are_found_as_they_were_spoken() {
    let Some(file) = public_media("faults/spoken_numbers.opus") else {
        return;
    };
    let sandbox = Sandbox::default();
    for words in ["fifteenth century", "forty-two line", "fourteen fifty-five"] {
        let reply = sandbox.json(&format!(
            "videoarm-find {} '{words}' --in speech",
            quoted(&file)
        ));
        assert_eq!(reply["hits"][0]["match"], "exact", "{reply}");
    }
}

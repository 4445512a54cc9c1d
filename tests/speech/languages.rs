//! The real `base` model on recordings in several languages, and on speech that is too rough.

use serde_json::json;

use super::{assert_warns, each, segments};
use crate::support::{Sandbox, public_media, quoted};

#[test]
fn each_language_is_written_as_it_is_spoken() {
    let Some(folder) = public_media("speech") else {
        return;
    };
    let sandbox = Sandbox::default();
    let inputs = [
        "en_ljspeech_LJ001-0001.wav",
        "de_leopard.wav",
        "en_librispeech_2412-153948-0000.flac",
    ];
    let inputs = inputs.map(|name| format!("-i {}", quoted(&folder.join(name))));
    sandbox.ffmpeg(&format!(
        "{} -lavfi concat=n=3:v=0:a=1 talk.wav",
        inputs.join(" ")
    ));
    let reply = [sandbox.json("videoarm-audio talk.wav --budget 0")];
    for (word, language) in [("exhibition", "en"), ("Raum", "de"), ("reader", "en")] {
        let mut all = segments(&reply).into_iter();
        let segment = all.find(|segment| segment["text"].to_string().contains(word));
        assert_eq!(
            segment.map(|one| &one["language"]),
            Some(&json!(language)),
            "{}",
            reply[0]
        );
    }
    assert_eq!(reply[0]["language"], "en");
    let text = sandbox.text("videoarm-audio talk.wav --format text");
    assert!(
        text.lines()
            .any(|line| line.contains("] (de) ") && line.contains("Raum")),
        "{text}"
    );
}

#[test]
fn speech_that_is_too_rough_is_marked_or_warned_of() {
    let sandbox = Sandbox::default();
    sandbox.text(
        "espeak-ng -v de -s 220 -w rough.wav \
         'Die Verbindung zur Datenbank ist heute leider fehlgeschlagen.'",
    );
    let reply = sandbox.json("videoarm-audio rough.wav --budget 0");
    match reply["status"].as_str() {
        Some("unclear") => assert_warns(&reply, "gave no words at 0:00-0:02"),
        _ => assert_eq!(each(&reply, "doubtful"), json!([true]), "{reply}"),
    }
}

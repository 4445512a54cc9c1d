//! The look gives the measurements and the images that its question needs, and no more.

use serde_json::{Value, json};

use super::{list, number, recorded};
use crate::support::Sandbox;

fn look(sandbox: &Sandbox, video: &str, question: &str) -> Value {
    sandbox.json(&format!(
        "videoarm-look {video} --question '{question}' --memory task.json --budget 0"
    ))
}

fn texts<'a>(reply: &'a Value, source: &str) -> Vec<&'a str> {
    let events = reply["events"].as_array().into_iter().flatten();
    let own = events.filter(|event| event["source"] == source);
    own.map(|event| event["text"].as_str().unwrap()).collect()
}

fn has(texts: &[&str], words: &str) -> bool {
    texts.iter().any(|text| text.starts_with(words))
}

fn patches(reply: &Value) -> u32 {
    let of = |path: &Value| {
        let (width, height) = image::image_dimensions(path.as_str().unwrap()).unwrap();
        width.div_ceil(28) * height.div_ceil(28)
    };
    list(reply, "image_paths").iter().map(of).sum()
}

/// Has `v.mp4`.
fn with_six_beeps() -> Sandbox {
    let sandbox = Sandbox::default();
    let beeps = "0.3*sin(2*PI*880*t)*between(mod(t,1),0.5,0.7)+0.01*(random(0)-0.5)";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i mandelbrot=s=640x360:r=10 -f lavfi -i \"aevalsrc='{beeps}'\" -t 6 v.mp4"
    ));
    sandbox
}

#[test]
fn glitches_are_told_unasked_and_pictured_when_asked_for() {
    let ((video, truth), sandbox) = (recorded("glitches", 30), Sandbox::default());
    let unasked = sandbox.json(&format!("videoarm-look {video} --budget 0"));
    let largest = texts(&unasked, "motion");
    assert!(
        largest.len() == 2 && has(&largest, "flicker") && has(&largest, "shift"),
        "{largest:?}"
    );

    let asked = look(&sandbox, &video, "Is something jittering here?");
    assert!(has(&texts(&asked, "motion"), "jump 7 times"), "{asked}");
    let cells = list(&asked["images"][1], "cells");
    let is_inside =
        |glitch: &Value| glitch["kind"] == "jump" && glitch["frame"] == cells[1]["frame"];
    assert!(list(&truth, "glitches").iter().any(is_inside), "{asked}");
    assert!(number(&asked["images"][1]["crop"]["width"]) < 400.0);
}

#[test]
fn steps_come_only_for_a_question_about_them_in_any_language_and_can_be_quoted() {
    let ((video, _), sandbox) = (recorded("steps", 60), Sandbox::default());
    let other = look(&sandbox, &video, "What colour is the page?");
    assert_eq!(texts(&other, "steps"), [""; 0]);

    sandbox.text("videoarm-setup model multilingual");
    for question in [
        "How can I make this happen myself, and what do I press?",
        "用户依次点击了什么？",
    ] {
        let reply = look(&sandbox, &video, question);
        assert!(
            has(&texts(&reply, "steps"), "click \"Archive shipped\""),
            "{reply}"
        );
        let answer = reply["next_action"].as_str().unwrap();
        let answered = sandbox.json(&answer.replace("ANSWER", "'Click \"Archive shipped\"'"));
        assert_eq!(answered["evidence_valid"], true, "{answered}");
    }
}

#[test]
fn sounds_are_counted_and_drawn_only_for_a_question_about_them() {
    let sandbox = with_six_beeps();
    let heard = look(&sandbox, "v.mp4", "How often does the timer bleep?");
    assert!(has(&texts(&heard, "sound"), "tone 6 times"), "{heard}");
    assert_eq!(heard["images"][1]["sound"], json!([0.0, 6.0]));

    let seen = look(&sandbox, "v.mp4", "What colour is the shape?");
    assert_eq!(texts(&seen, "sound"), [""; 0]);
    assert!((300..=600).contains(&patches(&seen)), "{seen}");

    // Its subject makes sounds, and it asks for none.
    let read = look(
        &sandbox,
        "v.mp4",
        "What day and date is this clock showing?",
    );
    assert_eq!(texts(&read, "sound"), [""; 0]);
}

#[test]
fn a_look_that_is_told_of_sounds_gives_them_alone_and_says_what_it_left() {
    let sandbox = with_six_beeps();
    // By its meaning alone, this is a question about repeats before a camera.
    let line = "look v.mp4 --question 'How many times does he do it?' --about sounds";
    let heard = sandbox.json(&format!("videoarm-{line} --memory task.json"));
    assert!(has(&texts(&heard, "sound"), "tone 6 times"), "{heard}");
    let [spectrogram] = list(&heard, "images") else {
        panic!("{heard}")
    };
    assert_eq!(spectrogram["sound"], json!([0.0, 6.0]));
    let answer = heard["next_action"].as_str().unwrap();
    let answered = sandbox.json(&answer.replace("ANSWER", "Six"));
    assert_eq!(answered["rests_on"], json!(["images", "measurements"]));

    let text = sandbox.text(&format!("videoarm {line} --memory other.json"));
    assert!(
        text.contains("\n-- searched: sound\n-- not searched: speech; screen\n"),
        "{text}"
    );
    sandbox.ffmpeg("-i v.mp4 -c:v copy -af volume=0 mute.mp4");
    let mute = sandbox.json("videoarm-look mute.mp4 --about sounds");
    assert!(mute["images"][0]["sound"].is_array(), "{mute}");
    sandbox.error("videoarm-look v.mp4 --about smells", "usage");
}

#[test]
fn a_question_of_motion_gets_the_frames_of_a_slide_from_rest_to_rest() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(
        "-f lavfi -i color=white:s=640x360:r=30:d=5 -f lavfi -i testsrc=s=120x120:r=1:d=1 \
         -filter_complex \"overlay=x='40+240*clip(t-2,0,1)':y=100\" -pix_fmt yuv420p v.mp4",
    );
    let reply = sandbox.json("videoarm-look v.mp4 --about motion");
    let cells = list(&reply["images"][1], "cells");
    let times = Vec::from_iter(cells.iter().map(|cell| number(&cell["time"])));
    let within = times.iter().filter(|&&time| (2.0..3.1).contains(&time));
    assert!(
        within.count() == 10 && times[0] < 1.7 && times[11] > 3.3,
        "{reply}"
    );
}

#[test]
fn no_image_is_black_and_a_still_is_shown_once() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i color=black:s=640x360:d=5 black.mp4");
    let black = sandbox.json("videoarm-look black.mp4");
    assert_eq!(black["images"], json!([]));
    assert!(black["warnings"].to_string().contains("black"), "{black}");
    sandbox.ffmpeg("-f lavfi -i color=blue:s=640x360:d=5 blue.mp4");
    assert_eq!(
        list(&sandbox.json("videoarm-look blue.mp4"), "images").len(),
        1
    );

    sandbox.ffmpeg(
        "-f lavfi -i \"nullsrc=s=640x360,geq=random(1)*255:128:128\" -frames:v 1 photo.png",
    );
    sandbox.ffmpeg("-loop 1 -i photo.png -t 5 -pix_fmt yuv420p still.mp4");
    let still = sandbox.json("videoarm-look still.mp4");
    assert_eq!(list(&still["images"][0], "cells").len(), 1, "{still}");
    assert!(patches(&still) <= 250);
}

#[test]
fn sound_that_cannot_be_decoded_does_not_fail_a_look() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i mandelbrot=s=320x180:r=5 -f lavfi -i sine -t 2 -c:a flac v.mkv");
    let mut bytes = std::fs::read(sandbox.path("v.mkv")).unwrap();
    let codec = bytes.windows(6).position(|name| name == b"A_FLAC").unwrap();
    bytes[codec..][..6].copy_from_slice(b"A_NONE");
    std::fs::write(sandbox.path("v.mkv"), bytes).unwrap();
    let reply = look(&sandbox, "v.mkv", "How many beeps are there?");
    assert_eq!(list(&reply, "images").len(), 1, "{reply}");
    assert!(!list(&reply, "warnings").is_empty(), "{reply}");
}

#[test]
fn a_text_reply_spells_its_commands_as_the_skill_does() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i mandelbrot=s=320x180:r=5 -t 2 v.mp4");
    let text = sandbox.text("videoarm look v.mp4 --question 'What is it?' --memory task.json");
    let offered = text
        .lines()
        .find_map(|line| line.strip_prefix("-- next_action: "));
    let offered = offered.unwrap();
    assert!(offered.starts_with("videoarm memory answer ") && !offered.contains("--format"));
    assert!(
        !sandbox
            .text(&offered.replace("ANSWER", "Fractal"))
            .starts_with('{')
    );
}

//! The real `base` model, on speech made by espeak-ng and on public recordings.

use std::collections::BTreeMap;
use std::process::Stdio;
use std::time::Duration;

use serde_json::{Value, json};

use super::{assert_near, assert_warns, cached_files, segments, speak, starts, write};
use crate::support::{Sandbox, public_media, quoted};

const SENTENCE: &str = "Please open the settings page and turn the music off.";
/// Notes with overtones that die away, three a second: the voice detector lets it through.
const MELODY: &str = "aevalsrc='st(0,220*pow(2,mod(floor(t*3)*7,12)/12));\
    (0.3*sin(2*PI*ld(0)*t)+0.2*sin(4*PI*ld(0)*t)+0.1*sin(6*PI*ld(0)*t))*exp(-6*mod(t,1/3))':s=16000";

fn hear(sandbox: &Sandbox, arguments: &str) -> Value {
    sandbox.json(&format!("videoarm-audio --budget 0 {arguments}"))
}

fn words(text: &str) -> Vec<String> {
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty());
    words.map(str::to_lowercase).collect()
}

/// Words changed, lost or added, as a share of the reference.
fn error_rate(reply: &Value, reference: &str) -> f64 {
    let (heard, reference) = (
        words(reply["transcript"].as_str().unwrap()),
        words(reference),
    );
    let mut costs: Vec<_> = (0..=heard.len()).collect();
    for (row, word) in reference.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut costs[0], row + 1);
        for (column, other) in heard.iter().enumerate() {
            let best = (diagonal + usize::from(word != other))
                .min(costs[column].min(costs[column + 1]) + 1);
            diagonal = std::mem::replace(&mut costs[column + 1], best);
        }
    }
    costs[heard.len()] as f64 / reference.len() as f64
}

#[test]
fn sentences_are_heard_at_their_times_and_then_need_no_program_or_model() {
    let sandbox = Sandbox::default();
    let texts = [
        (3.0, SENTENCE),
        (14.0, "The server is running now."),
        (
            22.0,
            "This sentence runs straight across the place where a cut could fall.",
        ),
        (36.0, "That is all for today."),
    ];
    speak(&sandbox, "talk", 40.0, &texts);
    let reply = hear(&sandbox, "talk.wav");
    assert!(
        error_rate(&reply, &texts.map(|(_, text)| text).join(" ")) < 0.1,
        "{reply}"
    );
    assert_near(
        &starts(std::slice::from_ref(&reply)),
        &texts.map(|(start, _)| start),
        0.5,
    );
    let facts = ["backend", "language", "machine_made", "warnings"].map(|key| &reply[key]);
    assert_eq!(json!(facts), json!(["whisper", "en", true, []]));

    let models = sandbox.path("no-models");
    let sandbox = sandbox
        .with("VIDEOARM_MODEL_DIR", &models)
        .with("VIDEOARM_FFMPEG", "absent");
    assert_eq!(
        hear(&sandbox, "talk.wav --start 15 --end 17")["segments"],
        json!([reply["segments"][1]])
    );
    assert!(!models.exists());
}

/// One window of the smallest model is as much as an emulator can hear in a few minutes.
#[test]
fn the_smallest_model_hears_a_sentence() {
    let Some(folder) = public_media("speech") else {
        return;
    };
    let reading = folder.join("en_ljspeech_LJ001-0001.wav");
    let arguments = format!("{} --model tiny --language en", quoted(&reading));
    let reply = hear(&Sandbox::default(), &arguments);
    let reference = std::fs::read_to_string(reading.with_extension("txt")).unwrap();
    assert!(error_rate(&reply, &reference) < 0.05, "{reply}");
}

#[test]
fn silence_tones_and_noise_need_no_model() {
    let sandbox = Sandbox::default();
    let models = sandbox.path("no-models");
    let sandbox = sandbox.with("VIDEOARM_MODEL_DIR", &models);
    for sound in [
        "anullsrc",
        "sine=440",
        "sine=50",
        "anoisesrc=seed=1",
        "anoisesrc=c=pink:seed=1",
        "anoisesrc=c=brown:seed=1",
    ] {
        sandbox.ffmpeg(&format!("-f lavfi -i {sound} -t 35 -ar 16000 sound.wav"));
        let reply = hear(&sandbox, "sound.wav");
        assert_eq!(
            json!([reply["status"], reply["language"]]),
            json!(["no_speech", null]),
            "{sound}"
        );
        assert!(!models.exists(), "{sound}");
    }
}

#[test]
fn music_gives_no_words_but_speech_over_it_and_quiet_speech_do() {
    let sandbox = Sandbox::default();
    speak(&sandbox, "speech", 12.0, &[(6.0, SENTENCE)]);
    sandbox.ffmpeg(&format!("-f lavfi -i \"{MELODY}\" -t 12 music.wav"));
    let reply = hear(&sandbox, "music.wav");
    assert_eq!(
        json!([reply["status"], reply["language"]]),
        json!(["no_speech", null]),
        "{reply}"
    );

    sandbox.ffmpeg("-i speech.wav -i music.wav -filter_complex amix=weights='4\\ 1' mixed.wav");
    sandbox.ffmpeg("-i speech.wav -af volume=-45dB quiet.wav");
    for name in ["mixed.wav", "quiet.wav"] {
        let reply = hear(&sandbox, name);
        assert!(error_rate(&reply, SENTENCE) <= 0.2, "{reply}");
        assert_near(&starts(&[reply])[..1], &[6.0], 0.5);
    }
}

#[test]
fn the_spoken_language_chooses_among_sidecars_and_a_wrong_one_is_noticed() {
    let sandbox = Sandbox::default();
    speak(&sandbox, "talk", 5.0, &[(0.0, SENTENCE)]);
    for language in ["de", "en", "fr"] {
        write(
            &sandbox,
            &format!("talk.{language}.srt"),
            format!("0:01,000 --> 0:02,000\n{language}"),
        );
    }
    let reply = hear(&sandbox, "talk.wav");
    assert_eq!(
        json!([reply["transcript"], reply["warnings"]]),
        json!(["en", []])
    );
    for language in ["en", "fr"] {
        std::fs::remove_file(sandbox.path(&format!("talk.{language}.srt"))).unwrap();
    }
    assert_warns(&hear(&sandbox, "talk.wav"), "talk.de.srt is in de, not en");
    assert_warns(
        &hear(&sandbox, "talk.wav --source whisper --language de"),
        "sounds like en, not de",
    );
}

#[test]
fn a_prompt_sets_the_spelling() {
    let sandbox = Sandbox::default();
    speak(
        &sandbox,
        "talk",
        4.0,
        &[(0.0, "My name is Catherine and I work with John.")],
    );
    let reply = hear(
        &sandbox,
        "talk.wav --prompt 'Kathryn and Jon are here. Kathryn, Jon.'",
    );
    assert!(
        reply["transcript"].as_str().unwrap().contains("Kathryn"),
        "{reply}"
    );
}

#[test]
fn killed_runs_lose_no_chunk_that_they_had_heard() {
    let sandbox = Sandbox::default();
    speak(&sandbox, "part", 24.0, &[(8.0, SENTENCE)]);
    sandbox.ffmpeg("-stream_loop 2 -i part.wav talk.wav");
    let saved = || -> BTreeMap<_, _> {
        let chunks = cached_files(&sandbox, "-auto")
            .into_iter()
            .filter(|path| path.extension().is_none());
        chunks
            .map(|path| (path.metadata().unwrap().modified().unwrap(), path))
            .collect()
    };
    let start = || {
        sandbox
            .command("videoarm-audio talk.wav --all")
            .stdout(Stdio::null())
            .spawn()
            .unwrap()
    };
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..12 {
        let mut child = start();
        std::thread::sleep(Duration::from_millis(random.u64(..300)));
        child.kill().unwrap();
        child.wait().unwrap();
    }
    let mut child = start();
    while saved().is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(5));
    }
    child.kill().unwrap();
    child.wait().unwrap();

    let before = saved();
    assert_near(
        &starts(&[hear(&sandbox, "talk.wav")]),
        &[8.0, 32.0, 56.0],
        0.5,
    );
    assert!(!before.is_empty() && before.keys().all(|written| saved().contains_key(written)));
}

#[test]
fn public_recordings_are_heard_in_their_own_languages() {
    let Some(folder) = public_media("speech") else {
        return;
    };
    let sandbox = Sandbox::default();
    let hear = |name: &str| hear(&sandbox, &quoted(&folder.join(name)));
    for (language, word) in [("de", "genutzt"), ("es", "arenas"), ("ja", "知識")] {
        let reply = hear(&format!("{language}_leopard.wav"));
        assert_eq!(reply["language"], language);
        assert!(
            reply["transcript"].as_str().unwrap().contains(word),
            "{reply}"
        );
    }
    assert_eq!(hear("nospeech_music_vibe_ace.ogg")["status"], "no_speech");

    let reply = hear("en_ljspeech_138s.flac");
    let reference = std::fs::read_to_string(folder.join("en_ljspeech_138s.txt")).unwrap();
    // Numbers in digits and joined words count as errors here.
    assert!(error_rate(&reply, &reference) < 0.06, "{reply}");
    let replies = [reply];
    let segments = segments(&replies);
    assert!(
        segments
            .windows(2)
            .all(|pair| pair[0]["end_time"].as_f64() <= pair[1]["start_time"].as_f64())
    );
}

/// At a first hearing, the model stretches the reader's last phrase over the second voice.
#[test]
fn sentences_that_the_model_passes_over_are_heard_again() {
    let Some(reading) = public_media("speech/en_ljspeech_138s.flac") else {
        return;
    };
    let sandbox = Sandbox::default();
    sandbox.text(
        "espeak-ng -v en-us -s 140 -w second.wav \
         'Our first attempt used dual writes. We rolled it back after two days.'",
    );
    sandbox.ffmpeg(&format!(
        "-ss 121.05 -i {} -i second.wav \
         -filter_complex '[0]apad=pad_dur=1[a];[a][1]concat=v=0:a=1' -ar 16000 both.wav",
        quoted(&reading)
    ));
    let heard = words(hear(&sandbox, "both.wav")["transcript"].as_str().unwrap()).join(" ");
    for phrase in ["early middle ages", "first attempt", "after two days"] {
        assert_eq!(heard.matches(phrase).count(), 1, "{phrase}: {heard}");
    }
}

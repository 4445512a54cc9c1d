//! Speech on any track or channel is heard once, and each person's is labelled.

use serde_json::{Value, json};

use super::stand_in::Endpoint;
use super::{assert_near, assert_warns, each, speak, starts};
use crate::support::{Sandbox, public_media, quoted};

/// `ann.wav` speaks at 1 and 9 s, and `bob.wav` at 5 and 13 s.
fn call() -> (Endpoint, Sandbox) {
    let endpoint = Endpoint::start(|_, _| None);
    let sandbox = endpoint.sandbox();
    let turns = |start, first, second| [(start, first), (start + 8.0, second)];
    speak(
        &sandbox,
        "ann",
        16.0,
        &turns(1.0, "are you all there", "shall we begin"),
    );
    speak(
        &sandbox,
        "bob",
        16.0,
        &turns(5.0, "we are all here", "in a moment"),
    );
    (endpoint, sandbox)
}

/// Makes `name` from Ann's and Bob's sound, inputs 0 and 1, and hears it.
fn hear(sandbox: &Sandbox, name: &str, arguments: &str) -> Value {
    sandbox.ffmpeg(&format!("-i ann.wav -i bob.wav {arguments} {name}"));
    sandbox.json(&format!("videoarm-audio {name}"))
}

#[test]
fn people_on_their_own_tracks_or_channels_are_speakers() {
    let (_endpoint, sandbox) = call();
    let overhearing = "[0]asplit[a][x];[1]asplit[b][y];[x]adelay=6,volume=0.15[c];\
        [y]adelay=6,volume=0.15[d];[a][d]amix[l];[b][c]amix[r];[l][r]join";
    for (name, arguments, [ann, bob]) in [
        ("tracks.mp4", "-map 0 -map 1", ["track 0", "track 1"]),
        (
            "titled.mka",
            "-map 0 -map 1 -metadata:s:0 title=Ann -metadata:s:1 title=Bob",
            ["Ann", "Bob"],
        ),
        ("sides.mp3", "-lavfi amerge", ["left", "right"]),
        (
            "room.m4a",
            &format!("-lavfi '{overhearing}'"),
            ["left", "right"],
        ),
        (
            "recorder.wav",
            "-lavfi 'amerge,pan=6c|c1=c0|c3=c1'",
            ["channel 2", "channel 4"],
        ),
        (
            "mix_and_microphones.mkv",
            "-lavfi [0][1]amix=normalize=0[mix] -map [mix] -map 0 -map 1 -c:a aac -ac 2",
            ["track 1", "track 2"],
        ),
    ] {
        let reply = hear(&sandbox, name, arguments);
        assert_eq!(
            each(&reply, "speaker"),
            json!([ann, bob, ann, bob]),
            "{name}: {reply}"
        );
        assert_eq!(reply["warnings"], json!([]), "{name}");
        assert_near(&starts(&[reply]), &[1.0, 5.0, 9.0, 13.0], 0.2);
    }
    let text = sandbox.text("videoarm-audio titled.mka --format text");
    assert!(
        text.starts_with("[0:01] Ann: word\n[0:05] Bob: word\n"),
        "{text}"
    );
}

#[test]
fn one_recording_is_heard_once_however_it_is_laid_out() {
    let (_endpoint, sandbox) = call();
    for (name, arguments) in [
        ("second_track.mkv", "-map 1 -map 0 -filter:a:0 volume=0"),
        ("opposite.m4a", "-map 0 -af 'pan=stereo|c0=c0|c1=-1*c0'"),
        ("one_side.m4a", "-map 0 -af 'pan=stereo|c1=c0'"),
        ("surround.ac3", "-map 0 -af 'pan=5.1|FC=c0' -ar 48000"),
        (
            "two_codecs.mkv",
            "-map 0 -map 0 -ar 48000 -c:0 ac3 -ac:0 6 -c:1 aac",
        ),
    ] {
        let reply = hear(&sandbox, name, arguments);
        assert_eq!(
            each(&reply, "speaker"),
            json!([null, null]),
            "{name}: {reply}"
        );
        assert_near(&starts(&[reply]), &[1.0, 9.0], 0.2);
    }
}

#[test]
fn dubs_and_commentary_are_left_out_and_named() {
    let (_endpoint, sandbox) = call();
    let reply = hear(
        &sandbox,
        "film.mkv",
        "-map 0 -map 1 -map 1 -metadata:s:0 language=eng -metadata:s:1 language=ger \
         -disposition:0 default -disposition:2 comment",
    );
    assert_warns(&reply, "tracks 1 (de), 2 (commentary) were not heard");
    assert_near(&starts(&[reply]), &[1.0, 9.0], 0.2);
    let reply = sandbox.json("videoarm-audio film.mkv --audio-track 2");
    assert_warns(&reply, "tracks 0, 1 were not heard");
    assert_near(&starts(&[reply]), &[5.0, 13.0], 0.2);
}

#[test]
fn whisper_leaves_out_a_dub_with_no_tags() {
    let Some(folder) = public_media("speech") else {
        return;
    };
    let sandbox = Sandbox::default();
    let [english, german] =
        ["en", "de"].map(|code| quoted(&folder.join(format!("{code}_leopard.wav"))));
    sandbox.ffmpeg(&format!("-i {english} -i {german} -map 0 -map 1 film.mka"));
    let reply = sandbox.json("videoarm-audio film.mka --budget 0");
    assert_warns(&reply, "audio track 1 sounds like a dub");
    let words = reply["transcript"].as_str().unwrap();
    assert!(
        words.contains("middle classes") && !words.contains("Raum"),
        "{words}"
    );
}

#[test]
fn a_track_that_cannot_be_decoded_costs_only_itself() {
    let sandbox = Sandbox::default().with("WHISPER_MODEL", "tiny");
    speak(
        &sandbox,
        "talk",
        4.0,
        &[(0.3, "The weather is very cold in the winter.")],
    );
    let inputs = "-f lavfi -i testsrc2=s=64x48:r=5:d=4 -i talk.wav -f lavfi -i sine=d=4 -map 0";
    sandbox.ffmpeg(&format!(
        "{inputs} -map 1 -map 2 -c:a aac -c:a:1 pcm_s16be second.mov"
    ));
    sandbox.ffmpeg(&format!(
        "{inputs} -map 2 -map 1 -c:a aac -c:a:0 pcm_s16be first.mov"
    ));
    // Apple's spatial audio has this tag, and ffmpeg has no decoder for it.
    for name in ["first.mov", "second.mov"] {
        let mut bytes = std::fs::read(sandbox.path(name)).unwrap();
        let at = bytes.windows(4).rposition(|tag| tag == b"twos").unwrap();
        bytes[at..at + 4].copy_from_slice(b"apac");
        std::fs::write(sandbox.path(name), bytes).unwrap();
    }
    sandbox.ffmpeg(&format!(
        "{inputs} -map 1 -map 2 -c:a aac -bsf:a:1 noise=1 damaged.mov"
    ));
    for name in ["first.mov", "second.mov", "damaged.mov"] {
        let found = sandbox.json(&format!("videoarm-find {name} winter --in speech"));
        assert_eq!(found["total"], 1, "{found}");
        assert_warns(&found, "cannot be decoded");
        sandbox.json(&format!("videoarm-clip {name} --output {name}.mp4"));
        let clip = sandbox.json(&format!("videoarm-find {name}.mp4 winter --in speech"));
        assert_eq!(clip["total"], 1, "{clip}");
    }
    sandbox.error(
        "videoarm-audio second.mov --audio-track 1",
        "unreadable_media",
    );
}

#[test]
fn a_clip_carries_the_voice_of_every_track() {
    let sandbox = Sandbox::default().with("WHISPER_MODEL", "tiny");
    speak(
        &sandbox,
        "ann",
        8.0,
        &[(0.3, "The weather is very cold in the winter.")],
    );
    speak(
        &sandbox,
        "bob",
        8.0,
        &[(4.5, "We go swimming in the summer.")],
    );
    sandbox.ffmpeg(
        "-f lavfi -i color=s=64x48:r=5:d=8 -f lavfi -i anullsrc=d=8 -i ann.wav -i bob.wav \
         -map 0 -map 1 -map 2 -map 3 call.mov",
    );
    sandbox.json("videoarm-clip call.mov --output clip.mp4");
    let reply = sandbox.json("videoarm-audio clip.mp4");
    let words = reply["transcript"].to_string();
    assert!(
        words.contains("winter") && words.contains("summer"),
        "{words}"
    );
    super::assert_near(&super::starts(&[reply]), &[0.3, 4.5], 0.3);
}

//! Captions as people bring them: other formats, other places, wrong tags and wrong times.

use std::fs;

use serde_json::json;

use super::{assert_near, assert_warns, silent_video, speak, starts, write};
use crate::support::{Sandbox, public_media, quoted};

const GERMAN: &str = "Guten Morgen, wir sprechen heute über die neue Datenbank und warum sie nicht schneller geworden ist.";

fn cue(text: &str) -> String {
    format!("1\n00:00:01,000 --> 00:00:03,000\n{text}\n")
}

#[test]
fn other_formats_read_alike_in_any_encoding() {
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "talk.mp4", 12);
    let sami = "<sami><body>\n<sync start=1250><p class=ENCC>Café<br>on Friday\n\
                <sync start=3000><p class=ENCC>&nbsp;\n<sync start=4000><p class=ENCC>Bye\n</body></sami>";
    let ttml = r#"<tt><body><p begin="1.25s" end="3s">Café<br/>on Friday</p><p begin="4s" end="9s">Bye</p></body></tt>"#;
    for (name, text) in [
        (
            "talk.sbv",
            "0:00:01.250,0:00:03.000\nCafé\non Friday\n\n0:00:04.000,0:00:09.000\nBye\n",
        ),
        (
            "talk.lrc",
            "[ti:Talk]\n[00:01.25]Café <00:02.00>on Friday\n[00:03.00]\n[00:04.00]Bye\n",
        ),
        ("talk.smi", sami),
        ("talk.ttml", ttml),
    ] {
        let from_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        let utf16 = Vec::from_iter(from_windows.encode_utf16().flat_map(u16::to_le_bytes));
        for bytes in [text.as_bytes(), &utf16] {
            write(&sandbox, name, bytes);
            assert_eq!(
                sandbox.text("videoarm-audio talk.mp4 --format vtt"),
                "WEBVTT\n\n00:00:01.250 --> 00:00:03.000\nCafé on Friday\n\n\
                 00:00:04.000 --> 00:00:09.000\nBye\n\n",
                "{name}"
            );
        }
        fs::remove_file(sandbox.path(name)).unwrap();
    }
}

/// Makes `cc.mp4`, whose pictures carry roll-up captions: a line every 2 s from 1 s on.
fn video_with_closed_captions(sandbox: &Sandbox, lines: &[&str]) {
    let mut pairs = Vec::new();
    for (number, line) in lines.iter().enumerate() {
        pairs.resize(30 + 60 * number, [0, 0]);
        // Three rows, a carriage return and the bottom row, each sent twice.
        pairs.extend([0x26, 0x26, 0x2d, 0x2d, 0x70, 0x70].map(|code| [0x14, code]));
        pairs.extend(
            line.as_bytes()
                .chunks(2)
                .map(|pair| [pair[0], *pair.get(1).unwrap_or(&0)]),
        );
    }
    sandbox.ffmpeg(
        "-f lavfi -i testsrc2=s=64x48:r=30:d=9 -preset ultrafast -tune zerolatency -threads 1 plain.h264",
    );
    let (mut pairs, mut stream) = (pairs.into_iter(), Vec::new());
    let plain = fs::read(sandbox.path("plain.h264")).unwrap();
    for (at, &byte) in plain.iter().enumerate() {
        stream.push(byte);
        let starts_picture =
            plain[..=at].ends_with(&[0, 0, 1]) && matches!(plain[at + 1] & 0x1f, 1 | 5);
        if starts_picture {
            let with_odd_parity =
                |byte: u8| byte | u8::from(byte.count_ones().is_multiple_of(2)) << 7;
            stream.extend(b"\x06\x04\x0e\xb5\x00\x31GA94\x03\x41\xff\xfc");
            stream.extend(pairs.next().unwrap_or_default().map(with_odd_parity));
            stream.extend(b"\xff\x80\x00\x00\x01");
        }
    }
    write(sandbox, "cc.h264", stream);
    sandbox.ffmpeg("-r 30 -i cc.h264 -c copy cc.mp4");
}

#[test]
fn closed_captions_come_out_of_the_pictures_in_display_order() {
    let sandbox = Sandbox::default();
    let lines = ["THE LAUNCH", "IS ON FRIDAY", "BRING SLIDES", "AND COFFEE"];
    video_with_closed_captions(&sandbox, &lines);
    // Television: reordered pictures, a clock that starts late, and sound that starts first.
    sandbox.ffmpeg("-i cc.mp4 -a53cc 1 -bf 2 -c:v libx264 reordered.mp4");
    sandbox
        .ffmpeg("-itsoffset 2 -i reordered.mp4 -f lavfi -i sine=d=11 -c:v copy \"it's, h264.ts\"");
    sandbox.ffmpeg("-i cc.mp4 -a53cc 1 -bf 2 -c:v mpeg2video mpeg2.ts");
    for (video, delay) in [
        ("cc.mp4", 0.0),
        ("\"it's, h264.ts\"", 2.0),
        ("mpeg2.ts", 0.0),
    ] {
        let reply = sandbox.json(&format!("videoarm-audio {video} --source subtitles"));
        assert_eq!(reply["transcript"], lines.join(" "), "{video}");
        assert_eq!(reply["source"], json!({"kind": "closed_captions"}));
        assert_near(
            &starts(&[reply]),
            &[1.0, 3.0, 5.0, 7.0].map(|time| time + delay),
            0.3,
        );
    }
}

#[test]
fn captions_that_say_nothing_of_the_range_give_way_to_whisper() {
    let sandbox = Sandbox::default();
    speak(&sandbox, "talk", 8.0, &[(5.0, "Good morning everyone.")]);
    let assert_heard = |flags: &str, warning: &str| {
        let reply = sandbox.json(&format!(
            "videoarm-audio talk.wav --model tiny --language en {flags}"
        ));
        assert_eq!(
            json!([reply["status"], reply["backend"]]),
            json!(["ok", "whisper"]),
            "{flags}"
        );
        assert_warns(&reply, warning);
    };
    write(
        &sandbox,
        "talk.srt",
        cue("an hour late").replace("00:00:", "01:00:"),
    );
    write(&sandbox, "export.vtt", cue("whose?"));
    assert_heard("", "talk.srt starts at 1:00:01");
    assert_heard("", "export.vtt");
    assert_heard("--subtitles talk.srt", "after the video's end");
    sandbox.error(
        "videoarm-audio talk.wav --subtitles talk.srt --source subtitles",
        "no_subtitles",
    );

    write(&sandbox, "talk.srt", cue("only the start"));
    assert_heard("--start 4", "no cue from 0:03 to 0:08");
    let pause = sandbox.json("videoarm-audio talk.wav --end 0.5");
    assert_eq!(
        json!([pause["status"], pause["backend"]]),
        json!(["no_speech", "subtitles"])
    );
}

#[test]
fn an_english_tag_yields_to_what_is_said_and_written() {
    let sandbox = Sandbox::default();
    speak(
        &sandbox,
        "talk",
        6.0,
        &[(
            0.5,
            "Good morning everyone, and welcome to this talk about the weather.",
        )],
    );
    write(&sandbox, "words.srt", cue(GERMAN));
    let english = "-c:a flac -metadata:s language=eng";
    sandbox.ffmpeg(&format!("-i talk.wav -i words.srt {english} track.mkv"));
    sandbox.ffmpeg(&format!("-i talk.wav {english} talk.mkv"));
    for flags in ["", "--language de"] {
        let reply = sandbox.json(&format!("videoarm-audio track.mkv {flags}"));
        assert_eq!(
            json!([reply["transcript"], reply["language"]]),
            json!([GERMAN, "de"])
        );
    }

    // Here the tag is right, which only listening can tell.
    write(&sandbox, "talk.de.srt", cue(GERMAN));
    let heard = sandbox.json("videoarm-audio talk.mkv --model tiny");
    assert_eq!(heard["backend"], "whisper");
    assert_warns(&heard, "talk.de.srt is in de, not en");
    let unheard = sandbox.json("videoarm-audio talk.mkv --source subtitles");
    assert_eq!(unheard["transcript"], GERMAN);
    assert_warns(&unheard, "may be a translation");

    // And here it is wrong.
    sandbox.ffmpeg("-i talk.wav -c:a flac -metadata:s language=fre talk.mkv");
    write(&sandbox, "talk.en.srt", cue("Good morning"));
    let reply = sandbox.json("videoarm-audio talk.mkv --model tiny");
    assert_eq!(reply["transcript"], "Good morning");
    assert_eq!(reply["source"]["unused"], json!(["talk.de.srt"]));
}

#[test]
fn either_chinese_script_finds_the_other() {
    let sandbox = Sandbox::default();
    silent_video(&sandbox, "talk.mp4", 4);
    for (said, query) in [
        ("這個數據庫連線失敗", "数据库"),
        ("这个数据库连线失败", "數據庫"),
    ] {
        write(&sandbox, "talk.srt", cue(said));
        let reply = sandbox.json(&format!("videoarm-find talk.mp4 {query} --in speech"));
        assert_eq!(reply["hits"][0]["text"], said, "{reply}");
    }
}

#[cfg(unix)]
#[test]
fn a_link_finds_its_targets_captions_and_a_pipe_keeps_to_the_budget() {
    let sandbox = Sandbox::default();
    fs::create_dir_all(sandbox.path("store/Subs")).unwrap();
    silent_video(&sandbox, "store/talk.mp4", 4);
    write(&sandbox, "store/Subs/2_English.srt", cue("far away"));
    std::os::unix::fs::symlink("store/talk.mp4", sandbox.path("link.mp4")).unwrap();
    assert_eq!(
        sandbox.json("videoarm-audio link.mp4")["transcript"],
        "far away"
    );

    let piped = "sh -c 'cat store/Subs/* | videoarm-audio link.mp4 --subtitles /dev/stdin'";
    assert_eq!(sandbox.json(piped)["transcript"], "far away");
    sandbox.text("mkfifo silent.srt");
    let error = sandbox.error(
        "videoarm-audio link.mp4 --subtitles silent.srt --budget 1",
        "bad_subtitles",
    );
    assert!(
        error["message"].to_string().contains("is a pipe"),
        "{error}"
    );

    write(&sandbox, "huge.srt", cue(&"word ".repeat(300_000)));
    sandbox.error(
        "videoarm-audio link.mp4 --subtitles huge.srt",
        "limit_exceeded",
    );
}

#[test]
fn public_faults_give_their_right_values() {
    let Some(folder) = public_media("faults") else {
        return;
    };
    let sandbox = Sandbox::default();
    let read = |name: &str| {
        sandbox.json(&format!(
            "videoarm-audio {} --model tiny",
            quoted(&folder.join(name))
        ))
    };
    let closed = read("captions_in_h264.mp4");
    assert_eq!(closed["transcript"], "THE LAUNCH IS FRIDAY");
    assert_near(&starts(&[closed]), &[1.0], 0.1);
    let tagged = read("wrong_tag.mp4");
    assert_eq!(
        json!([tagged["backend"], tagged["language"], tagged["warnings"]]),
        json!(["subtitles", "de", []])
    );
}

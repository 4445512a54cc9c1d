use proptest::prelude::*;

use super::cached;
use super::cue::{MAX_CUE_BYTES, Subtitles};
use super::file::parse;
use crate::speech::formats;
use crate::speech::segment::Segment;

fn parsed(file: impl AsRef<[u8]>) -> Subtitles {
    parse(file.as_ref()).unwrap()
}

/// Each segment as `start-end speaker: text`.
fn lines(file: impl AsRef<[u8]>) -> Vec<String> {
    let line = |one: Segment| {
        let speaker = one.speaker.map(|name| name + ": ").unwrap_or_default();
        format!("{}-{} {speaker}{}", one.start, one.end, one.text)
    };
    parsed(file).segments.into_iter().map(line).collect()
}

fn srt_of(text: &str) -> String {
    format!("1\n00:00:01,000 --> 00:00:02,500\n{text}\n")
}

#[test]
fn srt_reads_the_same_however_it_was_typed() {
    let clean = "1\n00:00:01,000 --> 00:00:02,500\nThe answer\nis\n\n2\n00:00:03,000 --> 00:00:04,000\n42\n\n\
                 3\n00:00:05,000 --> 00:00:06,000\nDone\n";
    for file in [
        clean.to_owned(),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', "\r\r\n"),
        clean.replace('\n', "\n\n"),
        clean.replace('\n', "  \n"),
        clean.replace("\n\n", "\n"),
        clean.replace("\n\n", "\n\n\u{feff}"),
        clean.replace(',', "."),
        clean.replace(',', ":"),
        clean.replace(" --> ", "-->"),
        clean.replace("-->", "–>"),
        clean.replace("00:00:0", "0:0:"),
        clean.replace("\n00:00:0", " 00:00:0"),
        clean
            .replace("1\n00", "00")
            .replace("2\n00", "00")
            .replace("3\n00", "00"),
        format!("\n\nMy talk\n\n{clean}\n4\n"),
    ] {
        let expected = ["1-2.5 The answer is", "3-4 42", "5-6 Done"];
        assert_eq!(lines(&file), expected, "{file:?}");
    }
}

#[test]
fn old_encodings_are_recognised() {
    use encoding_rs::{GBK, SHIFT_JIS, WINDOWS_1251, WINDOWS_1252};
    for (encoding, text) in [
        (WINDOWS_1252, "Où est le café? “Déjà vu” à Noël."),
        (WINDOWS_1251, "Привет, как дела? Сегодня хорошая погода."),
        (SHIFT_JIS, "こんにちは、今日はいい天気ですね。"),
        (GBK, "你好，今天我们来讲一下这个问题。"),
    ] {
        let file = srt_of(text);
        let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
            Vec::from_iter(text.encode_utf16().flat_map(bytes))
        };
        let fault = parse(&utf16(&file, u16::to_le_bytes)).unwrap_err();
        assert!(fault.contains("UTF-16 without a byte order mark"));
        let marked = format!("\u{feff}{file}");
        for bytes in [
            encoding.encode(&file).0.into_owned(),
            utf16(&marked, u16::to_le_bytes),
            utf16(&marked, u16::to_be_bytes),
        ] {
            assert_eq!(lines(bytes), [format!("1-2.5 {text}")]);
        }
    }
}

#[test]
fn styling_goes_and_code_stays() {
    for (written, read) in [
        (
            r##"{\an8}<font color="#fff"><I>R&amp;D</I></font>&nbsp;caf&#233;"##,
            "R&D café",
        ),
        (
            "Vec<String> if a < b { c } &lt;i&gt;",
            "Vec<String> if a < b { c } <i>",
        ),
        ("<ruby>漢<rt>kan</rt></ruby>字\nです", "漢字です"),
        ("one<br/>two \x1b[2J", "one two [2J"),
        (
            "go 10:30 -> 11:00\n10:30 --> lunch",
            "go 10:30 -> 11:00 10:30 --> lunch",
        ),
    ] {
        assert_eq!(lines(srt_of(written)), [format!("1-2.5 {read}")]);
    }
}

#[test]
fn speakers_come_from_voice_tags_and_from_zoom() {
    let teams = "WEBVTT\n\nid/2\n00:05.000 --> 00:06.000\n<v.loud Ann Lee>Late</v>\n<v\u{a0}Bo>Yes\n\n\
                 NOTE not\nspoken\n\nid/1\n00:01.000 --> 00:05.500\nEarly";
    let expected = ["1-5.5 Early", "5-6 Ann Lee: Late", "5-6 Bo: Yes"];
    assert_eq!(lines(teams), expected);

    let cues = |[a, b]: [&str; 2]| {
        let file =
            format!("WEBVTT\n\n00:01.000 --> 00:02.000\n{a}\n\n00:02.000 --> 00:03.000\n{b}");
        Vec::from_iter(parsed(file).segments.into_iter().flat_map(|s| s.speaker))
    };
    let zoom = ["Ann Lee: Note: hi", "Bo (he/him): hello"];
    assert_eq!(cues(zoom), ["Ann Lee", "Bo (he/him)"]);
    assert!(cues(["Step 1: open it", "Step 2: close it"]).is_empty());
    assert!(cues(["Warning: hot", "It is hot"]).is_empty());
}

#[test]
fn rolling_lines_come_once_and_repeated_ones_twice() {
    let rolling = "WEBVTT\nLanguage: en-US\n\n\
        00:00.000 --> 00:00.990\n \ngo<00:00:00.500><c> on</c>\n\n00:00.990 --> 00:01.000\ngo on\n \n\n\
        00:01.000 --> 00:01.990\ngo on\nno\n\n00:01.990 --> 00:02.000\nno\n \n\n\
        00:02.000 --> 00:02.990\nno\nno\n\n00:02.990 --> 00:03.000\nno\n \n";
    let as_srt = rolling
        .replace("<00:00:00.500><c> on</c>", " on")
        .replace("\n \n", "\n");
    for file in [rolling, &as_srt] {
        assert_eq!(lines(file), ["0-0.99 go on", "1-1.99 no", "2-2.99 no"]);
        assert!(parsed(file).machine_made);
        assert_eq!(parsed(file).language.unwrap(), "en");
    }
    let said_twice = "00:01,000 --> 00:02,000\nNo.\n\n00:02,000 --> 00:03,000\nNo.\nNever.\n";
    assert_eq!(lines(said_twice), ["1-2 No.", "2-3 No. Never."]);
}

#[test]
fn ass_loses_its_drawings_effects_and_copies() {
    let file = r"[Script Info]
[Events]
Format: Layer, Start, End, Style, Name, Effect, Text
Dialogue: 0,0:00:01.00,0:00:02.00,D,Ann,,{\pos(1,2)\i1}Well,\Nyes{\p1}m 0 0 l 9 9{\p0}\hplease
Dialogue: 1,0:00:01.00,0:00:02.00,D,Ann,,{\blur3}Well,\Nyes please
Comment: 0,0:00:03.00,0:00:04.00,D,,,a note
Comment: 0,0:00:05.00,0:00:06.00,D,,karaoke,{\k20}la{\k20}ter
Dialogue: 0,0:00:05.00,0:00:05.20,D,,fx,la
Dialogue: 0,0:00:07.00,0:00:07.04,D,,,EXIT
Dialogue: 0,0:00:07.04,0:00:07.08,D,,,EXIT
Dialogue: 0,soon,later,D,,,lost";
    let expected = ["1-2 Ann: Well, yes please", "5-6 later", "7-7.08 EXIT"];
    assert_eq!(lines(file), expected);
    assert_eq!(parsed(file).unreadable, 1);
}

#[test]
fn json3_lines_end_when_the_next_is_spoken() {
    let file = r#"{"events":[{"tStartMs":0,"dDurationMs":9000,"id":1},
        {"tStartMs":500,"dDurationMs":4000,"segs":[{"utf8":"go"},{"utf8":" on","tOffsetMs":300}]},
        {"tStartMs":1990,"aAppend":1,"segs":[{"utf8":"\n"}]},
        {"tStartMs":2000,"dDurationMs":1000,"segs":[{"utf8":"a < b"}]}]}"#;
    assert_eq!(lines(file), ["0.5-2 go on", "2-3 a < b"]);
    assert!(parsed(file).machine_made);
}

#[test]
fn a_damaged_cue_is_counted_and_joins_no_other() {
    let file = srt_of("kept") + "\n2\n00:0x:03,000 --> 00:00:04,000\nlost\n";
    assert_eq!(lines(&file), ["1-2.5 kept"]);
    assert_eq!(parsed(&file).unreadable, 1);
}

#[test]
fn other_files_are_refused_for_what_they_are() {
    for (file, cause) in [
        (&b" \n"[..], "it is empty"),
        (b"<!doctype html><!-- 404 -->", "it is HTML or XML"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "it is not text"),
        (b"{\"error\": 1}", "it is damaged JSON, or not json3"),
        (b"Dear Ann, at 10:30 --> lunch", "it has no timed cues"),
    ] {
        assert_eq!(parse(file), Err(cause));
    }
}

#[test]
fn ttml_times_count_in_any_unit_from_their_parents() {
    let file = r#"<?xml version="1.0" encoding="UTF-16"?>
        <tt:tt xmlns:tt="http://www.w3.org/ns/ttml" xml:lang="de-AT" ttp:frameRate="25" ttp:tickRate="10000000">
        <tt:head><tt:metadata>unspoken</tt:metadata></tt:head><tt:body><tt:div>
        <tt:p begin="00:00:01.5" end="00:00:02:05">R&amp;D<tt:br/>caf&#233; <tt:span>a &lt;i&gt;</tt:span></tt:p>
        <tt:p begin="30000000t" dur="500ms">Q & A</tt:p>
        <tt:p begin="soon" end="5s">lost</tt:p></tt:div><tt:div begin="1m">
        <tt:p><tt:span begin="1s" end="2s">word</tt:span> <tt:span begin="2s" end="75f">times</tt:span></tt:p>
        </tt:div></tt:body></tt:tt>"#;
    let expected = ["1.5-2.2 R&D café a <i>", "3-3.5 Q & A", "61-63 word times"];
    assert_eq!(lines(file), expected);
    assert_eq!(parsed(file).unreadable, 1);
    assert_eq!(parsed(file).language.unwrap(), "de");
    assert_eq!(lines(&file[..file.find("word").unwrap()]), expected[..2]);
}

#[test]
fn rolling_captions_cut_anywhere_give_a_start_of_the_whole() {
    let spoken = ["go on now", "and then", "we stop here", "all done"];
    let (mut vtt, mut shown) = (String::from("WEBVTT\n\n"), " ");
    for (second, line) in spoken.into_iter().enumerate() {
        let timed = line.replacen(' ', &format!("<00:00:0{second}.500><c> "), 1) + "</c>";
        vtt += &format!(
            "00:00:0{second}.000 --> 00:00:0{second}.990 align:start\n{shown}\n{timed}\n\n\
             00:00:0{second}.990 --> 00:00:0{}.000 align:start\n{line}\n \n\n",
            second + 1
        );
        shown = line;
    }
    for end in vtt.find("go").unwrap()..=vtt.len() {
        let segments = parse(&vtt.as_bytes()[..end]).unwrap().segments;
        let words = Vec::from_iter(segments.into_iter().map(|segment| segment.text)).join(" ");
        let is_a_start = spoken.join(" ").starts_with(&words);
        assert!(is_a_start, "{words:?} from {:?}", &vtt[..end]);
    }
    assert_eq!(lines(&vtt).len(), spoken.len());
}

#[test]
fn a_huge_cue_is_noticed_in_every_format() {
    let words = "a ".repeat(MAX_CUE_BYTES);
    for file in [
        srt_of(&words),
        format!("[Events]\nDialogue: 0,0:00:01.00,0:00:02.00,D,,0,0,0,,{words}"),
        format!(r#"{{"events":[{{"tStartMs":0,"segs":[{{"utf8":"{words}"}}]}}]}}"#),
        format!(r#"<tt><p begin="1s">{words}</p></tt>"#),
    ] {
        let (subtitles, start) = (parsed(&file), &file[..9]);
        assert!(subtitles.has_huge_cue, "{start}");
        assert!(subtitles.segments.is_empty(), "{start}");
    }
}

const TTML_SCRAPS: &str = concat!(
    r#"<tt( tickRate="0"| frameRate="(nan|-1|25)")?>(<(p|span|div)( (begin|end|dur)="#,
    r#""(1s|9f|5t|0:0:1:inf|1e99|x)")*>|</(p|span|div)>|<br/>|&amp;|é|[ -~]){0,30}"#
);

const SCRAPS: &str = concat!(
    r"(WEBVTT|\[Events\]|Format: Start,End,Text|Dialogue: |0:0[0-9]:0[0-9][.,][0-9]{1,3}| --> |",
    r"\n|\n\n|\n[0-9]\n|,|: |<v |<|>|</|<rt>|\{\\p[01]|\{|\}|&amp|é|日|→|[ -~]){0,60}"
);

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(512))]

    #[test]
    fn any_scraps_give_orderly_segments_or_a_refusal(file in prop_oneof![SCRAPS, TTML_SCRAPS]) {
        let subtitles = parse(file.as_bytes()).unwrap_or_default();
        let from_cache = cached::decode(cached::encode(&subtitles).unwrap().as_bytes());
        prop_assert_eq!(from_cache.as_ref(), Some(&subtitles));
        let segments = subtitles.segments;
        prop_assert!(segments.is_sorted_by(|a, b| a.start <= b.start));
        for segment in segments {
            prop_assert!(0.0 <= segment.start && segment.start <= segment.end);
            prop_assert!(!segment.text.is_empty() && !segment.text.contains(char::is_control));
        }
    }

    #[test]
    fn our_own_vtt_reads_back(texts in prop::collection::vec("[a-z<>&é-]{1,9}( [0-9<>&-]{1,5})?", 1..6)) {
        let segment = |(text, at): (&String, u32)| Segment {
            speaker: (at % 2 == 0).then(|| text.clone()),
            ..Segment::new(f64::from(at) * 999.123, f64::from(at) * 999.123 + 1.0, text)
        };
        let segments: Vec<_> = texts.iter().zip(0..).map(segment).collect();
        prop_assert_eq!(parse(formats::vtt(&segments, Default::default()).as_bytes()).unwrap().segments, segments);
    }
}

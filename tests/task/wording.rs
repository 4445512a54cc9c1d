//! What an answer or a finding can be shown to have wrong, and what an honest one may say.

use serde_json::{Value, json};

use super::{Desk, assert_says};

const TALK: &str = "1\n00:00:05,000 --> 00:00:08,000\nWe don't plan to\n
2\n00:00:08,000 --> 00:00:11,000\nship it on Friday, the users' day.\n
3\n00:00:20,000 --> 00:00:23,000\nIt was -5 degrees at ten thirty, and the train left at 9:45.\n
4\n00:00:30,000 --> 00:00:33,000\n今日は晴れです。Привет, мир!\n
5\n00:05:00,000 --> 00:05:03,000\ncancel the whole project\n
6\n00:09:00,000 --> 00:09:03,000\nThe password is swordfish.\n";

/// Ten minutes at a frame a second. ev-1 is the speech up to 6:00, and ev-2 the rest.
fn with_talk() -> Desk {
    let desk = Desk::bare();
    desk.ffmpeg("-f lavfi -i color=s=32x18:r=1:d=600 -preset ultrafast talk.mp4");
    desk.write("talk.srt", TALK);
    desk.json(
        "videoarm-memory init --video talk.mp4 --question 'Is there a launch date?' \
         --option 'A. Next spring' --option 'B. At 8:15'",
    );
    desk.json("videoarm-audio talk.mp4 --end 6:00");
    desk.json("videoarm-audio talk.mp4 --start 6:00");
    desk
}

fn answer(desk: &Desk, text: &str, ids: &str) -> Value {
    let text = shlex::try_quote(text).unwrap();
    let reply = desk.json(&format!(
        "videoarm-memory answer --answer {text} --confidence 0.9 --evidence {ids}"
    ));
    assert_eq!(reply["evidence_valid"], reply["problems"] == json!([]));
    reply
}

#[track_caller]
fn assert_warned(reply: &Value, words: &str) {
    assert_eq!(reply["evidence_valid"], true, "{reply}");
    assert_says(&reply["warnings"], words);
}

#[test]
fn an_honest_answer_passes_without_a_warning() {
    let desk = with_talk();
    for text in [
        "At 0:05 she says \"We don't plan to ship it on Friday\".",
        "“we DON’T plan to ship it,” she says (0:05–0:11), and ‘the users’ day’",
        "It's the users' day, and they don't like the '90s or rock 'n' roll",
        "'We don't plan ... on Friday' and \"[W]e don't plan to ship it [the app] on Friday\"",
        "\"on Friday … it was −5 degrees\"",
        "There is no \"launch date\", so \"A. Next spring\" is out, as is 8:15",
        "「今日は晴れ」と言う, «привет мир», „Ship it“",
        "The train left at 9:45, and it was cold at 10:30",
        "The 16:10 video is 10:00 long, at a ratio of 20:15; the break lasts 7:30",
        "The whole 10:00 has a 27\" screen, a wait of 500 seconds and `say \"hi\"`",
        "At 300 s, or about 6:04",
        "A. \"Next spring\"",
        "The answer is \"Next spring\", for the \"launch date\" in the question",
        "In \"talk.mp4\" it is \"minus five degrees at 10:30\"",
        "The train left at 9:45 a.m.",
        r#"{"choice": "made-up key", "why": ["she says 'ship it'"]}"#,
    ] {
        let reply = answer(&desk, text, "ev-1");
        assert_eq!(
            [&reply["problems"], &reply["warnings"]],
            [&json!([]); 2],
            "{text}"
        );
        assert_eq!(reply["rests_on"], json!(["transcript"]));
    }
}

#[test]
fn what_can_be_shown_false_fails_with_its_remedy() {
    let desk = with_talk();
    for (text, fault, remedy) in [
        (
            "She says \"we ship on Monday\"",
            "is not in any cited text",
            "exact words",
        ),
        (
            "It does not work and she says ‘we give up’.",
            "is not in",
            "exact words",
        ),
        ("彼女は「今日は雨です」と言う", "is not in", "exact words"),
        (r#"["she says 'no way'"]"#, "is not in", "exact words"),
        (
            "“The password is swordfish”",
            "is not in",
            "--evidence ev-0002",
        ),
        (
            "\"We don't plan to ... cancel the whole project\"",
            "at 0:05 and 5:00",
            "each passage",
        ),
        (
            "«Привет, мир! cancel the whole project»",
            "at 0:30 and 5:00",
            "each passage",
        ),
        ("\"It was 5 degrees\"", "minus sign", "with the sign"),
        ("\"5 degrees\"", "minus sign", "with the sign"),
        (
            "She says it at 7:30",
            "7:30 is outside the cited evidence (0:00-6:00)",
            "correct it",
        ),
        (
            "Saving does not work at 450 s",
            "450 s is outside",
            "correct it",
        ),
        ("1:02:03", "1:02:03 is outside", "correct it"),
        ("From 0:05 to 9:01", "9:01 is outside", "--evidence ev-0002"),
    ] {
        let problems = &answer(&desk, text, "ev-1")["problems"];
        assert_says(problems, fault);
        assert_says(problems, remedy);
    }
    let shown = desk.show();
    assert_eq!(shown["evidence_valid"], false);
    assert_says(&shown["advice"], "the answer fails");
    assert_eq!(
        answer(&desk, "\"swordfish\" at 9:01", "ev-1,ev-2")["evidence_valid"],
        true
    );
}

#[test]
fn what_only_the_sentence_could_settle_is_a_warning_and_an_image_excuses_nothing() {
    let desk = with_talk();
    for text in [
        "She says \"Friday\", not \"Monday\"",
        "The word \"Monday\" is never said",
        "\"Привет, мир\" (\"hello, world\")",
        "I did not listen to 7:00–8:00",
        "She never says \"Monday\", \"Tuesday\" or \"soon\"",
        "\"Monday\" and \"Tuesday\" do not appear",
        "\"ship it\", which means \"release it\"",
        "She never says \"Friday\"",
        "Nothing happens at 12:00, which is past the end",
    ] {
        assert_warned(&answer(&desk, text, "ev-1"), "that is right only if");
    }
    desk.go_on(&desk.json("videoarm-extract-frames talk.mp4 --frames 7 --review"));
    let banner = answer(&desk, "A banner says \"Sale\"", "ev-1,ev-3");
    assert_says(&banner["problems"], "--seen");
    assert_eq!(banner["rests_on"], json!(["images", "transcript"]));
    assert_warned(
        &answer(&desk, "It is 11:55 PM", "ev-3"),
        "a cited image shows",
    );
    let clock = answer(&desk, "The clock shows 11:55", "ev-3");
    assert_says(&clock["problems"], "past the video's end (10:00)");
    assert_says(&desk.show()["problems"], "--seen");
    assert_eq!(
        answer(&desk, "\"It was 5 degrees\"", "ev-1,ev-3")["evidence_valid"],
        false
    );
}

#[test]
fn a_finding_must_lie_within_its_evidence_and_a_quote_must_have_some() {
    let desk = with_talk();
    desk.json("videoarm-find talk.mp4 Friday --in speech --end 60");
    for (finding, ids, fault) in [
        (
            "scene --caption c --frame-interval 400,410 --evidence ev-1",
            "ev-1",
            "frames 0-360",
        ),
        (
            "scene --caption c --frame-interval 10,500 --evidence ev-1",
            "ev-1",
            "outside its evidence",
        ),
        (
            "scene --caption c --frame-interval 90,99 --evidence ev-3",
            "ev-3",
            "outside its evidence",
        ),
        (
            "audio --text 'we give up' --frame-interval 1,2",
            "ev-1",
            "no evidence behind it",
        ),
        (
            "audio --text swordfish --frame-interval 1,2",
            "ev-1",
            "no evidence behind it",
        ),
        (
            "audio --text 'plan to … cancel' --evidence ev-1",
            "ev-1",
            "separate passages",
        ),
        (
            "audio --text 'was 5 degrees' --evidence ev-1",
            "ev-1",
            "minus sign",
        ),
    ] {
        let saved = desk.json(&format!("videoarm-memory add {finding}"));
        assert_says(&saved["warnings"], fault);
        let problem = answer(&desk, "B", ids)["problems"][0].take();
        assert_says(&problem, fault);
        desk.json(problem.as_str().unwrap().split_once("after: ").unwrap().1);
    }
    desk.json("videoarm-audio talk.mp4 --end 7");
    desk.json("videoarm-audio talk.mp4 --start 7 --end 12");
    for finding in [
        "scene --caption c --frame-interval 10,360 --evidence ev-1",
        "scene --caption c --frame-interval 10,500 --evidence ev-1,ev-2",
        "scene --caption c --frame-interval 5,50 --evidence ev-3",
        "scene --caption c --evidence ev-2,ev-4",
        "audio --text 'we don’t plan to ship it' --evidence ev-5,ev-4",
        "audio --text 'ship it' --frame-interval 8,11",
    ] {
        desk.json(&format!("videoarm-memory add {finding}"));
    }
    assert_eq!(
        answer(&desk, "B", "ev-1,ev-2,ev-3,ev-4,ev-5")["problems"],
        json!([])
    );
}

#[test]
fn a_run_that_holds_nothing_supports_only_that_it_is_not_there() {
    let desk = with_talk();
    desk.json("videoarm-find talk.mp4 kubernetes --in speech");
    desk.json("videoarm-scenes talk.mp4 --end 20");
    desk.ffmpeg("-f lavfi -i color=s=32x18:d=1 silent.mp4");
    assert_eq!(desk.json("videoarm-audio silent.mp4")["status"], "no_audio");
    for id in ["ev-3", "ev-4", "ev-5"] {
        let reply = answer(&desk, "It is not there", id);
        assert_warned(&reply, "and nothing else");
        assert_eq!(reply["rests_on"], json!(["empty_search"]));
    }
    assert_warned(
        &answer(&desk, "Zero hits for \"Kubernetes\"", "ev-3"),
        "did not find",
    );
    assert_eq!(
        answer(&desk, "It shows \"best at frame\"", "ev-4")["evidence_valid"],
        false
    );

    let mixed = answer(&desk, "B", "ev-1,ev-3,ev-4,ev-5");
    assert_eq!(mixed["rests_on"], json!(["transcript", "empty_search"]));
    assert_eq!(desk.show()["advice"]["action"], "continue");
    answer(&desk, "B", "ev-1,ev-2");
    assert_eq!(desk.show()["advice"]["action"], "answer");

    desk.json("videoarm-find talk.mp4 swordfish --in speech");
    assert_eq!(answer(&desk, "At 9:00", "ev-6")["warnings"], json!([]));
    assert_warned(&answer(&desk, "At 4:00", "ev-6"), "none of the hits");
}

#[test]
fn one_run_may_hold_images_speech_and_screen_text() {
    let desk = with_talk();
    desk.go_on(&desk.json("videoarm-extract-frames talk.mp4 --frames 7 --review"));
    let mut rows = desk.rows();
    let row = rows.iter_mut().find(|row| row["id"] == "ev-0003").unwrap();
    let line =
        |text, spoken| json!({"start_time": 7, "end_time": 7, "text": text, "spoken": spoken});
    row["text"] = json!([line("Balance -40", false), line("oh dear", true)]);
    desk.write(
        "task.ledger.jsonl",
        String::from_iter(rows.iter().map(|row| format!("{row}\n"))),
    );
    let reply = answer(&desk, "\"Oh dear\", at \"Balance -40\"", "ev-3");
    assert_eq!(
        reply["rests_on"],
        json!(["images", "transcript", "screen_text"])
    );
    assert_eq!([&reply["problems"], &reply["warnings"]], [&json!([]); 2]);
    assert_says(
        &answer(&desk, "\"Balance 40\"", "ev-3")["problems"],
        "minus sign",
    );
}

#[test]
fn no_excuse_covers_words_that_are_given_as_the_videos() {
    let desk = with_talk();
    desk.json("videoarm-find talk.mp4 kubernetes --in speech");
    for (text, fault) in [
        ("She gives a \"launch date\"", "launch date"),
        ("B. She says \"Next spring\"", "Next spring"),
        ("A. She says \"Next spring\"", "Next spring"),
        ("B, since \"Next spring\" comes up", "Next spring"),
        ("B. At 8:15", "8:15 is outside"),
        ("The slide reads \"talk\"", "talk"),
        ("She says \"Kubernetes\"", "Kubernetes"),
        ("A search for \"Kubernetes\" finds it", "Kubernetes"),
        ("She does not hesitate to say \"Monday\"", "Monday"),
        (
            "It is not \"Sunday\", \"Monday\" is what she says",
            "Monday",
        ),
        ("\"ship it\" (\"we are bankrupt\")", "bankrupt"),
        ("«Привет, мир» (\"hello, 5 worlds\")", "5 worlds"),
        ("\"ship \"nothing\" on Friday\"", "nothing"),
        ("She says `we give up`", "we give up"),
        ("\"We ... plan to ship it\"", "leaves out a negation"),
        ("I did not check why it stops at 7:30", "7:30 is outside"),
        ("It stops at 0:09 PM", "0:09 is in no cited text"),
        (
            "\"ship it on Monday\"",
            "ship it on Friday, the users' day.\\\" at 0:08",
        ),
    ] {
        let cited = if text.contains(':') {
            "ev-1"
        } else {
            "ev-1,ev-3"
        };
        assert_says(&answer(&desk, text, cited)["problems"], fault);
    }
}

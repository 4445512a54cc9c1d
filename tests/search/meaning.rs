//! `related` in `videoarm-find`, and the outline of a look, with the real sentence models.

use serde_json::{Value, json};

use super::{list, number};
use crate::support::Sandbox;

const BREAD: &str = "Knead the dough, and let the loaf rise overnight before it goes in the oven.";
const STARS: &str = "The telescope showed a comet passing Jupiter, far beyond the orbit of Mars.";
const TAXES: &str = "Your accountant files the return, and deducts expenses from taxable income.";

/// Makes `NAME.flac`, with captions that say each of `lines` again and again for `seconds`.
fn talk(sandbox: &Sandbox, name: &str, lines: &[&str], seconds: usize) {
    let length = seconds * lines.len();
    sandbox.ffmpeg(&format!(
        "-f lavfi -i anullsrc=r=8000:cl=mono:d={length} {name}.flac"
    ));
    let clock = |time: usize| format!("00:{:02}:{:02}.000", time / 60, time % 60);
    let cue = |start: usize| {
        format!(
            "{} --> {}\n{}\n\n",
            clock(start),
            clock(start + 6),
            lines[start / seconds]
        )
    };
    let cues = String::from_iter((0..length).step_by(7).map(cue));
    std::fs::write(
        sandbox.path(&format!("{name}.vtt")),
        format!("WEBVTT\n\n{cues}"),
    )
    .unwrap();
}

fn best(reply: &Value) -> &Value {
    &list(reply, "related")[0]
}

#[test]
fn a_paraphrase_is_related_and_no_hit() {
    let sandbox = Sandbox::default();
    talk(&sandbox, "talk", &[STARS, BREAD, TAXES], 56);
    let reply = sandbox.json("videoarm-find talk.flac 'baking bread' --budget 0");
    assert_eq!((&reply["hits"], &reply["total"]), (&json!([]), &json!(0)));
    assert!(
        (56.0..=84.0).contains(&number(best(&reply), "start_time")),
        "{reply}"
    );
    assert!(best(&reply).get("match").is_none(), "{reply}");

    let reply = sandbox.json("videoarm-find talk.flac 'the offside rule in football' --budget 0");
    assert!(reply.get("related").is_none(), "{reply}");
}

#[test]
fn a_score_is_the_cosine_of_the_model_in_floats() {
    let sandbox = Sandbox::default();
    talk(&sandbox, "talk", &[BREAD], 7);
    let reply = sandbox.json("videoarm-find talk.flac 'baking bread' --budget 0");
    // The same weights give this in a plain NumPy BERT.
    assert!(
        (number(best(&reply), "score") - 0.57).abs() <= 0.015,
        "{reply}"
    );
}

#[test]
fn beside_the_phrase_related_passages_must_be_asked_for() {
    let sandbox = Sandbox::default();
    talk(&sandbox, "talk", &["We bake bread.", STARS, BREAD], 56);
    let find = |flags: &str| {
        sandbox.json(&format!(
            "videoarm-find talk.flac 'bake bread' --budget 0 {flags}"
        ))
    };
    assert!(find("").get("related").is_none());
    assert!(find("--related")["related"].to_string().contains("Knead"));
}

#[test]
fn a_folder_is_ranked_by_meaning_and_a_passage_can_be_quoted() {
    let sandbox = Sandbox::default();
    std::fs::create_dir(sandbox.path("talks")).unwrap();
    for (name, line) in [("a", STARS), ("b", TAXES), ("c", BREAD)] {
        talk(&sandbox, &format!("talks/{name}"), &[line], 28);
    }
    let reply =
        sandbox.json("videoarm-find talks 'what I owe the government each year' --budget 0");
    assert!(
        best(&reply)["video"].as_str().unwrap().ends_with("b.flac"),
        "{reply}"
    );

    sandbox.json("videoarm-look talks/b.flac --question 'Who pays?' --end 1 --memory task.json");
    let reply = sandbox
        .json("videoarm-find talks/b.flac 'what I owe the government each year' --budget 0 --memory task.json");
    let id = reply["evidence_id"].as_str().unwrap();
    let answer = sandbox.text(&format!(
        "videoarm-memory answer --answer 'It says \"deducts expenses from taxable income\"' --confidence 0.9 --evidence {id} --memory task.json"
    ));
    assert!(answer.contains("\"evidence_valid\":true"), "{answer}");
}

#[test]
fn a_query_in_another_language_takes_the_multilingual_model() {
    let sandbox = Sandbox::default();
    talk(&sandbox, "talk", &[STARS, BREAD, TAXES], 56);
    let reply = sandbox.json("videoarm-find talk.flac '用望远镜观察行星' --budget 0");
    assert!(number(best(&reply), "start_time") < 56.0, "{reply}");
}

#[test]
fn without_the_model_the_words_are_still_searched() {
    let sandbox = (Sandbox::default().with("VIDEOARM_MEANING_MODEL", "absent/model"))
        .with("HF_HUB_OFFLINE", "1");
    talk(&sandbox, "talk", &[BREAD], 28);
    let reply = sandbox.json("videoarm-find talk.flac 'dough oven' --budget 0");
    assert_eq!(list(&reply, "hits")[0]["match"], "words", "{reply}");
    assert!(
        reply["warnings"]
            .to_string()
            .contains("nothing was searched by meaning"),
        "{reply}"
    );
}

#[test]
fn a_long_look_has_an_outline_and_the_passage_for_a_paraphrase() {
    let sandbox = Sandbox::default();
    talk(&sandbox, "talk", &[STARS, BREAD, TAXES], 182);
    let reply = sandbox.json("videoarm-look talk.flac --question 'Baking?' --budget 0");
    let outline = list(&reply, "outline");
    assert_eq!(outline.len(), 3, "{reply}");
    for (section, (start, gist)) in
        outline
            .iter()
            .zip([(0.0, STARS), (182.0, BREAD), (364.0, TAXES)])
    {
        assert!(
            (number(section, "start_time") - start).abs() <= 14.0,
            "{section}"
        );
        assert_eq!(section["gist"], gist);
    }
    // A talk of that length is given whole.
    talk(&sandbox, "longer", &[STARS, BREAD, TAXES], 280);
    let reply = sandbox.json("videoarm-look longer.flac --question 'Baking?' --budget 0");
    let said = list(&reply, "segments");
    assert!(
        said.iter().filter(|one| one["text"] == BREAD).count() * 2 > said.len(),
        "{reply}"
    );
}

#[test]
fn a_question_with_no_subject_gets_its_passage_and_only_a_summary_reads_the_outline() {
    const DRAWBACK: &str = "The one drawback is that every table gets columns that it never uses.";
    let sandbox = Sandbox::default();
    let look = |name: &str, question: &str| {
        sandbox.text(&format!(
            "videoarm look {name}.flac --question '{question}' --budget 0"
        ))
    };
    let mut lines = [[STARS; 15], [BREAD; 15], [TAXES; 15]].concat();
    lines[38] = DRAWBACK;
    talk(&sandbox, "long", &lines, 28);
    let found = look("long", "What downside of this approach does he admit to?");
    assert!(found.contains(DRAWBACK), "{found}");
    assert!(
        found.contains("in passages") && !found.contains("outline"),
        "{found}"
    );
    let summary = look("long", "Sum this talk up for me.");
    assert!(
        summary.contains("outline") && summary.contains("speech, in passages:\n[0:00]"),
        "{summary}"
    );

    // A few sections leave room for how the talk ends.
    const FAREWELL: &str = "Next week we will fill in the tax return together.";
    talk(
        &sandbox,
        "brief",
        &[&[STARS; 10][..], &[BREAD; 10], &[TAXES; 9], &[FAREWELL]].concat(),
        28,
    );
    let summary = look("brief", "Sum this talk up for me.");
    assert!(
        summary.contains("in passages") && summary.contains(FAREWELL),
        "{summary}"
    );

    talk(&sandbox, "short", &lines, 14);
    let whole = look("short", "What downside of this approach does he admit to?");
    assert!(
        whole.contains("speech:\n") && !whole.contains("not listed"),
        "{whole}"
    );
}

#[test]
fn the_notes_of_a_long_talk_begin_with_its_outline() {
    let sandbox = Sandbox::default();
    talk(&sandbox, "talk", &[STARS, BREAD, TAXES], 182);
    sandbox.ffmpeg("-f lavfi -i color=white:s=64x64:r=1:d=546 talk.mp4");
    sandbox.json("videoarm-notes talk.mp4 --output talk.md --budget 0");
    let notes = std::fs::read_to_string(sandbox.path("talk.md")).unwrap();
    let items = notes.lines().filter(|line| line.starts_with("- **"));
    let gists = items.map(|line| line.split_once(": ").unwrap().1);
    assert_eq!(Vec::from_iter(gists), [STARS, BREAD, TAXES]);
}

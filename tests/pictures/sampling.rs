//! Which frames are embedded, and that none is embedded twice.

use std::process::Stdio;

use serde_json::{Value, json};

use super::{little_model, number, warns};
use crate::support::Sandbox;

const FIND: &str = "videoarm-find v.mp4 'a red car' --in picture";

/// Makes `v.mp4`: 150 s that never stop changing, with a keyframe every 10 s.
fn restless_video() -> Sandbox {
    let sandbox = little_model::sandbox();
    let cells =
        "life=s=16x16:r=4:ratio=0.4:seed=1:rule=B3678/S23:life_color=0x606060:death_color=0x404040";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i {cells},scale=64:64:flags=neighbor -t 150 -g 40 -sc_threshold 0 -pix_fmt yuv420p v.mp4"
    ));
    sandbox
}

/// How many frames were embedded, and the longest gap.
fn coverage(reply: &Value) -> (f64, f64) {
    let searched = &reply["searched"][0];
    (
        number(&searched["count"]),
        number(&searched["max_gap_seconds"]),
    )
}

/// How many times a run with `--verbose` started ffmpeg to get pictures.
fn decodes(stderr: &[u8]) -> usize {
    String::from_utf8_lossy(stderr).matches("rgb24").count()
}

#[test]
fn the_sweep_comes_first_and_a_short_range_gets_every_candidate() {
    let sandbox = restless_video();
    let quick = sandbox.json(&format!("{FIND} --quick"));
    assert_eq!(
        (coverage(&quick), &quick["complete"]),
        ((16.0, 9.75), &json!(true))
    );
    let (count, gap) = coverage(&sandbox.json(FIND));
    assert!(
        (40.0..120.0).contains(&count) && gap <= 5.0,
        "{count} {gap}"
    );
    let part = sandbox.json(&format!("{FIND} --start 60 --end 80"));
    assert_eq!(coverage(&part).1, 0.25);
    for hit in part["hits"].as_array().unwrap() {
        assert!(number(&hit["start_time"]) >= 60.0 && number(&hit["end_time"]) <= 80.0);
    }
    let instant = sandbox.json(&format!("{FIND} --start 100.6 --end 100.7 --quick"));
    assert_eq!(instant["hits"][0]["frame"], 402);
}

#[test]
fn a_still_view_is_embedded_once_and_half_a_second_s_change_in_it_too() {
    let sandbox = little_model::sandbox();
    let spot = "drawbox=20:20:8:8:red:fill:enable='between(t,43.2,43.7)'";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i color=gray:s=128x128:r=10:d=90 -vf \"{spot}\" v.mp4"
    ));
    assert_eq!(coverage(&sandbox.json(FIND)), (2.0, 0.4));
}

#[test]
fn runs_on_a_tiny_budget_add_up_to_one_run_and_a_later_query_decodes_nothing() {
    let sandbox = restless_video();
    sandbox.ffmpeg("-i v.mp4 -t 12 -c copy short.mp4");
    let find = FIND.replace("v.mp4", "short.mp4");
    let whole = sandbox.json(&find);
    std::fs::remove_dir_all(sandbox.path("cache")).unwrap();
    let replies = sandbox.follow(&format!("{find} --budget 0.001"));
    assert!(replies.len() > 3);
    let last = replies.last().unwrap();
    assert_eq!(
        (&last["hits"], &last["searched"]),
        (&whole["hits"], &whole["searched"])
    );
    let later = sandbox.run("videoarm-find short.mp4 car --in picture --verbose");
    assert_eq!((later.status.success(), decodes(&later.stderr)), (true, 0));
}

#[test]
fn three_processes_together_decode_what_one_does() {
    let sandbox = restless_video();
    let line = format!("{FIND} --verbose");
    let alone = decodes(&sandbox.run(&line).stderr);
    assert!(alone > 0);
    std::fs::remove_dir_all(sandbox.path("cache")).unwrap();
    let start = |_| {
        let mut command = sandbox.command(&line);
        command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    };
    let outputs = [0; 3]
        .map(start)
        .map(|child| child.wait_with_output().unwrap());
    assert!(outputs.iter().all(|output| output.status.success()));
    assert_eq!(
        outputs
            .iter()
            .map(|output| decodes(&output.stderr))
            .sum::<usize>(),
        alone
    );
}

#[test]
fn bad_requests_name_their_cause() {
    let sandbox = little_model::sandbox();
    sandbox.ffmpeg("-f lavfi -i testsrc=d=1 v.mp4");
    sandbox.ffmpeg("-f lavfi -i testsrc -frames:v 1 shot.png");
    sandbox.ffmpeg("-f lavfi -i anullsrc -t 1 sound.wav");
    let whole = std::fs::read(sandbox.path("shot.png")).unwrap();
    std::fs::write(sandbox.path("cut.png"), &whole[..whole.len() / 2]).unwrap();
    for (rest, code) in [
        ("v.mp4 --in picture", "usage"),
        ("v.mp4 car --like shot.png", "usage"),
        ("v.mp4 --like shot.png --in screen", "usage"),
        ("v.mp4 --like absent.png", "not_found"),
        ("v.mp4 --like cut.png", "unreadable_media"),
        (". --like v.mp4", "unreadable_media"),
        ("sound.wav car --in picture", "no_video_stream"),
        ("v.mp4 car --in picture --start 5", "out_of_range"),
        (
            "v.mp4 car --in picture --picture-model large",
            "model_not_found",
        ),
        ("v.mp4 car --in picture --picture-model .", "bad_model"),
    ] {
        sandbox.error(&format!("videoarm-find {rest}"), code);
    }
    let mixed = sandbox.json("videoarm-find sound.wav car --in picture,chapters");
    assert!(warns(&mixed, "only sound"), "{mixed}");
}

#[test]
fn a_hit_is_no_evidence_that_its_description_is_true() {
    let sandbox = little_model::sandbox();
    sandbox.ffmpeg("-f lavfi -i testsrc=d=1 v.mp4");
    sandbox.text("videoarm-memory init --video v.mp4 --question 'Which colour?' --memory t.json");
    let found = sandbox.json(&format!("{FIND} --memory t.json"));
    let id = found["evidence_id"].as_str().unwrap();
    let answer = format!(
        "videoarm-memory answer --answer red --confidence 0.5 --evidence {id} --memory t.json"
    );
    assert_eq!(sandbox.json(&answer)["rests_on"], json!(["empty_search"]));
}

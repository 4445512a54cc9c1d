//! `videoarm-compare`.

use serde_json::{Value, json};

use super::{list, number, recorded};
use crate::support::Sandbox;

#[test]
fn a_fix_s_differences_come_first_and_one_answer_cites_both_recordings() {
    let ((before, _), (after, _), sandbox) = (
        recorded("before", 30),
        recorded("after", 60),
        Sandbox::default(),
    );
    let reply = sandbox.json(&format!(
        "videoarm-compare {before} {after} --question 'Fixed?' --memory t.json"
    ));
    let first = &list(&reply, "differences")[..3];
    let of_kind = |kind: &str| {
        first
            .iter()
            .find(|one| one["kind"] == kind)
            .unwrap_or_else(|| panic!("{kind} in {reply}"))
    };
    let gone = of_kind("only_before");
    assert!(
        gone["before"]["text"]
            .as_str()
            .unwrap()
            .contains("Error 502")
            && gone["after"].is_null()
    );
    let total = of_kind("changed");
    assert_eq!(
        [&total["before"]["text"], &total["after"]["text"]],
        ["Total: $145.00", "Total: $90.00"]
    );
    let seconds = |side: &Value| number(&side["end_time"]) - number(&side["start_time"]);
    let load = of_kind("timing");
    assert!(
        (seconds(&load["before"]) - 2.0).abs() < 0.07
            && (seconds(&load["after"]) - 0.5).abs() < 0.04,
        "{load}"
    );
    assert_eq!(list(&reply, "image_paths").len(), 2);

    let answer = |text: &str| {
        let line = reply["next_action"].as_str().unwrap();
        let mut words = shlex::split(line).unwrap();
        let place = words.iter().position(|word| word == "--answer").unwrap() + 1;
        words[place] = text.to_owned();
        sandbox.json(&shlex::try_join(words.iter().map(String::as_str)).unwrap())
    };
    let answered = answer("It said \"Total: $145.00\" and now says \"Total: $90.00\".");
    assert_eq!(answered["evidence_valid"], true, "{answered}");
}

#[test]
fn two_takes_of_one_flow_have_no_difference_to_speak_of() {
    let ((before, _), (again, _)) = (recorded("before", 60), recorded("again", 30));
    let reply =
        Sandbox::default().json(&format!("videoarm-compare {before} {again} --max-images 0"));
    assert!(list(&reply, "differences").len() <= 1, "{reply}");
    assert!(
        number(&reply["aligned"]["before"]) > 0.9 && reply["same_flow"] == true,
        "{reply}"
    );
}

#[test]
fn no_difference_comes_with_what_was_not_compared() {
    let (video, _) = recorded("before", 60);
    let reply = Sandbox::default().json(&format!("videoarm-compare {video} {video}"));
    assert_eq!(reply["differences"], json!([]));
    assert!(
        reply["warnings"].to_string().contains("small change"),
        "{reply}"
    );
}

#[test]
fn recordings_of_other_things_are_not_compared() {
    let ((phone, _), (terminal, _)) = (recorded("phone", 30), recorded("terminal", 30));
    let reply = Sandbox::default().json(&format!("videoarm-compare {phone} {terminal}"));
    assert_eq!(
        (&reply["same_flow"], &reply["differences"]),
        (&json!(false), &json!([]))
    );
}

#[test]
fn a_long_recording_is_refused_at_once() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i color=s=32x32:r=1:d=700 long.mp4");
    let error = sandbox.error("videoarm-compare long.mp4 long.mp4", "out_of_range");
    assert!(error["hint"].as_str().unwrap().contains("videoarm-clip"));
}

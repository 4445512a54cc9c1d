//! `videoarm-steps`.

use serde_json::{Value, json};

use super::{list, number, recorded};
use crate::support::Sandbox;

fn column(reply: &Value, key: &str) -> Value {
    list(reply, "steps")
        .iter()
        .map(|step| step[key].clone())
        .collect()
}

#[test]
fn clicks_have_their_labels_and_results_and_hovers_are_no_steps() {
    let ((video, truth), sandbox) = (recorded("steps", 60), Sandbox::default());
    sandbox.json(&format!(
        "videoarm-memory init --video {video} --question 'How?' --memory t.json"
    ));
    let reply = sandbox.json(&format!("videoarm-steps {video} --grid --memory t.json"));
    for key in ["action", "target", "text"] {
        assert_eq!(column(&reply, key), column(&truth, key));
    }
    for (step, true_one) in list(&reply, "steps").iter().zip(list(&truth, "steps")) {
        assert!(
            (number(&step["time"]) - number(&true_one["from"])).abs() <= 0.2,
            "{step}"
        );
        if let Some(words) = true_one["result"].as_str() {
            assert!(step["result"].as_str().unwrap().contains(words), "{step}");
        }
        if step["action"] == "click" {
            assert_eq!(
                step["result"].is_null(),
                true_one["response_seconds"].is_null(),
                "{step}"
            );
        }
    }
    assert!(!list(&reply, "images").is_empty());

    sandbox.json("videoarm-report --output ticket.md --memory t.json");
    let ticket = std::fs::read_to_string(sandbox.path("ticket.md")).unwrap();
    assert!(ticket.contains("## Steps to reproduce\n\n1. "), "{ticket}");
    assert!(ticket.contains("Export CSV"), "{ticket}");
}

#[test]
fn a_load_is_timed_from_its_click() {
    let (video, _) = recorded("healthy", 30);
    let reply = Sandbox::default().json(&format!("videoarm-steps {video} --start 10"));
    assert_eq!(column(&reply, "target"), json!(["Refresh"]));
    // The button is released a tenth of a second after it is pressed.
    assert!(
        (number(&reply["steps"][0]["response_seconds"]) - 1.6).abs() < 0.07,
        "{reply}"
    );
}

#[test]
fn a_terminal_s_commands_are_exact_and_its_scrolling_is_no_step() {
    let (video, truth) = recorded("terminal", 30);
    let text = Sandbox::default().text(&format!("videoarm steps {video}"));
    let expected = (1..).zip(list(&truth, "steps"));
    for (line, (number, step)) in text.lines().zip(expected) {
        assert!(line.starts_with(&format!("{number}. ")), "{text}");
        assert!(
            line.contains(&format!("run `{}` → ", step["text"].as_str().unwrap())),
            "{text}"
        );
    }
    assert!(text.ends_with("-- 3 steps, complete\n"), "{text}");
}

#[test]
fn taps_are_found_with_no_pointer() {
    let (video, truth) = recorded("phone", 30);
    let reply = Sandbox::default().json(&format!("videoarm-steps {video}"));
    assert_eq!(column(&reply, "target"), column(&truth, "target"));
    let silent = |steps: &Value| {
        Vec::from_iter(
            list(steps, "steps")
                .iter()
                .map(|step| step["response_seconds"].is_null()),
        )
    };
    assert_eq!(silent(&reply), silent(&truth));
}

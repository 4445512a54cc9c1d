//! What real hosts send, and what they take.

use std::collections::BTreeSet;
use std::fs;

use serde_json::{Value, json};

use super::client::{CURRENT, Client, EARLIER, Reply};
use super::sandbox;
use crate::download::site::Site;

#[test]
fn a_call_without_an_id_is_refused_where_two_conversations_could_mean_it() {
    let sandbox = sandbox();
    sandbox.ffmpeg("-f lavfi -i smptebars=s=160x90:r=10:d=1 root/w.mp4");
    let mut client = Client::start(&sandbox, "--root root");
    let begin = |client: &mut Client, question| {
        let begun = json!({"action": "init", "video": "v.mp4", "question": question});
        client.call("video_memory", begun).after("-- id").to_owned()
    };
    let first = begin(&mut client, "Which port?");
    let elsewhere = client.call("video_scenes", json!({"video": "w.mp4"}));
    assert_ne!(elsewhere.after("-- id"), first);
    let heard = client.call("video_transcript", json!({"video": "v.mp4"}));
    assert_eq!(heard.after("-- id"), first);

    let second = begin(&mut client, "Which colour?");
    let answer = json!({"action": "answer", "answer": "8443", "confidence": 1, "evidence": "ev-1"});
    for (tool, arguments) in [
        ("video_memory", answer),
        ("video_scenes", json!({"video": "v.mp4"})),
        ("guard_recall", json!({"query": "port"})),
    ] {
        let text = client.error(tool, arguments, "no_task");
        for part in [&first, &second, "Which port?", "Which colour?"] {
            assert!(text.contains(part), "{text}");
        }
    }
    assert!(!fs::read_to_string(second).unwrap().contains("8443"));
}

#[test]
fn every_image_arrives_in_results_of_under_a_megabyte() {
    let sandbox = sandbox();
    sandbox.ffmpeg("-f lavfi -i color=gray:s=800x600:r=1:d=4,noise=alls=60:allf=t -preset ultrafast -qp 20 root/n.mp4");
    let id = sandbox.path("root/t.json");
    let mut client = Client::start(&sandbox, "--root root");
    let indices = |reply: &Reply| {
        assert!(reply.0.to_string().len() < 1_000_000);
        let labels = reply.images().into_iter().map(|(label, _)| label);
        Vec::from_iter(labels.map(|label| label[6..7].parse::<u32>().unwrap()))
    };
    let frames = json!({"video": "n.mp4", "frames": [0, 1, 2, 3], "per_image": 1, "id": id});
    let mut reply = client.call("video_frames", frames);
    let mut seen = BTreeSet::from_iter(indices(&reply));
    assert!(seen.len() < 4 && !reply.0.to_string().contains("to fit;"));
    let status = client.call("video_review", json!({"id": id}));
    let (_, ack) = status.after("nextAction").split_once(' ').unwrap();
    let mut ack: Value = serde_json::from_str(ack).unwrap();
    assert_eq!(ack["viewedIndices"], json!(seen));
    ack["viewedIndices"] = json!([3]);
    client.error("video_review", ack, "bad_index");
    for _ in 0..3 {
        let status = client.call("video_review", json!({"id": id}));
        client.follow(&status, "nextAction");
        reply = client.call(
            "video_review",
            json!({"id": id, "action": "next", "indices": [0, 1, 2, 3]}),
        );
        seen.extend(indices(&reply));
    }
    assert_eq!(seen.len(), 4);

    client.call("video_review", json!({"id": id, "action": "stop"}));
    sandbox.json("videoarm-extract-frames root/n.mp4 --frames 0,1 --per-image 1 --image-format png --review --memory root/t.json");
    let replayed = client.call("video_review", json!({"id": id, "action": "replay"}));
    assert_eq!(indices(&replayed), [4, 5]);
    assert!(replayed.images()[0].0.contains("to fit;"));
}

#[test]
fn half_an_emoji_and_other_unreadable_requests_get_a_reply() {
    let sandbox = sandbox();
    let mut client = Client::start(&sandbox, "--root root");
    let mut call = |id: u64, query: &str| {
        client.write_line(format!(
            r#"{{"jsonrpc":"2.0","id":{id},"method":"tools/call","params":{{"name":"video_find","arguments":{{"video":"v.mp4","query":{query}}}}}}}"#
        ));
        client.response(id)
    };
    let found = Reply(call(100, r#""port \ud83d""#)["result"].take());
    assert!(found.text().contains("port 8443"), "{}", found.0);
    for (id, query) in [
        (101, "1e999".into()),
        (102, "[".repeat(200) + &"]".repeat(200)),
    ] {
        assert!(call(id, &query)["error"].is_object());
    }
}

/// Those for which Codex asks the user.
fn needing_approval(client: &mut Client) -> Vec<String> {
    let list = client.request("tools/list", json!({}));
    let is_free = |hints: &Value| {
        hints["readOnlyHint"] == true
            || hints["destructiveHint"] == false && hints["openWorldHint"] == false
    };
    let tools = list["result"]["tools"].as_array().unwrap().iter();
    let asked = tools.filter(|tool| !is_free(&tool["annotations"]));
    asked
        .map(|tool| tool["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn codex_asks_only_before_a_new_url_is_fetched() {
    let sandbox = sandbox();
    let site = Site::of_folder(&sandbox.path("root"));
    let flags = "--root root --allow-private-urls";
    for revision in [CURRENT, EARLIER] {
        let mut codex =
            Client::start_named(&sandbox, flags, revision, Value::Null, "codex-mcp-client");
        assert_eq!(needing_approval(&mut codex), ["video_allow_url"]);
        codex.call("video_scenes", json!({"video": "v.mp4"}));
        let (url, requests) = (site.url("v.mp4"), site.state().requests.len());
        let refusal = codex.error("video_scenes", json!({"video": url}), "not_allowed");
        assert!(refusal.contains("video_allow_url") && site.state().requests.len() == requests);
        codex.call("video_allow_url", json!({"url": url}));
        codex.call("video_scenes", json!({"video": url}));
        codex.error(
            "video_scenes",
            json!({"video": url + "?more"}),
            "not_allowed",
        );
    }
    let open = "video_look video_frames video_transcript video_scenes video_motion video_steps \
        video_sound video_compare video_find video_clip video_memory";
    assert_eq!(
        needing_approval(&mut Client::start(&sandbox, flags)).join(" "),
        open
    );
}

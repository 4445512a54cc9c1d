//! Fetching, checking and cleaning a picture model, with a hub on loopback.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};
use tiny_http::Response;
use videoarm_core::system::files::sha256;

use super::little_model::{self, WEIGHTS};
use super::warns;
use crate::support::Sandbox;
use crate::support::server::{Server, header};

const FIND: &str = "videoarm-find v.mp4 'a red car' --in picture";

/// Serves `lab/little`, `lab/damaged` and `lab/other`, and counts the downloads of weights.
fn hub() -> (Sandbox, Server, Arc<AtomicUsize>) {
    let downloads = Arc::new(AtomicUsize::new(0));
    let counter = Arc::clone(&downloads);
    let server = Server::start(move |request| {
        let url = request.url().to_owned();
        let mut files = little_model::files().into_iter();
        let (name, mut content) = files.find(|(name, _)| url.ends_with(name)).unwrap();
        if url.contains("other") {
            content = br#"{"model_type": "clip"}"#.to_vec();
        }
        let tag = header("ETag", &format!("\"{}\"", sha256(&content)));
        if name == WEIGHTS {
            counter.fetch_add(1, Ordering::SeqCst);
            *content.last_mut().unwrap() ^= u8::from(url.contains("damaged"));
        }
        let response = Response::from_data(content).with_chunked_threshold(usize::MAX);
        let _client_left = request.respond(response.with_header(tag));
    });
    let sandbox = Sandbox::default();
    let models = sandbox.path("models");
    let sandbox = (sandbox.with("VIDEOARM_MODEL_DIR", models))
        .with("HF_ENDPOINT", server.url(""))
        .with("VIDEOARM_PICTURE_MODEL", "lab/little");
    sandbox.ffmpeg("-f lavfi -i testsrc=d=1 v.mp4");
    (sandbox, server, downloads)
}

fn doctor(sandbox: &Sandbox) -> Value {
    let report = sandbox.json("videoarm-doctor --json");
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks
        .find(|check| check["name"] == "picture-model")
        .unwrap()
        .clone()
}

#[test]
fn a_model_is_fetched_once_mended_when_damaged_and_cleaned_when_asked() {
    let (sandbox, _server, downloads) = hub();
    assert_eq!(doctor(&sandbox)["ok"], false);
    let first = sandbox.json(FIND);
    let fetched = sandbox.json("videoarm-setup model picture --json");
    assert_eq!(
        (&fetched["cached"], downloads.load(Ordering::SeqCst)),
        (&json!(true), 1)
    );

    let weights = std::path::Path::new(fetched["path"].as_str().unwrap()).join(WEIGHTS);
    let mut content = fs::read(&weights).unwrap();
    content[50_000] ^= 1;
    fs::write(&weights, content).unwrap();
    assert!(doctor(&sandbox)["detail"].to_string().contains("damaged"));
    let mended = sandbox.json(FIND);
    assert!(warns(&mended, "damaged"), "{mended}");
    assert_eq!(
        (&mended["hits"], downloads.load(Ordering::SeqCst)),
        (&first["hits"], 2)
    );

    sandbox.text("videoarm-clean");
    assert_eq!(doctor(&sandbox)["ok"], true);
    sandbox.text("videoarm-clean --models");
    assert!(!weights.exists());
}

#[test]
fn a_damaged_download_and_another_kind_of_model_are_refused() {
    let (sandbox, _server, downloads) = hub();
    let other = sandbox.error(&format!("{FIND} --picture-model lab/other"), "bad_model");
    assert!(other["message"].to_string().contains("clip"), "{other}");
    assert_eq!(downloads.load(Ordering::SeqCst), 0);
    let damaged = sandbox.error(&format!("{FIND} --picture-model lab/damaged"), "bad_model");
    assert!(damaged["message"].to_string().contains("arrived damaged"));
}

#[test]
fn a_folder_with_a_wrong_file_says_which() {
    let sandbox = little_model::sandbox();
    sandbox.ffmpeg("-f lavfi -i testsrc=d=1 v.mp4");
    let [config, tokenizer, weights] = little_model::files();
    let edited =
        |file: &[u8], from, to| String::from_utf8_lossy(file).replace(from, to).into_bytes();
    let not_numbers = [&weights.1[..weights.1.len() - 4], &f32::NAN.to_le_bytes()].concat();
    for ((name, sound), content, cause) in [
        (
            &config,
            edited(&config.1, "\"patch_size\":8", "\"patch_size\":0"),
            "sizes",
        ),
        (
            &config,
            edited(&config.1, "\"image_size\":32", "\"image_size\":64"),
            "position_embedding",
        ),
        (
            &config,
            edited(&config.1, "layers\":2", "layers\":3"),
            "lacks",
        ),
        (&tokenizer, b"{}".to_vec(), "tokenizer"),
        (
            &tokenizer,
            edited(&tokenizer.1, ":3", ":9"),
            "another model's",
        ),
        (&weights, weights.1[..60_000].to_vec(), "cut off"),
        (&weights, not_numbers, "not numbers"),
    ] {
        let path = sandbox.path("little").join(name);
        fs::write(&path, content).unwrap();
        let error = sandbox.error(FIND, "bad_model");
        assert!(error["message"].to_string().contains(cause), "{error}");
        fs::write(&path, sound).unwrap();
    }
}

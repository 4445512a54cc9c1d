//! Our vectors beside those of the transformers library, which `bench/pictures_peer.py` stored.

use std::sync::Arc;

use serde_json::Value;
use videoarm_core::pictures::PictureOptions;
use videoarm_core::system::{Context, Settings, Silent};

use super::{number, real_model_folder};
use crate::support::{Sandbox, public_media, quoted};

/// The least cosines. Texts are in floats throughout, so one wrong token shows.
const PICTURE_COSINE: f64 = 0.99;
const TEXT_COSINE: f64 = 0.9999;

#[test]
fn vectors_are_those_of_the_transformers_library() {
    let reference: Value = serde_json::from_str(include_str!("reference.json")).unwrap();
    let model = reference["model"].as_str().map(String::from);
    let sandbox = Sandbox::default();
    let settings = Settings {
        cache_folder: sandbox.path("cache"),
        model_folder: real_model_folder(),
        ..Settings::from_environment()
    };
    let ctx = Context::new(Arc::new(settings), Arc::new(Silent));
    let media = public_media("");
    let mut compared = 0;
    for case in reference["cases"].as_array().unwrap() {
        let (like, least) = match case["ffmpeg"].as_array() {
            None => (None, TEXT_COSINE),
            Some(_) if media.is_none() && case["ffmpeg"].to_string().contains("{media}") => {
                continue;
            }
            Some(words) => {
                let word = |word: &Value| {
                    let media = media.clone().unwrap_or_default();
                    let word = (word.as_str().unwrap())
                        .replace("{root}", env!("CARGO_MANIFEST_DIR"))
                        .replace("{media}", media.to_str().unwrap());
                    quoted(word.as_ref())
                };
                let input = Vec::from_iter(words.iter().map(word)).join(" ");
                sandbox.ffmpeg(&format!("{input} -map 0:v:0 -frames:v 1 still.png"));
                (Some(sandbox.path("still.png")), PICTURE_COSINE)
            }
        };
        let text = case["text"].as_str().unwrap_or_default();
        let ours = PictureOptions::new(model.clone(), like)
            .embed(&ctx, text)
            .unwrap();
        let theirs = Vec::from_iter(case["vector"].as_array().unwrap().iter().map(number));
        assert_eq!(ours.len(), theirs.len());
        let product: f64 = ours
            .iter()
            .zip(&theirs)
            .map(|(&a, b)| f64::from(a) * b)
            .sum();
        let cosine = product / theirs.iter().map(|b| b * b).sum::<f64>().sqrt();
        println!("{cosine:.5} {text:.40} {}", case["ffmpeg"]);
        assert!((least..1.001).contains(&cosine), "{cosine}");
        compared += 1;
    }
    assert!(compared >= 9);
}

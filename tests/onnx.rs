//! The runner for ONNX graphs, on real ones from the hub.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use videoarm_core::system::fetch::Fetch;
use videoarm_core::system::{Context, Settings, Silent, http};
use videoarm_onnx::{Graph, Input, PictureGraph, Precision};

use crate::support::{Sandbox, screen_graph};

fn from_the_hub(repository: &str, file: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("graphs");
    let path = folder.join(repository.replace('/', "--") + ".onnx");
    if !path.exists() {
        fs::create_dir_all(folder).unwrap();
        let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
        let hub = std::env::var("HF_ENDPOINT").unwrap_or("https://huggingface.co".into());
        let url = format!("{hub}/{repository}/resolve/main/onnx/{file}");
        let fetch = Fetch {
            url: &url.parse().unwrap(),
            step: "fetching a graph",
            max_bytes: 100 << 20,
            bearer_token: None,
            allows_downgrade: false,
            tag_of: |answer, _| http::header(answer, "etag"),
            is_intact: &|_, _| Ok(true),
        };
        fetch.to_file(&ctx, &path).unwrap();
    }
    path
}

#[test]
fn a_graph_of_floats_hears_where_speech_starts() {
    let sandbox = Sandbox::default();
    sandbox.text(
        "espeak-ng -s 130 -w words.wav 'The server listens on one port, and answers every request'",
    );
    sandbox.ffmpeg("-i words.wav -af adelay=5000,apad -t 10 -ar 16000 -f f32le samples");
    let bytes = fs::read(sandbox.path("samples")).unwrap();
    let samples = Vec::from_iter(
        bytes
            .as_chunks()
            .0
            .iter()
            .map(|&one| f32::from_le_bytes(one)),
    );
    let path = from_the_hub("onnx-community/pyannote-segmentation-3.0", "model.onnx");
    let input = Input::Floats(&[1, 1, samples.len()], &samples);
    let graph = Graph::load(&path).unwrap();
    let ([_, frames, classes], scores) = graph.run(&[("input_values", input)]).unwrap();
    // The first class is that nobody speaks.
    let first_voiced = (scores.chunks(classes)).position(|frame| frame[0].exp() < 0.5);
    let seconds = 10.0 * first_voiced.unwrap() as f64 / frames as f64;
    assert!((seconds - 5.0).abs() < 0.2, "{seconds}");
}

#[test]
fn a_graph_of_integers_puts_a_cat_nearer_to_a_dog_than_to_a_war() {
    let path = from_the_hub("Xenova/all-MiniLM-L6-v2", "model_quantized.onnx");
    let graph = Graph::load(&path).unwrap();
    let embed = |word: i32| {
        let tokens = [101, word, 102];
        let inputs = [
            ("input_ids", Input::Integers(&[1, 3], &tokens)),
            ("attention_mask", Input::Integers(&[1, 3], &[1; 3])),
            ("token_type_ids", Input::Integers(&[1, 3], &[0; 3])),
        ];
        let (shape, vectors) = graph.run(&inputs).unwrap();
        assert_eq!(shape, [1, 3, 384]);
        vectors
    };
    let [cat, dog, war] = [4937, 3899, 2162].map(embed);
    let distance = |other: &[f32]| {
        cat.iter()
            .zip(other)
            .map(|(a, b)| (a - b).powi(2))
            .sum::<f32>()
    };
    assert!(distance(&dog) < distance(&war));

    let failure = |name, shape| {
        let outcome = graph.run::<3>(&[(name, Input::Integers(shape, &[1]))]);
        format!("{:#}", outcome.unwrap_err())
    };
    assert!(failure("pixels", &[1, 1]).contains("pixels"));
    assert!(failure("input_ids", &[1, 2]).contains("do not fill its shape"));
}

#[test]
fn a_file_that_is_no_graph_is_named_in_the_error() {
    let sandbox = Sandbox::default();
    let path = sandbox.path("page.onnx");
    fs::write(&path, "<html>Sign in</html>").unwrap();
    let error = Graph::load(&path).err().unwrap();
    assert!(error.to_string().contains("page.onnx"), "{error}");
}

#[test]
fn our_kernels_give_what_rten_gives() {
    let sandbox = Sandbox::default();
    if !sandbox.can_draw_text() {
        return;
    }
    let text = "drawtext=text='Retry 3 of 12':font='DejaVu Sans':fontsize=28:x=6:y=10";
    sandbox.ffmpeg(&format!(
        "-f lavfi -i \"color=white:s=224x64,{text}\" -frames:v 1 -pix_fmt gray -f rawvideo grey"
    ));
    let levels = fs::read(sandbox.path("grey")).unwrap();
    let grey = Vec::from_iter(levels.iter().map(|&level| f32::from(level) / 127.5 - 1.0));
    agree_with_rten::<4>(&screen_graph("det"), 224, &grey);
    agree_with_rten::<3>(&screen_graph("rec"), 224, &grey[..224 * 48]);
}

fn agree_with_rten<const RANK: usize>(path: &Path, width: usize, grey: &[f32]) {
    let (shape, colour) = ([1, 3, grey.len() / width, width], grey.repeat(3));
    let graph = Graph::load(path).unwrap();
    let (shape, expected) = graph
        .run::<RANK>(&[("x", Input::Floats(&shape, &colour))])
        .unwrap();
    for (precision, most) in [(Precision::Exact, 1e-3), (Precision::Fast, 0.1)] {
        let graph = PictureGraph::load(path, precision).unwrap();
        let (own_shape, found) = graph.run::<RANK>(width, grey).unwrap();
        let error: f32 = found
            .iter()
            .zip(&expected)
            .map(|(a, b)| (a - b).abs())
            .sum();
        let share = error / expected.iter().sum::<f32>();
        assert!(
            own_shape == shape && share < most,
            "{path:?} {precision:?} {share}"
        );
    }
}

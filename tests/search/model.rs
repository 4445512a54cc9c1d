//! Where the screen model comes from, and what reads the screen without it.

use std::fs;
use std::path::{Path, PathBuf};

use videoarm_onnx::{PictureGraph, Precision};

use super::recording::Recording;
use crate::support::server::Server;
use crate::support::{Sandbox, quoted, screen_graph};

const LINE: &str = "if (count != 0) { retry(); }";

fn code(sandbox: &Sandbox) -> Option<()> {
    let mut video = Recording::new(sandbox, "480x120", "0x1e1e1e", 2)?;
    (video.font, video.size) = ("DejaVu Sans Mono", 18);
    video.text(LINE, ["20", "20"], 0..2);
    video.text("Upload failed", ["20", "70"], 0..2);
    video.save("code.mp4");
    Some(())
}

fn with_no_models(sandbox: Sandbox, hub: &Server) -> Sandbox {
    let models = sandbox.path("models");
    (sandbox.with("VIDEOARM_MODEL_DIR", models)).with("HF_ENDPOINT", hub.url(""))
}

/// The first line of `code.mp4`, and the warnings.
fn read(sandbox: &Sandbox) -> (String, String) {
    let reply = sandbox.json("videoarm-extract-frames code.mp4 --frames 0 --ocr");
    let line = reply["images"][0]["cells"][0]["lines"][0]["text"].as_str();
    (line.unwrap().to_owned(), reply["warnings"].to_string())
}

/// Both repositories as their makers lay them out: the recognizer's characters are in a YAML file,
/// and not in the graph. Gives the recognizer's folder.
fn publish(root: &Path, inner: &str) -> PathBuf {
    let folder = |role| {
        let folder = root.join(format!("PP-OCRv6_small_{role}_onnx")).join(inner);
        fs::create_dir_all(&folder).unwrap();
        folder
    };
    fs::copy(screen_graph("det"), folder("det").join("inference.onnx")).unwrap();
    let (given, folder) = (screen_graph("rec"), folder("rec"));
    let graph = PictureGraph::load(&given, Precision::Exact).unwrap();
    let mut bytes = fs::read(&given).unwrap();
    let configuration = match graph.metadata("character") {
        None => fs::read_to_string(given.with_file_name("inference.yml")).unwrap(),
        Some(characters) => {
            let key = bytes.windows(9).rposition(|part| part == b"character");
            bytes[key.unwrap()] = b'x';
            let entry = |one: &str| match one
                .chars()
                .all(|c| c.is_ascii_punctuation() || c.is_ascii_digit())
            {
                true => format!("  - '{}'\n", one.replace('\'', "''")),
                false => format!("  - {one}\n"),
            };
            let head = "Global:\n  model_name: PP-OCRv6_small_rec\nPostProcess:\n  name: CTCLabelDecode\n  character_dict:\n";
            head.to_owned() + &String::from_iter(characters.lines().map(entry))
        }
    };
    fs::write(folder.join("inference.onnx"), bytes).unwrap();
    fs::write(folder.join("inference.yml"), configuration).unwrap();
    folder
}

#[test]
fn the_first_reading_fetches_the_model_from_its_makers_repositories() {
    let sandbox = Sandbox::default();
    let Some(()) = code(&sandbox) else { return };
    publish(&sandbox.path("hub/PaddlePaddle"), "resolve/main");
    let hub = Server::of_folder(sandbox.path("hub"));
    let sandbox = with_no_models(sandbox, &hub).with("VIDEOARM_TESSERACT", "absent");
    assert_eq!(read(&sandbox), (LINE.to_owned(), "[]".to_owned()));
    fs::remove_dir_all(sandbox.path("hub")).unwrap();
    assert_eq!(
        sandbox.json("videoarm-setup model screen --json")["cached"],
        true
    );
}

#[test]
fn a_folder_is_used_where_it_is_or_installed_and_a_wrong_one_is_refused() {
    let sandbox = Sandbox::default();
    let Some(()) = code(&sandbox) else { return };
    let recognizer = publish(&sandbox.path("mine"), "");
    let hub = Server::of_folder(sandbox.path("nothing"));
    let sandbox = with_no_models(sandbox, &hub).with("VIDEOARM_TESSERACT", "absent");
    let install = |folder: &Path| {
        format!(
            "videoarm-setup model screen --json --from {}",
            quoted(folder)
        )
    };
    let refusal =
        |folder: &Path| sandbox.error(&install(folder), "bad_model")["message"].to_string();
    assert!(refusal(&recognizer).contains("with det in its path"));
    sandbox.json(&install(&sandbox.path("mine")));

    let configuration = fs::read(recognizer.join("inference.yml")).unwrap();
    fs::remove_file(recognizer.join("inference.yml")).unwrap();
    assert!(refusal(&sandbox.path("mine")).contains("dictionary"));
    assert_eq!(read(&sandbox).0, LINE);

    fs::write(recognizer.join("inference.yml"), configuration).unwrap();
    fs::remove_dir_all(sandbox.path("models")).unwrap();
    assert_eq!(read(&sandbox.with("VIDEOARM_SCREEN_MODEL", "mine")).0, LINE);
}

#[test]
fn where_the_hub_refuses_tesseract_reads_with_a_warning_and_the_model_reads_anew() {
    let sandbox = Sandbox::default();
    let Some(()) = code(&sandbox) else { return };
    let hub = Server::of_folder(sandbox.path("hub"));
    let sandbox = with_no_models(sandbox, &hub);
    let found = sandbox.json("videoarm-find code.mp4 'upload failed'");
    assert_eq!(found["hits"][0]["text"], "Upload failed");
    assert!(read(&sandbox).1.contains("left to tesseract"));

    publish(&sandbox.path("hub/PaddlePaddle"), "resolve/main");
    let sandbox = sandbox.with("VIDEOARM_TESSERACT", "absent");
    assert_eq!(read(&sandbox), (LINE.to_owned(), "[]".to_owned()));
}

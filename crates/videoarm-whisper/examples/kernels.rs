//! Times the network on one thread, for bench/kernels.py:
//! `kernels MODEL SAMPLES KERNELS|ggml|ggml-flash`, where SAMPLES holds 16 kHz mono floats.
//!
//! Prints ggml's features, then a line for each 30 seconds: the seconds that the encoder took,
//! those that the decoder took, and the words.

use std::error::Error;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use videoarm_whisper::{DecodeOptions, Model, SAMPLE_RATE, Session, Tuning};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let [model, samples, kernels] = arguments.as_slice() else {
        return Err("usage: kernels MODEL SAMPLES KERNELS|ggml|ggml-flash".into());
    };
    let tuning = Tuning {
        may_use_gpu: false,
        kernels: Some(kernels.as_str()).filter(|name| !name.starts_with("ggml")),
        flash_attention: kernels != "ggml",
    };
    let model = Model::load(Path::new(model), tuning)?;
    let mut session = Session::new(&model, Arc::new(|| false))?;
    let bytes = std::fs::read(samples)?;
    let floats = bytes.as_chunks().0.iter();
    let samples: Vec<_> = floats.map(|&float| f32::from_le_bytes(float)).collect();

    // SAFETY: this only reads how ggml was built.
    let has_llamafile = unsafe { whisper_rs_sys::ggml_cpu_has_llamafile() };
    let features = whisper_rs::print_system_info();
    println!("{features}llamafile: {has_llamafile}");
    for window in samples.chunks(30 * SAMPLE_RATE) {
        let started = Instant::now();
        let detection = session.encode(window, 1)?;
        let encoding = started.elapsed().as_secs_f64();
        let hypothesis = session.decode(&DecodeOptions {
            language: detection.language(),
            prompt: "",
            seconds: window.len() as f64 / SAMPLE_RATE as f64,
            temperature: 0.0,
            suppress_non_speech: false,
        })?;
        let decoding = started.elapsed().as_secs_f64() - encoding;
        let words = Vec::from_iter(hypothesis.phrases.into_iter().map(|phrase| phrase.text));
        println!("{encoding:.3}\t{decoding:.3}\t{}", words.join(" "));
    }
    Ok(())
}

//! `videoarm-find --in picture`: the real SigLIP model, and a tiny one for all that is not sight.

mod footage;
pub mod little_model;
mod models;
mod sampling;
mod vectors;

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Sandbox;

/// Apart from the speech models, since a first look does more where it finds this one.
fn real_model_folder() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("picture-models")
}

fn with_real_model() -> Sandbox {
    let sandbox = Sandbox::default().with("VIDEOARM_MODEL_DIR", real_model_folder());
    sandbox.text("videoarm-setup model picture");
    sandbox
}

fn number(value: &Value) -> f64 {
    (value.as_f64()).unwrap_or_else(|| panic!("{value} is no number"))
}

fn warns(reply: &Value, words: &str) -> bool {
    reply["warnings"].to_string().contains(words)
}

//! How errors name Whisper's models, whichever reader finds one unusable.

use crate::models::family::Family;

pub(super) const WHISPER: Family = Family {
    name: "Whisper",
    advice: "Give a whole whisper.cpp (ggml) file, or a Whisper repository or folder with \
             config.json, its vocabulary and model.safetensors.",
};

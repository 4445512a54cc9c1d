//! SigLIP: two transformers that map pictures and texts to vectors, whose cosine says how well
//! the text describes the picture.
//!
//! It follows `SiglipModel` of the transformers library, which also covers SigLIP 2 at a fixed
//! resolution. The arithmetic is rten's. Its graph runner is not used, since it reads only ONNX
//! files and the models' makers publish none.

mod attention;
mod config;
mod layer;
mod linear;
mod quantized;
mod text;
mod vision;
mod weights;

pub use config::Config;
pub use text::{EmbeddedText, embed_text};
pub use vision::VisionTower;
pub use weights::{ReadRows, Weights};

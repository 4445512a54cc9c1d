//! Transformers that map pictures and texts to vectors, whose cosine says how alike they are.
//!
//! They follow `SiglipModel` and `BertModel` of the transformers library. The first also covers
//! SigLIP 2 at a fixed resolution. The arithmetic is rten's. Its graph runner is not used, since it
//! reads only ONNX files, and reads all of one where a query needs a small part.

mod attention;
mod config;
mod layer;
mod linear;
mod quantized;
mod sentences;
mod text;
mod vision;
mod weights;

pub use config::Config;
pub use layer::unit_length;
pub use sentences::{SentenceConfig, SentenceEncoder};
pub use text::{EmbeddedText, embed_text};
pub use vision::VisionTower;
pub use weights::{ReadRows, Weights};

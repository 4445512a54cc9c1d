//! Runs ONNX graphs on the processor. Callers see slices and shapes, and nothing of the runtime.

mod graph;
mod layers;
mod picture_graph;
mod threads;

pub use graph::{Graph, Input};
pub use layers::Precision;
pub use picture_graph::PictureGraph;
pub use threads::map_in_parallel;

//! `videoarm-notes`: a talk as Markdown, with a section for each view.

mod markdown;
mod run;

pub use run::{Reply, run};

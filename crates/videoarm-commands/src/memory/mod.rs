//! `videoarm-memory`: begins a task, and keeps its findings, notes and answer.

mod abridge;
mod init;
mod run;
mod show;
mod tree;
mod write;

pub use init::Begun;
pub use run::{Reply, run};
pub use tree::Tree;
pub use write::Answered;

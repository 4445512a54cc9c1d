//! `videoarm-memory`: begins a task, and keeps its findings, notes and answer.

mod abridge;
mod init;
mod run;
mod show;
mod write;

pub use run::{Reply, check_text_size, run};

//! A task is questions about videos: what the agent claims (the memory file), what the tools did (the
//! ledger), and what follows from comparing the two.

pub mod advice;
mod aside;
pub mod beginning;
pub mod citations;
pub mod coverage;
pub mod evidence;
pub mod finding;
pub mod followup;
mod format;
pub mod frame_times;
pub mod identity;
mod ids;
pub mod ledger;
pub mod memory;
pub mod paths;
mod quote;
pub mod recall;
pub mod report;
pub mod review;
mod review_state;
pub mod store;

pub use ids::evidence_id;

//! The commands, for any front end: each is a function from a typed request to a typed reply.
//!
//! A command asks [`videoarm_core::Video`] for the work, cuts the result into a page, and records
//! that page as evidence in a task. No command imports another; where one offers another as the
//! next step, it builds a [`requests::Request`]. Nothing here prints, exits or reads stdin.

pub mod audio;
mod batch;
mod beginning;
pub mod clean;
pub mod clip;
pub mod compare;
mod completion;
pub mod doctor;
pub mod download;
pub mod extract_frames;
pub mod find;
mod images;
pub mod info;
pub mod look;
mod measured;
pub mod memory;
pub mod motion;
pub mod notes;
mod outputs;
mod paging;
mod plain;
pub mod recall;
mod recording;
pub mod report;
pub mod requests;
pub mod review;
pub mod scenes;
mod session;
pub mod setup;
pub mod sound;
pub mod steps;
pub mod upkeep;

pub use completion::{Completion, Outcome};
pub use paging::Form;
pub use session::{Render, Session};

//! A typed request for each command.
//!
//! Each is the one definition of its command's arguments: clap derives the flags from it, and
//! serde and schemars its JSON form, in which the MCP server takes it. Both front ends then call
//! [`Request::check`]. What a reply offers as `next` is a request too, so no argument can go
//! missing from it.

pub mod audio;
mod choices;
pub mod clean;
pub mod clip;
pub mod compare;
pub mod doctor;
pub mod download;
pub mod extract_frames;
pub mod find;
pub mod info;
pub mod look;
pub mod mcp;
pub mod memory;
pub mod motion;
pub mod notes;
pub mod picture;
pub mod recall;
pub mod report;
mod request;
pub mod review;
mod rules;
pub mod scenes;
pub mod setup;
pub mod shared;
pub mod sound;
pub mod speech;
pub mod steps;
pub mod texts;
pub mod values;
mod words;

pub use request::{Request, definition_of, definitions};
pub use words::shell_term;

//! Everything that the VideoARM commands do.
//!
//! Each command is one function in [`commands`], from a typed request to a serialisable reply.
//! Nothing here prints or exits.

pub mod commands;
pub mod download;
pub mod frames;
pub mod media;
pub mod search;
pub mod speech;
pub mod system;
pub mod task;
pub mod upkeep;

//! What a file is: its streams, its frame index, and times within it.
//!
//! Start at [`Media`]. The `indexing` module explains how the frames are numbered.

pub(crate) mod codec;
pub(crate) mod container;
mod count;
mod damage;
pub(crate) mod decoder;
pub(crate) mod excerpt;
mod file;
mod index;
mod indexing;
mod input;
mod listing;
mod losses;
mod measurement;
mod order;
mod orientation;
mod packet;
pub mod probe;
pub(crate) mod recognize;
mod retime;
mod sound_clock;
pub mod time;

pub use file::{Media, Meta, Outline};
pub(crate) use index::FrameAccess;
pub use index::FrameIndex;
pub(crate) use input::{ffmpeg, ffprobe, file_url, quiet_ffmpeg};
pub use orientation::Orientation;
pub(crate) use packet::Packet;

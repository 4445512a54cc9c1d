//! Cuts a part of a video into a file to share: an MP4, a WebM, a GIF or a still.
//!
//! Cutting with ffmpeg's `-ss` misses frames wherever seeking does, and leaves HDR and mirroring
//! to each version's defaults. So the pictures come from the checked decoder that grids use, and
//! go to a second ffmpeg with their times.
//!
//! ```text
//! timing ──> decode ──> RGB in Matroska ──> encode ──> fit ──> destination
//!            sound  ──> PCM in a file   ──┘   ^─────────┘ too big, or room to spare
//! ```

mod codecs;
mod cut;
mod destination;
mod encode;
mod fit;
mod options;
mod sound;
mod still;
mod timing;

pub(crate) use cut::cut;
pub(crate) use destination::Destination;
pub use options::{Clip, ClipOptions, Part, SPEEDS, Sound};

//! Finds what can be heard in some seconds of sound, with no model to fetch.
//!
//! ```text
//! channels ─┬→ levels: loudness, and each channel's level
//!           ├→ flaws: clipping, dropouts, silences
//!           └→ mix → Spectra ─┬→ tones, buzzes
//!                             ├→ impacts
//!                             └→ passages: voice, other sound
//! ```
//!
//! Nothing here knows files or programs.

mod buzzes;
mod event;
mod flaws;
mod fourier;
mod impacts;
mod levels;
mod listen;
mod passages;
mod spectra;
#[cfg(test)]
mod tests;
mod tones;

pub use event::{Event, EventKind, group};
pub use fourier::fourier_transform;
pub use levels::{BLOCK_SECONDS, Block, Levels};
pub use listen::{CONTEXT_SECONDS, events};
pub use spectra::{BIN_HERTZ, FRAME_SECONDS, RATE, Spectra, decibels, mix};

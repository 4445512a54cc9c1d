//! From a file's audio tracks to what each person says, as 16 kHz mono samples.
//!
//! [`tracks`] chooses the tracks by their tags, [`pcm`] decodes them, [`separate`] turns their
//! channels into one feed for each person, and [`voice`] finds where a feed may hold speech.
//! [`mix`] uses them all to choose the sound of a clip.

mod compare;
mod matroska;
pub(crate) mod mix;
pub(crate) mod pcm;
pub(super) mod separate;
pub(crate) mod tracks;
pub(super) mod voice;

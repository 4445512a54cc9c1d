//! Reads the text in pictures, and follows it from frame to frame.
//!
//! A [`Reader`] finds and reads lines in one picture, and [`Model`] does that with PP-OCR. A
//! [`Follower`] takes a video's frames, asks the reader as little as it can, and says when and
//! where each line showed.

mod borders;
mod boxes;
mod follow;
mod line;
mod model;
mod pixels;

pub use follow::{Follower, Sighting};
pub use line::{Reader, Reading, TextLine};
pub use model::{Model, ModelFiles};
pub use pixels::strip;

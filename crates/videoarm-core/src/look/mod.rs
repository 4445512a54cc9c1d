//! The first look at a video: what kind it is, what it shows and says, and the pictures that best
//! serve a question.
//!
//! ```text
//! sweep's text and pixels → kind → views ─┬→ pictures
//!                 question → hearing ─────┴→ abridge
//! ```
//!
//! Screen text, scenes and speech come from the same caches as a search, so whatever is asked next
//! repeats none of this work.

mod abridge;
mod gather;
mod hearing;
mod kind;
mod lines;
mod matches;
mod pictures;
mod question;
mod sight;
mod spread;
mod views;

pub use abridge::Abridged;
pub(crate) use gather::look;
pub use gather::{Look, LookOptions};
pub use kind::Kind;
pub use pictures::Picture;
pub use views::View;

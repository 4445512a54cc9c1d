//! The first look at a video: what kind it is, what it shows and says, and the images that best
//! serve a question.
//!
//! ```text
//! question → topics ─┬→ keyframes → kind → visuals → timeline ─┬→ images
//!                    └→ events, speech ────────────────────────┴→ abridge
//! ```
//!
//! Screen text, scenes and speech come from the same caches as a search, so whatever is asked next
//! repeats none of this work.

mod abridge;
mod close_ups;
mod events;
mod gather;
mod images;
mod kind;
mod lines;
mod matches;
mod options;
mod passages;
mod question;
mod relevant;
mod repeats;
mod sizes;
mod spans;
mod speech;
mod spread;
mod timeline;
mod topic;
mod topics;
mod turns;
mod understood;
mod visuals;

pub use abridge::Abridged;
pub use gather::Look;
pub(crate) use gather::look;
pub use images::Image;
pub use kind::Kind;
pub use options::LookOptions;
pub use timeline::View;
pub use topic::Topic;
pub(crate) use understood::sections;

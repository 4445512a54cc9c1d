//! Finds words in a video's speech, screen text, chapters and pictures, and ranks the places.

mod find;
mod hits;
mod looks;
pub mod matcher;
mod query;
mod screens;
mod survey;

pub use find::{Found, Search, Searched};
pub(crate) use find::{find, pictures};
pub use hits::{Channel, Hit};
pub(crate) use screens::{ScreenTexts, screen_texts};
pub(crate) use survey::ScreenText;

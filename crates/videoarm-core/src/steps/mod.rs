//! The steps to reproduce: what was clicked, typed and run, and what followed.
//!
//! `videoarm-motion` finds the gestures in what each frame changed. This module reads their words
//! from the few frames that show them.
//!
//! ```text
//! typings → typed (the text confirms them) → gestures → labels, results → list
//! ```

mod grid;
mod labels;
mod list;
mod prompt;
mod results;
mod screens;
mod step;
mod typed;

pub(crate) use grid::draw;
pub use list::Steps;
pub(crate) use list::list;
pub(crate) use results::summary;
pub(crate) use screens::Screens;
pub use step::{Action, Response, Step};

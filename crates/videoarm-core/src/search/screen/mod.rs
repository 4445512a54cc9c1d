//! The track of screen text: which frames are read, in what order, and what is known so far.

mod hits;
mod kinship;
mod known;
mod plan;
mod read;

pub(crate) use known::KnownScreens;
pub(crate) use read::read_screens;

//! `videoarm-extract-frames`: labelled grids of frames.

mod page;
mod record;
mod reply;
mod run;

pub use reply::Reply;
pub use run::run;

//! `videoarm-find`: where something is said, shown or named in a chapter, in one video or many.

mod arguments;
mod gather;
mod grid;
mod hit;
mod lists;
mod page;
mod record;
mod reply;
mod run;
mod summary;

pub use arguments::tell_videos_from_words;
pub use reply::Reply;
pub(crate) use reply::{Hit, SearchedIn, Skipped, SourceTally, Tally};
pub use run::run;

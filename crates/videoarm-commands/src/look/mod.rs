//! `videoarm-look`: the first look at a video, which with a question also begins its task.

mod record;
mod reply;
mod run;

pub use reply::Reply;
pub use run::run;

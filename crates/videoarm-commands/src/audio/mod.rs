//! `videoarm-audio`: what is said in a range, a page at a time.

mod page;
mod reply;
mod run;

pub use reply::Reply;
pub(crate) use reply::Words;
pub(crate) use reply::facts;
pub use run::{Printed, run};

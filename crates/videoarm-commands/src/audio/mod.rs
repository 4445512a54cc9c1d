//! `videoarm-audio`: what is said in a range, a page at a time.

mod page;
mod reply;
mod run;

pub(crate) use reply::facts;
pub use reply::{Reply, Words};
pub use run::{Printed, run};

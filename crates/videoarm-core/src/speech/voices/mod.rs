//! Who speaks: `turns` marks where another person begins, and `names` tells which one.

pub mod models;
pub(super) mod names;
pub(super) mod turns;

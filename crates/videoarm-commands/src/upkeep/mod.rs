//! Looking after an installation: its checks, its cache and its skill.

pub mod checks;
pub mod skill;
pub mod sweep;

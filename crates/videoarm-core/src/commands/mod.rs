//! One file per command: the only place where the other parts meet.

pub mod audio;
pub mod clean;
pub mod doctor;
pub mod download;
pub mod extract_frames;
pub mod find;
pub mod info;
pub mod input;
pub mod memory;
pub mod outcome;
pub mod recall;
pub mod report;
pub mod review;
pub mod scenes;
pub mod setup;

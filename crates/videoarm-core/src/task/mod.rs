//! One question about a video: what the agent claims (the memory file), what the tools did (the
//! ledger), and what follows from comparing the two.

pub mod advice;
pub mod citations;
pub mod coverage;
pub mod evidence;
pub mod finding;
mod folding;
pub mod ledger;
pub mod memory;
pub mod place;
mod quote;
pub mod recall;
pub mod report;
pub mod review;
pub mod store;
pub mod video;

use crate::system::{Code, Error, Result};

/// Of both files. A release reads every earlier version and refuses a later one.
pub const FORMAT_VERSION: u64 = 1;

fn check_format(version: u64, file: &std::path::Path) -> Result<()> {
    if version <= FORMAT_VERSION {
        return Ok(());
    }
    Err(Error::new(
        Code::NewerFormat,
        format!(
            "{} is in format {version}, and this release reads up to format {FORMAT_VERSION}",
            file.display()
        ),
        "Update VideoARM, or start another task with `videoarm-memory init --new`.",
    ))
}

/// The time in UTC, to the millisecond, in a form that sorts as text.
fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

/// The number in an id such as `ev-0007` or `EV-7`.
fn id_number(prefix: &str, id: &str) -> Option<u64> {
    let (start, digits) = id.trim().split_once('-')?;
    let is_id = start.eq_ignore_ascii_case(prefix) && digits.bytes().all(|b| b.is_ascii_digit());
    digits.parse::<u32>().ok().filter(|_| is_id).map(u64::from)
}

fn numbered_id(prefix: &str, number: u64) -> String {
    format!("{prefix}-{number:04}")
}

/// Whether `text` is an id just as the tools spell it.
fn is_id(prefix: &str, text: &str) -> bool {
    id_number(prefix, text).is_some_and(|number| numbered_id(prefix, number) == text)
}

/// The id that follows all of `taken`.
fn next_id(prefix: &str, taken: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let numbers = taken.into_iter();
    let last = numbers
        .filter_map(|id| id_number(prefix, id.as_ref()))
        .max();
    numbered_id(prefix, last.unwrap_or(0) + 1)
}

/// The usual spelling of an evidence id, or `None` for other text.
pub fn evidence_id(text: &str) -> Option<String> {
    id_number("ev", text).map(|number| numbered_id("ev", number))
}

//! The version of the two file formats, and how they write the time.

use videoarm_core::message;
use videoarm_core::system::{Code, Error, Result};

/// The version of both files. A release reads every earlier version and refuses a later one.
pub(crate) const FORMAT_VERSION: u64 = 1;

pub(crate) fn check_format(version: u64, file: &std::path::Path) -> Result<()> {
    if version <= FORMAT_VERSION {
        return Ok(());
    }
    Err(Error::new(
        Code::NewerFormat,
        format!(
            "{} is in format {version}, and this release reads up to format {FORMAT_VERSION}",
            file.display()
        ),
        message!("Update VideoARM, or start another task with `<@memory> init <new>`."),
    ))
}

/// The time in UTC, to the millisecond, in a form that sorts as text.
pub(crate) fn now() -> String {
    format!("{:.3}", jiff::Timestamp::now())
}

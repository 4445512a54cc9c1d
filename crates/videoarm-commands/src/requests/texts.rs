//! Limits on the free text of a request.

use videoarm_core::message;
use videoarm_core::system::{Code, Error, Result};

use super::rules::argument;

/// Long enough for any finding or answer, and short enough to keep the memory file readable.
pub const MAX_TEXT_BYTES: usize = 100_000;

/// Each text comes with its argument's name.
pub(crate) fn check_texts(texts: Vec<(&str, &mut String)>) -> Result<()> {
    for (name, text) in texts {
        check_text_size(name, text.len())?;
        if text.trim().is_empty() {
            return Err(Error::usage(
                message!("{} is empty", argument(name)),
                "Give the text, or - to read it from stdin.",
            ));
        }
    }
    Ok(())
}

/// Refuses a text of `bytes` that is over [`MAX_TEXT_BYTES`].
pub fn check_text_size(name: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::new(
        Code::LimitExceeded,
        message!("{} is over {} bytes", argument(name), MAX_TEXT_BYTES),
        "Keep the key sentences: the ledger already has the whole transcript.",
    ))
}

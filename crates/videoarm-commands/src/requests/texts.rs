//! Limits on the free text of a request.

use videoarm_core::system::{Code, Error, Result};

/// Long enough for any finding or answer, and short enough to keep the memory file readable.
pub const MAX_TEXT_BYTES: usize = 100_000;

/// Each text comes with its flag.
pub(crate) fn check_texts(texts: Vec<(&str, &mut String)>) -> Result<()> {
    for (flag, text) in texts {
        check_text_size(flag, text.len())?;
        if text.trim().is_empty() {
            return Err(Error::usage(
                format!("{flag} is empty"),
                "Give the text, or - to read it from stdin.",
            ));
        }
    }
    Ok(())
}

/// Refuses a text of `bytes` that is over [`MAX_TEXT_BYTES`].
pub fn check_text_size(flag: &str, bytes: usize) -> Result<()> {
    if bytes <= MAX_TEXT_BYTES {
        return Ok(());
    }
    Err(Error::new(
        Code::LimitExceeded,
        format!("{flag} is over {MAX_TEXT_BYTES} bytes"),
        "Keep the key sentences: the ledger already has the whole transcript.",
    ))
}

//! The one door through which text reaches the page.

use std::fmt::{self, Display};

use videoarm_core::text::{printable, redact_urls};

/// Shows as text, in an element or in a quoted attribute, and without credentials.
pub struct Text<T>(pub T);

impl<T: AsRef<str>> Display for Text<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let safe = printable(&redact_urls(&self.0.as_ref().replace("\r\n", "\n")));
        f.write_str(&html_escape::encode_quoted_attribute(&safe))
    }
}

/// "1 frame", "2 frames".
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

//! Text given in a flag, or on stdin where the flag is `-`.

use std::io::{self, Read};
use std::path::Path;

use crate::system::{Code, Error, IoContext, Result};

const MAX_TEXT_BYTES: usize = 100_000;

/// Remembers whether a flag has had stdin: there is only one to give.
#[derive(Default)]
pub struct Typed {
    stdin_went_to: Option<&'static str>,
}

impl Typed {
    pub fn text(&mut self, flag: &'static str, given: String) -> Result<String> {
        let text = if given == "-" {
            self.stdin(flag)?
        } else {
            given
        };
        if text.len() > MAX_TEXT_BYTES {
            return Err(too_long(flag));
        }
        if text.trim().is_empty() {
            return Err(Error::usage(
                format!("{flag} is empty"),
                "Give the text, or - to read it from stdin.",
            ));
        }
        Ok(text)
    }

    pub fn texts(&mut self, flag: &'static str, given: Vec<String>) -> Result<Vec<String>> {
        given.into_iter().map(|one| self.text(flag, one)).collect()
    }

    fn stdin(&mut self, flag: &'static str) -> Result<String> {
        if let Some(other) = self.stdin_went_to.replace(flag) {
            return Err(Error::usage(
                format!("{other} and {flag} both ask for stdin"),
                "Give - to one flag only.",
            ));
        }
        let mut bytes = Vec::new();
        let mut stdin = io::stdin().take(MAX_TEXT_BYTES as u64 + 1);
        (stdin.read_to_end(&mut bytes)).cannot("read", Path::new("stdin"))?;
        if bytes.len() > MAX_TEXT_BYTES {
            return Err(too_long(flag));
        }
        // With a byte order mark, as PowerShell writes one, this also reads UTF-16.
        let (text, _, had_errors) = encoding_rs::UTF_8.decode(&bytes);
        if had_errors {
            return Err(Error::usage(
                format!("the text on stdin for {flag} is not UTF-8"),
                "Convert it first, for instance with iconv.",
            ));
        }
        Ok(text.trim_end().replace("\r\n", "\n"))
    }
}

fn too_long(flag: &str) -> Error {
    Error::new(
        Code::LimitExceeded,
        format!("{flag} is over {MAX_TEXT_BYTES} bytes"),
        "Keep the key sentences: the ledger already has the whole transcript.",
    )
}

//! Reads a text flag's value from stdin where it is given as `-`.

use std::io::{self, Read};
use std::path::Path;

use videoarm_commands::requests::texts::{MAX_TEXT_BYTES, check_text_size};
use videoarm_core::system::{Error, IoContext, Result};
use videoarm_core::text::decode;

/// Replaces the one text that is `-`. Each comes with its flag's name.
pub(crate) fn fill_from_stdin(mut texts: Vec<(&str, &mut String)>) -> Result<()> {
    texts.retain(|(_, text)| *text == "-");
    match &mut texts[..] {
        [] => Ok(()),
        [(flag, text)] => read(flag).map(|read| **text = read),
        [(first, _), (second, _), ..] => Err(Error::usage(
            format!("--{first} and --{second} both ask for stdin"),
            "Give - to one flag only.",
        )),
    }
}

fn read(flag: &str) -> Result<String> {
    let mut bytes = Vec::new();
    let mut stdin = io::stdin().take(MAX_TEXT_BYTES as u64 + 1);
    (stdin.read_to_end(&mut bytes)).cannot("read", Path::new("stdin"))?;
    check_text_size(flag, bytes.len())?;
    let decoded = decode(&bytes);
    if let Some(fault) = decoded.fault() {
        return Err(Error::usage(
            format!("the text on stdin for --{flag} cannot be read: {fault}"),
            "Convert it first, for instance with iconv.",
        ));
    }
    // A sentence is too short to guess its code page from, and a wrong guess would be saved.
    if decoded.is_guess || decoded.is_damaged {
        return Err(Error::usage(
            format!("the text on stdin for --{flag} is not UTF-8"),
            "Convert it first, for instance with iconv.",
        ));
    }
    Ok(decoded.text.trim_end().replace("\r\n", "\n"))
}

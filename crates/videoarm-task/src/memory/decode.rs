//! From a memory file's bytes, in whatever encoding it was saved, to a JSON object. Errors name
//! the line.

use std::collections::HashSet;
use std::fmt;
use std::path::Path;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};

use super::entry::Object;
use super::tidy::Misshapen;
use videoarm_core::message;
use videoarm_core::system::{Code, Error, Result};
use videoarm_core::text::{decode, shorten};

pub(crate) fn text(bytes: &[u8], path: &Path, warn: &mut dyn FnMut(String)) -> Result<String> {
    let decoded = decode(bytes);
    if let Some(fault) = decoded.fault() {
        return Err(broken(path, 1, fault));
    }
    let (text, encoding) = (decoded.text, decoded.encoding);
    if decoded.is_guess {
        warn(format!(
            "{} is not UTF-8, and was read as {encoding}",
            path.display()
        ));
    }
    if decoded.is_damaged {
        let before = text.split('\u{fffd}').next().unwrap_or_default();
        let fault = format!("it is not valid {encoding}");
        return Err(broken(path, line_after(before), &fault));
    }
    // Some editors add a second byte order mark, and DOS tools an end-of-file character.
    let text = text.trim_start_matches('\u{feff}');
    let text = text.trim_end_matches(['\u{1a}', '\0']);
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    Ok(without_fence(&text).unwrap_or(text))
}

/// Removes the Markdown fence that models put around JSON. Every line keeps its number.
fn without_fence(text: &str) -> Option<String> {
    let (before, fenced) = text.split_once("```")?;
    let inside = fenced.trim_end().strip_suffix("```")?;
    let json = inside.trim_start_matches(|c: char| c.is_ascii_alphabetic());
    before.trim().is_empty().then(|| format!("{before}{json}"))
}

pub(crate) fn object(text: &str, path: &Path) -> Result<Object> {
    let parsed = serde_json::from_str::<UniqueKeys>(text).and_then(|_| serde_json::from_str(text));
    parsed.map_err(|error| {
        let message = error.to_string();
        let fault = message.rsplit_once(" at line ").map_or(&*message, |m| m.0);
        let fault = format!("{fault} (column {})", error.column());
        broken(path, error.line().max(1), &fault)
    })
}

pub(crate) fn misshapen(text: &str, path: &Path, fault: &Misshapen) -> Error {
    let key_at = text.find(&format!("\"{}\"", fault.key)).unwrap_or(0);
    broken(path, line_after(&text[..key_at]), &fault.problem)
}

fn line_after(before: &str) -> usize {
    before.matches('\n').count() + 1
}

fn broken(path: &Path, line: usize, fault: &str) -> Error {
    let fault = shorten(fault, 200);
    Error::new(
        Code::BadMemory,
        format!("{} is broken at line {line}: {fault}", path.display()),
        message!(
            "The file was left as it is. Mend that line: the file is one JSON object, with no \
         comments or trailing commas. `<@memory> init <replace>` moves it aside instead."
        ),
    )
}

/// Parses only if no object has a key twice: saving such a file would lose one of the values.
struct UniqueKeys;

impl<'de> Deserialize<'de> for UniqueKeys {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(Self)
    }
}

impl<'de> Visitor<'de> for UniqueKeys {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Self, A::Error> {
        let mut keys = HashSet::new();
        while let Some(key) = object.next_key::<String>()? {
            if let Some(key) = keys.replace(key) {
                return Err(de::Error::custom(format!("the key {key:?} appears twice")));
            }
            object.next_value::<Self>()?;
        }
        Ok(self)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Self, A::Error> {
        while list.next_element::<Self>()?.is_some() {}
        Ok(self)
    }

    fn visit_str<E>(self, _: &str) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_u64<E>(self, _: u64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_i64<E>(self, _: i64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_f64<E>(self, _: f64) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_bool<E>(self, _: bool) -> Result<Self, E> {
        Ok(self)
    }

    fn visit_unit<E>(self) -> Result<Self, E> {
        Ok(self)
    }
}

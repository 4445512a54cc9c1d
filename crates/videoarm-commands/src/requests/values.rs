//! How values with a syntax of their own are written and read in a request's JSON form.
//!
//! Each type here is for `#[serde(with = "…")]`. It reads a value with the parser that the flag
//! uses, so both front ends take the same values, and it gives the value's JSON Schema.

use std::borrow::Cow;
use std::fmt::Display;
use std::path::PathBuf;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::Value;

/// Marks the schema of a value that is parsed, and so is neither free text nor a path.
pub const PARSED: &str = "x-parsed";

macro_rules! parsed_values {
    ($($(#[$doc:meta])* $name:ident: {$($schema:tt)*},)*) => {$(
        $(#[$doc])*
        pub(super) struct $name;

        impl $name {
            pub(crate) fn serialize<S: Serializer>(value: &Option<impl Display>, to: S) -> Result<S::Ok, S::Error> {
                optional_text(value, to)
            }

            pub(crate) fn deserialize<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
                from: D,
            ) -> Result<Option<T>, D::Error> {
                from_text(from).map(Some)
            }
        }

        impl JsonSchema for $name {
            fn schema_name() -> Cow<'static, str> {
                stringify!($name).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                json_schema!({PARSED: true, $($schema)*})
            }
        }
    )*};
}

parsed_values! {
    /// Such as a time or a crop.
    Text: {"type": "string"},
    /// Frame numbers or image indices.
    Integers: {"type": "array", "items": {"type": "integer"}},
    /// Several times.
    Times: {"type": "array", "items": {"type": "string"}},
    /// Ranges of frames or times.
    Ranges: {"type": "array", "items": {"type": "object", "properties": {
        "start_frame": {"type": "integer"}, "end_frame": {"type": "integer"},
        "start_time": {"type": "string"}, "end_time": {"type": "string"},
    }}},
}

/// Gives `parse` a string as it is, a number as its digits, and a list with commas.
pub(super) fn parsed<'de, D: Deserializer<'de>, T, E: Display>(
    from: D,
    parse: impl Fn(&str) -> Result<T, E>,
) -> Result<T, D::Error> {
    let text = match Value::deserialize(from)? {
        Value::Array(items) if !items.iter().any(Value::is_object) => {
            Vec::from_iter(items.iter().map(as_word)).join(",")
        }
        value => as_word(&value),
    };
    parse(&text).map_err(D::Error::custom)
}

/// A JSON value as a person would type it: `a` and `90`, not `"a"` and `90.0`.
pub fn as_word(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Number(number) if number.is_f64() => number.as_f64().unwrap_or(0.0).to_string(),
        other => other.to_string(),
    }
}

pub(super) fn from_text<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    from: D,
) -> Result<T, D::Error> {
    parsed(from, str::parse)
}

pub(super) fn text<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}

fn optional_text<S: Serializer>(value: &Option<impl Display>, to: S) -> Result<S::Ok, S::Error> {
    value.as_ref().map(ToString::to_string).serialize(to)
}

/// An agent's shell may not keep its folder from one command to the next.
pub(super) fn absolute_path<S: Serializer>(
    path: &Option<PathBuf>,
    to: S,
) -> Result<S::Ok, S::Error> {
    let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
    optional_text(
        &path
            .as_ref()
            .map(|path| absolute(path).display().to_string()),
        to,
    )
}

/// `first,last`
pub(super) fn interval<S: Serializer>(ends: &Option<[u64; 2]>, to: S) -> Result<S::Ok, S::Error> {
    ends.map(|[first, last]| format!("{first},{last}"))
        .serialize(to)
}

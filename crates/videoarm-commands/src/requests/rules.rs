//! The limits on a request's values, and which arguments go together.
//!
//! They are checked on the struct, so they hold however a request was made. A rule that concerns
//! only the shell's own flags is an attribute for clap instead.

use std::fmt::Display;
use std::ops::RangeInclusive;

use videoarm_core::system::{Error, Result};
use videoarm_core::text::shorten;

/// Whether an optional argument was given.
pub(super) trait Given {
    fn is_given(&self) -> bool;
}

impl Given for bool {
    fn is_given(&self) -> bool {
        *self
    }
}

impl<T> Given for Option<T> {
    fn is_given(&self) -> bool {
        self.is_some()
    }
}

/// `apart!(self: a; b, c)` fails if the field `a` is given together with `b` or `c`.
macro_rules! apart {
    ($request:ident: $one:ident; $($other:ident),+) => {{
        use $crate::requests::rules::{Given, conflict};
        $(if $request.$one.is_given() && $request.$other.is_given() {
            return Err(conflict(stringify!($one), stringify!($other)));
        })+
    }};
}

pub(super) use apart;

fn flag(name: &str) -> String {
    format!("--{}", name.replace('_', "-"))
}

pub(super) fn conflict(one: &str, other: &str) -> Error {
    let message = format!("{} cannot be used with {}", flag(one), flag(other));
    Error::usage(message, "Leave out one of them.")
}

/// The error for `one` without any of `others`.
pub(super) fn lacks(one: &str, others: &[&str]) -> Error {
    let others = Vec::from_iter(others.iter().map(|name| flag(name))).join(" or ");
    Error::usage(format!("{one} needs {others}"), format!("Add {others}."))
}

pub(super) fn invalid(name: &str, value: impl Display, expected: impl Display) -> Error {
    let value = shorten(&value.to_string(), 60);
    let message = format!(
        "invalid value '{value}' for '{}': expected {expected}",
        flag(name)
    );
    Error::usage(message, "Give another value.")
}

/// A value that was not given passes.
pub(super) fn within<T: PartialOrd + Display>(
    name: &str,
    value: Option<T>,
    range: RangeInclusive<T>,
) -> Result<()> {
    let expected = format!("a number from {} to {}", range.start(), range.end());
    let outside = value.filter(|value| !range.contains(value));
    outside.map_or(Ok(()), |value| Err(invalid(name, value, expected)))
}

/// Like [`within`], for a count with no upper limit.
pub(super) fn positive(name: &str, count: Option<u32>) -> Result<()> {
    match count {
        Some(0) => Err(invalid(name, 0, "at least 1")),
        _ => Ok(()),
    }
}

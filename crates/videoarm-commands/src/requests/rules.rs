//! The limits on a request's values, and which arguments go together.
//!
//! They are checked on the struct, so they hold however a request was made. A rule that concerns
//! only the shell's own flags is an attribute for clap instead.

use std::fmt::Display;
use std::ops::RangeInclusive;

use videoarm_core::message;
use videoarm_core::system::{Error, Message, Result, Term};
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
    ($request:ident: $one:ident; $($($other:ident).+),+) => {{
        use $crate::requests::rules::{Given, conflict};
        $(if $request.$one.is_given() && $request.$($other).+.is_given() {
            let [.., other] = [$(stringify!($other)),+];
            return Err(conflict(stringify!($one), other));
        })+
    }};
}

pub(super) use apart;

/// The argument of this name, for a message.
pub(crate) fn argument(name: &str) -> Message {
    Term::Argument(name.to_owned()).into()
}

pub(super) fn conflict(one: &str, other: &str) -> Error {
    let message = message!("{} cannot be used with {}", argument(one), argument(other));
    Error::usage(message, "Leave out one of them.")
}

/// The error for `one` without `needed`.
pub(super) fn lacks(one: Message, needed: Message) -> Error {
    Error::usage(
        message!("{} needs {}", one, needed),
        message!("Add {}.", needed),
    )
}

pub(super) fn invalid(name: &str, value: impl Display, expected: impl Display) -> Error {
    let (value, name) = (shorten(&value.to_string(), 60), argument(name));
    let message = message!(
        "invalid value '{}' for '{}': expected {}",
        value,
        name,
        expected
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

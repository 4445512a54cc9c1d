//! Writes values as the flags take them, for `#[serde(serialize_with)]`.

use std::fmt::Display;
use std::path::PathBuf;

use serde::{Serialize, Serializer};

pub(super) fn text<S: Serializer>(value: &impl Display, to: S) -> Result<S::Ok, S::Error> {
    to.collect_str(value)
}

pub(super) fn optional_text<S: Serializer>(
    value: &Option<impl Display>,
    to: S,
) -> Result<S::Ok, S::Error> {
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

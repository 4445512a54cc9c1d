//! Ids such as `ev-0007`: a prefix for the kind, and a number.

/// The number in an id such as `ev-0007` or `EV-7`.
pub(crate) fn id_number(prefix: &str, id: &str) -> Option<u64> {
    let (start, digits) = id.trim().split_once('-')?;
    let is_id = start.eq_ignore_ascii_case(prefix) && digits.bytes().all(|b| b.is_ascii_digit());
    digits.parse::<u32>().ok().filter(|_| is_id).map(u64::from)
}

pub(crate) fn numbered_id(prefix: &str, number: u64) -> String {
    format!("{prefix}-{number:04}")
}

/// Whether `text` is an id just as the tools spell it.
pub(crate) fn is_id(prefix: &str, text: &str) -> bool {
    id_number(prefix, text).is_some_and(|number| numbered_id(prefix, number) == text)
}

/// The id that follows all of `taken`.
pub(crate) fn next_id(prefix: &str, taken: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let numbers = taken.into_iter();
    let last = numbers
        .filter_map(|id| id_number(prefix, id.as_ref()))
        .max();
    numbered_id(prefix, last.unwrap_or(0) + 1)
}

/// The usual spelling of an evidence id, or `None` for other text.
pub fn evidence_id(text: &str) -> Option<String> {
    id_number("ev", text).map(|number| numbered_id("ev", number))
}

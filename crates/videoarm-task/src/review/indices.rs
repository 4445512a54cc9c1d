//! Sets of image indices, as they are typed and as commands are offered with them.

use std::collections::BTreeSet;
use std::str::FromStr;

use itertools::Itertools;

use super::limits::MAX_BATCH_IMAGES;

const MAX_INDICES: usize = 100_000;

/// `0,2`, `[0, 2]`, `4-9` or `[]`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Indices(pub BTreeSet<u32>);

impl FromStr for Indices {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let in_brackets = text.strip_prefix('[').and_then(|t| t.strip_suffix(']'));
        let parts = in_brackets.unwrap_or(text).split([',', ' ']);
        let (mut indices, mut listed) = (BTreeSet::new(), 0);
        for part in parts.filter(|part| !part.is_empty()) {
            let (first, last) = part.split_once('-').unwrap_or((part, part));
            let ends = first.parse::<u32>().ok().zip(last.parse::<u32>().ok());
            let (first, last) = ends
                .filter(|(first, last)| first <= last)
                .ok_or("expected image indices such as 0,2 or 4-9, or [] for none")?;
            listed += (last - first) as usize + 1;
            if listed > MAX_INDICES {
                return Err(format!("at most {MAX_INDICES} indices can be given"));
            }
            indices.extend(first..=last);
        }
        Ok(Self(indices))
    }
}

impl std::fmt::Display for Indices {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&spell(&self.0))
    }
}

/// The spelling that [`Indices`] reads back. Only runs too long for one batch are shortened.
pub fn spell<'a>(indices: impl IntoIterator<Item = &'a u32>) -> String {
    let indices: Vec<u32> = indices.into_iter().copied().collect();
    let runs = indices.chunk_by(|a, b| a.checked_add(1) == Some(*b));
    let spelled = |run: &[u32]| match run {
        [first, .., last] if run.len() > MAX_BATCH_IMAGES => format!("{first}-{last}"),
        short => short.iter().join(","),
    };
    match indices.is_empty() {
        true => "[]".to_owned(),
        false => runs.map(spelled).join(","),
    }
}

/// Like [`spell`], but cut short for a message, and "none" for no indices.
pub fn mention<'a>(indices: impl IntoIterator<Item = &'a u32>) -> String {
    match spell(indices).as_str() {
        "[]" => "none".to_owned(),
        spelled => videoarm_core::text::shorten(spelled, 300),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn bad_lists_are_refused() {
        for text in ["-1", "a", "3-1", "[0", "0.5", "0-4000000000"] {
            assert!(text.parse::<Indices>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn a_spelled_set_reads_back(set in prop::collection::btree_set(0..40u32, 0..38)) {
            prop_assert_eq!(spell(&set).parse(), Ok(Indices(set)));
        }
    }
}

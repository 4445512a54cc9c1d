//! Maps traditional Chinese characters to simplified ones, by OpenCC's table, so that a search in
//! either script finds the other. It goes a character at a time, and so knows nothing of words
//! that differ by region, such as 軟體 and 软件.

use std::collections::HashMap;
use std::sync::LazyLock;

use hanconv::RawDictionary::TSCharacters;

/// The table lacks these, as each is also a simplified character in some words.
const ALSO_SIMPLIFIED: [(char, char); 2] = [('著', '着'), ('妳', '你')];

static SIMPLIFIED: LazyLock<HashMap<char, char>> = LazyLock::new(|| {
    let pairs = TSCharacters.iter();
    let chars = pairs.filter_map(|(from, to)| Some((from.chars().next()?, to.chars().next()?)));
    chars.chain(ALSO_SIMPLIFIED).collect()
});

/// Any other character stays as it is.
pub(super) fn simplified(c: char) -> char {
    let step = |c| SIMPLIFIED.get(&c).copied().unwrap_or(c);
    // One character's simplified form can be another's traditional one.
    step(step(c))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_character_meets_its_simplified_form() {
        assert!(SIMPLIFIED.len() > 3000);
        for (&traditional, &simple) in SIMPLIFIED.iter() {
            assert_eq!(simplified(traditional), simplified(simple), "{traditional}");
        }
    }
}

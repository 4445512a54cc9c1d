//! The words around a quotation or a time, which say what the answer does with it.
//!
//! The lists are English. In another language nothing is excused by them.

const NEGATIONS: [&str; 12] = [
    "not", "no", "never", "nor", "neither", "without", "nothing", "nobody", "nowhere", "none",
    "rather", "instead",
];
const CONJUNCTIONS: [&str; 6] = ["and", "but", "because", "so", "then", "when"];
const AUXILIARIES: [&str; 7] = ["is", "was", "are", "were", "does", "did", "appears"];
/// No clause that matters here is longer.
const MAX_WORDS: usize = 12;

/// The words on either side of a piece of text, up to the nearest punctuation. Both lists are in
/// lower case, the nearest word first.
pub(super) struct Clause {
    pub before: Vec<String>,
    pub after: Vec<String>,
}

impl Clause {
    pub fn between(before: &str, after: &str) -> Self {
        let ends = |c: char| ".,;:!?()[]\n—".contains(c);
        let (before, after) = (before.rsplit(ends).next(), after.split(ends).next());
        Self {
            before: nearest(before.unwrap_or_default().rsplit(is_gap)),
            after: nearest(after.unwrap_or_default().split(is_gap)),
        }
    }

    pub fn follows(&self, within: usize, words: &[&str]) -> bool {
        (self.before.iter().take(within)).any(|word| words.contains(&word.as_str()))
    }

    pub fn precedes(&self, within: usize, words: &[&str]) -> bool {
        (self.after.iter().take(within)).any(|word| words.contains(&word.as_str()))
    }

    /// As in `never says "x"`, `not at 1:30` and `"x" is not said`.
    pub fn is_denied(&self, within: usize) -> bool {
        let own = |word: &&String| !CONJUNCTIONS.contains(&word.as_str());
        let mut before = self.before.iter().take(within).take_while(own);
        let auxiliaries = usize::from(self.precedes(1, &AUXILIARIES));
        let denies = |word: &String| match auxiliaries {
            0 => word == "never" || word.ends_with("n't"),
            _ => is_negation(word),
        };
        before.any(|word| is_negation(word)) || self.after.get(auxiliaries).is_some_and(denies)
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.before.iter().chain(&self.after).map(String::as_str)
    }
}

pub(super) fn is_negation(word: &str) -> bool {
    NEGATIONS.contains(&word) || word.ends_with("n't")
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric() && c != '\'' && c != '’'
}

fn nearest<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words = words.filter(|word| !word.is_empty()).take(MAX_WORDS);
    Vec::from_iter(words.map(|word| word.to_lowercase().replace('’', "'")))
}

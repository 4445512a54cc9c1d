//! The words around a quotation or a time, which say what the answer does with it.
//!
//! The lists are English. In another language nothing is excused by them.

use videoarm_core::search::matcher::is_negation;

/// Verbs that attribute words to the video.
const SAYING: &str = "say says said saying read reads reading show shows shown showing showed \
    display displays displayed displaying print prints printed mention mentions mentioned \
    mentioning appear appears appeared occur occurs state states stated contain contains \
    containing include includes speak speaks spoken utter utters uttered write writes written \
    visible present";
/// Verbs for finding words in the video, or for its having them.
const FINDING: &str = "see saw seen hear heard find found use uses used has have be called named \
    titled labelled labeled";
/// Words that may stand between a negation and the quotation that it denies.
const FILLERS: &str = "the a an any such exact word words phrase term text message messages error \
    warning dialog button label line string slide sign trace hit hits match matches result results \
    of for about like as with than to that which ever even actually literally explicitly anything \
    there is are was were does do did been option answer one";
const PLACES: &str = "in on at anywhere there among part";
const SUBJECTS: &str = "it he she they i anyone";
/// No clause that matters here is longer.
const MAX_WORDS: usize = 12;

/// The words on either side of a piece of text, up to the nearest punctuation. Both lists are in
/// lower case, the nearest word first.
pub(super) struct Clause {
    pub(crate) before: Vec<String>,
    pub(crate) after: Vec<String>,
    /// A colon comes right before the piece, as in "Duration: 3:20".
    follows_colon: bool,
}

impl Clause {
    pub(crate) fn between(before: &str, after: &str) -> Self {
        let ends = |c: char| ".,;:!?()[]\n—".contains(c);
        let label = before.trim_end_matches(' ').strip_suffix(':');
        let before = label.unwrap_or(before).rsplit(ends).next();
        Self {
            before: nearest(before.unwrap_or_default().rsplit(is_gap)),
            after: nearest(after.split(ends).next().unwrap_or_default().split(is_gap)),
            follows_colon: label.is_some(),
        }
    }

    /// Whether one of the `within` words before the piece is in `list`.
    pub(crate) fn follows(&self, within: usize, list: &str) -> bool {
        (self.before.iter().take(within)).any(|word| is_among(list, word))
    }

    /// Whether one of the `within` words after the piece is in `list`.
    pub(crate) fn precedes(&self, within: usize, list: &str) -> bool {
        (self.after.iter().take(within)).any(|word| is_among(list, word))
    }

    /// Whether it has one of the words in `list`, on either side.
    pub(crate) fn has(&self, list: &str) -> bool {
        self.follows(MAX_WORDS, list) || self.precedes(MAX_WORDS, list)
    }

    /// Whether it attributes the piece to the video, as in `it says "x"` and `"x" is shown`.
    pub(crate) fn is_attributed(&self) -> bool {
        self.has(SAYING)
    }

    /// Whether the words before it deny the piece, as in `never says "x"`, `no slide mentions "x"`
    /// and `should read "x"`.
    ///
    /// Only known words may stand between the negation and the quotation. Any other may be what is
    /// negated, as in `cannot close the "x" dialog` and `no doubt it says "x"`.
    pub(crate) fn is_denied_before(&self) -> bool {
        let word = |at: usize| self.before.get(at).map_or("", String::as_str);
        let is_passed = |at: &usize| {
            let is_inverted = is_among(SUBJECTS, word(*at)) && is_among("does did", word(at + 1));
            is_inverted || is_verb(word(*at)) || is_among(FILLERS, word(*at))
        };
        let at = (0..).take_while(is_passed).count();
        let nearer = at.checked_sub(1).map_or("", word);
        let is_denial = match word(at) {
            "instead" => nearer == "of",
            "rather" => nearer == "than",
            // `You should see "x"` and `as expected "x" appears` say that it is there.
            "should" | "supposed" | "expected" => {
                word(at + 1) != "as" && !self.follows(at, "see hear find")
            }
            "zero" => true,
            "doubt" | "wonder" | "longer" | "sooner" => false,
            // In `without warning "x" appears`, it is the warning that is missing.
            "without" => (at <= 1 || is_among(SAYING, nearer)) && !self.precedes(MAX_WORDS, SAYING),
            subject if is_among("no none", word(at + 1)) && !is_negation(subject) => {
                is_among(SAYING, nearer)
            }
            other => is_negation(other) && !(at == 0 && self.follows_colon),
        };
        is_denial && !self.is_only_for_a_while()
    }

    /// Whether the words after it deny the piece, as in `"x" is never said` and `"x" is absent`,
    /// but not in `"x" never goes away`.
    pub(crate) fn is_denied_after(&self) -> bool {
        let mut words = self.after.iter().map(String::as_str);
        let mut next = || {
            let is_telling = |word: &&str| !is_among(FILLERS, word) || is_among(PLACES, word);
            words.find(is_telling).unwrap_or_default()
        };
        let is_denial = match [next(), next()] {
            ["absent" | "missing" | "nowhere", rest] => {
                is_among("from in be", rest) || rest.is_empty()
            }
            ["appears" | "occurs", rest] => rest == "nowhere",
            [negation, rest] => is_negation(negation) && (is_verb(rest) || is_among(PLACES, rest)),
        };
        is_denial && !self.is_only_for_a_while()
    }

    /// `does not show "x" until 0:05` says that it does show it.
    fn is_only_for_a_while(&self) -> bool {
        self.precedes(MAX_WORDS, "until again anymore")
    }
}

/// Whether `word` is one of those in `list`, which has spaces between them.
pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// The words of the sentence that `before` and `after` are the two sides of.
pub(super) fn sentence_between(before: &str, after: &str) -> Vec<String> {
    let before = before.rsplit(". ").next().unwrap_or_default();
    let after = after.split(". ").next().unwrap_or_default();
    [nearest(before.rsplit(is_gap)), nearest(after.split(is_gap))].concat()
}

fn is_verb(word: &str) -> bool {
    is_among(SAYING, word) || is_among(FINDING, word)
}

fn is_gap(c: char) -> bool {
    !c.is_alphanumeric() && c != '\'' && c != '’'
}

fn nearest<'a>(words: impl Iterator<Item = &'a str>) -> Vec<String> {
    let words = words.filter(|word| !word.is_empty()).take(MAX_WORDS);
    Vec::from_iter(words.map(|word| word.to_lowercase().replace('’', "'")))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_denied(sentence: &str) -> bool {
        let (before, after) = sentence.split_once('X').unwrap();
        let clause = Clause::between(before, after);
        clause.is_denied_before() || clause.is_denied_after()
    }

    #[test]
    fn a_denial_is_about_the_quotation_itself() {
        for sentence in [
            "She never says the word X",
            "I couldn't find any message like X",
            "Nowhere does it say: X",
            "No slide mentions X",
            "It shows NaN instead of X",
            "The total should read X",
            "It stops without showing X",
            "X does not appear anywhere",
            "The text X is missing from the log",
            "X isn't there",
        ] {
            assert!(is_denied(sentence), "{sentence}");
        }
    }

    #[test]
    fn a_negation_of_something_else_is_none() {
        for sentence in [
            "No: X",
            "It no doubt says X",
            "If not it says X",
            "Instead there is X",
            "As expected X appears",
            "You should see X",
            "It says not only X",
            "He never fails to say X",
            "It shows nothing but X",
            "Without warning X is printed",
            "One cannot close the X dialog",
            "It does not show X until 0:05",
            "X never goes away",
            "X does not work",
            "X is missing its icon",
        ] {
            assert!(!is_denied(sentence), "{sentence}");
        }
    }
}

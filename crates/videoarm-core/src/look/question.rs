//! Scores texts by what they share with a question.
//!
//! A text scores the sum of the weights of the question's terms that it holds, and a term that many
//! texts hold weighs little (inverse document frequency). That also discounts the stop words of any
//! language. It knows no synonyms, so it only orders what is shown first.

use std::collections::BTreeSet;

use crate::media::time::Time;
use crate::search::matcher::stems;

/// These are ignored in a question. They are rare enough on a screen to get a high weight
/// otherwise.
const QUESTION_WORDS: &str = "about after all and any are before but can did does during each end \
    first for from had has have her him his how into its last many much not off one out recording \
    said say says screen show shown shows slide that the their them then there these they this \
    time use used user video was were what when where which who why will with would you";

/// A bug report is about the lines that have these, whatever words its question uses.
const FAILURE_WORDS: &str = "error fail failed failure exception denied refused invalid cannot \
    crash fatal warning unable timeout";
/// This is less than the weight of a rare word of the question.
const FAILURE_WEIGHT: f64 = 0.4;

pub(super) struct Question {
    terms: BTreeSet<String>,
    failure_terms: BTreeSet<String>,
    /// The moments that it names, such as `1:30`, in seconds.
    pub(crate) times: Vec<f64>,
}

impl Question {
    pub(crate) fn new(text: &str) -> Self {
        let is_clock = |word: &&str| word.contains(':');
        let words = || text.split(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.'));
        let seconds = |word: &str| match word.trim_end_matches('.').parse() {
            Ok(Time::Seconds(seconds)) => Some(seconds),
            _ => None,
        };
        Self {
            terms: &stems(text) - &stems(QUESTION_WORDS),
            failure_terms: stems(FAILURE_WORDS),
            times: words().filter(is_clock).filter_map(seconds).collect(),
        }
    }

    /// The weights of its terms among `texts`.
    pub(crate) fn among<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> Weights<'_> {
        let held = Vec::from_iter(texts.into_iter().map(|text| stems(text.as_ref())));
        let weight = |term: &String| {
            let holders = held.iter().filter(|terms| terms.contains(term)).count();
            ((held.len() + 1) as f64 / holders.max(1) as f64).ln()
        };
        Weights {
            of_terms: self.terms.iter().map(|term| (term, weight(term))).collect(),
            failure_terms: &self.failure_terms,
        }
    }

    /// One for each text; 0 where it shares nothing.
    pub(crate) fn scores<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> Vec<f64> {
        let texts = Vec::from_iter(texts);
        let weights = self.among(&texts);
        let score = |text: &T| weights.of(&stems(text.as_ref()));
        texts.iter().map(score).collect()
    }
}

/// The inverse document frequency of each of a question's terms, among some texts.
pub(super) struct Weights<'a> {
    of_terms: Vec<(&'a String, f64)>,
    failure_terms: &'a BTreeSet<String>,
}

impl Weights<'_> {
    fn of(&self, held: &BTreeSet<String>) -> f64 {
        let shared = (self.of_terms.iter()).filter(|(term, _)| held.contains(*term));
        shared.fold(0.0, |sum, (_, weight)| sum + weight)
    }

    /// The score of text on screen, where a report of a failure counts a little too.
    pub(crate) fn on_screen(&self, text: &str) -> f64 {
        let held = stems(text);
        self.of(&held) + FAILURE_WEIGHT * f64::from(!held.is_disjoint(self.failure_terms))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_word_outweighs_a_common_one_and_question_words_count_for_nothing() {
        let question = Question::new("What does the server say when it is installed?");
        let scores = question.scores([
            "What the user does",
            "Server list",
            "Servers",
            "INSTALLATION",
        ]);
        assert_eq!(scores[0], 0.0);
        assert!(0.0 < scores[1] && scores[1] == scores[2] && scores[2] < scores[3]);
    }

    #[test]
    fn scripts_without_spaces_and_accents_match() {
        let scores = Question::new("数据库在哪里 café").scores(["连接数据库", "你好", "CAFE"]);
        assert!(scores[0] > 0.0 && scores[1] == 0.0 && scores[2] > 0.0);
    }

    #[test]
    fn a_failure_on_screen_counts_less_than_a_word_of_the_question() {
        let (question, texts) = (Question::new("Which port?"), ["Save", "TypeError", "Port"]);
        let scores = texts.map(|text| question.among(texts).on_screen(text));
        assert!(scores.is_sorted_by(|a, b| a < b), "{scores:?}");
    }

    #[test]
    fn clock_times_are_read_and_other_numbers_are_not() {
        let question = Question::new("Why: 3 rows at 1:30, and at 1:02:03.");
        assert_eq!(question.times, [90.0, 3723.0]);
    }
}

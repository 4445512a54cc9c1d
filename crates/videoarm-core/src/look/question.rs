//! A question as the look understands it, and the scores of texts by how they bear on it.
//!
//! A text scores for each key word of the question that it holds, and a word that many texts hold
//! weighs little (inverse document frequency). Key words are those that come near the meaning of the
//! whole question. With no sentence model, every word is one and nothing scores by its meaning.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::spread::best_first;
use super::topic::Topic;
use super::topics::Topics;
use crate::meaning::model::MeaningModel;
use crate::meaning::{Vectors, cosine, shared_words};
use crate::media::Media;
use crate::media::time::Time;
use crate::search::matcher::stems;
use crate::source::Source;
use crate::system::{Context, Result};

/// A line scores by how far its cosine with the question is above the model's least relevance and
/// this margin, since a few words come near anything. Each tenth weighs about as a rare word does.
const LINE_MARGIN: f64 = 0.12;
const MEANING_WEIGHT: f64 = 10.0;
/// A bug report is about the lines that mean this, whatever its question says.
const FAILURE: &str = "error failed";
/// This is less than the weight of a rare word of the question.
const FAILURE_WEIGHT: f64 = 0.4;
/// This bounds the time that a page full of text takes.
const MAX_EMBEDDED_LINES: usize = 400;
/// A key word is at least this share as near as the nearest, since in a short question even "a" is near.
const KEY_SHARE: f64 = 0.5;
/// A longer question is seldom more than its first words.
const MAX_JUDGED_WORDS: usize = 60;

pub(super) struct Question {
    terms: BTreeSet<String>,
    /// The stems of all its words, where `terms` has those of the key words.
    wording: BTreeSet<String>,
    /// The key words of its first line, as later lines hold its options.
    pub(super) subject: String,
    /// The moments that it names, such as `1:30`, in seconds.
    pub(super) times: Vec<f64>,
    pub(super) topics: Topics,
    meaning: Option<Meaning>,
}

struct Meaning {
    vectors: Vectors,
    /// `None` for a question that is about no one thing.
    own: Option<Vec<f32>>,
    failure: Vec<f32>,
    least_cosine: f64,
}

impl Question {
    pub(super) fn by_words(text: &str) -> Self {
        let is_clock = |word: &&str| word.contains(':');
        let words = || text.split(|c: char| !c.is_ascii_digit() && !matches!(c, ':' | '.'));
        let seconds = |word: &str| match word.trim_end_matches('.').parse() {
            Ok(Time::Seconds(seconds)) => Some(seconds),
            _ => None,
        };
        Self {
            terms: stems(text),
            wording: stems(text),
            subject: text.lines().next().unwrap_or_default().to_owned(),
            times: words().filter(is_clock).filter_map(seconds).collect(),
            topics: Topics::default(),
            meaning: None,
        }
    }

    /// Adds what `text` means, and its topics unless it has them. Fetches the English model if need
    /// be. The multilingual one is too large to wait for.
    pub(super) fn understand(
        &mut self,
        ctx: &Context,
        source: &Source,
        media: &Media,
        text: &str,
    ) -> Result<()> {
        let model = MeaningModel::suiting(text, None, &[]);
        if model == MeaningModel::Multilingual && !model.is_at_hand(ctx) {
            return Ok(());
        }
        let vectors = Vectors::open(ctx, model, source, Some(media))?;
        // Once the model is there, a little work with it is worth more than the time that it takes.
        let vectors = vectors.within(ctx.with_budget(0.0));
        let (asked, options) = text.split_once('\n').unwrap_or((text, ""));
        let guesses = self.topics.is_unasked() && !asked.is_empty();
        let examples = Topics::examples().into_iter().filter(|_| guesses);
        let known = vectors.of_own_texts(&[FAILURE].into_iter().chain(examples).collect_vec())?;
        let mut own = None;
        if !asked.is_empty() {
            let words = asked.split_whitespace().take(MAX_JUDGED_WORDS);
            let words = words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()));
            let texts = [asked].into_iter().chain(words).collect_vec();
            let found = vectors.of_queries(&texts)?;
            let near = |others: &[Vec<f32>]| {
                others
                    .iter()
                    .map(|one| cosine(one, &found[0]))
                    .collect_vec()
            };
            let cosines = near(&found[1..]);
            let least = (cosines.iter().map(|cosine| KEY_SHARE * cosine))
                .fold(model.least_relevance(), f64::max);
            // A number or a word with a sign in it means little to the model, and much to a search.
            let is_key = |(word, cosine): &(&&str, f64)| {
                *cosine >= least || !word.chars().all(char::is_alphabetic)
            };
            let keys = texts[1..].iter().zip(cosines).filter(is_key);
            self.subject = keys.map(|(word, _)| word).join(" ");
            self.terms = &stems(&self.subject) | &stems(options);
            if guesses {
                self.topics = Topics::of(&near(&known[1..]));
            }
            own = found.into_iter().next();
            // Its words would favour the title slide.
            if self.topics.is_only(&[Topic::Summary]) {
                (self.terms, own) = (stems(options), None);
            }
        }
        self.meaning = Some(Meaning {
            failure: known[0].clone(),
            vectors,
            own,
            least_cosine: model.least_relevance() + LINE_MARGIN,
        });
        Ok(())
    }

    pub(super) fn shares_a_word_with(&self, text: &str) -> bool {
        !self.terms.is_disjoint(&stems(text))
    }

    /// One for each text, by its words alone; 0 where it shares none.
    pub(super) fn scores<T: AsRef<str>>(&self, texts: impl IntoIterator<Item = T>) -> Vec<f64> {
        shared_words(&self.terms, texts).0
    }

    /// The place of the text that is worded most like it. Plain words count too, since several of them
    /// together are rare. A question with no key word is about nothing that could be worded alike.
    pub(super) fn worded_most_alike(&self, texts: &[&str]) -> Option<usize> {
        let scores = shared_words(&self.wording, texts).0;
        let best = best_first(&scores).into_iter().next();
        best.filter(|&place| scores[place] > 0.0 && !self.terms.is_empty())
    }

    /// One for each short line, by its words and its meaning. A report of a failure counts a little too.
    pub(super) fn line_scores(&self, lines: &[&str]) -> Result<Vec<f64>> {
        let mut scores = self.scores(lines);
        let Some(Meaning {
            vectors,
            own,
            failure,
            least_cosine,
        }) = &self.meaning
        else {
            return Ok(scores);
        };
        let mut places = best_first(&scores);
        places.truncate(MAX_EMBEDDED_LINES);
        let texts = places.iter().map(|&place| lines[place]);
        let found = vectors.of_passages(&texts.collect_vec())?;
        for (place, vector) in places.into_iter().zip(&found) {
            let above = |other: &[f32]| (cosine(vector, other) - least_cosine).max(0.0);
            scores[place] += MEANING_WEIGHT * own.as_deref().map_or(0.0, above)
                + FAILURE_WEIGHT * f64::from(above(failure) > 0.0);
        }
        Ok(scores)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_word_outweighs_a_common_one() {
        let question = Question::by_words("Which server is installed?");
        let scores = question.scores(["Users", "Server list", "Servers", "INSTALLATION"]);
        assert_eq!(scores[0], 0.0);
        assert!(0.0 < scores[1] && scores[1] == scores[2] && scores[2] < scores[3]);
    }

    #[test]
    fn plain_words_together_outweigh_a_key_word() {
        let mut question = Question::by_words("Does my site suit someone who cannot see?");
        question.terms = stems("site");
        let texts = ["The site is up.", "Someone who is not able to see", "Hello"];
        assert_eq!(question.worded_most_alike(&texts), Some(1));
        assert_eq!(question.worded_most_alike(&texts[2..]), None);
    }

    #[test]
    fn scripts_without_spaces_and_accents_match() {
        let scores = Question::by_words("数据库在哪里 café").scores(["连接数据库", "你好", "CAFE"]);
        assert!(scores[0] > 0.0 && scores[1] == 0.0 && scores[2] > 0.0);
    }

    #[test]
    fn clock_times_are_read_and_other_numbers_are_not() {
        let question = Question::by_words("Why: 3 rows at 1:30, and at 1:02:03.");
        assert_eq!(question.times, [90.0, 3723.0]);
    }
}

//! Recognises a quotation or a time that the answer does not give as the video's own.
//!
//! Words are never excused only because the question, an option or a file's name has them. The
//! sentence has to use them as such, and must not say that the video shows or says them.

use videoarm_core::search::matcher::is_negation;

use super::clause::{Clause, is_among, sentence_between};
use super::moments::NamedTime;
use super::quotations::{Quotation, quotations_in};
use crate::ledger::{Evidence, Line, Tool};
use crate::quote::is_in;
use crate::store::Task;

const SEARCHING: &str = "search searched searching searches query looked looking hit hits match \
    matches result results";
const REJECTING: &str = "wrong incorrect false out eliminated rejected unsupported";
const TRANSLATING: &str = "means meaning translates translated translation literally english i.e";

/// Why a quotation need not be in the video.
pub(super) enum Excuse {
    /// It names an option, the video or the question.
    Name,
    /// The search with this id looked for it, and the answer says that it found nothing.
    EmptySearch(String),
    /// The answer denies it, or it translates a confirmed quotation.
    Unasserted,
}

/// The text of an answer or a finding, with the task and the evidence that it cites.
pub(super) struct Claim<'a> {
    task: &'a Task,
    rows: &'a [&'a Evidence],
    text: &'a str,
    pub(crate) quotations: Vec<Quotation<'a>>,
}

impl<'a> Claim<'a> {
    /// `rows` are the evidence that `text` cites.
    pub(crate) fn new(task: &'a Task, rows: &'a [&'a Evidence], text: &'a str) -> Self {
        Self {
            task,
            rows,
            text,
            quotations: quotations_in(text),
        }
    }

    /// Excuses the quotation at `nth`, if anything does. `original` is the line that confirmed the
    /// quotation before it, which this one may translate.
    pub(crate) fn excuse(&self, nth: usize, original: Option<&Line>) -> Option<Excuse> {
        let Quotation { words, place } = &self.quotations[nth];
        let (before, after) = (&self.text[..place.start], &self.text[place.end..]);
        let clause = Clause::between(before, after);
        let sentence = sentence_between(before, after);
        let is_denied = self.is_denied(nth);

        let mut searches = self.rows.iter().filter(|row| row.tool == Tool::Find);
        let found_nothing = |word: &String| is_negation(word) || is_among("zero 0 empty", word);
        let is_called = |names| clause.has(names) && !clause.is_attributed();
        if (is_denied || is_called(SEARCHING) && sentence.iter().any(found_nothing))
            && let Some(search) = searches.find(|row| is_in(&row.cmd, words))
        {
            return Some(Excuse::EmptySearch(search.id.clone()));
        }

        let is_rejected = is_denied || is_called(REJECTING);
        let names_option = |option: &String| {
            let is_whole = is_in(words, labelled(option).1) && is_in(option, words);
            let is_picked = is_chosen(option, self.text) || self.is_only(nth);
            is_whole
                && (is_rejected
                    || is_called("option answer choice choose pick")
                    || (is_picked || is_in(words, option) && labelled(option).1 != option)
                        && !clause.is_attributed())
        };
        let memory = &self.task.memory;
        let is_asked = is_denied || is_called("question ask asks asked");
        if memory.options().iter().any(names_option)
            || is_asked && is_in(memory.question(), words)
            || self.names_video(words, &clause)
        {
            return Some(Excuse::Name);
        }
        let is_gloss = original.is_some_and(|original| self.translates(nth, original));
        (is_denied || is_gloss).then_some(Excuse::Unasserted)
    }

    /// Whether the answer only rules out a time that the question or an option names.
    pub(crate) fn rules_out_given(&self, moment: &NamedTime) -> bool {
        let memory = &self.task.memory;
        let mut given = memory.options();
        given.retain(|option| !is_chosen(option, self.text));
        given.push(memory.question().to_owned());
        let rejects = |word: &String| is_negation(word) || is_among(REJECTING, word);
        !moment.is_pointed_at
            && given.iter().any(|text| is_in(text, moment.written))
            && self.sentence_of(moment).iter().any(rejects)
    }

    /// Whether the answer itself says that the video ends before this time.
    pub(crate) fn says_past_end(&self, moment: &NamedTime) -> bool {
        let words = self.sentence_of(moment);
        let has = |list| words.iter().any(|word| is_among(list, word));
        has("past beyond outside") && has("end length duration")
            || has("ends") && has("before")
            || has("only") && has("long")
    }

    fn sentence_of(&self, moment: &NamedTime) -> Vec<String> {
        let NamedTime { place, .. } = moment;
        sentence_between(&self.text[..place.start], &self.text[place.end..])
    }

    /// The words between the quotation at `nth` and the one before it.
    fn lead_in(&self, nth: usize) -> &str {
        let before = self.quotations[..nth].last();
        &self.text[before.map_or(0, |last| last.place.end)..self.quotations[nth].place.start]
    }

    /// The whole answer is this quotation.
    fn is_only(&self, nth: usize) -> bool {
        let after = &self.text[self.quotations[nth].place.end..];
        nth == 0 && !format!("{}{after}", self.lead_in(0)).contains(char::is_alphanumeric)
    }

    /// A denial covers a list: `never says "a", "b" or "c"`, and `"a" and "b" never appear`.
    pub(crate) fn is_denied(&self, nth: usize) -> bool {
        let joiner = |nth: usize| self.lead_in(nth).trim_matches([' ', ',']);
        let continues = |nth: &usize| ["", "/", "or", "nor", "and"].contains(&joiner(*nth));
        let first = nth - (1..=nth).rev().take_while(continues).count();
        let later = nth + 1..self.quotations.len();
        let last = nth + later.take_while(continues).count();
        let rest = match self.quotations.get(last + 1) {
            Some(_) => self.lead_in(last + 1),
            None => &self.text[self.quotations[last].place.end..],
        };
        let clause = Clause::between(self.lead_in(first), rest);
        let is_alternative = nth == first || ["/", "or", "nor"].contains(&joiner(last));
        is_alternative && clause.is_denied_before() || clause.is_denied_after()
    }

    fn names_video(&self, words: &str, clause: &Clause) -> bool {
        let memory = &self.task.memory;
        let title = memory.metadata("title").as_str().unwrap_or_default();
        let paths = self.rows.iter().map(|row| row.video.as_str());
        let paths = paths.chain([memory.video_path()]);
        let files = paths.filter_map(|path| path.rsplit(['/', '\\']).next());
        let mut names = files.chain([title]);
        let is_name = clause.follows(2, "title titled file name")
            || clause.follows(1, "named called video recording");
        // No screen is likely to show a name with its extension, and none is credited for it.
        let is_whole = |name| is_in(words, name) && (name != title || !clause.is_attributed());
        names.any(|name| is_in(name, words) && (is_name || is_whole(name)))
    }

    /// `"Hallo" means "hello"`, or `"Hallo" ("hello")` where the video speaks another language
    /// than the answer. A translation brings no number of its own.
    fn translates(&self, nth: usize, original: &Line) -> bool {
        const MAX_LEAD_IN_WORDS: usize = 5;
        let (lead_in, words) = (self.lead_in(nth), self.quotations[nth].words);
        let quoted = self.quotations[nth - 1].words;
        let lead_words = Vec::from_iter(lead_in.split_whitespace());
        let is_marker = |word: &&str| {
            let bare = word.trim_matches(|c: char| !c.is_alphabetic());
            is_among(TRANSLATING, &bare.to_lowercase())
        };
        let is_announced =
            lead_words.len() <= MAX_LEAD_IN_WORDS && lead_words.iter().any(is_marker);
        let language = |text: &str| {
            let sure = whatlang::detect(text).filter(whatlang::Info::is_reliable);
            sure.map_or(whatlang::Lang::Eng, |info| info.lang())
        };
        let is_foreign = || {
            whatlang::detect_script(quoted) != whatlang::detect_script(words)
                || language(&original.text) != language(&self.text.replace(quoted, ""))
        };
        let mut numbers = words.split(|c: char| !c.is_ascii_digit());
        numbers.all(|number| number.is_empty() || is_in(quoted, number))
            && (is_announced
                || ["(", "（", "=", "—", "–"].contains(&lead_in.trim()) && is_foreign())
    }
}

/// The letter of an option or an answer such as `B. 8443`, and the rest.
fn labelled(text: &str) -> (Option<&str>, &str) {
    let unbracketed = text.trim().trim_start_matches('(');
    let (letter, rest) = (unbracketed.split_once(['.', ')', ':'])).unwrap_or((unbracketed, ""));
    match letter.len() == 1 && letter.bytes().all(|b| b.is_ascii_alphabetic()) {
        true => (Some(letter), rest.trim()),
        false => (None, text),
    }
}

/// The answer is the option, its text, or its letter alone or followed by punctuation.
pub(crate) fn is_chosen(option: &str, answer: &str) -> bool {
    let ((letter, text), answer) = (labelled(option), answer.trim());
    let by_letter = letter.is_some() && (letter == labelled(answer).0 || text == answer);
    !answer.is_empty() && (by_letter || option.trim() == answer)
}

#[cfg(test)]
mod tests {
    use super::is_chosen;

    #[test]
    fn only_a_clear_choice_is_marked() {
        for answer in ["A", "A. 80", "(A)", "A: the log says so", "80"] {
            assert!(is_chosen("A. 80", answer), "{answer}");
        }
        for answer in ["B", "A man says 8080", "8080", ""] {
            assert!(!is_chosen("A. 80", answer), "{answer}");
        }
        assert!(!is_chosen("1.5 m", "1.8 m"));
    }
}

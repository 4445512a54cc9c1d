//! The questions of one task. The current one is at the top of the memory file, and each earlier
//! one waits in a list with its answer, so that asking another loses nothing.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::entry::{self, EARLIER_QUESTIONS, Entry, Kind, Object};
use super::{Memory, tidy};

/// Each key that belongs to one question: its name at the top, and in an earlier question.
const KEYS: [(&str, &str); 8] = [
    ("question", "question"),
    ("options", "options"),
    ("current_answer", "answer"),
    ("confidence", "confidence"),
    ("answer_evidence", "evidence"),
    ("answer_seen", "seen"),
    ("iterations_used", "iterations_used"),
    ("metadata", "metadata"),
];

/// A question as a command puts it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Question<'a> {
    pub(crate) text: &'a str,
    /// If it is empty, the question keeps the options that it has.
    pub(crate) options: &'a [String],
    /// The task's name for the video.
    pub(crate) video: &'a str,
}

impl Memory {
    /// The questions that were asked before the current one, oldest first.
    pub fn earlier_questions(&self) -> &[Value] {
        self.list(EARLIER_QUESTIONS)
    }

    /// The findings or notes that were made for the current question, oldest first.
    pub(crate) fn current_entries(&self, kind: Kind) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        let earlier = self.earlier_questions().iter();
        let taken = BTreeSet::from_iter(earlier.flat_map(|one| entry::as_texts(&one["entries"])));
        (self.entries(kind)).filter(move |entry| !taken.contains(&entry.id()))
    }

    /// The findings that were made for the current question.
    pub(crate) fn current_findings(&self) -> impl Iterator<Item = Entry<'_>> {
        (Kind::FINDINGS.into_iter()).flat_map(|kind| self.current_entries(kind))
    }

    /// The options that a question had when it was last asked.
    pub(crate) fn options_of(&self, text: &str) -> Vec<String> {
        if is_same_wording(self.question(), text) {
            return self.options();
        }
        let earlier = self.earlier_questions().iter().rfind(|one| asks(one, text));
        earlier.map_or(Vec::new(), |one| entry::as_options(&one["options"]))
    }

    /// Makes `asked` the current question, where that was about `video`. Returns whether the
    /// current question is now about the video of `asked`: an open question that is put to a
    /// second video, as in a comparison, stays about the first.
    pub(crate) fn ask(&mut self, asked: Question, video: &str) -> bool {
        let fits = |options: &Value| {
            asked.options.is_empty() || asked.options == entry::as_options(options)
        };
        let is_open = self.answer().is_none();
        let goes_on = is_same_wording(self.question(), asked.text)
            && (is_open || (asked.video == video && fits(self.get("options"))));
        if !goes_on {
            let metadata = self.get("metadata").clone();
            if !(is_open && self.question().trim().is_empty()) {
                self.set_question_aside(video);
            }
            let is_kept = asked.video == video;
            self.set("metadata", if is_kept { metadata } else { json!({}) });
            let earlier = self.earlier_questions().iter().rposition(|one| {
                asks(one, asked.text) && one["video"] == asked.video && fits(&one["options"])
            });
            match earlier {
                Some(position) => self.take_question_up(position),
                None => self.set("question", asked.text),
            }
        }
        if !fits(self.get("options")) {
            self.set("options", asked.options);
        }
        !goes_on || asked.video == video
    }

    /// Moves the current question to the end of the earlier ones.
    pub(crate) fn set_question_aside(&mut self, video: &str) {
        let entries = Kind::ALL.map(|kind| self.current_entries(kind));
        let ids = Vec::from_iter(entries.into_iter().flatten().map(|entry| entry.id()));
        let mut earlier = Object::new();
        for (top_key, key) in KEYS {
            let value = self.0.get_mut(top_key).map(Value::take);
            earlier.extend(value.map(|value| (key.to_owned(), value)));
        }
        earlier.insert("video".to_owned(), video.into());
        earlier.insert("entries".to_owned(), ids.into());
        self.push(EARLIER_QUESTIONS, earlier.into());
        tidy::add_missing_keys(&mut self.0);
    }

    /// Moves an earlier question back to the top, which must be free.
    pub(crate) fn take_question_up(&mut self, position: usize) {
        let Some(Value::Array(list)) = self.0.get_mut(EARLIER_QUESTIONS) else {
            return;
        };
        let earlier = list.remove(position);
        for (top_key, key) in KEYS.into_iter().filter(|(_, key)| !earlier[key].is_null()) {
            self.set(top_key, earlier[key].clone());
        }
    }

    /// Sets the keys that were measured, and keeps any that were added by hand.
    pub(crate) fn update_metadata(&mut self, measured: Value) {
        match (self.0.get_mut("metadata"), measured) {
            (Some(Value::Object(known)), Value::Object(measured)) => known.extend(measured),
            (_, measured) => self.set("metadata", measured),
        }
    }
}

fn asks(earlier: &Value, text: &str) -> bool {
    is_same_wording(earlier["question"].as_str().unwrap_or_default(), text)
}

fn is_same_wording(one: &str, other: &str) -> bool {
    one.split_whitespace().eq(other.split_whitespace())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn asking_never_loses_or_moves_an_answer(
            turns in prop::collection::vec(("[PQR]", "[ab]", 0..3usize, any::<bool>()), 1..20)
        ) {
            let (mut memory, mut video) = (Memory::new("a", ""), "a".to_owned());
            let mut given = BTreeSet::new();
            for (turn, (text, other, count, answers)) in turns.into_iter().enumerate() {
                let options = vec!["A. 80".to_owned(); count];
                let asked = Question { text: &text, options: &options, video: &other };
                if memory.ask(asked, &video) {
                    video = other;
                }
                prop_assert_eq!(memory.question(), &text);
                prop_assert!(count == 0 || memory.options() == options);
                let state = |question: &Value, options: &Value, video: &Value, answer: &Value| {
                    (!answer.is_null()).then(|| format!("{question} {options} {video} {answer}"))
                };
                if answers && memory.answer().is_none() {
                    memory.set("current_answer", turn);
                    given.extend(state(&json!(text), memory.get("options"), &json!(video), &json!(turn)));
                }
                let earlier = memory.earlier_questions().iter().map(|one| {
                    state(&one["question"], &one["options"], &one["video"], &one["answer"])
                });
                let current =
                    state(&json!(text), memory.get("options"), &json!(video), memory.get("current_answer"));
                prop_assert_eq!(&BTreeSet::from_iter(earlier.chain([current]).flatten()), &given);
            }
        }
    }
}

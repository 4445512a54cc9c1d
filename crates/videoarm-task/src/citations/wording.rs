//! Checks the quotations and times in an answer's own words against the evidence that it cites.

use serde_json::Value;
use videoarm_core::media::time::whole_clock;
use videoarm_core::text::fold::Folding;
use videoarm_core::text::shorten;

use super::clause::Clause;
use super::moments::{Moment, moments_in};
use super::problem::{Problem, Verdict};
use super::quotations::quotations_in;
use super::spelling::spellings;
use crate::ledger::{Evidence, Range, Tool};
use crate::quote::{Miss, Transcript, is_in};
use crate::store::Task;

/// `never says the word "x"`: how far before a quotation its negation may stand.
const NEGATION_REACH_WORDS: usize = 5;
/// Only this many faults get a search of the whole ledger for their remedy.
const MAX_LOOK_UPS: usize = 5;
/// Past this many faults, looking for more would only cost time.
const MAX_FAULTS: usize = 30;
const SHOWN_CHARS: usize = 60;

/// Adds to `verdict` what is wrong or doubtful in the answer, which cites `rows`.
pub(super) fn check(task: &Task, folding: &mut Folding, rows: &[&Evidence], verdict: &mut Verdict) {
    let answer = task.memory.answer().unwrap_or_default();
    let mut wording = Wording {
        task,
        rows,
        texts: None,
        folding,
        verdict,
    };
    // The marks of an answer in JSON quote nobody.
    match serde_json::from_str(&answer) {
        Ok(tree @ (Value::Array(_) | Value::Object(_))) => wording.check_tree(&tree),
        _ => wording.check_text(&answer),
    }
}

struct Wording<'a, 'b> {
    task: &'a Task,
    rows: &'b [&'a Evidence],
    /// What is said and what is written, folded once an answer needs it.
    texts: Option<[Transcript<'a>; 2]>,
    folding: &'b mut Folding,
    verdict: &'b mut Verdict,
}

impl Wording<'_, '_> {
    fn check_tree(&mut self, tree: &Value) {
        match tree {
            Value::String(text) => self.check_text(text),
            Value::Array(items) => items.iter().for_each(|item| self.check_tree(item)),
            Value::Object(fields) => fields.values().for_each(|item| self.check_tree(item)),
            _ => {}
        }
    }

    fn check_text(&mut self, text: &str) {
        let quotations = quotations_in(text);
        let mut confirmed_until = None;
        for quotation in &quotations {
            if self.verdict.problems.len() >= MAX_FAULTS {
                return;
            }
            let (before, after) = (&text[..quotation.place.start], &text[quotation.place.end..]);
            let Err(miss) = self.find(quotation.words) else {
                confirmed_until = Some(quotation.place.end);
                continue;
            };
            let is_gloss = confirmed_until.is_some_and(|end| before[end..].trim() == "(");
            let is_denied = Clause::between(before, after).is_denied(NEGATION_REACH_WORDS);
            self.note_quotation(quotation.words, miss, is_gloss || is_denied);
        }
        for moment in moments_in(text) {
            let only_warns = self.has_images() && self.verdict.warnings.len() >= MAX_FAULTS;
            if only_warns || self.verdict.problems.len() >= MAX_FAULTS {
                return;
            }
            if !(quotations.iter()).any(|quoted| quoted.place.contains(&moment.place.start)) {
                self.check_moment(&moment);
            }
        }
    }

    /// In the cited text, or in what the answer was given: the question, an option, the title.
    fn find(&mut self, words: &str) -> Result<(), Miss> {
        let (rows, folding) = (self.rows, &mut *self.folding);
        let texts = self
            .texts
            .get_or_insert_with(|| Transcript::both(folding, rows));
        let found = texts
            .each_ref()
            .map(|text| text.find(folding, words).map(drop));
        let memory = &self.task.memory;
        let title = memory.metadata("title").as_str().unwrap_or_default();
        let file_name = memory.video_path().rsplit(['/', '\\']).next();
        let given = [memory.question(), title, file_name.unwrap_or_default()];
        let options = memory.options();
        let mut given = given.into_iter().chain(options.iter().map(String::as_str));
        match found {
            [Ok(()), _] | [_, Ok(())] => Ok(()),
            _ if given.any(|text| is_in(folding, text, words)) => Ok(()),
            // A reader of screen text easily loses a mark as thin as this.
            [Err(Miss::Absent), Err(Miss::Sign)]
                if words.contains(['-', '−']) && self.has_images() =>
            {
                Err(Miss::Absent)
            }
            [Err(Miss::Absent), other] | [other, _] => other,
        }
    }

    /// `is_unasserted`: the answer denies the words, or translates the quotation before them.
    fn note_quotation(&mut self, words: &str, miss: Miss, is_unasserted: bool) {
        let subject = format!("the quotation \"{}\"", shorten(words, SHOWN_CHARS));
        let fault = format!("{subject} {}", miss.described("any cited text"));
        let folding = &mut *self.folding;
        let mut searches = self.rows.iter().filter(|row| row.tool == Tool::Find);
        let search = searches.find(|row| is_in(folding, &row.cmd, words));
        match (miss, search) {
            _ if is_unasserted => self.warn(
                fault,
                "that is right only if it is not given as the video's words",
            ),
            (Miss::Absent, Some(search)) => self.warn(
                format!(
                    "{subject} is what {} searched for and did not find",
                    search.id
                ),
                "that supports only \"it is not there\"",
            ),
            (Miss::Absent, None) if self.has_images() => {
                let fault =
                    format!("{subject} is in no cited text, so only an image can confirm it");
                self.warn(fault, "that is right if a cited image shows these words");
            }
            (Miss::Absent, None) => {
                let holder = self.uncited(|folding, row| {
                    let texts = Transcript::both(folding, &[row]);
                    texts.iter().any(|text| text.find(folding, words).is_ok())
                });
                let otherwise = "copy the exact words, or take the quotation marks off your own";
                self.fail(fault, holder, otherwise);
            }
            _ => self.fail(fault, None, miss.remedy()),
        }
    }

    fn check_moment(&mut self, moment: &Moment) {
        let (seconds, slack) = (moment.seconds, moment.slack_seconds);
        let is_near = |time: f64| (time - seconds).abs() <= slack;
        let holds = |range: Range| range.is_within(slack, seconds);
        // Between its hits, a search has seen nothing that an answer could place there.
        let shows = |row: &Evidence| match row.tool == Tool::Find && !row.text.is_empty() {
            true => {
                row.contents().any(holds)
                    || (row.ranges.iter())
                        .any(|range| is_near(range.start_time) || is_near(range.end_time))
            }
            false => row.extent().any(holds),
        };
        let mut lengths = self.rows.iter().filter_map(|row| row.source.duration);
        if self.rows.iter().any(|row| shows(row))
            || !moment.is_pointed_at && lengths.any(is_near)
            || (spellings(moment.written).iter()).any(|words| self.find(words).is_ok())
        {
            return;
        }
        let subject = format!("the time {}", moment.written);
        if let Some(search) = self.rows.iter().find(|row| row.extent().any(holds)) {
            let fault = format!("{subject} is at none of the hits of {}", search.id);
            return self.warn(fault, "that supports only \"it is not there\"");
        }
        let fault = format!(
            "{subject} is outside the cited evidence ({}) and not in its text",
            self.covered()
        );
        if moment.is_denied {
            self.warn(
                fault,
                "that is right only if nothing is claimed of that moment",
            );
        } else if self.has_images() {
            self.warn(fault, "unless a cited image shows it, as a clock does, correct it or cite a run that covers it");
        } else {
            let holder = self.uncited(|_, row| row.contents().any(holds));
            self.fail(
                fault,
                holder,
                "correct it, or look at that moment and cite the run",
            );
        }
    }

    fn has_images(&self) -> bool {
        self.rows.iter().any(|row| !row.images.is_empty())
    }

    fn covered(&self) -> String {
        let described = |row: &&Evidence| {
            let range = Range::around(row.extent())?;
            Some(
                [range.start_time, range.end_time]
                    .map(whole_clock)
                    .join("-"),
            )
        };
        let mut spans = Vec::from_iter(self.rows.iter().filter_map(described));
        spans.dedup();
        match spans.is_empty() {
            true => "which covers no time".to_owned(),
            false => shorten(&spans.join(", "), SHOWN_CHARS),
        }
    }

    /// The newest run that would mend a fault.
    fn uncited(
        &mut self,
        mut mends: impl FnMut(&mut Folding, &Evidence) -> bool,
    ) -> Option<String> {
        if self.verdict.problems.len() >= MAX_LOOK_UPS {
            return None;
        }
        let mut rows = self.task.evidence.iter().rev();
        Some(rows.find(|row| mends(self.folding, row))?.id.clone())
    }

    fn fail(&mut self, fault: String, holder: Option<String>, otherwise: &str) {
        let remedy = holder.map_or(otherwise.to_owned(), |id| {
            format!("{id} has it: answer again with --evidence {id} as well")
        });
        add_once(&mut self.verdict.problems, Problem { fault, remedy });
    }

    fn warn(&mut self, fault: String, remedy: &str) {
        let remedy = remedy.to_owned();
        add_once(&mut self.verdict.warnings, Problem { fault, remedy });
    }
}

fn add_once(list: &mut Vec<Problem>, problem: Problem) {
    if list.iter().all(|listed| listed.fault != problem.fault) {
        list.push(problem);
    }
}

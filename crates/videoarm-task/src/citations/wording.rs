//! Checks the quotations and times in an answer's own words against the evidence that it cites.

use std::cell::LazyCell;

use itertools::Itertools;
use serde_json::Value;
use videoarm_core::media::time::whole_clock;
use videoarm_core::message;
use videoarm_core::search::matcher::Reader;
use videoarm_core::text::shorten;

use super::excuses::{Claim, Excuse};
use super::moments::{NamedTime, spellings, times_in};
use super::problem::{Problem, Unconfirmed, Verdict};
use super::seen::Seen;
use super::sources::Sources;
use crate::ledger::{Evidence, Range, Tool};
use crate::quote::Miss;
use crate::store::Task;

/// Only this many faults get a search for the nearest text, and of the whole ledger for a remedy.
const MAX_LOOK_UPS: usize = 5;
/// Past this many faults, looking for more would only cost time.
const MAX_FAULTS: usize = 30;
const SHOWN_CHARS: usize = 60;

// How each warning ends.
const ONLY_ABSENCE: &str = "that supports only \"it is not there\"";
const IF_DENIED_ELSEWHERE: &str = "that is right only if the denial is about another place";
const IF_NOT_ATTRIBUTED: &str = "that is right only if it is not given as the video's words";
const IF_NOT_CLAIMED: &str = "that is right only if nothing is claimed of that moment";
const IF_SHOWN: &str = "that is right only if a cited image shows it";

/// Adds to `verdict` what is wrong or doubtful in the answer, which cites `rows`.
pub(super) fn check(task: &Task, rows: &[&Evidence], verdict: &mut Verdict) {
    let answer = task.memory.answer().unwrap_or_default();
    let mut seen = Seen::of(task, rows);
    verdict.problems.append(&mut seen.problems);
    let mut check = Check {
        task,
        rows,
        sources: LazyCell::new(Box::new(|| Sources::of(rows, &task.readings))),
        seen,
        verdict,
    };
    // In an answer that is JSON, the quotation marks are syntax, so only its strings are checked.
    match serde_json::from_str(&answer) {
        Ok(tree @ (Value::Array(_) | Value::Object(_))) => check.tree(&tree),
        _ => check.text(&answer),
    }
}

/// The quotations in a finding's `text` that neither `rows` nor their frames, as far as they have
/// been read, confirm.
pub(super) fn unconfirmed_in(task: &Task, rows: &[&Evidence], text: &str) -> Vec<String> {
    let claim = Claim::new(task, rows, text);
    let sources = LazyCell::new(|| Sources::of(rows, &task.readings));
    let (mut unconfirmed, mut original) = (Vec::new(), None);
    for (nth, quotation) in claim.quotations.iter().enumerate() {
        let found = sources.find(quotation.words).ok();
        if found.is_none() && claim.excuse(nth, original).is_none() {
            unconfirmed.push(shorten(quotation.words, SHOWN_CHARS));
        }
        original = found;
    }
    unconfirmed
}

struct Check<'a> {
    task: &'a Task,
    rows: &'a [&'a Evidence],
    /// It is built on first use, since many answers quote nothing.
    sources: LazyCell<Sources<'a>, Box<dyn FnOnce() -> Sources<'a> + 'a>>,
    seen: Seen,
    verdict: &'a mut Verdict,
}

impl Check<'_> {
    fn tree(&mut self, tree: &Value) {
        match tree {
            Value::String(text) => self.text(text),
            Value::Array(items) => items.iter().for_each(|item| self.tree(item)),
            Value::Object(fields) => fields.values().for_each(|item| self.tree(item)),
            _ => {}
        }
    }

    fn text(&mut self, text: &str) {
        let claim = Claim::new(self.task, self.rows, text);
        let mut original = None;
        for (nth, quotation) in claim.quotations.iter().enumerate() {
            if self.verdict.problems.len() >= MAX_FAULTS {
                return;
            }
            let found = self.sources.find(quotation.words);
            match found {
                Err(miss) => self.quotation(quotation.words, miss, claim.excuse(nth, original)),
                // It may mean another time, place or speaker, so this is no problem.
                Ok(line) if claim.is_denied(nth) => {
                    let fault = format!(
                        "the answer denies \"{}\", which the cited text has at {}",
                        shorten(quotation.words, SHOWN_CHARS),
                        whole_clock(line.start_time)
                    );
                    self.warn(fault, IF_DENIED_ELSEWHERE);
                }
                Ok(_) => {}
            }
            original = found.ok();
        }
        for moment in times_in(text) {
            let is_quoted =
                (claim.quotations.iter()).any(|one| one.place.contains(&moment.place.start));
            if !is_quoted && self.verdict.problems.len() < MAX_FAULTS {
                self.time(&moment, &claim);
            }
        }
    }

    /// Judges a quotation that the cited text does not have.
    fn quotation(&mut self, words: &str, miss: Miss, excuse: Option<Excuse>) {
        let subject = format!("the quotation \"{}\"", shorten(words, SHOWN_CHARS));
        let mut fault = format!("{subject} {}", miss.described("any cited text"));
        match excuse {
            Some(Excuse::Name) => return,
            Some(Excuse::EmptySearch(id)) => {
                let fault = format!("{subject} is what {id} searched for and did not find");
                return self.warn(fault, ONLY_ABSENCE);
            }
            Some(Excuse::Unasserted) => {
                return self.warn(fault, IF_NOT_ATTRIBUTED);
            }
            None => {}
        }
        let is_among_first = self.is_among_first();
        if is_among_first && !matches!(miss, Miss::Spliced(_)) {
            fault += &self.sources.nearest_described(words);
        }
        // Another frame may show the very words, whatever was found so far.
        self.verdict.wanted.push(vec![words.to_owned()]);
        // OCR easily loses a mark as thin as a minus.
        let may_be_misread = miss == Miss::Absent
            || miss == Miss::Sign && self.sources.spoken.find(words) == Err(Miss::Absent);
        if !may_be_misread {
            let remedy = miss.remedy().into();
            return add_once(&mut self.verdict.problems, Problem { fault, remedy });
        }
        let otherwise = match miss {
            Miss::Absent => "copy the exact words, or take the quotation marks off your own",
            _ => miss.remedy(),
        };
        let readings = &self.task.readings;
        self.fail_unless_seen(words, fault, otherwise, |row| {
            Sources::of(&[row], readings).find(words).is_ok()
        });
    }

    fn time(&mut self, moment: &NamedTime, claim: &Claim) {
        let (seconds, slack) = (moment.seconds, moment.slack_seconds);
        let is_near = |time: f64| (time - seconds).abs() <= slack;
        let holds = |range: Range| !moment.is_time_of_day && range.is_within(slack, seconds);
        // Between its hits, a search has seen nothing that an answer could place there.
        let shows = |row: &Evidence| match row.tool == Tool::Find && !row.text.is_empty() {
            true => {
                row.contents().any(holds)
                    || (row.ranges.iter())
                        .any(|range| is_near(range.start_time) || is_near(range.end_time))
            }
            false => row.extent().any(holds),
        };
        let lengths = || self.rows.iter().filter_map(|row| row.source.duration);
        let [spoken, written] =
            [Reader::Speech, Reader::Screen].map(|reader| spellings(moment, reader));
        if self.rows.iter().any(|row| shows(row))
            || !moment.is_pointed_at && lengths().any(is_near)
            || claim.rules_out_given(moment)
            || (spoken.iter()).any(|words| self.sources.spoken.find(words).is_ok())
            || (written.iter()).any(|words| self.sources.find_written(words).is_ok())
        {
            return;
        }
        let subject = format!("the time {}", moment.written);
        if let Some(search) = self.rows.iter().find(|row| row.extent().any(holds)) {
            let fault = format!("{subject} is at none of the hits of {}", search.id);
            return self.warn(fault, ONLY_ABSENCE);
        }
        let end = lengths().reduce(f64::max).filter(|&end| seconds > end);
        let fault = match (moment.is_time_of_day, end) {
            (true, _) => format!("{subject} is in no cited text"),
            (false, None) => self.outside(&subject) + " and not in its text",
            (false, Some(end)) => format!(
                "{}, past the video's end ({}), and not in its text",
                self.outside(&subject),
                whole_clock(end)
            ),
        };
        if moment.is_denied || end.is_some() && claim.says_past_end(moment) {
            return self.warn(fault, IF_NOT_CLAIMED);
        }
        self.verdict.wanted.push(written);
        // Like any fact outside quotation marks, a time of day may be read off a picture. It fails
        // where the tools read another.
        if moment.is_time_of_day
            && self.has_images()
            && self.seen.cells.is_empty()
            && (self.sources.lines()).all(|line| times_in(&line.text).is_empty())
        {
            return self.warn(fault, IF_SHOWN);
        }
        let fault = match moment.is_time_of_day && self.is_among_first() {
            true => fault + &self.sources.nearest_described(moment.written),
            false => fault,
        };
        let otherwise = match end.is_some() || moment.is_time_of_day {
            true => "correct it",
            false => "correct it, or look at that moment and cite the run",
        };
        self.fail_unless_seen(moment.written, fault, otherwise, |row| {
            row.contents().any(holds)
        });
    }

    fn outside(&self, subject: &str) -> String {
        let ranges = (self.rows.iter()).filter_map(|row| Range::around(row.extent()));
        let spans = Vec::from_iter(ranges.map(Range::label).dedup());
        let covered = match spans.is_empty() {
            true => "which covers no time".to_owned(),
            false => shorten(&spans.join(", "), SHOWN_CHARS),
        };
        format!("{subject} is outside the cited evidence ({covered})")
    }

    fn has_images(&self) -> bool {
        self.rows.iter().any(|row| !row.images.is_empty())
    }

    fn is_among_first(&self) -> bool {
        self.verdict.problems.len() + self.verdict.unconfirmed.len() < MAX_LOOK_UPS
    }

    /// Adds a problem, unless the agent says that it read this in a cited frame. `mends` says
    /// whether citing a run would fix it.
    fn fail_unless_seen(
        &mut self,
        written: &str,
        fault: String,
        otherwise: &str,
        mends: impl Fn(&Evidence) -> bool,
    ) {
        if !self.seen.cells.is_empty() {
            let listed = &mut self.verdict.unconfirmed;
            if listed.iter().all(|one| one.written != written) {
                let times = self.seen.times();
                listed.push(Unconfirmed {
                    written: written.to_owned(),
                    explanation: format!("{fault}; the agent says that it read it at {times}"),
                });
            }
            return;
        }
        let mut newest_first = self.task.evidence.iter().rev();
        let holder = self
            .is_among_first()
            .then(|| newest_first.find(|row| mends(row)));
        let remedy = match holder.flatten() {
            Some(Evidence { id, .. }) => {
                message!("{} has it: answer again with <evidence> {} as well", id, id)
            }
            None if self.has_images() => message!(
                "{}; if you read it yourself in a cited frame, give <seen> that frame's time",
                otherwise
            ),
            None => otherwise.into(),
        };
        add_once(&mut self.verdict.problems, Problem { fault, remedy });
    }

    fn warn(&mut self, fault: String, remedy: &str) {
        let remedy = remedy.into();
        add_once(&mut self.verdict.warnings, Problem { fault, remedy });
    }
}

fn add_once(list: &mut Vec<Problem>, problem: Problem) {
    if list.iter().all(|listed| listed.fault != problem.fault) {
        list.push(problem);
    }
}

//! Checks each cited run, with the findings that cite it, and the answer as a whole.

use std::collections::BTreeMap;

use videoarm_core::message;
use videoarm_core::text::shorten;

use super::holdings::{Holding, has_content};
use super::problem::{Problem, Verdict};
use super::{images, interval, wording};
use crate::followup::Followup;
use crate::ids::evidence_id;
use crate::ledger::{Evidence, Range};
use crate::memory::{Entry, Kind};
use crate::quote::{Miss, TimedText};
use crate::store::Task;

/// Checks each id once, however often it is cited.
pub struct Citations<'a> {
    task: &'a Task,
    /// The findings that cite each id.
    findings: BTreeMap<String, Vec<Entry<'a>>>,
    transcripts: BTreeMap<Vec<String>, TimedText<'a>>,
    checked: BTreeMap<String, Vec<Problem>>,
}

impl<'a> Citations<'a> {
    /// Prepares to check a task's citations. Each is checked when it is first asked about.
    pub fn of(task: &'a Task) -> Self {
        let mut findings = BTreeMap::<_, Vec<_>>::new();
        for finding in task.memory.findings() {
            for id in finding.evidence() {
                findings.entry(id).or_default().push(finding);
            }
        }
        Self {
            task,
            findings,
            transcripts: BTreeMap::new(),
            checked: BTreeMap::new(),
        }
    }

    /// Whether the answer's evidence is valid, and what it rests on.
    pub fn verdict(&mut self) -> Verdict {
        let cited = self.task.memory.answer_evidence();
        let mut verdict = self.verdict_on_wording();
        let of_runs = match cited.is_empty() {
            true => vec![Problem {
                fault: "the answer cites no evidence".to_owned(),
                remedy: message!("give <evidence> ID for each run that it rests on"),
            }],
            false => self.problems_of(&cited),
        };
        verdict.problems.splice(..0, of_runs);
        verdict
    }

    /// The part of [`Self::verdict`] that is no fault of a cited run.
    pub(crate) fn verdict_on_wording(&mut self) -> Verdict {
        let (task, cited) = (self.task, self.task.memory.answer_evidence());
        let rows = task.rows_of(&cited);
        let mut verdict = Verdict {
            rests_on: rows.iter().flat_map(|row| Holding::all_of(row)).collect(),
            ..Verdict::default()
        };
        if !rows.is_empty() {
            if !rows.iter().any(|row| has_content(row)) {
                verdict.warnings.push(Problem {
                    fault: "the answer rests only on an empty search, a scene list or a run with \
                            no speech, which can support \"it is not there\" and nothing else"
                        .to_owned(),
                    remedy: "for any other claim, cite frames or a transcript".into(),
                });
            }
            wording::check(task, &rows, &mut verdict);
        }
        for quote in task.memory.current_entries(Kind::Audio) {
            // One that cites a run of the answer is checked with that run.
            if !quote.evidence().iter().any(|id| cited.contains(id)) {
                verdict.problems.extend(self.problem_of_bare_quote(quote));
            }
        }
        verdict
    }

    /// What is wrong with a finding, or with the evidence that it cites.
    pub fn problems_of_finding(&mut self, finding: Entry) -> Vec<Problem> {
        let cited = finding.evidence();
        match finding.kind == Kind::Audio && cited.is_empty() {
            true => Vec::from_iter(self.problem_of_bare_quote(finding)),
            false => self.problems_of(&cited),
        }
    }

    /// Says which quotations in a caption or an analysis the tools have not confirmed, if any.
    pub(crate) fn caveat_of_finding(&self, finding: Entry) -> Option<String> {
        let rows = self.task.rows_of(&finding.evidence());
        let words = wording::unconfirmed_in(self.task, &rows, &finding.text());
        (finding.kind != Kind::Audio && !words.is_empty()).then(|| {
            let words = words.join("\", \"");
            format!("Unconfirmed: no text that the tools read for this finding has \"{words}\"")
        })
    }

    /// What is wrong with these runs, and with the findings that cite them.
    pub(crate) fn problems_of(&mut self, ids: &[String]) -> Vec<Problem> {
        let mut problems = Vec::new();
        for id in ids {
            let id = evidence_id(id).unwrap_or_else(|| id.clone());
            if !self.checked.contains_key(&id) {
                let found = self.check(&id);
                self.checked.insert(id.clone(), found);
            }
            problems.extend_from_slice(&self.checked[&id]);
        }
        problems.dedup();
        problems
    }

    fn check(&mut self, id: &str) -> Vec<Problem> {
        let Some(evidence) = self.task.find_evidence(id) else {
            return vec![Problem {
                fault: format!("{} is not in this task's ledger", shorten(id, 40)),
                remedy: message!("`<@recall> <type> evidence` lists the ids"),
            }];
        };
        let mut problems = Vec::from_iter(images::problem(self.task, evidence));
        for finding in self.findings.get(id).cloned().unwrap_or_default() {
            if finding.kind == Kind::Audio
                && let Err(miss) = self.find_quote(finding, finding.evidence())
            {
                let place = format!("the transcript of {id}");
                problems.push(Problem {
                    fault: format!("{} {}", named(finding), miss.described(&place)),
                    remedy: message!("{} after: {}", miss.remedy(), self.retraction(finding)),
                });
            }
            problems.extend(self.problem_of_interval(finding));
        }
        problems
    }

    fn find_quote(&mut self, quote: Entry, cited: Vec<String>) -> Result<(), Miss> {
        let spoken = (self.transcripts.entry(cited))
            .or_insert_with_key(|ids| TimedText::spoken(&self.task.rows_of(ids)));
        spoken.find(&quote.text()).map(drop)
    }

    /// A quote that cites no transcript, as in a hand-written file, may rest on the answer's.
    fn problem_of_bare_quote(&mut self, quote: Entry) -> Option<Problem> {
        let has_speech = |row: &&Evidence| row.spoken_lines().next().is_some();
        if self.task.rows_of(&quote.evidence()).iter().any(has_speech) {
            return None;
        }
        self.find_quote(quote, self.task.memory.answer_evidence())
            .err()?;
        Some(Problem {
            fault: format!("{} has no evidence behind it", named(quote)),
            remedy: message!(
                "add it with the <evidence> of a transcript that has these words, after: {}",
                self.retraction(quote)
            ),
        })
    }

    fn problem_of_interval(&self, finding: Entry) -> Option<Problem> {
        let cited = finding.evidence();
        let rows = self.task.rows_of(&cited);
        let [first, last] = interval::outside(finding, &rows)?;
        let covered = match Range::around(rows.iter().flat_map(|row| row.extent())) {
            None => "no frames".to_owned(),
            Some(range) => match range.frame_interval {
                Some([first, last]) => format!("frames {first}-{last}"),
                None => range.label(),
            },
        };
        Some(Problem {
            fault: format!(
                "the frame interval {first},{last} of {} is outside its evidence ({}: {covered})",
                finding.id(),
                shorten(&cited.join(", "), 60)
            ),
            remedy: message!(
                "add it with an interval within that evidence, or cite a run of those frames, after: {}",
                self.retraction(finding)
            ),
        })
    }

    fn retraction(&self, finding: Entry) -> String {
        self.task.paths.worded(Followup::Retract(finding.id()))
    }
}

fn named(quote: Entry) -> String {
    let text = shorten(&quote.text(), 60);
    format!("the quote {} (\"{text}\")", quote.id())
}

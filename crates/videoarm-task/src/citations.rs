//! Checks what the agent cites against what the tools did. Evidence that holds does not make a
//! claim right: it shows that the claim's author had the material.

use std::collections::{BTreeMap, BTreeSet};

use super::followup::{Followup, Step};
use super::ledger::Evidence;
use super::memory::{Entry, Kind};
use super::quote::Transcript;
use super::review::{self, OnDisk, indices::mention};
use super::store::Task;
use crate::ids::evidence_id;
use videoarm_core::text::fold::Folding;
use videoarm_core::text::shorten;

/// Why a citation fails, and for an agent, what mends it.
#[derive(Debug, Clone, PartialEq)]
pub struct Problem {
    pub fault: String,
    pub remedy: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}; {}", self.fault, self.remedy)
    }
}

/// Checks each id once, however often it is cited.
pub struct Citations<'a> {
    task: &'a Task,
    folding: Folding,
    /// The audio quotes that cite each id.
    quotes: BTreeMap<String, Vec<Entry<'a>>>,
    transcripts: BTreeMap<Vec<String>, Transcript<'a>>,
    checked: BTreeMap<String, Vec<Problem>>,
}

impl<'a> Citations<'a> {
    pub fn of(task: &'a Task) -> Self {
        let mut quotes = BTreeMap::<_, Vec<_>>::new();
        for quote in task.memory.entries(Kind::Audio) {
            for id in quote.evidence() {
                quotes.entry(id).or_default().push(quote);
            }
        }
        Self {
            task,
            folding: Folding::for_quotes(),
            quotes,
            transcripts: BTreeMap::new(),
            checked: BTreeMap::new(),
        }
    }

    /// Nothing where the answer's evidence is valid.
    pub fn problems_of_answer(&mut self) -> Vec<Problem> {
        let cited = self.task.memory.answer_evidence();
        if !cited.is_empty() {
            return self.problems_of(&cited);
        }
        vec![Problem {
            fault: "the answer cites no evidence".to_owned(),
            remedy: "give --evidence ID for each run that it rests on".to_owned(),
        }]
    }

    pub fn problems_of(&mut self, ids: &[String]) -> Vec<Problem> {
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
                remedy: "`videoarm-recall --type evidence` lists the ids".to_owned(),
            }];
        };
        let mut problems = Vec::from_iter(self.image_problem(evidence));
        for quote in self.quotes.get(id).into_iter().flatten() {
            let text = quote.text();
            let spoken = (self.transcripts.entry(quote.evidence()))
                .or_insert_with_key(|cited| transcript(self.task, &mut self.folding, cited));
            if spoken.find(&mut self.folding, &text).is_none() {
                let retract = self
                    .task
                    .paths
                    .worded(Followup::Retract(quote.id().to_owned()));
                problems.push(Problem {
                    fault: format!(
                        "the quote {} (\"{}\") is not in the transcript of {id}",
                        quote.id(),
                        shorten(&text, 60)
                    ),
                    remedy: format!("add the exact words after: {retract}"),
                });
            }
        }
        problems
    }

    fn image_problem(&self, evidence: &Evidence) -> Option<Problem> {
        let (id, images) = (&evidence.id, evidence.images.iter());
        let spoiled = images.filter(|i| !matches!(review::on_disk(i), OnDisk::Intact { .. }));
        let spoiled: Vec<_> = spoiled.map(|image| image.index).collect();
        if !spoiled.is_empty() {
            return Some(Problem {
                fault: format!("{id}: {} changed or vanished", images_named(&spoiled)),
                remedy: "extract those frames again, and cite the new id".to_owned(),
            });
        }
        let unseen = Vec::from_iter(unacknowledged(self.task, evidence));
        if unseen.is_empty() {
            return None;
        }
        let own = review::of(self.task, None).ok()?;
        let remedy = match own.consumer.pending {
            Some(_) => format!(
                "look at the pending batch, then run: {}",
                own.worded(own.step()?)
            ),
            None => {
                let fetch = own.worded(Step::Fetch(unseen.iter().copied().collect()));
                format!("fetch, look and acknowledge: {fetch}")
            }
        };
        let fault = format!("{id}: nobody acknowledged {}", images_named(&unseen));
        Some(Problem { fault, remedy })
    }
}

pub fn unacknowledged(task: &Task, evidence: &Evidence) -> BTreeSet<u32> {
    &evidence.image_indices().collect() - &task.reviews.acknowledged
}

fn images_named(indices: &[u32]) -> String {
    let plural = if indices.len() == 1 { "" } else { "s" };
    format!("image{plural} {}", mention(indices))
}

/// The spoken text of the cited evidence that exists.
pub(super) fn transcript<'a>(
    task: &'a Task,
    folding: &mut Folding,
    cited: &[String],
) -> Transcript<'a> {
    let evidence: Vec<_> = cited
        .iter()
        .filter_map(|id| task.find_evidence(id))
        .collect();
    Transcript::of(folding, &evidence)
}

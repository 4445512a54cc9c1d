//! Whether to answer now or to go on. Whether findings contradict each other is left to the agent.

use std::collections::BTreeSet;

use serde::Serialize;
use videoarm_core::message;
use videoarm_core::system::Message;
use videoarm_core::text::shorten;

use super::citations::{Citations, has_content};
use super::memory::{Kind, Memory, NoteType};
use super::store::Task;

const SURE_ABOVE: f64 = 0.85;
const UNSURE_BELOW: f64 = 0.7;
const SOURCES_NEEDED: usize = 2;
/// With this many iterations left or fewer, a fair confidence is enough to answer.
const FEW_ITERATIONS: u64 = 3;
const LISTED_DOUBTS: usize = 5;

/// What is advised.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Action {
    /// Answer now, as the evidence is enough or the iterations are used up.
    Answer,
    /// Gather more evidence first.
    Continue,
}

/// What to do next, and why.
#[derive(Debug)]
pub struct Advice {
    /// Whether to answer now.
    pub action: Action,
    /// The grounds for that, of which there is at least one.
    pub reasons: Vec<Message>,
}

struct Standing {
    confidence: Option<f64>,
    /// Different runs that are cited, hold, and have images or words.
    sources: usize,
    iterations_left: u64,
    /// Evidence that fails, and open risks.
    doubts: Vec<Message>,
}

/// Advises from the confidence, the evidence that holds, the open risks and the iterations left.
pub fn advice(task: &Task) -> Advice {
    let memory = &task.memory;
    let mut citations = Citations::of(task);
    let mut doubts = open_risks(memory);
    let mut sources = BTreeSet::new();
    let mut cited = BTreeSet::new();
    let findings = memory
        .current_findings()
        .map(|entry| (entry.id(), entry.evidence()));
    for (claim, ids) in findings.chain([("the answer".to_owned(), memory.answer_evidence())]) {
        for id in ids.into_iter().filter(|id| cited.insert(id.clone())) {
            let problems = citations.problems_of(std::slice::from_ref(&id));
            let holding = task.find_evidence(&id).filter(|_| problems.is_empty());
            let holding = holding.filter(|evidence| has_content(evidence));
            sources.extend(holding.map(|evidence| &evidence.fingerprint));
            for one in problems {
                doubts.push(message!(
                    "the evidence of {} fails: {}",
                    claim,
                    one.message()
                ));
            }
        }
    }
    if memory.answer().is_some() {
        let problems = citations.verdict_on_wording().problems;
        doubts.extend(
            problems
                .iter()
                .map(|p| message!("the answer fails: {}", p.message())),
        );
    }
    decide(Standing {
        confidence: confidence(memory),
        sources: sources.len(),
        iterations_left: memory.iterations_left(),
        doubts,
    })
}

/// The task's own confidence, or else that of the latest analysis. A 0 without an answer counts as
/// none, because hand-written files start with it.
fn confidence(memory: &Memory) -> Option<f64> {
    let stated = memory.confidence();
    let stated = stated.filter(|&share| share > 0.0 || memory.answer().is_some());
    let mut newest_first = memory.current_entries(Kind::Analysis).rev();
    stated.or_else(|| newest_first.find_map(|analysis| analysis.confidence()))
}

/// Risk notes that no decision or correction follows.
fn open_risks(memory: &Memory) -> Vec<Message> {
    let newest_first = memory.current_entries(Kind::Note).rev();
    let unsettled = newest_first
        .take_while(|note| !matches!(note.note_type(), NoteType::Decision | NoteType::Correction));
    let risks = unsettled.filter(|note| note.note_type() == NoteType::Risk);
    let describe = |id: String, text: String| {
        let text = shorten(&text, 100);
        message!(
            "no decision or correction follows the risk {} (\"{}\")",
            id,
            text
        )
    };
    risks.map(|risk| describe(risk.id(), risk.text())).collect()
}

fn decide(standing: Standing) -> Advice {
    let Standing {
        confidence,
        sources,
        iterations_left,
        doubts: mut reasons,
    } = standing;
    if reasons.len() > LISTED_DOUBTS {
        let more = reasons.split_off(LISTED_DOUBTS).len();
        reasons.push(format!("{more} more of these are not listed").into());
    }
    match confidence {
        None => reasons.push("no analysis or answer has given a confidence yet".into()),
        Some(low) if low < UNSURE_BELOW => {
            reasons.push(format!("confidence {low} is under {UNSURE_BELOW}").into());
        }
        Some(_) => {}
    }
    let left = format!("iterations left: {iterations_left}");
    let action = match confidence.filter(|_| reasons.is_empty()) {
        None if iterations_left <= 1 => {
            reasons.insert(
                0,
                format!("{left}, so answer and state what is in doubt").into(),
            );
            Action::Answer
        }
        None => Action::Continue,
        Some(confidence) => {
            let is_sure = confidence > SURE_ABOVE && sources >= SOURCES_NEEDED;
            reasons.push(message!(
                "confidence {}; pieces of evidence that hold: {}",
                confidence,
                sources
            ));
            if !is_sure {
                reasons.push(message!(
                    "being sure takes confidence above {} from {} pieces; {}",
                    SURE_ABOVE,
                    SOURCES_NEEDED,
                    left
                ));
            }
            match is_sure || iterations_left <= FEW_ITERATIONS {
                true => Action::Answer,
                false => Action::Continue,
            }
        }
    };
    Advice { action, reasons }
}

#[cfg(test)]
mod tests {
    use super::Action::{Answer, Continue};
    use super::*;

    #[test]
    fn each_threshold_falls_on_its_stated_side() {
        let cases = [
            (Some(0.86), 2, 9, false, Answer),
            (Some(0.85), 2, 9, false, Continue),
            (Some(0.99), 1, 4, false, Continue),
            (Some(0.99), 2, 2, true, Continue),
            (Some(0.7), 0, 3, false, Answer),
            (Some(0.69), 5, 2, false, Continue),
            (Some(0.1), 0, 1, true, Answer),
            (None, 2, 2, false, Continue),
            (None, 0, 0, false, Answer),
        ];
        for (confidence, sources, iterations_left, has_doubt, expected) in cases {
            let doubts = Vec::from_iter(has_doubt.then(|| "a risk".into()));
            let advice = decide(Standing {
                confidence,
                sources,
                iterations_left,
                doubts,
            });
            let case = (confidence, sources, iterations_left);
            assert_eq!(advice.action, expected, "{case:?}");
            assert!(!advice.reasons.is_empty());
        }
    }
}

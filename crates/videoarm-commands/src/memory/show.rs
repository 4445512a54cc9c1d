//! `videoarm-memory show`: all that an agent needs to go on after losing its context.
//!
//! On a long task the lists take turns giving up their newest item to the page, so none is
//! crowded out, and `next` leads to the older ones.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use videoarm_core::system::Result;
use videoarm_core::text::{redact_urls, shorten};
use videoarm_task::advice::advice;
use videoarm_task::citations::{Citations, read_frames_once, unacknowledged};
use videoarm_task::coverage::timelines;
use videoarm_task::ledger::{Evidence, Range};
use videoarm_task::memory::{EARLIER_QUESTIONS, Kind, Object, RETRACTED};
use videoarm_task::paths::TaskPaths;
use videoarm_task::review;
use videoarm_task::store::Task;

use super::abridge::abridge;
use super::tree::{Tree, into_object};
use super::write::{listed, unconfirmed};
use crate::completion::{Completion, IncompleteReason};
use crate::paging::Form;
use crate::requests::memory::{Action, Request, Show};
use crate::requests::shared::MemoryArg;
use crate::session::Session;

/// These are the reply's own, whatever the file holds under the same names.
const OWN_KEYS: [&str; 7] = [
    "omitted",
    "incomplete_reason",
    "next",
    "evidence_valid",
    "problems",
    "unconfirmed",
    "rests_on",
];

/// The key of a list, and its items, the first to be left out first.
type List = (&'static str, Vec<Value>);

pub fn run(session: &Session, paths: &TaskPaths, request: &Show) -> Result<Tree> {
    let (ctx, form) = (&session.ctx, session.form);
    let mut task = Task::read(ctx, paths)?;
    read_frames_once(ctx, &mut task);
    if task.evidence.is_empty() && task.foreign_evidence > 0 {
        ctx.warn(format!(
            "the ledger's {} evidence rows are about another video, and do not count",
            task.foreign_evidence
        ));
    }
    let mut state = State {
        head: head(&task),
        lists: lists(session, &task),
        verdict: verdict(session, &task),
    };
    let from = |skip| Request {
        action: Action::Show(Show { skip }),
        memory: MemoryArg::at(&paths.memory),
    };
    let (pager, turns) = (session.pager(from(request.skip)), state.turns());
    let size = |state: &State, turns: &[Turn]| form.size(&state.page(session, turns));
    if !pager.holds(size(&state, &turns)) && state.abridge(form) {
        ctx.warn("long values are shortened here; the memory file has them whole");
    }
    let turns = turns.get(request.skip..).unwrap_or_default();
    let count = pager.fit(turns.len(), |count| size(&state, &turns[..count]));
    let mut page = state.page(session, &turns[..count]);
    if count < turns.len() {
        let next = from(request.skip + count);
        page.completion = Completion::partial(session, IncompleteReason::Page, next);
    }
    Ok(page)
}

/// All that there is to show.
struct State {
    head: Value,
    lists: Vec<List>,
    verdict: Value,
}

/// An item, as its distance from its list's end and then its list.
type Turn = (usize, usize);

impl State {
    /// Every item, in the order in which they get onto pages.
    fn turns(&self) -> Vec<Turn> {
        let lists = self.lists.iter().enumerate();
        let turns =
            lists.flat_map(|(list, (_, items))| (0..items.len()).map(move |age| (age, list)));
        let mut turns = Vec::from_iter(turns);
        turns.sort_unstable();
        turns
    }

    /// Shortens each value that would crowd out the others, and says whether there was one.
    fn abridge(&mut self, form: Form) -> bool {
        let quarter = form.page_size() / 4;
        let mut is_cut = abridge(form, &mut self.head, quarter);
        is_cut |= abridge(form, &mut self.verdict, quarter);
        for item in self.lists.iter_mut().flat_map(|(_, items)| items) {
            is_cut |= abridge(form, item, quarter / 2);
        }
        is_cut
    }

    fn page(&self, session: &Session, turns: &[Turn]) -> Tree {
        let mut fields = into_object(self.head.clone());
        fields.retain(|key, _| !OWN_KEYS.contains(&key.as_str()));
        let mut omitted = BTreeMap::new();
        for (list, (key, items)) in self.lists.iter().enumerate() {
            let own = turns.iter().filter(|turn| turn.1 == list);
            let mut shown =
                Vec::from_iter(own.map(|(age, _)| items[items.len() - 1 - age].clone()));
            if *key != "coverage" {
                shown.reverse();
            }
            if shown.len() < items.len() {
                omitted.insert(*key, items.len() - shown.len());
            }
            fields.insert((*key).to_owned(), shown.into());
        }
        fields.extend(into_object(self.verdict.clone()));
        if !omitted.is_empty() {
            fields.insert("omitted".to_owned(), json!(omitted));
        }
        let completion = Completion::whole(session);
        Tree { fields, completion }
    }
}

/// The memory without its lists. The keys that the tools know come first, and so are cut last.
fn head(task: &Task) -> Value {
    let memory = task.memory.object();
    let mut head = Object::new();
    for key in [
        "video_path",
        "question",
        "options",
        "current_answer",
        "confidence",
    ] {
        head.insert(key.to_owned(), memory[key].clone());
    }
    let is_list = |key: &str| {
        [RETRACTED, EARLIER_QUESTIONS].contains(&key)
            || Kind::ALL.iter().any(|kind| kind.list() == key)
    };
    let rest = memory.iter().filter(|(key, _)| !is_list(key));
    head.extend(rest.map(|(key, value)| (key.clone(), value.clone())));
    head["video_path"] = redact_urls(task.memory.video_path()).into();
    head["iterations_used"] = task.memory.iterations_used().into();
    // A URL with hidden parts cannot be fetched again, but its download can be read.
    let mut sources = task.sources_of(&task.video().name);
    let download = sources.find_map(|video| video.url.as_ref().and(video.file_at_hand()));
    if let Some(file) = download.filter(|_| task.video().name.contains("***")) {
        head.insert("video_file".to_owned(), json!(file));
    }
    head.into()
}

fn lists(session: &Session, task: &Task) -> Vec<List> {
    let memory = &task.memory;
    let entries = |kind| {
        memory
            .entries(kind)
            .map(|entry| json!(entry.fields))
            .collect()
    };
    let mut lists = Vec::from(Kind::ALL.map(|kind| (kind.list(), entries(kind))));
    if !memory.retracted().is_empty() {
        lists.push((RETRACTED, memory.retracted().to_vec()));
    }
    if !memory.earlier_questions().is_empty() {
        lists.push((EARLIER_QUESTIONS, earlier_questions(session.form, task)));
    }
    let cited = memory.cited_evidence();
    let unwritten = task.evidence.iter().filter(|row| !cited.contains(&row.id));
    lists.push((
        "unwritten_evidence",
        unwritten.map(|row| summary(task, row)).collect(),
    ));

    let waiting = task.reviews.consumers.iter().filter_map(|consumer| {
        let batch = review::pending_batch(task, &consumer.id)?;
        let paths: Vec<_> = batch.images.iter().map(|image| &image.path).collect();
        let ack = review::next_step(task, &consumer.id)
            .map(|step| session.offer_step(&task.paths.memory, &consumer.id, step));
        Some(json!({"review_id": consumer.id, "image_paths": paths, "next_action": ack}))
    });
    lists.push(("pending_batches", waiting.collect()));
    let coverage = timelines(task).into_iter().rev();
    lists.push((
        "coverage",
        coverage.map(|video| json!(video.coverage())).collect(),
    ));
    lists
}

/// Each with the verdict on its answer, and without what only a return to it needs.
fn earlier_questions(form: Form, task: &Task) -> Vec<Value> {
    let checked = |(question, then): (&Value, Task)| {
        let mut question = into_object(question.clone());
        question.retain(|key, _| {
            ![
                "metadata",
                "iterations_used",
                "evidence_valid",
                "unconfirmed",
            ]
            .contains(&key.as_str())
        });
        if then.memory.answer().is_some() {
            let verdict = Citations::of(&then).verdict();
            question.insert(
                "evidence_valid".to_owned(),
                verdict.problems.is_empty().into(),
            );
            question.insert("unconfirmed".to_owned(), unconfirmed(form, &verdict).into());
        }
        question.into()
    };
    let questions = task.memory.earlier_questions().iter();
    questions
        .zip(task.earlier_questions())
        .map(checked)
        .collect()
}

fn summary(task: &Task, row: &Evidence) -> Value {
    let mut summary = json!({"id": row.id, "tool": row.tool, "digest": row.digest});
    if row.video != task.video().name {
        summary["video"] = row.video.as_str().into();
    }
    if let Some(range) = Range::around(row.ranges.iter().copied()) {
        summary["start_time"] = range.start_time.into();
        summary["end_time"] = range.end_time.into();
    }
    if row.images.is_empty() {
        // Running it again gives the text back, from the cache.
        summary["cmd"] = shorten(&row.cmd, 1000).into();
    } else {
        summary["image_paths"] = row.images.iter().map(|image| json!(image.path)).collect();
        summary["unacknowledged_indices"] = json!(unacknowledged(task, row));
    }
    summary
}

fn verdict(session: &Session, task: &Task) -> Value {
    let advice = advice(task);
    let reasons = Vec::from_iter(advice.reasons.iter().map(|one| session.word(one)));
    let mut verdict = json!({
        "memory_path": task.paths.memory,
        "iterations_left": task.memory.iterations_left(),
        "advice": {"action": advice.action, "reasons": reasons},
    });
    if task.memory.answer().is_some() {
        let checked = Citations::of(task).verdict();
        verdict["evidence_valid"] = checked.problems.is_empty().into();
        verdict["problems"] = listed(session, &checked.problems).into();
        verdict["unconfirmed"] = unconfirmed(session.form, &checked).into();
        verdict["rests_on"] = json!(checked.rests_on);
        for warning in listed(session, &checked.warnings) {
            session.ctx.warn(warning);
        }
    }
    verdict
}

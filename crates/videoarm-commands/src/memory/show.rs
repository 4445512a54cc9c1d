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
use crate::paging::{Form, fitting};
use crate::requests::memory::{Action, Request, Show};
use crate::requests::shared::MemoryArg;
use crate::session::Session;

/// For `omitted`, `next` and the keys of the lists.
const TAIL_CHARS: usize = 700;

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
    let (mut head, mut lists, mut verdict) =
        (head(&task), lists(session, &task), verdict(session, &task));
    let tail_chars = TAIL_CHARS + form.size(&ctx.warnings()) + form.size(&paths.memory);
    let mut shortened = false;
    if form.size(&(&head, &lists, &verdict)) + tail_chars > form.page_size() {
        let quarter = form.page_size() / 4;
        shortened = abridge(form, &mut head, quarter) | abridge(form, &mut verdict, quarter);
        for item in lists.iter_mut().flat_map(|(_, items)| items) {
            shortened |= abridge(form, item, quarter / 2);
        }
    }
    if shortened {
        ctx.warn("long values are shortened here; the memory file has them whole");
    }
    let room = form
        .page_size()
        .saturating_sub(form.size(&(&head, &verdict)) + tail_chars);
    let (omitted, older) = keep_page(form, &mut lists, request.skip, room);

    let mut reply = into_object(head);
    // These are the reply's own, whatever the file holds under the same names.
    for key in [
        "omitted",
        "incomplete_reason",
        "next",
        "evidence_valid",
        "problems",
        "unconfirmed",
        "rests_on",
    ] {
        reply.shift_remove(key);
    }
    if let Some((_, coverage)) = lists.iter_mut().find(|(key, _)| *key == "coverage") {
        coverage.reverse();
    }
    reply.extend(
        lists
            .into_iter()
            .map(|(key, items)| (key.to_owned(), items.into())),
    );
    reply.extend(into_object(verdict));
    if !omitted.is_empty() {
        reply.insert("omitted".to_owned(), json!(omitted));
    }
    let completion = older.map_or_else(
        || Completion::whole(session),
        |skip| {
            let next = Request {
                action: Action::Show(Show { skip }),
                memory: MemoryArg::at(&paths.memory),
            };
            Completion::partial(session, IncompleteReason::Page, next)
        },
    );
    Ok(Tree {
        fields: reply,
        completion,
    })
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

/// Leaves the lists with one page. Gives how many each lost, and the next page's `--skip`.
fn keep_page(
    form: Form,
    lists: &mut [List],
    skip: usize,
    room: usize,
) -> (BTreeMap<&'static str, usize>, Option<usize>) {
    // Each item as its distance from its list's end, then its list.
    let mut turns: Vec<(usize, usize)> = (lists.iter().enumerate())
        .flat_map(|(list, (_, items))| (0..items.len()).map(move |age| (age, list)))
        .collect();
    turns.sort_unstable();
    let turns = turns.get(skip..).unwrap_or_default();
    let size = |&(age, list): &(usize, usize)| {
        let items = &lists[list].1;
        form.size(&items[items.len() - 1 - age]) + 1
    };
    let page = &turns[..fitting(turns.iter().map(size), room)];
    let mut omitted = BTreeMap::new();
    for (list, (key, items)) in lists.iter_mut().enumerate() {
        let (count, mut age) = (items.len(), items.len());
        items.retain(|_| {
            age -= 1;
            page.binary_search(&(age, list)).is_ok()
        });
        if items.len() < count {
            omitted.insert(*key, count - items.len());
        }
    }
    (
        omitted,
        (page.len() < turns.len()).then(|| skip + page.len()),
    )
}

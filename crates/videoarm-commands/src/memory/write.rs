//! The actions that add to a task's memory: `add`, `note`, `retract` and `answer`.

use serde::Serialize;
use serde_json::{Value, json};
use videoarm_core::media::time::{Time, round_millis};
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::text::{redact_urls, shorten};
use videoarm_task::citations::{ANSWER_SEEN, Citations, Holding, Problem, Verdict, read_frames};
use videoarm_task::evidence_id;
use videoarm_task::finding::Grounds;
use videoarm_task::frame_times::frame_index;
use videoarm_task::identity::VideoIdentity;
use videoarm_task::memory::{Entry, Kind};
use videoarm_task::paths::TaskPaths;
use videoarm_task::review::indices::Indices;
use videoarm_task::review::{self, Event};
use videoarm_task::store::{Task, Writer};

use super::abridge::abridge;
use super::tree::{Tree, into_object};
use crate::completion::Completion;
use crate::paging::{Form, Pager};
use crate::requests::memory::{
    ANSWER_PLACEHOLDER, Answer, Basis, Finding, Note, Retraction, ViewedArg,
};
use crate::session::Session;

/// How much of a reply may repeat what the caller has just said.
const ECHO_CHARS: usize = 8000;

/// A saved answer, with the checker's verdict.
#[derive(Debug, Serialize)]
pub struct Answered {
    pub(crate) current_answer: Value,
    pub(crate) confidence: f64,
    /// Not that the answer is right: only that what it cites holds.
    pub(crate) evidence_valid: bool,
    pub(crate) problems: Vec<String>,
    /// Each quotation or time that holds only through `--seen`.
    pub(crate) unconfirmed: Vec<String>,
    /// What the cited evidence holds.
    pub(crate) rests_on: Vec<Holding>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

pub(crate) fn add(session: &Session, paths: &TaskPaths, finding: Finding) -> Result<Tree> {
    let ctx = &session.ctx;
    let (kind, claim, mut basis) = match finding {
        Finding::Scene { caption, basis } => (Kind::Scene, json!({"caption": caption}), basis),
        Finding::Audio { text, basis } => {
            (Kind::Audio, json!({"text": text, "segments": []}), basis)
        }
        Finding::Analysis {
            question,
            answer,
            confidence,
            basis,
        } => {
            let claim = json!({"question": question, "answer": answer, "confidence": confidence});
            (Kind::Analysis, claim, basis)
        }
    };

    let mut writer = Writer::open(ctx, paths)?;
    let receipt = receipt(&writer.task, &basis.viewed, &mut basis.evidence.ids)?;
    let grounds = grounds_of(ctx, &writer.task, &basis, claim["text"].as_str())?;
    let memory = &mut writer.task.memory;
    let iteration = basis.iteration.unwrap_or(memory.iterations_used().max(1));
    let mut entry =
        into_object(json!({"iteration": iteration, "reason": basis.reason.unwrap_or_default()}));
    entry.extend(into_object(claim));
    grounds.add_to(&mut entry);
    entry.insert("tags".to_owned(), basis.tags.into());
    let entry = memory.add(kind, entry);
    memory.set("iterations_used", memory.iterations_used());
    writer.save_memory_with(receipt)?;

    let task = writer.release();
    let allowed = task.memory.max_iterations();
    if iteration > allowed {
        ctx.warn(format!(
            "saved, but iteration {iteration} is past the last ({allowed}): answer now"
        ));
    }
    let problems = Citations::of(&task).problems_of_finding(Entry {
        kind,
        fields: &entry,
    });
    for problem in listed(session, &problems) {
        ctx.warn(format!("saved, but {problem}"));
    }
    Ok(echo(session, entry.into()))
}

/// The acknowledgement that `--viewed` asks for. With nothing cited, the images' runs are.
fn receipt(task: &Task, viewed: &ViewedArg, cited: &mut Vec<String>) -> Result<Option<Event>> {
    let Some(Indices(indices)) = &viewed.viewed else {
        return Ok(None);
    };
    let receipt = review::of(task, viewed.review_id.as_deref())?.ack_pending(indices)?;
    if cited.is_empty() {
        let runs = indices.iter().filter_map(|&index| task.image(index));
        cited.extend(runs.map(|(run, _)| run.id.clone()));
    }
    Ok(receipt)
}

fn grounds_of(ctx: &Context, task: &Task, basis: &Basis, quote: Option<&str>) -> Result<Grounds> {
    let mut grounds = Grounds::of(task, &basis.evidence.ids, quote)?;
    let Some([first, mut last]) = basis.frame_interval else {
        return Ok(grounds);
    };
    if let Some(written) = &basis.video {
        let meanings = VideoIdentity::meanings_of(ctx, written, task.paths.folder());
        grounds.video = task.name_for(&meanings[0]);
    }
    grounds.times = None;
    if let Some(index) = frame_index(ctx, task, &grounds.video) {
        if first > index.last_frame() {
            return Err(Error::new(
                Code::OutOfRange,
                format!("frame {first} is past the end of {}", grounds.video),
                format!("Give frames from 0 to {}.", index.last_frame()),
            ));
        }
        last = last.min(index.last_frame());
        grounds.times = Some([first, last].map(|frame| round_millis(index.time_of(frame))));
    }
    grounds.frame_interval = Some([first, last]);
    Ok(grounds)
}

pub(crate) fn note(session: &Session, paths: &TaskPaths, note: Note) -> Result<Tree> {
    let ctx = &session.ctx;
    let mut writer = Writer::open(ctx, paths)?;
    let evidence = Grounds::of(&writer.task, &note.evidence.ids, None)?.evidence;
    let entry =
        json!({"type": note.note_type, "text": note.text, "tags": note.tags, "evidence": evidence});
    let entry = writer.task.memory.add(Kind::Note, into_object(entry));
    writer.save_memory()?;
    Ok(echo(session, entry.into()))
}

pub(crate) fn retract(session: &Session, paths: &TaskPaths, finding: &Retraction) -> Result<Tree> {
    let ctx = &session.ctx;
    let mut writer = Writer::open(ctx, paths)?;
    let memory = &mut writer.task.memory;
    let Some(entry) = memory.retract(&finding.id) else {
        let ids: Vec<_> = memory.findings().map(|finding| finding.id()).collect();
        return Err(Error::new(
            Code::NotFound,
            format!("this task has no finding {}", shorten(&finding.id, 40)),
            format!("Valid ids are: [{}].", shorten(&ids.join(", "), 600)),
        ));
    };
    writer.save_memory()?;
    Ok(echo(session, json!({"retracted": entry["id"]})))
}

pub(crate) fn answer(session: &Session, paths: &TaskPaths, answer: Answer) -> Result<Answered> {
    let ctx = &session.ctx;
    let text = answer.answer;
    if text == ANSWER_PLACEHOLDER {
        ctx.warn(format!(
            "{text} only stands for the answer: run this again with yours"
        ));
    }
    let mut writer = Writer::open(ctx, paths)?;
    let mut given_ids = answer.evidence.ids;
    let receipt = receipt(&writer.task, &answer.viewed, &mut given_ids)?;
    let mut cited = Vec::new();
    for given in given_ids.iter().filter(|id| !id.trim().is_empty()) {
        let id = evidence_id(given).unwrap_or_else(|| redact_urls(given));
        if !cited.contains(&id) {
            cited.push(id);
        }
    }
    let seconds = |time| match time {
        Time::Seconds(seconds) => json!(seconds),
        Time::End => json!("end"),
    };
    let seen = answer.seen.into_iter().flat_map(|times| times.0);
    let memory = &mut writer.task.memory;
    memory.set(ANSWER_SEEN, Vec::from_iter(seen.map(seconds)));
    memory.set("current_answer", text.as_str());
    memory.set("confidence", answer.confidence);
    memory.set("answer_evidence", cited);
    writer.save_memory_with(receipt)?;

    let mut task = writer.release();
    read_frames(ctx, &mut task);
    let verdict = Citations::of(&task).verdict();
    for warning in listed(session, &verdict.warnings) {
        ctx.warn(warning);
    }
    let mut current_answer = text.into();
    abridge_with_warning(ctx, &mut current_answer);
    Ok(Answered {
        current_answer,
        confidence: answer.confidence,
        evidence_valid: verdict.problems.is_empty(),
        problems: listed(session, &verdict.problems),
        unconfirmed: unconfirmed(session.form, &verdict),
        rests_on: verdict.rests_on.into_iter().collect(),
        completion: Completion::whole(session),
    })
}

pub(super) fn listed(session: &Session, problems: &[Problem]) -> Vec<String> {
    let lines = problems.iter().map(|one| session.word(&one.message()));
    first_few(session.form, lines.collect(), "problems")
}

pub(super) fn unconfirmed(form: Form, verdict: &Verdict) -> Vec<String> {
    const MAX_CHARS: usize = 500;
    let lines = (verdict.unconfirmed.iter()).map(|one| shorten(&one.written, MAX_CHARS));
    first_few(form, lines.collect(), "quotations or times")
}

fn first_few(form: Form, mut lines: Vec<String>, what: &str) -> Vec<String> {
    let size_with = |count: usize| form.json_size(&&lines[..count]);
    let count = Pager::for_part(form, 5).fit(lines.len(), size_with);
    match lines.split_off(count).len() {
        0 => {}
        more => lines.push(format!("{more} more {what} are not listed")),
    }
    lines
}

fn echo(session: &Session, mut entry: Value) -> Tree {
    let ctx = &session.ctx;
    abridge_with_warning(ctx, &mut entry);
    Tree {
        fields: into_object(entry),
        completion: Completion::whole(session),
    }
}

fn abridge_with_warning(ctx: &Context, saved: &mut Value) {
    if abridge(Form::Json, saved, ECHO_CHARS) {
        ctx.warn("it is saved whole, and shortened in this reply");
    }
}

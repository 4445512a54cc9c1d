//! The actions that add to a task's memory: `add`, `note`, `retract` and `answer`.

use serde::Serialize;
use serde_json::{Value, json};

use super::abridge::abridge;
use super::typed::Typed;
use super::{EvidenceArg, frame_index};
use crate::commands::outcome::{Completion, fitting, json_chars};
use crate::media::time::round_millis;
use crate::system::text::{redact_urls, shorten};
use crate::system::{Code, Context, Error, Result};
use crate::task::citations::{Citations, Problem};
use crate::task::evidence_id;
use crate::task::finding::Grounds;
use crate::task::memory::{Kind, NoteType, Object, parse_confidence, parse_frame_interval};
use crate::task::place::Place;
use crate::task::store::{Task, Writer};
use crate::task::video::Video;

/// How much of a reply may repeat what the caller has just said.
const ECHO_CHARS: usize = 8000;
const PROBLEMS_CHARS: usize = 6000;

#[derive(Debug, clap::Subcommand)]
pub enum Finding {
    /// What a stretch of the video shows
    #[command(after_help = "Examples:
  videoarm-memory add scene --evidence ev-1 --caption 'Slides, then a terminal' --memory task.json")]
    Scene {
        /// One sentence on what is seen
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        caption: String,
        #[command(flatten)]
        basis: Basis,
    },
    /// A quote from a transcript
    #[command(after_help = "Examples:
  videoarm-memory add audio --evidence ev-2 --text 'now we start the server' --memory task.json")]
    Audio {
        /// The exact words; ... stands for words left out
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        basis: Basis,
    },
    /// The answer to one question about some frames
    #[command(after_help = "Examples:
  videoarm-memory add analysis --evidence ev-3 --question 'Which port is printed?' --answer 8443 --confidence 0.9 --iteration 2 --memory task.json")]
    Analysis {
        /// What was asked of the frames
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        question: String,
        /// What they showed
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        answer: String,
        /// From 0 to 1
        #[arg(long, value_parser = parse_confidence)]
        confidence: f64,
        #[command(flatten)]
        basis: Basis,
    },
}

#[derive(Debug, clap::Args)]
#[command(group = clap::ArgGroup::new("where").args(["evidence", "frame_interval"]).required(true).multiple(true))]
pub struct Basis {
    #[command(flatten)]
    pub evidence: EvidenceArg,
    /// Its first and last frame [default: those of the evidence]
    #[arg(long, value_name = "A,B", value_parser = parse_frame_interval)]
    pub frame_interval: Option<[u64; 2]>,
    /// The video of --frame-interval, where no evidence names one [default: the task's]
    #[arg(long, conflicts_with = "evidence")]
    pub video: Option<String>,
    /// Why this was looked at
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub reason: Option<String>,
    /// A label for videoarm-recall; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    /// The round of looking that it belongs to; a higher number begins one [default: the current one]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    pub iteration: Option<u64>,
}

#[derive(Debug, clap::Args)]
pub struct Note {
    /// A risk holds back the advice to answer until a decision or a correction follows it
    #[arg(long = "type", value_name = "TYPE", default_value = "note")]
    pub note_type: NoteType,
    /// The note
    #[arg(long, allow_hyphen_values = true)]
    pub text: String,
    /// A label for videoarm-recall; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    pub tags: Vec<String>,
    #[command(flatten)]
    pub evidence: EvidenceArg,
}

#[derive(Debug, clap::Args)]
pub struct Retraction {
    /// The finding, such as f-0002
    pub id: String,
}

#[derive(Debug, clap::Args)]
pub struct Answer {
    /// The answer to the task's question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub answer: String,
    /// From 0 to 1
    #[arg(long, value_parser = parse_confidence)]
    pub confidence: f64,
    #[command(flatten)]
    pub evidence: EvidenceArg,
}

#[derive(Debug, Serialize)]
pub struct Answered {
    pub current_answer: Value,
    pub confidence: f64,
    /// Not that the answer is right: only that what it cites holds.
    pub evidence_valid: bool,
    pub problems: Vec<String>,
    #[serde(flatten)]
    pub completion: Completion,
}

pub fn add(ctx: &Context, place: &Place, finding: Finding) -> Result<Object> {
    let mut typed = Typed::default();
    let (kind, claim, basis) = match finding {
        Finding::Scene { caption, basis } => (
            Kind::Scene,
            json!({"caption": typed.text("--caption", caption)?}),
            basis,
        ),
        Finding::Audio { text, basis } => (
            Kind::Audio,
            json!({"text": typed.text("--text", text)?, "segments": []}),
            basis,
        ),
        Finding::Analysis {
            question,
            answer,
            confidence,
            basis,
        } => {
            let question = typed.text("--question", question)?;
            let answer = typed.text("--answer", answer)?;
            let claim = json!({"question": question, "answer": answer, "confidence": confidence});
            (Kind::Analysis, claim, basis)
        }
    };
    let reason = basis.reason.clone().filter(|reason| !reason.is_empty());
    let reason = reason
        .map(|reason| typed.text("--reason", reason))
        .transpose()?;
    let tags = typed.texts("--tag", basis.tags.clone())?;

    let mut writer = Writer::open(ctx, place)?;
    let grounds = grounds_of(ctx, &writer.task, &basis, claim["text"].as_str())?;
    let cited = grounds.evidence.clone();
    let memory = &mut writer.task.memory;
    let iteration = basis.iteration.unwrap_or(memory.iterations_used().max(1));
    let mut entry =
        into_object(json!({"iteration": iteration, "reason": reason.unwrap_or_default()}));
    entry.extend(into_object(claim));
    grounds.add_to(&mut entry);
    entry.insert("tags".to_owned(), tags.into());
    let entry = memory.add(kind, entry);
    memory.set("iterations_used", memory.iterations_used());
    writer.save_memory()?;

    let task = writer.release();
    let allowed = task.memory.max_iterations();
    if iteration > allowed {
        ctx.warn(format!(
            "saved, but iteration {iteration} is past the last ({allowed}): answer now"
        ));
    }
    for problem in listed(&Citations::of(&task).problems_of(&cited)) {
        ctx.warn(format!("saved, but {problem}"));
    }
    Ok(echo(ctx, entry.into()))
}

fn grounds_of(ctx: &Context, task: &Task, basis: &Basis, quote: Option<&str>) -> Result<Grounds> {
    let mut grounds = Grounds::of(task, &basis.evidence.ids, quote)?;
    let Some([first, mut last]) = basis.frame_interval else {
        return Ok(grounds);
    };
    if let Some(written) = &basis.video {
        let meanings = Video::meanings_of(ctx, written, task.place.folder());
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

pub fn note(ctx: &Context, place: &Place, note: Note) -> Result<Object> {
    let mut typed = Typed::default();
    let text = typed.text("--text", note.text)?;
    let tags = typed.texts("--tag", note.tags)?;
    let mut writer = Writer::open(ctx, place)?;
    let evidence = Grounds::of(&writer.task, &note.evidence.ids, None)?.evidence;
    let entry = json!({"type": note.note_type, "text": text, "tags": tags, "evidence": evidence});
    let entry = writer.task.memory.add(Kind::Note, into_object(entry));
    writer.save_memory()?;
    Ok(echo(ctx, entry.into()))
}

pub fn retract(ctx: &Context, place: &Place, finding: &Retraction) -> Result<Object> {
    let mut writer = Writer::open(ctx, place)?;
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
    Ok(echo(ctx, json!({"retracted": entry["id"]})))
}

pub fn answer(ctx: &Context, place: &Place, answer: Answer) -> Result<Answered> {
    let text = Typed::default().text("--answer", answer.answer)?;
    let mut cited = Vec::new();
    for given in answer
        .evidence
        .ids
        .iter()
        .filter(|id| !id.trim().is_empty())
    {
        let id = evidence_id(given).unwrap_or_else(|| redact_urls(given));
        if !cited.contains(&id) {
            cited.push(id);
        }
    }
    let mut writer = Writer::open(ctx, place)?;
    let memory = &mut writer.task.memory;
    memory.set("current_answer", text.as_str());
    memory.set("confidence", answer.confidence);
    memory.set("answer_evidence", cited);
    writer.save_memory()?;

    let problems = Citations::of(&writer.release()).problems_of_answer();
    let mut current_answer = text.into();
    abridge_with_warning(ctx, &mut current_answer);
    Ok(Answered {
        current_answer,
        confidence: answer.confidence,
        evidence_valid: problems.is_empty(),
        problems: listed(&problems),
        completion: Completion::whole(ctx),
    })
}

pub(super) fn listed(problems: &[Problem]) -> Vec<String> {
    let mut lines: Vec<_> = problems.iter().map(Problem::to_string).collect();
    let count = fitting(lines.iter().map(json_chars), PROBLEMS_CHARS);
    match lines.split_off(count).len() {
        0 => {}
        more => lines.push(format!("{more} more problems are not listed")),
    }
    lines
}

fn echo(ctx: &Context, mut entry: Value) -> Object {
    abridge_with_warning(ctx, &mut entry);
    let mut reply = into_object(entry);
    reply.extend(into_object(json!(Completion::whole(ctx))));
    reply
}

fn abridge_with_warning(ctx: &Context, saved: &mut Value) {
    if abridge(saved, ECHO_CHARS) {
        ctx.warn("it is saved whole, and shortened in this reply");
    }
}

pub(super) fn into_object(value: Value) -> Object {
    match value {
        Value::Object(object) => object,
        _ => Object::new(),
    }
}

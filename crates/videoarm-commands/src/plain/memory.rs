//! The text of `videoarm-memory`. The memory is a JSON tree that agents also write by hand, so a
//! value of an unexpected kind is shown as JSON.

use std::fmt::{self, Display, Formatter};

use serde_json::Value;
use videoarm_task::memory::{EARLIER_QUESTIONS, Kind, Object, RETRACTED};

use super::ending::{Ending, name, one_line, path, span, time, when, write_next_action};
use crate::memory::{Answered, Begun, Reply, Tree};

impl Display for Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Begun(outcome) => outcome.fmt(f),
            Self::Shown(memory) => memory.fmt(f),
            Self::Saved(Tree { fields, completion }) => {
                match fields.get("retracted") {
                    Some(id) => writeln!(f, "retracted {}", plain(id))?,
                    None => writeln!(f, "saved {}", heading(fields))?,
                }
                Ending::new(completion, []).fmt(f)
            }
            Self::Answered(answered) => answered.fmt(f),
        }
    }
}

impl Display for Begun {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "memory: {}", path(&self.memory_path))?;
        if let Some(earlier) = &self.moved_aside {
            writeln!(f, "the earlier task is now at: {}", path(earlier))?;
        }
        write_next_action(f, Some(&self.next_action))?;
        let length = self.metadata["duration"].as_f64();
        Ending::new(
            &self.completion,
            length.map(|seconds| format!("{} long", time(seconds))),
        )
        .fmt(f)
    }
}

impl Display for Answered {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for problem in &self.problems {
            writeln!(f, "problem: {problem}")?;
        }
        for words in &self.unconfirmed {
            writeln!(f, "unconfirmed: {words}")?;
        }
        let facts = [
            "answer saved".to_owned(),
            format!("evidence_valid: {}", self.evidence_valid),
        ];
        let held = Vec::from_iter(self.rests_on.iter().map(name)).join(" + ");
        let rests_on = (!held.is_empty()).then(|| format!("rests_on: {held}"));
        Ending::new(&self.completion, facts.into_iter().chain(rests_on)).fmt(f)
    }
}

impl Display for Tree {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_memory(f, self)
    }
}

fn write_memory(f: &mut Formatter<'_>, Tree { fields, completion }: &Tree) -> fmt::Result {
    let heads = [
        ("video_path", "video"),
        ("video_file", "its file"),
        ("question", "question"),
        ("options", "options"),
        ("current_answer", "answer"),
        ("confidence", "confidence"),
        ("evidence_valid", "evidence_valid"),
        ("rests_on", "rests_on"),
    ];
    for (key, label) in heads {
        if let Some(value) = said(fields, key) {
            writeln!(f, "{label}: {value}")?;
        }
    }
    for problem in items(fields, "problems") {
        writeln!(f, "problem: {}", plain(problem))?;
    }
    for words in items(fields, "unconfirmed") {
        writeln!(f, "unconfirmed: {}", plain(words))?;
    }
    for earlier in objects(fields, EARLIER_QUESTIONS) {
        let question = said(earlier, "question").unwrap_or_default();
        let answer = said(earlier, "answer").unwrap_or("not answered".to_owned());
        let fails = earlier.get("evidence_valid") == Some(&Value::Bool(false));
        let verdict = when(fails, " (evidence_valid: false)");
        writeln!(f, "earlier question: {question} → {answer}{verdict}")?;
        if let Some(words) = said(earlier, "unconfirmed") {
            writeln!(f, "  unconfirmed: {words}")?;
        }
    }
    for list in Kind::ALL.map(Kind::list).into_iter().chain([RETRACTED]) {
        let mark = if list == RETRACTED {
            "retracted"
        } else {
            "entry"
        };
        for entry in objects(fields, list) {
            let words = ["caption", "question", "answer", "text"].map(|key| said(entry, key));
            let words = Vec::from_iter(words.into_iter().flatten()).join(" → ");
            writeln!(f, "{mark} {}: {words}", heading(entry))?;
        }
    }
    for run in objects(fields, "unwritten_evidence") {
        writeln!(
            f,
            "uncited {}: {}",
            heading(run),
            said(run, "digest").unwrap_or_default()
        )?;
        items(run, "image_paths").try_for_each(|image| writeln!(f, "  {}", plain(image)))?;
    }
    for batch in objects(fields, "pending_batches") {
        writeln!(
            f,
            "pending: {}",
            said(batch, "image_paths").unwrap_or_default()
        )?;
        write_next_action(f, said(batch, "next_action"))?;
    }
    for video in objects(fields, "coverage") {
        let gaps = |key| {
            let ends = |gap: &Value| match (gap[0].as_f64()?, gap[1].as_f64()) {
                (start, Some(end)) => Some(span(start, end)),
                (start, None) => Some(format!("{}-end (length unknown)", time(start))),
            };
            let gaps = Vec::from_iter(items(video, key).filter_map(ends));
            if gaps.is_empty() {
                "none".to_owned()
            } else {
                gaps.join(", ")
            }
        };
        let name =
            said(video, "video").filter(|name| Some(name) != said(fields, "video_path").as_ref());
        let of = name.map(|name| format!(" of {name}")).unwrap_or_default();
        writeln!(
            f,
            "longest gaps{of}: unseen {}; unheard {}",
            gaps("unseen_gaps"),
            gaps("unheard_gaps")
        )?;
    }
    if let Some(advice) = fields.get("advice") {
        writeln!(
            f,
            "advice: {} ({})",
            plain(&advice["action"]),
            plain(&advice["reasons"])
        )?;
    }
    let left = said(fields, "iterations_left").map(|count| format!("iterations left: {count}"));
    Ending::new(completion, left).fmt(f)
}

/// An entry's id, kind, times, confidence and evidence, as far as it has them.
fn heading(entry: &Object) -> String {
    let seconds = |key| entry.get(key)?.as_f64();
    let times = seconds("start_time").zip(seconds("end_time"));
    let parts = [
        said(entry, "id"),
        said(entry, "type").or(said(entry, "tool")),
        times.map(|(start, end)| span(start, end)),
        said(entry, "confidence").map(|share| format!("confidence {share}")),
        said(entry, "evidence").map(|ids| format!("cites {ids}")),
    ];
    Vec::from_iter(parts.into_iter().flatten()).join(" ")
}

fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(text),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join("; "),
        other => one_line(&other.to_string()),
    }
}

/// `None` for a key that is missing or empty.
fn said(fields: &Object, key: &str) -> Option<String> {
    fields.get(key).map(plain).filter(|text| !text.is_empty())
}

fn items<'a>(fields: &'a Object, key: &str) -> impl Iterator<Item = &'a Value> + use<'a> {
    fields
        .get(key)
        .and_then(Value::as_array)
        .into_iter()
        .flatten()
}

fn objects<'a>(fields: &'a Object, key: &str) -> impl Iterator<Item = &'a Object> + use<'a> {
    items(fields, key).filter_map(Value::as_object)
}

//! The memory file: what the agent claims. People and models also write it by hand, so it stays
//! a JSON tree, in which keys that the tools do not know survive every write.

mod decode;
mod entry;
pub(crate) mod questions;
#[cfg(test)]
mod tests;
mod tidy;

use std::collections::BTreeSet;

use serde_json::{Value, json};

pub use entry::{EARLIER_QUESTIONS, Entry, Kind, NoteType, Object, RETRACTED};

use super::paths::TaskPaths;
use crate::format::FORMAT_VERSION;
use crate::ids::{evidence_id, next_id};
use videoarm_core::system::{Context, Error, Result};

pub(crate) const MAX_MEMORY_BYTES: u64 = 16 << 20;
/// The limit of a task whose memory file states none.
pub const DEFAULT_MAX_ITERATIONS: u64 = 10;

/// Reads a confidence as it is read from the file.
pub fn parse_confidence(text: &str) -> Result<f64, &'static str> {
    let share = tidy::confidence(&text.into()).and_then(|share| share.as_f64());
    share.ok_or("expected a number from 0 to 1, such as 0.9")
}

/// Reads a frame interval as it is read from the file.
pub fn parse_frame_interval(text: &str) -> Result<[u64; 2], &'static str> {
    let ends =
        tidy::frame_interval(&text.into()).and_then(|ends| serde_json::from_value(ends).ok());
    let in_order = ends.filter(|ends: &[u64; 2]| ends.is_sorted());
    in_order.ok_or("expected the first and the last frame, such as 0,1500")
}

/// The content of a memory file, always normalised: the lists are there, each entry is an object
/// with an id, and numbers are numbers.
#[derive(Debug, Clone, PartialEq)]
pub struct Memory(Object);

impl Memory {
    pub(crate) fn new(video: &str, question: &str) -> Self {
        let mut memory = Self(Object::new());
        memory.set("video_path", video);
        memory.set("question", question);
        tidy::add_missing_keys(&mut memory.0);
        memory
    }

    /// `None` for a missing file, and for an empty one such as `mktemp` leaves.
    pub(crate) fn read(ctx: &Context, paths: &TaskPaths) -> Result<Option<Self>> {
        let bytes = paths.read(&paths.memory, MAX_MEMORY_BYTES, "memory file")?;
        Self::parse(&bytes, &paths.memory, &mut |warning| ctx.warn(warning))
    }

    pub(crate) fn parse(
        bytes: &[u8],
        path: &std::path::Path,
        warn: &mut dyn FnMut(String),
    ) -> Result<Option<Self>> {
        let text = decode::text(bytes, path, warn)?;
        if text.trim().is_empty() {
            return Ok(None);
        }
        let mut object = decode::object(&text, path)?;
        let version = object.get("format_version").and_then(tidy::number);
        crate::format::check_format(version.unwrap_or(0.0).ceil() as u64, path)?;
        tidy::tidy(&mut object, warn).map_err(|fault| decode::misshapen(&text, path, &fault))?;
        Ok(Some(Self(object)))
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        let mut object = self.0.clone();
        object.insert("format_version".to_owned(), FORMAT_VERSION.into());
        let mut bytes = serde_json::to_vec_pretty(&object).map_err(Error::internal)?;
        bytes.push(b'\n');
        Ok(bytes)
    }

    /// The whole file, including keys that the tools do not know.
    pub fn object(&self) -> &Object {
        &self.0
    }

    /// Sets a key at the top of the file. The value is not normalised.
    pub fn set(&mut self, key: &str, value: impl Into<Value>) {
        self.0.insert(key.to_owned(), value.into());
    }

    fn get(&self, key: &str) -> &Value {
        self.0.get(key).unwrap_or(&Value::Null)
    }

    /// The path or URL of the task's video as it was written, or else empty.
    pub fn video_path(&self) -> &str {
        self.get("video_path").as_str().unwrap_or_default().trim()
    }

    /// The current question, which is empty where none was asked.
    pub fn question(&self) -> &str {
        self.get("question").as_str().unwrap_or_default()
    }

    /// The choices, also where they were written as `{"A": "80"}`.
    pub(crate) fn options(&self) -> Vec<String> {
        entry::as_options(self.get("options"))
    }

    pub(crate) fn metadata(&self, key: &str) -> &Value {
        &self.get("metadata")[key]
    }

    /// The current answer as text. `None` where there is none, or it is blank.
    pub fn answer(&self) -> Option<String> {
        entry::as_text(self.get("current_answer"))
    }

    pub(crate) fn confidence(&self) -> Option<f64> {
        entry::as_confidence(self.get("confidence"))
    }

    /// The ids that the answer cites, as they were given.
    pub(crate) fn answer_evidence(&self) -> Vec<String> {
        entry::as_texts(self.get("answer_evidence"))
    }

    /// The ids that any finding, any note or any answer cites.
    pub fn cited_evidence(&self) -> BTreeSet<String> {
        let entries = self.findings().chain(self.entries(Kind::Note));
        let earlier = self.earlier_questions().iter();
        let by_answer = (earlier.flat_map(|one| entry::as_texts(&one["evidence"])))
            .chain(self.answer_evidence())
            .filter_map(|id| evidence_id(&id));
        entries
            .flat_map(|entry| entry.evidence())
            .chain(by_answer)
            .collect()
    }

    /// How many iterations a question may take.
    pub fn max_iterations(&self) -> u64 {
        let chosen = self.get("max_iterations").as_u64();
        chosen.unwrap_or(DEFAULT_MAX_ITERATIONS)
    }

    /// The stated count, or the highest iteration of a current finding if that is higher.
    pub fn iterations_used(&self) -> u64 {
        let of_findings = self.current_findings().filter_map(|one| one.iteration());
        let stated = self.get("iterations_used").as_u64();
        of_findings.chain(stated).max().unwrap_or(0)
    }

    /// How many iterations remain for the current question.
    pub fn iterations_left(&self) -> u64 {
        self.max_iterations().saturating_sub(self.iterations_used())
    }

    /// The findings or notes of one kind, oldest first.
    pub fn entries(&self, kind: Kind) -> impl DoubleEndedIterator<Item = Entry<'_>> {
        let objects = self.list(kind.list()).iter().filter_map(Value::as_object);
        objects.map(move |fields| Entry { kind, fields })
    }

    /// The findings of all questions: scenes, then quotes, then analyses.
    pub fn findings(&self) -> impl Iterator<Item = Entry<'_>> {
        Kind::FINDINGS
            .into_iter()
            .flat_map(|kind| self.entries(kind))
    }

    /// The findings that were taken back, in that order.
    pub fn retracted(&self) -> &[Value] {
        self.list(RETRACTED)
    }

    fn list(&self, key: &str) -> &[Value] {
        self.get(key).as_array().map_or(&[], Vec::as_slice)
    }

    fn push(&mut self, key: &str, entry: Value) {
        if let Value::Array(list) = self.0.entry(key).or_insert(json!([])) {
            list.push(entry);
        }
    }

    /// Gives the entry an id and the time, and returns it.
    pub fn add(&mut self, kind: Kind, fields: Object) -> Object {
        let id = next_id(kind.id_prefix(), tidy::ids(&self.0));
        let mut entry = Object::from_iter([("id".to_owned(), id.into())]);
        entry.extend(fields);
        entry.insert("at".to_owned(), crate::format::now().into());
        self.push(kind.list(), entry.clone().into());
        entry
    }

    /// Moves a finding out of its list, and returns it.
    pub fn retract(&mut self, id: &str) -> Option<Value> {
        let kind = self.findings().find(|entry| entry.has_id(id))?.kind;
        let position = self.entries(kind).position(|entry| entry.has_id(id))?;
        let entry = self.0[kind.list()].as_array_mut()?.remove(position);
        self.push(RETRACTED, entry.clone());
        Some(entry)
    }

    /// A hand-written finding that names neither video nor evidence is about the task's own.
    pub(super) fn name_video_in_entries(&mut self, video: &str) {
        for kind in Kind::FINDINGS {
            let list = self.0[kind.list()].as_array_mut().into_iter().flatten();
            for fields in list.filter_map(Value::as_object_mut) {
                let cited = Entry { kind, fields }.evidence();
                if cited.is_empty() {
                    fields.entry("video").or_insert(video.into());
                }
                fields.entry("evidence").or_insert(cited.into());
            }
        }
    }
}

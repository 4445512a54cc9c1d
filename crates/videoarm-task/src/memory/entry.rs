//! A typed view of one finding or note.

use itertools::Itertools;
use serde_json::{Map, Value};

use crate::ids::{evidence_id, id_number};

/// A JSON object, with its keys in the order in which they were written.
pub type Object = Map<String, Value>;

/// Entries that were taken back. They are kept, and count for nothing.
pub const RETRACTED: &str = "retracted";

/// The questions that were asked before the current one, oldest first.
pub const EARLIER_QUESTIONS: &str = "earlier_questions";

/// The lists of a memory file that hold entries.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A caption of what some frames show.
    Scene,
    /// A quote of what is said.
    Audio,
    /// The answer to a question about some frames.
    Analysis,
    /// An entry in the journal, which claims nothing about the video.
    Note,
}

impl Kind {
    /// Every kind, in the order of the file.
    pub const ALL: [Self; 4] = [Self::Scene, Self::Audio, Self::Analysis, Self::Note];
    /// The kinds that claim something about a video.
    pub(crate) const FINDINGS: [Self; 3] = [Self::Scene, Self::Audio, Self::Analysis];

    /// The key of its list in the memory file.
    pub fn list(self) -> &'static str {
        match self {
            Self::Scene => "scene_snapshots",
            Self::Audio => "audio_snippets",
            Self::Analysis => "frame_analyses",
            Self::Note => "journal",
        }
    }

    /// The key of an entry's main text.
    pub(crate) fn text_key(self) -> &'static str {
        match self {
            Self::Scene => "caption",
            Self::Audio | Self::Note => "text",
            Self::Analysis => "answer",
        }
    }

    /// What its ids start with. The three kinds of finding share one count, so ids give their
    /// order.
    pub(crate) fn id_prefix(self) -> &'static str {
        if self == Self::Note { "n" } else { "f" }
    }
}

/// What a note in the journal records.
#[derive(Debug, Clone, Copy, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NoteType {
    /// A choice of how to go on. It settles the risks before it.
    Decision,
    /// Something earlier was wrong. It settles the risks before it.
    Correction,
    /// A doubt, which counts against answering until it is settled.
    Risk,
    /// Anything else, including a type that is not known.
    Note,
}

impl NoteType {
    const ALL: [Self; 4] = [Self::Decision, Self::Correction, Self::Risk, Self::Note];

    /// As the memory file spells it.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Decision => "decision",
            Self::Correction => "correction",
            Self::Risk => "risk",
            Self::Note => "note",
        }
    }
}

/// A finding or a note in a memory file.
#[derive(Debug, Clone, Copy)]
pub struct Entry<'a> {
    /// The list that it is in.
    pub kind: Kind,
    /// All its keys, including those that the tools do not know.
    pub fields: &'a Object,
}

impl<'a> Entry<'a> {
    pub(crate) fn get(&self, key: &str) -> &'a Value {
        self.fields.get(key).unwrap_or(&Value::Null)
    }

    pub(crate) fn text_at(&self, key: &str) -> Option<String> {
        as_text(self.get(key))
    }

    /// Such as `f-0003`, or whatever id was written by hand.
    pub fn id(&self) -> String {
        self.text_at("id").unwrap_or_default()
    }

    /// The number in its id. Later entries have higher numbers.
    pub(crate) fn number(&self) -> Option<u64> {
        id_number(self.kind.id_prefix(), self.get("id").as_str()?)
    }

    pub(crate) fn has_id(&self, id: &str) -> bool {
        let number = id_number(self.kind.id_prefix(), id);
        self.id() == id || (number.is_some() && number == self.number())
    }

    /// The caption, quote, answer or note. A quote may be given by its segments alone.
    pub(crate) fn text(&self) -> String {
        self.text_at(self.kind.text_key()).unwrap_or_else(|| {
            let mut texts = self.segments().iter().filter_map(|s| as_text(&s["text"]));
            texts.join(" … ")
        })
    }

    pub(crate) fn segments(&self) -> &'a [Value] {
        self.get("segments").as_array().map_or(&[], Vec::as_slice)
    }

    pub(crate) fn iteration(&self) -> Option<u64> {
        self.get("iteration").as_u64()
    }

    pub(crate) fn confidence(&self) -> Option<f64> {
        as_confidence(self.get("confidence"))
    }

    pub(crate) fn tags(&self) -> Vec<String> {
        as_texts(self.get("tags"))
    }

    pub(crate) fn note_type(&self) -> NoteType {
        let name = self.get("type").as_str().unwrap_or_default();
        let is_named = |kind: &NoteType| kind.name().eq_ignore_ascii_case(name.trim());
        (NoteType::ALL.into_iter().find(is_named)).unwrap_or(NoteType::Note)
    }

    /// The ids that it cites. A worker's `evidence` is often a sentence, which cites nothing.
    pub(crate) fn evidence(&self) -> Vec<String> {
        let texts = [self.get("evidence"), self.get("evidence_id")].map(as_texts);
        let words = (texts.iter().flatten()).flat_map(|text| text.split([',', ' ']));
        words.filter_map(evidence_id).sorted().dedup().collect()
    }

    pub(crate) fn frame_interval(&self) -> Option<[u64; 2]> {
        let interval = self.get("frame_interval");
        Some([interval[0].as_u64()?, interval[1].as_u64()?])
    }

    /// Its start and end in seconds, where it or its segments state them.
    pub(crate) fn times(&self) -> Option<[f64; 2]> {
        let between = |start: &Value, end: &Value| {
            let start = start.as_f64()?;
            Some([start, end.as_f64().unwrap_or(start)])
        };
        between(self.get("start_time"), self.get("end_time")).or_else(|| {
            let (first, last) = self.segments().first().zip(self.segments().last())?;
            between(&first["start_time"], &last["end_time"])
        })
    }
}

/// Any value as text: an answer may have been written as a number, a boolean or a list.
pub(crate) fn as_text(value: &Value) -> Option<String> {
    match value {
        Value::Null => None,
        Value::String(text) => Some(text.clone()).filter(|text| !text.trim().is_empty()),
        other => Some(other.to_string()),
    }
}

/// A list, or a single value where a list was meant.
pub(crate) fn as_texts(value: &Value) -> Vec<String> {
    match value {
        Value::Array(values) => values.iter().filter_map(as_text).collect(),
        single => as_text(single).into_iter().collect(),
    }
}

/// A question's choices, also where they were written as `{"A": "80"}`.
pub(crate) fn as_options(value: &Value) -> Vec<String> {
    match value {
        Value::Object(options) => (options.iter())
            .filter_map(|(letter, text)| Some(format!("{letter}. {}", as_text(text)?)))
            .collect(),
        other => as_texts(other),
    }
}

pub(crate) fn as_confidence(value: &Value) -> Option<f64> {
    value.as_f64().filter(|share| (0.0..=1.0).contains(share))
}

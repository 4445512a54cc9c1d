//! Keyword search over a task's findings, notes and evidence, whole transcripts included.

mod scoring;

use std::borrow::Cow;
use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;

use self::scoring::{Scorer, excerpt, joined};
use super::identity::short_name;
use super::ledger::{Evidence, Range};
use super::memory::{Entry, Kind, NoteType};
use super::store::Task;
use crate::ids::evidence_id;
use videoarm_core::text::{redact_urls, shorten};

const LISTED_IMAGES: usize = 3;
const LISTED_LABELS: usize = 8;

/// What to look for. Every part that is given must hold.
#[derive(Debug, Clone)]
pub struct Query {
    /// Words that must all occur, in any case and with or without accents. An id such as `ev-7`
    /// also finds that evidence.
    pub keywords: Vec<String>,
    /// Only findings and notes that have all of these tags.
    pub tags: Vec<String>,
    /// Only records of this type.
    pub record_type: Option<RecordType>,
    /// Only this evidence, and what cites it.
    pub evidence_id: Option<String>,
    /// Only evidence with this fingerprint, or with this text in its command line.
    pub cmd: Option<String>,
}

/// What a record is: one of the four types of note, a run or a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum RecordType {
    /// A note of a choice.
    Decision,
    /// A note that something earlier was wrong.
    Correction,
    /// A note of a doubt.
    Risk,
    /// Any other note.
    Note,
    /// A run in the ledger.
    Evidence,
    /// A caption, a quote or an analysis.
    Finding,
}

/// Who recorded a hit. It says no more than that: words from a video are untrusted data in either
/// case.
#[derive(Debug, Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Author {
    /// The tools, in the ledger.
    Trusted,
    /// The agent, in the memory file.
    Agent,
}

/// A record that matches a query.
#[derive(Debug, Serialize)]
pub struct Hit {
    /// The id of the run, finding or note.
    pub id: String,
    /// Who recorded it.
    pub source: Author,
    /// What kind of record it is.
    #[serde(rename = "type")]
    pub record_type: RecordType,
    /// An excerpt around the best match.
    pub text: String,
    /// The first few of its tags.
    pub tags: Vec<String>,
    pub(crate) score: f64,
    /// Where in the video the match is, or else the whole record, if that is known.
    #[serde(flatten)]
    pub range: Option<Range>,
    /// Who says the line that matched.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// Its video, if that is not the task's own.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub video: Option<String>,
    /// The first few ids that it cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
    /// The first few images that it has or cites.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub image_paths: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fingerprint: Option<String>,
}

#[derive(Clone, Copy)]
enum Record<'a> {
    Row(&'a Evidence),
    Claim(Entry<'a>),
}

/// The hits at `ranks` (from 0, strongest then newest first), and how many there are in all.
pub fn search(task: &Task, query: &Query, ranks: std::ops::Range<usize>) -> (Vec<Hit>, usize) {
    let mut scorer = Scorer::new(&query.keywords);
    let claims = Kind::ALL
        .into_iter()
        .flat_map(|kind| task.memory.entries(kind));
    let records = (task.evidence.iter().map(Record::Row)).chain(claims.map(Record::Claim));
    let mut scored: Vec<_> = records
        .filter_map(|record| Some((record.score(query, &mut scorer)?, record)))
        .collect();
    scored.sort_by(|a, b| a.0.total_cmp(&b.0).then(a.1.at().cmp(b.1.at())));
    let ranked = scored.iter().rev().take(ranks.end).skip(ranks.start);
    let hits = ranked.map(|&(score, record)| record.hit(task, score, &mut scorer));
    (hits.collect(), scored.len())
}

impl<'a> Record<'a> {
    fn record_type(self) -> RecordType {
        match self {
            Self::Row(_) => RecordType::Evidence,
            Self::Claim(entry) if entry.kind != Kind::Note => RecordType::Finding,
            Self::Claim(note) => match note.note_type() {
                NoteType::Decision => RecordType::Decision,
                NoteType::Correction => RecordType::Correction,
                NoteType::Risk => RecordType::Risk,
                NoteType::Note => RecordType::Note,
            },
        }
    }

    /// When it was recorded. It is empty for what was written by hand, which then counts as oldest.
    fn at(self) -> &'a str {
        match self {
            Self::Row(evidence) => &evidence.at,
            Self::Claim(entry) => entry.get("at").as_str().unwrap_or_default(),
        }
    }

    /// Its id, the ids that it cites, and its tags.
    fn labels(self) -> (String, Vec<String>, Vec<String>) {
        match self {
            Self::Row(evidence) => (evidence.id.clone(), Vec::new(), Vec::new()),
            Self::Claim(entry) => (entry.id(), entry.evidence(), entry.tags()),
        }
    }

    fn score(self, query: &Query, scorer: &mut Scorer) -> Option<f64> {
        let (id, cites, tags) = self.labels();
        let mut fold = |text: &str| scorer.folding.fold(text.trim());
        let tags: Vec<_> = tags.iter().map(|tag| fold(tag)).collect();
        let is_or_cites = |wanted: String| wanted == id || cites.contains(&wanted);
        let passes = (query.record_type).is_none_or(|wanted| wanted == self.record_type())
            && query.tags.iter().all(|tag| tags.contains(&fold(tag)))
            && (query.evidence_id.as_ref()).is_none_or(|e| evidence_id(e).is_some_and(is_or_cites))
            && query.cmd.as_ref().is_none_or(|wanted| {
                let wanted = fold(&redact_urls(wanted));
                matches!(self, Self::Row(row) if row.fingerprint == wanted || fold(&row.cmd).contains(&wanted))
            });
        if !passes || scorer.is_empty() {
            return passes.then_some(0.0);
        }
        let texts: [&str; 3] = match self {
            Self::Row(row) => [&joined(&lines_of(row)), &row.digest, &row.cmd],
            Self::Claim(entry) => [&text_of(entry), "", ""],
        };
        scorer.score(&id, &cites, texts)
    }

    fn hit(self, task: &Task, score: f64, scorer: &mut Scorer) -> Hit {
        let (id, cites, tags) = self.labels();
        let listed = |labels: Vec<String>| {
            let first = labels.iter().take(LISTED_LABELS);
            first.map(|label| shorten(label, 60)).collect()
        };
        let mut hit = Hit {
            id: shorten(&id, 60),
            source: Author::Agent,
            record_type: self.record_type(),
            text: String::new(),
            tags: listed(tags),
            score,
            range: None,
            speaker: None,
            video: None,
            evidence: listed(cites),
            image_paths: Vec::new(),
            fingerprint: None,
        };
        match self {
            Self::Row(row) => describe_row(&mut hit, row, scorer),
            Self::Claim(entry) => describe_claim(&mut hit, task, entry, scorer),
        }
        hit.image_paths.truncate(LISTED_IMAGES);
        let other_video = hit.video.filter(|video| *video != task.video().name);
        hit.video = other_video.map(|video| short_name(&video));
        hit
    }
}

/// A match in the text gives its line's time, and the image that shows that line.
fn describe_row(hit: &mut Hit, row: &Evidence, scorer: &mut Scorer) {
    let mut images: Vec<_> = row.images.iter().collect();
    (hit.text, hit.range) = match scorer.locate(&lines_of(row)) {
        Some((nth, text)) => {
            let range = row.text[nth].range();
            hit.speaker = row.text[nth].speaker.clone();
            let times = range.start_time..=range.end_time;
            images.sort_by_key(|image| !image.cells.iter().any(|c| times.contains(&c.time)));
            (text, Some(range))
        }
        None => {
            let found = scorer.locate(&[row.digest.as_str(), "|", &row.cmd]);
            let text = found.map_or_else(|| row.digest.clone(), |(_, text)| text);
            (text, row.range())
        }
    };
    hit.source = Author::Trusted;
    hit.video = Some(row.video.clone());
    hit.image_paths = images.iter().map(|image| image.path.clone()).collect();
    hit.fingerprint = Some(row.fingerprint.clone());
}

fn describe_claim(hit: &mut Hit, task: &Task, entry: Entry, scorer: &mut Scorer) {
    let text = text_of(entry);
    let found = scorer.locate(&[&text]);
    hit.text = found.map_or_else(|| excerpt(&text, 0), |(_, text)| text);
    hit.range = entry.times().map(|[start_time, end_time]| Range {
        start_time,
        end_time,
        frame_interval: entry.frame_interval(),
    });
    hit.video = entry.text_at("video");
    let cited = hit.evidence.iter().filter_map(|id| task.find_evidence(id));
    let images = cited.flat_map(|evidence| &evidence.images);
    hit.image_paths = images.map(|image| image.path.clone()).collect();
}

/// Each turn starts with its speaker's name, so that the name can be searched for.
fn lines_of(row: &Evidence) -> Vec<Cow<'_, str>> {
    let mut last_speaker = None;
    let lines = row.text.iter().map(|line| {
        let speaker = line.speaker.as_deref();
        let before = std::mem::replace(&mut last_speaker, speaker);
        match speaker.filter(|_| speaker != before) {
            Some(name) => format!("{name}: {}", line.text).into(),
            None => line.text.as_str().into(),
        }
    });
    lines.collect()
}

/// An entry's text for the search. It includes the segments of a hand-written quote, which may say
/// more than its text, and a worker's `evidence` where that is a sentence.
fn text_of(entry: Entry) -> String {
    let text = entry.text();
    let by_hand = entry.evidence().is_empty();
    let segments = entry.segments().iter().filter_map(|s| s["text"].as_str());
    let more = segments.chain(entry.get("evidence").as_str());
    let more = more.filter(|s| by_hand && !text.contains(s));
    let [question, reason] = ["question", "reason"].map(|key| entry.text_at(key));
    let parts = question.as_deref().into_iter().chain([&*text]).chain(more);
    joined(&[parts.chain(reason.as_deref()).join(" | ")])
}

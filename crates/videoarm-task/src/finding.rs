//! Places a new finding in its video, from the evidence that it cites.

use itertools::Itertools;
use serde_json::json;
use videoarm_core::system::Result;

use super::ledger::{Line, Range};
use super::memory::Object;
use super::quote::TimedText;
use super::store::Task;

/// Where a finding is, and what it rests on.
#[derive(Debug, Default)]
pub struct Grounds {
    /// The task's name for the video.
    pub video: String,
    /// The cited ids in their usual spelling, sorted and each once.
    pub evidence: Vec<String>,
    /// The first and last frame, where the evidence has them.
    pub frame_interval: Option<[u64; 2]>,
    /// The start and end in seconds: those of a quote's lines, or else of the cited ranges.
    pub times: Option<[f64; 2]>,
    /// The transcript's lines that hold a quote.
    pub(crate) segments: Vec<Line>,
}

impl Grounds {
    /// Evidence from several videos places the finding in the first one cited.
    pub fn of(task: &Task, cited: &[String], quote: Option<&str>) -> Result<Self> {
        let rows = cited.iter().map(|id| task.require_evidence(id));
        let rows: Vec<_> = rows.collect::<Result<_>>()?;
        let video = rows.first().map_or(&task.video().name, |row| &row.video);
        let evidence = Vec::from_iter(rows.iter().map(|row| row.id.clone()).sorted().dedup());
        let spoken = || TimedText::spoken(&task.rows_of(&evidence));
        let lines = quote.and_then(|quote| spoken().find(quote).ok());
        let segments: Vec<_> = lines.into_iter().flatten().cloned().collect();
        let range = Range::around(segments.iter().map(Line::range))
            .or_else(|| Range::of_video(&rows, video));
        Ok(Self {
            video: video.clone(),
            evidence,
            frame_interval: range.and_then(|range| range.frame_interval),
            times: range.map(|range| [range.start_time, range.end_time]),
            segments,
        })
    }

    /// Writes the video, the interval and the evidence into a finding's entry.
    pub fn add_to(self, entry: &mut Object) {
        let mut set = |key: &str, value| entry.insert(key.to_owned(), value);
        set("frame_interval", json!(self.frame_interval));
        if let Some([start, end]) = self.times {
            set("start_time", json!(start));
            set("end_time", json!(end));
        }
        if !self.segments.is_empty() {
            let segment = |line: &Line| {
                json!({
                    "frame_interval": line.frame_interval,
                    "start_time": line.start_time,
                    "end_time": line.end_time,
                    "text": line.text,
                })
            };
            set("segments", self.segments.iter().map(segment).collect());
        }
        set("video", json!(self.video));
        set("evidence", json!(self.evidence));
    }
}

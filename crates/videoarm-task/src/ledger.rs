//! The append-only record of what the tools did: one JSON object a line.
//!
//! A row counts once it is on the disk. A last line that a crash cut short was never confirmed to
//! anyone, so it is passed over, and the next write takes its place.

use std::io::{Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::Value;
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::whole_clock;
use videoarm_core::message;
use videoarm_core::system::{Code, Error, IoContext, Result};

use super::identity::VideoIdentity;
use super::paths::{TaskPaths, check_size};
use crate::format::{FORMAT_VERSION, check_format, now};
use crate::ids::{evidence_id, is_id};
use crate::review_state::Event;

pub(crate) const MAX_LEDGER_BYTES: u64 = 256 << 20;

/// One line of the ledger, as `docs/formats.md` describes it.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub(crate) enum Row {
    Task(Subject),
    Evidence(Box<Evidence>),
    Review(Event),
    Reading(Reading),
}

/// What a task's id stands for.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Subject {
    pub(crate) question: String,
    pub(crate) source: VideoIdentity,
}

/// One run of a command on a video.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Evidence {
    /// Such as `ev-0007`.
    pub id: String,
    /// The command that ran.
    pub tool: Tool,
    /// The task's one name for the video, however this run was given it.
    pub video: String,
    pub(crate) source: VideoIdentity,
    /// The command line, quoted for a shell and without credentials.
    pub cmd: String,
    /// A hash that is equal for two runs that asked the same of the same video.
    pub fingerprint: String,
    /// One line on what came of the run.
    pub digest: String,
    /// What its reply covered, which may be less than was asked for.
    pub ranges: Vec<Range>,
    /// For a look, the stretches whose speech it gave in full.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) transcribed: Vec<Range>,
    pub(crate) text: Vec<Line>,
    /// The task's copies of the images in its reply.
    pub images: Vec<Image>,
    /// When it was recorded. The file has this among the keys that every row starts with.
    #[serde(default, skip_serializing)]
    pub at: String,
}

/// The command that made a piece of evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Tool {
    /// Frames, with their text if that was asked for.
    ExtractFrames,
    /// Its ranges count as transcribed.
    Audio,
    /// A list of scenes. Its lines are our own words, so they cannot be quoted.
    Scenes,
    /// A search. Its lines are hits, and need not follow each other.
    Find,
    /// A first look.
    Look,
    /// Movements and glitches, in our own words.
    Motion,
    /// Steps to reproduce, in our own words around those of the screen.
    Steps,
    /// How this recording differs from another, likewise.
    Compare,
    /// Tones, impacts, dropouts and levels, in our own words.
    Sound,
}

impl Tool {
    pub(crate) fn label(self) -> &'static str {
        match self {
            Self::ExtractFrames => "frames",
            Self::Audio => "speech",
            Self::Scenes => "scenes",
            Self::Find => "search",
            Self::Look => "first look",
            Self::Motion => "motion",
            Self::Steps => "steps",
            Self::Compare => "comparison",
            Self::Sound => "sound",
        }
    }

    /// Whether its lines tell what happened, as measured.
    pub(crate) fn measures(self) -> bool {
        matches!(
            self,
            Self::Motion | Self::Steps | Self::Compare | Self::Sound
        )
    }
}

impl Evidence {
    pub(crate) fn spoken_lines(&self) -> impl Iterator<Item = &Line> {
        self.text.iter().filter(|line| line.spoken)
    }

    /// Text from the screen, and chapters' titles. The lines of a scene list are our own words.
    pub(crate) fn written_lines(&self) -> impl Iterator<Item = &Line> {
        (self.text.iter()).filter(|line| !line.spoken && self.tool != Tool::Scenes)
    }

    /// Where each of its lines and frames is.
    pub(crate) fn contents(&self) -> impl Iterator<Item = Range> {
        let cells = self.images.iter().flat_map(|image| &image.cells);
        let frames = cells.map(|cell| Range {
            start_time: cell.time,
            end_time: cell.time,
            frame_interval: Some([cell.frame; 2]),
        });
        self.text.iter().map(Line::range).chain(frames)
    }

    /// All that it covers. A segment comes whole, and so may stick out of the ranges.
    pub(crate) fn extent(&self) -> impl Iterator<Item = Range> {
        self.ranges.iter().copied().chain(self.contents())
    }

    /// From the start of its first range to the end of its last.
    pub(crate) fn range(&self) -> Option<Range> {
        Range::around(self.ranges.iter().copied())
    }

    /// The indices of its images in the task.
    pub fn image_indices(&self) -> impl Iterator<Item = u32> {
        self.images.iter().map(|image| image.index)
    }
}

impl Range {
    /// Whether it comes within `slack` seconds of `time`.
    pub(crate) fn is_within(self, slack: f64, time: f64) -> bool {
        (self.start_time - slack..=self.end_time + slack).contains(&time)
    }

    /// Around the ranges of those `rows` that are about `video`.
    pub(crate) fn of_video(rows: &[&Evidence], video: &str) -> Option<Self> {
        let in_video = rows.iter().filter(|row| row.video == video);
        Self::around(in_video.filter_map(|row| row.range()))
    }

    /// Such as `1:30-1:45`.
    pub(crate) fn label(self) -> String {
        [self.start_time, self.end_time].map(whole_clock).join("-")
    }

    /// From the first start to the last end.
    pub fn around(ranges: impl IntoIterator<Item = Self>) -> Option<Self> {
        ranges.into_iter().reduce(|a, b| Self {
            start_time: a.start_time.min(b.start_time),
            end_time: a.end_time.max(b.end_time),
            frame_interval: (a.frame_interval.zip(b.frame_interval))
                .map(|(a, b)| [a[0].min(b[0]), a[1].max(b[1])]),
        })
    }
}

impl Line {
    /// Its times and frames.
    pub fn range(&self) -> Range {
        Range {
            start_time: self.start_time,
            end_time: self.end_time,
            frame_interval: self.frame_interval,
        }
    }
}

/// A stretch of a video, in seconds.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Range {
    /// In seconds from the video's start.
    pub start_time: f64,
    /// In seconds. It equals the start for an instant.
    pub end_time: f64,
    /// First and last frame, where the run knew them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame_interval: Option<[u64; 2]>,
}

/// A piece of the text that a run returned.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Line {
    /// In seconds from the video's start.
    pub start_time: f64,
    /// In seconds. It equals the start for the text of one frame.
    pub end_time: f64,
    /// First and last frame, where the run knew them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub frame_interval: Option<[u64; 2]>,
    /// The words, with any credentials in URLs redacted.
    pub text: String,
    /// False for text on screen and chapter titles, which no audio quote can cite.
    pub spoken: bool,
    /// Who says it, where that is known.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub speaker: Option<String>,
    /// Marks the steps to reproduce among the lines of a look that gave them all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub step: bool,
    /// Marks the steps, motion and sounds among the lines of a look.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub measured: bool,
}

/// The task's own copy of a grid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// Counts from 0 across the task.
    pub index: u32,
    /// The file, which is always in the task's folder of images.
    pub path: PathBuf,
    pub(crate) sha256: String,
    /// Its frames of the evidence's own video.
    pub(crate) cells: Vec<Cell>,
    /// It also shows other videos, and the evidence of each has it under the same index.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) shared: bool,
    /// The part of each frame that it shows, where that is not all of it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) crop: Option<Rect>,
}

/// The text of one frame of an image, which was read to check an answer.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Reading {
    /// The task's name for the video.
    pub(crate) video: String,
    /// The hash of the image, which also fixes the crop.
    pub(crate) sha256: String,
    /// The language in which tesseract read it.
    pub(crate) language: String,
    /// The frame and its text, which is empty where it has none.
    #[serde(flatten)]
    pub(crate) line: Line,
}

/// One frame in an image.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    /// Its number in the video, from 0.
    pub frame: u64,
    /// When it appears, in seconds.
    pub time: f64,
}

/// The file as it was read, with the rows of every task that has used it.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// Each row with the id of its task.
    pub(crate) rows: Vec<(String, Row)>,
    pub(crate) damaged: Vec<DamagedLine>,
    pub(crate) end: End,
}

/// A whole line that is no row.
#[derive(Debug, Clone)]
pub(crate) struct DamagedLine {
    /// The line's number, from 1.
    pub(crate) number: usize,
    /// Its evidence id, if that can still be read, so that the id is not given out again.
    pub(crate) evidence_id: Option<String>,
}

/// Where the next row goes.
#[derive(Debug, Default, Clone, Copy)]
pub(crate) struct End {
    offset: u64,
    lacks_newline: bool,
}

#[derive(Serialize)]
struct Stamped<'a> {
    format_version: u64,
    task_id: &'a str,
    at: &'a str,
    #[serde(flatten)]
    row: &'a Row,
}

/// The keys that are read first, since a later format may change all the others.
#[derive(Deserialize)]
struct Head {
    format_version: u64,
    #[serde(default)]
    task_id: Value,
    #[serde(default, rename = "type")]
    kind: Value,
}

enum Parsed {
    Row(String, Box<Row>),
    /// A blank line, or a type of row that a later release added.
    Other,
    Damaged,
}

impl Ledger {
    pub(crate) fn read(paths: &TaskPaths) -> Result<Self> {
        let path = paths.ledger();
        Self::parse(&paths.read(&path, MAX_LEDGER_BYTES, "ledger")?, &path)
    }

    pub(crate) fn parse(bytes: &[u8], path: &Path) -> Result<Self> {
        refuse_foreign(bytes, path)?;
        let mut ledger = Self::default();
        for (number, line) in (1..).zip(lines(bytes)) {
            let is_whole = line.ends_with(b"\n");
            match parse_line(line, path)? {
                Parsed::Row(task_id, row) => ledger.rows.push((task_id, *row)),
                Parsed::Other => {}
                Parsed::Damaged if is_whole => ledger.note_damage(number, line, path)?,
                Parsed::Damaged => break,
            }
            ledger.end.offset += line.len() as u64;
            ledger.end.lacks_newline = !is_whole;
        }
        Ok(ledger)
    }

    fn note_damage(&mut self, number: usize, line: &[u8], path: &Path) -> Result<()> {
        const MAX_DAMAGED_LINES: usize = 1000;
        if self.damaged.len() == MAX_DAMAGED_LINES {
            return Err(Error::new(
                Code::BadLedger,
                format!(
                    "{} is no ledger: over {MAX_DAMAGED_LINES} of its lines are not rows",
                    path.display()
                ),
                message!("Move it away, or start another task with `<@memory> init <new>`."),
            ));
        }
        let line = String::from_utf8_lossy(line);
        let evidence_id = line.split('"').find_map(evidence_id);
        self.damaged.push(DamagedLine {
            number,
            evidence_id,
        });
        Ok(())
    }
}

/// Fails for somebody else's file under a ledger's name, which a write would spoil. A crash can
/// leave a ledger with only the start of its first row, or with zeros.
pub(crate) fn refuse_foreign(bytes: &[u8], path: &Path) -> Result<()> {
    const ROW_START: &[u8] = b"{\"format_version\"";
    let is_ours = ROW_START.starts_with(bytes)
        || memchr::memmem::find(bytes, &ROW_START[1..]).is_some()
        || (bytes.iter()).all(|&byte| byte == 0 || byte.is_ascii_whitespace());
    match is_ours {
        true => Ok(()),
        false => Err(Error::new(
            Code::BadLedger,
            format!("{} is no ledger: it has no rows", path.display()),
            "Move it away, or give the task's memory file another name.",
        )),
    }
}

/// Splits into lines, each with its line end.
fn lines(mut bytes: &[u8]) -> impl Iterator<Item = &[u8]> {
    std::iter::from_fn(move || {
        let end = memchr::memchr(b'\n', bytes).map_or(bytes.len(), |at| at + 1);
        bytes.split_off(..end).filter(|line| !line.is_empty())
    })
}

fn parse_line(line: &[u8], path: &Path) -> Result<Parsed> {
    let Ok(line) = str::from_utf8(line) else {
        return Ok(Parsed::Damaged);
    };
    let line = line.trim_start_matches('\u{feff}').trim();
    if line.is_empty() {
        return Ok(Parsed::Other);
    }
    let Ok(head) = serde_json::from_str::<Head>(line) else {
        return Ok(Parsed::Damaged);
    };
    check_format(head.format_version, path)?;
    let (Value::String(task_id), Value::String(kind)) = (head.task_id, head.kind) else {
        return Ok(Parsed::Damaged);
    };
    let row = match kind.as_str() {
        "task" => serde_json::from_str(line).map(Row::Task),
        "evidence" => serde_json::from_str(line).map(Row::Evidence),
        "review" => serde_json::from_str(line).map(Row::Review),
        "reading" => serde_json::from_str(line).map(Row::Reading),
        _ => return Ok(Parsed::Other),
    };
    let row = row.ok().filter(|row| has_valid_ids(&task_id, row));
    Ok(row.map_or(Parsed::Damaged, |row| Parsed::Row(task_id, Box::new(row))))
}

/// Ids are checked because they go into file names, replies and offered commands.
fn has_valid_ids(task_id: &str, row: &Row) -> bool {
    let is_plain = task_id.len() <= 32 && task_id.bytes().all(|b| b.is_ascii_alphanumeric());
    is_plain
        && match row {
            Row::Task(_) | Row::Reading(_) => true,
            Row::Evidence(evidence) => is_id("ev", &evidence.id),
            Row::Review(event) => event.has_valid_ids(),
        }
}

impl End {
    /// Takes back rows that were confirmed to nobody. The caller still holds the task's lock.
    pub(crate) fn drop_later_rows(self, paths: &TaskPaths) {
        if let Ok(ledger) = paths.open_for_writing(&paths.ledger()) {
            let _the_first_error_is_reported = ledger.set_len(self.offset);
        }
    }

    /// Writes all the rows to the disk, or none. The caller holds the task's lock.
    pub(crate) fn append(&mut self, paths: &TaskPaths, task_id: &str, rows: &[Row]) -> Result<()> {
        let (path, at) = (paths.ledger(), now());
        let mut bytes = Vec::from(if self.lacks_newline { "\n" } else { "" });
        for row in rows {
            let stamped = Stamped {
                format_version: FORMAT_VERSION,
                task_id,
                at: &at,
                row,
            };
            serde_json::to_writer(&mut bytes, &stamped).map_err(Error::internal)?;
            bytes.push(b'\n');
        }
        let offset = self.offset + bytes.len() as u64;
        check_size(&path, offset, MAX_LEDGER_BYTES, "ledger")?;
        let mut file = paths.open_for_writing(&path)?;
        let written = file
            .set_len(self.offset)
            .and_then(|()| file.seek(SeekFrom::Start(self.offset)))
            .and_then(|_| file.write_all(&bytes))
            .and_then(|()| file.sync_data());
        if written.is_err() {
            // Should this fail too, the next reader passes over the torn line.
            let _ = file.set_len(self.offset);
        }
        written.cannot("write", &path)?;
        *self = Self {
            offset,
            lacks_newline: false,
        };
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    const SAMPLE: &[u8] = include_bytes!("../../../tests/task/format-1/task.ledger.jsonl");

    #[test]
    fn a_row_with_an_invalid_id_is_damaged() {
        let sample = str::from_utf8(SAMPLE).unwrap();
        for key in ["task_id", "id", "review_id", "batch_id"] {
            let invalid = sample.replacen(&format!("\"{key}\":\""), &format!("\"{key}\":\"../"), 1);
            let ledger = Ledger::parse(invalid.as_bytes(), Path::new("l")).unwrap();
            assert_eq!(ledger.damaged.len(), 1, "{key}");
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn a_cut_anywhere_loses_only_the_last_line(length in 0..SAMPLE.len()) {
            let ledger = Ledger::parse(&SAMPLE[..length], Path::new("l")).unwrap();
            let whole_rows = SAMPLE[..=length].iter().filter(|&&byte| byte == b'\n').count();
            prop_assert_eq!((ledger.rows.len(), ledger.damaged.len()), (whole_rows, 0));
        }

        #[test]
        fn a_changed_byte_costs_at_most_the_rows_beside_it(at in 0..SAMPLE.len(), byte: u8) {
            let mut bytes = SAMPLE.to_vec();
            bytes[at] = byte;
            match Ledger::parse(&bytes, Path::new("l")) {
                Ok(ledger) => prop_assert!(ledger.rows.len() + 2 >= lines(SAMPLE).count()),
                Err(error) => prop_assert_eq!(error.code, Code::NewerFormat),
            }
        }
    }
}

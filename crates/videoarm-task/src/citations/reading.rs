//! Reads the cited frames by OCR, where an answer quotes what no cited text has.
//!
//! Each reading goes into the ledger. A verdict is therefore made from the task's files alone, and
//! stays the same after the video or the cache has gone.

use itertools::Itertools;
use videoarm_core::message;
use videoarm_core::ocr::Language;
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::text::redact_urls;
use videoarm_core::{Source, Video};

use super::checker::Citations;
use super::moments::moments_in;
use super::seen::Seen;
use super::sources::{Sources, is_of};
use crate::ledger::{Cell, Evidence, Image, Line, Reading, Row};
use crate::store::{Task, Writer};

/// This is well within the minute after which MCP hosts end a call.
const BUDGET_SECONDS: f64 = 30.0;
/// The first batch is the likeliest frame alone. Later ones grow, as frames that are read together
/// share a decode and their repeated lines.
const MAX_BATCH_FRAMES: usize = 16;

/// One cell of a cited image.
#[derive(Clone, Copy)]
struct Frame<'a> {
    row: &'a Evidence,
    image: &'a Image,
    cell: Cell,
}

/// Reads cited frames until all that the answer quotes is found, and adds their text to the task.
/// The caller must not hold the task's lock. Whatever stops the reading becomes a warning.
pub fn read_frames(ctx: &Context, task: &mut Task) {
    let wanted = Citations::of(task).verdict_on_wording().wanted;
    let mut reader = FrameReader {
        // Warnings about the file were given when it was first read, and are not repeated.
        ctx: ctx.aside().with_budget(BUDGET_SECONDS),
        task,
        rows: task.answer_rows(),
        readings: Vec::new(),
        failure: None,
    };
    reader.look_for(wanted);
    match reader.failure {
        Some(error) if error.is_out_of_budget() => ctx.warn(format!(
            "not all cited frames were read in {BUDGET_SECONDS} s; the same answer again reads on"
        )),
        Some(Error { message, hint, .. }) => {
            ctx.warn(message!(
                "the cited frames could not be read: {}. {}",
                message,
                hint
            ));
        }
        None => {}
    }
    let readings = reader.readings;
    if readings.is_empty() {
        return;
    }
    let rows = Vec::from_iter(readings.iter().cloned().map(Row::Reading));
    let writer = Writer::open(&ctx.aside(), &task.paths);
    if let Err(error) = writer.and_then(|mut writer| writer.append(rows)) {
        ctx.warn(format!(
            "the text of the cited frames was not saved: {error}"
        ));
    }
    task.readings.extend(readings);
}

/// Like [`read_frames`], for an answer none of whose frames has been read, such as one that was
/// written into the memory file by hand.
pub fn read_frames_once(ctx: &Context, task: &mut Task) {
    let rows = task.answer_rows();
    if !(task.readings.iter()).any(|reading| rows.iter().any(|row| is_of(reading, row))) {
        read_frames(ctx, task);
    }
}

struct FrameReader<'a> {
    ctx: Context,
    task: &'a Task,
    rows: Vec<&'a Evidence>,
    readings: Vec<Reading>,
    /// The last error, where there were several.
    failure: Option<Error>,
}

impl<'a> FrameReader<'a> {
    fn look_for(&mut self, mut wanted: Vec<Vec<String>>) {
        let language_of = |spellings: &Vec<String>| Language::for_query(&spellings[0]);
        while let Some(language) = wanted.first().map(language_of) {
            let mut unread = self.likeliest_first(&wanted[0][0], &language);
            let mut size = 1;
            while let Some(&first) = unread.first()
                && wanted.iter().any(|one| language_of(one) == language)
            {
                let is_alike = |frame: &Frame| {
                    frame.row.video == first.row.video && frame.image.crop == first.image.crop
                };
                let batch = unread.extract_if(.., |frame| is_alike(frame)).take(size);
                let (batch, known) = (Vec::from_iter(batch), self.readings.len());
                if let Err(error) = self.read(&batch, &language) {
                    unread.retain(|frame| frame.row.video != first.row.video);
                    self.failure = Some(error);
                }
                let read = Sources::of(&self.rows_of(&batch), &self.readings[known..]);
                wanted.retain(|one| one.iter().all(|words| read.find_written(words).is_err()));
                size = MAX_BATCH_FRAMES.min(size * 4);
            }
            wanted.retain(|one| language_of(one) != language);
        }
    }

    fn rows_of(&self, batch: &[Frame<'a>]) -> Vec<&'a Evidence> {
        let is_in_batch = |row: &&Evidence| batch.iter().any(|frame| frame.row.id == row.id);
        self.rows.iter().copied().filter(is_in_batch).collect()
    }

    /// The unread frames, by their distance from a time that the agent names or at which a text
    /// like `words` shows. With no such time, those of the newest and closest images come first.
    fn likeliest_first(&self, words: &str, language: &Language) -> Vec<Frame<'a>> {
        let (task, language) = (self.task, language.to_string());
        let answer = task.memory.answer().unwrap_or_default();
        let mut times = Vec::from_iter(moments_in(&answer).iter().map(|moment| moment.seconds));
        let seen = Seen::of(task, &self.rows).cells;
        times.extend(seen.iter().map(|cell| cell.time));
        let nearest = Sources::of(&self.rows, &task.readings).nearest(words);
        times.extend(nearest.map(|(line, _)| line.start_time.midpoint(line.end_time)));

        let mut frames = Vec::new();
        for &row in &self.rows {
            // An earlier release did not record which part of the frame a cropped image shows.
            let is_known = |image: &&Image| image.crop.is_some() || !row.cmd.contains(" --crop");
            for image in row.images.iter().filter(is_known) {
                frames.extend(image.cells.iter().map(|&cell| Frame { row, image, cell }));
            }
        }
        frames.retain(|frame| {
            !task.readings.iter().any(|reading| {
                (&reading.video, &reading.sha256) == (&frame.row.video, &frame.image.sha256)
                    && reading.line.frame_interval == Some([frame.cell.frame; 2])
                    && reading.language == language
            })
        });
        frames.sort_by_cached_key(|Frame { image, cell, .. }| {
            let milliseconds = |time: &f64| ((time - cell.time).abs() * 1e3) as u64;
            let distance = times.iter().map(milliseconds).min();
            (distance, image.cells.len(), std::cmp::Reverse(image.index))
        });
        frames
    }

    /// The frames of a batch have one video and one crop.
    fn read(&mut self, batch: &[Frame], language: &Language) -> Result<()> {
        self.ctx.budget.check()?;
        let Frame { row, image, .. } = batch[0];
        let gone = || {
            let message = format!("{} has gone or changed", row.video);
            Error::new(Code::NotFound, message, "Put it back, and answer again.")
        };
        let file = row.source.file_at_hand().ok_or_else(gone)?;
        let video = Video::open(&self.ctx, Source::File(file.to_owned()));
        let frames = Vec::from_iter(batch.iter().map(|one| one.cell.frame).sorted().dedup());
        let texts = video.screen_text(&frames, image.crop, language)?;
        // The numbers must still lead to the frames that the agent saw, even after a renumbering.
        let media = video.media()?;
        let (_, index) = media.video()?;
        let is_same = |Frame { cell, .. }: &Frame| {
            cell.frame <= index.last_frame() && (index.time_of(cell.frame) - cell.time).abs() < 1e-3
        };
        if !batch.iter().all(is_same) {
            return Err(gone());
        }
        for (number, text) in texts {
            let showing = batch.iter().filter(|frame| frame.cell.frame == number);
            self.readings
                .extend(showing.map(|Frame { image, cell, .. }| Reading {
                    video: row.video.clone(),
                    sha256: image.sha256.clone(),
                    language: language.to_string(),
                    line: Line {
                        start_time: cell.time,
                        end_time: cell.time,
                        frame_interval: Some([number; 2]),
                        text: redact_urls(&text),
                        spoken: false,
                        speaker: None,
                        step: false,
                        measured: false,
                    },
                }));
        }
        Ok(())
    }
}

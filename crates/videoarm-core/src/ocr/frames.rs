//! Reads the frames that a caller names, or the page that scrolls through a range.

use videoarm_ocr::TextLine;

use super::language::Language;
use super::runs::{Readings, Run, frames_per_run, lines_at};
use super::unread::Unread;
use super::{layout, stitch};
use crate::media::time::whole_clock;
use crate::system::{Error, Result};
use crate::track::pieces::span_of;
use crate::track::{Driver, Frames, finished};
use videoarm_geometry::Rect;

/// A fast scroll moves by about half a screen in this time.
const STITCH_STEP_SECONDS: f64 = 0.125;
/// Each run reads its first frame whole, and these frames are much alike.
const ALIKE_RUN_FRAMES: usize = 96;

/// What one frame says.
#[derive(Debug, Clone, Default)]
pub struct FrameText {
    /// All of it, with its lines and indentation.
    pub page: String,
    /// Its lines from top to bottom, in display pixels.
    pub lines: Vec<TextLine>,
}

/// The lines of each of `frames`, which must increase; `None` for those that the budget left unread.
/// Warns of text that could not be read.
pub(crate) fn lines_of_frames(
    driver: &Driver,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<Option<Vec<TextLine>>>> {
    let per_run = frames_per_run(driver.media.video()?.0.coded_pixels());
    let all = in_runs(driver, frames, per_run, crop, language)?;
    let index = driver.index()?;
    let mut unread = Unread::default();
    for (&frame, lines) in frames.iter().zip(&all) {
        // A line with any reading carries its own mark.
        let illegible = lines.iter().flatten().filter(|line| line.text.is_empty());
        unread.add(span_of(index, &(frame..=frame)), illegible);
    }
    unread
        .warning()
        .into_iter()
        .for_each(|warning| driver.ctx.warn(warning));
    Ok(all)
}

/// Like [`lines_of_frames`], for frames that are much alike and of which only some lines matter. So
/// it gives no warning of the others.
pub(crate) fn lines_of_alike_frames(
    driver: &Driver,
    frames: &[u64],
    language: &Language,
) -> Result<Vec<Option<Vec<TextLine>>>> {
    in_runs(driver, frames, ALIKE_RUN_FRAMES, None, language)
}

fn in_runs(
    driver: &Driver,
    frames: &[u64],
    per_run: usize,
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<Option<Vec<TextLine>>>> {
    let mut readings = Readings::new(driver, crop, language)?;
    let runs = Vec::from_iter(
        frames
            .chunks(per_run)
            .map(|frames| Run::Separate(frames.to_vec())),
    );
    finished(driver.run(&mut readings, &runs))?;
    let mut all = Vec::new();
    for (run, frames) in runs.iter().zip(frames.chunks(per_run)) {
        let sightings = readings.get(run);
        all.extend(
            frames
                .iter()
                .map(|&frame| Some(lines_at(sightings.as_ref()?, frame))),
        );
    }
    Ok(all)
}

/// The text of each of `frames`, which must increase: all of them or none.
pub(crate) fn read_frames(
    driver: &Driver,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<FrameText>> {
    let (left, top) = crop.map_or((0, 0), |crop| (crop.x, crop.y));
    let in_frame = |line: &TextLine| TextLine {
        area: Rect {
            x: left + line.area.x,
            y: top + line.area.y,
            ..line.area
        },
        ..line.clone()
    };
    let text = |lines: Vec<TextLine>| FrameText {
        page: layout::page(&lines),
        lines: layout::rows(&lines)
            .into_iter()
            .flatten()
            .map(in_frame)
            .collect(),
    };
    let all = lines_of_frames(driver, frames, crop, language)?.into_iter();
    (all.map(|lines| lines.map(text)).collect::<Option<_>>()).ok_or_else(Error::out_of_budget)
}

/// The page, log or file that scrolls through `range`: each line once, in order, and as last seen.
pub(crate) fn stitched(
    driver: &Driver,
    range: &Frames,
    crop: Option<Rect>,
    language: &Language,
) -> Result<String> {
    let (index, last) = (driver.index()?, *range.end());
    let next = |&frame: &u64| {
        let due = index.frame_at(index.time_of(frame) + STITCH_STEP_SECONDS);
        (frame < last).then(|| due.clamp(frame + 1, last))
    };
    let frames = Vec::from_iter(std::iter::successors(Some(*range.start()), next));
    let screens = in_runs(driver, &frames, ALIKE_RUN_FRAMES, crop, language)?;
    let screens: Vec<_> =
        (screens.into_iter().collect::<Option<_>>()).ok_or_else(Error::out_of_budget)?;
    let (page, breaks) = stitch::page(&screens);
    if let Some(&first) = breaks.first() {
        driver.ctx.warn(format!(
            "the text at {} shares no line with that before it, so lines may be missing at each {}",
            whole_clock(index.time_of(frames[first])),
            stitch::BREAK
        ));
    }
    Ok(page)
}

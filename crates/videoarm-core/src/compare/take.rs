//! One recording, as a comparison sees it.

use itertools::Itertools;
use videoarm_geometry::Rect;

use crate::frames::decode::Render;
use crate::media::Media;
use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::motion::{EventKind, MotionEvent, Scale, for_each_stretch, grouped};
use crate::ocr::{Language, TextLine};
use crate::steps::Screens;
use crate::system::{Code, Error, Result};
use crate::track::Driver;
use crate::track::pieces::span_of;

/// Every state of one take is set against every state of the other.
const MAX_SECONDS: f64 = 600.0;
/// A lower line is cut off by what lies over it.
const MIN_LINE_HEIGHT: usize = 6;
/// A thumbnail has this many cells each way, whatever the frame's shape.
pub(super) const THUMBNAIL_SIDE: usize = 24;

/// The screen from one burst of changes until the next, or in the longest pause of one.
#[derive(Debug, Clone)]
pub(super) struct State {
    pub(super) span: Span,
    /// The frame that was read: its last, which has all that was typed.
    pub(super) frame: u64,
    /// Those that were read with confidence.
    pub(super) lines: Vec<TextLine>,
    /// Those that are doubtful, or partly hidden by the pointer or a pop-up.
    pub(super) unsure: Vec<TextLine>,
    pub(super) thumbnail: Vec<[u8; 3]>,
    /// When the wait began that its end ends, in seconds.
    pub(super) waited_since: Option<f64>,
}

pub(crate) struct Take {
    pub(super) size: Rect,
    /// Never empty.
    pub(super) states: Vec<State>,
    /// Each glitch with its repeats.
    pub(super) glitches: Vec<Vec<MotionEvent>>,
    /// The first frame of each flicker. An error may show for no longer than that.
    pub(super) flickers: Screens,
}

pub(crate) fn check_length(media: &Media) -> Result<()> {
    media.video()?;
    match media.duration <= MAX_SECONDS {
        true => Ok(()),
        false => Err(Error::new(
            Code::OutOfRange,
            format!(
                "{} is {} long, and a comparison takes at most {}",
                media.path.display(),
                whole_clock(media.duration),
                whole_clock(MAX_SECONDS)
            ),
            message!("Cut the flow out with <@clip>."),
        )),
    }
}

impl Take {
    /// Fails unless the budget lets it measure and read everything.
    pub(crate) fn of(driver: &Driver, language: &Language) -> Result<Self> {
        let (index, scale, size) = (driver.index()?, Scale::of(driver)?, driver.display()?);
        let (mut glitches, mut ends, mut last_pointer) = (Vec::new(), Vec::new(), None);
        let coverage = for_each_stretch(driver, &(0..=index.last_frame()), None, |stretch| {
            let events = stretch.events();
            for (change, began) in stretch.transitions(&events) {
                let frame = change.first.saturating_sub(1);
                ends.push((
                    frame,
                    stretch.hidden_at(frame),
                    began.map(|frame| index.time_of(frame)),
                ));
                let passing = change.passing;
                ends.extend(passing.map(|frame| (frame, stretch.hidden_at(frame), None)));
            }
            last_pointer = stretch.hidden_at(index.last_frame());
            glitches.extend(events.iter().filter(|event| event.kind.is_glitch()));
            Ok(())
        })?;
        if !coverage.is_complete {
            return Err(Error::out_of_budget());
        }
        ends.push((index.last_frame(), last_pointer, None));
        ends.dedup_by_key(|end| end.0);

        let frames = ends.iter().map(|end| end.0).collect_vec();
        let mut screens = Screens::default();
        screens.read(driver, frames.iter().copied(), language)?;
        let mut thumbnails = thumbnails(driver, &frames)?.into_iter();
        let firsts = [0].into_iter().chain(frames.iter().map(|frame| frame + 1));
        let state =
            |(first, (frame, pointer, waited_since)): (u64, (u64, Option<Rect>, Option<f64>))| {
                let is_cut = |line: &TextLine| {
                    let neighbours = frames
                        .iter()
                        .skip(frames.partition_point(|&at| at < frame).saturating_sub(1))
                        .take(3);
                    neighbours.flat_map(|&at| screens.at(at)).any(|whole| {
                        whole.area.grown(2, 2).contains(line.area)
                            && whole.area.width < line.area.width + whole.area.height / 2
                            && 4 * line.area.height <= 3 * whole.area.height
                    })
                };
                let is_sure = |line: &TextLine| {
                    !is_cut(line)
                        && !is_a_clock(&line.text)
                        && line.area.height >= MIN_LINE_HEIGHT
                        && line.area.bottom() + 2 < size.height
                        && !line.is_doubtful()
                        && pointer.is_none_or(|image| !scale.area(image).overlaps(line.area))
                };
                let (lines, unsure) = screens.at(frame).iter().cloned().partition(is_sure);
                let thumbnail = thumbnails.next().unwrap_or_default();
                State {
                    span: span_of(index, &(first..=frame)),
                    frame,
                    lines,
                    unsure,
                    thumbnail,
                    waited_since,
                }
            };
        let glitches = grouped(index, scale, &glitches);
        let mut flickers = Screens::default();
        let firsts_of_flickers = glitches
            .iter()
            .map(|group| &group[0])
            .filter(|one| one.kind == EventKind::Flicker);
        flickers.read(
            driver,
            firsts_of_flickers.map(|one| *one.frames.start()),
            language,
        )?;
        Ok(Self {
            size,
            states: firsts.zip(ends).map(state).collect(),
            glitches,
            flickers,
        })
    }
}

/// Whether the line is a time of day, as in a status bar. Two takes never agree on that.
fn is_a_clock(text: &str) -> bool {
    let time = text
        .trim()
        .trim_end_matches(['A', 'P', 'M', 'a', 'p', 'm', ' ']);
    let parts = time
        .split_once(':')
        .map(|(hours, minutes)| (hours.parse::<u8>(), minutes.len(), minutes.parse::<u8>()));
    matches!(parts, Some((Ok(1..24), 2, Ok(..60))))
}

/// They are cheap beside the text, so the budget does not stop them.
fn thumbnails(driver: &Driver, frames: &[u64]) -> Result<Vec<Vec<[u8; 3]>>> {
    let store = driver.store("thumbnails-1");
    let name = crate::system::files::short_hash(&format!("{frames:?}"));
    if let Some(known) = store.get(&name) {
        return Ok(known);
    }
    let (mut all, side) = (Vec::new(), THUMBNAIL_SIDE as u32);
    // With a crop the picture is stretched to the cell, rather than given bars.
    let render = Render::rgb(Some(driver.display()?), (side, side));
    driver
        .within(driver.ctx.with_budget(0.0))
        .decode(frames, &render, |_, rgb| {
            all.push(rgb.as_chunks().0.to_vec());
            Ok(())
        })?;
    store.put(&name, &all)?;
    Ok(all)
}

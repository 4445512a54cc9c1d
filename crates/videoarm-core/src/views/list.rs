//! Lists the views of some ranges, as finely as the budget allows.

use std::collections::HashSet;

use itertools::Itertools;

use super::group::Grouper;
use super::pages;
use super::playing;
use super::signature::{CELL_SIDE, Signature};
use super::snapshots::{self, Snapshot};
use crate::frames::decode::{Pixels, Render};
use crate::media::time::{Span, whole_clock};
use crate::ocr::{self, Language};
use crate::scenes::picks::{self, Candidate};
use crate::system::{Context, Error, Result};
use crate::track::pieces::span_of;
use crate::track::{Coverage, Digests, Driver, Frames, finished, shrunk};
use crate::{message, search};
use videoarm_geometry::Rect;
use videoarm_geometry::regions::cells_in;

/// The cache key. Raise its number whenever a signature would change.
const KEY: &str = "signature-1";
/// With fewer pixels, small type would lose its strokes.
const MIN_PIXELS: usize = 640 * 360;
/// Under a deadline, this many snapshots from all over the range are taken first.
const FIRST_PASS_SNAPSHOTS: usize = 8;
/// Where there are many snapshots, the second pass takes one in this many.
const SECOND_PASS_STRIDE: usize = 8;

/// The views of a range.
#[derive(Debug, Clone)]
pub(crate) struct Views {
    /// In order of their frames. Never empty.
    pub(crate) views: Vec<View>,
    /// How many views were dropped to keep to a maximum.
    pub(crate) omitted: usize,
    /// How finely the range was examined. With several ranges, it is that of the coarsest.
    pub(crate) coverage: Coverage,
}

impl Views {
    /// For a caller that can use only all of them: fails with "out of budget" unless they are
    /// complete, and warns where they rest on the sweep.
    pub(crate) fn whole(self, ctx: &Context) -> Result<Self> {
        if !self.coverage.is_complete {
            return Err(Error::out_of_budget());
        }
        if self.coverage.max_gap_seconds > 0.0 {
            ctx.warn(format!(
                "frames up to {} s apart were compared, so a briefer view can be missing, and \
                 times can be that late: in a range of a minute or two, every frame is examined",
                self.coverage.max_gap_seconds.ceil()
            ));
        }
        Ok(self)
    }
}

/// A slide, a page or a camera's shot.
#[derive(Debug, Clone, PartialEq)]
pub struct View {
    /// The frame that shows it best. For a slide, that is once it is fully built.
    pub frame: u64,
    /// When that frame appears.
    pub time: f64,
    /// When it is on screen, in order and never empty. Either end of a span can be late by up to
    /// [`Coverage::max_gap_seconds`].
    pub shown: Vec<Span>,
    /// It is a slide or a page, and not a camera's shot.
    pub is_slide: bool,
}

/// `max` keeps the views that show longest, spread over the ranges. There must be at least one
/// range. Fails with "out of budget" if not one frame was compared.
pub(crate) fn in_ranges(driver: &Driver, ranges: &[Frames], max: Option<usize>) -> Result<Views> {
    let (ctx, (video, index), ranges) = (&driver.ctx, driver.media.video()?, &joined(ranges));
    let wants_scan = snapshots::is_cheap_to_scan(ranges, video.coded_pixels());
    let scan = |range| snapshots::of_scenes(driver, range);
    let scanned = match wants_scan.then(|| ranges.iter().map(scan).collect::<Result<Vec<_>>>()) {
        Some(Err(error)) if error.is_out_of_budget() => None,
        scanned => scanned.transpose()?,
    };
    let is_scanned = scanned.is_some();
    let sweep = || Vec::from_iter(ranges.iter().map(|range| snapshots::of_sweep(index, range)));
    let mut snapshots = scanned.unwrap_or_else(sweep).concat();
    let mut signatures = signatures(driver)?;
    finished(driver.run_passes(&mut signatures, &passes(&snapshots)))?;
    let has_slides = || {
        (snapshots
            .iter()
            .filter_map(|one| signature(&signatures, one.frame)))
        .any(|one| one.is_slide())
    };
    let has_pages = !(is_scanned && has_slides())
        || finished(
            by_pages(driver, ranges, &snapshots, &mut signatures).map(|found| snapshots = found),
        )?;

    let (mut grouper, mut seen) = (Grouper::default(), Vec::new());
    for snapshot in &snapshots {
        if let Some(mut picture) = signature(&signatures, snapshot.frame) {
            picture.blank_out(&snapshot.playing);
            grouper.push(snapshot, picture);
            seen.push(match is_scanned {
                true => snapshot.stands_for.clone(),
                false => snapshot.frame..=snapshot.frame,
            });
        }
    }
    if seen.is_empty() {
        return Err(Error::out_of_budget());
    }
    let has_all = seen.len() == snapshots.len();
    let (groups, presenter) = grouper.finish();
    if let Some(first) = presenter.first() {
        ctx.warn(message!(
            "a room that the picture keeps cutting to, as at {}, is taken for the presenter and \
             is no view: <sample> even shows it",
            whole_clock(index.time_of(first.frame))
        ));
    }
    let view = |frame, shown: &[Frames], is_slide| View {
        frame,
        time: index.time_of(frame),
        shown: Vec::from_iter(shown.iter().map(|frames| span_of(index, frames))),
        is_slide,
    };
    let mut views = Vec::from_iter((groups.iter()).map(|g| view(g.frame, &g.shown, g.is_slide)));
    if views.is_empty() {
        ctx.warn("every frame that was compared is blank");
        views.push(view(snapshots[0].frame, ranges, false));
    }
    views.sort_by_key(|view| view.frame);
    let count = views.len();
    let views = longest_shown(views, max.unwrap_or(count));
    let is_complete = has_all && has_pages && is_scanned == wants_scan;
    if is_scanned && has_all {
        // The transitions between views have no snapshot, but the scan saw them.
        seen.clone_from(ranges);
    }
    let coverages = (ranges.iter()).map(|range| Coverage::of(index, range, &seen, is_complete));
    let coarsest = coverages.max_by(|a, b| a.max_gap_seconds.total_cmp(&b.max_gap_seconds));
    Ok(Views {
        omitted: count - views.len(),
        views,
        coverage: coarsest.unwrap_or_default(),
    })
}

/// The snapshots as the text splits them, with their signatures computed.
fn by_pages(
    driver: &Driver,
    ranges: &[Frames],
    snapshots: &[Snapshot],
    signatures: &mut Digests,
) -> Result<Vec<Snapshot>> {
    // It only helps the comparison, so what is wrong with the text is for those who print it to say.
    let (index, quiet) = (driver.index()?, driver.within(driver.ctx.muted()));
    if !ocr::has_model(&quiet.ctx) {
        return Ok(snapshots.to_vec());
    }
    let (mut pages, mut sightings) = (Vec::new(), Vec::new());
    for range in ranges {
        let known = search::read_screens(
            &quiet,
            span_of(index, range),
            None,
            &Language::default(),
            false,
        )?;
        if !known.coverage.is_complete {
            return Err(Error::out_of_budget());
        }
        let own = Vec::from_iter(
            snapshots
                .iter()
                .filter(|one| range.contains(&one.frame))
                .cloned(),
        );
        pages.extend(pages::of(&known.sightings, &own, range, index));
        sightings.extend(known.sightings);
    }
    let frames = pages.iter().flat_map(|page| {
        page.snapshots
            .iter()
            .map(|one| one.frame)
            .chain(page.probes(index))
    });
    driver.run(signatures, &Vec::from_iter(frames.sorted().dedup()))?;
    let (display, grid) = (driver.display()?, cells_of(&signatures.render));
    let mut all = Vec::new();
    for page in pages {
        let probes = page
            .probes(index)
            .filter_map(|frame| signature(signatures, frame));
        let cells = playing::cells(&Vec::from_iter(probes));
        let without_text = |frame: u64| {
            let text =
                pages::lines_at(&sightings, frame).map(|one| one.line.area.rescaled(display, grid));
            let text = HashSet::<usize>::from_iter(text.flat_map(|area| cells_in(area, grid)));
            cells
                .iter()
                .copied()
                .filter(|cell| !text.contains(cell))
                .collect()
        };
        all.extend(match cells.is_empty() {
            true => page.snapshots,
            false => page.playing(without_text),
        });
    }
    Ok(all)
}

fn signature(signatures: &Digests, frame: u64) -> Option<Signature> {
    Signature::from_bytes(
        &signatures.store.get_bytes(frame)?,
        cells_of(&signatures.render),
    )
}

/// Sorts the ranges, and merges those that overlap.
fn joined(ranges: &[Frames]) -> Vec<Frames> {
    let mut ranges = ranges.to_vec();
    ranges.sort_by_key(|range| *range.start());
    ranges.dedup_by(|next, before| {
        let overlaps = next.start() <= before.end();
        if overlaps {
            *before = *before.start()..=*before.end().max(next.end());
        }
        overlaps
    });
    ranges
}

fn signatures<'a>(driver: &Driver<'a>) -> Result<Digests<'a>> {
    let size = shrunk(driver.display()?, MIN_PIXELS);
    Ok(Digests {
        store: driver.store(KEY),
        activity: "comparing views",
        render: Render {
            crop: None,
            width: size.width as u32,
            height: size.height as u32,
            pixels: Pixels::Rgb,
        },
        digest: |rgb, render| Signature::of(rgb, cells_of(render)).to_bytes(),
    })
}

fn cells_of(render: &Render) -> Rect {
    Rect::of_size(
        render.width as usize / CELL_SIDE,
        render.height as usize / CELL_SIDE,
    )
}

/// The frames of `snapshots`, from coarse to fine.
fn passes(snapshots: &[Snapshot]) -> Vec<Vec<u64>> {
    let first = snapshots.len().div_ceil(FIRST_PASS_SNAPSHOTS);
    let second = (first > SECOND_PASS_STRIDE).then_some(SECOND_PASS_STRIDE);
    let pass = |stride| Vec::from_iter(snapshots.iter().step_by(stride).map(|one| one.frame));
    let strides = [Some(first), second, Some(1)];
    strides.into_iter().flatten().map(pass).collect()
}

fn longest_shown(views: Vec<View>, count: usize) -> Vec<View> {
    let candidate = |view: &View| Candidate {
        seconds: view.time,
        score: view.shown.iter().map(|span| span.end - span.start).sum(),
    };
    let candidates = Vec::from_iter(views.iter().map(candidate));
    let span = views[0].time..=views[views.len() - 1].time;
    let chosen = picks::strongest_spread(&candidates, span, count.max(1));
    chosen.into_iter().map(|at| views[at].clone()).collect()
}

//! Lists the views of some ranges, as finely as the budget allows.

use super::group::{Grouped, Grouper};
use super::snapshots::{self, Snapshot};
use super::store::SignatureStore;
use crate::media::time::{Span, TimeRange, whole_clock};
use crate::media::{FrameIndex, Media};
use crate::pace::{Pace, until_out_of_budget};
use crate::scenes::coverage::{self, span_of};
use crate::scenes::picks::{self, Candidate};
use crate::scenes::pieces::Frames;
use crate::system::{Context, Error, Result};

/// Under a deadline, this many snapshots from all over the range are taken first, whatever it is.
const FIRST_PASS_SNAPSHOTS: usize = 8;
/// Of many snapshots, one in this many is taken next.
const SECOND_PASS_STRIDE: usize = 8;

/// Which views are wanted.
#[derive(Debug, Clone, Copy, Default)]
pub struct ViewOptions {
    pub range: TimeRange,
    /// Keep only this many: those that show longest, spread over the whole range.
    pub max: Option<usize>,
}

/// The views of a range.
#[derive(Debug, Clone)]
pub struct Views {
    /// In order of their frames. Never empty.
    pub views: Vec<View>,
    /// How many views [`ViewOptions::max`] dropped.
    pub omitted: usize,
    /// The longest stretch in which no frame was examined; 0 where every frame was.
    pub max_gap_seconds: f64,
    /// False where the budget ended the work. The same call goes on from there.
    pub is_complete: bool,
}

impl Views {
    /// For a caller that can use only all of them: fails with "out of budget" unless they are
    /// complete, and warns where they rest on the sweep.
    pub fn whole(self, ctx: &Context) -> Result<Self> {
        if !self.is_complete {
            return Err(Error::out_of_budget());
        }
        if self.max_gap_seconds > 0.0 {
            ctx.warn(format!(
                "frames up to {} s apart were compared, so a briefer view can be missing, and \
                 times can be that late: in a range of a minute or two, every frame is examined",
                self.max_gap_seconds.ceil()
            ));
        }
        Ok(self)
    }
}

/// A slide, a page or a camera's shot.
#[derive(Debug, Clone, PartialEq)]
pub struct View {
    /// The frame that shows it best: of a slide, fully built.
    pub frame: u64,
    /// When that frame appears.
    pub time: f64,
    /// When it is on screen, in order and never empty. Either end of a span can be late by up to
    /// [`Views::max_gap_seconds`].
    pub shown: Vec<Span>,
    /// It is a slide or a page, and not a camera's shot.
    pub is_slide: bool,
}

pub(crate) fn list(ctx: &Context, media: &Media, options: &ViewOptions) -> Result<Views> {
    let (span, (_, index)) = (options.range.within(media.duration)?, media.video()?);
    let range = index.frame_at(span.start)..=index.frame_at(span.end);
    in_ranges(ctx, media, &[range], options.max)
}

/// There must be at least one range.
pub(crate) fn in_ranges(
    ctx: &Context,
    media: &Media,
    ranges: &[Frames],
    max: Option<usize>,
) -> Result<Views> {
    let (video, index) = media.video()?;
    let (ranges, pace, store) = (&joined(ranges), Pace::new(ctx), SignatureStore::new(media)?);
    let wants_scan = snapshots::is_cheap_to_scan(ranges, video.coded_pixels());
    let scan = |range| snapshots::of_scenes(&pace, media, range);
    let scanned = match wants_scan.then(|| ranges.iter().map(scan).collect::<Result<Vec<_>>>()) {
        Some(Err(error)) if error.is_out_of_budget() => None,
        scanned => scanned.transpose()?,
    };
    let is_scanned = scanned.is_some();
    let sweep = || Vec::from_iter(ranges.iter().map(|range| snapshots::of_sweep(index, range)));
    let snapshots = scanned.unwrap_or_else(sweep).concat();
    until_out_of_budget(make_signatures(&pace, &store, &snapshots))?;

    let (mut grouper, mut seen) = (Grouper::default(), Vec::new());
    for snapshot in &snapshots {
        if let Some(picture) = store.get(snapshot.frame) {
            grouper.push(snapshot, picture);
            seen.push(match is_scanned {
                true => snapshot.stands_for.clone(),
                false => snapshot.frame..=snapshot.frame,
            });
        }
    }
    let has_all = seen.len() == snapshots.len();
    let (groups, presenter) = grouper.finish();
    if let Some(first) = presenter.first() {
        ctx.warn(format!(
            "a room that the picture keeps cutting to, as at {}, is taken for the presenter and \
             is no view: --sample even shows it",
            whole_clock(index.time_of(first.frame)),
        ));
    }
    let mut views = Vec::from_iter(groups.iter().map(|group| view_of(index, group)));
    if views.is_empty() {
        ctx.warn("every frame that was compared is blank");
        views.push(blank_view(index, &snapshots[0], ranges));
    }
    views.sort_by_key(|view| view.frame);
    let count = views.len();
    let views = longest_shown(views, max.unwrap_or(count));
    let gap = |range| coverage::max_gap_seconds(index, range, seen.iter().cloned());
    Ok(Views {
        omitted: count - views.len(),
        views,
        max_gap_seconds: match is_scanned && has_all {
            true => 0.0,
            false => ranges.iter().map(gap).fold(0.0, f64::max),
        },
        is_complete: has_all && is_scanned == wants_scan,
    })
}

/// In order, with those that overlap made one.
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

fn make_signatures(pace: &Pace, store: &SignatureStore, snapshots: &[Snapshot]) -> Result<()> {
    let every = |stride: usize| {
        snapshots
            .iter()
            .step_by(stride)
            .map(|snapshot| snapshot.frame)
    };
    if pace.has_deadline() {
        let stride = snapshots.len().div_ceil(FIRST_PASS_SNAPSHOTS);
        pace.to_the_end(|| store.make(pace, every(stride)))?;
        if stride > SECOND_PASS_STRIDE {
            store.make(pace, every(SECOND_PASS_STRIDE))?;
        }
    }
    store.make(pace, every(1))
}

fn view_of(index: &FrameIndex, group: &Grouped) -> View {
    View {
        frame: group.frame,
        time: index.time_of(group.frame),
        shown: Vec::from_iter(group.shown.iter().map(|frames| span_of(index, frames))),
        is_slide: group.is_slide,
    }
}

fn blank_view(index: &FrameIndex, snapshot: &Snapshot, ranges: &[Frames]) -> View {
    View {
        frame: snapshot.frame,
        time: index.time_of(snapshot.frame),
        shown: Vec::from_iter(ranges.iter().map(|frames| span_of(index, frames))),
        is_slide: false,
    }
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

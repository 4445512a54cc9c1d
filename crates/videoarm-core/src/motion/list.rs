//! The events of a range, in display pixels and seconds, with those that repeat in groups.

use std::fmt::{self, Display};

use itertools::Itertools;
use videoarm_geometry::Rect;
use videoarm_motion::{Event, EventKind, Offset};

use super::measurements::{Scale, for_each_stretch};
use crate::frames::crop::Crop;
use crate::media::FrameIndex;
use crate::media::time::{Span, TimeRange, clock};
use crate::message;
use crate::system::Result;
use crate::track::pieces::span_of;
use crate::track::{Coverage, Driver, Frames};

const MAX_LISTED_GAPS: usize = 3;

/// What to measure.
#[derive(Debug, Clone, Copy, Default)]
pub struct MotionOptions {
    /// All of the video by default.
    pub range: TimeRange,
    /// All of the picture by default.
    pub crop: Option<Crop>,
}

/// What happened in a range.
#[derive(Debug, Clone)]
pub struct Motion {
    /// Each thing that happened, with all its repeats in order of time. Glitches come first, and
    /// otherwise the groups are in the order of their first times.
    pub groups: Vec<Vec<MotionEvent>>,
    /// What was measured.
    pub coverage: Coverage,
}

/// One movement, glitch or wait.
#[derive(Debug, Clone, PartialEq)]
pub struct MotionEvent {
    /// Never [`EventKind::Gap`], which is a warning.
    pub kind: EventKind,
    /// From when its first frame appears until its last goes.
    pub span: Span,
    /// The frames that show it.
    pub frames: Frames,
    /// All that it changed, in display pixels.
    pub area: Rect,
    /// How far it went, in display pixels: in a jump at its farthest, and after a stall in the leap.
    pub offset: Offset,
}

impl MotionEvent {
    /// How many frames show it.
    pub fn frame_count(&self) -> u64 {
        self.frames.end() + 1 - self.frames.start()
    }

    /// Such as `12 px right`. Empty where nothing moved.
    pub fn way(&self) -> String {
        way(self.offset)
    }
}

/// Such as `12 px right, 3 px up`.
fn way(Offset { dx, dy }: Offset) -> String {
    let part = |(step, back, on): (i32, &str, &str)| {
        (step != 0).then(|| format!("{} px {}", step.abs(), if step < 0 { back } else { on }))
    };
    [(dx, "left", "right"), (dy, "up", "down")]
        .into_iter()
        .filter_map(part)
        .join(", ")
}

/// Such as `jump, 1 frame, 12 px right`.
impl Display for MotionEvent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.kind.name())?;
        match (self.kind, self.frame_count()) {
            (EventKind::Shift, _) => Ok(()),
            (EventKind::Jump | EventKind::Flicker, 1) => write!(f, ", 1 frame"),
            (EventKind::Jump | EventKind::Flicker, count) => write!(f, ", {count} frames"),
            _ => write!(f, ", {:.2} s", self.span.length()),
        }?;
        match self.way() {
            way if way.is_empty() => Ok(()),
            way if self.kind == EventKind::Stall => write!(f, ", then leaps {way}"),
            way => write!(f, ", {way}"),
        }
    }
}

/// Each thing that happens, with its repeats.
pub(crate) fn grouped(index: &FrameIndex, scale: Scale, events: &[Event]) -> Vec<Vec<MotionEvent>> {
    let on_display = |place: usize| {
        let event = &events[place];
        let frames = event.first..=event.last;
        MotionEvent {
            kind: event.kind,
            span: span_of(index, &frames),
            frames,
            area: scale.area(event.area),
            offset: scale.offset(event.offset),
        }
    };
    let groups = videoarm_motion::group(events).into_iter();
    groups
        .map(|places| places.into_iter().map(on_display).collect())
        .collect()
}

pub(crate) fn list(driver: &Driver, options: &MotionOptions) -> Result<Motion> {
    let (index, scale) = (driver.index()?, Scale::of(driver)?);
    let range = driver.frames(options.range.within(driver.media.duration)?)?;
    let crop = options
        .crop
        .map(|crop| crop.within(driver.display()?.size()))
        .transpose()?;
    let mut events = Vec::new();
    let coverage = for_each_stretch(driver, &range, crop, |stretch| {
        let is_in_range =
            |event: &Event| event.first <= *range.end() && event.last >= *range.start();
        events.extend(stretch.events().into_iter().filter(is_in_range));
        Ok(())
    })?;
    let gaps = events
        .extract_if(.., |event| event.kind == EventKind::Gap)
        .collect_vec();
    if !gaps.is_empty() {
        driver.ctx.warn(format!(
            "the recorder lost frames of a movement at {}{}, so a stall there would not show",
            gaps.iter()
                .take(MAX_LISTED_GAPS)
                .map(|gap| clock(index.time_of(gap.first)))
                .join(", "),
            if gaps.len() > MAX_LISTED_GAPS {
                " and later"
            } else {
                ""
            },
        ));
    }
    let mut groups = grouped(index, scale, &events);
    groups.sort_by_key(|group| !group[0].kind.is_glitch());
    if coverage.is_complete && !events.iter().any(|event| event.kind.is_glitch()) {
        driver.ctx.warn(message!("many real glitches escape this, so finding none is no proof; <@scenes> lists each brief change"));
    }
    Ok(Motion { groups, coverage })
}

//! The events of a range, in display pixels and seconds, with those that repeat in groups.

use std::fmt::{self, Display};

use itertools::Itertools;
use videoarm_geometry::Rect;
use videoarm_motion::{Event, EventKind, Offset};

use super::measurements::{Scale, for_each_stretch};
use crate::frames::crop::Crop;
use crate::media::FrameIndex;
use crate::media::time::{Span, TimeRange, clock, short_clock};
use crate::system::Result;
use crate::track::pieces::span_of;
use crate::track::{Coverage, Driver, Frames};

const MAX_LISTED_GAPS: usize = 3;
const MAX_SUSPECTS: usize = 3;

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
    /// What was nearly taken for a glitch, the likeliest first.
    pub suspects: Vec<MotionEvent>,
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

    /// Whether something slides, grows or fades in it.
    pub(crate) fn is_a_movement(&self) -> bool {
        matches!(self.kind, EventKind::Move | EventKind::Transition)
    }

    /// Such as `maybe flicker, 1 frame, in 0,40,570,325`.
    pub fn as_a_suspect(&self) -> String {
        format!("maybe {self}, in {}", self.area)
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

/// Such as `jump 3 times, 1 frame, in 8,44,159,111: 0:00.6 0:01.7 0:02.7`, with the times of `listed`,
/// which are some of `group`. They are described apart only where they differ.
pub fn described(group: &[MotionEvent], listed: &[MotionEvent]) -> String {
    let (kind, area) = (group[0].kind.name(), area_of(group));
    if let [only] = group {
        return format!("{only}, in {area}");
    }
    let details = |one: &MotionEvent| {
        one.to_string()[kind.len()..]
            .trim_start_matches(", ")
            .to_owned()
    };
    let shared = listed.iter().map(details).all_equal_value().ok();
    let each = |one: &MotionEvent| match shared {
        Some(_) => short_clock(one.span.start),
        None => format!("{} ({})", short_clock(one.span.start), details(one)),
    };
    let times = listed.iter().map(each).join(" ");
    let shared = shared.map_or(String::new(), |shared| format!(", {shared}"));
    format!("{kind} {} times{shared}, in {area}: {times}", group.len())
}

/// All that the repeats of one thing change.
pub fn area_of(group: &[MotionEvent]) -> Rect {
    (group.iter()).fold(group[0].area, |area, event| area.union(event.area))
}

/// The repeat that is easiest to see.
pub fn clearest(group: &[MotionEvent]) -> Option<&MotionEvent> {
    (group.iter().rev()).max_by_key(|event| (event.offset.length(), event.area.area()))
}

fn on_display(index: &FrameIndex, scale: Scale, event: &Event) -> MotionEvent {
    let frames = event.first..=event.last;
    MotionEvent {
        kind: event.kind,
        span: span_of(index, &frames),
        frames,
        area: scale.area(event.area),
        offset: scale.offset(event.offset),
    }
}

/// Each thing that happens, with its repeats.
pub(crate) fn grouped(index: &FrameIndex, scale: Scale, events: &[Event]) -> Vec<Vec<MotionEvent>> {
    let shown = |place: usize| on_display(index, scale, &events[place]);
    let groups = videoarm_motion::group(events).into_iter();
    groups
        .map(|places| places.into_iter().map(shown).collect())
        .collect()
}

pub(crate) fn list(driver: &Driver, options: &MotionOptions) -> Result<Motion> {
    let (index, scale) = (driver.index()?, Scale::of(driver)?);
    let range = driver.frames(options.range.within(driver.media.duration)?)?;
    let crop = options
        .crop
        .map(|crop| crop.within(driver.display()?.size()))
        .transpose()?;
    let (mut events, mut suspects) = (Vec::new(), Vec::new());
    let coverage = for_each_stretch(driver, &range, crop, |stretch| {
        let is_in_range =
            |event: &Event| event.first <= *range.end() && event.last >= *range.start();
        let (found, near) = stretch.events_and_suspects();
        suspects.extend(
            near.into_iter()
                .filter(|one| is_in_range(&one.event))
                .take(MAX_SUSPECTS),
        );
        events.extend(found.into_iter().filter(is_in_range));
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
    suspects.sort_by(|a, b| a.shortfall.total_cmp(&b.shortfall));
    let suspects = suspects.iter().take(MAX_SUSPECTS);
    Ok(Motion {
        groups,
        suspects: suspects
            .map(|one| on_display(index, scale, &one.event))
            .collect(),
        coverage,
    })
}

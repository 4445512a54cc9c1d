//! Ranges as users give them, by frame or by time, and the frames that they cover.

use std::fmt;
use std::str::FromStr;

use serde_json::{Value, json};

use crate::media::FrameIndex;
use crate::media::time::{Time, TimeRange};
use crate::system::{Code, Error, Result};

const MAX_RANGES: usize = 200;
const SHAPE: &str =
    r#"expected [{"start_frame":0,"end_frame":1500}] or [{"start_time":"1:30","end_time":95}]"#;

/// Frames `first..=last`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FrameRange {
    /// The number of the first frame.
    pub first: u64,
    /// The number of the last frame, which is included.
    pub last: u64,
    /// Whether the range was given in frames, so that even spacing is measured in frames and not in
    /// seconds. The two differ at a variable frame rate.
    pub counts_frames: bool,
}

impl FrameRange {
    /// The number of frames, which is at least 1.
    pub(crate) fn frame_count(&self) -> u64 {
        self.last - self.first + 1
    }
}

/// One end of a range.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Bound {
    /// The frame with this number.
    Frame(u64),
    /// The frame on screen at this time.
    Time(Time),
}

/// A range as a user gives it, before the video is known.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct GivenRange {
    /// `None` means the first frame.
    pub start: Option<Bound>,
    /// `None` means the last frame. The end is included.
    pub end: Option<Bound>,
}

impl GivenRange {
    /// The frames that it covers. An end past the video is clamped; a start past it is an error.
    pub(crate) fn resolve(self, index: &FrameIndex, duration: f64) -> Result<FrameRange> {
        let as_time = |bound| match bound {
            Some(Bound::Time(time)) => Some(time),
            _ => None,
        };
        let (start, end) = (as_time(self.start), as_time(self.end));
        let span = TimeRange { start, end }.within(duration)?;
        let first = match self.start {
            Some(Bound::Frame(frame)) => existing_frame(index, frame)?,
            Some(Bound::Time(_)) => index.frame_at(span.start),
            None => 0,
        };
        let last = match self.end {
            Some(Bound::Frame(frame)) => frame.min(index.last_frame()),
            Some(Bound::Time(_)) => index.frame_at(span.end),
            None => index.last_frame(),
        };
        if last < first {
            return Err(Error::usage(
                format!("a range ends at frame {last}, before its start at frame {first}"),
                "Give the earlier end first.",
            ));
        }
        let is_frame = |bound| matches!(bound, Some(Bound::Frame(_)));
        Ok(FrameRange {
            first,
            last,
            counts_frames: is_frame(self.start) || is_frame(self.end),
        })
    }
}

/// Returns `frame`, or an error if the video has no such frame.
pub(crate) fn existing_frame(index: &FrameIndex, frame: u64) -> Result<u64> {
    let last = index.last_frame();
    if frame > last {
        return Err(Error::new(
            Code::OutOfRange,
            format!("frame {frame} is past the end: the last frame is {last}"),
            format!("Give a frame from 0 to {last}."),
        ));
    }
    Ok(frame)
}

/// A list of ranges, which is read from JSON and printed as JSON.
#[derive(Debug, Clone, PartialEq)]
pub struct GivenRanges(pub Vec<GivenRange>);

impl FromStr for GivenRanges {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let json: Value =
            serde_json::from_str(text).map_err(|error| format!("{error}; {SHAPE}"))?;
        let items = json
            .as_array()
            .map_or(std::slice::from_ref(&json), Vec::as_slice);
        if !(1..=MAX_RANGES).contains(&items.len()) {
            return Err(format!(
                "give from 1 to {MAX_RANGES} ranges, not {}",
                items.len()
            ));
        }
        let ranges: Result<_, _> = items.iter().map(read_range).collect();
        ranges.map(Self)
    }
}

impl fmt::Display for GivenRanges {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let field = |side: &str, bound| match bound {
            Bound::Frame(frame) => (format!("{side}_frame"), json!(frame)),
            Bound::Time(Time::Seconds(seconds)) => (format!("{side}_time"), json!(seconds)),
            Bound::Time(Time::End) => (format!("{side}_time"), json!("end")),
        };
        let object = |range: &GivenRange| -> Value {
            let sides = [("start", range.start), ("end", range.end)].into_iter();
            sides
                .filter_map(|(side, bound)| Some(field(side, bound?)))
                .collect()
        };
        self.0.iter().map(object).collect::<Value>().fmt(f)
    }
}

/// Takes a reply's `frame_ranges`, `segments` and `scenes` as they are. Where one has both a
/// frame and a time, the frame counts.
fn read_range(item: &Value) -> Result<GivenRange, String> {
    let fields = item.as_object().ok_or(SHAPE)?;
    let mut unread = fields
        .keys()
        .filter(|key| key.starts_with("start") || key.starts_with("end"));
    let is_known = |key: &str| {
        matches!(
            key.split_once('_'),
            Some(("start" | "end", "frame" | "time" | "sec"))
        )
    };
    // A misspelt end would otherwise mean "to the end of the video".
    if let Some(key) = unread.find(|key| !is_known(key)) {
        return Err(format!("{key:?} is not a key of a range; {SHAPE}"));
    }
    let bound = |side: &str| {
        let given = |unit: &str| match fields.get(&format!("{side}_{unit}"))? {
            Value::Null => None,
            Value::String(text) => Some(text.clone()),
            other => Some(other.to_string()),
        };
        if let Some(frame) = given("frame") {
            let number = frame.strip_suffix(".0").unwrap_or(&frame).parse();
            let number = number.map_err(|_| format!("{frame:?} is not a frame number"))?;
            return Ok(Some(Bound::Frame(number)));
        }
        let time = given("time").or_else(|| given("sec"));
        time.map(|time| time.parse().map(Bound::Time)).transpose()
    };
    let (start, end) = (bound("start")?, bound("end")?);
    let has_stray_key =
        (start.is_none() || end.is_none()) && !fields.keys().all(|key| is_known(key));
    if start.or(end).is_none() || has_stray_key {
        return Err(SHAPE.to_owned());
    }
    Ok(GivenRange { start, end })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn resolve(json: &str) -> Result<(u64, u64)> {
        let index = FrameIndex::of_packets((0..250).map(|frame| (frame * 40, true)));
        let given: GivenRanges = json.parse().unwrap();
        assert_eq!(given.to_string().parse().as_ref(), Ok(&given));
        let range = given.0[0].resolve(&index, 10.0)?;
        Ok((range.first, range.last))
    }

    #[test]
    fn ranges_come_by_frame_or_time_and_their_ends_are_clamped() {
        for (json, frames) in [
            (r#"[{"start_frame":5,"end_frame":1500}]"#, (5, 249)),
            (r#"[{"start_frame":"5","end_frame":20.0}]"#, (5, 20)),
            (
                r#"{"start_time":"0:01","end_time":2.55,"text":"hello"}"#,
                (25, 63),
            ),
            (r#"[{"start_sec":9}]"#, (225, 249)),
            (r#"[{"start_frame":3,"end_time":"end"}]"#, (3, 249)),
        ] {
            assert_eq!(resolve(json).unwrap(), frames, "{json}");
        }
    }

    #[test]
    fn impossible_ranges_are_errors() {
        for (json, code) in [
            (r#"[{"start_frame":250}]"#, Code::OutOfRange),
            (r#"[{"start_time":11,"end_time":12}]"#, Code::OutOfRange),
            (r#"[{"start_frame":9,"end_frame":8}]"#, Code::Usage),
        ] {
            assert_eq!(resolve(json).unwrap_err().code, code, "{json}");
        }
    }

    #[test]
    fn a_misspelt_range_is_not_taken_for_the_whole_video() {
        for json in [
            "[]",
            "[{}]",
            "[[0,5]]",
            r#"[{"start":0,"end":5}]"#,
            r#"[{"start_frame":0,"stop_frame":5}]"#,
            r#"[{"start_frame":-1,"end_frame":5}]"#,
            r#"[{"start_frame":1.5,"end_frame":5}]"#,
        ] {
            assert!(json.parse::<GivenRanges>().is_err(), "{json}");
        }
    }
}

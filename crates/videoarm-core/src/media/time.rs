//! Times as people write them, in seconds from the start as a player shows it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::system::{Code, Error, Result};

/// Printed times are rounded to the millisecond, so one that comes back may be this far off.
pub(crate) const ROUNDING_SECONDS: f64 = 0.000_501;

/// A moment that a user names, before the video's length is known.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Time {
    /// This many seconds from the start.
    Seconds(f64),
    /// The end of the video.
    End,
}

impl Time {
    /// The time in seconds, in a video of `duration` seconds. It is not clamped.
    pub fn seconds(self, duration: f64) -> f64 {
        match self {
            Self::Seconds(seconds) => seconds,
            Self::End => duration,
        }
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let lower = text.trim().to_ascii_lowercase();
        let seconds = match lower.as_str() {
            "end" => return Ok(Self::End),
            clock if clock.contains(':') => parse_clock(clock),
            other => parse_decimal(other).or_else(|| parse_units(other)),
        };
        let seconds = seconds.filter(|seconds| seconds.is_finite());
        seconds.map(Self::Seconds).ok_or_else(|| {
            format!("{text:?} is not a time; write 90, 90.5, 90s, 1m30s, 1:30, 0:01:30.5 or end")
        })
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Seconds(seconds) => seconds.fmt(f),
            Self::End => f.write_str("end"),
        }
    }
}

/// Digits with at most one point: no sign, exponent or "nan".
fn parse_decimal(text: &str) -> Option<f64> {
    let is_plain = text.bytes().all(|b| b.is_ascii_digit() || b == b'.');
    text.parse().ok().filter(|_| is_plain)
}

fn parse_clock(text: &str) -> Option<f64> {
    let fields: Vec<_> = text.split(':').collect();
    if fields.len() > 3 {
        return None;
    }
    fields
        .iter()
        .enumerate()
        .try_fold(0.0, |total, (place, field)| {
            let value = parse_decimal(field)?;
            let is_last = place + 1 == fields.len();
            let fits = (place == 0 || value < 60.0) && (is_last || !field.contains('.'));
            fits.then_some(total * 60.0 + value)
        })
}

fn parse_units(text: &str) -> Option<f64> {
    let mut rest = text;
    let mut total = None;
    for (unit, seconds) in [('h', 3600.0), ('m', 60.0), ('s', 1.0)] {
        if let Some((number, after)) = rest.split_once(unit) {
            *total.get_or_insert(0.0) += parse_decimal(number)? * seconds;
            rest = after;
        }
    }
    total.filter(|_| rest.is_empty())
}

/// A part of a video as a caller names it, before the video's length is known. The default is all.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct TimeRange {
    /// `None` means the start of the video.
    pub start: Option<Time>,
    /// `None` means the end of the video.
    pub end: Option<Time>,
}

impl TimeRange {
    /// An end past `duration` is clamped; a start past it is an error.
    pub(crate) fn within(self, duration: f64) -> Result<Span> {
        let start = self.start.map_or(0.0, |time| time.seconds(duration));
        let end = self.end.map_or(duration, |time| time.seconds(duration));
        if start > duration + ROUNDING_SECONDS {
            return Err(Error::new(
                Code::OutOfRange,
                format!(
                    "{} is past the end, which is at {}",
                    clock(start),
                    clock(duration)
                ),
                format!("Give a time from 0 to {}.", round_millis(duration)),
            ));
        }
        let start = start.min(duration);
        if end < start {
            return Err(Error::usage(
                format!(
                    "the range ends at {}, before its start at {}",
                    clock(end),
                    clock(start)
                ),
                "Give the earlier time first; the end is a time, not a length.",
            ));
        }
        let end = end.min(duration);
        Ok(Span { start, end })
    }
}

/// A stretch of time in seconds, both ends included.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Span {
    /// Seconds from the start of the video, as a player shows it.
    pub start: f64,
    /// On the same clock, and never before `start`.
    pub end: f64,
}

impl Span {
    /// The length in seconds.
    pub fn length(&self) -> f64 {
        self.end - self.start
    }
}

/// Rounds to the millisecond, which is the precision of every printed time.
pub fn round_millis(seconds: f64) -> f64 {
    // Adding zero turns -0.0 into 0.0.
    (seconds * 1000.0).round() / 1000.0 + 0.0
}

/// For a time that is known no better, or whose further digits are not worth their tokens.
pub fn round_tenths(seconds: f64) -> f64 {
    (seconds * 10.0).round() / 10.0
}

/// `1:30.500` or `1:01:30.500`: exact enough to name a frame when given back as a time.
pub fn clock(seconds: f64) -> String {
    let millis = (seconds * 1000.0).round() as u64;
    let (whole, rest) = (millis / 1000, millis % 1000);
    format!("{}.{rest:03}", whole_clock(whole as f64))
}

/// To the millisecond, without zeros at the end: `1:05.2`.
pub fn short_clock(seconds: f64) -> String {
    let whole = clock(seconds);
    whole.trim_end_matches('0').trim_end_matches('.').to_owned()
}

/// `1:30` or `1:01:30`, rounded down.
pub fn whole_clock(seconds: f64) -> String {
    let whole = seconds as u64;
    match (whole / 3600, whole / 60 % 60, whole % 60) {
        (0, minutes, seconds) => format!("{minutes}:{seconds:02}"),
        (hours, minutes, seconds) => format!("{hours}:{minutes:02}:{seconds:02}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn every_spelling_of_a_time_is_read() {
        for text in [
            "90.5",
            "90.5s",
            "1m30.5s",
            "1:30.5",
            "0:01:30.5",
            " 0H1M30.5S",
        ] {
            assert_eq!(text.parse(), Ok(Time::Seconds(90.5)), "{text}");
        }
        assert_eq!("2h".parse(), Ok(Time::Seconds(7200.0)));
        assert_eq!("90:00".parse(), Ok(Time::Seconds(5400.0)));
        assert_eq!("End".parse(), Ok(Time::End));
    }

    #[test]
    fn doubtful_times_are_refused() {
        let too_big = "9".repeat(400);
        let doubtful = [
            "", "-1", "1:75", "1.5:00", "1:2:3:4", "nan", "1e3", "5ms", "1s2m", "1:",
        ];
        for text in doubtful.into_iter().chain([too_big.as_str()]) {
            assert!(text.parse::<Time>().is_err(), "{text}");
        }
    }

    #[test]
    fn an_end_is_clamped_and_a_start_is_not() {
        let at = |seconds| Some(Time::Seconds(seconds));
        let span = |start, end| TimeRange { start, end }.within(10.0);
        let clamped = span(at(2.0), at(300.0)).unwrap();
        assert_eq!((clamped.start, clamped.end), (2.0, 10.0));
        let code = |start, end| span(start, end).unwrap_err().code;
        assert_eq!(code(at(11.0), None), Code::OutOfRange);
        assert_eq!(code(at(5.0), at(4.0)), Code::Usage);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        #[test]
        fn a_printed_time_reads_back(seconds in 0.0..400_000.0) {
            let read = clock(seconds).parse::<Time>().unwrap().seconds(0.0);
            prop_assert!((read - seconds).abs() < ROUNDING_SECONDS);
        }

        #[test]
        fn what_parses_is_a_real_time(text in "[0-9hms:.e-]{0,8}") {
            if let Ok(Time::Seconds(seconds)) = text.parse() {
                prop_assert!(seconds >= 0.0 && seconds.is_finite());
            }
        }
    }
}

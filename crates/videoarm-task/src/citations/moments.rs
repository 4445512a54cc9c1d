//! Finds the moments that a text names: `1:30`, `0:01:30.5`, `at 90 s`, `at 1m30s`.
//!
//! Digits around a colon are a moment unless something marks them as a ratio, a length of time, an
//! address or a verse. A number with a unit is a length of time unless "at" comes before it.

use std::ops::Range;

use videoarm_core::media::time::Time;
use videoarm_core::search::matcher::{Reader, is_negation};

use super::clause::{Clause, is_among};

/// Right before a time, these make it a moment whatever else is near.
const POINTERS: &str = "at from until between before";
const ROUGHLY: &str = "about around roughly approximately near";
/// After one of these, digits around a colon are a length of time, a ratio or a verse.
const BEFORE_NO_MOMENT: &str = "for last lasts lasted lasting take takes took duration length \
    runtime runs every ratio aspect scale odds score split mix diluted verse psalm genesis matthew \
    luke john romans";
/// These may stand between one of those words and the time.
const BEFORE_LENGTH: &str = "is was of a only just about around roughly approximately";
const AFTER_LENGTH: &str = "long longer shorter later earlier apart each";
const AFTER_RATIO: &str = "ratio aspect scale odds per intervals";
const AFTER_TIME_OF_DAY: &str = "am pm a.m p.m utc gmt o'clock";
const USUAL_RATIOS: &str = "16:10 50:50 60:40 70:30 80:20";
/// The starts of words for looking at a part of the video.
const LOOKING: &str =
    "looked checked viewed watched listen heard transcri searched cover examin review inspect";
/// These may stand between a time and a word of looking: "did not check the part after 5:00".
const AROUND_LOOKING: &str = "at to the from after before between past beyond around and on onward \
    it is was were has have been yet any anything part rest range stretch of video audio frames";
/// A time to the second may have been rounded either way, or name the second in which it falls.
const SLACK_SECONDS: f64 = 1.5;
const ROUGH_SLACK_SECONDS: f64 = 5.0;

#[derive(Debug)]
pub(crate) struct NamedTime<'a> {
    pub(crate) written: &'a str,
    pub(crate) place: Range<usize>,
    pub(crate) seconds: f64,
    /// How far off it may be and still be right.
    pub(crate) slack_seconds: f64,
    /// "At" or the like comes before it, so it is no length of time.
    pub(crate) is_pointed_at: bool,
    /// The text says that it is not then, or that this part was not looked at.
    pub(crate) is_denied: bool,
    /// It is a time of day, as in `12:23 PM`. That is no place in the video, though the video may
    /// show or say it.
    pub(crate) is_time_of_day: bool,
}

/// The places in the video that a text names.
pub(crate) fn moments_in(text: &str) -> Vec<NamedTime<'_>> {
    let mut moments = times_in(text);
    moments.retain(|moment| !moment.is_time_of_day);
    moments
}

/// Like [`moments_in`], with the times of day.
pub(super) fn times_in(text: &str) -> Vec<NamedTime<'_>> {
    let (mut found, mut done) = (Vec::new(), 0);
    for (start, _) in text.match_indices(|c: char| c.is_ascii_digit()) {
        if start < done {
            continue;
        }
        done = start + number_at(&text[start..]).len();
        if let Some(moment) = moment_at(text, start) {
            done = moment.place.end;
            found.push(moment);
        }
    }
    found
}

fn moment_at(text: &str, start: usize) -> Option<NamedTime<'_>> {
    let (before, rest) = text.split_at(start);
    // Part of a name, a path or an address, as in `main.rs:12:34`.
    let joined = before.strip_suffix([':', '.', '/', '_']).unwrap_or(before);
    if joined.ends_with(|c: char| c.is_ascii_alphabetic()) {
        return None;
    }
    let is_clock = number_at(rest).contains(':');
    let parse = if is_clock { clock } else { with_units };
    let (bytes, seconds, unit_seconds) = parse(rest)?;
    let (written, after) = rest.split_at(bytes);
    let clause = Clause::between(before, after);
    let is_rough = clause.follows(1, ROUGHLY) || before.ends_with('~');
    let reach = 1 + usize::from(clause.follows(1, ROUGHLY));
    let is_pointed_at = clause.follows(reach, if is_clock { POINTERS } else { "at" });
    let label = (clause.before.iter()).find(|word| !is_among(BEFORE_LENGTH, word));
    let is_length = clause.precedes(1, AFTER_LENGTH);
    let is_something_else = clause.precedes(1, AFTER_RATIO)
        || !is_clock && (is_length || !is_pointed_at)
        || !is_pointed_at
            && (is_length
                || label.is_some_and(|word| is_among(BEFORE_NO_MOMENT, word))
                || is_among(USUAL_RATIOS, written));
    let ends_word = |c: char| !c.is_alphabetic() && !".'".contains(c);
    let next_word = after.trim_start().split(ends_word).next();
    let next_word = next_word.unwrap_or_default().to_lowercase();
    let slack = match is_rough {
        true => ROUGH_SLACK_SECONDS,
        false => SLACK_SECONDS,
    };
    (!is_something_else).then(|| NamedTime {
        written,
        place: start..start + bytes,
        seconds,
        slack_seconds: slack.max(unit_seconds),
        is_pointed_at,
        is_denied: is_denied(before, after),
        is_time_of_day: is_clock && is_among(AFTER_TIME_OF_DAY, next_word.trim_end_matches('.')),
    })
}

fn is_denied(before: &str, after: &str) -> bool {
    // The other end of a range must not end the clause with its colon.
    let is_of_range = |c: char| c.is_ascii_digit() || ":-– ".contains(c);
    let before = before.trim_end_matches(is_of_range);
    let before = before.strip_suffix(" to").unwrap_or(before);
    let after = after.strip_prefix(" to").unwrap_or(after);
    let clause = Clause::between(
        before.trim_end_matches(is_of_range),
        after.trim_start_matches(is_of_range),
    );
    let is_looking = |word: &str| {
        is_among("look check watch", word) || LOOKING.split(' ').any(|s| word.starts_with(s))
    };
    let is_undone =
        |word: &str| word == "unseen" || word.strip_prefix("un").is_some_and(is_looking);
    let says_unseen = |words: &[String]| {
        let mut words =
            (words.iter().map(String::as_str)).filter(|word| !is_among(AROUND_LOOKING, word));
        let pair = [words.next(), words.next()].map(Option::unwrap_or_default);
        is_undone(pair[0]) || pair.into_iter().any(is_negation) && pair.into_iter().any(is_looking)
    };
    clause.follows(1 + usize::from(clause.follows(1, "at")), "not")
        || clause.follows(1, "no")
        || says_unseen(&clause.before)
        || says_unseen(&clause.after)
}

/// How a clock on screen or a speaker may put the time.
pub(super) fn spellings(moment: &NamedTime, reader: Reader) -> Vec<String> {
    let written = moment.written;
    let numbers = written.split(|c: char| !c.is_ascii_digit());
    let numbers = Vec::from_iter(numbers.filter_map(|digits| digits.parse::<u16>().ok()));
    let mut all = vec![written.to_owned()];
    match (written.contains(':'), &numbers[..]) {
        (true, &[hour @ 0..100, minute]) => {
            let on_dial = (hour + 11) % 12 + 1;
            all.push(format!("{hour:02}:{minute:02}"));
            all.extend(["", "am", "pm"].map(|half| format!("{hour}:{minute:02}{half}")));
            let is_afternoon = (13..24).contains(&hour);
            all.extend(is_afternoon.then(|| format!("{on_dial}:{minute:02}pm")));
            all.extend((moment.is_time_of_day).then(|| format!("{}:{minute:02}", hour + 12)));
            if reader == Reader::Speech {
                all.extend([hour, on_dial].iter().flat_map(|&hour| aloud(hour, minute)));
            }
        }
        (false, &[count]) => {
            let units = match written.contains('m') {
                true => ["minutes", "minute", "min"],
                false => ["seconds", "second", "s"],
            };
            all.extend(units.map(|unit| format!("{count} {unit}")));
        }
        _ => {}
    }
    all
}

/// The ways to say a time aloud. The matcher reads number words as digits, so these cover "ten
/// thirty" too.
fn aloud(hour: u16, minute: u16) -> Vec<String> {
    let marks = [":", ".", "h", " oh ", " minutes ", " minutes and "];
    let mut all = Vec::from(marks.map(|mark| format!("{hour}{mark}{minute}")));
    all.extend([".", ""].map(|mark| format!("{hour}{mark}{minute:02}")));
    match minute {
        0 => {
            all.extend(["o'clock", "am", "pm", "Uhr"].map(|mark| format!("{hour} {mark}")));
            all.push(format!("at {hour}"));
        }
        15 => all.push(format!("quarter past {hour}")),
        30 => all.push(format!("half past {hour}")),
        45 => all.push(format!("quarter to {}", hour % 12 + 1)),
        _ => {}
    }
    all
}

/// Digits, with any points and colons between them.
fn number_at(text: &str) -> &str {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != ':' && c != '.');
    text[..end.unwrap_or(text.len())].trim_end_matches([':', '.'])
}

/// Parses a time such as `1:30`. Gives its length in bytes, its seconds, and its smallest unit in
/// seconds.
fn clock(text: &str) -> Option<(usize, f64, f64)> {
    let number = number_at(text);
    let mut later_fields = number.split('.').next()?.split(':').skip(1);
    match number.parse() {
        Ok(Time::Seconds(seconds)) if later_fields.all(|field| field.len() == 2) => {
            Some((number.len(), seconds, 1.0))
        }
        _ => None,
    }
}

/// As [`clock`], for `90 s`, `1m30s` and `2 minutes and 5 seconds`.
fn with_units(text: &str) -> Option<(usize, f64, f64)> {
    let (mut found, mut rest) = (None, text);
    let (mut total, mut larger_unit) = (0.0, f64::INFINITY);
    while let Ok(count) = number_at(rest).parse::<f64>() {
        let named = rest[number_at(rest).len()..].trim_start_matches(' ');
        let after = named.trim_start_matches(|c: char| c.is_ascii_alphabetic());
        let name = &named[..named.len() - after.len()];
        let unit = match name {
            "h" | "hour" | "hours" => 3600.0,
            "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
            "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
            _ => break,
        };
        if unit >= larger_unit {
            break;
        }
        (total, larger_unit) = (total + count * unit, unit);
        // Alone, `5 m` is a distance and `14h` an hour of the day.
        if name != "m" && name != "h" {
            found = Some((text.len() - after.len(), total, unit));
        }
        rest = after.strip_prefix(" and").unwrap_or(after);
        rest = rest.trim_start_matches(' ');
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn seconds(text: &str) -> Vec<f64> {
        Vec::from_iter(moments_in(text).iter().map(|moment| moment.seconds))
    }

    #[test]
    fn a_moment_is_found_however_it_is_written() {
        for text in [
            "1:30",
            "It fails at 1:30.",
            "[01:30] he leaves",
            "(0:01:30.0)",
            "at 90 s",
            "at about 90 seconds, then",
            "at 1m30s",
            "at 1 minute and 30 seconds",
            "在1:30出现",
            "bei 1:30",
            "for a moment at 1:30",
            "it crashes at 1:30 each time",
            "it takes place around 1:30",
        ] {
            assert_eq!(seconds(text), [90.0], "{text}");
        }
        assert_eq!(seconds("0:10–0:20, 0:30-0:40"), [10.0, 20.0, 30.0, 40.0]);
        assert_eq!(seconds("at 16:10"), [970.0]);
    }

    #[test]
    fn a_ratio_a_length_or_an_address_is_none() {
        for text in [
            "16:9, 4:3, 2.39:1, 1:100, 16:10, a 50:50 chance",
            "a ratio of 1:20, at 1:18 scale",
            "it lasts 3:20, is 4:10 long, and ends 1:05 later",
            "Duration: 12:30",
            "it waits 90 seconds, for 5 min",
            "at 30 seconds per page, at 5 m, at 60 fps, at 1080p",
            "127.0.0.1:22, localhost:30:10, main.rs:12:34, 00:1b:44:11",
            "John 3:16",
            "at 12:23 PM, 9:05a.m. or 14:00 UTC",
        ] {
            assert_eq!(seconds(text), [0.0; 0], "{text}");
        }
    }

    #[test]
    fn only_a_time_that_is_ruled_out_or_unseen_is_denied() {
        for (text, expected) in [
            ("not 9:59", true),
            ("and not at 9:59", true),
            ("I did not look at 5:00–9:00", true),
            ("5:00 to 9:00 was not transcribed", true),
            ("from 5:00 on it is unchecked", true),
            ("Saving does not work at 9:59", false),
            ("No, at 9:59", false),
            ("I did not check why it crashes at 9:59", false),
            ("at 9:59 the box is not checked", false),
        ] {
            let found = moments_in(text);
            assert!(
                !found.is_empty() && found.iter().all(|m| m.is_denied == expected),
                "{text}"
            );
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        #[test]
        fn any_text_gives_moments_that_are_in_it(text in "(at |[0-9]{1,2}|[:. sm–語]){0,12}") {
            for moment in moments_in(&text) {
                prop_assert_eq!(&text[moment.place], moment.written);
                prop_assert!(moment.seconds >= 0.0);
            }
        }
    }
}

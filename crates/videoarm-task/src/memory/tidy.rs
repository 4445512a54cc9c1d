//! Brings a hand-written memory into the one shape that the rest of the code reads. What cannot
//! be understood is kept as it is, with a warning.

use serde_json::{Value, json};
use videoarm_core::media::time::Time;
use videoarm_core::text::shorten;

use super::entry::{self, EARLIER_QUESTIONS, Kind, Object, RETRACTED};
use crate::format::FORMAT_VERSION;
use crate::ids::{id_number, numbered_id};

const MAX_WARNINGS: usize = 5;

pub(crate) struct Misshapen {
    pub(crate) key: &'static str,
    pub(crate) problem: String,
}

pub(crate) fn tidy(memory: &mut Object, warn: &mut dyn FnMut(String)) -> Result<(), Misshapen> {
    check_subject(memory)?;
    add_missing_keys(memory);
    let mut warnings = 0;
    let mut warn = |warning| {
        warnings += 1;
        if warnings <= MAX_WARNINGS {
            warn(warning);
        }
    };
    tidy_numbers(memory, &mut warn);
    if let Some(metadata) = memory["metadata"].as_object_mut() {
        tidy_numbers(metadata, &mut warn);
    }
    for kind in Kind::ALL {
        for entry in as_entries(&mut memory[kind.list()], kind.list(), kind.text_key())? {
            tidy_numbers(entry, &mut warn);
            if let Some(segments) = entry.get_mut("segments") {
                for segment in as_entries(segments, "segments", "text")? {
                    tidy_numbers(segment, &mut warn);
                }
            }
        }
    }
    if let Some(retracted) = memory.get_mut(RETRACTED) {
        as_entries(retracted, RETRACTED, "text")?;
    }
    if let Some(earlier) = memory.get_mut(EARLIER_QUESTIONS) {
        for question in as_entries(earlier, EARLIER_QUESTIONS, "question")? {
            tidy_numbers(question, &mut warn);
        }
    }
    give_ids(memory);
    Ok(())
}

/// Checks `video_path` and `question`. That also keeps the tools from writing into a JSON file that
/// is no memory file.
fn check_subject(memory: &Object) -> Result<(), Misshapen> {
    let subject = ["video_path", "question"];
    let mut known = subject.into_iter().chain(Kind::ALL.map(Kind::list));
    if !memory.is_empty() && !known.any(|key| memory.contains_key(key)) {
        return Err(Misshapen {
            key: "video_path",
            problem: "it has neither video_path nor question, so it is no memory file".to_owned(),
        });
    }
    let is_text = |value: &Value| value.is_string() || value.is_null();
    let is_misshapen = |key: &&str| !memory.get(*key).is_none_or(is_text);
    match subject.into_iter().find(is_misshapen) {
        None => Ok(()),
        Some(key) => Err(Misshapen {
            key,
            problem: format!("{key} must be text in quotes"),
        }),
    }
}

pub(crate) fn add_missing_keys(memory: &mut Object) {
    let defaults = [
        ("video_path", json!("")),
        ("question", json!("")),
        ("options", json!([])),
        ("metadata", json!({})),
        (Kind::Scene.list(), json!([])),
        (Kind::Audio.list(), json!([])),
        (Kind::Analysis.list(), json!([])),
        (Kind::Note.list(), json!([])),
        ("current_answer", Value::Null),
        ("confidence", Value::Null),
        ("iterations_used", json!(0)),
        ("format_version", json!(FORMAT_VERSION)),
    ];
    for (key, default) in defaults {
        let value = memory.entry(key).or_insert(Value::Null);
        if value.is_null() {
            *value = default;
        }
    }
}

/// Makes `value` a list of objects. A bare string becomes an entry with that text.
fn as_entries<'a>(
    value: &'a mut Value,
    key: &'static str,
    text_key: &str,
) -> Result<Vec<&'a mut Object>, Misshapen> {
    let items = match value.take() {
        Value::Array(items) => items,
        single => vec![single],
    };
    let mut entries = Vec::new();
    for item in items {
        match item {
            Value::Object(ref fields) if !fields.is_empty() => entries.push(item),
            Value::String(text) if !text.trim().is_empty() => entries.push(json!({text_key: text})),
            Value::Null | Value::Object(_) | Value::String(_) => {}
            other => {
                let problem = format!("{key} must be a list of objects, but holds {other}");
                return Err(Misshapen { key, problem });
            }
        }
    }
    *value = entries.into();
    let entries = value.as_array_mut().into_iter().flatten();
    Ok(entries.filter_map(Value::as_object_mut).collect())
}

/// Normalises the keys that hold numbers, at the top, in `metadata`, in an entry or in a segment.
fn tidy_numbers(object: &mut Object, warn: &mut impl FnMut(String)) {
    for (key, value) in object {
        let (tidied, expected) = match key.as_str() {
            "confidence" => (confidence(value), "a number from 0 to 1"),
            "frame_interval" => (frame_interval(value), "two frame numbers"),
            "start_time" | "end_time" | "duration" => (seconds(value), "a time"),
            "fps" => (rate(value), "a number"),
            "format_version" | "max_iterations" | "iterations_used" | "iteration"
            | "total_frames" => (count(value), "a whole number"),
            _ => continue,
        };
        match (tidied, entry::as_text(value)) {
            (Some(tidied), _) => *value = tidied,
            (None, Some(text)) if text != "[]" => warn(format!(
                "{key} in the memory file is not {expected}, so {:?} is ignored",
                shorten(&text, 40)
            )),
            (None, _) => {}
        }
    }
}

/// A number, also one in quotes, where `0,9` has a decimal comma. `1,500` could mean two things.
pub(crate) fn number(value: &Value) -> Option<f64> {
    let Some(text) = value.as_str().map(str::trim) else {
        return value.as_f64();
    };
    let number = match text.split_once(',') {
        Some((whole, part)) if part.len() != 3 || whole == "0" => format!("{whole}.{part}").parse(),
        _ => text.parse(),
    };
    number.ok().filter(|number: &f64| number.is_finite())
}

fn count(value: &Value) -> Option<Value> {
    let is_count = |number: &f64| number.fract() == 0.0 && (0.0..1e15).contains(number);
    number(value).filter(is_count).map(|n| (n as u64).into())
}

/// Keeps the spelling of what is a number already.
fn as_written(value: &Value, number: f64) -> Value {
    match value.is_number() {
        true => value.clone(),
        false => number.into(),
    }
}

/// From 0 to 1, or a percentage with its sign.
pub(crate) fn confidence(value: &Value) -> Option<Value> {
    let share = match value.as_str().and_then(|t| t.trim().strip_suffix('%')) {
        Some(percent) => number(&percent.into())? / 100.0,
        None => number(value)?,
    };
    entry::as_confidence(&share.into()).map(|share| as_written(value, share))
}

/// A number, or a fraction as ffprobe prints it: `30000/1001`.
fn rate(value: &Value) -> Option<Value> {
    let rate = match value.as_str().and_then(|text| text.split_once('/')) {
        Some((frames, seconds)) => number(&frames.into())? / number(&seconds.into())?,
        None => number(value)?,
    };
    rate.is_finite().then(|| as_written(value, rate))
}

fn seconds(value: &Value) -> Option<Value> {
    let seconds = number(value).or_else(|| match value.as_str()?.parse().ok()? {
        Time::Seconds(seconds) => Some(seconds),
        Time::End => None,
    });
    seconds.map(|seconds| as_written(value, seconds))
}

/// `[0, 10]`, also with quotes around either number or around the whole: `"0-10"`, `"0,10"`.
pub(crate) fn frame_interval(value: &Value) -> Option<Value> {
    let ends: Vec<Value> = match value {
        Value::Array(ends) => ends.iter().map(count).collect::<Option<_>>()?,
        Value::String(text) => (text.trim().trim_matches(['[', ']']).split([',', '-']))
            .map(|end| count(&end.into()))
            .collect::<Option<_>>()?,
        _ => return None,
    };
    (ends.len() == 2).then(|| ends.into())
}

/// Every id in use. That of a retracted entry is not given out again.
pub(crate) fn ids(memory: &Object) -> impl Iterator<Item = &str> {
    let keys = Kind::ALL.map(Kind::list).into_iter().chain([RETRACTED]);
    let lists = keys.filter_map(|key| memory.get(key)?.as_array());
    lists.flatten().filter_map(|entry| entry["id"].as_str())
}

fn give_ids(memory: &mut Object) {
    for kind in Kind::ALL {
        let prefix = kind.id_prefix();
        let numbers = ids(memory).filter_map(|id| id_number(prefix, id));
        let mut last = numbers.max().unwrap_or(0);
        for entry in memory[kind.list()].as_array_mut().into_iter().flatten() {
            if entry::as_text(&entry["id"]).is_none() {
                last += 1;
                entry["id"] = numbered_id(prefix, last).into();
            }
        }
    }
}

//! SRT and WebVTT, which share their form and are often mixed up.
//!
//! Only the lines with times can be relied on: numbers and blank lines may be missing or doubled.
//! So a cue is whatever lies between two of them, less the next cue's label.

use itertools::Itertools;

use super::cue::{Cue, MAX_CUE_BYTES, Subtitles, seconds, starts_with_any_case};
use super::{markup, rolling};
use crate::speech::language;

pub(crate) fn parse(text: &str) -> Option<Subtitles> {
    let is_vtt = starts_with_any_case(text, "WEBVTT");
    let lines: Vec<_> = without_cut_markup(text).lines().collect();
    let starts = Vec::from_iter(lines.iter().positions(|line| is_timing(line)));
    if starts.is_empty() && !is_vtt {
        return None;
    }
    let header = &lines[..starts.first().map_or(lines.len(), |&first| first)];
    let first_label = header.iter().rfind(|line| !is_blank(line));
    let mut number = first_label.and_then(|line| as_number(line));
    let (mut cues, mut subtitles) = (Vec::new(), Subtitles::default());
    for (index, &at) in starts.iter().enumerate() {
        let next = starts.get(index + 1);
        let mut body = &lines[at + 1..next.map_or(lines.len(), |&next| next)];
        (body, number) = without_label(body, number, is_vtt, next.is_some());
        let length: usize = body.iter().map(|line| line.len()).sum();
        match times(lines[at]) {
            _ if length > MAX_CUE_BYTES => subtitles.has_huge_cue = true,
            Some((start, end)) => {
                let lines = payload(body, is_vtt);
                cues.push(Cue { start, end, lines });
            }
            None => subtitles.unreadable += 1,
        }
    }
    subtitles.language = header.iter().find_map(|line| stated_language(line));
    subtitles.machine_made = rolling::unroll(&mut cues);
    subtitles.segments = cues.iter().flat_map(markup::segments).collect();
    markup::lift_speakers(&mut subtitles.segments);
    Some(subtitles)
}

/// A file that was cut off may end in half a line of times or half a tag, neither of which is
/// speech.
fn without_cut_markup(text: &str) -> &str {
    let (before, last) = text.split_at(text.rfind('\n').map_or(0, |at| at + 1));
    let is_part_of_times = |text: &str| text.bytes().all(|c| b"0123456789:.,-> ".contains(&c));
    let line_before = before.lines().next_back().unwrap_or_default();
    let follows_label = line_before.is_empty() || as_number(line_before).is_some();
    if follows_label
        && is_part_of_times(last)
        && (last.starts_with('0') || last.contains(':'))
        && times(last).is_none()
    {
        return before;
    }
    match last.rsplit_once('<') {
        Some((words, tag))
            if !tag.contains(['>', ' ']) && (is_part_of_times(tag) || "/c".contains(tag)) =>
        {
            &text[..before.len() + words.len()]
        }
        _ => text,
    }
}

fn stated_language(line: &str) -> Option<String> {
    let (name, value) = line.split_once(':')?;
    let is_language = ["language", "lang"].contains(&name.to_ascii_lowercase().as_str());
    language::code(value).filter(|_| is_language)
}

fn split_at_arrow(line: &str) -> Option<(&str, &str)> {
    // Word processors turn the arrow into a dash or a sign of its own.
    let (start, end) = line.split_once(['>', '→'])?;
    let bare = start.trim_end().trim_end_matches(['-', '–', '—', ' ']);
    let has_shaft = bare.len() < start.trim_end().len() || line[start.len()..].starts_with('→');
    has_shaft.then_some((bare.trim(), end.trim()))
}

/// True also of a line with one damaged time, but not of text such as `10:30 -> 11:00`.
fn is_timing(line: &str) -> bool {
    let is_exact_time = |text: &str| text.contains(['.', ',']) && seconds(text).is_some();
    let is_damaged = line.split_once("-->").is_some_and(|(start, rest)| {
        is_exact_time(start) || rest.split_whitespace().next().is_some_and(is_exact_time)
    });
    let is_unlike_text = line.contains("-->") || line.matches(':').count() > 2;
    is_damaged || (is_unlike_text && times(line).is_some())
}

fn times(line: &str) -> Option<(f64, f64)> {
    let (start, rest) = split_at_arrow(line)?;
    // The cue's number may share the line, and its settings follow.
    let start = seconds(start).or_else(|| seconds(start.split_once(char::is_whitespace)?.1))?;
    let end = seconds(rest).or_else(|| seconds(rest.split_whitespace().next()?))?;
    Some((start, end))
}

/// Takes the next cue's label off the end of a body, and gives its number if it is one.
fn without_label<'a, 'b>(
    body: &'a [&'b str],
    own_number: Option<u64>,
    is_vtt: bool,
    has_next: bool,
) -> (&'a [&'b str], Option<u64>) {
    let Some(last) = body.iter().rposition(|line| !is_blank(line)) else {
        return (body, None);
    };
    let number = as_number(body[last]);
    // Rolling captions open with a line of one space, which sets nothing apart.
    let is_set_apart = last > 0 && is_blank(body[last - 1]) && (last > 1 || body[0].is_empty());
    let is_next_in_count =
        number.is_some() && number == own_number.and_then(|own| own.checked_add(1));
    let is_label = match has_next && last + 1 == body.len() {
        true => is_next_in_count || (is_set_apart && (is_vtt || number.is_some())),
        // A file with a blank after every line, or one cut off after a number.
        false => is_next_in_count && is_set_apart,
    };
    match is_label {
        true => (&body[..last], number),
        false => (body, None),
    }
}

/// SRT text may go on after a blank line. In WebVTT, comments and styles lie between the cues.
fn payload<'a>(body: &[&'a str], is_vtt: bool) -> Vec<&'a str> {
    let opens_other_block = |at: usize| {
        let word = body[at].split_whitespace().next().unwrap_or_default();
        at > 0 && is_blank(body[at - 1]) && ["NOTE", "STYLE", "REGION", "WEBVTT"].contains(&word)
    };
    let end = (0..body.len()).find(|&at| is_vtt && opens_other_block(at));
    let lines = body[..end.unwrap_or(body.len())].iter();
    lines.copied().filter(|line| !line.is_empty()).collect()
}

fn is_blank(line: &str) -> bool {
    line.trim().is_empty()
}

fn as_number(line: &str) -> Option<u64> {
    line.trim().parse().ok()
}

//! What was measured: the steps to reproduce, motion, sound, and how two recordings differ.

use itertools::Itertools;
use maud::{Markup, html};

use super::page::Page;
use crate::ledger::{Evidence, Line, Tool};

/// A ticket has no room for every scroll of a long recording.
const MAX_LINES: usize = 40;
/// Lines are told apart by this much, since a look shortens a long one.
const TELLING_CHARS: usize = 200;

/// The lines of one kind about one video, each once however often the command ran.
pub(super) struct Listing<'a> {
    pub(super) title: &'static str,
    pub(super) video: &'a str,
    pub(super) is_numbered: bool,
    pub(super) lines: Vec<&'a Line>,
    pub(super) omitted: usize,
}

pub(super) fn listings<'a>(page: &'a Page) -> Vec<Listing<'a>> {
    let titles = [
        (Tool::Steps, "Steps to reproduce"),
        (Tool::Motion, "Motion"),
        (Tool::Sound, "Sound"),
        (Tool::Compare, "Before and after"),
    ];
    let of_tool = |(tool, title): (Tool, &'static str)| {
        let is_numbered = tool == Tool::Steps;
        let of_row = move |row: &'a Evidence| {
            let is_listed = move |line: &&Line| row.tool == tool || is_numbered && line.step;
            (row.text.iter().filter(is_listed)).map(|line| (row.video.as_str(), line))
        };
        let all = page.task.evidence.iter().flat_map(of_row).collect_vec();
        let videos = all.iter().map(|&(video, _)| video).unique().collect_vec();
        videos.into_iter().map(move |video| {
            let lines = all.iter().filter(|one| one.0 == video).map(|one| one.1);
            let key = |line: &&Line| {
                let opening = String::from_iter(line.text.chars().take(TELLING_CHARS));
                (line.start_time.to_bits(), opening)
            };
            let mut lines = (lines.unique_by(key))
                .sorted_by(|a, b| a.start_time.total_cmp(&b.start_time))
                .collect_vec();
            let omitted = lines.split_off(lines.len().min(MAX_LINES)).len();
            Listing {
                title,
                video,
                is_numbered,
                lines,
                omitted,
            }
        })
    };
    titles.into_iter().flat_map(of_tool).collect()
}

pub(super) fn section(page: &Page) -> Markup {
    html! {
        @for listings in listings(page).chunk_by(|a, b| a.title == b.title) {
            section {
                h2 { (listings[0].title) }
                @for listing in listings { div.card {
                    @if page.has_several_videos() {
                        p.meta dir="auto" { (page.video_name(listing.video)) }
                    }
                    dl.lines tabindex="0" {
                        @for (number, line) in (1..).zip(&listing.lines) {
                            dt { (page.moment(listing.video, line.start_time)) }
                            dd dir="auto" {
                                @if listing.is_numbered { (number) ". " }
                                (page.text(&line.text))
                            }
                        }
                    }
                    @if listing.omitted > 0 { p.meta { "Left out: " (listing.omitted) " later ones." } }
                } }
            }
        }
    }
}

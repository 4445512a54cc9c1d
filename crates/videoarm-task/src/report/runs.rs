//! The record of what the tools ran, each run folded away until it is opened.

use maud::{Markup, html};

use super::gallery::Gallery;
use super::images::figures;
use super::page::Page;
use super::text::counted;
use crate::ledger::Evidence;

/// Evidence that nothing cites is listed from the newest back, up to this many rows.
const LISTED_UNCITED_RUNS: usize = 300;

pub(super) fn section(page: &Page, gallery: &mut Gallery) -> Markup {
    let (all, cited) = (&page.task.evidence, page.task.memory.cited_evidence());
    let first_recent = all.len().saturating_sub(LISTED_UNCITED_RUNS);
    let listed = (all.iter().enumerate())
        .filter(|(nth, row)| *nth >= first_recent || cited.contains(&row.id));
    let listed: Vec<_> = listed.map(|(_, row)| row).collect();
    let left_out = all.len() - listed.len();
    html! {
        @if !all.is_empty() {
            section #runs {
                h2 { "What the tools ran" }
                div.card.runs {
                    @for row in listed { (run(page, row, gallery)) }
                    @if left_out > 0 {
                        p.meta {
                            "Left out: " (counted(left_out, "earlier run")) " that nothing cites."
                        }
                    }
                }
            }
        }
    }
}

fn run(page: &Page, row: &Evidence, gallery: &mut Gallery) -> Markup {
    html! {
        details {
            summary {
                span.id { (page.text(&row.id)) }
                b { (row.tool.label()) }
                span dir="auto" { (page.text(&row.digest)) }
            }
            // A link to an element inside <details> opens it.
            pre id=(page.text(&row.id)) { (page.command(&row.cmd)) }
            @if !gallery.has_shown_all_of(row) {
                (figures(page, gallery, &[], &[row]))
            } @else if let Some(range) = row.range() {
                p.meta {
                    span { "Covers " (page.stretch(&row.video, [range.start_time, range.end_time])) }
                    @if !row.images.is_empty() { span { "Its images are shown above." } }
                }
            }
            @if !row.text.is_empty() {
                dl.lines tabindex="0" {
                    @for line in &row.text {
                        @let class = if line.spoken { "spoken" } else { "written" };
                        dt { (page.stretch(&row.video, [line.start_time; 2])) }
                        dd class=(class) dir="auto" { (page.text(&line.text)) }
                    }
                }
            }
        }
    }
}

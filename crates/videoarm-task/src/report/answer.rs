//! The top of the page: the question, and the answer with the verdict on its evidence.

use maud::{Markup, html};
use videoarm_core::media::time::whole_clock;

use super::gallery::Gallery;
use super::images::figures;
use super::page::Page;
use super::text::{confidence, resting_on, standing};
use crate::citations::{Citations, Verdict, is_chosen};

/// A longer question is set in smaller type.
const MAX_SHORT_QUESTION_CHARS: usize = 160;

pub(super) fn header(page: &Page, question: &str) -> Markup {
    let (own, memory) = (&page.timelines[0], &page.task.memory);
    let (answer, options) = (memory.answer().unwrap_or_default(), memory.options());
    let is_long = question.chars().count() > MAX_SHORT_QUESTION_CHARS;
    html! {
        header {
            p.meta {
                span { (page.video_name(&own.video)) }
                @if let Some(seconds) = own.duration { span { (whole_clock(seconds)) } }
            }
            h1 class=(if is_long { "long" } else { "short" }) dir="auto" { (page.text(question)) }
            @if !options.is_empty() {
                ul.options {
                    @for option in options {
                        @let class = if is_chosen(&option, &answer) { "chosen" } else { "other" };
                        li class=(class) dir="auto" { (page.text(option)) }
                    }
                }
            }
        }
    }
}

pub(super) fn section(page: &Page, citations: &mut Citations, gallery: &mut Gallery) -> Markup {
    let memory = &page.task.memory;
    let Some(answer) = memory.answer() else {
        return html! {
            section #answer .card.unchecked { h2 { "Answer" } p.answer { "Not answered yet" } }
        };
    };
    let verdict = citations.verdict();
    let class = class_of(&verdict);
    let (summary, meaning) = standing(&verdict);
    // The others stand beside their findings.
    let mut rows = page.task.rows_of(&memory.answer_evidence());
    rows.retain(|row| {
        !row.images.is_empty()
            && !page
                .findings
                .iter()
                .any(|finding| finding.cites.contains(&row.id))
    });
    let frames = Vec::from_iter(&page.frames_of_answer);
    html! {
        section #answer .card.(class) {
            h2 { "Answer" }
            p.answer dir="auto" { (page.with_linked_times(&answer)) }
            p.basis {
                span.badge.(class) { (summary) }
                span { (memory.confidence().map(confidence).unwrap_or_default()) }
                (page.cited(&memory.answer_evidence()))
                span { (resting_on(&verdict).unwrap_or_default()) }
            }
            p.meta { (meaning) }
            (remarks(page, &verdict))
            @if !frames.is_empty() || !rows.is_empty() { (figures(page, gallery, &frames, &rows)) }
        }
    }
}

/// The style of a verdict's badge.
pub(super) fn class_of(verdict: &Verdict) -> &'static str {
    match (verdict.problems.is_empty(), verdict.unconfirmed.is_empty()) {
        (true, true) => "holds",
        (true, false) => "unchecked",
        (false, _) => "fails",
    }
}

/// A verdict's problems, what is unconfirmed, and its warnings.
pub(super) fn remarks(page: &Page, verdict: &Verdict) -> Markup {
    html! {
        (page.faults("problems", &verdict.problems))
        @if !verdict.unconfirmed.is_empty() {
            ul.problems.unconfirmed {
                @for one in &verdict.unconfirmed {
                    li { "Unconfirmed: " (page.text(&one.explanation)) }
                }
            }
        }
        (page.faults("problems unconfirmed", &verdict.warnings))
    }
}

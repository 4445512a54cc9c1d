//! The top of the page: each question, and its answer with the verdict on its evidence.

use maud::{Markup, html};
use videoarm_core::media::time::whole_clock;

use super::gallery::Gallery;
use super::images::figures;
use super::page::Page;
use super::text::{confidence, resting_on, standing};
use crate::citations::{Verdict, is_chosen};
use crate::memory::Memory;

/// A longer question is set in smaller type.
const MAX_SHORT_QUESTION_CHARS: usize = 160;

pub(super) fn header(page: &Page) -> Markup {
    let question = page.question();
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

pub(super) fn section(page: &Page, gallery: &mut Gallery) -> Markup {
    let memory = &page.task.memory;
    let Some(answer) = memory.answer() else {
        return html! {
            section #answer .card.unchecked { h2 { "Answer" } p.answer { "Not answered yet" } }
        };
    };
    let verdict = &page.verdict;
    let [class, _, meaning] = standing(verdict);
    // Images that a finding cites stand beside that finding.
    let is_shown_later = |id| page.findings.iter().any(|one| one.cites.contains(id));
    let mut rows = page.task.answer_rows();
    rows.retain(|row| !row.images.is_empty() && !is_shown_later(&row.id));
    let frames = Vec::from_iter(&page.frames_of_answer);
    html! {
        section #answer .card.(class) {
            h2 { "Answer" }
            p.answer dir="auto" { (page.with_linked_times(&answer)) }
            p.basis { (basis(page, memory, verdict)) span { (resting_on(verdict).unwrap_or_default()) } }
            p.meta { (meaning) }
            (remarks(page, verdict))
            @if !frames.is_empty() || !rows.is_empty() { (figures(page, gallery, &frames, &rows)) }
        }
    }
}

/// The questions that were asked before the current one.
pub(super) fn earlier(page: &Page) -> Markup {
    html! {
        @if !page.earlier_questions.is_empty() {
            section #earlier {
                h2 { "Earlier questions" }
                @for earlier in &page.earlier_questions {
                    @let (memory, verdict) = (&earlier.memory, &earlier.verdict);
                    div.card {
                        @if page.has_several_videos() { p.meta { (page.video_name(&earlier.video)) } }
                        p.asked dir="auto" { (page.text(memory.question())) }
                        @for option in memory.options() { p.asked dir="auto" { (page.text(option)) } }
                        @if let Some(answer) = memory.answer() {
                            p.said dir="auto" { (page.text(answer)) }
                            p.basis { (basis(page, memory, verdict)) }
                            (remarks(page, verdict))
                        } @else {
                            p.said { "Not answered" }
                        }
                    }
                }
            }
        }
    }
}

/// An answer's verdict, its confidence, and what it cites.
fn basis(page: &Page, memory: &Memory, verdict: &Verdict) -> Markup {
    let [class, summary, _] = standing(verdict);
    html! {
        span.badge.(class) { (summary) }
        span { (memory.confidence().map(confidence).unwrap_or_default()) }
        (page.cited(&memory.answer_evidence()))
    }
}

/// A verdict's problems, what is unconfirmed, and its warnings.
fn remarks(page: &Page, verdict: &Verdict) -> Markup {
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

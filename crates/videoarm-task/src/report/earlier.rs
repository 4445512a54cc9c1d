//! The questions that were asked before the current one, each with its answer and the verdict on it.

use maud::{Markup, html};

use super::answer::{class_of, remarks};
use super::page::Page;
use super::text::{confidence, standing};

pub(super) fn section(page: &Page) -> Markup {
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
                            @let class = class_of(verdict);
                            p.said dir="auto" { (page.text(answer)) }
                            p.basis {
                                span.badge.(class) { (standing(verdict).0) }
                                span { (memory.confidence().map(confidence).unwrap_or_default()) }
                                (page.cited(&memory.answer_evidence()))
                            }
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

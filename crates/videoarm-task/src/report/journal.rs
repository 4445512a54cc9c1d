//! The agent's notes, and the findings that it took back.

use maud::{Markup, html};

use super::page::Page;
use crate::memory::{Entry, Kind};

pub(super) fn section(page: &Page) -> Markup {
    let memory = &page.task.memory;
    let notes: Vec<_> = memory.entries(Kind::Note).collect();
    let retracted = (memory.retracted().iter()).filter_map(|entry| entry.as_object());
    // A retracted entry no longer says what kind it was.
    let text_of = |fields| {
        let texts = Kind::ALL.map(|kind| Entry { kind, fields }.text_at(kind.text_key()));
        texts.into_iter().flatten().next().unwrap_or_default()
    };
    let retracted: Vec<_> = retracted.map(text_of).collect();
    html! {
        @if !notes.is_empty() || !retracted.is_empty() {
            section #journal {
                h2 { "Journal" }
                ol.card.journal {
                    @for note in notes {
                        @let name = note.note_type().name();
                        li {
                            span.badge.(name) { (name) }
                            div {
                                p.said dir="auto" { (page.text(note.text())) }
                                p.meta { (page.cited(&note.evidence())) (page.tags(note)) }
                            }
                        }
                    }
                    @for text in retracted {
                        li { span.badge { "retracted" } del.said dir="auto" { (page.text(text)) } }
                    }
                }
            }
        }
    }
}

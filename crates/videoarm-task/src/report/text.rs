//! Text for the page. maud escapes whatever it is given; what comes from a user or a video must
//! also lose its credentials and control characters.

use maud::{Markup, Render, html};
use videoarm_core::text::{printable, redact_urls};

use crate::citations::Problem;
use crate::memory::Entry;

/// Text that is not our own, for an element or an attribute.
pub(super) struct Text<T>(pub T);

impl<T: AsRef<str>> Render for Text<T> {
    fn render_to(&self, page: &mut String) {
        printable(&redact_urls(&self.0.as_ref().replace("\r\n", "\n"))).render_to(page);
    }
}

/// "1 frame", "2 frames".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn confidence(share: f64) -> String {
    format!("Confidence {:.0}%", share * 100.0)
}

pub(super) fn tags(entry: Entry) -> Markup {
    html! { @for tag in entry.tags() { span.tag { (Text(tag)) } } }
}

pub(super) fn problem_list(problems: &[Problem]) -> Markup {
    html! {
        @if !problems.is_empty() {
            ul.problems { @for problem in problems { li { (Text(&problem.fault)) } } }
        }
    }
}

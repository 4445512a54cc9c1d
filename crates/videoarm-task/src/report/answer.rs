//! The top of the page: the question, and the answer with the verdict on its evidence.

use maud::{Markup, html};
use videoarm_core::media::time::whole_clock;

use super::page::Page;
use super::text::{Text, confidence, problem_list};
use crate::citations::Citations;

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
            h1 class=(if is_long { "long" } else { "short" }) dir="auto" { (Text(question)) }
            @if !options.is_empty() {
                ul.options {
                    @for option in options {
                        @let class = if is_chosen(&option, &answer) { "chosen" } else { "other" };
                        li class=(class) dir="auto" { (Text(option)) }
                    }
                }
            }
        }
    }
}

pub(super) fn section(page: &Page, citations: &mut Citations) -> Markup {
    let memory = &page.task.memory;
    let Some(answer) = memory.answer() else {
        return html! {
            section #answer .card.unchecked { h2 { "Answer" } p.answer { "Not answered yet" } }
        };
    };
    let problems = citations.problems_of_answer();
    let (class, verdict, meaning) = match problems.is_empty() {
        true => (
            "holds",
            "Evidence holds",
            "The cited runs are in the ledger, their images are unchanged and were acknowledged, \
             and the quotes from them are in the transcript. That does not prove the answer right.",
        ),
        false => (
            "fails",
            "Evidence does not hold",
            "The answer may be right, but it cannot be checked:",
        ),
    };
    html! {
        section #answer .card.(class) {
            h2 { "Answer" }
            p.answer dir="auto" { (page.with_linked_times(&answer)) }
            p.basis {
                span.badge.(class) { (verdict) }
                span { (memory.confidence().map(confidence).unwrap_or_default()) }
                (page.cited(&memory.answer_evidence()))
            }
            p.meta { (meaning) }
            (problem_list(&problems))
        }
    }
}

/// The answer is the option, its text, or its letter alone or followed by punctuation.
fn is_chosen(option: &str, answer: &str) -> bool {
    fn split(text: &str) -> (&str, &str) {
        let text = text.trim().trim_start_matches('(');
        let (letter, rest) = text.split_once(['.', ')', ':']).unwrap_or((text, ""));
        (letter, rest.trim())
    }
    let ((letter, text), answer) = (split(option), answer.trim());
    let is_letter = letter.len() == 1 && letter.bytes().all(|b| b.is_ascii_alphabetic());
    let by_letter = is_letter && (letter == split(answer).0 || text == answer);
    !answer.is_empty() && (by_letter || option.trim() == answer)
}

#[cfg(test)]
mod tests {
    use super::is_chosen;

    #[test]
    fn only_a_clear_choice_is_marked() {
        for answer in ["A", "A. 80", "(A)", "A: the log says so", "80"] {
            assert!(is_chosen("A. 80", answer), "{answer}");
        }
        for answer in ["B", "A man says 8080", "8080", ""] {
            assert!(!is_chosen("A. 80", answer), "{answer}");
        }
        assert!(!is_chosen("1.5 m", "1.8 m"));
    }
}

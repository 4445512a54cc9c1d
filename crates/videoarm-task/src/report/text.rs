//! The words that both kinds of report use.

use crate::citations::Verdict;
use crate::memory::{Entry, Kind};

/// "1 frame", "2 frames".
pub(super) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

pub(super) fn confidence(share: f64) -> String {
    format!("Confidence {:.0}%", share * 100.0)
}

pub(super) fn kind_of(entry: Entry) -> &'static str {
    match entry.kind {
        Kind::Audio => "Quote",
        Kind::Analysis => "Analysis",
        Kind::Scene | Kind::Note => "Scene",
    }
}

/// The verdict in a few words, and what it means.
pub(super) fn standing(verdict: &Verdict) -> (&'static str, &'static str) {
    match verdict.problems.is_empty() {
        true => (
            "Evidence holds",
            "The cited runs are in the ledger, their images are unchanged and were acknowledged, \
             and no quotation or time was shown false. That does not prove the answer right.",
        ),
        false => (
            "Evidence does not hold",
            "The answer may be right, but it cannot be checked:",
        ),
    }
}

pub(super) fn resting_on(verdict: &Verdict) -> Option<String> {
    let labels = Vec::from_iter(verdict.rests_on.iter().map(|holding| holding.label()));
    (!labels.is_empty()).then(|| format!("Rests on {}", labels.join(", ")))
}

pub(super) fn footer() -> String {
    format!(
        "Made by VideoARM {} on {}. The tools recorded what was extracted and transcribed. \
         Findings, acknowledgements and the answer are the agent's own word.",
        env!("CARGO_PKG_VERSION"),
        jiff::Timestamp::now().strftime("%Y-%m-%d at %H:%M UTC")
    )
}

/// The answer is the option, its text, or its letter alone or followed by punctuation.
pub(super) fn is_chosen(option: &str, answer: &str) -> bool {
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

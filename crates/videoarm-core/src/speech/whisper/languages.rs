//! Decides what language a window is transcribed in.
//!
//! Told one language, Whisper translates or drops whatever is said in another. Its probabilities
//! give a mixture away: each language gets about its share of the speech. Such a window is cut at
//! a pause, and each side is judged again. This misses a foreign word or two, a switch with no
//! pause, and a switch between close relatives.

use itertools::Itertools;
use serde::{Deserialize, Serialize};
use videoarm_whisper::{Detection, Hypothesis};

use crate::speech::words::Likelihood;

const SURE_OF_LANGUAGE: f32 = 0.9;
/// A second language counts as spoken where its probability times the window's length reaches this.
const MIN_OTHER_LANGUAGE_SECONDS: f64 = 0.8;
/// In a mixture the three likeliest have this much probability together. Music spreads it over
/// dozens.
const MIN_SHARE_OF_LIKELIEST: f32 = 0.9;
/// A window's own guess is kept only if it is this much likelier than the language around it.
const MIN_ODDS_AGAINST_CONTEXT: f32 = 10.0;
/// Of English with a strong accent, the model gives most to the speaker's own language, and at
/// least this much to English: in most passages, and in any. True speech in that language leaves
/// it nothing.
const USUAL_SHARE_UNDER_AN_ACCENT: f32 = 0.05;
const MIN_SHARE_UNDER_AN_ACCENT: f32 = 0.01;
/// The model divides its probability within each of these even where only one is spoken.
const CLOSE_RELATIVES: [&[&str]; 9] = [
    &["no", "nn", "da", "sv"],
    &["hi", "ur", "mr", "ne", "pa", "sa"],
    &["hr", "bs", "sr", "sl", "mk"],
    &["id", "ms", "jw", "su"],
    &["es", "gl", "ca"],
    &["cs", "sk"],
    &["nl", "af"],
    &["zh", "yue"],
    &["th", "lo"],
];

/// The language of a whole recording.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Usual {
    pub(crate) code: String,
    /// For English, the language that the model takes it for.
    pub(crate) accent: Option<String>,
}

pub(crate) fn may_be_accented_english(detection: &Detection) -> bool {
    leaves_english(detection, MIN_SHARE_UNDER_AN_ACCENT)
}

/// Told to write the language of an English speaker's accent, the model loops, or writes English
/// all the same.
pub(crate) fn betrays_english(detection: &Detection, hypothesis: &Hypothesis) -> bool {
    let text = hypothesis
        .phrases
        .iter()
        .map(|phrase| &phrase.text)
        .join(" ");
    let is_english =
        |found: whatlang::Info| found.is_reliable() && found.lang() == whatlang::Lang::Eng;
    may_be_accented_english(detection)
        && (hypothesis.looped || whatlang::detect(&text).is_some_and(is_english))
}

fn leaves_english(detection: &Detection, least: f32) -> bool {
    let english = detection.languages.iter().find(|one| one.0 == "en");
    english.is_some_and(|one| (least..SURE_OF_LANGUAGE).contains(&one.1))
}

/// Judges several passages of a recording.
pub(crate) fn usual(passages: &[Detection]) -> Option<Usual> {
    let votes = passages
        .iter()
        .flat_map(|one| one.languages.iter().copied());
    let totals = votes.into_grouping_map().sum().into_iter();
    let (leader, total) = totals.max_by(|a, b| a.1.total_cmp(&b.1).then(a.0.cmp(b.0)))?;
    let ambiguous = passages
        .iter()
        .filter(|one| leaves_english(one, USUAL_SHARE_UNDER_AN_ACCENT));
    let ambiguous = ambiguous.count();
    let (code, accent) = match ambiguous > 1 && ambiguous * 2 > passages.len() {
        true => ("en", (leader != "en").then(|| leader.to_owned())),
        false if total * 2.0 > passages.len() as f32 => (leader, None),
        false => return None,
    };
    let code = code.to_owned();
    Some(Usual { code, accent })
}

/// Whether the model can mistake one for the other.
pub(crate) fn are_close(one: &str, other: &str) -> bool {
    let has_both = |group: &&[&str]| group.contains(&one) && group.contains(&other);
    one == other || CLOSE_RELATIVES.iter().any(has_both)
}

/// The likeliest language, if the model is sure of it and of the speech.
pub(crate) fn sure(detection: &Detection, likelihood: Likelihood) -> Option<&'static str> {
    let is_sure = (detection.language_probability()).is_none_or(|p| p > SURE_OF_LANGUAGE);
    (is_sure && likelihood == Likelihood::Sure).then(|| detection.language())
}

/// Another language than the likeliest that is also spoken in a window of this length.
pub(crate) fn also_spoken(detection: &Detection, seconds: f64) -> Option<&'static str> {
    let likeliest = detection.languages.get(..3)?;
    let stand_out = likeliest.iter().map(|one| one.1).sum::<f32>() >= MIN_SHARE_OF_LIKELIEST;
    let is_other = |one: &&(&str, f32)| !are_close(one.0, likeliest[0].0);
    let (other, share) = likeliest.iter().find(is_other)?;
    (stand_out && f64::from(*share) * seconds >= MIN_OTHER_LANGUAGE_SECONDS).then_some(other)
}

/// Whether a window of which the model is unsure is in the language that is spoken around it.
pub(crate) fn fits(detection: &Detection, context: &str) -> bool {
    let own = detection.languages.iter().find(|one| one.0 == context);
    let best = detection.language_probability().unwrap_or(0.0);
    are_close(detection.language(), context)
        || best < 0.5
        || own.is_some_and(|own| own.1 * MIN_ODDS_AGAINST_CONTEXT > best)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn detection(languages: [(&'static str, f32); 3]) -> Detection {
        Detection {
            no_speech_probability: None,
            languages: languages.into(),
        }
    }

    #[test]
    fn a_mixture_is_told_from_relatives_music_and_one_language() {
        let other = |languages| also_spoken(&detection(languages), 25.0);
        assert_eq!(other([("en", 0.93), ("de", 0.06), ("yi", 0.0)]), Some("de"));
        assert_eq!(other([("hi", 0.5), ("ur", 0.3), ("en", 0.2)]), Some("en"));
        assert_eq!(other([("no", 0.6), ("nn", 0.39), ("en", 0.0)]), None);
        assert_eq!(other([("en", 0.55), ("sn", 0.09), ("pt", 0.04)]), None);
        assert_eq!(other([("en", 0.99), ("cy", 0.004), ("ja", 0.0)]), None);
    }

    #[test]
    fn one_passage_is_outvoted_and_an_accent_is_told_from_two_languages() {
        let judge = |passages: &[_]| {
            let usual = usual(&Vec::from_iter(passages.iter().copied().map(detection)));
            usual.map(|usual| format!("{} {}", usual.code, usual.accent.unwrap_or_default()))
        };
        let chinese = [("zh", 0.99), ("ja", 0.0), ("en", 0.0)];
        let korean = [("ko", 0.92), ("zh", 0.07), ("en", 0.0)];
        let english = [("en", 0.99), ("zh", 0.0), ("cy", 0.0)];
        let accented = [("zh", 0.7), ("en", 0.2), ("la", 0.1)];
        assert_eq!(judge(&[korean, chinese, chinese]).unwrap(), "zh ");
        assert_eq!(judge(&[accented; 3]).unwrap(), "en zh");
        assert_eq!(judge(&[english, chinese, accented]).unwrap(), "zh ");
        assert_eq!(judge(&[english, chinese, korean]), None);
    }

    #[test]
    fn a_weak_guess_gives_way_to_the_language_around_it() {
        let is_english = |languages| fits(&detection(languages), "en");
        assert!(is_english([("cy", 0.6), ("en", 0.3), ("nn", 0.0)]));
        assert!(!is_english([("de", 0.8), ("th", 0.1), ("en", 0.04)]));
    }
}

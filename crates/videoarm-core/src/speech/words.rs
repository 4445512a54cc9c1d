//! Tells words that were spoken from those that a model hallucinated for some other sound.

/// A phrase without the model's remarks on sounds, such as `[Music]`; `None` if that is all of it.
pub(crate) fn spoken(text: &str) -> Option<String> {
    let mut words = String::new();
    let mut rest = text.trim();
    while let Some(at) = rest.find(['[', '(', '*', '（', '【']) {
        let (before, remark) = rest.split_at(at);
        let opener = remark.chars().next().map_or(1, char::len_utf8);
        let closer = remark[opener..]
            .match_indices([']', ')', '*', '）', '】'])
            .next();
        let end = closer.map_or(remark.len(), |(at, closer)| opener + at + closer.len());
        words.push_str(before);
        // Amid words, round brackets and stars belong to the sentence.
        if !remark.starts_with('[') && before.contains(char::is_alphanumeric) {
            words.push_str(&remark[..end]);
        }
        rest = &remark[end..];
    }
    let words = super::segment::one_line(&(words + rest));
    let bare = words.trim_matches(|c: char| !c.is_alphanumeric());
    (!bare.is_empty() && !NAMES_FOR_MUSIC.contains(&&*bare.to_lowercase())).then_some(words)
}

/// How long a slow speaker takes to say this.
pub(crate) fn longest_seconds(text: &str) -> f64 {
    const LETTERS_PER_SECOND: f64 = 11.0;
    // A digit, or a character of the scripts that take three bytes, is about a syllable.
    let letters = |c: char| match c.is_ascii_digit() || c.len_utf8() >= 3 {
        true => 3.0,
        false => 1.0,
    };
    text.chars().map(letters).sum::<f64>() / LETTERS_PER_SECOND
}

/// What models write for music when they leave the brackets off.
const NAMES_FOR_MUSIC: [&str; 8] = [
    "music",
    "musik",
    "musique",
    "música",
    "musica",
    "музыка",
    "音楽",
    "音乐",
];

/// What models learned from the ends of videos, and write for any sound.
const STOCK_PHRASES: [&str; 8] = [
    "thank you",
    "thanks for watching",
    "subscribe",
    "amara.org",
    "subtitles by",
    "ご視聴",
    "시청해",
    "субтитры",
];

/// How likely it is that someone speaks in a window, as the model judges it before decoding.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Likelihood {
    Sure,
    Doubtful,
    Unlikely,
}

impl Likelihood {
    /// For some music the model is fairly sure of speech, but then cannot name its language. A
    /// model that gives no no-speech probability is judged by the language alone.
    pub(crate) fn of(
        no_speech_probability: Option<f32>,
        language_probability: Option<f32>,
    ) -> Self {
        let knows_language = language_probability.is_some_and(|sure| sure > 0.9);
        let guesses_language = language_probability.is_none_or(|sure| sure > 0.5);
        match no_speech_probability {
            Some(..0.04) if guesses_language => Self::Sure,
            Some(..0.3) | None if knows_language => Self::Sure,
            Some(..0.5) => Self::Doubtful,
            None if guesses_language => Self::Doubtful,
            _ => Self::Unlikely,
        }
    }
}

/// Whether a phrase is one that models also write where nobody speaks.
pub(crate) fn is_stock(text: &str) -> bool {
    let lower = text.trim().to_lowercase();
    let has_stock_phrase = STOCK_PHRASES.iter().any(|phrase| lower.contains(phrase));
    (lower == "you" || has_stock_phrase) && lower.len() < 60
}

/// The words of a phrase, if they can be believed: the less likely speech is, the surer the
/// model must be of them.
pub(crate) fn credible(text: &str, log_probability: f32, likelihood: Likelihood) -> Option<String> {
    let words = spoken(text)?;
    let least = match (likelihood, is_stock(&words)) {
        (Likelihood::Sure, false) => -1.3,
        (Likelihood::Sure, true) | (Likelihood::Doubtful, false) => -0.9,
        (Likelihood::Doubtful, true) | (Likelihood::Unlikely, false) => -0.5,
        (Likelihood::Unlikely, true) => return None,
    };
    (log_probability > least).then_some(words)
}

/// Whether credible words should still be checked before they are relied on.
pub(crate) fn is_doubtful(log_probability: f32, likelihood: Likelihood) -> bool {
    match likelihood {
        Likelihood::Sure => log_probability < -0.8,
        Likelihood::Doubtful => log_probability < -0.5,
        Likelihood::Unlikely => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn digits_and_ideographs_take_longer_to_say_than_letters() {
        for (text, letters) in [("lower cases", 11.0), ("1455 ok", 15.0), ("東京 ok", 9.0)] {
            assert_eq!((longest_seconds(text) * 11.0).round(), letters);
        }
    }

    #[test]
    fn remarks_on_sounds_are_no_words() {
        for remark in [
            "[BLANK_AUDIO]",
            " (upbeat music)",
            "*laughs*",
            "♪ ♪",
            "- [Music",
            "（拍手）",
            "Music.",
            "...",
        ] {
            assert_eq!(spoken(remark), None, "{remark}");
        }
        let words = spoken("(laughs) Call f(x) [Music] on 2 * 3");
        assert_eq!(words.unwrap(), "Call f(x) on 2 * 3");
    }

    #[test]
    fn thanks_are_believed_only_where_someone_speaks() {
        let believed = |no_speech| {
            let likelihood = Likelihood::of(Some(no_speech), Some(0.6));
            credible("Thanks for watching!", -0.3, likelihood)
        };
        assert!(believed(0.01).is_some() && believed(0.7).is_none());
    }

    #[test]
    fn with_no_chance_of_silence_the_language_decides() {
        let likelihoods = [0.98, 0.7, 0.3].map(|sure| Likelihood::of(None, Some(sure)));
        let expected = [Likelihood::Sure, Likelihood::Doubtful, Likelihood::Unlikely];
        assert_eq!(likelihoods, expected);
    }
}

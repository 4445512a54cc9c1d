//! Turns the model's scores into timed phrases, a token at a time.
//!
//! The model writes `<start> words <end> <start> words <end> … <done>`. The rules here keep it
//! to that form, and stop it as soon as it starts to repeat itself.

use crate::error::Error;
use crate::scores::{best, log_sum_exp, peak};
use crate::vocabulary::{Token, Vocabulary};

/// How many neighbouring times count as one place for the first phrase to start: 1.2 s.
const START_SPREAD: usize = 60;
/// Words that are forced after the model chose to end are kept only above this mean
/// log-probability.
const MIN_HELD_BACK_LOG_PROBABILITY: f32 = -0.4;

/// How one window is decoded.
pub struct DecodeOptions<'a> {
    /// The code of the language to transcribe in, such as `de`.
    pub language: &'a str,
    /// Names and terms to spell as given; may be empty.
    pub prompt: &'a str,
    /// The length of the window.
    pub seconds: f64,
    /// The sampling temperature. At 0 the likeliest token is always taken.
    pub temperature: f32,
    /// Forbids remarks such as `[Music]`, which the model otherwise writes for other sounds.
    pub suppress_non_speech: bool,
}

/// The words between two of the model's timestamps.
#[derive(Debug, Clone, PartialEq)]
pub struct Phrase {
    /// Where it starts, in seconds into the window.
    pub start: f64,
    /// Where it ends, which is never past the window's end.
    pub end: f64,
    /// Its words, with no white space around them.
    pub text: String,
    /// The mean over its tokens, which is near 0 when the model is sure.
    pub log_probability: f32,
}

/// The result of decoding one window once.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Hypothesis {
    /// The phrases, in order of time.
    pub phrases: Vec<Phrase>,
    /// The model began to repeat itself. The phrases end where it did.
    pub looped: bool,
}

/// `step` feeds the model a token (`None` at first) and fills in the scores for the next.
pub(crate) fn run(
    vocabulary: &Vocabulary,
    options: &DecodeOptions,
    max_tokens: usize,
    mut step: impl FnMut(Option<Token>, &mut Vec<f32>) -> Result<(), Error>,
) -> Result<Hypothesis, Error> {
    let (mut tokens, mut log_probabilities) = (Vec::new(), Vec::new());
    let (mut logits, mut words) = (Vec::new(), Vec::new());
    let (mut looped, mut held_back) = (false, None);
    while tokens.len() < max_tokens && !looped {
        step(tokens.last().map(|&token| token as Token), &mut logits)?;
        // The sum is taken before the rules, so that a word that they force counts as unlikely.
        let mut total = log_sum_exp(&logits[..=vocabulary.end_of_text()]);
        apply_rules(vocabulary, options, &tokens, &mut logits);
        let mut token = choose(&logits, options.temperature, tokens.len());
        if token == vocabulary.end_of_text() {
            if !is_holding_back(vocabulary, options, &tokens) {
                break;
            }
            held_back.get_or_insert(tokens.len());
            token = best(&logits[..vocabulary.end_of_text()]);
            total = log_sum_exp(&logits[..vocabulary.end_of_text()]);
        }
        tokens.push(token);
        log_probabilities.push(logits[token] - total);
        if !vocabulary.is_time(token) {
            words.push(token);
            if let Some(kept) = length_before_loop(&words) {
                let places = (0..tokens.len()).filter(|&at| !vocabulary.is_time(tokens[at]));
                tokens.truncate(places.skip(kept).min().unwrap_or(tokens.len()));
                looped = true;
            }
        }
    }
    if let Some(from) = held_back.filter(|&from| from < tokens.len()) {
        let words = (from..tokens.len()).filter(|&at| !vocabulary.is_time(tokens[at]));
        let total: f32 = words.clone().map(|at| log_probabilities[at]).sum();
        if looped || total < MIN_HELD_BACK_LOG_PROBABILITY * words.count() as f32 {
            tokens.truncate(from);
        }
    }
    if !vocabulary.is_timed {
        tokens.insert(0, vocabulary.first_time);
        log_probabilities.insert(0, 0.0);
    }
    let phrases = phrases(vocabulary, &tokens, &log_probabilities, options.seconds);
    Ok(Hypothesis { phrases, looped })
}

/// The model was trained to give only the start time of a phrase that runs past its window. Our
/// windows end in pauses, so it can be made to decode that phrase too, which saves an encoder pass.
fn is_holding_back(vocabulary: &Vocabulary, options: &DecodeOptions, tokens: &[usize]) -> bool {
    matches!(*tokens, [.., end, start] if vocabulary.is_time(end)
        && vocabulary.is_time(start)
        && vocabulary.seconds(start) < options.seconds - 1.0)
}

fn apply_rules(
    vocabulary: &Vocabulary,
    options: &DecodeOptions,
    tokens: &[usize],
    logits: &mut [f32],
) {
    let (done, first_time, size) = (
        vocabulary.end_of_text(),
        vocabulary.first_time,
        logits.len(),
    );
    let mut forbid = |from: usize, to: usize| {
        logits[from.min(size)..to.min(size)].fill(f32::NEG_INFINITY);
    };
    forbid(done + 1, first_time);
    forbid(vocabulary.time_token(options.seconds + 1.0), size);
    if options.suppress_non_speech {
        for &token in &vocabulary.non_speech_tokens {
            forbid(token, token + 1);
        }
    }
    if !vocabulary.is_timed {
        return forbid(first_time, size);
    }
    let mut times = tokens.iter().filter(|&&token| vocabulary.is_time(token));
    let in_phrase = times.clone().count() % 2 == 1;
    match times.next_back() {
        None => {
            let from = first_time + likeliest_start(&logits[first_time..]);
            logits[..from].fill(f32::NEG_INFINITY);
            logits[size.min(from + START_SPREAD)..].fill(f32::NEG_INFINITY);
        }
        Some(start) if in_phrase && tokens.last() == Some(start) => forbid(first_time, size),
        Some(&start) if in_phrase => forbid(first_time, start + 1),
        Some(&end) => {
            forbid(0, done);
            forbid(first_time, end);
        }
    }
    // The chance that a phrase ends here is spread over many neighbouring times.
    if log_sum_exp(&logits[first_time..]) > peak(&logits[..first_time]) {
        logits[..first_time].fill(f32::NEG_INFINITY);
    }
}

/// The stretch of times in which the first phrase most likely starts. Time 0 is nearly always the
/// likeliest single one, even where music plays for many seconds before the first word.
fn likeliest_start(times: &[f32]) -> usize {
    let masses: Vec<_> = times.windows(START_SPREAD).map(log_sum_exp).collect();
    best(&masses)
}

/// Samples a token. The draw is the same on every run, so that a transcript can be reproduced.
fn choose(logits: &[f32], temperature: f32, step: usize) -> usize {
    let best = best(logits);
    if temperature <= 0.0 {
        return best;
    }
    let weight = |logit: &f32| ((logit - logits[best]) / temperature).exp();
    let draw = ((step as f32 + temperature) * 0.618_034).fract();
    let mut left = draw * logits.iter().map(weight).sum::<f32>();
    let drawn = logits.iter().position(|logit| {
        left -= weight(logit);
        left < 0.0
    });
    drawn.unwrap_or(best)
}

/// If the words end in more repeats than a person would say, the number before the first repeat.
fn length_before_loop(words: &[usize]) -> Option<usize> {
    const MIN_REPEATS: usize = 4;
    const MIN_TOKENS: usize = 32;
    (1..=words.len() / MIN_REPEATS).find_map(|period| {
        let pairs = words.iter().rev().zip(words.iter().rev().skip(period));
        let repeated = pairs.take_while(|(a, b)| a == b).count();
        let is_loop = repeated + period >= MIN_TOKENS.max(MIN_REPEATS * period);
        is_loop.then(|| words.len() - repeated)
    })
}

fn phrases(
    vocabulary: &Vocabulary,
    tokens: &[usize],
    log_probabilities: &[f32],
    seconds: f64,
) -> Vec<Phrase> {
    let mut phrases = Vec::new();
    let mut at = 0;
    while let Some((&start, rest)) = tokens.get(at..).and_then(<[_]>::split_first) {
        let is_text = |&&token: &&usize| !vocabulary.is_time(token);
        let (words, after) = rest.split_at(rest.iter().take_while(is_text).count());
        let bytes = words.iter().flat_map(|&token| &vocabulary.texts[token]);
        let text = String::from_utf8_lossy(&Vec::from_iter(bytes.copied())).replace('\u{fffd}', "");
        if !text.trim().is_empty() {
            let time = |&token: &usize| vocabulary.seconds(token).min(seconds);
            let total: f32 = log_probabilities[at + 1..][..words.len()].iter().sum();
            phrases.push(Phrase {
                start: time(&start),
                end: after.first().map_or(seconds, time),
                text: text.trim().to_owned(),
                log_probability: total / words.len() as f32,
            });
        }
        at += words.len() + 2;
    }
    phrases
}

#[cfg(test)]
mod tests {
    use super::*;

    const DONE: usize = 4;
    const FIRST_TIME: usize = 6;

    fn at(seconds: usize) -> usize {
        FIRST_TIME + seconds * 50
    }

    /// Decodes a model that wants each of `wishes` in turn, and else " no".
    fn hypothesis(wishes: &[usize], suppress_non_speech: bool) -> Hypothesis {
        decoded(wishes, suppress_non_speech, true)
    }

    fn decoded(wishes: &[usize], suppress_non_speech: bool, is_timed: bool) -> Hypothesis {
        let texts = [" no", " yes", " [", " maybe"].map(Vec::from);
        let options = DecodeOptions {
            language: "en",
            prompt: "",
            seconds: 10.0,
            temperature: 0.0,
            suppress_non_speech,
        };
        let mut wishes = wishes.iter();
        let step = |_, logits: &mut Vec<f32>| {
            *logits = vec![-30.0; at(30) + 1];
            logits[0] = -5.0;
            logits[wishes.next().copied().unwrap_or(DONE)] = 0.0;
            Ok(())
        };
        let vocabulary = Vocabulary {
            is_timed,
            ..Vocabulary::new(texts.into(), FIRST_TIME)
        };
        run(&vocabulary, &options, 400, step).unwrap()
    }

    fn timed(hypothesis: &Hypothesis) -> Vec<(f64, f64, &str)> {
        let phrases = hypothesis.phrases.iter();
        phrases.map(|p| (p.start, p.end, p.text.as_str())).collect()
    }

    #[test]
    fn a_phrase_left_open_ends_with_the_window() {
        let hypothesis = hypothesis(&[at(0), 1, 3, at(2), at(3), 1], false);
        assert_eq!(
            timed(&hypothesis),
            [(0.0, 2.0, "yes maybe"), (3.0, 10.0, "yes")]
        );
    }

    #[test]
    fn a_model_without_timestamps_gives_one_phrase_for_the_window() {
        let hypothesis = decoded(&[1, at(2), 3], false, false);
        assert_eq!(timed(&hypothesis), [(0.0, 10.0, "yes no maybe")]);
    }

    #[test]
    fn a_phrase_that_is_held_back_is_written() {
        let hypothesis = hypothesis(&[at(0), 1, at(2), at(2), DONE, 3, at(9)], false);
        assert_eq!(
            timed(&hypothesis),
            [(0.0, 2.0, "yes"), (2.0, 9.0, "no maybe")]
        );
    }

    #[test]
    fn many_likely_starts_together_outweigh_time_zero() {
        let mut times = vec![-30.0; 1501];
        times[0] = 0.0;
        times[280..300].fill(-2.0);
        assert!((240..=280).contains(&likeliest_start(&times)));
        times[280..300].fill(-4.0);
        assert_eq!(likeliest_start(&times), 0);
    }

    #[test]
    fn time_never_runs_backwards() {
        let hypothesis = hypothesis(&[at(1), 1, at(0), at(2)], false);
        assert_eq!(timed(&hypothesis), [(1.0, 2.0, "yes no")]);
    }

    #[test]
    fn a_forced_word_counts_as_unlikely() {
        let hypothesis = hypothesis(&[at(0), 2, at(1)], true);
        assert_eq!(timed(&hypothesis), [(0.0, 1.0, "no")]);
        assert!(hypothesis.phrases[0].log_probability < -4.0);
    }

    #[test]
    fn a_loop_is_cut_back_to_its_first_round() {
        let mut wishes = vec![at(0), 0];
        wishes.extend([1, 3].repeat(100));
        let hypothesis = hypothesis(&wishes, false);
        assert!(hypothesis.looped);
        assert_eq!(timed(&hypothesis), [(0.0, 10.0, "no yes maybe")]);
    }

    #[test]
    fn a_word_said_six_times_is_no_loop() {
        let hypothesis = hypothesis(&[at(0), 1, 1, 1, 1, 1, 1, at(2)], false);
        assert!(!hypothesis.looped);
        assert_eq!(hypothesis.phrases[0].text, "yes yes yes yes yes yes");
    }
}

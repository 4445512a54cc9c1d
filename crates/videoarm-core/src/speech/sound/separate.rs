//! Turns the channels of several tracks into feeds that each hold one person's sound, once.
//!
//! 1. Stereo with sound in its centre is one feed. Other channels are each a feed.
//! 2. A feed that is only the sum of the others is dropped: a recorder's mix of its microphones.
//! 3. So is one with nothing of its own: a copy of another, or a microphone with only crosstalk.
//! 4. In those that are left, crosstalk is muted, so that no word is transcribed twice.
//!
//! It is decided for each chunk from that chunk's sound alone. People who share a channel are not
//! told apart.

use super::compare::{BLOCK, Likeness, Signal, compare, dot};
use super::pcm::TrackSound;
use crate::media::probe::AudioTrack;
use crate::speech::segment::speaker_name;

/// 6 dB. A sound that is this much louder in one feed belongs to it.
const CLEARLY_LOUDER: f32 = 4.0;
/// Two channels are stereo from one second of sound in their centre.
const MIN_CENTRED_BLOCKS: usize = 8;
/// They are out of phase from half a second of opposite waveforms.
const MIN_OPPOSITE_BLOCKS: usize = 4;
/// A feed has a sound of its own from the length of a short word.
const MIN_OWN_BLOCKS: usize = 2;
/// The fraction of a mix's energy that a lossy codec leaves once its parts are subtracted.
const MAX_RESIDUAL_SHARE: f32 = 0.2;
const MAX_NAME_CHARS: usize = 60;

/// One track or channel that is transcribed as one speaker.
#[derive(Debug)]
pub(crate) struct Feed {
    /// The track's place among the file's audio tracks, from 0.
    pub(crate) track: usize,
    /// Such as `track 1` or `left`; `None` for the whole of the only track.
    pub(crate) name: Option<String>,
    pub(crate) samples: Vec<f32>,
}

/// The main track must come first, since a sound that two tracks share is kept in the first.
pub(crate) fn feeds(sounds: Vec<TrackSound>) -> Vec<Feed> {
    let tracks = Vec::from_iter(sounds.iter().map(|sound| sound.track));
    let mut feeds = Vec::new();
    for TrackSound { track, channels } in sounds {
        let channels = joined_if_stereo(channels);
        let count = channels.len();
        for (channel, samples) in channels.into_iter().enumerate() {
            feeds.push(Feed {
                track: track.index,
                name: name(track, &tracks, channel, count),
                samples,
            });
        }
    }
    if feeds.len() == 1 {
        return feeds;
    }
    feeds.retain(|feed| feed.samples.iter().any(|&sample| sample != 0.0));
    let mut signals = Vec::from_iter(feeds.iter().map(|feed| Signal::of(&feed.samples)));
    if let [first, rest @ ..] = signals.as_slice()
        && rest.len() > 1
        && is_mix_of(first, rest)
    {
        feeds.remove(0);
        signals.remove(0);
    }
    for index in (0..signals.len()).rev() {
        let mut others = (0..signals.len()).filter(|&other| other != index);
        if others.any(|other| adds_nothing(&signals[index], &signals[other])) {
            feeds.remove(index);
            signals.remove(index);
        }
    }
    for (index, feed) in feeds.iter_mut().enumerate() {
        mute(&mut feed.samples, &crosstalk(index, &signals));
    }
    feeds
}

fn name(track: &AudioTrack, all: &[&AudioTrack], channel: usize, count: usize) -> Option<String> {
    let title = |track: &AudioTrack| speaker_name(track.title.as_deref()?, MAX_NAME_CHARS);
    let namesakes = all.iter().filter(|other| title(other) == title(track));
    let own_title = title(track).filter(|_| namesakes.count() == 1);
    let of_track =
        (all.len() > 1).then(|| own_title.unwrap_or_else(|| format!("track {}", track.index)));
    let of_channel = match count {
        1 => None,
        2 => Some(["left", "right"][channel].to_owned()),
        _ => Some(format!("channel {}", channel + 1)),
    };
    let parts = of_track.into_iter().chain(of_channel);
    parts.reduce(|track, channel| format!("{track} {channel}"))
}

/// Joins two channels that are a stereo pair. Any others come back as they were.
fn joined_if_stereo(mut channels: Vec<Vec<f32>>) -> Vec<Vec<f32>> {
    let [left, right] = channels.as_slice() else {
        return channels;
    };
    if left == right || left.len() < MIN_OWN_BLOCKS * BLOCK {
        channels.truncate(1);
        return channels;
    }
    let (a, b) = (Signal::of(left), Signal::of(right));
    let likeness = compare(&a, &b);
    let active = Vec::from_iter(a.blocks().filter(|&at| a.active[at] || b.active[at]));
    let count = |test: &dyn Fn(usize) -> bool| active.iter().filter(|&&at| test(at)).count();
    let centred = count(&|at| !is_own(&a, &b, &likeness, at) && !is_own(&b, &a, &likeness, at));
    if centred < MIN_CENTRED_BLOCKS.min(active.len().div_ceil(2)) {
        return channels;
    }
    // Either channel alone has all that the two have in common, in whatever phase.
    if count(&|at| likeness[at].is_opposite()) >= MIN_OPPOSITE_BLOCKS.min(active.len()) {
        let is_right_louder = b.energies.iter().sum::<f32>() > a.energies.iter().sum();
        return vec![channels.swap_remove(usize::from(is_right_louder))];
    }
    let mixed = left.iter().zip(right).map(|(a, b)| a.midpoint(*b));
    vec![mixed.collect()]
}

/// Whether `signal` has, in a block, a sound that `other` lacks or has only as crosstalk.
fn is_own(signal: &Signal, other: &Signal, likeness: &[Likeness], block: usize) -> bool {
    signal.active[block]
        && (!likeness[block].is_same_sound
            || signal.level(block) > CLEARLY_LOUDER * other.level(block))
}

fn adds_nothing(signal: &Signal, other: &Signal) -> bool {
    let likeness = compare(signal, other);
    let own = (signal.blocks()).filter(|&at| is_own(signal, other, &likeness, at));
    let shares = |at: usize| signal.active[at] && likeness[at].is_same_sound;
    own.count() < MIN_OWN_BLOCKS && signal.blocks().any(shares)
}

/// Subtracts the best-fitting amount of each part, in rounds (coordinate descent), and checks that
/// next to nothing is left.
fn is_mix_of(mix: &Signal, parts: &[Signal]) -> bool {
    const ROUNDS: usize = 3;
    let mut residual = mix.emphasised.clone();
    for part in parts.iter().cycle().take(ROUNDS * parts.len()) {
        let part = &part.emphasised;
        let amount = dot(&residual, part) / dot(part, part).max(f32::MIN_POSITIVE);
        for (left, value) in residual.iter_mut().zip(part) {
            *left -= amount * value;
        }
    }
    let unexplained = residual.chunks(BLOCK).enumerate().filter(|&(at, block)| {
        mix.active[at] && dot(block, block) > MAX_RESIDUAL_SHARE * mix.level(at)
    });
    mix.active.contains(&true) && unexplained.count() < MIN_OWN_BLOCKS
}

/// For each block of one signal, whether it holds only sound that is louder in another signal.
fn crosstalk(index: usize, signals: &[Signal]) -> Vec<bool> {
    let signal = &signals[index];
    let mut is_crosstalk = vec![false; signal.blocks().len()];
    // The first signal wins a near tie, so that a sentence does not go back and forth.
    let rank = |index: usize, at| {
        let weight = if index == 0 { 2.0 } else { 1.0 };
        (weight * signals[index].level(at), std::cmp::Reverse(index))
    };
    for other in (0..signals.len()).filter(|&other| other != index) {
        let likeness = compare(signal, &signals[other]);
        let loses = |&at: &usize| likeness[at].is_same_sound && rank(other, at) > rank(index, at);
        let share = |at: usize| signal.level(at) / signals[other].level(at);
        let mut shares = Vec::from_iter(signal.blocks().filter(loses).map(share));
        shares.sort_by(f32::total_cmp);
        // Where there is clearly more than the usual share, this person speaks too.
        let usual = shares.get(shares.len() / 2).copied().unwrap_or(0.0);
        for at in signal.blocks().filter(loses) {
            is_crosstalk[at] |= share(at) <= CLEARLY_LOUDER * usual;
        }
    }
    // What lies between muted blocks would stand out as a sound, even if it is only noise.
    let mut start = 0;
    if is_crosstalk.contains(&true) {
        for run in is_crosstalk.chunk_by_mut(|a, b| a == b) {
            let active = &signal.active[start..][..run.len()];
            if active.iter().filter(|&&is_active| is_active).count() < MIN_OWN_BLOCKS {
                run.fill(true);
            }
            start += run.len();
        }
    }
    is_crosstalk
}

/// Fades over a few milliseconds, as a sudden cut would click.
fn mute(samples: &mut [f32], is_muted: &[bool]) {
    const FADE_STEP: f32 = 1.0 / 128.0;
    let mut gain = f32::from(is_muted.first() != Some(&true));
    for (at, sample) in samples.iter_mut().enumerate() {
        let is_muted = is_muted.get(at / BLOCK).or(is_muted.last()) == Some(&true);
        gain = (gain + if is_muted { -FADE_STEP } else { FADE_STEP }).clamp(0.0, 1.0);
        *sample *= gain;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::speech::sound::pcm::RATE;
    use crate::speech::sound::tracks::tests::untagged_track;

    const SECONDS: usize = 8;

    /// Noise whose level rises and falls, from one second to another.
    fn person(seed: u32, seconds: std::ops::Range<usize>) -> Vec<f32> {
        let mut state = seed.wrapping_mul(2_654_435_761);
        let mut random = || {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            (state >> 8) as f32 / (1 << 24) as f32
        };
        let mut level = 0.0;
        let sample = |at: usize| {
            if at.is_multiple_of(700) {
                level = 0.1 + random();
            }
            (random() - 0.5) * level * f32::from(seconds.contains(&(at / RATE)))
        };
        (0..SECONDS * RATE).map(sample).collect()
    }

    /// `first`, plus `second` with a gain and a delay in samples.
    fn plus(first: &[f32], second: &[f32], gain: f32, delay: usize) -> Vec<f32> {
        let late = std::iter::repeat_n(&0.0, delay).chain(second);
        first.iter().zip(late).map(|(a, b)| a + gain * b).collect()
    }

    /// Each feed's name, and a mark for each second in whose middle it has sound.
    fn separated(tracks: &[&[&[f32]]]) -> Vec<String> {
        let all = Vec::from_iter((0..tracks.len()).map(untagged_track));
        let sounds = all.iter().zip(tracks).map(|(track, channels)| TrackSound {
            track,
            channels: channels.iter().map(|channel| channel.to_vec()).collect(),
        });
        let describe = |feed: Feed| {
            let middles = (feed.samples.chunks(RATE)).map(|all| &all[RATE / 3..2 * RATE / 3]);
            let marks = middles.map(|part| if dot(part, part) > 0.01 { '#' } else { '.' });
            feed.name.unwrap_or_default() + ": " + &String::from_iter(marks)
        };
        feeds(sounds.collect()).into_iter().map(describe).collect()
    }

    #[test]
    fn stereo_is_one_feed_in_either_phase_unless_each_side_is_a_person() {
        let (ann, bob, silence) = (person(1, 0..3), person(2, 4..7), person(3, 0..0));
        for gain in [1.0, 0.8, -1.0] {
            let other = plus(&silence, &ann, gain, 0);
            assert_eq!(separated(&[&[&ann, &other]]), [": ###....."], "{gain}");
        }
        assert_eq!(separated(&[&[&silence, &ann]]), ["right: ###....."]);
        let expected = ["left: ###.....", "right: ....###."];
        assert_eq!(separated(&[&[&ann, &bob]]), expected);
        let (left, right) = (plus(&ann, &bob, 0.25, 90), plus(&bob, &ann, 0.25, 90));
        assert_eq!(separated(&[&[&left, &right]]), expected);
    }

    #[test]
    fn people_who_speak_at_once_both_keep_their_words() {
        let (ann, bob) = (person(1, 0..4), person(2, 3..7));
        let (first, second) = (plus(&ann, &bob, 0.15, 0), plus(&bob, &ann, 0.15, 0));
        let expected = ["track 0: ####....", "track 1: ...####."];
        assert_eq!(separated(&[&[&ann], &[&bob]]), expected);
        assert_eq!(separated(&[&[&first], &[&second]]), expected);
    }

    #[test]
    fn a_copy_or_a_mix_is_not_heard_twice() {
        let (ann, bob, silence) = (person(1, 0..4), person(2, 3..7), person(3, 0..0));
        let (mix, late) = (plus(&ann, &bob, 1.0, 0), plus(&silence, &ann, 1.2, 340));
        assert_eq!(separated(&[&[&ann], &[&late]]), ["track 0: ####...."]);
        assert_eq!(separated(&[&[&mix], &[&ann]]), ["track 0: #######."]);
        assert_eq!(
            separated(&[&[&mix], &[&ann], &[&bob]]),
            ["track 1: ####....", "track 2: ...####."]
        );
    }
}

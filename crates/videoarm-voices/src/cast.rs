//! The people of a recording: found by clustering a sample of it, and then matched with each
//! utterance. The sample is fixed, so a person keeps their number whatever range is asked for.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::embedder::Voiceprint;

/// Two groups whose means are this alike are one person.
const SAME_PERSON: f32 = 0.62;
/// Two people whose means are less alike than this are surely two.
const SURELY_OTHER: f32 = 0.5;
/// A shorter sample says too little to found a group.
const MIN_SAMPLE_SECONDS: f32 = 1.0;
/// A group with less speech is a cough or a crossing of two voices.
const MIN_PERSON_SECONDS: f32 = 3.0;
/// An utterance that is long enough to judge, and less like everyone than this, is a stranger's.
const MIN_LIKENESS: f32 = 0.3;
const MIN_JUDGED_SECONDS: f32 = 2.0;
/// The cost of contradicting the segmenter, in likeness times seconds.
const CONTRADICTION: f32 = 0.1;

/// A stretch of one voice from the sample of a recording.
pub struct Sample {
    /// Of its speech.
    pub print: Voiceprint,
    /// How much speech the print is made of.
    pub seconds: f32,
}

/// A phrase to be given to someone.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Utterance {
    /// As [`Cast::likenesses`] gives them.
    pub likenesses: Vec<f32>,
    /// Its length.
    pub seconds: f32,
    /// Whether the segmenter heard another person begin with it.
    pub is_turn: bool,
}

/// One voiceprint for each person, in the order in which they first speak in the sample.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Cast {
    people: Vec<Voiceprint>,
    /// Whether the caller gave their number, so that every utterance is one of theirs.
    is_complete: bool,
}

struct Group {
    members: Vec<usize>,
    mean: Voiceprint,
    seconds: f32,
}

impl Cast {
    /// Finds `count` people, or as many as there surely are. One alone counts as none, unless one
    /// was asked for. The samples must be in order of time.
    pub fn of(samples: &[Sample], count: Option<usize>) -> Self {
        let group = |members: Vec<usize>| {
            let weighted = members
                .iter()
                .map(|&at| (&samples[at].print, samples[at].seconds));
            Group {
                seconds: weighted.clone().map(|one| one.1).sum(),
                mean: Voiceprint::mean(weighted),
                members,
            }
        };
        let usable = samples
            .iter()
            .positions(|one| one.seconds >= MIN_SAMPLE_SECONDS);
        let mut groups = Vec::from_iter(usable.map(|at| group(vec![at])));
        let is_person = |group: &Group| group.seconds >= MIN_PERSON_SECONDS;
        let people = |groups: &[Group]| groups.iter().filter(|one| is_person(one)).count();
        // Groups too small to be people join others first, as far as they are like any.
        loop {
            let may_merge = |&(a, b, likeness): &(usize, usize, f32)| match (
                is_person(&groups[a]) && is_person(&groups[b]),
                count,
            ) {
                (false, _) => likeness >= MIN_LIKENESS.max(SAME_PERSON - 0.2),
                (true, None) => likeness >= SAME_PERSON,
                (true, Some(count)) => people(&groups) > count,
            };
            let Some((a, b, _)) = pairs(&groups)
                .filter(may_merge)
                .max_by(|x, y| x.2.total_cmp(&y.2))
            else {
                break;
            };
            let later = groups.remove(b);
            groups[a] = group([&groups[a].members[..], &later.members].concat());
        }
        let first_of_rank = |rank| {
            let sizes = groups.iter().map(|one| one.seconds);
            sizes.sorted_by(|a, b| b.total_cmp(a)).nth(rank)
        };
        let least = count.map_or(Some(MIN_PERSON_SECONDS), |count| first_of_rank(count - 1));
        groups.retain(|one| one.seconds >= least.unwrap_or(0.0));
        let is_sure = groups.len() > 1 && pairs(&groups).all(|pair| pair.2 < SURELY_OTHER);
        groups.truncate(count.unwrap_or(if is_sure { usize::MAX } else { 0 }));
        Self {
            people: groups.into_iter().map(|group| group.mean).collect(),
            is_complete: count.is_some(),
        }
    }

    /// Whether there is nobody to name.
    pub fn is_empty(&self) -> bool {
        self.people.is_empty()
    }

    /// How many people it has.
    pub fn len(&self) -> usize {
        self.people.len()
    }

    /// How like each person a voice is.
    pub fn likenesses(&self, print: &Voiceprint) -> Vec<f32> {
        Vec::from_iter(self.people.iter().map(|person| person.likeness(print)))
    }

    /// Who says each of some utterances that follow each other, or `None` for a stranger. A short
    /// one has a poor voiceprint, so the turns around it count too (Viterbi).
    pub fn speakers(&self, utterances: &[Utterance]) -> Vec<Option<usize>> {
        let best = |paths: &mut dyn Iterator<Item = (f32, Vec<usize>)>| {
            paths.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default()
        };
        let mut paths = vec![(0.0, Vec::new())];
        for utterance in utterances {
            let ending_in = |(person, likeness): (usize, &f32)| {
                let mut extended = paths.iter().map(|(score, path): &(f32, Vec<usize>)| {
                    let contradicts = path
                        .last()
                        .is_some_and(|&last| (last != person) != utterance.is_turn);
                    let gain = likeness * utterance.seconds.min(MIN_JUDGED_SECONDS);
                    (
                        score + gain - CONTRADICTION * f32::from(contradicts),
                        [path, &[person][..]].concat(),
                    )
                });
                best(&mut extended)
            };
            paths = utterance
                .likenesses
                .iter()
                .enumerate()
                .map(ending_in)
                .collect();
        }
        let known = |(person, utterance): (usize, &Utterance)| {
            let is_stranger = utterance.seconds >= MIN_JUDGED_SECONDS
                && utterance.likenesses[person] < MIN_LIKENESS;
            (self.is_complete || !is_stranger).then_some(person)
        };
        let (_, path) = best(&mut paths.into_iter());
        path.into_iter().zip(utterances).map(known).collect()
    }
}

/// Each two groups, the earlier first, and how alike they are.
fn pairs(groups: &[Group]) -> impl Iterator<Item = (usize, usize, f32)> {
    let pairs = (0..groups.len()).tuple_combinations();
    pairs.map(|(a, b)| (a, b, groups[a].mean.likeness(&groups[b].mean)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn samples(voices: &[([f32; 3], f32)]) -> Vec<Sample> {
        let sample = |&(values, seconds): &([f32; 3], f32)| Sample {
            print: Voiceprint::new(values.into()),
            seconds,
        };
        voices.iter().map(sample).collect()
    }

    #[test]
    fn only_voices_that_surely_differ_are_named_unless_their_number_is_given() {
        let (ann, like_ann, bob) = ([1.0, 0.0, 0.0], [0.56, 0.83, 0.0], [0.1, 0.0, 1.0]);
        let size = |voices: &[_], count| Cast::of(&samples(voices), count).people.len();
        assert_eq!(size(&[(ann, 4.0), (bob, 2.0), (bob, 2.0)], None), 2);
        assert_eq!(size(&[(ann, 4.0), (ann, 4.0), (bob, 1.2)], None), 0);
        assert_eq!(size(&[(ann, 4.0), (like_ann, 4.0)], None), 0);
        assert_eq!(size(&[(ann, 4.0), (like_ann, 4.0)], Some(2)), 2);
    }

    #[test]
    fn a_short_word_follows_the_turns_and_a_stranger_gets_no_name() {
        let cast = Cast::of(
            &samples(&[([1.0, 0.0, 0.0], 4.0), ([0.0, 1.0, 0.0], 4.0)]),
            None,
        );
        let said = [
            ([0.8, 0.1], 3.0, false),
            ([0.25, 0.2], 0.4, true),
            ([0.7, 0.2], 3.0, true),
            ([0.1, 0.1], 3.0, true),
        ];
        let said = said.map(|(likenesses, seconds, is_turn)| Utterance {
            likenesses: likenesses.into(),
            seconds,
            is_turn,
        });
        assert_eq!(cast.speakers(&said), [Some(0), Some(1), Some(0), None]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn there_are_never_more_people_than_asked_for(
            voices in prop::collection::vec(([-1.0..1.0_f32, -1.0..1.0, -1.0..1.0], 0.2..4.0_f32), 0..20),
            count in 1..5_usize,
        ) {
            let found = Cast::of(&samples(&voices), Some(count)).people.len();
            prop_assert!(found <= count);
            prop_assert_eq!(found == 0, voices.iter().all(|one| one.1 < MIN_SAMPLE_SECONDS));
        }
    }
}

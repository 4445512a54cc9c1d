//! The topics of a question: as its asker names them, or by the examples that it is nearest to in
//! meaning.

use itertools::Itertools;

use super::topic::{EXAMPLES, Topic};

/// A topic's likeness is the mean cosine of this many nearest examples. One alone may be near only by
/// its subject, as an alarm is to a clock.
const NEAREST: usize = 3;
/// Below this likeness a question is of no topic.
const MIN_LIKENESS: f64 = 0.28;
/// From this likeness on, a look may spare what its topic does not need.
const SURE_LIKENESS: f64 = 0.35;
/// A question may ask for several things, which are then about as near as each other. A topic that is
/// within the first gets its measurements, and one within the second loses nothing.
const MAX_BEHIND: [f64; 2] = [0.06, 0.1];

/// The topics of one question. The default has none.
#[derive(Debug, Default)]
pub(super) struct Topics {
    likely: Vec<Topic>,
    /// With those that cannot be ruled out. `None` where none can.
    possible: Option<Vec<Topic>>,
    is_asked: bool,
    is_named: bool,
}

impl Topics {
    pub(super) fn named(topics: &[Topic]) -> Self {
        let is_named = !topics.is_empty();
        Self {
            likely: topics.to_vec(),
            possible: is_named.then(|| topics.to_vec()),
            is_asked: is_named,
            is_named,
        }
    }

    pub(super) fn examples() -> Vec<&'static str> {
        EXAMPLES
            .iter()
            .flat_map(|(_, texts)| *texts)
            .copied()
            .collect()
    }

    /// From the question's cosine with each of [`Self::examples`].
    pub(super) fn of(cosines: &[f64]) -> Self {
        let mut cosines = cosines.iter();
        let likeness = |&(topic, texts): &(Topic, &[&str])| {
            let own = cosines.by_ref().take(texts.len());
            let nearest = own.sorted_by(|a, b| b.total_cmp(a)).take(NEAREST);
            (topic, nearest.sum::<f64>() / NEAREST as f64)
        };
        let all = EXAMPLES.iter().map(likeness).collect_vec();
        let best = all.iter().map(|one| one.1).fold(0.0, f64::max);
        let [likely, possible] = MAX_BEHIND.map(|behind| {
            let near = (all.iter()).filter(|one| one.1 >= MIN_LIKENESS.max(best - behind));
            near.map(|one| one.0).collect()
        });
        Self {
            likely,
            possible: (best >= SURE_LIKENESS).then_some(possible),
            is_asked: true,
            is_named: false,
        }
    }

    /// Whether there is no question, or nothing to understand it with.
    pub(super) fn is_unasked(&self) -> bool {
        !self.is_asked
    }

    /// Whether it may ask for one of `topics`.
    pub(super) fn has(&self, topics: &[Topic]) -> bool {
        self.likely.iter().any(|topic| topics.contains(topic))
    }

    /// Whether it surely asks for nothing but `topics`.
    pub(super) fn is_only(&self, topics: &[Topic]) -> bool {
        (self.possible.as_ref()).is_some_and(|own| own.iter().all(|topic| topics.contains(topic)))
    }

    /// Whether it surely asks for none of `topics`.
    pub(super) fn rules_out(&self, topics: &[Topic]) -> bool {
        (self.possible.as_ref()).is_some_and(|own| !own.iter().any(|topic| topics.contains(topic)))
    }

    /// Whether it surely asks only about what is said or sounds.
    pub(super) fn is_heard(&self) -> bool {
        self.is_only(&[Topic::Speech, Topic::Sounds])
    }

    /// Whether it is asked, and not surely about what is seen.
    pub(super) fn may_be_about_speech(&self) -> bool {
        use Topic::{Appearance, Motion, Repeats, Steps, Text};
        self.is_asked && !self.is_only(&[Text, Steps, Motion, Appearance, Repeats])
    }

    /// Whether one of `topics` is named, or none at all. A guess is too weak to leave a track out.
    pub(super) fn may_need(&self, topics: &[Topic]) -> bool {
        !self.is_named || self.has(topics)
    }

    /// A narrator tells the steps, and what is wrong.
    pub(super) fn needs_speech(&self) -> bool {
        self.may_need(&[Topic::Speech, Topic::Summary, Topic::Steps, Topic::Fault])
    }

    /// Whether a screen's text is worth following through every frame.
    pub(super) fn needs_all_text(&self) -> bool {
        self.may_need(&[Topic::Text, Topic::Summary, Topic::Steps, Topic::Fault])
    }

    /// Whether the picture model may find what it is about.
    pub(super) fn needs_matches(&self) -> bool {
        use Topic::{Appearance, Fault, Motion, Repeats, Sounds, Speech, Steps, Summary};
        !self.is_only(&[Summary, Speech, Sounds, Fault])
            && self.may_need(&[Appearance, Steps, Repeats, Motion])
    }

    /// Whether the asker has said that only the words, or the sounds, matter.
    pub(super) fn is_named_heard(&self) -> bool {
        self.is_named && self.is_heard()
    }
}

//! Cuts a look down to what is worth a reader's tokens: first what bears on the question, and then
//! an even sample of the rest.

use super::gather::Look;
use super::kind::Kind;
use super::passages::is_mostly_doubtful;
use super::spread::best_first;
use super::timeline::View;
use super::topic::Topic;
use crate::meaning::Section;
use crate::media::probe::Chapter;
use crate::search::Channel;
use crate::speech::Segment;
use crate::track::Item;

/// The longest transcript that is given whole, about five minutes of talk, and the room for the
/// passages of a longer one.
const SPEECH_BYTES: [usize; 2] = [4500, 1600];
/// The same where the question may be about what is said.
const ASKED_SPEECH_BYTES: [usize; 2] = [8000, 3800];
/// The same where most of it is doubtful. A little is enough to show that it needs a better model.
const DOUBTFUL_SPEECH_BYTES: [usize; 2] = [2000, 800];
const CHAPTER_BYTES: usize = 1200;
const OUTLINE_BYTES: usize = 2800;
const EVENT_BYTES: usize = 2600;
/// The room for views where their text is beside the question, in a clip, and in a long video. A clip
/// gets the largest too where its text or its course is asked for.
const ASIDE_VIEW_BYTES: usize = 600;
const SHORT_VIEW_BYTES: usize = 1100;
const LONG_VIEW_BYTES: usize = 2200;
/// The room that an item's times take in a reply.
const TIME_BYTES: usize = 12;

/// The parts of a [`Look`] to show, each in order of time.
pub struct Abridged<'a> {
    /// The chapters that fit.
    pub chapters: Vec<&'a Chapter>,
    /// The sections that fit.
    pub outline: Vec<&'a Section>,
    /// The views that fit.
    pub views: Vec<&'a View>,
    /// The steps, movements and sounds that fit.
    pub events: Vec<&'a (Channel, Item)>,
    /// Runs of neighbouring segments. Where the whole transcript fits, it is the only one.
    pub passages: Vec<&'a [Segment]>,
}

impl Look {
    /// Chooses what to show. `share` is 1 for the usual length, and less for a smaller reply.
    pub fn abridged(&self, share: f64) -> Abridged<'_> {
        let room = |bytes: usize| (bytes as f64 * share) as usize;
        let titles = self.chapters.iter().map(|chapter| &chapter.title);
        Abridged {
            outline: best_within(
                &self.outline,
                &vec![0.0; self.outline.len()],
                |one| one.title.len() + one.gist.as_ref().map_or(0, |gist| gist.text.len()),
                room(OUTLINE_BYTES),
            ),
            chapters: best_within(
                &self.chapters,
                &self.question.scores(titles),
                |chapter| chapter.title.len(),
                room(CHAPTER_BYTES),
            ),
            views: self.views_within(room(self.view_bytes())),
            events: best_within(
                &self.events,
                &self.event_scores,
                |(_, item)| item.text.len(),
                room(EVENT_BYTES),
            ),
            passages: (self.ranking).passages(&self.segments, self.speech_bytes().map(room)),
        }
    }

    fn speech_bytes(&self) -> [usize; 2] {
        let topics = &self.question.topics;
        if is_mostly_doubtful(&self.segments) {
            DOUBTFUL_SPEECH_BYTES
        } else if topics.is_unasked() || topics.rules_out(&[Topic::Speech, Topic::Summary]) {
            SPEECH_BYTES
        } else {
            ASKED_SPEECH_BYTES
        }
    }

    fn view_bytes(&self) -> usize {
        let topics = &self.question.topics;
        // Steps tell the text that each brings up.
        let has_steps = self
            .events
            .iter()
            .any(|(source, _)| source.name() == "steps");
        let is_wordy =
            topics.has(&[Topic::Text]) || topics.has(&[Topic::Steps, Topic::Fault]) && !has_steps;
        if topics.is_heard() || !topics.needs_all_text() {
            ASIDE_VIEW_BYTES
        } else if self.is_short() && !is_wordy {
            SHORT_VIEW_BYTES
        } else {
            LONG_VIEW_BYTES
        }
    }

    fn views_within(&self, room: usize) -> Vec<&View> {
        let topics = &self.question.topics;
        let is_in_an_image = |view: &View| {
            let mut cells = self.images.iter().flat_map(|image| &image.grid.cells);
            cells.any(|cell| cell.frame == view.frame)
        };
        // The headings of slides are a talk's contents.
        let is_for_contents = self.kind == Kind::Slides || self.is_for_an_overview();
        let is_worth_listing = |view: &&View| {
            if view.text.is_empty() {
                is_in_an_image(view) || self.is_about_changes() && self.is_short()
            } else if !topics.needs_all_text() {
                // In a long video it tells where to look.
                view.relevance > 0.0 && !self.is_short()
            } else if view.relevance > 0.0 || self.is_short() || is_for_contents {
                true
            } else if self.kind == Kind::Footage {
                // The text of even frames is mostly signs and logos.
                view.is_a_match || topics.has(&[Topic::Text])
            } else {
                is_in_an_image(view)
            }
        };
        let priority = |view: &&View| match is_in_an_image(view) {
            true => f64::MAX,
            false => view.priority() + f64::from(!view.text.is_empty()),
        };
        let views = Vec::from_iter(self.views.iter().filter(is_worth_listing));
        let priorities = Vec::from_iter(views.iter().map(priority));
        let kept = best_within(&views, &priorities, |view| view.text.len(), room);
        kept.into_iter().copied().collect()
    }
}

/// The best-scored items that fit in `room` bytes, in their own order.
fn best_within<'a, T>(
    items: &'a [T],
    scores: &[f64],
    bytes: impl Fn(&T) -> usize,
    mut room: usize,
) -> Vec<&'a T> {
    let mut kept = best_first(scores);
    kept.retain(|&place| {
        let left = room.checked_sub(bytes(&items[place]) + TIME_BYTES);
        room = left.unwrap_or(room);
        left.is_some()
    });
    kept.sort_unstable();
    kept.into_iter().map(|place| &items[place]).collect()
}

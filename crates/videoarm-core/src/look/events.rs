//! The measurements that a look gives: those that the question asks for, and the unusual unasked.

use std::cmp::Reverse;

use itertools::Itertools;

use super::images::Image;
use super::kind::Kind;
use super::speech::range_of;
use super::topic::Topic;
use super::topics::Topics;
use crate::media::time::{Span, round_tenths, short_clock};
use crate::motion::{self, EventKind, MotionEvent, MotionOptions};
use crate::ocr::Language;
use crate::sound::{self, SoundEvent, SoundKind};
use crate::speech::SpeechOptions;
use crate::steps;
use crate::system::Result;
use crate::text::shorten;
use crate::track::{Coverage, Driver, Item, ItemTrack};

/// A line of repeats is cut here. Its count comes first.
const MAX_CHARS: usize = 300;
/// Of what moves and is no glitch, the most that are listed.
const MAX_MOVEMENTS: usize = 5;
const MAX_UNASKED_GLITCHES: usize = 2;
/// More repeats than this are not described one by one, and more pitches not at all.
const MAX_DETAILED: usize = 3;

/// A track that a look runs only for some videos and questions.
pub(super) trait Measure: ItemTrack {
    /// `is_short` says whether every frame can be examined.
    fn suits(&self, kind: Kind, is_short: bool) -> bool;
}

pub(super) struct Movements<'a>(pub(super) &'a Topics);

impl Movements<'_> {
    fn is_asked_for(&self) -> bool {
        self.0.has(&[Topic::Motion, Topic::Fault])
    }

    /// The frames inside the commonest glitch, or for a question of motion inside the longest
    /// movement or a suspect. A question about anything else gets none.
    pub(super) fn picture(&self, driver: &Driver, span: Span, kind: Kind) -> Result<Option<Image>> {
        if !self.is_asked_for() {
            return Ok(None);
        }
        let found = motion::list(driver, &whole_picture(span))?;
        let glitches = found
            .groups
            .iter()
            .filter(|group| group[0].kind.is_glitch());
        let commonest = glitches.min_by_key(|group| Reverse(group.len()));
        let movements = (found.groups.iter().flatten()).filter(|one| one.is_a_movement());
        let longest = movements.max_by(|a, b| a.span.length().total_cmp(&b.span.length()));
        // In footage these are mostly the camera's.
        let other = (longest.or(found.suspects.first()))
            .filter(|_| kind != Kind::Footage && self.0.has(&[Topic::Motion]));
        let glitch = commonest.and_then(|group| motion::clearest(group));
        let drawn = (glitch.or(other)).map(|one| motion::draw(&driver.ctx, driver.media, one));
        Ok(drawn
            .transpose()?
            .map(|(grid, crop)| Image::new(grid, Some(crop))))
    }
}

fn whole_picture(span: Span) -> MotionOptions {
    MotionOptions {
        range: range_of(span),
        crop: None,
    }
}

fn item(start: f64, end: f64, text: &str) -> Item {
    Item::new(start, end, shorten(text, MAX_CHARS))
}

fn times(starts: impl Iterator<Item = f64>) -> String {
    starts
        .map(|start| short_clock(round_tenths(start)))
        .join(" ")
}

/// Such as `move 10 times, about 380 px up: 0:01.5 0:02.4 …`.
fn many_moves(group: &[MotionEvent]) -> String {
    let by_length = group
        .iter()
        .sorted_by_key(|one| one.offset.length())
        .collect_vec();
    let (count, usual) = (group.len(), by_length[group.len() / 2].way());
    format!(
        "move {count} times, about {usual}: {}",
        times(group.iter().map(|one| one.span.start))
    )
}

impl Measure for Movements<'_> {
    fn suits(&self, kind: Kind, is_short: bool) -> bool {
        let topics = [Topic::Motion, Topic::Fault, Topic::Repeats, Topic::Summary];
        let is_counted = kind == Kind::Footage && self.0.has(&[Topic::Repeats]);
        is_short
            && kind != Kind::Audio
            && self.0.may_need(&topics)
            && (kind == Kind::Screen || self.is_asked_for() || is_counted)
    }
}

impl ItemTrack for Movements<'_> {
    fn name(&self) -> &'static str {
        "motion"
    }

    fn items(&self, driver: &Driver, span: Span) -> Result<(Vec<Item>, Coverage)> {
        let found = motion::list(driver, &whole_picture(span))?;
        let (mut glitches, mut others): (Vec<_>, Vec<_>) =
            (found.groups.iter()).partition(|group| group[0].kind.is_glitch());
        if !self.is_asked_for() {
            glitches.sort_by_key(|group| Reverse(group.len() * motion::area_of(group).area()));
            glitches.truncate(MAX_UNASKED_GLITCHES);
        }
        others.retain(|group| match group[0].kind {
            _ if self.0.has(&[Topic::Motion]) => true,
            EventKind::Busy => self.is_asked_for(),
            kind => kind == EventKind::Move && group.len() > 1 && self.0.has(&[Topic::Repeats]),
        });
        let frames =
            |group: &[MotionEvent]| group.iter().map(MotionEvent::frame_count).sum::<u64>();
        others.sort_by_key(|group| Reverse(frames(group)));
        others.truncate(MAX_MOVEMENTS);
        let of_group = |group: &Vec<MotionEvent>| {
            let text = match group[0].kind {
                EventKind::Move if group.len() > MAX_DETAILED => many_moves(group),
                _ => motion::described(group, group),
            };
            item(group[0].span.start, group[group.len() - 1].span.end, &text)
        };
        let suspects = found.suspects.iter().filter(|_| self.is_asked_for());
        let suspects = suspects.map(|one| item(one.span.start, one.span.end, &one.as_a_suspect()));
        let items = glitches.into_iter().chain(others).map(of_group);
        Ok((items.chain(suspects).collect(), found.coverage))
    }
}

pub(super) struct Actions<'a>(pub(super) &'a Topics, pub(super) &'a Language);

impl Measure for Actions<'_> {
    fn suits(&self, kind: Kind, is_short: bool) -> bool {
        is_short && kind == Kind::Screen && self.0.has(&[Topic::Steps, Topic::Fault])
    }
}

impl ItemTrack for Actions<'_> {
    fn name(&self) -> &'static str {
        "steps"
    }

    fn items(&self, driver: &Driver, span: Span) -> Result<(Vec<Item>, Coverage)> {
        let found = steps::list(driver, range_of(span), self.1)?;
        let known = found
            .steps
            .iter()
            .filter(|step| step.action != steps::Action::Unknown);
        let items = known.map(|step| item(step.span.start, step.span.end, &step.to_string()));
        Ok((items.collect(), found.coverage))
    }
}

/// `None` for a file with no sound.
pub(super) struct Sounds<'a>(pub(super) &'a Topics, pub(super) Option<&'a SpeechOptions>);

impl Sounds<'_> {
    /// The level and the spectrogram, in which a count can be checked, if the question is about sounds.
    pub(super) fn picture(&self, driver: &Driver, span: Span) -> Result<Option<Image>> {
        let Some(options) = self.1.filter(|_| self.0.has(&[Topic::Sounds])) else {
            return Ok(None);
        };
        let groups = sound::list(driver, range_of(span), options)?.groups;
        let grid = sound::draw(driver, span, options, &groups)?;
        Ok(Some(Image {
            sound: Some(span),
            ..Image::new(grid, None)
        }))
    }
}

impl Measure for Sounds<'_> {
    fn suits(&self, _: Kind, is_short: bool) -> bool {
        let of_dropouts = [Topic::Speech, Topic::Fault, Topic::Summary];
        self.1.is_some()
            && (is_short && self.0.may_need(&of_dropouts) || self.0.has(&[Topic::Sounds]))
    }
}

impl ItemTrack for Sounds<'_> {
    fn name(&self) -> &'static str {
        "sound"
    }

    fn items(&self, driver: &Driver, span: Span) -> Result<(Vec<Item>, Coverage)> {
        let found = sound::list(driver, range_of(span), &self.1.cloned().unwrap_or_default())?;
        let is_asked_for = self.0.has(&[Topic::Sounds]);
        // Barks and knocks can pass for a voice, so a count of the rest alone would mislead.
        let is_wanted =
            |group: &&Vec<SoundEvent>| is_asked_for || group[0].kind == SoundKind::Dropout;
        let (tones, others): (Vec<_>, Vec<_>) = (found.groups.iter().filter(is_wanted))
            .partition(|group| group[0].kind == SoundKind::Tone);
        // A buzzer's strongest overtone changes from beep to beep, so the total is told too.
        let all = tones
            .iter()
            .copied()
            .flatten()
            .sorted_by(|a, b| a.start.total_cmp(&b.start))
            .collect_vec();
        let total = (tones.len() > 1).then(|| {
            let (count, starts) = (all.len(), times(all.iter().map(|one| one.start)));
            let text = format!(
                "tone {count} times in all, at {} pitches: {starts}",
                tones.len()
            );
            item(all[0].start, all[count - 1].end, &text)
        });
        let tones = if tones.len() > MAX_DETAILED {
            &[]
        } else {
            &tones[..]
        };
        let of_group = |group: &Vec<SoundEvent>| {
            let text = match &group[..] {
                [only] => only.to_string(),
                _ => sound::described(group, group),
            };
            item(group[0].start, group[group.len() - 1].end, &text)
        };
        let items = tones.iter().copied().chain(others).map(of_group);
        Ok((total.into_iter().chain(items).collect(), found.coverage))
    }
}

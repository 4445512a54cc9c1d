//! Gives each gesture of a range its words.

use std::collections::HashSet;

use itertools::Itertools;
use videoarm_geometry::Rect;
use videoarm_motion::{Effect, Event, Gesture, GestureKind, Stretch};

use super::labels;
use super::results::{self, Screen};
use super::screens::Screens;
use super::step::{Action, Response, Step};
use super::typing::{self, Typed};
use crate::media::time::TimeRange;
use crate::motion::{Scale, for_each_stretch, measure};
use crate::ocr::{Language, Readings, TextLine};
use crate::system::{Error, Result};
use crate::track::pieces::span_of;
use crate::track::{Coverage, Driver, Frames};

/// Of more effects, the first and the last two are read.
const MAX_READ_EFFECTS: usize = 3;
/// A line that is being typed at either end of the range is followed for this long.
const MAX_LINE_SECONDS: f64 = 10.0;

/// The steps of a range.
#[derive(Debug, Clone)]
pub struct Steps {
    /// In order of time.
    pub steps: Vec<Step>,
    /// What was examined.
    pub coverage: Coverage,
}

/// Fails unless the budget lets it measure and read all of the range.
pub(crate) fn list(driver: &Driver, range: TimeRange, language: &Language) -> Result<Steps> {
    let range = driver.frames(range.within(driver.media.duration)?)?;
    // A stretch that is measured further gets other gestures, so its text would be read in vain.
    if !measure(driver, &range)? {
        return Err(Error::out_of_budget());
    }
    let mut steps = Vec::new();
    let coverage = for_each_stretch(driver, &range, None, |stretch| {
        let mut reader = Reader {
            driver,
            stretch,
            scale: Scale::of(driver)?,
            language,
            screens: Screens::default(),
        };
        steps.extend(reader.steps(&range)?);
        Ok(())
    })?;
    Ok(Steps { steps, coverage })
}

struct Reader<'a> {
    driver: &'a Driver<'a>,
    stretch: &'a Stretch<'a>,
    scale: Scale,
    language: &'a Language,
    screens: Screens,
}

impl Reader<'_> {
    fn steps(&mut self, range: &Frames) -> Result<Vec<Step>> {
        let events = self.stretch.events();
        let typed = self.typed(&events, range)?;
        let by_keys = typed.iter().map(|one| one.gesture.clone()).collect_vec();
        let mut gestures = self.stretch.gestures(&events, &by_keys);
        gestures.retain(|gesture| range.contains(&gesture.first));
        self.screens
            .read(self.driver, gestures.iter().flat_map(frames), self.language)?;

        let mut steps: Vec<Step> = Vec::new();
        for gesture in &gestures {
            let is_its = |one: &&Typed| {
                (one.gesture.kind, one.gesture.first) == (gesture.kind, gesture.first)
            };
            let mut step = self.step(gesture, typed.iter().find(is_its))?;
            if step.action == Action::Type {
                let is_on_its_line = |click: &&Step| {
                    click.action == Action::Click
                        && click
                            .place
                            .zip(step.place)
                            .is_some_and(|(a, b)| a.y.abs_diff(b.y) <= 24)
                };
                if let Some(click) = steps.last_mut().filter(|click| is_on_its_line(&&**click)) {
                    // The click's frame shows the placeholder with no caret in it.
                    step.target = click.target.clone().or(step.target);
                    click.target.clone_from(&step.target);
                    // A click that only gave the focus changes no words but the field's own.
                    let own = step.target.as_deref().unwrap_or_default();
                    let is_own = |response: &&mut Response| {
                        strsim::normalized_levenshtein(&response.text, own) >= 0.5
                    };
                    if let Some(response) = click.response.as_mut().filter(is_own) {
                        (response.text, response.is_gone) = (String::new(), false);
                    }
                }
            }
            steps.push(step);
        }
        Ok(steps)
    }

    /// What was typed and run in `range`, and a little before and after it.
    fn typed(&self, events: &[Event], range: &Frames) -> Result<Vec<Typed>> {
        let seconds = |from, to| self.stretch.seconds(from, to);
        let mut keys = self.stretch.keys(events);
        keys.retain(|key| {
            seconds(key.frame, *range.start()).max(seconds(*range.end(), key.frame))
                <= MAX_LINE_SECONDS
        });
        let frames = self.stretch.frames_around(&keys);
        // Many of these show a pointer or a press among the words, and would spoil the labels.
        let mut screens = Screens::default();
        screens.read(self.driver, frames.iter().copied(), self.language)?;
        let inward = |line: &TextLine| TextLine {
            area: self.scale.inward(line.area),
            ..line.clone()
        };
        let state = |frame| (frame, screens.at(frame).iter().map(inward).collect());
        let states = frames.into_iter().map(state).collect_vec();
        let mut typed = typing::find(self.stretch, &keys, &states);
        let readings = Readings::new(self.driver, None, self.language)?;
        for one in typed
            .iter_mut()
            .filter(|one| one.text.is_some() && !one.ink.is_empty())
        {
            let ink = one
                .ink
                .iter()
                .map(|&(frame, area)| (frame, self.scale.area(area)));
            let ink = ink.sorted_by_key(|&(frame, _)| frame).collect_vec();
            let lines = readings.of_areas(self.driver, &ink)?.into_iter().flatten();
            one.reread(&lines.collect_vec());
        }
        typed.dedup_by(|next, last| typing::join_lines(self.stretch, last, next));
        Ok(typed)
    }

    fn step(&self, gesture: &Gesture, typed: Option<&Typed>) -> Result<Step> {
        let place = gesture.place.map(|place| self.scale.point(place));
        let control = gesture.control.map(|area| self.scale.area(area));
        let pointed_at = gesture.first.saturating_sub(1);
        let label = place
            .filter(|_| matches!(gesture.kind, GestureKind::Click | GestureKind::Drag))
            .and_then(|place| {
                // Another screen may have other words at that place.
                let around = self.scale.inward(Rect::at(place).grown(40, 4));
                let is_same_screen = |&frame: &u64| {
                    (gesture.before..=pointed_at).contains(&frame)
                        || !self.stretch.has_redrawn(
                            frame.min(pointed_at) + 1..=frame.max(gesture.before),
                            around,
                        )
                };
                let others = self
                    .screens
                    .frames()
                    .filter(is_same_screen)
                    .sorted_by_key(|frame| frame.abs_diff(gesture.before))
                    .map(|frame| self.screen(frame));
                let label = labels::at(place, control, self.screen(pointed_at), others)?;
                Some(TextLine {
                    text: labels::mended(&label.text, &self.clear_words()),
                    ..label
                })
            });
        let action = match gesture.kind {
            GestureKind::Click => Action::Click,
            GestureKind::Typing => Action::Type,
            GestureKind::Command => Action::Command,
            GestureKind::Scroll => Action::Scroll,
            GestureKind::Drag => Action::Drag,
            GestureKind::Unknown => Action::Unknown,
        };
        Ok(Step {
            action,
            span: span_of(self.driver.index()?, &(gesture.first..=gesture.end())),
            frame: gesture.first,
            last_frame: gesture.end(),
            is_doubtful: gesture.is_doubtful && label.is_none()
                || label.as_ref().is_some_and(|label| label.is_doubtful())
                || typed.is_some_and(|typed| typed.is_doubtful),
            target: label
                .map(|label| label.text)
                .or(typed.and_then(|typed| typed.placeholder.clone())),
            text: typed.and_then(|typed| typed.text.clone()),
            place,
            offset: self.scale.offset(gesture.offset),
            response: self.response(gesture, typed.and_then(|typed| typed.prompt.as_deref())),
        })
    }

    /// The words that some frame shows surely, and clear of the pointer.
    fn clear_words(&self) -> HashSet<&str> {
        let in_the_clear = |frame| {
            let Screen { lines, pointer } = self.screen(frame);
            lines.iter().filter(move |line| {
                !line.is_doubtful() && pointer.is_none_or(|image| !image.overlaps(line.area))
            })
        };
        self.screens
            .frames()
            .flat_map(in_the_clear)
            .flat_map(|line| line.text.split(' '))
            .collect()
    }

    fn screen(&self, frame: u64) -> Screen<'_> {
        Screen {
            lines: self.screens.at(frame),
            pointer: self
                .stretch
                .hidden_at(frame)
                .map(|image| self.scale.area(image)),
        }
    }

    /// What came in each effect, timed by the one that brought most. If nothing came, what went.
    fn response(&self, gesture: &Gesture, prompt: Option<&str>) -> Option<Response> {
        let (effects, start) = (
            read_effects(gesture).collect_vec(),
            gesture.first.saturating_sub(1),
        );
        let typed = gesture
            .control
            .filter(|_| gesture.kind.is_by_keys())
            .map(|area| self.scale.area(area));
        let befores = [if typed.is_some() { gesture.last } else { start }]
            .into_iter()
            .chain(effects.iter().map(|effect| effect.last));
        let changes = |is_gone: bool| {
            let of = |(effect, before): (&&Effect, u64)| {
                let (old, new, area) = (
                    self.screen(before),
                    self.screen(effect.last),
                    self.scale.area(effect.area),
                );
                let mut lines = if is_gone {
                    results::only_in(old, new, area)
                } else {
                    let passing = effect.passing.map(|frame| self.screen(frame));
                    let mut came = passing.map_or(Vec::new(), |passing| {
                        let gone = results::only_in(passing, new, area);
                        let mut came = results::only_in(passing, old, area);
                        came.retain(|line| {
                            !line.is_doubtful() && gone.iter().any(|one| std::ptr::eq(*one, *line))
                        });
                        came
                    });
                    came.extend(results::only_in(new, old, area));
                    came
                };
                lines.retain(|line| {
                    typed.is_none_or(|typed| {
                        !typed.overlaps(line.area)
                            || before != gesture.last
                            || effect.area.height > 4 * typed.height
                    })
                });
                lines.retain(|line| {
                    self.stretch
                        .has_redrawn(effect.first..=effect.last, self.scale.inward(line.area))
                });
                lines.retain(|line| {
                    prompt.is_none_or(|prompt| prompt.len() < 3 || !line.text.starts_with(prompt))
                });
                (effect.first, lines)
            };
            let all = effects.iter().zip(befores.clone()).map(of).collect_vec();
            let letters = |(_, lines): &&(u64, Vec<&TextLine>)| {
                lines.iter().map(|line| line.text.len()).sum::<usize>()
            };
            let &(frame, _) = all
                .iter()
                .rev()
                .max_by_key(letters)
                .filter(|(_, lines)| !lines.is_empty())?;
            let lines = all
                .into_iter()
                .flat_map(|(_, lines)| lines)
                .unique_by(|line| &line.text)
                .collect_vec();
            Some((results::summary(&lines), is_gone, frame))
        };
        let wordless = || {
            gesture
                .effects
                .iter()
                .find(|effect| !effect.is_only_a_press)
                .map(|effect| (String::new(), false, effect.first))
        };
        let (text, is_gone, frame) = changes(false).or_else(|| changes(true)).or_else(wordless)?;
        let seconds = self.stretch.seconds(gesture.acted(), frame).max(0.0);
        Some(Response {
            text,
            is_gone,
            seconds,
        })
    }
}

fn read_effects(gesture: &Gesture) -> impl Iterator<Item = &Effect> {
    let skipped = 1..gesture.effects.len().saturating_sub(MAX_READ_EFFECTS - 1);
    gesture
        .effects
        .iter()
        .enumerate()
        .filter(move |(place, _)| !skipped.contains(place))
        .map(|(_, effect)| effect)
}

/// The frames that show a gesture's label and its result.
fn frames(gesture: &Gesture) -> impl Iterator<Item = u64> {
    let has_words = matches!(gesture.kind, GestureKind::Click | GestureKind::Drag)
        || !gesture.effects.is_empty();
    let own = if gesture.kind.is_by_keys() {
        [gesture.last; 2]
    } else {
        [gesture.before, gesture.first.saturating_sub(1)]
    };
    let own = own.into_iter().filter(move |_| has_words);
    own.chain(
        read_effects(gesture).flat_map(|effect| effect.passing.into_iter().chain([effect.last])),
    )
}

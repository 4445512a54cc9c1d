//! The text of `videoarm-look`.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use videoarm_core::look::Kind;
use videoarm_core::media::probe::Chapter;
use videoarm_core::media::time::round_tenths;
use videoarm_core::search::{Channel, Searched};

use super::ending::{Ending, counted, name, span, time, when, write_next_action};
use super::search::covered;
use super::source::write_chapters;
use crate::look::Reply;

impl Display for Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let silent = when(!self.meta.has_audio, ", no audio");
        writeln!(
            f,
            "{}, {} long{silent}",
            name(&self.kind),
            time(self.meta.duration)
        )?;
        self.images.iter().try_for_each(|image| image.fmt(f))?;
        // An outline that follows the chapters has their titles.
        let is_outlined =
            |chapter: &Chapter| self.outline.iter().any(|one| one.title == chapter.title);
        if !self.chapters.iter().all(is_outlined) {
            write_chapters(f, &self.chapters)?;
        }
        if !self.outline.is_empty() {
            writeln!(f, "outline, each with its most central sentence:")?;
        }
        for one in &self.outline {
            let said = one.said.map_or(String::new(), |span| {
                format!(": [{}] {}", time(span.start.floor()), one.gist)
            });
            writeln!(f, "{} {}{said}", time(one.start_time.floor()), one.title)?;
        }
        let tenths = |seconds: f64| time(round_tenths(seconds));
        let (bare, with_text): (Vec<_>, Vec<_>) =
            (self.views.iter()).partition(|v| v.text.is_empty());
        if !with_text.is_empty() {
            let new = when(self.kind == Kind::Screen, "new ");
            writeln!(f, "views, with their {new}text:")?;
        }
        // Between sampled frames anything may show, so only the moment of the reading is told.
        let is_sampled = self.searched.iter().any(|one| {
            let has_gaps = one.source == Channel::Screen && one.max_gap_seconds > 0.0;
            has_gaps && (self.kind != Kind::Slides || !one.complete)
        });
        for view in with_text {
            let [start, end] = [view.start_time, view.end_time].map(tenths);
            match is_sampled {
                true => writeln!(f, "{} {}", time(view.time), view.text)?,
                false => writeln!(f, "{start}-{end} {}", view.text)?,
            }
        }
        if !bare.is_empty() && self.kind != Kind::Footage && self.tells_changes {
            let mut starts = Vec::from_iter(bare.iter().map(|view| tenths(view.start_time)));
            starts.dedup();
            writeln!(f, "other views begin at {}", starts.join(", "))?;
        }
        let matches = Vec::from_iter(self.matches.iter().filter(|one| !one.weak));
        if !matches.is_empty() {
            writeln!(f, "most like the question, by the picture model:")?;
        }
        for one in matches {
            let [start, end] = [one.start_time, one.end_time].map(tenths);
            let frame = one
                .frame
                .map(|frame| format!(" #{frame}"))
                .unwrap_or_default();
            writeln!(f, "{start}-{end} {}{frame}", one.score)?;
        }
        for source in self.events.iter().map(|event| event.source.name()).unique() {
            writeln!(f, "{source}:")?;
            for event in self
                .events
                .iter()
                .filter(|event| event.source.name() == source)
            {
                writeln!(f, "{} {}", time(event.start_time), event.text)?;
            }
        }
        if !self.paragraphs.is_empty() {
            let part = when(self.omitted.segments > 0, ", in passages");
            write!(f, "speech{part}:\n{}", self.paragraphs)?;
        }
        // A measurement is named only where there is nothing else, as it misses too much to prove
        // that nothing happened.
        let has_run = |one: &&Searched| match one.source {
            Channel::Speech => one.backend.is_some(),
            Channel::Track(_) => !one.complete || self.searched.len() == 1,
            _ => true,
        };
        let whole = format!(" {}", span(0.0, self.meta.duration));
        let searched = self.searched.iter().filter(has_run).map(covered).join("; ");
        if !searched.is_empty() {
            writeln!(f, "-- searched: {}", searched.replace(&whole, ""))?;
        }
        let held = [
            (Channel::Speech, self.meta.has_audio),
            (Channel::Screen, self.kind != Kind::Audio),
        ];
        let is_spared = |&(source, is_held): &(Channel, bool)| {
            is_held && self.searched.iter().all(|one| one.source != source)
        };
        let spared = held.into_iter().filter(is_spared);
        let spared = spared.map(|(source, _)| source.name()).join("; ");
        if !spared.is_empty() {
            writeln!(f, "-- not searched: {spared}")?;
        }
        write_next_action(f, self.next_action.as_ref())?;
        let omitted = [
            (self.omitted.chapters, "chapter"),
            (self.omitted.views, "view"),
            (self.omitted.segments, "segment"),
            (self.omitted.events, "event"),
        ];
        let omitted = (omitted.into_iter().filter(|(count, _)| *count > 0))
            .map(|(count, noun)| format!("{} not listed", counted(count, noun)));
        Ending::new(&self.completion, omitted)
            .citing(&self.recorded)
            .fmt(f)
    }
}

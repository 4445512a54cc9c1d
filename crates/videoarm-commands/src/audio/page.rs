//! Cuts a transcript into replies that an agent can read whole, each segment in just one.

use videoarm_core::media::time::Span;
use videoarm_core::speech::{Segment, Transcript};
use videoarm_core::system::Context;

use crate::completion::IncompleteReason;
use crate::paging::Form;
use crate::requests::audio::Format;

/// For the keys and paths around the words, and warnings that come late.
const RESERVED_CHARS: usize = 1500;

pub struct Pager {
    format: Format,
    /// `None` for no pages.
    room: Option<usize>,
    skip: usize,
}

pub struct Page<'a> {
    pub segments: &'a [Segment],
    /// The part of the range that the page accounts for.
    pub span: Span,
    pub rest: Option<Rest>,
}

/// Where the next reply goes on.
pub struct Rest {
    pub start: f64,
    /// How many segments at `start` have been given already.
    pub skip: usize,
    pub reason: IncompleteReason,
}

impl Pager {
    /// The paths in `next` come again in the reply, on their own.
    pub fn new(format: Format, is_paged: bool, skip: usize, next: &str) -> Self {
        let form = if format == Format::Text {
            Form::Text
        } else {
            Form::Json
        };
        let fixed = RESERVED_CHARS + 3 * escaped_length(next);
        Self {
            format,
            room: is_paged.then(|| form.page_size().saturating_sub(fixed)),
            skip,
        }
    }

    pub fn is_full(&self, segments: &[Segment]) -> bool {
        self.room
            .is_some_and(|room| self.end_of_page(segments, room) < segments.len())
    }

    pub fn page<'a>(&self, ctx: &Context, speech: &'a Transcript) -> Page<'a> {
        let warnings = ctx
            .warnings()
            .iter()
            .map(|warning| escaped_length(&warning.plain()) + 12)
            .sum();
        // Captions go on beyond a stretch that is still to be transcribed, and wait for a later page.
        let is_reached = |segment: &Segment| speech.stopped_at.is_none_or(|at| segment.start < at);
        let reached = &speech.segments[..speech.segments.partition_point(is_reached)];
        self.cut(reached, speech.span, speech.stopped_at, warnings)
    }

    fn cut<'a>(
        &self,
        all: &'a [Segment],
        asked: Span,
        stopped_at: Option<f64>,
        taken: usize,
    ) -> Page<'a> {
        let end = self.room.map_or(all.len(), |room| {
            self.end_of_page(all, room.saturating_sub(taken))
        });
        let goes_on = match all.get(end) {
            Some(next) => Some((next.start.max(asked.start), IncompleteReason::Page)),
            None => stopped_at.map(|time| (time, IncompleteReason::Budget)),
        };
        let rest = goes_on.map(|(start, reason)| Rest {
            start,
            skip: all[..end]
                .iter()
                .filter(|given| given.overlaps(start, asked.end))
                .count(),
            reason,
        });
        Page {
            segments: &all[self.skip.min(end)..end],
            span: Span {
                start: asked.start,
                end: rest.as_ref().map_or(asked.end, |rest| rest.start),
            },
            rest,
        }
    }

    /// At least one segment, so that every page gets further.
    fn end_of_page(&self, segments: &[Segment], room: usize) -> usize {
        let mut used = 0;
        let fitting = segments.iter().skip(self.skip).take_while(|segment| {
            used += self.cost(segment);
            used <= room
        });
        self.skip
            .saturating_add(fitting.count().max(1))
            .min(segments.len())
    }

    /// No fewer bytes than the segment adds to a reply, indented or not.
    fn cost(&self, segment: &Segment) -> usize {
        let speaker = segment.speaker.as_deref().map_or(0, escaped_length);
        let marks = usize::from(segment.language.is_some()) + usize::from(segment.is_doubtful);
        match self.format {
            Format::Json => {
                let keys = 150 + 22 * usize::from(speaker > 0) + 26 * marks;
                2 * escaped_length(&segment.text) + speaker + keys
            }
            _ => segment.text.len() + 14 + speaker + 6 * marks,
        }
    }
}

fn escaped_length(text: &str) -> usize {
    text.len() + text.matches(['"', '\\']).count()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        /// Whole seconds make segments share starts, overlap and touch the range's ends.
        #[test]
        fn pages_give_each_segment_once(
            mut times in prop::collection::vec((0..12_u8, 0..5_u8), 0..40), start in 0..6_u8, length in 0..8_u8,
        ) {
            times.sort_by_key(|&(start, _)| start);
            let segment = |(number, &(start, length)): (usize, &(u8, u8))| {
                Segment::new(start.into(), (start + length).into(), &number.to_string())
            };
            let all: Vec<_> = times.iter().enumerate().map(segment).collect();
            let within = |span: Span| -> Vec<_> {
                all.iter().filter(|segment| segment.overlaps(span.start, span.end)).cloned().collect()
            };
            let asked = Span { start: start.into(), end: (start + length).into() };
            let (mut given, mut next) = (Vec::new(), Some((asked.start, 0)));
            while let Some((start, skip)) = next {
                let span = Span { start, ..asked };
                let segments = within(span);
                let page = Pager { format: Format::Text, room: Some(50), skip }.cut(&segments, span, None, 0);
                prop_assert!(page.rest.is_none() || !page.segments.is_empty());
                given.extend_from_slice(page.segments);
                next = page.rest.map(|rest| (rest.start, rest.skip));
            }
            prop_assert_eq!(given, within(asked));
        }
    }
}

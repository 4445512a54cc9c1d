//! Cuts a transcript into replies that an agent can read whole, each segment in just one.

use std::ops::Range;

use videoarm_core::media::time::Span;
use videoarm_core::speech::Segment;

use crate::completion::IncompleteReason;

pub(crate) struct Page<'a> {
    pub(crate) segments: &'a [Segment],
    /// The part of the range that the page accounts for.
    pub(crate) span: Span,
    pub(crate) rest: Option<Rest>,
}

/// Where the next reply goes on.
pub(crate) struct Rest {
    pub(crate) start: f64,
    /// How many segments at `start` have been given already.
    pub(crate) skip: usize,
    pub(crate) reason: IncompleteReason,
}

impl<'a> Page<'a> {
    /// The segments at `places` among `all` those of the range `asked`. The transcript ends at
    /// `stopped_at` where the budget stopped it.
    pub(crate) fn of(
        all: &'a [Segment],
        places: Range<usize>,
        asked: Span,
        stopped_at: Option<f64>,
    ) -> Self {
        let goes_on = match all.get(places.end) {
            Some(next) => Some((next.start.max(asked.start), IncompleteReason::Page)),
            None => stopped_at.map(|time| (time, IncompleteReason::Budget)),
        };
        let given = all[..places.end].iter();
        let rest = goes_on.map(|(start, reason)| Rest {
            start,
            skip: given.filter(|one| one.overlaps(start, asked.end)).count(),
            reason,
        });
        Self {
            segments: &all[places],
            span: Span {
                start: asked.start,
                end: rest.as_ref().map_or(asked.end, |rest| rest.start),
            },
            rest,
        }
    }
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
                let page = Page::of(&segments, skip..segments.len().min(skip + 3), span, None);
                prop_assert!(page.rest.is_none() || !page.segments.is_empty());
                given.extend_from_slice(page.segments);
                next = page.rest.map(|rest| (rest.start, rest.skip));
            }
            prop_assert_eq!(given, within(asked));
        }
    }
}

//! Turns what went wrong in the chunks of a range into a few warnings.

use itertools::Itertools;

use super::chunks::Chunk;
use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::{Context, Message};
use crate::text::first_few;

/// More than these would crowd the words out of a reply.
const MAX_WARNINGS: usize = 4;
const MAX_PLACES: usize = 6;
/// Stretches that are closer together than this are named as one.
const MIN_GAP_SECONDS: f64 = 3.0;

#[derive(Debug, Default)]
pub(crate) struct Doubts {
    warnings: Vec<Message>,
    troubles: Vec<(f64, String)>,
    accents: Vec<String>,
    /// Voice that gave no words, in order.
    wordless: Vec<Span>,
    /// Some of that voice may be music, as the segmenter was not run.
    may_be_music: bool,
    chunks_with_voice: usize,
    doubtful_chunks: usize,
}

impl Doubts {
    /// Takes a chunk's doubts, and those of its wordless stretches that overlap `asked`.
    pub(crate) fn add(&mut self, chunk: &Chunk, asked: Span) {
        for warning in &chunk.doubts {
            if !self.warnings.contains(warning) {
                self.warnings.push(warning.clone());
            }
        }
        self.troubles.extend(chunk.troubles.iter().cloned());
        self.accents.extend(chunk.accent.clone());
        self.may_be_music |= !chunk.is_segmented;
        if !chunk.segments.is_empty() || (chunk.is_segmented && !chunk.wordless.is_empty()) {
            self.chunks_with_voice += 1;
            self.doubtful_chunks += usize::from(chunk.is_doubtful());
        }
        let is_asked = |stretch: &Span| stretch.end >= asked.start && stretch.start <= asked.end;
        for stretch in chunk.wordless.iter().copied().filter(is_asked) {
            match self.wordless.last_mut() {
                Some(last) if stretch.start - last.end < MIN_GAP_SECONDS => {
                    last.end = last.end.max(stretch.end);
                }
                _ => self.wordless.push(stretch),
            }
        }
    }

    /// Whether someone surely speaks where there are no words.
    pub(crate) fn has_unclear_speech(&self) -> bool {
        !self.wordless.is_empty() && !self.may_be_music
    }

    pub(crate) fn is_worth_a_better_model(&self) -> bool {
        self.doubtful_chunks * 2 > self.chunks_with_voice
    }

    pub(crate) fn warn(&self, ctx: &Context) {
        let times_heard = |own: &&String| self.accents.iter().filter(|one| one == own).count();
        if let Some(language) = self.accents.iter().max_by_key(times_heard) {
            ctx.warn(message!(
                "some speech is taken for English with an accent; if it is {}, give that as <language>",
                language
            ));
        }
        let of_trouble = |what: &String| {
            let own = self.troubles.iter().filter(|one| one.1 == *what);
            let times = own.map(|one| one.0).sorted_by(f64::total_cmp);
            let places = first_few(times.map(whole_clock).dedup(), MAX_PLACES);
            Message::from(format!("the speech near {places} {what}"))
        };
        let kinds = self.troubles.iter().map(|(_, what)| what).unique();
        let all = (self.warnings.iter().cloned()).chain(kinds.map(of_trouble));
        let all = all.collect_vec();
        (all.iter().take(MAX_WARNINGS)).for_each(|warning| ctx.warn(warning));
        if all.len() > MAX_WARNINGS {
            let more = all.len() - MAX_WARNINGS;
            ctx.warn(format!("{more} more doubts are not listed"));
        }
        if self.wordless.is_empty() {
            return;
        }
        let name = |span: &Span| format!("{}-{}", whole_clock(span.start), whole_clock(span.end));
        let places = first_few(self.wordless.iter().map(name), MAX_PLACES);
        ctx.warn(match self.may_be_music {
            true => message!(
                "sound like a voice gave no words at {}: it is music or noise, or speech too \
                 unclear for this model, which a larger <model> may hear",
                places
            ),
            false => message!(
                "a voice gave no words at {}: it is no speech, or too unclear for this model",
                places
            ),
        });
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::system::{Settings, Silent};

    #[test]
    fn one_warning_names_the_places_of_one_trouble() {
        let trouble = |number: u32| {
            let what = if number == 2 { "looped" } else { "was unclear" };
            (f64::from(number) * 30.0, what.to_owned())
        };
        let chunk = Chunk {
            troubles: (0..9).map(trouble).collect(),
            ..Chunk::default()
        };
        let accented = ["ml", "ta", "ta", "te"].map(|language| Chunk {
            accent: Some(language.to_owned()),
            ..Chunk::default()
        });
        let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
        let mut doubts = Doubts::default();
        for chunk in [chunk].iter().chain(&accented) {
            doubts.add(
                chunk,
                Span {
                    start: 0.0,
                    end: 300.0,
                },
            );
        }
        doubts.warn(&ctx);
        let warnings = ctx.warnings().iter().map(Message::plain).collect_vec();
        assert!(warnings[0].contains("if it is ta,"), "{warnings:?}");
        assert_eq!(
            warnings[1..],
            [
                "the speech near 0:00, 0:30, 1:30, 2:00, 2:30, 3:00 and 2 more was unclear",
                "the speech near 1:00 looped"
            ]
        );
    }
}

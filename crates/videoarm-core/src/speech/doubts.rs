//! Turns what went wrong in the chunks of a range into a few warnings.

use super::chunks::Chunk;
use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::{Context, Message};

/// More than these would crowd the words out of a reply.
const MAX_WARNINGS: usize = 4;
const MAX_STRETCHES: usize = 6;
/// Stretches that are closer together than this are named as one.
const MIN_GAP_SECONDS: f64 = 3.0;

#[derive(Debug, Default)]
pub(crate) struct Doubts {
    warnings: Vec<Message>,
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
        for warning in self.warnings.iter().take(MAX_WARNINGS) {
            ctx.warn(warning);
        }
        if self.warnings.len() > MAX_WARNINGS {
            let more = self.warnings.len() - MAX_WARNINGS;
            ctx.warn(format!("{more} more places are doubtful too"));
        }
        if self.wordless.is_empty() {
            return;
        }
        let name = |span: &Span| format!("{}-{}", whole_clock(span.start), whole_clock(span.end));
        let mut places = Vec::from_iter(self.wordless.iter().take(MAX_STRETCHES).map(name));
        if self.wordless.len() > MAX_STRETCHES {
            places.push(format!("and {} more", self.wordless.len() - MAX_STRETCHES));
        }
        let places = places.join(", ");
        ctx.warn(match self.may_be_music {
            true => message!(
                "sound like a voice gave no words at {}: it is music or noise, or speech too \
                 unclear for this model, which a larger <model> may hear",
                places
            ),
            false => message!(
                "a voice gave no words at {}: it is too unclear for this model",
                places
            ),
        });
    }
}

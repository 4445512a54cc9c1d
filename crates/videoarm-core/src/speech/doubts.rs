//! Turns what went wrong in the chunks of a range into a few warnings.

use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::{Context, Message};

/// More than these would crowd the words out of a reply.
const MAX_WARNINGS: usize = 4;
const MAX_STRETCHES: usize = 6;
/// Stretches that are closer together than this are named as one.
const MIN_GAP_SECONDS: f64 = 3.0;

#[derive(Default)]
pub(crate) struct Doubts {
    warnings: Vec<Message>,
    /// Voice that gave no words, in order.
    wordless: Vec<Span>,
}

impl Doubts {
    /// Takes a chunk's doubts, and those of its wordless stretches that overlap `asked`.
    pub(crate) fn add(&mut self, warnings: Vec<Message>, wordless: Vec<Span>, asked: Span) {
        for warning in warnings {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        let is_asked = |stretch: &Span| stretch.end >= asked.start && stretch.start <= asked.end;
        for stretch in wordless.into_iter().filter(is_asked) {
            match self.wordless.last_mut() {
                Some(last) if stretch.start - last.end < MIN_GAP_SECONDS => {
                    last.end = last.end.max(stretch.end);
                }
                _ => self.wordless.push(stretch),
            }
        }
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
        ctx.warn(message!(
            "sound like a voice gave no words at {}: it is music or noise, or speech too unclear \
             for this model, which a larger <model> may hear",
            places.join(", ")
        ));
    }
}

//! Compares words with text that was transcribed, read by OCR or written by an agent.
//!
//! | Caller | Asks | With |
//! |---|---|---|
//! | A search | Where is this, or something like it? | `Query` |
//! | The look | Which words do these texts share? | `stems` |
//! | Recall | How strongly does this record have each keyword? | [`Keywords`] |
//! | The checker | Is this here, word for word? If not, what is nearest? | [`Text`], [`nearest`] |
//!
//! All of them take their letters from [`crate::text::fold`].

mod keywords;
mod numbers;
mod phrase;
mod query;
mod stems;
mod symbols;
mod terms;
mod tokens;

pub use keywords::Keywords;
pub use phrase::{Flaw, Occurrence, Reader, Text};
pub use query::nearest;
pub(super) use query::{MAX_WORDS_SCORE, MIN_EXACT_SCORE, Match, Query};
pub(crate) use stems::stems;
pub(crate) use symbols::signs;
pub use terms::is_negation;

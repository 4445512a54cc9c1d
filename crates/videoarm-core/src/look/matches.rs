//! The moments of footage that the picture model takes a question to be about.
//!
//! A first look fetches no model for this: that would take minutes that nobody asked for.

use super::views::View;
use crate::media::time::Span;
use crate::message;
use crate::pictures::{PictureOptions, model};
use crate::search::{self, Hit, Searched};
use crate::system::{Code, Result};
use crate::track::{Driver, optional};

const MAX_MATCHES: usize = 4;
/// The model was trained on captions, and takes these for text that the picture shows.
const ASKING_WORDS: &str = "when what where which who whom whose why how many much does do did is \
    are was were can could will would it there first last time times point moment video clip film \
    happen happens happened appear appears shown seen see we you";

pub(super) struct Matches {
    /// The best first.
    pub hits: Vec<Hit>,
    pub searched: Searched,
}

/// What is asked of the picture model.
pub(super) struct Matching<'a> {
    pub span: Span,
    /// Its choices follow on lines of their own.
    pub question: &'a str,
    pub options: &'a PictureOptions,
}

impl Matching<'_> {
    /// `None` where the question names no thing, or with a warning where the model cannot be used.
    pub fn find(&self, driver: &Driver) -> Result<Option<Matches>> {
        let (ctx, words) = (&driver.ctx, description(self.question));
        if words.is_empty() {
            return Ok(None);
        }
        let found = self.options.model(ctx).and_then(|name| {
            if !model::is_at_hand(ctx, &name) {
                ctx.warn(message!(
                    "the frames are spread evenly: <@find> <in> picture can find what the \
                     question describes, and once it has fetched its model a look does so too"
                ));
                return Ok(None);
            }
            // Loading the model cannot be interrupted.
            driver.check()?;
            let (mut hits, searched) =
                search::pictures(driver, self.options, &words, self.span, false)?;
            hits.truncate(MAX_MATCHES);
            Ok(Some(Matches { hits, searched }))
        });
        let is_excused =
            |code| matches!(code, Code::BadModel | Code::ModelNotFound | Code::Network);
        Ok(optional(ctx, "the pictures were not searched", is_excused, found)?.flatten())
    }
}

impl Matches {
    /// Gives each a view, so that it is pictured. `views` stay in order of time.
    pub fn add_to(&self, views: &mut Vec<View>) {
        for hit in &self.hits {
            let Some((frame, _)) = hit.seen else { continue };
            match views.iter_mut().find(|view| view.frame == frame) {
                Some(view) => view.is_a_match = true,
                None => views.push(View::of_match(hit.span, frame)),
            }
        }
        views.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
    }
}

/// "When does the red car pass?" becomes "the red car pass".
fn description(question: &str) -> String {
    let words = (question
        .lines()
        .next()
        .unwrap_or_default()
        .split_whitespace())
    .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
    .filter(|word| {
        !ASKING_WORDS
            .split(' ')
            .any(|one| one.eq_ignore_ascii_case(word))
    });
    let words = Vec::from_iter(words.filter(|word| !word.is_empty()));
    let is_little = |word: &&str| {
        ["a", "an", "the", "this", "in", "of", "at", "about"].contains(&&*word.to_lowercase())
    };
    match words.iter().all(is_little) {
        true => String::new(),
        false => words.join(" "),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_question_loses_its_asking_words_and_may_name_nothing() {
        assert_eq!(
            description("When does the red car pass?\nEarly\nLate"),
            "the red car pass"
        );
        assert_eq!(description("What happens in this video?"), "");
    }
}

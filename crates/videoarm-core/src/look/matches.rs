//! Searches footage with the picture model, for the moments that a question describes.
//!
//! A first look never downloads the model for this, since that can take minutes.

use itertools::Itertools;

use super::timeline::View;
use crate::media::time::Span;
use crate::message;
use crate::pictures::{PictureOptions, model};
use crate::search::{self, Hit, Searched};
use crate::system::{Code, Result};
use crate::track::{Driver, optional};

const MAX_MATCHES: usize = 4;
/// These are dropped from a question. The model was trained on captions, and would take them for
/// text that the picture shows.
const QUESTION_WORDS: &str = "when what where which who whom whose why how many much does do did is \
    are was were can could will would it there first last time times point moment video clip film \
    happen happens happened appear appears shown seen see we you";
/// A description with only these words describes nothing.
const STOP_WORDS: &str = "a an the this in of at about";

pub(super) struct Matches {
    /// The best first.
    pub(crate) hits: Vec<Hit>,
    pub(crate) searched: Searched,
}

impl Matches {
    /// `None` where the question names no thing, or with a warning where the model cannot be used.
    pub(crate) fn find(
        driver: &Driver,
        options: &PictureOptions,
        question: &str,
        span: Span,
    ) -> Result<Option<Self>> {
        let (ctx, words) = (&driver.ctx, description(question));
        if words.is_empty() {
            return Ok(None);
        }
        let found = options.model(ctx).and_then(|name| {
            if !model::is_at_hand(ctx, &name) {
                ctx.warn(message!(
                    "the frames are spread evenly: <@find> <in> picture can find what the \
                     question describes, and once it has fetched its model a look does so too"
                ));
                return Ok(None);
            }
            // Loading the model cannot be interrupted.
            driver.check()?;
            let (mut hits, searched) = search::pictures(driver, options, &words, span, false)?;
            hits.truncate(MAX_MATCHES);
            Ok(Some(Self { hits, searched }))
        });
        let is_excused =
            |code| matches!(code, Code::BadModel | Code::ModelNotFound | Code::Network);
        Ok(optional(ctx, "the pictures were not searched", is_excused, found)?.flatten())
    }

    /// Gives each match a view, so that an image shows it. `views` stay in order of time.
    pub(crate) fn add_to(&self, views: &mut Vec<View>) {
        for hit in &self.hits {
            let Some((frame, _)) = hit.seen else { continue };
            match views.iter_mut().find(|view| view.frame == frame) {
                Some(view) => view.is_a_match = true,
                None => views.push(View {
                    is_a_match: true,
                    ..View::new(hit.span, frame..=frame, frame)
                }),
            }
        }
        views.sort_by(|a, b| a.span.start.total_cmp(&b.span.start));
    }
}

/// "When does the red car pass?" becomes "the red car pass". Later lines hold the question's
/// options, and are left out.
fn description(question: &str) -> String {
    let is_in = |list: &str, word: &str| list.split(' ').any(|one| one.eq_ignore_ascii_case(word));
    let first_line = question.lines().next().unwrap_or_default();
    let mut words = (first_line.split_whitespace())
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .filter(|word| !word.is_empty() && !is_in(QUESTION_WORDS, word));
    match words.clone().all(|word| is_in(STOP_WORDS, word)) {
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

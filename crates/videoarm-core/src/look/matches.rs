//! Searches footage with the picture model, for the moments that a question describes.
//!
//! A first look never downloads the model for this, since that can take minutes.

use super::question::Question;
use super::timeline::View;
use super::visuals::SHORT_VIDEO_SECONDS;
use crate::media::time::Span;
use crate::message;
use crate::pictures::{PictureOptions, model};
use crate::search::{self, Hit, Searched};
use crate::system::{Code, Result};
use crate::track::{Driver, optional};

const MAX_MATCHES: usize = 4;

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
        question: &Question,
        span: Span,
    ) -> Result<Option<Self>> {
        // The model was trained on captions, and would take the other words for text in the picture.
        let (ctx, words) = (&driver.ctx, &question.subject);
        if words.is_empty() || !question.topics.needs_matches() {
            return Ok(None);
        }
        let found = options.model(ctx).and_then(|name| {
            if !model::is_at_hand(ctx, &name) {
                if span.length() > SHORT_VIDEO_SECONDS {
                    ctx.warn(message!(
                        "the frames are spread evenly: <@find> <in> picture can find what the \
                         question describes, and once it has fetched its model a look does so too"
                    ));
                }
                return Ok(None);
            }
            // Loading the model cannot be interrupted.
            driver.check()?;
            let (mut hits, searched) = search::pictures(driver, options, words, span, false)?;
            hits.truncate(MAX_MATCHES);
            Ok(Some(Self { hits, searched }))
        });
        let is_excused =
            |code| matches!(code, Code::BadModel | Code::ModelNotFound | Code::Network);
        Ok(optional(ctx, "the pictures were not searched", is_excused, found)?.flatten())
    }

    /// Gives each match that is not weak a view, so that an image shows it. `views` stay in order of time.
    pub(crate) fn add_to(&self, views: &mut Vec<View>) {
        for hit in self.hits.iter().filter(|hit| !hit.is_weak()) {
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

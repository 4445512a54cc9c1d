//! What the speech of a long recording means: its outline, and the passages for the question.

use super::lines::SEPARATOR;
use super::timeline::View;
use crate::download;
use crate::meaning::model::MeaningModel;
use crate::meaning::{self, Section, Vectors};
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::media::time::Span;
use crate::source::Source;
use crate::speech::Transcript;
use crate::system::{Code, Context, Result};
use crate::track::{Item, optional};

/// The right passage is among this many nearly always, and the reply has room for about as many.
const MAX_RELATED: usize = 10;
/// Only the best few are sure enough to choose a picture.
const MAX_CREDITED: usize = 3;
/// The best passage often only brings the subject up, and the answer follows.
const SEQUEL_SECONDS: f64 = 20.0;
const EXCERPT_SECONDS: f64 = 15.0;
/// What a view gains for showing while the best passage is spoken.
const SPOKEN_OVER_SALIENCE: f64 = 3.0;

#[derive(Default)]
pub(super) struct Understood {
    /// The best first.
    pub(super) related: Vec<Span>,
    pub(super) outline: Vec<Section>,
}

impl Understood {
    pub(super) fn of(
        ctx: &Context,
        source: &Source,
        media: &Media,
        transcript: &Transcript,
        question: &str,
        chapters: &[Chapter],
        headings: &[Item],
    ) -> Result<Self> {
        let (passages, mut found) = (meaning::of_speech(&transcript.segments), Self::default());
        if passages.items.len() < meaning::MIN_OUTLINED_PASSAGES {
            return Ok(found);
        }
        let items = &passages.items;
        let model = MeaningModel::suiting(question, transcript.language.as_deref(), items);
        let vectors = Vectors::open(ctx, model, source, Some(media))?;
        // Sections of a part of the speech would pass for those of all of it.
        let can_outline = transcript.stopped_at.is_none();
        if question.is_empty() && !can_outline {
            return Ok(found);
        }
        let embedded = passages.embedded(&vectors)?;
        if !question.is_empty() {
            let scores = meaning::relevance(question, &embedded)?;
            // A question that names no subject, such as one for a drawback, is near no passage,
            // and still nearest to the right one.
            let best = meaning::best_apart(items, &scores, f64::MIN, MAX_RELATED);
            found.related = best.into_iter().map(|place| items[place].span).collect();
            if let Some(best) = found.related.first_mut() {
                best.end += SEQUEL_SECONDS;
            }
        }
        if can_outline {
            found.outline = meaning::outline(&transcript.segments, &embedded, chapters, headings)?;
        }
        Ok(found)
    }

    /// For a summary, puts first the opening words of each section, in which speakers say what comes
    /// next. Its closing words follow, the last section's first, and then its middle.
    pub(super) fn relate_sections(&mut self) {
        let excerpt = |one: &Section, fraction: f64| {
            let length = one.span.length().min(EXCERPT_SECONDS);
            let start = one.span.start + fraction * (one.span.length() - length);
            Span {
                start,
                end: start + length,
            }
        };
        let sections = self.outline.iter();
        let excerpts = (sections.clone().map(|one| excerpt(one, 0.0)))
            .chain(sections.clone().rev().map(|one| excerpt(one, 1.0)))
            .chain(sections.map(|one| excerpt(one, 0.5)));
        self.related.splice(..0, excerpts);
    }

    /// Raises the salience of the views over which the related passages are spoken.
    pub(super) fn credit(&self, views: &mut [View]) {
        for (rank, span) in self.related.iter().take(MAX_CREDITED).enumerate() {
            let middle = span.start.midpoint(span.end);
            if let Some(view) = views.iter_mut().rfind(|view| view.span.start <= middle) {
                view.salience += SPOKEN_OVER_SALIENCE / (rank + 1) as f64;
            }
        }
    }
}

/// Whether the rest of a look goes on when one part of it fails in this way.
pub(super) fn is_excused(code: Code) -> bool {
    !matches!(code, Code::Usage | Code::FileChanged)
}

/// The first line of each slide that has text, for as long as it shows.
pub(super) fn headings(slides: &[View]) -> Vec<Item> {
    let heading = |view: &View| {
        let text = view
            .text
            .split(SEPARATOR)
            .next()
            .filter(|text| !text.is_empty())?;
        Some(Item::new(view.span.start, view.span.end, text))
    };
    slides.iter().filter_map(heading).collect()
}

/// The chapters that reach into `span`.
pub(super) fn chapters(
    ctx: &Context,
    source: &Source,
    media: &Media,
    span: Span,
) -> Result<Vec<Chapter>> {
    let mut chapters = download::chapters(source.page(ctx)?.as_ref(), Some(media)).to_vec();
    chapters.retain(|chapter| chapter.start_time <= span.end && chapter.end_time > span.start);
    Ok(chapters)
}

/// The outline alone. Empty for a short talk, and with a warning where the model cannot be had.
pub(crate) fn sections(
    ctx: &Context,
    source: &Source,
    media: &Media,
    transcript: &Transcript,
    headings: &[Item],
) -> Result<Vec<Section>> {
    let chapters = chapters(ctx, source, media, transcript.span)?;
    match Understood::of(ctx, source, media, transcript, "", &chapters, headings) {
        Err(error) if error.is_out_of_budget() => Err(error),
        found => {
            let found = optional(ctx, "there is no outline", is_excused, found)?;
            Ok(found.unwrap_or_default().outline)
        }
    }
}

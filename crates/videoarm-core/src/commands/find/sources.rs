//! Searches each source in turn, fetching no more of a URL than the sources need.

use serde::Serialize;

use super::Request;
use crate::commands::audio::{self, Backend};
use crate::commands::info;
use crate::commands::input::Source;
use crate::media::Media;
use crate::media::time::{Span, round_millis};
use crate::search::hits::{self, Hit, Place, Timed};
use crate::search::query::Query;
use crate::search::screens;
use crate::system::{Code, Context, Result};

/// What was covered of one source, so that no hits is not mistaken for absence.
#[derive(Debug, Clone, Serialize)]
pub struct Searched {
    pub source: Place,
    pub start_time: f64,
    pub end_time: f64,
    /// Whether that is all of the range asked for.
    pub complete: bool,
    /// How many segments, screens or chapters there were.
    pub count: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
}

impl Searched {
    fn new(source: Place, covered: Span, count: usize) -> Self {
        Self {
            source,
            start_time: round_millis(covered.start),
            end_time: round_millis(covered.end),
            complete: true,
            count,
            backend: None,
            language: None,
        }
    }
}

pub struct Gathered {
    pub hits: Vec<Hit>,
    pub searched: Vec<Searched>,
    /// The file, if one was needed.
    pub media: Option<Media>,
    pub duration: Option<f64>,
    pub is_complete: bool,
}

impl Gathered {
    pub fn from(ctx: &Context, request: &Request, source: &Source, query: &Query) -> Result<Self> {
        let mut found = Self {
            hits: Vec::new(),
            searched: Vec::new(),
            media: None,
            duration: None,
            is_complete: true,
        };
        let by_default = request.places.is_empty();
        let is_named = |place| request.places.contains(&place);
        let mut is_silent = false;
        if by_default || is_named(Place::Speech) {
            is_silent = found.add_speech(ctx, request, source, query)? == 0;
        }
        if found.is_complete && (is_named(Place::Screen) || by_default && is_silent) {
            let is_the_only = request.places == [Place::Screen];
            match found.add_screen(ctx, request, source, query) {
                Ok(()) => {}
                Err(error) if error.is_out_of_budget() && !is_the_only => found.is_complete = false,
                Err(error) if error.code == Code::NoVideoStream && !is_the_only => {
                    ctx.warn("there is no screen to search: the file has only sound");
                }
                Err(error) if by_default && is_missing_reader(error.code) => {
                    let (cause, hint) = (error.message, error.hint);
                    ctx.warn(format!("the screen was not searched: {cause}. {hint}"));
                }
                Err(error) => return Err(error),
            }
        }
        if by_default || is_named(Place::Chapters) {
            found.add_chapters(ctx, request, source, query)?;
        }
        Ok(found)
    }

    /// Whether the default passed over a screen that could be searched.
    pub fn screen_was_left_out(&self, request: &Request) -> bool {
        let has_speech = |one: &Searched| one.source == Place::Speech && one.count > 0;
        let has_only_sound = |media: &Media| media.index.is_none();
        let is_local = matches!(request.video.source(), Ok(Source::File(_)));
        request.places.is_empty()
            && self.searched.iter().any(has_speech)
            && !(is_local && self.media.as_ref().is_some_and(has_only_sound))
    }

    /// Returns the number of segments.
    fn add_speech(
        &mut self,
        ctx: &Context,
        request: &Request,
        source: &Source,
        query: &Query,
    ) -> Result<usize> {
        let speech = audio::speech(ctx, source, &request.speech, request.start, request.end)?;
        let segments: Vec<Timed> = (speech.segments.iter())
            .map(|segment| Timed::new(segment.start, segment.end, &segment.text))
            .collect();
        (self.hits).extend(hits::in_timed(query, Place::Speech, &segments));
        self.is_complete &= speech.stopped_at.is_none();
        self.searched.push(Searched {
            complete: speech.stopped_at.is_none(),
            backend: speech.origin.as_ref().map(audio::Origin::backend),
            language: speech.language.clone(),
            ..Searched::new(Place::Speech, speech.covered(), segments.len())
        });
        (self.media, self.duration) = (speech.media, Some(speech.duration));
        Ok(speech.segments.len())
    }

    fn add_screen(
        &mut self,
        ctx: &Context,
        request: &Request,
        source: &Source,
        query: &Query,
    ) -> Result<()> {
        let language = request.ocr.language_for(&request.query());
        let path = source.fetch_video(ctx)?;
        let (span, found) = Media::open_for(ctx, &path, |media| {
            let span = media.span(request.start, request.end)?;
            let (_, index) = media.video()?;
            let frames = index.frame_at(span.start)..=index.frame_at(span.end);
            Ok((span, screens::search(ctx, media, frames, query, &language)?))
        })?;
        if found.hits.is_empty() && found.is_complete && request.ocr.is_guessing(&request.query()) {
            ctx.warn(format!(
                "the screen was read as {language}; --ocr-language can name jpn, chi_sim or chi_tra"
            ));
        }
        let end = match found.is_complete {
            true => span.end,
            false => (found.reached.unwrap_or(span.start)).clamp(span.start, span.end),
        };
        self.searched.push(Searched {
            complete: found.is_complete,
            language: Some(language.to_string()),
            ..Searched::new(Place::Screen, Span { end, ..span }, found.screens)
        });
        self.hits.extend(found.hits);
        self.is_complete &= found.is_complete;
        self.open(ctx, &path)
    }

    fn add_chapters(
        &mut self,
        ctx: &Context,
        request: &Request,
        source: &Source,
        query: &Query,
    ) -> Result<()> {
        let page = source.page(ctx)?;
        let stated_duration = page.as_ref().and_then(|page| page.duration);
        // A direct link states nothing, and a file may have chapters of its own.
        let needs_file = matches!(source, Source::File(_)) || stated_duration.is_none();
        if self.duration.is_none() && needs_file {
            self.open(ctx, &source.fetch_video(ctx)?)?;
        }
        self.duration = self.duration.or(stated_duration);
        let span = Span::within(self.duration.unwrap_or(0.0), request.start, request.end)?;

        let chapters: Vec<Timed> = info::chapters(page.as_ref(), self.media.as_ref())
            .iter()
            .filter(|one| one.start_time <= span.end && one.end_time > span.start)
            .map(|one| Timed::new(one.start_time, one.end_time, &one.title))
            .collect();
        for chapter in chapters.chunks(1) {
            (self.hits).extend(hits::in_timed(query, Place::Chapters, chapter));
        }
        (self.searched).push(Searched::new(Place::Chapters, span, chapters.len()));
        Ok(())
    }

    fn open(&mut self, ctx: &Context, path: &std::path::Path) -> Result<()> {
        let media = Media::open(ctx, path)?;
        (self.duration, self.media) = (Some(media.duration), Some(media));
        Ok(())
    }
}

fn is_missing_reader(code: Code) -> bool {
    matches!(code, Code::ProgramMissing | Code::OcrLanguageMissing)
}

//! Searches each source in turn, fetching no more of a URL than the sources need.

use serde::Serialize;

use super::hits::{self, Channel, Hit, Timed};
use super::query::Query;
use super::screens;
use crate::download::chapters;
use crate::media::Media;
use crate::media::time::{Span, TimeRange, round_millis};
use crate::ocr::Language;
use crate::source::Source;
use crate::speech::{self, Backend, Origin, SpeechOptions};
use crate::system::{Code, Context, Result};

/// What to look for, and where.
#[derive(Debug, Clone, Default)]
pub struct Search {
    /// Case, accents and punctuation do not count.
    pub words: String,
    /// With none: speech and chapters, and the screen if nothing is said.
    pub channels: Vec<Channel>,
    pub range: TimeRange,
    pub speech: SpeechOptions,
    /// By default, one in which the words could be read.
    pub screen_language: Option<Language>,
}

/// What was covered of one source, so that no hits is not mistaken for absence.
#[derive(Debug, Clone, Serialize)]
pub struct Searched {
    pub source: Channel,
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
    fn new(source: Channel, covered: Span, count: usize) -> Self {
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

/// The result of a [`Search`].
pub struct Found {
    /// The best first.
    pub hits: Vec<Hit>,
    pub searched: Vec<Searched>,
    /// The file, if one was needed.
    pub media: Option<Media>,
    pub duration: Option<f64>,
    /// False where the budget ended the search. The same call goes on from there.
    pub is_complete: bool,
}

pub(crate) fn find(ctx: &Context, source: &Source, search: &Search) -> Result<Found> {
    let mut found = Found::gather(ctx, search, source, &Query::new(&search.words)?)?;
    hits::rank(&mut found.hits);
    if found.hits.is_empty() && found.is_complete && found.screen_was_left_out(search, source) {
        ctx.warn("the text on screen was not searched: --in screen does that");
    }
    Ok(found)
}

impl Found {
    fn gather(ctx: &Context, search: &Search, source: &Source, query: &Query) -> Result<Self> {
        let mut found = Self {
            hits: Vec::new(),
            searched: Vec::new(),
            media: None,
            duration: None,
            is_complete: true,
        };
        let by_default = search.channels.is_empty();
        let is_named = |channel| search.channels.contains(&channel);
        let mut is_silent = false;
        if by_default || is_named(Channel::Speech) {
            is_silent = found.add_speech(ctx, search, source, query)? == 0;
        }
        if found.is_complete && (is_named(Channel::Screen) || by_default && is_silent) {
            let is_the_only = search.channels == [Channel::Screen];
            match found.add_screen(ctx, search, source, query) {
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
        if by_default || is_named(Channel::Chapters) {
            found.add_chapters(ctx, search, source, query)?;
        }
        Ok(found)
    }

    /// Whether the default passed over a screen that could be searched.
    fn screen_was_left_out(&self, search: &Search, source: &Source) -> bool {
        let has_speech = |one: &Searched| one.source == Channel::Speech && one.count > 0;
        let has_only_sound = |media: &Media| media.index.is_none();
        let is_local = matches!(source, Source::File(_));
        search.channels.is_empty()
            && self.searched.iter().any(has_speech)
            && !(is_local && self.media.as_ref().is_some_and(has_only_sound))
    }

    /// Returns the number of segments.
    fn add_speech(
        &mut self,
        ctx: &Context,
        search: &Search,
        source: &Source,
        query: &Query,
    ) -> Result<usize> {
        let speech = speech::transcript(ctx, source, &search.speech, search.range, &|_| false)?;
        let segments: Vec<Timed> = (speech.segments.iter())
            .map(|segment| Timed::new(segment.start, segment.end, &segment.text))
            .collect();
        (self.hits).extend(hits::in_timed(query, Channel::Speech, &segments));
        self.is_complete &= speech.stopped_at.is_none();
        self.searched.push(Searched {
            complete: speech.stopped_at.is_none(),
            backend: speech.origin.as_ref().map(Origin::backend),
            language: speech.language.clone(),
            ..Searched::new(Channel::Speech, speech.covered(), segments.len())
        });
        (self.media, self.duration) = (speech.media, Some(speech.duration));
        Ok(speech.segments.len())
    }

    fn add_screen(
        &mut self,
        ctx: &Context,
        search: &Search,
        source: &Source,
        query: &Query,
    ) -> Result<()> {
        let language =
            (search.screen_language.clone()).unwrap_or_else(|| Language::for_query(&search.words));
        let is_guessed =
            search.screen_language.is_none() && Language::is_uncertain_for(&search.words);
        let path = source.fetch_video(ctx)?;
        let (span, found) = Media::open_for(ctx, &path, |media| {
            let span = search.range.within(media.duration)?;
            let (_, index) = media.video()?;
            let frames = index.frame_at(span.start)..=index.frame_at(span.end);
            Ok((span, screens::search(ctx, media, frames, query, &language)?))
        })?;
        if found.hits.is_empty() && found.is_complete && is_guessed {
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
            ..Searched::new(Channel::Screen, Span { end, ..span }, found.screens)
        });
        self.hits.extend(found.hits);
        self.is_complete &= found.is_complete;
        self.open(ctx, &path)
    }

    fn add_chapters(
        &mut self,
        ctx: &Context,
        search: &Search,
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
        let span = search.range.within(self.duration.unwrap_or(0.0))?;

        let chapters: Vec<Timed> = chapters(page.as_ref(), self.media.as_ref())
            .iter()
            .filter(|one| one.start_time <= span.end && one.end_time > span.start)
            .map(|one| Timed::new(one.start_time, one.end_time, &one.title))
            .collect();
        for chapter in chapters.chunks(1) {
            (self.hits).extend(hits::in_timed(query, Channel::Chapters, chapter));
        }
        (self.searched).push(Searched::new(Channel::Chapters, span, chapters.len()));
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

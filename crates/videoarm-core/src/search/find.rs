//! Searches each source in turn, fetching no more of a URL than the sources need.

use serde::Serialize;

use super::hits::{self, Channel, Hit, Timed};
use super::query::Query;
use super::screens;
use crate::download::chapters;
use crate::geometry::Rect;
use crate::media::Media;
use crate::media::time::{Span, TimeRange, round_millis};
use crate::ocr::Language;
use crate::pictures::{PictureOptions, PictureSearch};
use crate::source::Source;
use crate::speech::{self, Backend, Origin, SpeechOptions};
use crate::system::{Code, Context, Error, Result};

/// Below this score a hit is not the phrase itself, but something like it.
const PHRASE_SCORE: f64 = 0.9;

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
    /// Read only the sweep's frames, and start no transcription.
    pub quick: bool,
    pub pictures: PictureOptions,
}

impl Search {
    /// Refuses what no video could be searched for, and embeds a query for pictures.
    pub(crate) fn prepare(&self, ctx: &Context) -> Result<()> {
        self.query()?;
        match self.channels.contains(&Channel::Picture) {
            true => self.pictures.embed(ctx, &self.words).map(drop),
            false => Ok(()),
        }
    }

    /// `None` where only pictures are searched, whose model takes the words as they are.
    fn query(&self) -> Result<Option<Query>> {
        let is_only_pictures = !self.channels.is_empty()
            && (self.channels.iter()).all(|&channel| channel == Channel::Picture);
        match self.pictures.like() {
            None => Query::new(&self.words).map(|query| (!is_only_pictures).then_some(query)),
            Some(_) if is_only_pictures && self.words.is_empty() => Ok(None),
            Some(_) => Err(Error::usage(
                "--like takes the place of words, and searches only pictures",
                "Leave out the words and --in, or leave out --like.",
            )),
        }
    }
}

/// What was covered of one source, so that no hits is not mistaken for absence.
#[derive(Debug, Clone, Serialize)]
pub struct Searched {
    pub source: Channel,
    pub start_time: f64,
    pub end_time: f64,
    /// Whether that is all of the range asked for.
    pub complete: bool,
    /// How many segments, screens or chapters there were, or frames that the picture model saw.
    pub count: usize,
    /// The longest stretch in it that was not examined; 0 where all was.
    pub max_gap_seconds: f64,
    /// The stretches of which nothing was passed over.
    #[serde(skip)]
    pub examined: Vec<Span>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub backend: Option<Backend>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub language: Option<String>,
}

impl Searched {
    pub(crate) fn new(source: Channel, covered: Span, count: usize) -> Self {
        Self {
            source,
            start_time: round_millis(covered.start),
            end_time: round_millis(covered.end),
            complete: true,
            count,
            max_gap_seconds: 0.0,
            examined: vec![covered],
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
    let mut found = Found {
        hits: Vec::new(),
        searched: Vec::new(),
        media: None,
        duration: None,
        is_complete: true,
    };
    let query = search.query()?;
    let wants_pictures = search.channels.contains(&Channel::Picture);
    // Beside other sources the pictures have half of the budget, and then what those leave.
    let first = ctx.with_share_of_budget(if query.is_some() { 0.5 } else { 1.0 });
    let mut are_pictures_done = !wants_pictures || found.add_pictures(&first, search, source)?;
    if let Some(query) = &query {
        found.gather(ctx, search, source, query)?;
        if !are_pictures_done && !ctx.budget.is_spent() {
            are_pictures_done = found.add_pictures(ctx, search, source)?;
        }
    }
    found.is_complete &= are_pictures_done;
    found.searched.sort_by_key(|one| one.source as u8);
    hits::rank(&mut found.hits);
    if found.hits.is_empty() && found.screen_was_left_out(search, source) {
        ctx.warn("the text on screen was not searched: --in screen does that");
    }
    if search.quick && found.hits.iter().all(|hit| hit.score < PHRASE_SCORE) {
        found.warn_of_gaps(ctx);
    }
    Ok(found)
}

/// The moments of `span` that show what `words` describe, the best first, and what was covered.
pub(crate) fn pictures(
    ctx: &Context,
    media: &Media,
    options: &PictureOptions,
    words: &str,
    span: Span,
    quick: bool,
) -> Result<(Vec<Hit>, Searched)> {
    let (width, height) = media.video()?.0.display_size();
    let whole = Rect::of_size(width as usize, height as usize);
    let search = PictureSearch {
        options,
        words,
        span,
        quick,
    };
    let sighted = search.run(ctx, media)?;
    let hits = sighted.moments.iter().map(|moment| Hit {
        channel: Channel::Picture,
        span: moment.span,
        text: String::new(),
        score: moment.score,
        seen: Some((moment.frame, whole)),
    });
    let searched = Searched {
        complete: sighted.is_complete,
        max_gap_seconds: sighted.max_gap_seconds,
        // A model's low score is no proof that a thing is absent.
        examined: Vec::new(),
        ..Searched::new(Channel::Picture, span, sighted.embedded)
    };
    Ok((hits.collect(), searched))
}

impl Found {
    /// Searches the sources that hold words.
    fn gather(
        &mut self,
        ctx: &Context,
        search: &Search,
        source: &Source,
        query: &Query,
    ) -> Result<()> {
        let found = self;
        let by_default = search.channels.is_empty();
        let is_named = |channel| search.channels.contains(&channel);
        let add_screen = |found: &mut Self, ctx: &Context| {
            let result = found.add_screen(ctx, search, source, query);
            result.or_else(|error| excuse_screen(ctx, search, error))
        };
        let (mut is_speech_done, mut is_screen_done) = (true, true);
        if is_named(Channel::Speech) && is_named(Channel::Screen) {
            // Either could use up the budget. The screen has half, and then what speech leaves.
            is_screen_done = add_screen(found, &ctx.with_share_of_budget(0.5))?;
            is_speech_done = found.add_speech(ctx, search, source, query)?;
            if !is_screen_done && !ctx.budget.is_spent() {
                is_screen_done = add_screen(found, ctx)?;
            }
        } else {
            if by_default || is_named(Channel::Speech) {
                is_speech_done = found.add_speech(ctx, search, source, query)?;
            }
            let tells_little = |speech: &Searched| speech.count == 0 || !speech.complete;
            if is_named(Channel::Screen)
                || by_default && is_speech_done && found.searched.iter().all(tells_little)
            {
                is_screen_done = add_screen(found, ctx)?;
            }
        }
        found.is_complete = is_speech_done && is_screen_done;
        if by_default || is_named(Channel::Chapters) {
            found.add_chapters(ctx, search, source, query)?;
        }
        Ok(())
    }

    /// Replaces what an earlier call found. Returns false where the budget ended it.
    fn add_pictures(&mut self, ctx: &Context, search: &Search, source: &Source) -> Result<bool> {
        let result = source.fetch_video(ctx).and_then(|path| {
            let found = Media::open_for(ctx, &path, |media| {
                let span = search.range.within(media.duration)?;
                pictures(
                    ctx,
                    media,
                    &search.pictures,
                    &search.words,
                    span,
                    search.quick,
                )
            })?;
            self.open(ctx, &path).map(|()| found)
        });
        let has_others = search.channels.iter().any(|&one| one != Channel::Picture);
        let (hits, searched) = match result {
            Err(error) if has_others && error.is_out_of_budget() => return Ok(false),
            Err(error) if has_others && error.code == Code::NoVideoStream => {
                ctx.warn("there are no pictures to search: the file has only sound");
                return Ok(true);
            }
            result => result?,
        };
        let is_complete = searched.complete;
        self.hits.retain(|hit| hit.channel != Channel::Picture);
        self.hits.extend(hits);
        self.searched.retain(|one| one.source != Channel::Picture);
        self.searched.push(searched);
        Ok(is_complete)
    }

    fn warn_of_gaps(&self, ctx: &Context) {
        for one in self.searched.iter().filter(|one| one.max_gap_seconds > 0.0) {
            let seconds = one.max_gap_seconds.ceil();
            ctx.warn(match one.source {
                Channel::Speech => format!(
                    "up to {seconds} s at a stretch have not been transcribed, so the words may \
                     still be said: leave out --quick to hear it all"
                ),
                // Most of its right hits score less than a phrase, and each says if it is weak.
                Channel::Picture => continue,
                _ => format!(
                    "only frames up to {seconds} s apart were read, so the words may still show \
                     between them: leave out --quick to examine every frame"
                ),
            });
        }
    }

    /// Whether the default passed over a screen that could be searched.
    fn screen_was_left_out(&self, search: &Search, source: &Source) -> bool {
        let has_speech =
            |one: &Searched| one.source == Channel::Speech && (one.count > 0 || !one.complete);
        let has_only_sound = |media: &Media| media.index.is_none();
        let is_local = matches!(source, Source::File(_));
        search.channels.is_empty()
            && self.searched.iter().any(has_speech)
            && self
                .searched
                .iter()
                .all(|one| one.source != Channel::Screen)
            && !(is_local && self.media.as_ref().is_some_and(has_only_sound))
    }

    /// Returns false where the budget ended it.
    fn add_speech(
        &mut self,
        ctx: &Context,
        search: &Search,
        source: &Source,
        query: &Query,
    ) -> Result<bool> {
        let options = SpeechOptions {
            only_cached: search.quick || search.speech.only_cached,
            ..search.speech.clone()
        };
        let speech = speech::transcript(ctx, source, &options, search.range, &|_| false)?;
        let segments: Vec<Timed> = (speech.segments.iter())
            .map(|segment| Timed::new(segment.start, segment.end, &segment.text))
            .collect();
        (self.hits).extend(hits::in_timed(query, Channel::Speech, &segments));
        // What was heard before can lie anywhere in the range.
        let span = match options.only_cached {
            true => speech.span,
            false => speech.covered(),
        };
        self.searched.push(Searched {
            complete: speech.stopped_at.is_none(),
            backend: speech.origin.as_ref().map(Origin::backend),
            language: speech.language.clone(),
            max_gap_seconds: round_millis(speech.longest_unheard_seconds),
            examined: vec![speech.covered()],
            ..Searched::new(Channel::Speech, span, segments.len())
        });
        if self.media.is_none() {
            (self.media, self.duration) = (speech.media, Some(speech.duration));
        }
        Ok(speech.stopped_at.is_none() || options.only_cached)
    }

    /// Replaces what an earlier call found. Returns false where the budget ended it.
    fn add_screen(
        &mut self,
        ctx: &Context,
        search: &Search,
        source: &Source,
        query: &Query,
    ) -> Result<bool> {
        let language =
            (search.screen_language.clone()).unwrap_or_else(|| Language::for_query(&search.words));
        let is_guessed =
            search.screen_language.is_none() && Language::is_uncertain_for(&search.words);
        let path = source.fetch_video(ctx)?;
        let (span, (survey, is_complete)) = Media::open_for(ctx, &path, |media| {
            let span = search.range.within(media.duration)?;
            let (_, index) = media.video()?;
            let frames = index.frame_at(span.start)..=index.frame_at(span.end);
            let found = screens::search(ctx, media, frames, Some(query), &language, search.quick)?;
            Ok((span, found))
        })?;
        if survey.hits.is_empty() && is_complete && is_guessed {
            ctx.warn(format!(
                "the screen was read as {language}; --ocr-language can name jpn, chi_sim or chi_tra"
            ));
        }
        if survey.hits.iter().all(|hit| hit.score < PHRASE_SCORE)
            && let Some(warning) = survey.unread.warning(&language)
        {
            ctx.warn(warning);
        }
        let within_range = |examined: &Span| Span {
            start: examined.start.max(span.start),
            end: examined.end.min(span.end),
        };
        self.searched.retain(|one| one.source != Channel::Screen);
        self.searched.push(Searched {
            complete: is_complete,
            max_gap_seconds: survey.max_gap_seconds,
            examined: survey.examined.iter().map(within_range).collect(),
            language: Some(language.to_string()),
            ..Searched::new(Channel::Screen, span, survey.screens)
        });
        self.hits.retain(|hit| hit.channel != Channel::Screen);
        self.hits.extend(survey.hits);
        self.open(ctx, &path)?;
        Ok(is_complete)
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

/// A screen that cannot be searched fails only a search of nothing else. Returns whether there is
/// no more to do for it.
fn excuse_screen(ctx: &Context, search: &Search, error: Error) -> Result<bool> {
    let is_the_only = search.channels == [Channel::Screen];
    match error.code {
        _ if error.is_out_of_budget() && !is_the_only => return Ok(false),
        Code::NoVideoStream if !is_the_only => {
            ctx.warn("there is no screen to search: the file has only sound");
        }
        Code::ProgramMissing | Code::OcrLanguageMissing if search.channels.is_empty() => {
            let (cause, hint) = (error.message, error.hint);
            ctx.warn(format!("the screen was not searched: {cause}. {hint}"));
        }
        _ => return Err(error),
    }
    Ok(true)
}

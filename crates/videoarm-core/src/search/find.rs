//! Searches each source in turn, fetching no more of a URL than the sources need.

use itertools::Itertools;

use super::hits::{self, Hit};
use super::matcher::Query;
use super::screen;
use super::searched::{Channel, Searched};
use crate::download::chapters;
use crate::meaning::model::MeaningModel;
use crate::meaning::{self, Passages, Vectors};
use crate::media::Media;
use crate::media::time::{Span, TimeRange};
use crate::message;
use crate::ocr::Language;
use crate::pictures::{self, PictureOptions};
use crate::source::Source;
use crate::speech::{self, SpeechOptions};
use crate::system::{Code, Context, Error, Result};
use crate::text::shorten;
use crate::track::{Coverage, Driver, FrameTrack, Item, ItemTrack, Turn, optional, take_turns};

/// Below this score a hit is not the phrase itself, but something like it.
pub const PHRASE_SCORE: f64 = 0.9;
/// The fraction of the remaining time that a channel may take while others wait for their turn.
const SHARE_OF_BUDGET: f64 = 0.5;
/// The most passages that a channel gives by meaning.
const MAX_RELATED: usize = 3;

/// What to look for, and where.
#[derive(Debug, Clone, Default)]
pub struct Search {
    /// The words to find. Case, accents and punctuation do not count, but symbols do.
    pub words: String,
    /// The channels to search. The default is speech and chapters, and the screen if nothing is
    /// said.
    pub channels: Vec<Channel>,
    /// All of the video by default.
    pub range: TimeRange,
    /// Where the speech is to come from.
    pub speech: SpeechOptions,
    /// By default, one in which the words could be read.
    pub screen_language: Option<Language>,
    /// Read only the sweep's frames, and start no transcription.
    pub quick: bool,
    /// The picture model, and an image to look for in place of words.
    pub pictures: PictureOptions,
    /// The hits are then the few passages that mean what the words mean, and lack the phrase.
    pub by_meaning: bool,
}

impl Search {
    /// Refuses what no video could be searched for, and embeds a query for pictures.
    pub(crate) fn prepare(&self, ctx: &Context) -> Result<()> {
        self.query()?;
        match self.channels.contains(&Channel::Picture) && !self.by_meaning {
            true => self.pictures.embed(ctx, &self.words).map(drop),
            false => Ok(()),
        }
    }

    /// The language in which the screen is read.
    pub(crate) fn ocr_language(&self) -> Language {
        (self.screen_language.clone()).unwrap_or_else(|| Language::for_query(&self.words))
    }

    /// `None` where only pictures are searched, whose model takes the words as they are.
    fn query(&self) -> Result<Option<Query>> {
        let is_only_pictures = !self.channels.is_empty()
            && (self.channels.iter()).all(|&channel| channel == Channel::Picture);
        match self.pictures.like() {
            None => Query::new(&self.words).map(|query| (!is_only_pictures).then_some(query)),
            Some(_) if is_only_pictures && self.words.is_empty() => Ok(None),
            Some(_) => Err(Error::usage(
                message!("<like> takes the place of words, and searches only pictures"),
                message!("Leave out the words and <in>, or leave out <like>."),
            )),
        }
    }

    /// The channels in the order of their turns, each with its share of the time. Speech cannot
    /// give a coarse result over the whole range, so it follows those that can.
    fn turns(&self) -> Vec<(Channel, f64)> {
        if self.channels.is_empty() {
            let by_default = [Channel::Speech, Channel::Screen, Channel::Chapters];
            return by_default.map(|channel| (channel, 1.0)).into();
        }
        let mut channels = self.channels.clone();
        channels.sort_by_key(|&one| (one != Channel::Picture, one == Channel::Speech, one));
        channels.dedup();
        let chapters = Vec::from_iter(channels.extract_if(.., |one| *one == Channel::Chapters));
        let last = channels.pop().into_iter().chain(chapters);
        let shared = channels.into_iter().map(|one| (one, SHARE_OF_BUDGET));
        shared.chain(last.map(|one| (one, 1.0))).collect()
    }
}

/// The result of a [`Search`].
#[derive(Default)]
pub struct Found {
    /// The best first.
    pub hits: Vec<Hit>,
    /// What was covered of each channel.
    pub searched: Vec<Searched>,
    /// The file, if one was needed.
    pub(crate) media: Option<Media>,
    pub(crate) duration: Option<f64>,
    /// False where the budget ended the search. The same call goes on from there.
    pub is_complete: bool,
}

/// Searches one video. `tracks` are those that a [`Channel::Track`] may name.
pub(crate) fn find(
    ctx: &Context,
    source: &Source,
    search: &Search,
    tracks: &[&dyn ItemTrack],
) -> Result<Found> {
    let found = find_provisionally(ctx, source, search, tracks)?;
    if search.quick && found.hits.iter().all(|hit| hit.score < PHRASE_SCORE) {
        found.warn_of_gaps(ctx);
    }
    Ok(found)
}

/// Like [`find`], for a caller that will itself follow a quick search with a full one. It does not
/// advise the user to.
pub(crate) fn find_provisionally(
    ctx: &Context,
    source: &Source,
    search: &Search,
    tracks: &[&dyn ItemTrack],
) -> Result<Found> {
    let query = search.query()?;
    let mut tracks = tracks.to_vec();
    tracks.retain(|track| search.channels.contains(&Channel::Track(track.name())));
    let frame_tracks = Vec::from_iter(tracks.iter().filter_map(|track| track.frame_track()));
    let found = Media::until_numbered(|| {
        let finder = Finder {
            source,
            search,
            query: query.as_ref(),
            tracks: &tracks,
            frame_tracks: &frame_tracks,
            video: None,
            language: None,
            found: Found::default(),
            unfinished: Vec::new(),
        };
        finder.run(ctx)
    })?;
    if found.hits.is_empty() && found.screen_was_left_out(search, source) {
        ctx.warn(message!(
            "the text on screen was not searched: <in> screen does that"
        ));
    }
    Ok(found)
}

/// The moments of `span` that show what `words` describe, the best first, and what was covered.
pub(crate) fn pictures(
    driver: &Driver,
    options: &PictureOptions,
    words: &str,
    span: Span,
    quick: bool,
) -> Result<(Vec<Hit>, Searched)> {
    let ranked = pictures::search(driver, options, words, span, quick)?;
    let whole = driver.display()?;
    let hits = ranked.moments.iter().map(|moment| Hit {
        channel: Channel::Picture,
        span: moment.span,
        text: String::new(),
        score: moment.score,
        seen: Some((moment.frame, whole)),
        speaker: None,
    });
    let searched = Searched::new(Channel::Picture, span, ranked.embedded, ranked.coverage);
    Ok((hits.collect(), searched))
}

/// One search under way.
struct Finder<'a> {
    source: &'a Source,
    search: &'a Search,
    query: Option<&'a Query>,
    tracks: &'a [&'a dyn ItemTrack],
    frame_tracks: &'a [&'a dyn FrameTrack],
    /// Opened when a channel first needs the pictures. Speech may have read only a URL's sound.
    video: Option<Media>,
    /// That of the speech, once it is known.
    language: Option<String>,
    found: Found,
    unfinished: Vec<Channel>,
}

impl Finder<'_> {
    fn run(mut self, ctx: &Context) -> Result<Found> {
        take_turns(ctx, self.search.turns(), |ctx, &channel, _| {
            let is_finished = self.take_turn(ctx, channel)?;
            self.unfinished.retain(|&other| other != channel);
            self.unfinished.extend((!is_finished).then_some(channel));
            Ok(Turn::finished_if(is_finished))
        })?;
        self.found.searched.sort_by_key(|one| one.source);
        hits::rank(&mut self.found.hits);
        Ok(Found {
            media: self.video.or(self.found.media),
            is_complete: self.unfinished.is_empty(),
            ..self.found
        })
    }

    /// Replaces what an earlier turn found. Returns false where the budget ended it.
    fn take_turn(&mut self, ctx: &Context, channel: Channel) -> Result<bool> {
        let result = match (channel, self.query) {
            (Channel::Speech, Some(query)) => Some(self.in_speech(ctx, query)?),
            (Channel::Chapters, Some(query)) => Some(self.in_chapters(ctx, query)?),
            _ if self.is_screen_needless()
                || self.search.by_meaning && channel != Channel::Screen =>
            {
                None
            }
            _ => match self.in_frames(ctx, channel) {
                Err(error) if self.search.turns().len() == 1 => return Err(error),
                Err(error) if error.is_out_of_budget() => return Ok(false),
                result => self.excuse(ctx, channel, result)?,
            },
        };
        let Some((hits, searched)) = result else {
            return Ok(true);
        };
        let is_finished = searched.complete || channel == Channel::Speech && self.only_cached();
        self.found.hits.retain(|hit| hit.channel != channel);
        self.found.hits.extend(hits);
        self.found.searched.retain(|one| one.source != channel);
        self.found.searched.push(searched);
        Ok(is_finished)
    }

    /// By default the screen is searched only once the speech has turned out to be missing.
    fn is_screen_needless(&self) -> bool {
        let has_speech = |speech: &Searched| speech.count > 0 && speech.complete;
        self.search.channels.is_empty()
            && (!self.unfinished.is_empty() || self.found.searched.iter().any(has_speech))
    }

    /// A channel that cannot be searched does not fail a search of others.
    fn excuse<T>(&self, ctx: &Context, channel: Channel, result: Result<T>) -> Result<Option<T>> {
        if (result.as_ref()).is_err_and(|error| error.code == Code::NoVideoStream) {
            let lack = match channel {
                Channel::Picture => "are no pictures".to_owned(),
                _ => format!("is no {}", channel.name()),
            };
            ctx.warn(format!("there {lack} to search: the file has only sound"));
            return Ok(None);
        }
        let is_excused = |code| {
            self.search.channels.is_empty()
                && matches!(code, Code::ProgramMissing | Code::OcrLanguageMissing)
        };
        optional(ctx, "the screen was not searched", is_excused, result)
    }

    fn only_cached(&self) -> bool {
        self.search.quick || self.search.speech.only_cached
    }

    fn open(&mut self, ctx: &Context) -> Result<&Media> {
        let video = match self.video.take() {
            Some(video) => video,
            None => Media::open(ctx, &self.source.fetch_video(ctx)?)?,
        };
        self.found.duration = Some(video.duration);
        Ok(self.video.insert(video))
    }

    fn in_speech(&mut self, ctx: &Context, query: &Query) -> Result<(Vec<Hit>, Searched)> {
        let options = SpeechOptions {
            only_cached: self.only_cached(),
            ..self.search.speech.clone()
        };
        let speech = speech::transcript(ctx, self.source, &options, self.search.range, &|_| false)?;
        // The cached parts of a transcript can lie anywhere in the range.
        let searched = match options.only_cached {
            true => Searched::of_speech(&speech, speech.span),
            false => Searched::of_speech(&speech, speech.covered()),
        };
        let items = (speech.segments.iter()).map(|one| Item::new(one.start, one.end, &one.text));
        self.found.media = speech.media;
        self.found.duration.get_or_insert(speech.duration);
        self.language = speech.language;
        let mut hits = match self.search.by_meaning {
            true => self.related(ctx, Channel::Speech, &meaning::of_speech(&speech.segments))?,
            false => hits::in_items(query, Channel::Speech, &Vec::from_iter(items)),
        };
        for hit in &mut hits {
            let Span { start, end } = hit.span;
            let later =
                &speech.segments[speech.segments.partition_point(|one| one.start < start)..];
            let said = later
                .iter()
                .take_while(|one| one.start < end)
                .filter(|one| one.end <= end);
            let speaker = said.map(|one| &one.speaker).all_equal_value();
            hit.speaker = speaker.ok().cloned().flatten();
        }
        Ok((hits, searched))
    }

    fn in_chapters(&mut self, ctx: &Context, query: &Query) -> Result<(Vec<Hit>, Searched)> {
        let page = self.source.page(ctx)?;
        let stated_duration = page.as_ref().and_then(|page| page.duration);
        // A direct link states nothing, and a file may have chapters of its own.
        let needs_file = matches!(self.source, Source::File(_)) || stated_duration.is_none();
        if self.found.duration.is_none() && needs_file {
            self.open(ctx)?;
        }
        self.found.duration = self.found.duration.or(stated_duration);
        let span = (self.search.range).within(self.found.duration.unwrap_or(0.0))?;
        let media = self.video.as_ref().or(self.found.media.as_ref());
        let items = (chapters(page.as_ref(), media).iter())
            .map(|one| Item::new(one.start_time, one.end_time, &one.title))
            .filter(|item| item.overlaps(span));
        let items = (Vec::from_iter(items), Coverage::whole(span));
        let related = self
            .search
            .by_meaning
            .then(|| self.related(ctx, Channel::Chapters, &items.0.clone().into()));
        let (hits, searched) = in_each_item(query, Channel::Chapters, span, items);
        Ok((related.transpose()?.unwrap_or(hits), searched))
    }

    /// The lines on screen that mean what the words mean.
    fn related_on_screen(&mut self, ctx: &Context) -> Result<(Vec<Hit>, Searched)> {
        let search = self.search;
        let driver = &Driver::new(ctx, self.open(ctx)?);
        let span = search.range.within(driver.media.duration)?;
        let known = screen::read_screens(driver, span, None, &search.ocr_language(), search.quick)?;
        let lines = meaning::of_screen(&known.sightings, driver.index()?);
        let searched = Searched::new(Channel::Screen, span, known.count, known.coverage);
        Ok((self.related(ctx, Channel::Screen, &lines)?, searched))
    }

    fn related(&self, ctx: &Context, channel: Channel, all: &Passages) -> Result<Vec<Hit>> {
        let passages = &all.items;
        if passages.is_empty() {
            return Ok(Vec::new());
        }
        let (words, media) = (
            &self.search.words,
            self.video.as_ref().or(self.found.media.as_ref()),
        );
        let model = MeaningModel::suiting(words, self.language.as_deref(), passages);
        let vectors = Vectors::open(ctx, model, self.source, media)?;
        let mut scores = meaning::relevance(words, &all.embedded(&vectors)?)?;
        // A passage that has the phrase is a hit already.
        for (score, passage) in scores.iter_mut().zip(passages.chunks(1)) {
            let hits = self
                .query
                .map(|query| hits::in_items(query, channel, passage));
            if hits.iter().flatten().any(|hit| hit.score >= PHRASE_SCORE) {
                *score = 0.0;
            }
        }
        let hit = |place: usize| Hit {
            channel,
            span: passages[place].span,
            text: shorten(&passages[place].text, hits::MAX_TEXT_CHARS),
            score: (scores[place].min(1.0) * 100.0).round() / 100.0,
            seen: passages[place].seen,
            speaker: None,
        };
        let best = meaning::best_apart(passages, &scores, model.least_relevance(), MAX_RELATED);
        Ok(best.into_iter().map(hit).collect())
    }

    /// Searches a channel that needs the file itself.
    fn in_frames(&mut self, ctx: &Context, channel: Channel) -> Result<(Vec<Hit>, Searched)> {
        if self.search.by_meaning {
            return self.related_on_screen(ctx);
        }
        let (search, query) = (self.search, self.query);
        let (tracks, frame_tracks) = (self.tracks, self.frame_tracks);
        let driver = &Driver::new(ctx, self.open(ctx)?).scanning_for(frame_tracks);
        let span = search.range.within(driver.media.duration)?;
        let track = tracks.iter().find(|track| track.name() == channel.name());
        match (channel, query, track) {
            (Channel::Picture, ..) => {
                pictures(driver, &search.pictures, &search.words, span, search.quick)
            }
            (Channel::Screen, Some(query), _) => on_screen(driver, search, query, span),
            (_, Some(query), Some(&track)) => Ok(in_each_item(
                query,
                channel,
                span,
                driver.items(track, span)?,
            )),
            _ => Err(Error::internal(format!("{channel:?} is not registered"))),
        }
    }
}

/// Unlike segments of speech, these items do not run on into each other.
fn in_each_item(
    query: &Query,
    channel: Channel,
    span: Span,
    (items, coverage): (Vec<Item>, Coverage),
) -> (Vec<Hit>, Searched) {
    let hits = (items.chunks(1)).flat_map(|item| hits::in_items(query, channel, item));
    let searched = Searched::new(channel, span, items.len(), coverage);
    (hits.collect(), searched)
}

fn on_screen(
    driver: &Driver,
    search: &Search,
    query: &Query,
    span: Span,
) -> Result<(Vec<Hit>, Searched)> {
    let language = search.ocr_language();
    let is_guessed = search.screen_language.is_none() && Language::is_uncertain_for(&search.words);
    let known = screen::read_screens(driver, span, Some(query), &language, search.quick)?;
    if known.hits.is_empty() && known.coverage.is_complete && is_guessed && !known.has_model {
        driver.ctx.warn(message!(
            "the screen was read as {}; <ocr_language> can name jpn, chi_sim or chi_tra",
            language
        ));
    }
    if known.hits.iter().all(|hit| hit.score < PHRASE_SCORE)
        && let Some(warning) = known.unread.warning()
    {
        driver.ctx.warn(warning);
    }
    let searched = Searched {
        language: Some(language.to_string()),
        ..Searched::new(Channel::Screen, span, known.count, known.coverage)
    };
    Ok((known.hits, searched))
}

impl Found {
    fn warn_of_gaps(&self, ctx: &Context) {
        for one in self.searched.iter().filter(|one| one.max_gap_seconds > 0.0) {
            let seconds = one.max_gap_seconds.ceil();
            ctx.warn(match one.source {
                Channel::Speech => message!(
                    "up to {} s at a stretch have not been transcribed, so the words may \
                     still be said: leave out <quick> to hear it all",
                    seconds
                ),
                // Most of its right hits score less than a phrase, and each says if it is weak.
                Channel::Picture => continue,
                _ => message!(
                    "only frames up to {} s apart were read, so the words may still show \
                     between them: leave out <quick> to examine every frame",
                    seconds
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
            && (self.searched.iter()).all(|one| one.source != Channel::Screen)
            && !(is_local && self.media.as_ref().is_some_and(has_only_sound))
    }
}

//! Classifies a range as a screen recording, slides or footage, and samples it to suit.

use itertools::Itertools;

use super::kind::{self, Features, Kind, TextFeatures};
use super::question::Question;
use super::spans;
use super::speech::range_of;
use super::spread::best_first;
use super::timeline::{self, View};
use super::topic::Topic;
use crate::frames::choose::{self, Picks};
use crate::frames::ranges::FrameRange;
use crate::media::time::{Span, round_millis};
use crate::ocr::{self, Language, Sighting};
use crate::scenes::{self, ListedScene, SceneOptions};
use crate::search::{self, Channel, KnownScreens, Searched};
use crate::system::{Code, Result};
use crate::track::{Coverage, Driver, optional, pieces};

/// Up to this length a video counts as short, and if it is rendered every frame is examined.
pub(super) const SHORT_VIDEO_SECONDS: f64 = 300.0;
const KIND_SAMPLES: usize = 12;
/// A reply lists fewer views of a long screen than this.
const MAX_READ_VIEWS: usize = 40;
/// No slide shows for less than this.
const BRIEF_SCENE_SECONDS: f64 = 1.0;
/// Brief scenes rule out slides only up to this length, as a longer talk may include a
/// demonstration.
const MAX_BRIEF_SCENE_VIDEO_SECONDS: f64 = 120.0;
/// The fraction of the remaining time for the scan. Reading the scenes' text takes the rest.
const SCAN_SHARE: f64 = 0.6;
/// The fraction of the time for finding a long talk's slides, before any text is read.
const SLIDES_SHARE: f64 = 0.4;
/// The fraction of a turn for fetching the screen model. The views need none, and take the rest.
const FETCH_SHARE: f64 = 0.6;
const USUAL_SCENE_SECONDS: f64 = 5.0;
const USUAL_SLIDE_SECONDS: f64 = 30.0;

pub(super) struct Visuals {
    pub(crate) kind: Kind,
    pub(crate) views: Vec<View>,
    pub(crate) searched: Searched,
}

/// Samples one range for one question.
pub(super) struct Sampler<'a> {
    pub(crate) span: Span,
    pub(crate) question: &'a Question,
    pub(crate) language: &'a Language,
    /// How many even frames footage gets.
    pub(crate) even_count: usize,
}

/// The views of a range, as yet without text, and how finely they were looked for.
type Sampled = (Vec<View>, Coverage);

impl Sampler<'_> {
    /// Covers the whole range coarsely first, and then as finely as the budget allows.
    pub(crate) fn visuals(&self, driver: &Driver, is_text_wanted: bool) -> Result<Visuals> {
        let (ctx, seconds) = (&driver.ctx, self.span.length());
        let is_short = seconds <= SHORT_VIDEO_SECONDS;
        let lacks_model = is_text_wanted
            && ocr::is_still_fetching(&ctx.muted().with_share_of_budget(FETCH_SHARE));
        let read = |quick| match is_text_wanted && !lacks_model {
            true => self.texts(driver, quick),
            false => Ok(None),
        };
        let samples = self.even_frames(driver, KIND_SAMPLES)?;
        let (flat_share, has_all_samples) = kind::flat_share(driver, &samples)?;
        let height = driver.media.video()?.0.display_size().1;
        let features = |texts: &Option<KnownScreens>, has_brief_scenes| Features {
            seconds,
            flat_share,
            text: (texts.as_ref()).map(|known| TextFeatures::of(&known.texts, height)),
            has_brief_scenes,
        };
        // Under a deadline the slides of a likely talk are found before the OCR that could take all
        // the time. A long video with flat frames is such a one.
        let early = ctx.muted();
        let slides_if = |is_likely: bool| {
            let driver = driver.within(early.with_share_of_budget(SLIDES_SHARE));
            let slides = (is_likely && driver.has_deadline()).then(|| self.slides(&driver));
            slides.transpose()
        };
        let mut early_slides = slides_if(is_text_wanted && !is_short && flat_share > 0.0)?;
        let mut texts = read(true)?;
        let of_keyframes = features(&texts, false);
        let (mut kind, mut changes) = (of_keyframes.kind(), None);
        let topics = &self.question.topics;
        // The scenes of a long screen take as long as its speech, and add nothing to what is heard.
        let is_a_glance = topics.is_named_heard() || !is_short && topics.is_heard();
        let reads_every_frame = is_short && topics.needs_all_text();
        if !is_a_glance && (kind == Kind::Screen || of_keyframes.is_mostly_rendered() && is_short) {
            let mut has_brief_scenes = false;
            let is_a_clip = seconds <= MAX_BRIEF_SCENE_VIDEO_SECONDS;
            if kind != Kind::Slides || is_a_clip {
                let scan = driver.within(ctx.with_share_of_budget(SCAN_SHARE));
                let (scenes, _) = changes.insert(self.changes(&scan)?);
                let is_brief = |view: &View| view.span.length() < BRIEF_SCENE_SECONDS;
                let mut inner = scenes.windows(3).map(|three| &three[1]);
                has_brief_scenes = is_a_clip && inner.any(is_brief);
            }
            early_slides = slides_if(kind == Kind::Slides && !has_brief_scenes)?.or(early_slides);
            texts = read(!reads_every_frame)?;
            kind = features(&texts, has_brief_scenes).kind();
        }
        // OCR of a few frames is weak evidence, so until it is complete the slides found so far
        // decide.
        if kind == Kind::Footage
            && matches!(&texts, Some(known) if !known.coverage.is_complete)
            && matches!(&early_slides, Some((slides, _)) if self.has_inner_slides(slides))
        {
            kind = Kind::Slides;
        }
        let (mut views, mut coverage) = match (kind, changes, early_slides) {
            // Slides are told apart by their text.
            _ if !is_text_wanted => self.evenly(driver, true)?,
            (Kind::Screen, Some(changes), _) => changes,
            (Kind::Screen, None, _) if !is_a_glance => self.changes(driver)?,
            (Kind::Slides, _, Some((slides, coverage)))
                if coverage.is_complete || driver.check().is_err() =>
            {
                ctx.warn_as(&early);
                (slides, coverage)
            }
            (Kind::Slides, ..) => self.slides(driver)?,
            _ => self.evenly(driver, true)?,
        };

        let has_unread_views = match kind {
            Kind::Screen => !is_short && !is_a_glance && topics.needs_all_text(),
            // A clip's captions come and go between the sweep's frames.
            Kind::Footage => is_short && topics.has(&[Topic::Text]),
            _ => false,
        };
        if let Some(known) = texts.as_mut().filter(|_| has_unread_views) {
            coverage.is_complete =
                coverage.is_complete && self.read_views(driver, &views, known)?;
        }

        let lines = texts.as_ref().map_or(&[][..], |known| &known.sightings);
        let index = driver.index()?;
        // Between the sweep's frames it is not known when a line came or went.
        let is_timed = kind == Kind::Screen
            && texts
                .as_ref()
                .is_some_and(|known| known.coverage.max_gap_seconds == 0.0);
        if is_timed {
            views = spans::split(index, views, lines);
        }
        let shown = timeline::describe(
            &mut views,
            lines,
            !is_timed,
            kind,
            height as usize,
            self.question,
        )?;
        for (view, shown) in views.iter_mut().zip(&shown).filter(|_| is_timed) {
            spans::narrow(index, view, shown);
        }
        // Text that could not be read must not pass for text that is not there.
        let is_unanswered =
            topics.has(&[Topic::Text]) && views.iter().all(|view| view.relevance == 0.0);
        let unread = texts.iter().filter_map(|known| known.unread.warning());
        (unread.filter(|_| is_unanswered)).for_each(|warning| ctx.warn(warning));
        coverage.is_complete &= has_all_samples && !lacks_model;
        if let Some(known) = &texts {
            coverage.is_complete &= known.coverage.is_complete;
            if kind != Kind::Footage {
                let text_gap = known.coverage.max_gap_seconds;
                coverage.max_gap_seconds = coverage.max_gap_seconds.max(text_gap);
            }
        }
        let searched = Searched {
            language: texts.is_some().then(|| self.language.to_string()),
            ..Searched::new(Channel::Screen, self.span, views.len(), coverage)
        };
        Ok(Visuals {
            kind,
            views,
            searched,
        })
    }

    /// Adds the text of the most salient of `views` to `known`, and says whether all of it was read.
    /// Following every frame of a long screen would take several times as long.
    fn read_views(
        &self,
        driver: &Driver,
        views: &[View],
        known: &mut KnownScreens,
    ) -> Result<bool> {
        let salient = best_first(&Vec::from_iter(views.iter().map(|view| view.salience)));
        let frames = salient
            .into_iter()
            .take(MAX_READ_VIEWS)
            .map(|place| views[place].frame);
        let frames = frames.sorted().dedup().collect_vec();
        let read = ocr::lines_of_alike_frames(
            &driver.doing("reading the screen"),
            &frames,
            self.language,
        )?;
        let is_whole = read.iter().all(Option::is_some);
        for (frame, lines) in frames.into_iter().zip(read) {
            known
                .sightings
                .extend(lines.into_iter().flatten().map(|line| Sighting {
                    line,
                    first: frame,
                    last: frame,
                    seen: frame,
                }));
        }
        Ok(is_whole)
    }

    /// Whether there are slides away from the ends, where a film has its titles and credits.
    fn has_inner_slides(&self, views: &[View]) -> bool {
        let position = |one: &View| (one.span.start - self.span.start) / self.span.length();
        let inner = (views.iter()).filter(|one| (0.1..0.75).contains(&position(one)));
        let slides = inner.clone().filter(|one| one.salience > 0.0).count();
        slides as f64 > kind::MIN_SLIDE_SHARE * inner.count() as f64
    }

    fn range(&self, driver: &Driver) -> Result<[FrameRange; 1]> {
        let (first, last) = driver.frames(self.span)?.into_inner();
        Ok([FrameRange {
            first,
            last,
            counts_frames: false,
        }])
    }

    fn even_frames(&self, driver: &Driver, count: usize) -> Result<Vec<u64>> {
        let (video, index) = driver.media.video()?;
        let picks = Picks::Movable {
            pixels_per_frame: video.coded_pixels(),
        };
        Ok(choose::evenly(index, &self.range(driver)?, count, picks))
    }

    /// The text on screen. `None`, with a warning, where OCR is unavailable.
    fn texts(&self, driver: &Driver, quick: bool) -> Result<Option<KnownScreens>> {
        let texts = search::read_screens(driver, self.span, None, self.language, quick);
        let is_excused = |code| matches!(code, Code::ProgramMissing | Code::OcrLanguageMissing);
        optional(&driver.ctx, "no text on screen was read", is_excused, texts)
    }

    /// One view for each scene that the detector finds.
    fn changes(&self, driver: &Driver) -> Result<Sampled> {
        let options = SceneOptions {
            range: range_of(self.span),
            max: None,
            quick: false,
        };
        let found = scenes::list(driver, &options)?;
        // In a long recording a scene that passes quickly is a menu or a tooltip, however large.
        let staying = |seconds: f64| match self.span.length() <= SHORT_VIDEO_SECONDS {
            true => 1.0,
            false => seconds / (seconds + USUAL_SCENE_SECONDS),
        };
        let view = |scene: ListedScene| View {
            salience: scene.score * staying(scene.span.length()),
            changed: scene.area,
            ..View::new(scene.span, scene.frames, scene.best_frame)
        };
        let scenes = found.scenes.into_iter().chain(found.coarse_scenes);
        let mut views = Vec::from_iter(scenes.map(view));
        if views.is_empty() {
            (views, _) = self.evenly(driver, false)?;
        }
        Ok((views, found.coverage))
    }

    /// One view for each slide, over the span that holds its best frame.
    fn slides(&self, driver: &Driver) -> Result<Sampled> {
        let index = driver.index()?;
        let found = match crate::views::in_ranges(driver, &[driver.frames(self.span)?], None) {
            Err(error) if error.is_out_of_budget() => return self.evenly(driver, false),
            found => found?,
        };
        let in_timeline = |view: &crate::views::View| {
            let begun = view.shown.iter().rfind(|span| span.start <= view.time);
            let span = *begun.unwrap_or(&view.shown[0]);
            let seconds: f64 = view.shown.iter().map(|span| span.length()).sum();
            let first = index.frame_at(span.start).min(view.frame);
            let last = index.frame_at(span.end).saturating_sub(1).max(view.frame);
            View {
                salience: f64::from(view.is_slide) * seconds / (seconds + USUAL_SLIDE_SECONDS),
                ..View::new(span, first..=last, view.frame)
            }
        };
        let views = found.views.iter().map(in_timeline).collect();
        Ok((views, found.coverage))
    }

    /// Evenly spaced views, each of which reaches half way to its neighbours.
    fn evenly(&self, driver: &Driver, is_complete: bool) -> Result<Sampled> {
        let (index, all) = (driver.index()?, driver.frames(self.span)?);
        let frames = self.even_frames(driver, self.even_count)?;
        let view = |(frame, frames)| View::new(pieces::span_of(index, &frames), frames, frame);
        let views = pieces::nearest_parts(&frames, all).map(view).collect();
        let gap = choose::max_gap_seconds(index, &self.range(driver)?, &frames);
        let coverage = Coverage {
            examined: Vec::new(),
            max_gap_seconds: round_millis(gap),
            is_complete,
        };
        Ok((views, coverage))
    }
}

//! What a range shows: its kind, and the views that suit that kind.

use super::hearing::range_of;
use super::kind::{self, Kind, Signs, TextSigns};
use super::pictures::FOOTAGE_CELLS;
use super::question::Question;
use super::views::{self, Stretch, View};
use crate::frames::choose::{self, Picks};
use crate::frames::ranges::FrameRange;
use crate::media::time::{Span, round_millis};
use crate::ocr::Language;
use crate::scenes::{self, ListedScene, SceneOptions};
use crate::search::{self, Channel, KnownScreens, Searched};
use crate::system::{Code, Result};
use crate::track::{Coverage, Driver, optional, pieces};

/// Up to this length a video is a clip: every frame of a drawn one is examined.
pub(super) const CLIP_SECONDS: f64 = 300.0;
const KIND_SAMPLES: usize = 12;
/// No slide shows for less than this.
const BRIEF_SCENE_SECONDS: f64 = 1.0;
/// A longer video can have brief scenes and still be a talk, as it may include a demonstration.
const MAX_BRIEF_SCENE_VIDEO_SECONDS: f64 = 120.0;
/// The fraction of the remaining time for the scan. Reading the scenes' text takes the rest.
const SCAN_SHARE: f64 = 0.6;
/// The fraction of the time for finding a long talk's slides, before any text is read.
const SLIDES_SHARE: f64 = 0.4;
const USUAL_SLIDE_SECONDS: f64 = 30.0;

pub(super) struct Sight {
    pub kind: Kind,
    pub views: Vec<View>,
    pub searched: Searched,
}

/// What is asked of the pictures.
pub(super) struct Seeing<'a> {
    pub span: Span,
    pub question: &'a Question,
    pub language: &'a Language,
    /// How many even frames footage gets, in grids of [`FOOTAGE_CELLS`].
    pub grids: usize,
}

/// The stretches of a range, and how finely they were looked for.
struct Sampled {
    stretches: Vec<Stretch>,
    coverage: Coverage,
}

impl Seeing<'_> {
    /// As finely as the budget allows, and first of all coarsely over the whole range.
    pub fn see(&self, driver: &Driver) -> Result<Sight> {
        let (ctx, seconds) = (&driver.ctx, self.span.length());
        let samples = self.even_frames(driver, KIND_SAMPLES)?;
        let (flat_share, has_all_samples) = kind::flat_share(driver, &samples)?;
        let height = driver.media.video()?.0.display_size().1;
        let signs = |texts: &Option<KnownScreens>, has_brief_scenes| Signs {
            seconds,
            flat_share,
            text: (texts.as_ref()).map(|known| TextSigns::of(&known.texts, height)),
            has_brief_scenes,
        };
        // This is most likely a talk, whose text could take all the time and leave none for slides.
        let early = driver.within(ctx.muted().with_share_of_budget(SLIDES_SHARE));
        let early_slides = (seconds > CLIP_SECONDS && flat_share > 0.0 && driver.has_deadline())
            .then(|| self.slides(&early))
            .transpose()?;
        let mut texts = self.texts(driver, true)?;
        let swept = signs(&texts, false);
        let (mut kind, mut changes) = (swept.kind(), None);
        if kind == Kind::Screen || swept.is_mostly_drawn() && seconds <= CLIP_SECONDS {
            let found = self.changes(&driver.within(ctx.with_share_of_budget(SCAN_SHARE)))?;
            texts = self.texts(driver, false)?;
            let is_brief = |stretch: &Stretch| stretch.span.length() < BRIEF_SCENE_SECONDS;
            let mut inner = found.stretches.windows(3).map(|three| &three[1]);
            let has_brief_scenes = seconds <= MAX_BRIEF_SCENE_VIDEO_SECONDS && inner.any(is_brief);
            kind = signs(&texts, has_brief_scenes).kind();
            changes = Some(found);
        }
        // The text of a few frames says little, so until all is read the slides found so far count.
        if kind == Kind::Footage
            && texts
                .as_ref()
                .is_some_and(|known| !known.coverage.is_complete)
            && (early_slides.as_ref()).is_some_and(|found| self.has_inner_slides(found))
        {
            kind = Kind::Slides;
        }
        let sampled = match (kind, changes, early_slides) {
            (Kind::Screen, Some(changes), _) => changes,
            (Kind::Slides, _, Some(slides))
                if slides.coverage.is_complete || driver.check().is_err() =>
            {
                (early.ctx.warnings().into_iter()).for_each(|warning| ctx.warn(warning));
                slides
            }
            (Kind::Slides, ..) => self.slides(driver)?,
            _ => self.evenly(driver, true)?,
        };

        let screens = texts.as_ref().map_or(&[][..], |known| &known.texts);
        let views = views::describe(
            &sampled.stretches,
            screens,
            kind,
            height as usize,
            self.question,
        );
        let mut coverage = sampled.coverage;
        coverage.is_complete &= has_all_samples;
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
        Ok(Sight {
            kind,
            views,
            searched,
        })
    }

    /// Away from the ends, where a film has its titles and credits.
    fn has_inner_slides(&self, found: &Sampled) -> bool {
        let position = |one: &Stretch| (one.span.start - self.span.start) / self.span.length();
        let inner = (found.stretches.iter()).filter(|one| (0.1..0.75).contains(&position(one)));
        let slides = inner.clone().filter(|one| one.strength > 0.0).count();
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

    /// `None`, with a warning, where no text can be read.
    fn texts(&self, driver: &Driver, quick: bool) -> Result<Option<KnownScreens>> {
        let texts = search::screen_texts(driver, self.span, self.language, quick);
        let is_excused = |code| matches!(code, Code::ProgramMissing | Code::OcrLanguageMissing);
        optional(&driver.ctx, "no text on screen was read", is_excused, texts)
    }

    fn changes(&self, driver: &Driver) -> Result<Sampled> {
        let options = SceneOptions {
            range: range_of(self.span),
            max: None,
            quick: false,
        };
        let found = scenes::list(driver, &options)?;
        let stretch = |scene: ListedScene| Stretch {
            frames: scene.frames,
            span: scene.span,
            frame: scene.best_frame,
            strength: scene.score,
            changed: scene.area,
        };
        let scenes = found.scenes.into_iter().chain(found.coarse_scenes);
        let mut stretches = Vec::from_iter(scenes.map(stretch));
        if stretches.is_empty() {
            stretches = self.evenly(driver, false)?.stretches;
        }
        Ok(Sampled {
            stretches,
            coverage: found.coverage,
        })
    }

    /// Each slide once, in the span that holds its best frame.
    fn slides(&self, driver: &Driver) -> Result<Sampled> {
        let index = driver.index()?;
        let found = match crate::views::in_ranges(driver, &[driver.frames(self.span)?], None) {
            Err(error) if error.is_out_of_budget() => return self.evenly(driver, false),
            found => found?,
        };
        let stretch = |view: &crate::views::View| {
            let begun = view.shown.iter().rfind(|span| span.start <= view.time);
            let span = *begun.unwrap_or(&view.shown[0]);
            let seconds: f64 = view.shown.iter().map(|span| span.length()).sum();
            let first = index.frame_at(span.start).min(view.frame);
            let last = index.frame_at(span.end).saturating_sub(1).max(view.frame);
            Stretch {
                frames: first..=last,
                span,
                frame: view.frame,
                strength: f64::from(view.is_slide) * seconds / (seconds + USUAL_SLIDE_SECONDS),
                changed: None,
            }
        };
        Ok(Sampled {
            stretches: found.views.iter().map(stretch).collect(),
            coverage: found.coverage,
        })
    }

    /// Each frame stands for the stretch up to half way to its neighbours.
    fn evenly(&self, driver: &Driver, is_complete: bool) -> Result<Sampled> {
        let (index, all) = (driver.index()?, driver.frames(self.span)?);
        let frames = self.even_frames(driver, FOOTAGE_CELLS * self.grids)?;
        let stretch = |(frame, frames)| Stretch {
            span: pieces::span_of(index, &frames),
            frames,
            frame,
            strength: 0.0,
            changed: None,
        };
        let gap = choose::max_gap_seconds(index, &self.range(driver)?, &frames);
        Ok(Sampled {
            stretches: pieces::nearest_parts(&frames, all).map(stretch).collect(),
            coverage: Coverage {
                examined: Vec::new(),
                max_gap_seconds: round_millis(gap),
                is_complete,
            },
        })
    }
}

//! What a range shows: its kind, and the views that suit that kind.

use std::ops::RangeInclusive;

use super::hearing::range_of;
use super::kind::{self, Kind, Signs, TextSigns};
use super::pictures::FOOTAGE_CELLS;
use super::question::Question;
use super::views::{self, Stretch, View};
use crate::frames::choose::{self, Picks};
use crate::frames::ranges::FrameRange;
use crate::media::Media;
use crate::media::time::{Span, round_millis};
use crate::ocr::Language;
use crate::scenes::{self, ListedScene, SceneOptions};
use crate::search::{self, Channel, ScreenTexts, Searched};
use crate::system::{Code, Context, Result};

/// Up to this length a video is a clip: every frame of a drawn one is examined.
pub(super) const CLIP_SECONDS: f64 = 300.0;
const KIND_SAMPLES: usize = 12;
/// No slide is turned this fast. A talk is let off: it may have a demonstration in it.
const HASTY_SECONDS: f64 = 1.0;
const MAX_HASTY_VIDEO_SECONDS: f64 = 120.0;
/// Of the time that is left. Reading the scenes' text takes the rest.
const SCAN_SHARE: f64 = 0.6;
const SLIDES_SHARE: f64 = 0.4;
const USUAL_SLIDE_SECONDS: f64 = 30.0;

pub(super) struct Sight {
    pub kind: Kind,
    pub views: Vec<View>,
    pub searched: Searched,
}

/// What is asked of the pictures.
pub(super) struct Seeing<'a> {
    pub media: &'a Media,
    pub span: Span,
    pub question: &'a Question,
    pub language: &'a Language,
    /// How many even frames footage gets, in grids of [`FOOTAGE_CELLS`].
    pub grids: usize,
}

/// The stretches of a range, and how finely they were looked for.
struct Sampled {
    stretches: Vec<Stretch>,
    max_gap_seconds: f64,
    is_complete: bool,
}

impl Seeing<'_> {
    /// As finely as the budget allows, and over the whole range however small that is.
    pub fn see(&self, ctx: &Context) -> Result<Sight> {
        let seconds = self.span.length();
        let flat_share = kind::flat_share(ctx, self.media, &self.even_frames(KIND_SAMPLES)?)?;
        let height = self.media.video()?.0.display_size().1;
        let signs = |texts: &Option<ScreenTexts>, is_hasty| Signs {
            seconds,
            flat_share,
            text: (texts.as_ref()).map(|texts| TextSigns::of(&texts.screens, height)),
            is_hasty,
        };
        if seconds > CLIP_SECONDS && flat_share > 0.0 {
            // Most likely a talk. Its text could take all the time, and leave none for its slides.
            self.slides(&ctx.aside().with_share_of_budget(SLIDES_SHARE))?;
        }
        let mut texts = self.texts(ctx, true)?;
        let swept = signs(&texts, false);
        let (mut kind, mut changes) = (swept.kind(), None);
        if kind == Kind::Screen || swept.is_mostly_drawn() && seconds <= CLIP_SECONDS {
            let found = self.changes(&ctx.with_share_of_budget(SCAN_SHARE))?;
            texts = self.texts(ctx, false)?;
            let is_brief = |stretch: &Stretch| stretch.span.length() < HASTY_SECONDS;
            let mut inner = found.stretches.windows(3).map(|three| &three[1]);
            let is_hasty = seconds <= MAX_HASTY_VIDEO_SECONDS && inner.any(is_brief);
            kind = signs(&texts, is_hasty).kind();
            changes = Some(found);
        }
        let sampled = match (kind, changes) {
            (Kind::Screen, Some(changes)) => changes,
            (Kind::Slides, _) => self.slides(ctx)?,
            _ => self.evenly()?,
        };

        let screens = texts.as_ref().map_or(&[][..], |texts| &texts.screens);
        let views = views::describe(
            &sampled.stretches,
            screens,
            kind,
            height as usize,
            self.question,
        );
        let text_gap = texts.as_ref().map_or(0.0, |texts| texts.max_gap_seconds);
        let searched = Searched {
            complete: sampled.is_complete && texts.as_ref().is_none_or(|texts| texts.is_complete),
            max_gap_seconds: match kind {
                Kind::Footage => sampled.max_gap_seconds,
                _ => sampled.max_gap_seconds.max(text_gap),
            },
            language: texts.is_some().then(|| self.language.to_string()),
            ..Searched::new(Channel::Screen, self.span, views.len())
        };
        Ok(Sight {
            kind,
            views,
            searched,
        })
    }

    fn frames(&self) -> Result<RangeInclusive<u64>> {
        let (_, index) = self.media.video()?;
        Ok(index.frame_at(self.span.start)..=index.frame_at(self.span.end))
    }

    fn range(&self) -> Result<[FrameRange; 1]> {
        let (first, last) = self.frames()?.into_inner();
        Ok([FrameRange {
            first,
            last,
            counts_frames: false,
        }])
    }

    fn even_frames(&self, count: usize) -> Result<Vec<u64>> {
        let (video, index) = self.media.video()?;
        let picks = Picks::Movable {
            pixels_per_frame: video.coded_pixels(),
        };
        Ok(choose::evenly(index, &self.range()?, count, picks))
    }

    /// `None`, with a warning, where no text can be read.
    fn texts(&self, ctx: &Context, quick: bool) -> Result<Option<ScreenTexts>> {
        match search::screen_texts(ctx, self.media, self.frames()?, self.language, quick) {
            Err(error) if matches!(error.code, Code::ProgramMissing | Code::OcrLanguageMissing) => {
                let (cause, hint) = (error.message, error.hint);
                ctx.warn(format!("no text on screen was read: {cause}. {hint}"));
                Ok(None)
            }
            texts => texts.map(Some),
        }
    }

    fn changes(&self, ctx: &Context) -> Result<Sampled> {
        let options = SceneOptions {
            range: range_of(self.span),
            max: None,
            quick: false,
        };
        let found = scenes::list(ctx, self.media, &options)?;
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
            stretches = self.evenly()?.stretches;
        }
        Ok(Sampled {
            stretches,
            max_gap_seconds: found.max_gap_seconds,
            is_complete: found.is_complete,
        })
    }

    /// Each slide once, in the span that holds its best frame.
    fn slides(&self, ctx: &Context) -> Result<Sampled> {
        let (_, index) = self.media.video()?;
        let found = crate::views::in_ranges(ctx, self.media, &[self.frames()?], None)?;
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
            max_gap_seconds: found.max_gap_seconds,
            is_complete: found.is_complete,
        })
    }

    /// Each frame stands for the stretch up to half way to its neighbours.
    fn evenly(&self) -> Result<Sampled> {
        let ((_, index), all) = (self.media.video()?, self.frames()?);
        let frames = self.even_frames(FOOTAGE_CELLS * self.grids)?;
        let mut first = *all.start();
        let stretch = |(place, &frame): (usize, &u64)| {
            let last = (frames.get(place + 1)).map_or(*all.end(), |&next| frame.midpoint(next));
            let frames = std::mem::replace(&mut first, last + 1)..=last;
            Stretch {
                span: scenes::coverage::span_of(index, &frames),
                frames,
                frame,
                strength: 0.0,
                changed: None,
            }
        };
        let gap = choose::max_gap_seconds(index, &self.range()?, &frames);
        Ok(Sampled {
            stretches: frames.iter().enumerate().map(stretch).collect(),
            max_gap_seconds: round_millis(gap),
            is_complete: true,
        })
    }
}

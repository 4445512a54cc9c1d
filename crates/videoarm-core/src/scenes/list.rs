//! Lists the scenes of a range, as finely as the budget allows.

use std::ops::RangeInclusive;

use super::coarse::{Coarse, Compared};
use super::coverage::{self, span_of};
use super::detect::mark::Mark;
use super::pieces::{self, Frames};
use super::timeline::{self, Scene, SceneKind};
use super::{picks, scan};
use crate::geometry::{Point, Rect};
use crate::media::time::{Span, TimeRange};
use crate::media::{FrameIndex, Media};
use crate::pace::{Pace, until_out_of_budget};
use crate::system::{Context, Result};

/// Enough to outline a range in a reply that is mostly taken by the final scenes.
const MAX_COARSE_SCENES: usize = 40;

/// Which scenes are wanted.
#[derive(Debug, Clone, Copy, Default)]
pub struct SceneOptions {
    pub range: TimeRange,
    /// Keep only this many: the strongest, spread over the whole range.
    pub max: Option<usize>,
    /// Compare only the sweep's frames, which are up to 14 s apart.
    pub quick: bool,
}

/// The scenes of a range.
#[derive(Debug, Clone)]
pub struct Scenes {
    /// In order. If the budget ended the work, these are the first ones of the full list.
    pub scenes: Vec<ListedScene>,
    /// How many scenes [`SceneOptions::max`] dropped.
    pub omitted: usize,
    /// If the budget ended the work: the strongest scenes known so far in the rest of the range.
    pub coarse_scenes: Vec<ListedScene>,
    /// The longest stretch in which no frame was examined; 0 where every frame was.
    pub max_gap_seconds: f64,
    /// False where the budget ended the work. The same call goes on from there.
    pub is_complete: bool,
}

/// A stretch in which the picture stays the same, or is one shot.
#[derive(Debug, Clone, PartialEq)]
pub struct ListedScene {
    pub kind: SceneKind,
    pub frames: RangeInclusive<u64>,
    pub span: Span,
    /// The frame that shows it best, and when that is on screen.
    pub best_frame: u64,
    pub best_span: Span,
    /// From 0 to 1.
    pub score: f64,
    /// What changed, in display pixels.
    pub area: Option<Rect>,
    /// The part of `span` after the picture has settled.
    pub settled_span: Span,
    /// How many changes in quick succession led to it: more than 1 for typing or scrolling.
    pub steps: usize,
    /// Where the pointer was just before, in display pixels, if it was seen.
    pub pointer: Option<Point>,
}

impl ListedScene {
    pub(super) fn of(index: &FrameIndex, scene: &Scene, best: u64) -> Self {
        Self {
            kind: scene.kind,
            frames: scene.first..=scene.last,
            span: span_of(index, &(scene.first..=scene.last)),
            best_frame: best,
            best_span: span_of(index, &(best..=best)),
            score: scene.score,
            area: scene.area,
            // A frame from before that shows only a step on the way.
            settled_span: match best < scene.settled {
                true => span_of(index, &(best..=best)),
                false => span_of(index, &(scene.settled..=scene.last)),
            },
            steps: scene.steps,
            pointer: scene.pointer,
        }
    }
}

pub(crate) fn list(ctx: &Context, media: &Media, options: &SceneOptions) -> Result<Scenes> {
    let (span, (video, index)) = (options.range.within(media.duration)?, media.video()?);
    let range = index.frame_at(span.start)..=index.frame_at(span.end);
    let pace = Pace::new(ctx);
    let coarse = Coarse::new(media, &range)?;
    let listing = Listing {
        index,
        range: range.clone(),
        max: options.max,
    };
    if options.quick {
        until_out_of_budget(coarse.run(&pace))?;
        return Ok(listing.of_sweep(coarse.finest()));
    }

    let all = pieces::pieces(index, video.coded_pixels());
    let pieces = pieces::overlapping(&all, &range);
    let scanned = || Vec::from_iter(pieces.iter().map(|piece| scan::marks(media, piece)));
    let mut marks = scanned();
    let missing = marks.iter().filter(|marks| marks.is_none()).count();
    if missing > 0 {
        let work = || {
            // One piece is always finished, so then no sweep is needed.
            if pace.has_deadline() && missing > 1 {
                coarse.run(&pace)?;
            }
            let swept = coarse.finest().filter(|_| pace.has_deadline());
            let order = likeliest_first(index, pieces, swept.map(|(swept, _)| swept));
            let show = |done| ctx.progress.update("finding changes", Some(done));
            scan::scan(&pace, media, &order, &show)
        };
        until_out_of_budget(work())?;
        marks = scanned();
    }
    Ok(match marks.iter().all(Option::is_some) {
        true => listing.whole(&Vec::from_iter(marks.into_iter().flatten().flatten())),
        false => listing.partial(pieces, &marks, coarse.finest().map(|(swept, _)| swept)),
    })
}

/// Blocks in which the sweep saw a change come before those in which it saw none.
fn likeliest_first(index: &FrameIndex, pieces: &[Frames], swept: Option<Compared>) -> Vec<Frames> {
    let changes = Vec::from_iter(swept.iter().flat_map(|s| &s.marks).map(|mark| mark.settled));
    let mut blocks = pieces::blocks(index, pieces);
    blocks.sort_by_key(|block| {
        let frames = *block[0].start()..=*block[block.len() - 1].end();
        pieces::within(&changes, &frames).is_empty()
    });
    blocks.concat()
}

struct Listing<'a> {
    index: &'a FrameIndex,
    range: Frames,
    max: Option<usize>,
}

impl Listing<'_> {
    fn scenes(&self, marks: &[Mark]) -> Vec<Scene> {
        timeline::scenes(marks, self.range.clone(), &|frame| {
            self.index.time_of(frame)
        })
    }

    fn strongest(&self, scenes: &[Scene], count: Option<usize>) -> Vec<ListedScene> {
        let time_of = |frame| self.index.time_of(frame);
        let kept = picks::strongest_scenes(scenes, count.unwrap_or(scenes.len()), &time_of);
        let listed = |scene: Scene| ListedScene::of(self.index, &scene, scene.best);
        kept.into_iter().map(listed).collect()
    }

    fn finished(&self, scenes: &[Scene], max_gap_seconds: f64) -> Scenes {
        let kept = self.strongest(scenes, self.max);
        Scenes {
            omitted: scenes.len() - kept.len(),
            scenes: kept,
            coarse_scenes: Vec::new(),
            max_gap_seconds,
            is_complete: true,
        }
    }

    fn unfinished(&self, scenes: &[Scene], final_count: usize, max_gap_seconds: f64) -> Scenes {
        let (first, rest) = scenes.split_at(final_count);
        let count = self.max.unwrap_or(usize::MAX).min(MAX_COARSE_SCENES);
        Scenes {
            scenes: self.strongest(first, None),
            omitted: 0,
            coarse_scenes: self.strongest(rest, Some(count)),
            max_gap_seconds,
            is_complete: false,
        }
    }

    fn whole(&self, marks: &[Mark]) -> Scenes {
        self.finished(&self.scenes(marks), 0.0)
    }

    fn of_sweep(&self, swept: Option<(Compared, bool)>) -> Scenes {
        let Some((swept, is_finest)) = swept else {
            return self.unfinished(&[], 0, self.max_gap_seconds(Vec::new()));
        };
        let examined = Vec::from_iter(swept.frames.iter().map(|&frame| frame..=frame));
        let mut scenes = self.scenes(&swept.marks);
        show_by_examined_frames(&mut scenes, &examined);
        match is_finest {
            true => self.finished(&scenes, self.max_gap_seconds(examined)),
            false => self.unfinished(&scenes, 0, self.max_gap_seconds(examined)),
        }
    }

    /// The scan's marks where it has been, and the sweep's elsewhere.
    fn partial(
        &self,
        pieces: &[Frames],
        scanned: &[Option<Vec<Mark>>],
        swept: Option<Compared>,
    ) -> Scenes {
        let (swept_frames, swept_marks) = swept.map(|s| (s.frames, s.marks)).unwrap_or_default();
        let (mut marks, mut examined) = (Vec::new(), Vec::new());
        for (piece, of_piece) in pieces.iter().zip(scanned) {
            if let Some(of_piece) = of_piece {
                marks.extend(of_piece);
                examined.push(piece.clone());
            } else {
                marks.extend(swept_marks.iter().filter(|m| piece.contains(&m.settled)));
                let frames = pieces::within(&swept_frames, piece).iter();
                examined.extend(frames.map(|&frame| frame..=frame));
            }
        }
        let mut scenes = self.scenes(&marks);
        let first_missing = &pieces[scanned.iter().take_while(|m| m.is_some()).count()];
        let open_from = self.index.time_of(*first_missing.start()) - scan::WARM_UP_SECONDS;
        let final_count = match self.max {
            // The strongest cannot be named before all are known.
            Some(_) => 0,
            None => timeline::final_count(&scenes, open_from, &|f| self.index.time_of(f)),
        };
        show_by_examined_frames(&mut scenes[final_count..], &examined);
        self.unfinished(&scenes, final_count, self.max_gap_seconds(examined))
    }

    fn max_gap_seconds(&self, examined: Vec<Frames>) -> f64 {
        coverage::max_gap_seconds(self.index, &self.range, examined)
    }
}

/// Moves each scene's best frame to one that was seen: any other may show something else.
fn show_by_examined_frames(scenes: &mut [Scene], examined: &[Frames]) {
    for scene in scenes {
        let seen = pieces::overlapping(examined, &(scene.first..=scene.last)).iter();
        let nearest = seen.map(|frames| scene.best.clamp(*frames.start(), *frames.end()));
        scene.best = (nearest.min_by_key(|frame| frame.abs_diff(scene.best))).unwrap_or(scene.best);
    }
}

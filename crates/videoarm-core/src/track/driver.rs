//! Computes the pieces of a track that the cache lacks, as far as the budget allows.

use std::ops::{ControlFlow, Range};

use super::pieces::Frames;
use super::store::Store;
use super::watcher::FrameTrack;
use crate::frames::decode::{Render, decode};
use crate::media::time::Span;
use crate::media::{FrameIndex, Media};
use crate::system::cache::WorkLock;
use crate::system::{Context, Error, Result};

/// A decode reports its progress at most this many times.
const PROGRESS_STEPS: usize = 500;

/// A method that is applied to a video piece by piece.
pub(crate) trait Track {
    /// A unit of work, such as a frame or a run of frames.
    type Piece: Clone;

    /// Names the lock. One process at a time computes the tracks that share a key.
    fn key(&self) -> &str;

    /// What progress reports call the work.
    fn activity(&self) -> &'static str;

    /// Whether the piece is in the cache.
    fn is_done(&self, piece: &Self::Piece) -> bool;

    /// Forgets what it has read from the cache, to which another process may have added.
    fn reload(&mut self) {}

    /// Computes `pieces`, none of which is done, and saves each as soon as it can. It stops where
    /// [`Driver::check`] or [`Driver::decode`] fails.
    fn compute(&mut self, driver: &Driver, pieces: &[Self::Piece]) -> Result<()>;
}

/// One turn of work on one video.
#[derive(Clone)]
pub struct Driver<'a> {
    pub(crate) ctx: Context,
    pub(crate) media: &'a Media,
    /// The tracks that the command wants, and that therefore join any scan.
    pub(super) frame_tracks: &'a [&'a dyn FrameTrack],
    activity: Option<&'static str>,
    /// The part of the activity's progress that this work makes up.
    progress: Range<f64>,
}

impl<'a> Driver<'a> {
    /// Begins a turn with all the time that `ctx` has left.
    pub(crate) fn new(ctx: &Context, media: &'a Media) -> Self {
        Self {
            ctx: ctx.under(ctx.budget.resumable()).with_share_of_budget(1.0),
            media,
            frame_tracks: &[],
            activity: None,
            progress: 0.0..1.0,
        }
    }

    /// Gives each of `frame_tracks` the frames that are decoded for any scan.
    pub(crate) fn scanning_for(self, frame_tracks: &'a [&'a dyn FrameTrack]) -> Self {
        Self {
            frame_tracks,
            ..self
        }
    }

    /// The same work in another context, such as one with a share of the time.
    pub(crate) fn within(&self, ctx: Context) -> Self {
        Self {
            ctx,
            ..self.clone()
        }
    }

    /// Ignores the turn's deadline, for a first pass that is small and has to cover the whole
    /// range.
    pub(crate) fn first_pass(&self) -> Self {
        self.within(self.ctx.under(self.ctx.budget.until_cutoff()))
    }

    /// Reports progress under this name, unless the work is part of a larger activity.
    pub(crate) fn doing(&self, activity: &'static str) -> Self {
        Self {
            activity: self.activity.or(Some(activity)),
            ..self.clone()
        }
    }

    /// The driver for `steps` of the `count` equal steps of this work, for its progress reports.
    pub(crate) fn part(&self, steps: Range<usize>, count: usize) -> Self {
        let at = |step: usize| self.overall(step as f64 / count as f64);
        Self {
            progress: at(steps.start)..at(steps.end),
            ..self.clone()
        }
    }

    /// The video's frames and their times.
    pub fn index(&self) -> Result<&'a FrameIndex> {
        Ok(self.media.video()?.1)
    }

    /// The frames that are on screen during `span`.
    pub(crate) fn frames(&self, span: Span) -> Result<Frames> {
        let index = self.index()?;
        Ok(index.frame_at(span.start)..=index.frame_at(span.end))
    }

    pub(crate) fn store(&self, key: impl Into<String>) -> Store<'a> {
        Store::new(&self.ctx, self.media, key)
    }

    /// Without a deadline nobody sees a partial result, so the order of the work does not matter.
    pub(crate) fn has_deadline(&self) -> bool {
        self.ctx.budget.deadline().is_some()
    }

    /// Fails with "out of budget" once the turn is over.
    pub(crate) fn check(&self) -> Result<()> {
        match self.ctx.budget.is_turn_over() {
            true => Err(Error::out_of_budget()),
            false => Ok(()),
        }
    }

    /// Waits for the sole right to add to `track`, and has it take in what others have added.
    pub(crate) fn lock(&self, track: &mut impl Track) -> Result<WorkLock> {
        let lock = self.ctx.wait_for_lock(&self.media.cache, track.key());
        track.reload();
        lock
    }

    /// Computes those of `pieces` that are not done, in the order given.
    pub(crate) fn run<T: Track>(&self, track: &mut T, pieces: &[T::Piece]) -> Result<()> {
        let Some(first) = pieces.iter().position(|piece| !track.is_done(piece)) else {
            return Ok(());
        };
        self.check()?;
        let _sole_writer = self.lock(track)?;
        let mut missing = pieces[first..].to_vec();
        missing.retain(|piece| !track.is_done(piece));
        if missing.is_empty() {
            return Ok(());
        }
        let rest = self.part(pieces.len() - missing.len()..pieces.len(), pieces.len());
        track.compute(&rest.doing(track.activity()), &missing)
    }

    /// Computes the last of `passes`. Under a deadline the earlier, coarser ones come first.
    pub(crate) fn run_passes<T: Track>(
        &self,
        track: &mut T,
        passes: &[Vec<T::Piece>],
    ) -> Result<()> {
        let finest = passes.last().map_or(&[][..], Vec::as_slice);
        if !self.has_deadline() {
            return self.run(track, finest);
        }
        if finest.iter().all(|piece| track.is_done(piece)) {
            return Ok(());
        }
        self.first_pass().run(track, &passes[0])?;
        (passes[1..].iter()).try_for_each(|pass| self.run(track, pass))
    }

    /// Gives `take` each of `frames`, which must increase, until the turn is over.
    pub(crate) fn decode(
        &self,
        frames: &[u64],
        render: &Render,
        mut take: impl FnMut(u64, &[u8]) -> Result<()>,
    ) -> Result<()> {
        if frames.is_empty() {
            return Ok(());
        }
        self.check()?;
        let mut done = 0;
        decode(&self.ctx, self.media, frames, render, |frame, picture| {
            take(frame, picture)?;
            done += 1;
            if done % frames.len().div_ceil(PROGRESS_STEPS) == 0 {
                self.report(done as f64 / frames.len() as f64);
            }
            if done < frames.len() {
                self.check()?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }

    /// Tells the front end that `fraction` of this work is done.
    pub(crate) fn report(&self, fraction: f64) {
        let activity = self.activity.unwrap_or("decoding");
        (self.ctx.progress).update(activity, Some(self.overall(fraction)));
    }

    fn overall(&self, fraction: f64) -> f64 {
        self.progress.start + fraction * (self.progress.end - self.progress.start)
    }
}

/// Whether the work got to its end. Out of budget is no error for a caller that answers from what
/// was saved.
pub(crate) fn finished(work: Result<()>) -> Result<bool> {
    match work {
        Err(error) if error.is_out_of_budget() => Ok(false),
        work => work.map(|()| true),
    }
}

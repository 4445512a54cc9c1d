//! Gives every frame of a piece to the detector, and keeps the marks.
//!
//! Each piece has a fresh detector. It starts a little early, to learn what is always moving, and
//! runs a little late, to see things settle. It keeps the marks that settled within the piece.
//! Neighbouring pieces share one decode, and where they overlap both detectors get the picture.
//!
//! ```text
//! piece 1   |-- warm-up --|====== kept ======|- delay -|
//! piece 2                      |-- warm-up --|====== kept ======|- delay -|
//! ```
//!
//! No frame is passed over for the size of its packet. H.264 can wipe out a word in under 8 bytes,
//! which is less than the headers of two packets that change nothing can differ by.

use std::collections::VecDeque;
use std::ops::ControlFlow;

use super::detect::mark::{MAX_DELAY_SECONDS, Mark, Moment};
use super::detect::{Detector, Sampler};
use super::pieces::{self, Frames};
use super::timeline::{self, Scene};
use crate::frames::decode::decode;
use crate::media::{FrameIndex, Media};
use crate::pace::Pace;
use crate::system::{Error, Result};

/// The number changes with the detector's rules.
const NAME: &str = "changes-4";
pub(super) const WARM_UP_SECONDS: f64 = 6.0;
/// A decode lists its frames, so this bounds its memory.
const MAX_FRAMES_PER_DECODE: u64 = 30_000;
const FRAMES_PER_PROGRESS_UPDATE: u64 = 16;

/// The marks that settled in `piece`, in display pixels, if it has been scanned.
pub(crate) fn marks(media: &Media, piece: &Frames) -> Option<Vec<Mark>> {
    media.cache.read_json(&file_of(piece))
}

/// The scenes of `range`, which is scanned first as far as need be.
pub(crate) fn scenes(pace: &Pace, media: &Media, range: &Frames) -> Result<Vec<Scene>> {
    let (_, index) = media.video()?;
    let marks = marks_around(pace, media, range)?;
    Ok(timeline::scenes(&marks, range.clone(), &|frame| {
        index.time_of(frame)
    }))
}

/// The marks of all pieces that reach into `range`, which is scanned first as far as need be.
pub(crate) fn marks_around(pace: &Pace, media: &Media, range: &Frames) -> Result<Vec<Mark>> {
    let (video, index) = media.video()?;
    let all = pieces::pieces(index, video.coded_pixels());
    let pieces = pieces::overlapping(&all, range);
    let show = |done| pace.ctx.progress.update("finding changes", Some(done));
    scan(pace, media, pieces, &show)?;
    let mut found = Vec::new();
    for piece in pieces {
        let lost = || Error::internal(format!("the scan of frames {piece:?} left the cache"));
        found.extend(marks(media, piece).ok_or_else(lost)?);
    }
    Ok(found)
}

fn file_of(piece: &Frames) -> String {
    format!("{NAME}-{}-{}", piece.start(), piece.end())
}

/// Scans those of `pieces` that the cache lacks, in the order given. `show_progress` gets the
/// share of them that is done.
pub(crate) fn scan(
    pace: &Pace,
    media: &Media,
    pieces: &[Frames],
    show_progress: &dyn Fn(f64),
) -> Result<()> {
    let is_missing = |piece: &&Frames| marks(media, piece).is_none();
    if !pieces.iter().any(|piece| is_missing(&piece)) {
        return Ok(());
    }
    pace.check()?;
    let _only_scanner = pace.ctx.wait_for_lock(&media.cache, NAME)?;
    let (_, index) = media.video()?;
    let missing: Vec<Frames> = pieces.iter().filter(is_missing).cloned().collect();
    let mut frames_so_far = 0;
    let shares_decode = |before: &Frames, next: &Frames| {
        frames_so_far += before.end() + 1 - before.start();
        let is_full =
            frames_so_far >= MAX_FRAMES_PER_DECODE && pieces::has_near_keyframe(index, next);
        let goes_on = before.end() + 1 == *next.start() && !is_full;
        if !goes_on {
            frames_so_far = 0;
        }
        goes_on
    };
    let mut done = pieces.len() - missing.len();
    for run in missing.chunk_by(shares_decode) {
        pace.check()?;
        scan_neighbours(pace, media, run, &|share| {
            show_progress((done as f64 + share * run.len() as f64) / pieces.len() as f64);
        })?;
        done += run.len();
    }
    Ok(())
}

/// The frames that the detector of `piece` sees.
fn window_of(index: &FrameIndex, piece: &Frames) -> Frames {
    let first = index.frame_at(index.time_of(*piece.start()) - WARM_UP_SECONDS);
    let last = index.frame_at(index.end_of(*piece.end()) + MAX_DELAY_SECONDS) + 1;
    first.min(piece.start().saturating_sub(1))..=last.clamp(*piece.end(), index.last_frame())
}

fn scan_neighbours(
    pace: &Pace,
    media: &Media,
    pieces: &[Frames],
    show_progress: &dyn Fn(f64),
) -> Result<()> {
    let (video, index) = media.video()?;
    let first = *window_of(index, &pieces[0]).start();
    let last = *window_of(index, &pieces[pieces.len() - 1]).end();
    let frames = Vec::from_iter(first..=last);
    let sampler = Sampler::of(video);
    let mut scanner = Scanner {
        pace,
        media,
        index,
        sampler,
        waiting: pieces,
        open: VecDeque::new(),
    };
    let (ctx, render) = (pace.decoding_context(), sampler.render());
    decode(&ctx, media, &frames, &render, |frame, picture| {
        scanner.push(frame, picture)?;
        if frame % FRAMES_PER_PROGRESS_UPDATE == 0 {
            show_progress((frame - first) as f64 / frames.len() as f64);
        }
        if frame < last {
            pace.check()?;
        }
        Ok(ControlFlow::Continue(()))
    })
}

struct Scanner<'a> {
    pace: &'a Pace<'a>,
    media: &'a Media,
    index: &'a FrameIndex,
    sampler: Sampler,
    /// The pieces whose windows have not begun.
    waiting: &'a [Frames],
    open: VecDeque<OpenPiece<'a>>,
}

struct OpenPiece<'a> {
    piece: &'a Frames,
    window_end: u64,
    detector: Detector,
    marks: Vec<Mark>,
}

impl Scanner<'_> {
    fn push(&mut self, frame: u64, picture: &[u8]) -> Result<()> {
        while let Some((piece, later)) = self.waiting.split_first()
            && let window = window_of(self.index, piece)
            && *window.start() <= frame
        {
            self.open.push_back(OpenPiece {
                piece,
                window_end: *window.end(),
                detector: Detector::new(self.sampler.size),
                marks: Vec::new(),
            });
            self.waiting = later;
        }
        let seconds = self.index.time_of(frame);
        for open in &mut self.open {
            (open.detector).push(Moment { frame, seconds }, picture, &mut open.marks);
        }
        while (self.open.front()).is_some_and(|open| open.window_end <= frame)
            && let Some(ended) = self.open.pop_front()
        {
            self.save(ended)?;
        }
        Ok(())
    }

    fn save(&self, mut ended: OpenPiece) -> Result<()> {
        ended.detector.finish(&mut ended.marks);
        let marks = ended.marks.into_iter();
        let kept = marks.filter(|mark| ended.piece.contains(&mark.settled));
        let kept = Vec::from_iter(kept.map(|mark| self.sampler.on_display(mark)));
        self.media.cache.write_json(&file_of(ended.piece), &kept)?;
        self.pace.note_progress();
        Ok(())
    }
}

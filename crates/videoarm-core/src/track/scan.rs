//! Decodes every frame of some pieces once, for all the tracks that want them.
//!
//! Each track has a fresh watcher for each piece, so no piece depends on another. Neighbouring
//! pieces share one decode, and where their windows overlap both watchers get the picture.
//!
//! ```text
//! piece 1   |-- warm-up --|====== kept ======|- lead-out -|
//! piece 2                      |-- warm-up --|====== kept ======|- lead-out -|
//! ```
//!
//! No frame is skipped for having a small packet. H.264 can erase a word in under 8 bytes, and the
//! headers of two empty packets can differ by more than that.

use serde::de::DeserializeOwned;

use super::coverage::Coverage;
use super::driver::{Driver, Track, finished};
use super::pieces::{self, Frames};
use super::watcher::{Detail, FrameTrack};
use crate::frames::decode::{Pixels, Render};
use crate::media::FrameIndex;
use crate::media::time::Span;
use crate::system::Result;
use videoarm_geometry::Rect;

/// A decode lists its frames, so this bounds its memory.
const MAX_FRAMES_PER_DECODE: u64 = 30_000;

impl Driver<'_> {
    /// Scans `span` as far as the budget allows. Gives the lists that the track's watchers made
    /// of the pieces that reach into it, joined in order.
    pub fn scan_span<T: DeserializeOwned>(
        &self,
        track: &dyn FrameTrack,
        span: Span,
    ) -> Result<(Vec<T>, Coverage)> {
        self.scan_range(track, &self.frames(span)?)
    }

    /// Like [`Self::scan_span`], for a range of frames.
    pub(crate) fn scan_range<T: DeserializeOwned>(
        &self,
        track: &dyn FrameTrack,
        range: &Frames,
    ) -> Result<(Vec<T>, Coverage)> {
        let mut pieces = self.pieces(range)?;
        finished(self.scan(track, &pieces))?;
        let (count, mut values) = (pieces.len(), Vec::new());
        let mut take =
            |piece: &Frames| (self.scanned(track, piece)).map(|list| values.extend(list));
        pieces.retain(|piece| take(piece).is_some());
        let coverage = Coverage::of(self.index()?, range, &pieces, pieces.len() == count);
        Ok((values, coverage))
    }

    /// The pieces that reach into `range`.
    pub(crate) fn pieces(&self, range: &Frames) -> Result<Vec<Frames>> {
        let (video, index) = self.media.video()?;
        let all = pieces::pieces(index, video.coded_pixels());
        Ok(pieces::overlapping(&all, range).to_vec())
    }

    /// Scans those of `pieces` that `track` lacks, in the order given.
    pub(crate) fn scan(&self, track: &dyn FrameTrack, pieces: &[Frames]) -> Result<()> {
        let driver = self;
        self.run(&mut Scan { driver, track }, pieces)
    }

    /// The track's list for `piece`, if that has been scanned.
    pub(crate) fn scanned<T: DeserializeOwned>(
        &self,
        track: &dyn FrameTrack,
        piece: &Frames,
    ) -> Option<Vec<T>> {
        self.store(track.key()).get(name_of(piece))
    }

    /// The size of the video's frames, in display pixels.
    pub(crate) fn display(&self) -> Result<Rect> {
        let (width, height) = self.media.video()?.0.display_size();
        Ok(Rect::of_size(width as usize, height as usize))
    }

    /// The form in which watchers get their pictures.
    pub(crate) fn scan_render(&self, detail: Detail) -> Result<Render> {
        let display = self.display()?;
        let (size, shown) = detail.picture(display);
        Ok(Render {
            crop: Some(shown).filter(|&shown| shown != display),
            width: size.width as u32,
            height: size.height as u32,
            pixels: match detail {
                Detail::Sampled => Pixels::Luma,
                Detail::Exact => Pixels::Yuv,
            },
        })
    }

    fn has_scanned(&self, track: &dyn FrameTrack, piece: &Frames) -> bool {
        (self.store(track.key()).get_bytes(name_of(piece))).is_some()
    }
}

struct Scan<'a> {
    driver: &'a Driver<'a>,
    track: &'a dyn FrameTrack,
}

impl Track for Scan<'_> {
    type Piece = Frames;

    fn key(&self) -> &str {
        "scan"
    }

    fn activity(&self) -> &'static str {
        "finding changes"
    }

    fn is_done(&self, piece: &Frames) -> bool {
        self.driver.has_scanned(self.track, piece)
    }

    fn compute(&mut self, driver: &Driver, pieces: &[Frames]) -> Result<()> {
        let (index, mut frames_so_far) = (driver.index()?, 0);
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
        let mut tracks = driver.frame_tracks.to_vec();
        tracks.retain(|other| {
            other.key() != self.track.key() && other.detail() == self.track.detail()
        });
        tracks.push(self.track);
        let mut done = 0;
        for run in pieces.chunk_by(shares_decode) {
            let part = driver.part(done..done + run.len(), pieces.len());
            scan_neighbours(&part, &tracks, run)?;
            done += run.len();
        }
        Ok(())
    }
}

fn scan_neighbours(driver: &Driver, tracks: &[&dyn FrameTrack], pieces: &[Frames]) -> Result<()> {
    let (index, display) = (driver.index()?, driver.display()?);
    let detail = tracks[0].detail();
    let windows = Vec::from_iter(pieces.iter().map(|piece| window_of(index, piece, detail)));
    let frames = Vec::from_iter(*windows[0].start()..=*windows[windows.len() - 1].end());
    let (mut waiting, mut open) = (pieces.iter().zip(&windows).peekable(), Vec::new());
    driver.decode(&frames, &driver.scan_render(detail)?, |frame, picture| {
        while let Some((piece, window)) = waiting.next_if(|(_, next)| *next.start() <= frame) {
            for &track in tracks.iter().filter(|&&t| !driver.has_scanned(t, piece)) {
                let watcher = track.watch(piece, detail.picture(display).0, display);
                open.push((track.key(), piece, *window.end(), watcher));
            }
        }
        for (.., watcher) in &mut open {
            watcher.push(frame, index.time_of(frame), picture);
        }
        for (key, piece, _, watcher) in open.extract_if(.., |(.., last, _)| *last <= frame) {
            driver.store(key).put(name_of(piece), &watcher.finish())?;
        }
        Ok(())
    })
}

/// The frames that a watcher of `piece` sees.
fn window_of(index: &FrameIndex, piece: &Frames, detail: Detail) -> Frames {
    let (warm_up, lead_out) = detail.margins();
    let first = index.frame_at(index.time_of(*piece.start()) - warm_up);
    let last = index.frame_at(index.end_of(*piece.end()) + lead_out) + 1;
    first.min(piece.start().saturating_sub(1))..=last.clamp(*piece.end(), index.last_frame())
}

fn name_of(piece: &Frames) -> String {
    format!("{}-{}", piece.start(), piece.end())
}

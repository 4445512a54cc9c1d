//! Searches what a video shows: each distinct screen is read once, and the text is searched.

use std::ops::RangeInclusive;

use super::hits::{Hit, ScreenSearch};
use super::query::Query;
use crate::media::Media;
use crate::media::time::Span;
use crate::ocr::{Language, Reader};
use crate::scenes::scan::Scan;
use crate::scenes::timeline::Scene;
use crate::system::{Context, Result};

pub struct Searched {
    pub hits: Vec<Hit>,
    /// The time up to which the range has been read.
    pub reached: Option<f64>,
    pub screens: usize,
    pub is_complete: bool,
}

/// Does as much as the budget allows, and searches all that has been read so far.
pub fn search(
    ctx: &Context,
    media: &Media,
    frames: RangeInclusive<u64>,
    query: &Query,
    language: &Language,
) -> Result<Searched> {
    let (_, index) = media.video()?;
    let reader = Reader::new(media, None, language);
    let mut scan = Scan::cached(media, frames.clone());
    let was_scanned = scan.is_complete();
    if !was_scanned {
        // Better now than after minutes of scanning.
        reader.check(ctx)?;
        scan = Scan::run(ctx, media, frames)?;
    }
    let looks = looks(&scan.scenes(index), scan.motion_frames());
    if was_scanned || !ctx.budget.is_spent() {
        let frames: Vec<u64> = looks.iter().map(|look| look.frame).collect();
        match reader.read(ctx, &frames) {
            Err(error) if !error.is_out_of_budget() => return Err(error),
            _ => {}
        }
    }

    let mut search = ScreenSearch::new(query);
    let (mut reached, mut screens) = (None, 0);
    for look in &looks {
        let Some(lines) = reader.cached(look.frame) else {
            break;
        };
        let (start, end) = (index.time_of(look.first), index.end_of(look.last));
        search.add(look.frame, Span { start, end }, &lines);
        reached = Some(end);
        screens += 1;
    }
    Ok(Searched {
        hits: search.finish(),
        reached,
        screens,
        is_complete: scan.is_complete() && screens == looks.len(),
    })
}

/// A frame to read, which stands for the frames from `first` to `last`.
#[derive(Debug, PartialEq, Eq)]
struct Look {
    frame: u64,
    first: u64,
    last: u64,
}

/// Each scene's best frame, and the frames within it at which text was on the move.
fn looks(scenes: &[Scene], motion: impl Iterator<Item = u64>) -> Vec<Look> {
    let mut motion: Vec<u64> = motion.collect();
    motion.sort_unstable();
    let mut looks = Vec::new();
    for scene in scenes {
        let within = &motion[motion.partition_point(|&frame| frame < scene.first)..];
        let within = within.iter().take_while(|&&frame| frame <= scene.last);
        let mut frames: Vec<u64> = within.copied().chain([scene.best]).collect();
        frames.sort_unstable();
        frames.dedup();
        let mut first = scene.first;
        for (place, &frame) in frames.iter().enumerate() {
            let next = frames.get(place + 1);
            let last = next.map_or(scene.last, |&next| frame.midpoint(next));
            looks.push(Look { frame, first, last });
            first = last + 1;
        }
    }
    looks
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::scenes::timeline::SceneKind;

    #[test]
    fn looks_share_out_their_scene() {
        let scene = Scene {
            kind: SceneKind::Cut,
            first: 10,
            last: 99,
            best: 20,
            score: 1.0,
            area: None,
        };
        let looks = looks(&[scene], [60, 5, 20, 100].into_iter());
        let parts: Vec<_> = looks.iter().map(|l| (l.first, l.frame, l.last)).collect();
        assert_eq!(parts, [(10, 20, 40), (41, 60, 99)]);
    }
}

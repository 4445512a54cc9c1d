//! Draws the frames that claims name, each by itself and larger than in a grid.

use std::collections::BTreeMap;
use std::path::PathBuf;

use itertools::Itertools;
use videoarm_core::frames::grid::{Grid, GridOptions};
use videoarm_core::media::FrameIndex;
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::{Sampling, Source, Video};

use super::naming::frames_named;
use crate::identity::VideoIdentity;
use crate::ledger::Evidence;
use crate::store::Task;

const MAX_STILLS: usize = 60;
const LONG_EDGE_PIXELS: u32 = 1280;
const TIMEOUT_SECONDS: f64 = 60.0;

/// A frame that a claim names.
pub(super) struct NamedFrame {
    pub(crate) video: String,
    pub(crate) frame: u64,
    /// Whether it is in one of the images that the claim cites.
    pub(crate) is_cited: bool,
}

impl NamedFrame {
    /// All that `text` and `interval` name in `video`, unless `rows` show each by itself.
    pub(crate) fn all(
        (text, interval): (&str, Option<[u64; 2]>),
        video: &str,
        rows: &[&Evidence],
        index: Option<&FrameIndex>,
    ) -> Vec<Self> {
        let in_video = rows.iter().filter(|row| row.video == video);
        let images = in_video.flat_map(|row| &row.images);
        let cells = images.clone().flat_map(|image| image.cells.clone());
        let cells = Vec::from_iter(cells.sorted_by_key(|cell| cell.frame).dedup());
        let singles = images.filter(|image| image.cells.len() == 1 && !image.shared);
        let is_alone = |frame| singles.clone().any(|image| image.cells[0].frame == frame);
        let frames = frames_named(text, interval, &cells, index);
        // To draw only the others would illustrate a claim with the neighbours of its frame.
        if frames.iter().copied().all(is_alone) {
            return Vec::new();
        }
        let named = frames.into_iter().map(|frame| Self {
            video: video.to_owned(),
            frame,
            is_cited: cells.iter().any(|cell| cell.frame == frame),
        });
        named.collect()
    }
}

/// The picture of one frame, in the cache.
pub(super) struct Still {
    pub(crate) path: PathBuf,
    pub(crate) time: f64,
}

pub(super) struct Stills(BTreeMap<(String, u64), Still>);

impl Stills {
    /// Draws `wanted`, or the first of them where there are too many. It warns of those that are
    /// missing.
    pub(crate) fn draw<'a>(
        ctx: &Context,
        task: &Task,
        wanted: impl Iterator<Item = &'a NamedFrame>,
    ) -> Self {
        let wanted = Vec::from_iter(wanted.map(|named| (&named.video, named.frame)).unique());
        let mut by_video = BTreeMap::<_, Vec<_>>::new();
        for &(video, frame) in wanted.iter().take(MAX_STILLS).sorted() {
            by_video.entry(video).or_default().push(frame);
        }
        // Warnings about the file were given when it was first read, and are not repeated.
        let quiet = ctx.aside().with_budget(TIMEOUT_SECONDS);
        let (mut stills, mut cause) = (BTreeMap::new(), None);
        for (video, frames) in by_video {
            let grids = grids_of(&quiet, task, video, &frames);
            let grids = grids.map_err(|error| cause = Some(error.to_string()));
            for Grid { cells, path, .. } in grids.unwrap_or_default() {
                let (frame, time) = (cells[0].frame, cells[0].time);
                stills.insert((video.clone(), frame), Still { path, time });
            }
        }
        if let missing @ 1.. = wanted.len() - stills.len() {
            let limits =
                || format!("a report draws at most {MAX_STILLS}, within {TIMEOUT_SECONDS} s");
            let cause = cause.unwrap_or_else(limits);
            ctx.warn(format!(
                "{missing} of the named frames are not shown by themselves: {cause}"
            ));
        }
        Self(stills)
    }

    pub(crate) fn of(&self, named: &NamedFrame) -> Option<&Still> {
        self.0.get(&(named.video.clone(), named.frame))
    }
}

fn grids_of(ctx: &Context, task: &Task, name: &str, frames: &[u64]) -> Result<Vec<Grid>> {
    let file = task.sources_of(name).find_map(VideoIdentity::file_at_hand);
    let file = file.ok_or_else(|| {
        let message = format!("{name} has gone or changed");
        Error::new(Code::NotFound, message, "Put it back.")
    })?;
    let video = Video::open(ctx, Source::File(file.to_owned()));
    let options = GridOptions {
        per_image: 1,
        max_edge: Some(LONG_EDGE_PIXELS),
        ..GridOptions::default()
    };
    video.grids(&Sampling::of_frames(frames), &options)
}

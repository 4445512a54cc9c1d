//! Draws the frames that claims name, each by itself and larger than in a grid.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use videoarm_core::frames::grid::{Grid, GridOptions};
use videoarm_core::media::FrameIndex;
use videoarm_core::system::{Code, Context, Error, Result};
use videoarm_core::{Sampling, Source, Video};

use super::naming::frames_named;
use crate::identity::VideoIdentity;
use crate::ledger::{Cell, Evidence};
use crate::store::Task;

const MAX_STILLS: usize = 60;
const LONG_EDGE_PIXELS: u32 = 1280;
const PATIENCE_SECONDS: f64 = 60.0;

/// A frame that a claim names.
pub(super) struct NamedFrame {
    pub video: String,
    pub frame: u64,
    /// Whether it is in one of the images that the claim cites.
    pub is_cited: bool,
}

impl NamedFrame {
    /// All that `text` and `interval` name in `video`, but those that `rows` show by themselves.
    pub fn all(
        (text, interval): (&str, Option<[u64; 2]>),
        video: &str,
        rows: &[&Evidence],
        index: Option<&FrameIndex>,
    ) -> Vec<Self> {
        let images = || {
            rows.iter()
                .filter(|row| row.video == video)
                .flat_map(|row| &row.images)
        };
        let mut cells: Vec<Cell> = images().flat_map(|image| image.cells.clone()).collect();
        cells.sort_by_key(|cell| cell.frame);
        cells.dedup();
        let is_alone = |frame| {
            images().any(
                |image| matches!(image.cells[..], [only] if only.frame == frame && !image.shared),
            )
        };
        let frames = frames_named(text, interval, &cells, index).into_iter();
        let named = frames.filter(|&frame| !is_alone(frame)).map(|frame| Self {
            video: video.to_owned(),
            frame,
            is_cited: cells.iter().any(|cell| cell.frame == frame),
        });
        named.collect()
    }
}

/// The picture of one frame, in the cache.
pub(super) struct Still {
    pub path: PathBuf,
    pub time: f64,
}

pub(super) struct Stills(BTreeMap<(String, u64), Still>);

impl Stills {
    /// The first of `wanted` come first where there are too many. What is missing is warned of.
    pub fn draw<'a>(
        ctx: &Context,
        task: &Task,
        wanted: impl Iterator<Item = &'a NamedFrame>,
    ) -> Self {
        let (mut by_video, mut seen) = (BTreeMap::<_, BTreeSet<_>>::new(), BTreeSet::new());
        for named in wanted {
            if seen.insert((&named.video, named.frame)) && seen.len() <= MAX_STILLS {
                by_video
                    .entry(&named.video)
                    .or_default()
                    .insert(named.frame);
            }
        }
        // What is wrong with the file was said when it was first read.
        let quiet = ctx.aside().with_budget(PATIENCE_SECONDS);
        let (mut stills, mut cause) = (BTreeMap::new(), None);
        for (video, frames) in by_video {
            let grids = grids_of(&quiet, task, video, &Vec::from_iter(frames));
            for grid in grids
                .map_err(|error| cause = Some(error.to_string()))
                .unwrap_or_default()
            {
                let (frame, time) = (grid.cells[0].frame, grid.cells[0].time);
                stills.insert(
                    (video.clone(), frame),
                    Still {
                        path: grid.path,
                        time,
                    },
                );
            }
        }
        if let missing @ 1.. = seen.len() - stills.len() {
            let limits =
                || format!("a report draws at most {MAX_STILLS}, within {PATIENCE_SECONDS} s");
            let cause = cause.unwrap_or_else(limits);
            ctx.warn(format!(
                "{missing} of the named frames are not shown by themselves: {cause}"
            ));
        }
        Self(stills)
    }

    pub fn of(&self, named: &NamedFrame) -> Option<&Still> {
        self.0.get(&(named.video.clone(), named.frame))
    }
}

fn grids_of(ctx: &Context, task: &Task, name: &str, frames: &[u64]) -> Result<Vec<Grid>> {
    let file = task.sources_of(name).find_map(VideoIdentity::file_at_hand);
    let file = file.ok_or_else(|| {
        Error::new(
            Code::NotFound,
            format!("{name} has gone or changed"),
            "Put it back.",
        )
    })?;
    let video = Video::open(ctx, Source::File(file.to_owned()));
    let options = GridOptions {
        per_image: 1,
        max_edge: Some(LONG_EDGE_PIXELS),
        ..GridOptions::default()
    };
    video.grids(&Sampling::of_frames(frames), &options)
}

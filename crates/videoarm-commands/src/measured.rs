//! What `videoarm-motion`, `-steps` and `-sound` share: the end of their replies, and their evidence.

use std::path::PathBuf;

use itertools::Itertools;
use serde::Serialize;
use videoarm_core::Video;
use videoarm_core::media::Meta;
use videoarm_core::media::time::round_millis;
use videoarm_core::system::Result;
use videoarm_core::track::Coverage;
use videoarm_task::evidence::{Line, Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use crate::batch::{OpenedBatch, record_for_review};
use crate::completion::{Completion, IncompleteReason};
use crate::images::{Image, adopt};
use crate::recording;
use crate::requests::Request;
use crate::requests::shared::MemoryArg;
use crate::session::Session;

/// The keys that follow a reply's own lists.
#[derive(Debug, Serialize)]
pub(crate) struct Measured {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) image_paths: Vec<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) images: Vec<Image>,
    /// The longest stretch in which no frame was measured.
    pub(crate) max_gap_seconds: f64,
    pub(crate) video: String,
    pub(crate) meta: Meta,
    #[serde(flatten)]
    pub(crate) recorded: Recorded,
    #[serde(flatten)]
    pub(crate) batch: Option<OpenedBatch>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// What a page adds to the ledger.
pub(crate) struct Entry<'a> {
    pub(crate) tool: Tool,
    pub(crate) request: Request,
    pub(crate) memory: &'a MemoryArg,
    pub(crate) opens_batch: bool,
    pub(crate) digest: String,
    pub(crate) lines: Vec<Line>,
    pub(crate) images: Vec<Image>,
}

/// The median time from one of `starts` to the next, if there are several.
pub(crate) fn median_period(starts: impl Iterator<Item = f64>) -> Option<f64> {
    let periods = starts
        .tuple_windows()
        .map(|(a, b)| b - a)
        .sorted_by(f64::total_cmp)
        .collect_vec();
    periods.get(periods.len() / 2).copied().map(round_millis)
}

impl Measured {
    pub(crate) fn of(session: &Session, video: &Video, coverage: &Coverage) -> Result<Self> {
        Ok(Self {
            image_paths: Vec::new(),
            images: Vec::new(),
            max_gap_seconds: coverage.max_gap_seconds,
            video: video.source().name(),
            meta: video.media()?.meta(),
            recorded: Recorded::default(),
            batch: None,
            completion: Completion::whole(session),
        })
    }

    /// Records the page, and takes its images as the task keeps them.
    pub(crate) fn record(
        &mut self,
        session: &Session,
        video: &Video,
        coverage: &Coverage,
        entry: Entry,
    ) -> Result<()> {
        let media = video.media()?;
        let range =
            |span: &videoarm_core::media::time::Span| recording::range(None, span.start, span.end);
        let run = Run {
            tool: entry.tool,
            video: VideoIdentity::of_run(
                &session.ctx,
                video.source(),
                Some(&media.path),
                Some(media.duration),
            ),
            command: session.offer(entry.request).request.words(),
            digest: entry.digest,
            ranges: coverage.examined.iter().map(range).collect(),
            transcribed: Vec::new(),
            text: entry.lines,
            images: entry.images.iter().map(Image::for_task).collect(),
        };
        self.images = entry.images;
        if entry.opens_batch && !self.images.is_empty() {
            let (recorded, batch) = record_for_review(session, entry.memory, None, run)?;
            (self.recorded, self.batch) = (recorded, Some(batch));
        } else {
            self.recorded = session.record(entry.memory, run)?;
        }
        adopt(&mut self.images, &self.recorded.images);
        self.image_paths = self.images.iter().map(|image| image.path.clone()).collect();
        Ok(())
    }

    /// `again` goes on measuring, and `next_page` is given where the list was cut.
    pub(crate) fn end(
        &mut self,
        session: &Session,
        coverage: &Coverage,
        again: Request,
        next_page: Option<Request>,
    ) {
        self.completion = match next_page {
            // More work may find glitches, which come first, so no page is final before it is done.
            _ if !coverage.is_complete => {
                Completion::partial(session, IncompleteReason::Budget, again)
            }
            Some(next) => Completion::partial(session, IncompleteReason::Page, next),
            None => Completion::whole(session),
        };
    }
}

//! How many of the chosen frames one reply can hold, and the reply for them.

use videoarm_core::frames::choose::max_gap_seconds;
use videoarm_core::frames::layout::estimated_tokens;
use videoarm_core::frames::ranges::FrameRange;
use videoarm_core::media::FrameIndex;
use videoarm_core::media::time::round_millis;
use videoarm_core::message;
use videoarm_core::system::{Code, Error, Result};
use videoarm_core::text::shorten;
use videoarm_core::{Extracted, Selection, Source};
use videoarm_task::review::MAX_BATCH_IMAGES;

use super::reply::{Reply, ShownRange};
use crate::completion::Completion;
use crate::images::{Cell, Image, Line};
use crate::paging::Pager;
use crate::requests::extract_frames::Request;
use crate::session::Session;

/// Even with every character escaped, this much text of one frame fits in a reply.
const MAX_TEXT_CHARS: usize = 8000;
/// A view can come back hundreds of times, and one cell has to fit in a reply.
pub(crate) const MAX_SPANS: usize = 40;

pub(crate) struct Page<'a> {
    session: &'a Session,
    pager: Pager,
    request: &'a Request,
    source: &'a Source,
    frames: &'a Extracted,
    index: &'a FrameIndex,
    /// The chosen frames that earlier pages have not given.
    pub(crate) rest: &'a [u64],
}

impl<'a> Page<'a> {
    pub(crate) fn new(
        session: &'a Session,
        request: &'a Request,
        source: &'a Source,
        frames: &'a Extracted,
    ) -> Result<Self> {
        Ok(Self {
            session,
            pager: session.pager(request.clone()),
            request,
            source,
            frames,
            index: frames.media.video()?.1,
            rest: frames_after(&frames.selection, request.skipped_frames())?,
        })
    }

    /// Of the frames whose texts are known: all of them, else whole images, else at least one frame.
    pub(crate) fn frames_that_fit(&self) -> usize {
        let (offered, per_image) = (self.frames.texts.len(), self.request.frames_per_image());
        let most = match self.request.review {
            true => offered.min(MAX_BATCH_IMAGES * per_image),
            false => offered,
        };
        let cells = Vec::from_iter((0..most).map(|place| self.cell(place)));
        let count = self.pager.fit(most, |count| self.size(&cells[..count]));
        match count < offered && count > per_image {
            true => count - count % per_image,
            false => count,
        }
    }

    /// The cell of the page's frame at `place`, with as much of its text as a reply can hold.
    pub(crate) fn cell(&self, place: usize) -> Cell {
        let frame = self.rest[place];
        let state = self.frames.selection.states.get(&frame);
        let spans = state.iter().flat_map(|state| &state.shown).take(MAX_SPANS);
        let cell = Cell {
            shown: Vec::from_iter(spans.map(|span| [span.start, span.end].map(round_millis))),
            ..Cell::draft(frame, self.index.time_of(frame))
        };
        let Some(text) = &self.frames.texts[place] else {
            return cell;
        };
        let with = |chars| Cell {
            text: Some(shorten(&text.page, chars)),
            lines: Some(Vec::new()),
            ..cell.clone()
        };
        let cell = self.largest(MAX_TEXT_CHARS, with);
        self.largest(text.lines.len(), |count| Cell {
            lines: Some(text.lines[..count].iter().map(Line::from).collect()),
            ..cell.clone()
        })
    }

    /// The cell `with` as many as `most` of something as a reply can hold.
    fn largest(&self, most: usize, with: impl Fn(usize) -> Cell) -> Cell {
        let size_with = |count| self.size(&[with(count)]);
        match self.pager.holds(size_with(most)) {
            true => with(most),
            false => with(self.pager.fit(most + 1, |count| size_with(count - 1)) - 1),
        }
    }

    /// The lines of the stitched page that `skip` leaves, as many as fit beside `reply`. Also gives
    /// the number of the first line that is left out, if any is.
    pub(crate) fn stitched(&self, reply: &Reply) -> (Option<String>, Option<usize>) {
        let Some(page) = &self.frames.stitched else {
            return (None, None);
        };
        let lines = Vec::from_iter(page.lines().skip(self.request.skip));
        let used = self.session.form.size(reply) + self.pager.growth_of(&reply.images);
        // The text form indents each line.
        let size_with =
            |count: usize| used + self.session.form.json_size(&lines[..count].join("\n ")) + count;
        let count = self.pager.fit(lines.len(), size_with);
        let next = (count < lines.len()).then_some(self.request.skip + count);
        (Some(lines[..count].join("\n")), next)
    }

    /// The reply with these images, as yet in no task.
    pub fn reply(&self, images: Vec<Image>) -> Reply {
        let (selection, index) = (&self.frames.selection, self.index);
        let count = images.iter().map(|image| image.cells.len()).sum();
        let ranges = ranges_of_page(selection, self.request.skipped_frames(), count);
        let scale = self.frames.grids.first().map_or(1.0, |grid| grid.scale);
        let tokens = |image: &Image| estimated_tokens((image.width, image.height));
        let image_paths = Vec::from_iter(images.iter().map(|image| image.path.clone()));
        Reply {
            image_path: image_paths.first().cloned().unwrap_or_default(),
            image_paths,
            frame_ranges: Vec::from_iter(ranges.iter().map(|one| ShownRange::of(one, index))),
            num_frames_extracted: count,
            omitted: selection.omitted,
            scale: (scale * 10_000.0).round() / 10_000.0,
            crop: self.frames.crop,
            max_gap_seconds: round_millis(max_gap_seconds(index, &ranges, &selection.frames)),
            estimated_tokens: images.iter().map(tokens).sum(),
            video: self.source.name(),
            meta: self.frames.media.meta(),
            images,
            stitched: None,
            recorded: Default::default(),
            batch: None,
            completion: Completion::whole(self.session),
        }
    }

    fn size(&self, cells: &[Cell]) -> usize {
        let own = (self.request.output_dir.as_ref()).and_then(|dir| std::path::absolute(dir).ok());
        let folder = own.as_deref().unwrap_or(self.session.ctx.cache.root());
        let images = cells.chunks(self.request.frames_per_image());
        let draft = self.reply(Vec::from_iter(
            images.map(|one| Image::draft(folder, one.to_vec())),
        ));
        self.session.form.size(&draft) + self.pager.growth_of(&draft.images)
    }
}

fn frames_after(selection: &Selection, skip: usize) -> Result<&[u64]> {
    selection
        .frames
        .get(skip..)
        .filter(|rest| !rest.is_empty())
        .ok_or_else(|| {
            Error::new(
                Code::OutOfRange,
                message!(
                    "<skip> {} leaves none of the {} chosen frames",
                    skip,
                    selection.frames.len()
                ),
                message!("Run the command without <skip>."),
            )
        })
}

/// The parts of the ranges that `count` frames after `skip` stand for. Successive pages
/// share the frame at their boundary, so that no stretch between them goes unreported.
fn ranges_of_page(selection: &Selection, skip: usize, count: usize) -> Vec<FrameRange> {
    let from = if skip == 0 {
        0
    } else {
        selection.frames[skip - 1]
    };
    let is_last_page = skip + count == selection.frames.len();
    let to = if is_last_page {
        u64::MAX
    } else {
        selection.frames[skip + count - 1]
    };
    let page = &selection.frames[skip..skip + count];
    let has_a_frame =
        |range: &&FrameRange| page.iter().any(|f| (range.first..=range.last).contains(f));
    let clip = |range: &FrameRange| FrameRange {
        first: range.first.max(from),
        last: range.last.min(to),
        ..*range
    };
    selection
        .ranges
        .iter()
        .filter(has_a_frame)
        .map(clip)
        .collect()
}

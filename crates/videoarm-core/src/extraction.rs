//! Makes one page of sampled frames: chooses them, runs OCR on them and draws them, all with the
//! same frame index.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::frames::annotation::{Annotation, Annotations};
use crate::frames::crop::Crop;
use crate::frames::grid::{self, Grid, GridOptions};
use crate::media::Media;
use crate::ocr::{self, FrameText, Language};
use crate::sampling::{Sampling, Selection, ShownState};
use crate::scenes::pointer;
use crate::system::{Context, Result};
use crate::track::Driver;
use videoarm_geometry::Rect;

/// The fraction of the time that OCR leaves for drawing, which decodes the same frames again.
const DRAWING_FRACTION: f64 = 0.2;
/// OCR runs on this many frames at a time, until the page is full.
const FRAMES_PER_TURN: usize = 8;

/// Which frames are wanted, and in what form.
#[derive(Debug, Clone)]
pub struct FrameOptions {
    /// How the frames are chosen.
    pub sampling: Sampling,
    /// How many of them earlier pages have given.
    pub skip: usize,
    /// The part of each frame to read and draw. It takes the place of the grid's own.
    pub crop: Option<Crop>,
    /// The language in which to read each frame's text. `None` reads none.
    pub screen_language: Option<Language>,
    /// Whether to read the page that scrolls through the ranges, in place of each frame.
    pub stitches: bool,
    /// Whether to outline what changed, and mark the pointer.
    pub marks_changes: bool,
    /// How the grids are to look.
    pub grid: GridOptions,
}

/// One page of frames.
pub struct Extracted {
    /// The file, as its frames are numbered here.
    pub media: Arc<Media>,
    /// All the chosen frames, of this page and the others.
    pub selection: Selection,
    /// The part of each frame that was read and drawn, in display pixels.
    pub crop: Option<Rect>,
    /// The text of each frame from the page's first on, where that was asked for.
    pub texts: Vec<Option<FrameText>>,
    /// The page that scrolls through the ranges, where that was asked for.
    pub stitched: Option<String>,
    /// The images of this page's frames. Empty only if `skip` left no frame.
    pub grids: Vec<Grid>,
    /// Whether the budget had run out when the page ended.
    pub is_out_of_time: bool,
}

/// Says how many frames fit on a page, of those that have the [`Extracted::texts`] so far.
pub type FitsOnPage<'a> = dyn Fn(&Extracted) -> usize + 'a;

pub(crate) fn extract(
    ctx: &Context,
    media: Arc<Media>,
    options: &FrameOptions,
    fits: &FitsOnPage,
) -> Result<Extracted> {
    let display_size = media.video()?.0.display_size();
    let mut page = Extracted {
        crop: (options.crop.map(|crop| crop.within(display_size))).transpose()?,
        selection: Selection::of(ctx, &media, &options.sampling)?,
        media,
        texts: Vec::new(),
        stitched: None,
        grids: Vec::new(),
        is_out_of_time: false,
    };
    let Some(frames @ [_, ..]) = page.selection.frames.get(options.skip..) else {
        return Ok(page);
    };
    let (frames, mut drawing) = (frames.to_vec(), ctx.clone());
    match &options.screen_language {
        None => page.texts = vec![None; frames.len()],
        Some(language) if options.stitches => {
            let driver = Driver::new(&ctx.reserving(DRAWING_FRACTION), &page.media);
            let ranges = page
                .selection
                .ranges
                .iter()
                .map(|range| range.first..=range.last);
            let pages = ranges.map(|range| ocr::stitched(&driver, &range, page.crop, language));
            page.stitched = Some(pages.collect::<Result<Vec<_>>>()?.join("\n\n"));
            (page.texts, drawing) = (vec![None; frames.len()], ctx.with_budget(0.0));
        }
        Some(language) => {
            page.read(&ctx.reserving(DRAWING_FRACTION), &frames, language, fits)?;
            // Every frame whose text was read must be drawn, so drawing has no deadline.
            drawing = ctx.with_budget(0.0);
        }
    }
    let (frames, crop) = (&frames[..fits(&page)], page.crop);
    let grid_options = GridOptions {
        crop,
        ..options.grid
    };
    let annotations = annotations(
        &Driver::new(ctx, &page.media),
        &page.selection,
        options.marks_changes,
    )?;
    page.grids = grid::make(&drawing, &page.media, frames, &grid_options, &annotations)?;
    page.is_out_of_time |= ctx.budget.is_spent();
    Ok(page)
}

impl Extracted {
    /// Runs OCR on `frames` in order, until the page is full or the budget is spent.
    fn read(
        &mut self,
        ctx: &Context,
        frames: &[u64],
        language: &Language,
        fits: &FitsOnPage,
    ) -> Result<()> {
        for group in frames.chunks(FRAMES_PER_TURN) {
            match ocr::read_frames(&Driver::new(ctx, &self.media), group, self.crop, language) {
                Err(error) if error.is_out_of_budget() && !self.texts.is_empty() => {}
                read => self.texts.extend(read?.into_iter().map(Some)),
            }
            self.is_out_of_time = ctx.budget.is_spent();
            if self.is_out_of_time || fits(self) < self.texts.len() {
                break;
            }
        }
        Ok(())
    }
}

fn annotations(driver: &Driver, selection: &Selection, marks_changes: bool) -> Result<Annotations> {
    let states = selection.states.values().filter(|_| marks_changes);
    let changes = Vec::from_iter(states.filter_map(|state| state.change));
    let pointers = BTreeMap::from_iter(
        changes
            .iter()
            .copied()
            .zip(pointer::before(driver, &changes)?),
    );
    let annotation = |state: &ShownState| Annotation {
        since: state.shown.first().map(|span| span.start),
        area: state.area.filter(|_| marks_changes),
        pointer: state.change.and_then(|frame| *pointers.get(&frame)?),
        crop: None,
    };
    let states = selection.states.iter();
    Ok(states
        .map(|(&frame, one)| (frame, annotation(one)))
        .collect())
}

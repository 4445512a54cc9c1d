//! Makes the images for a list of frames, or finds them in the cache.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::PathBuf;

use image::RgbImage;
use serde::{Deserialize, Serialize};

use super::annotation::{Annotation, Annotations};
use super::decode::{Render, decode};
use super::draw::{Canvas, ImageFormat};
use super::layout::{Layout, LayoutRequest};
use crate::media::{FrameIndex, Media};
use crate::system::files::{self, Access, AtomicFile};
use crate::system::{Context, IoContext, Message, Result};
use videoarm_geometry::Rect;

/// Part of every cached image's name. Raise it when the same request would draw differently.
const DRAWING_VERSION: u32 = 3;

/// How grids are to look.
#[derive(Debug, Clone, Copy)]
pub struct GridOptions {
    /// The most frames in one image.
    pub per_image: usize,
    /// The part of each frame to show, in display pixels.
    pub crop: Option<Rect>,
    /// An image's longest side; by default, what vision models take without shrinking it.
    pub max_edge: Option<u32>,
    /// Lowers the default limit on an image's patches of 28 px, by which vision models charge.
    pub max_patches: Option<u32>,
    /// The kind of file to write.
    pub format: ImageFormat,
}

impl Default for GridOptions {
    fn default() -> Self {
        Self {
            per_image: 30,
            crop: None,
            max_edge: None,
            max_patches: None,
            format: ImageFormat::Jpg,
        }
    }
}

/// An image of labelled frames, in the cache.
#[derive(Debug, Clone)]
pub struct Grid {
    /// The image file.
    pub path: PathBuf,
    /// The image's width in pixels.
    pub width: u32,
    /// The image's height in pixels.
    pub height: u32,
    /// A cell's size over the size of what it shows.
    pub scale: f64,
    /// The frames that it shows, row by row.
    pub cells: Vec<Cell>,
}

/// One frame in a grid.
#[derive(Debug, Clone, Copy)]
pub struct Cell {
    /// The frame's number in the video.
    pub frame: u64,
    /// When the frame appears, in seconds.
    pub time: f64,
    /// Where its picture is in the image.
    pub area: Rect,
    /// The part of the frame that it shows, where it has a crop of its own.
    pub crop: Option<Rect>,
}

/// Is stored beside each image, to detect a change to it and to repeat its warnings.
#[derive(Serialize, Deserialize)]
struct Receipt {
    sha256: String,
    warnings: Vec<Message>,
}

/// Grids of `frames`, in order. When the budget runs out they hold fewer frames, but never none.
pub(crate) fn make(
    ctx: &Context,
    media: &Media,
    frames: &[u64],
    options: &GridOptions,
    annotations: &Annotations,
) -> Result<Vec<Grid>> {
    let (video, index) = media.video()?;
    let (width, height) = video.display_size();
    let shown = (options.crop).unwrap_or(Rect::of_size(width as usize, height as usize));
    let last = frames.last().copied().unwrap_or(0);
    let appearances = annotations.values().filter_map(|one| one.since);
    let longest = Annotation {
        since: appearances.reduce(f64::max),
        ..Annotation::default()
    };
    let layout = Layout::best(&LayoutRequest {
        cells: options.per_image.min(frames.len()),
        picture_size: shown.size(),
        max_scale: if options.crop.is_some() { 2.0 } else { 1.0 },
        max_edge: options.max_edge,
        max_patches: options.max_patches,
        longest_label: longest.label(last, index.time_of(last)),
    })?;
    let cache = GridCache {
        ctx,
        media,
        index,
        options,
        layout,
        scale: f64::from(layout.cell_width) / shown.width as f64,
        annotations,
        earlier_warnings: ctx.warnings().len(),
    };
    let pages = frames.chunks(options.per_image);
    let mut grids = Vec::from_iter(pages.map_while(|page| cache.find(page)));
    let missing = &frames[frames.len().min(grids.len() * options.per_image)..];
    if missing.is_empty() {
        return Ok(grids);
    }
    let annotation_of = |frame: &u64| annotations.get(frame).copied().unwrap_or_default();
    let mut picture = RgbImage::new(layout.cell_width, layout.cell_height);
    let (mut open_canvas, mut done, mut stops) = (None, 0, false);
    for run in missing.chunk_by(|a, b| annotation_of(a).crop == annotation_of(b).crop) {
        let crop = annotation_of(&run[0]).crop.or(options.crop);
        let render = Render::rgb(crop, picture.dimensions());
        decode(ctx, media, run, &render, |frame, rgb| {
            let cells = options.per_image.min(missing.len() - done);
            let canvas = open_canvas.get_or_insert_with(|| Canvas::new(layout, cells));
            let annotation = annotation_of(&frame);
            picture.copy_from_slice(rgb);
            annotation.draw(&mut picture, crop.unwrap_or(shown));
            canvas.add(&annotation.label(frame, index.time_of(frame)), &picture);
            done += 1;
            ctx.progress
                .update("decoding", Some(done as f64 / missing.len() as f64));
            stops = done == missing.len() || ctx.budget.is_spent();
            let is_finished = stops || canvas.cells() == options.per_image;
            if let Some(canvas) = open_canvas.take_if(|_| is_finished) {
                grids.push(cache.save(&missing[done - canvas.cells()..done], canvas)?);
            }
            Ok(match stops {
                true => ControlFlow::Break(()),
                false => ControlFlow::Continue(()),
            })
        })?;
        if stops {
            break;
        }
    }
    Ok(grids)
}

/// Names, finds and saves the images of one request.
struct GridCache<'a> {
    ctx: &'a Context,
    media: &'a Media,
    index: &'a FrameIndex,
    options: &'a GridOptions,
    layout: Layout,
    scale: f64,
    annotations: &'a Annotations,
    /// How many warnings there were before decoding. Those are about the request or the file, and
    /// are not stored with an image.
    earlier_warnings: usize,
}

impl GridCache<'_> {
    /// The grid, and the name of its receipt.
    fn locate(&self, frames: &[u64]) -> (Grid, String) {
        let (layout, GridOptions { crop, format, .. }) = (self.layout, self.options);
        let identity = &self.media.identity;
        let annotations = Vec::from_iter(frames.iter().filter_map(|f| self.annotations.get(f)));
        // The key has the `Debug` forms, so renaming a field of these types redraws every image.
        let key = files::short_hash(&format!(
            "{DRAWING_VERSION} {identity} {layout:?} {crop:?} {frames:?} {annotations:?}"
        ));
        let (first, last) = (frames[0], frames[frames.len() - 1]);
        let name = format!(
            "frames-{first}-{last}-{}.{}",
            &key[..12],
            format.extension()
        );
        let (width, height) = layout.image_size(frames.len());
        let cell = |(place, &frame)| Cell {
            frame,
            time: self.index.time_of(frame),
            area: layout.picture_rect(place),
            crop: self.annotations.get(&frame).and_then(|one| one.crop),
        };
        let grid = Grid {
            path: self.media.cache.folder().join(&name),
            width,
            height,
            scale: self.scale,
            cells: frames.iter().enumerate().map(cell).collect(),
        };
        (grid, format!("{name}.receipt"))
    }

    fn find(&self, frames: &[u64]) -> Option<Grid> {
        let (grid, receipt_name) = self.locate(frames);
        let receipt: Receipt = self.media.cache.read_json(&receipt_name)?;
        if files::sha256_of_file(&grid.path).ok()? != receipt.sha256 {
            return None;
        }
        for warning in receipt.warnings {
            self.ctx.warn(warning);
        }
        Some(grid)
    }

    fn save(&self, frames: &[u64], canvas: Canvas) -> Result<Grid> {
        let (grid, receipt_name) = self.locate(frames);
        let bytes = canvas.encode(self.options.format)?;
        self.media.cache.check_file()?;
        let mut image = AtomicFile::create(&grid.path, Access::Private)?;
        image.file().write_all(&bytes).cannot("write", &grid.path)?;
        image.commit_unsynced()?;
        let receipt = Receipt {
            sha256: files::sha256(&bytes),
            warnings: self.ctx.warnings().split_off(self.earlier_warnings),
        };
        self.media.cache.write_json(&receipt_name, &receipt)?;
        Ok(grid)
    }
}

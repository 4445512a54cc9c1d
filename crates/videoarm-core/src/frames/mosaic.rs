//! One image of frames from any videos, in any order, each labelled with its number and its file.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use image::{RgbImage, imageops};

use super::decode::{Render, decode};
use super::draw::{Canvas, ImageFormat};
use super::grid::{Cell, Grid};
use super::label;
use super::layout::{Layout, LayoutRequest};
use crate::media::Media;
use crate::message;
use crate::system::cache::Area;
use crate::system::files::{self, Access};
use crate::system::{Context, Error, Result};
use crate::text::fold::composed;
use videoarm_geometry::Rect;

/// A label has room for at least this much of a name.
const MIN_NAME_CHARS: usize = 12;

/// One frame to show.
#[derive(Debug, Clone)]
pub struct Pick {
    /// The video that it is from.
    pub file: PathBuf,
    /// Its number in that video.
    pub frame: u64,
    /// The video's width and height as a player shows them.
    pub display_size: (u32, u32),
    /// What its label calls the file. Empty where there is only one.
    pub name: String,
}

/// Draws a cell for each of `picks`, which must not be empty, numbered from 1. The grid's `scale`
/// is that of the first cell. `max_patches` is as in [`super::grid::GridOptions`]. The deadline is ignored.
pub fn make(ctx: &Context, picks: &[Pick], max_patches: Option<u32>) -> Result<Grid> {
    let mut by_file: BTreeMap<&Path, Vec<usize>> = BTreeMap::new();
    for (place, pick) in picks.iter().enumerate() {
        by_file.entry(&pick.file).or_default().push(place);
    }
    let layout = layout_for(picks, max_patches)?;
    let mut drawn = vec![(0.0, RgbImage::default()); picks.len()];
    for (file, places) in by_file {
        let own = ctx.apart().with_budget(0.0);
        let media = Media::open(&own, file)?;
        let (index, known_warnings) = (media.video()?.1, own.warnings().len());
        let mut frames = Vec::from_iter(places.iter().map(|&place| picks[place].frame));
        frames.sort_unstable();
        frames.dedup();
        let render = fitted(picks[places[0]].display_size, &layout);
        decode(&own, &media, &frames, &render, |frame, rgb| {
            let mut picture = RgbImage::new(render.width, render.height);
            picture.copy_from_slice(rgb);
            for &place in places.iter().filter(|&&place| picks[place].frame == frame) {
                drawn[place] = (index.time_of(frame), picture.clone());
            }
            Ok(ControlFlow::Continue(()))
        })?;
        let name = &picks[places[0]].name;
        for warning in own.warnings().split_off(known_warnings) {
            ctx.warn(match name.is_empty() {
                true => warning,
                false => message!("{}: {}", name, warning),
            });
        }
    }

    let (mut canvas, mut cells) = (Canvas::new(layout, picks.len()), Vec::new());
    for (place, (pick, (time, picture))) in picks.iter().zip(drawn).enumerate() {
        let moment = label::words(pick.frame, time).join(" ");
        let room = layout
            .label
            .room_beside(&moment, layout.label_rect(place).width as u32);
        let mut cell = RgbImage::new(layout.cell_width, layout.cell_height);
        let left = (cell.width() - picture.width()) / 2;
        imageops::replace(&mut cell, &picture, left.into(), 0);
        canvas.add(&[title(place + 1, &pick.name, room), moment], &cell);
        let whole = layout.picture_rect(place);
        let area = Rect {
            x: whole.x + left as usize,
            y: whole.y,
            ..Rect::of_size(picture.width() as usize, picture.height() as usize)
        };
        let frame = pick.frame;
        cells.push(Cell {
            frame,
            time,
            area,
            crop: None,
        });
    }
    let (width, height) = layout.image_size(picks.len());
    Ok(Grid {
        path: save(ctx, &canvas.encode(ImageFormat::Jpg)?)?,
        width,
        height,
        scale: cells[0].area.width as f64 / f64::from(picks[0].display_size.0),
        cells,
    })
}

/// Cells have the shape of the median picture, and the size of the largest of that shape.
fn layout_for(picks: &[Pick], max_patches: Option<u32>) -> Result<Layout> {
    let aspect = |&(width, height): &(u32, u32)| u64::from(width) * 100 / u64::from(height);
    let mut sizes = Vec::from_iter(picks.iter().map(|pick| pick.display_size));
    sizes.sort_by_key(aspect);
    let median = sizes.get(sizes.len() / 2).map(aspect);
    let alike = sizes.iter().filter(|&size| Some(aspect(size)) == median);
    let name_chars = picks.iter().map(|pick| pick.name.chars().count()).max();
    let name = "n".repeat(name_chars.unwrap_or(0).min(MIN_NAME_CHARS));
    let last_frame = picks.iter().map(|pick| pick.frame).max().unwrap_or(0);
    Layout::best(&LayoutRequest {
        cells: picks.len(),
        picture_size: *alike
            .max()
            .ok_or(Error::internal("an image of no frames"))?,
        max_scale: 1.0,
        max_edge: None,
        max_patches,
        longest_label: [
            title(picks.len(), &name, usize::MAX),
            // The times are not known yet.
            label::words(last_frame, 10.0 * 3600.0).join(" "),
        ],
    })
}

/// The largest size that fits in a cell and keeps the aspect ratio.
fn fitted((width, height): (u32, u32), layout: &Layout) -> Render {
    let across = f64::from(layout.cell_width) / f64::from(width);
    let scale = across.min(f64::from(layout.cell_height) / f64::from(height));
    let scaled = |side: u32, most| ((f64::from(side) * scale).round() as u32).clamp(1, most);
    let (width, height) = (
        scaled(width, layout.cell_width),
        scaled(height, layout.cell_height),
    );
    Render::rgb(None, (width, height))
}

/// `[3] name`, in `room` characters and in the font's alphabet. A long name loses its middle, as
/// recordings tend to differ at the end.
fn title(number: usize, name: &str, room: usize) -> String {
    let number = format!("[{number}] ");
    let room = room.saturating_sub(number.len());
    let mut name = composed(name).replace(|c: char| !matches!(c, ' '..='~'), "?");
    if name.len() > room {
        let kept = room.saturating_sub("..".len());
        name.replace_range(kept / 3..name.len() - (kept - kept / 3), "..");
    }
    (number + &name).trim_end().to_owned()
}

fn save(ctx: &Context, bytes: &[u8]) -> Result<PathBuf> {
    let key = format!("mosaic-{}", &files::sha256(bytes)[..20]);
    let path = ctx
        .cache
        .entry(Area::Media, &key)?
        .folder()
        .join("hits.jpg");
    files::write_atomically(&path, bytes, Access::Private)?;
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_keeps_its_number_and_both_ends_of_the_name() {
        assert_eq!(title(3, "", 20), "[3]");
        assert_eq!(title(3, "a/日本.mp4", 20), "[3] a/??.mp4");
        assert_eq!(
            title(12, "Screen Recording 14.02.33.mov", 25),
            "[12] Screen..14.02.33.mov"
        );
    }
}

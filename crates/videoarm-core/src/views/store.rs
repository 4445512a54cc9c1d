//! Decodes frames into signatures, and keeps each in the cache.

use std::ops::ControlFlow;

use super::signature::{CELL_SIDE, Signature};
use crate::frames::decode::{Pixels, Render, decode};
use crate::geometry::Rect;
use crate::media::Media;
use crate::pace::Pace;
use crate::system::Result;

/// The number changes with what a signature holds.
const NAME: &str = "signature-1";
/// Shrunk to a third each way, small type still has strokes.
const DISPLAY_PIXELS_PER_PIXEL: usize = 9;
const MIN_PIXELS: usize = 640 * 360;
const MAX_PIXELS: usize = 960 * 540;

pub struct SignatureStore<'a> {
    media: &'a Media,
    /// Of each signature, in cells.
    size: Rect,
}

impl<'a> SignatureStore<'a> {
    pub fn new(media: &'a Media) -> Result<Self> {
        let (width, height) = media.video()?.0.display_size();
        let area = width as usize * height as usize;
        let wanted = (area / DISPLAY_PIXELS_PER_PIXEL).clamp(MIN_PIXELS, MAX_PIXELS);
        let scale = (wanted as f64 / area as f64).sqrt().min(1.0) / CELL_SIDE as f64;
        let cells = |pixels: u32| ((f64::from(pixels) * scale).round() as usize).max(1);
        let size = Rect::of_size(cells(width), cells(height));
        Ok(Self { media, size })
    }

    pub fn get(&self, frame: u64) -> Option<Signature> {
        Signature::from_bytes(&self.media.cache.read(&file_of(frame))?, self.size)
    }

    /// Makes those that the cache lacks. `frames` must increase.
    pub fn make(&self, pace: &Pace, frames: impl Iterator<Item = u64>) -> Result<()> {
        let missing = Vec::from_iter(frames.filter(|&frame| self.get(frame).is_none()));
        if missing.is_empty() {
            return Ok(());
        }
        pace.check()?;
        let render = Render {
            crop: None,
            width: (self.size.width * CELL_SIDE) as u32,
            height: (self.size.height * CELL_SIDE) as u32,
            pixels: Pixels::Rgb,
        };
        let (ctx, mut done) = (pace.decoding_context(), 0);
        decode(&ctx, self.media, &missing, &render, |frame, rgb| {
            let signature = Signature::of(rgb, self.size);
            (self.media.cache).write(&file_of(frame), &signature.to_bytes())?;
            pace.note_progress();
            done += 1;
            let share = done as f64 / missing.len() as f64;
            ctx.progress.update("comparing views", Some(share));
            if done < missing.len() {
                pace.check()?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

fn file_of(frame: u64) -> String {
    format!("{NAME}-{frame}")
}

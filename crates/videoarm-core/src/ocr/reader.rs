//! Reads frames, many lines to a tesseract process, and keeps their text in the cache.

use std::ops::ControlFlow;

use image::GrayImage;

use super::known::{Known, Reading};
use super::language::Language;
use super::layout::{self, TextLine};
use super::{lines, strip, tesseract};
use crate::frames::decode::{Pixels, Render, decode};
use crate::geometry::Rect;
use crate::media::Media;
use crate::system::{Context, Error, Result, cores, files};

/// Changes with anything that changes what is read.
const VERSION: u32 = 1;
/// Pixels of strips for one process: a few seconds' work, against a fifth of one to start it.
const PIXELS_PER_PROCESS: usize = 2_000_000;
/// Less than this is not worth starting another process for.
const MIN_PIXELS_PER_PROCESS: usize = 100_000;
/// Tesseract refuses a page taller than 32,767 pixels.
const MAX_STRIPS_PER_PROCESS: usize = 250;
/// Work is saved at least this often.
const MAX_WAITING_SCREENS: usize = 200;

/// The text of one video, in one language and one crop.
pub struct Reader<'a> {
    media: &'a Media,
    crop: Option<Rect>,
    language: &'a Language,
    name: String,
}

impl<'a> Reader<'a> {
    pub fn new(media: &'a Media, crop: Option<Rect>, language: &'a Language) -> Self {
        let settings = files::short_hash(&format!("{VERSION} {language} {crop:?}"));
        Self {
            media,
            crop,
            language,
            name: format!("text-{settings}"),
        }
    }

    /// Fails, saying what to install, unless text can be read.
    pub fn check(&self, ctx: &Context) -> Result<()> {
        tesseract::check(ctx, self.language)
    }

    pub fn cached(&self, frame: u64) -> Option<Vec<TextLine>> {
        self.media.cache.read_json(&self.file_of(frame))
    }

    /// Reads those of `frames`, which must increase, that are not cached.
    pub fn read(&self, ctx: &Context, frames: &[u64]) -> Result<()> {
        let unread = |frames: &[u64]| -> Vec<u64> {
            let is_unread = |&frame: &u64| self.media.cache.read(&self.file_of(frame)).is_none();
            frames.iter().copied().filter(is_unread).collect()
        };
        let missing = unread(frames);
        if missing.is_empty() {
            return Ok(());
        }
        self.check(ctx)?;
        let _only_reader = ctx.wait_for_lock(&self.media.cache, &self.name)?;
        let missing = unread(&missing);

        let (width, height) = match self.crop {
            Some(crop) => (crop.width as u32, crop.height as u32),
            None => self.media.video()?.0.display_size(),
        };
        let render = Render {
            crop: self.crop,
            width,
            height,
            pixels: Pixels::Gray,
        };
        let mut picture = GrayImage::new(width, height);
        let (mut known, mut batch) = (Known::default(), Batch::default());
        let mut left = missing.len();
        decode(ctx, self.media, &missing, &render, |frame, pixels| {
            let done = 1.0 - left as f64 / frames.len() as f64;
            ctx.progress.update("reading the screen", Some(done));
            picture.copy_from_slice(pixels);
            batch.add(frame, &picture, &mut known);
            left -= 1;
            if left > 0 && (batch.is_full() || ctx.budget.is_spent()) {
                self.save(ctx, std::mem::take(&mut batch))?;
                ctx.budget.check()?;
            }
            Ok(ControlFlow::Continue(()))
        })?;
        self.save(ctx, batch)
    }

    fn save(&self, ctx: &Context, batch: Batch) -> Result<()> {
        batch.recognise(ctx, self.language)?;
        for (frame, lines) in batch.screens {
            let with_text = |(area, reading): (Rect, Reading)| {
                let text = reading.get().filter(|text| !text.is_empty())?.clone();
                Some(TextLine { area, text })
            };
            let lines: Vec<TextLine> = lines.into_iter().filter_map(with_text).collect();
            self.media.cache.write_json(&self.file_of(frame), &lines)?;
        }
        Ok(())
    }

    fn file_of(&self, frame: u64) -> String {
        format!("{}-{frame}", self.name)
    }
}

/// The text of each of `frames`, which must increase, with its lines and indentation.
pub fn read_frames(
    ctx: &Context,
    media: &Media,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<(u64, String)>> {
    let reader = Reader::new(media, crop, language);
    reader.read(ctx, frames)?;
    let page = |&frame: &u64| {
        let lost = || Error::internal(format!("the text of frame {frame} left the cache"));
        let lines = reader.cached(frame).ok_or_else(lost)?;
        Ok((frame, layout::page(&lines)))
    };
    frames.iter().map(page).collect()
}

/// Screens whose new lines are waiting for tesseract.
#[derive(Default)]
struct Batch {
    screens: Vec<(u64, Vec<(Rect, Reading)>)>,
    strips: Vec<(GrayImage, Reading)>,
}

impl Batch {
    fn add(&mut self, frame: u64, picture: &GrayImage, known: &mut Known) {
        let areas = lines::find(picture);
        let highlights = lines::highlights(picture);
        let captions = lines::find_captions(&highlights, &areas);
        let mut screen = Vec::new();
        for (picture, areas) in [(picture, areas), (&highlights, captions)] {
            for area in areas {
                let reading = known.recall(picture, area).unwrap_or_else(|| {
                    let reading = known.learn(picture, area);
                    let strip = strip::black_on_white(picture, area);
                    (self.strips).extend(strip.map(|strip| (strip, reading.clone())));
                    reading
                });
                screen.push((area, reading));
            }
        }
        self.screens.push((frame, screen));
    }

    fn pixels(&self) -> usize {
        self.strips.iter().map(|(strip, _)| strip.len()).sum()
    }

    fn is_full(&self) -> bool {
        self.pixels() >= PIXELS_PER_PROCESS * cores() || self.screens.len() >= MAX_WAITING_SCREENS
    }

    fn recognise(&self, ctx: &Context, language: &Language) -> Result<()> {
        let workers = (self.pixels() / MIN_PIXELS_PER_PROCESS).clamp(1, cores());
        // Dealt out from the widest down, which gives each worker about the same.
        let mut strips: Vec<_> = self.strips.iter().collect();
        strips.sort_by_key(|(strip, _)| std::cmp::Reverse(strip.width()));
        let work = |worker: usize| -> Result<()> {
            let share: Vec<_> = strips.iter().skip(worker).step_by(workers).collect();
            for page in share.chunks(MAX_STRIPS_PER_PROCESS) {
                let images: Vec<&GrayImage> = page.iter().map(|(strip, _)| strip).collect();
                let texts = tesseract::read(ctx, &images, language)?;
                for ((_, reading), text) in page.iter().zip(texts) {
                    reading.get_or_init(|| text);
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let threads: Vec<_> = (0..workers).map(|n| scope.spawn(move || work(n))).collect();
            threads.into_iter().try_for_each(|thread| {
                let panicked = |_| Error::internal("reading the screen's text panicked");
                thread.join().map_err(panicked)?
            })
        })
    }
}

//! Decodes the frames whose text is wanted, and has their unread lines read.

use std::collections::{BTreeMap, BTreeSet};

use image::GrayImage;

use super::group::{Group, Matcher, Original, Picture, Screen};
use super::language::Language;
use super::layout::{self, TextLine};
use super::queue::Queue;
use super::readings::Readings;
use super::tesseract;
use super::unread::Unread;
use super::words::Reading;
use crate::frames::decode::{Pixels, Render};
use crate::geometry::Rect;
use crate::system::{Context, Error, Result};
use crate::track::{Driver, Track, finished};

/// A group's lines are saved only once all are found, so this bounds the work that can be lost.
const PIXELS_PER_GROUP: u64 = 64_000_000;
const MIN_GROUP_FRAMES: u64 = 8;
const MAX_GROUP_FRAMES: u64 = 64;

/// How many frames of this size to put in a group.
pub(crate) fn frames_per_group(pixels_per_frame: u64) -> usize {
    (PIXELS_PER_GROUP / pixels_per_frame.max(1)).clamp(MIN_GROUP_FRAMES, MAX_GROUP_FRAMES) as usize
}

/// A group, and those of its frames whose text is wanted.
#[derive(Clone)]
pub(crate) struct Wanted {
    pub(crate) group: Group,
    /// Increasing.
    pub(crate) frames: Vec<u64>,
}

impl Wanted {
    pub(crate) fn all_of(group: Group) -> Self {
        Self {
            frames: group.frames.clone(),
            group,
        }
    }

    fn originals(&self, screens: &[Screen]) -> impl Iterator<Item = Original> {
        let is_wanted = |screen: &&Screen| self.frames.binary_search(&screen.frame).is_ok();
        let lines = screens.iter().filter(is_wanted).flat_map(|s| &s.lines);
        lines.map(|&(_, original)| original)
    }
}

/// The text of one video, in one language and one crop.
pub(crate) struct Reader<'a> {
    crop: Option<Rect>,
    language: &'a Language,
    store: Readings<'a>,
    is_checked: bool,
}

impl<'a> Reader<'a> {
    pub(crate) fn new(driver: &Driver<'a>, crop: Option<Rect>, language: &'a Language) -> Self {
        Self {
            crop,
            language,
            store: Readings::new(driver, crop, language),
            is_checked: false,
        }
    }

    /// Fails, saying what to install, unless text can be read.
    pub(crate) fn check(&mut self, ctx: &Context) -> Result<()> {
        if !self.is_checked {
            tesseract::check(ctx, self.language)?;
            self.is_checked = true;
        }
        Ok(())
    }

    /// One for each of the group's frames, if its lines have been found.
    pub(crate) fn screens(&self, group: &Group) -> Option<Vec<Screen>> {
        self.store.screens(group)
    }

    /// `None` until all of it has been read.
    pub(crate) fn text(&self, screen: &Screen) -> Option<Vec<TextLine>> {
        let mut lines = Vec::new();
        for &(spot, original) in &screen.lines {
            let Reading { text, is_doubtful } = self.store.text(original)?;
            if is_doubtful || !text.is_empty() {
                lines.push(TextLine {
                    area: spot.area,
                    text,
                    is_doubtful,
                });
            }
        }
        Some(layout::without_repeats(lines))
    }

    /// Finds the lines of the new groups in one decode, and queues the wanted ones.
    fn find_lines(&self, driver: &Driver, wanted: &[Wanted], queue: &mut Queue) -> Result<()> {
        let new = wanted.iter().filter(|w| self.screens(&w.group).is_none());
        let mut frames = BTreeSet::new();
        let mut open = Vec::new();
        for wanted in new {
            frames.extend(wanted.group.needed_frames());
            let last_frame = wanted.group.needed_frames().max();
            open.push((last_frame, wanted, Matcher::new(&wanted.group)));
        }
        self.each_picture(driver, &Vec::from_iter(frames), |frame, picture| {
            for (.., matcher) in &mut open {
                matcher.push(frame, picture);
            }
            for (_, wanted, matcher) in open.extract_if(.., |(last, ..)| *last == Some(frame)) {
                let (screens, mut cutouts) = matcher.finish();
                self.store.save_screens(&wanted.group, &screens)?;
                for original in wanted.originals(&screens) {
                    if let Some(cutout) = cutouts.remove(&original)
                        && queue.lacks(original)
                    {
                        queue.push(original, cutout)?;
                    }
                }
            }
            Ok(())
        })
    }

    /// Decodes the frames of the wanted originals that were not at hand, and queues those.
    fn queue_the_rest(&self, driver: &Driver, wanted: &[Wanted], queue: &mut Queue) -> Result<()> {
        let mut unread: BTreeMap<u64, Vec<Original>> = BTreeMap::new();
        for wanted in wanted {
            let screens = self.screens(&wanted.group).unwrap_or_default();
            for original in wanted.originals(&screens).filter(|&one| queue.lacks(one)) {
                let of_frame = unread.entry(original.frame).or_default();
                if !of_frame.contains(&original) {
                    of_frame.push(original);
                }
            }
        }
        let frames = Vec::from_iter(unread.keys().copied());
        self.each_picture(driver, &frames, |frame, picture| {
            let mut originals = unread.remove(&frame).into_iter().flatten();
            originals.try_for_each(|one| queue.push(one, picture.cutout(one.spot)))
        })
    }

    fn each_picture(
        &self,
        driver: &Driver,
        frames: &[u64],
        mut take: impl FnMut(u64, &Picture) -> Result<()>,
    ) -> Result<()> {
        let size = self.crop.unwrap_or(driver.display()?);
        let (width, height) = (size.width as u32, size.height as u32);
        let render = Render {
            crop: self.crop,
            width,
            height,
            pixels: Pixels::Gray,
        };
        driver.decode(frames, &render, |frame, pixels| {
            let mut picture = GrayImage::new(width, height);
            picture.copy_from_slice(pixels);
            take(frame, &Picture::new(picture))
        })
    }
}

impl Track for Reader<'_> {
    type Piece = Wanted;

    fn key(&self) -> &str {
        self.store.texts.key()
    }

    fn activity(&self) -> &'static str {
        "reading the screen"
    }

    fn is_done(&self, wanted: &Wanted) -> bool {
        let is_known = |original| self.store.text(original).is_some();
        (self.screens(&wanted.group)).is_some_and(|all| wanted.originals(&all).all(is_known))
    }

    fn reload(&mut self) {
        self.store.loaded.take();
    }

    fn compute(&mut self, driver: &Driver, wanted: &[Wanted]) -> Result<()> {
        self.check(&driver.ctx)?;
        std::thread::scope(|scope| {
            let mut queue = Queue::new(scope, driver, &self.store, self.language);
            let queued = (self.find_lines(driver, wanted, &mut queue))
                .and_then(|()| self.queue_the_rest(driver, wanted, &mut queue));
            if queued.as_ref().err().is_none_or(Error::is_out_of_budget) {
                queue.finish()?;
            }
            queued
        })
    }
}

/// The lines of each of `frames`, which must increase; `None` for those that the budget left unread.
/// Warns of text that could not be read.
pub(crate) fn lines_of_frames(
    driver: &Driver,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<Option<Vec<TextLine>>>> {
    let (video, index) = driver.media.video()?;
    let mut reader = Reader::new(driver, crop, language);
    let groups = frames.chunks(frames_per_group(video.coded_pixels()));
    let wanted = Vec::from_iter(groups.map(|frames| Wanted::all_of(Group::of(frames.to_vec()))));
    finished(driver.run(&mut reader, &wanted))?;
    let (mut all, mut unread) = (Vec::new(), Unread::default());
    for Wanted { group, .. } in &wanted {
        let screens = reader.screens(group).unwrap_or_default();
        for (place, &frame) in group.frames.iter().enumerate() {
            let lines = screens.get(place).and_then(|screen| reader.text(screen));
            unread.add(index.time_of(frame), lines.as_deref().unwrap_or_default());
            all.push(lines);
        }
    }
    if let Some(warning) = unread.warning(language) {
        driver.ctx.warn(warning);
    }
    Ok(all)
}

/// The text of each of `frames`, which must increase, with its lines and indentation.
pub(crate) fn read_frames(
    driver: &Driver,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<(u64, String)>> {
    let all = lines_of_frames(driver, frames, crop, language)?;
    let page = |(&frame, lines): (&u64, Option<Vec<_>>)| Some((frame, layout::page(&lines?)));
    let pages: Option<Vec<_>> = frames.iter().zip(all).map(page).collect();
    pages.ok_or_else(Error::out_of_budget)
}

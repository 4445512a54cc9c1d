//! Decodes the frames whose text is wanted, and has their unread lines read.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::ControlFlow;

use image::GrayImage;

use super::group::{Group, Matcher, Original, Picture, Screen};
use super::language::Language;
use super::layout::{self, TextLine};
use super::queue::Queue;
use super::store::TextStore;
use super::tesseract;
use super::unread::Unread;
use super::words::Reading;
use crate::frames::decode::{Pixels, Render, decode};
use crate::geometry::Rect;
use crate::media::Media;
use crate::pace::{Pace, until_out_of_budget};
use crate::system::{Context, Error, Result};

/// A group's lines are saved only once all are found, so this bounds the work that can be lost.
const PIXELS_PER_GROUP: u64 = 64_000_000;
const MIN_GROUP_FRAMES: u64 = 8;
const MAX_GROUP_FRAMES: u64 = 64;

/// How many frames of this size to put in a group.
pub(crate) fn frames_per_group(pixels_per_frame: u64) -> usize {
    (PIXELS_PER_GROUP / pixels_per_frame.max(1)).clamp(MIN_GROUP_FRAMES, MAX_GROUP_FRAMES) as usize
}

/// A group, and those of its frames whose text is wanted.
pub(crate) struct Wanted {
    pub group: Group,
    /// Increasing.
    pub frames: Vec<u64>,
}

impl Wanted {
    pub fn all_of(group: Group) -> Self {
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
    media: &'a Media,
    crop: Option<Rect>,
    language: &'a Language,
    store: TextStore<'a>,
    is_checked: Cell<bool>,
}

impl<'a> Reader<'a> {
    pub fn new(media: &'a Media, crop: Option<Rect>, language: &'a Language) -> Self {
        Self {
            media,
            crop,
            language,
            store: TextStore::new(media, crop, language),
            is_checked: Cell::new(false),
        }
    }

    /// Fails, saying what to install, unless text can be read.
    pub fn check(&self, ctx: &Context) -> Result<()> {
        if !self.is_checked.get() {
            tesseract::check(ctx, self.language)?;
            self.is_checked.set(true);
        }
        Ok(())
    }

    /// One for each of the group's frames, if its lines have been found.
    pub fn screens(&self, group: &Group) -> Option<Vec<Screen>> {
        self.store.screens(group)
    }

    /// `None` until all of it has been read.
    pub fn text(&self, screen: &Screen) -> Option<Vec<TextLine>> {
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

    /// Reads what the cache lacks of `wanted`. `show_progress` gets the share that is done.
    pub fn read(&self, pace: &Pace, wanted: &[Wanted], show_progress: &dyn Fn(f64)) -> Result<()> {
        let is_read = |wanted: &Wanted| {
            let is_known = |original| self.store.text(original).is_some();
            (self.screens(&wanted.group)).is_some_and(|s| wanted.originals(&s).all(is_known))
        };
        if wanted.iter().all(is_read) {
            return Ok(());
        }
        pace.check()?;
        self.check(pace.ctx)?;
        let _only_reader = self.store.lock(pace.ctx)?;
        std::thread::scope(|scope| {
            let mut queue = Queue::new(scope, pace, &self.store, self.language);
            let queued = (self.find_lines(pace, wanted, &mut queue, show_progress))
                .and_then(|()| self.queue_the_rest(pace, wanted, &mut queue, show_progress));
            if queued.as_ref().err().is_none_or(Error::is_out_of_budget) {
                queue.finish()?;
            }
            queued
        })
    }

    /// Finds the lines of the new groups in one decode, and queues the wanted ones.
    fn find_lines(
        &self,
        pace: &Pace,
        wanted: &[Wanted],
        queue: &mut Queue,
        show_progress: &dyn Fn(f64),
    ) -> Result<()> {
        let new = wanted.iter().filter(|w| self.screens(&w.group).is_none());
        let mut frames = BTreeSet::new();
        let mut open = Vec::new();
        for wanted in new {
            frames.extend(wanted.group.needed_frames());
            let last_frame = wanted.group.needed_frames().max();
            open.push((last_frame, wanted, Matcher::new(&wanted.group)));
        }
        self.each_picture(
            pace,
            &Vec::from_iter(frames),
            show_progress,
            |frame, picture| {
                for (.., matcher) in &mut open {
                    matcher.push(frame, picture);
                }
                for (_, wanted, matcher) in open.extract_if(.., |(last, ..)| *last == Some(frame)) {
                    let (screens, mut cutouts) = matcher.finish();
                    self.store.save_screens(&wanted.group, &screens)?;
                    pace.note_progress();
                    for original in wanted.originals(&screens) {
                        if let Some(cutout) = cutouts.remove(&original)
                            && queue.lacks(original)
                        {
                            queue.push(original, cutout)?;
                        }
                    }
                }
                Ok(())
            },
        )
    }

    /// Decodes the frames of the wanted originals that were not at hand, and queues those.
    fn queue_the_rest(
        &self,
        pace: &Pace,
        wanted: &[Wanted],
        queue: &mut Queue,
        show_progress: &dyn Fn(f64),
    ) -> Result<()> {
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
        self.each_picture(pace, &frames, show_progress, |frame, picture| {
            let mut originals = unread.remove(&frame).into_iter().flatten();
            originals.try_for_each(|one| queue.push(one, picture.cutout(one.spot)))
        })
    }

    fn each_picture(
        &self,
        pace: &Pace,
        frames: &[u64],
        show_progress: &dyn Fn(f64),
        mut take: impl FnMut(u64, &Picture) -> Result<()>,
    ) -> Result<()> {
        if frames.is_empty() {
            return Ok(());
        }
        pace.check()?;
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
        let (ctx, mut done) = (pace.decoding_context(), 0);
        decode(&ctx, self.media, frames, &render, |frame, pixels| {
            show_progress(done as f64 / frames.len() as f64);
            let mut picture = GrayImage::new(width, height);
            picture.copy_from_slice(pixels);
            take(frame, &Picture::new(picture))?;
            done += 1;
            if done < frames.len() {
                pace.check()?;
            }
            Ok(ControlFlow::Continue(()))
        })
    }
}

/// The lines of each of `frames`, which must increase; `None` for those that the budget left unread.
/// Warns of text that could not be read.
pub(crate) fn lines_of_frames(
    ctx: &Context,
    media: &Media,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<Option<Vec<TextLine>>>> {
    let (video, index) = media.video()?;
    let reader = Reader::new(media, crop, language);
    let groups = frames.chunks(frames_per_group(video.coded_pixels()));
    let wanted = Vec::from_iter(groups.map(|frames| Wanted::all_of(Group::of(frames.to_vec()))));
    let show = |done| ctx.progress.update("reading the screen", Some(done));
    until_out_of_budget(reader.read(&Pace::new(ctx), &wanted, &show))?;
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
        ctx.warn(warning);
    }
    Ok(all)
}

/// The text of each of `frames`, which must increase, with its lines and indentation.
pub(crate) fn read_frames(
    ctx: &Context,
    media: &Media,
    frames: &[u64],
    crop: Option<Rect>,
    language: &Language,
) -> Result<Vec<(u64, String)>> {
    let all = lines_of_frames(ctx, media, frames, crop, language)?;
    let page = |(&frame, lines): (&u64, Option<Vec<_>>)| Some((frame, layout::page(&lines?)));
    let pages: Option<Vec<_>> = frames.iter().zip(all).map(page).collect();
    pages.ok_or_else(Error::out_of_budget)
}

//! The follower's rules, on pictures drawn in memory. Each letter is a bar code, so that reading
//! is exact and every reading can be counted.

use std::cell::Cell;
use std::convert::Infallible;
use std::ops::Range;

use image::{GrayImage, Luma};
use itertools::Itertools;
use proptest::prelude::*;
use videoarm_geometry::Rect;

use super::Follower;
use crate::line::{Reader, Reading};
use crate::pixels::{bounds, row};

const LETTER: usize = 8;
const HEIGHT: usize = 12;
const FPS: f64 = 20.0;

/// A text, its top row, and the frames that show it.
type Shown = (String, usize, Range<u64>);

#[derive(Default)]
struct BarCodes {
    lines_read: Cell<usize>,
    searches: Cell<usize>,
}

impl Reader for BarCodes {
    type Error = Infallible;

    fn find(&self, picture: &GrayImage, _: &[Rect]) -> Result<Vec<Rect>, Infallible> {
        self.searches.set(self.searches.get() + 1);
        let whole = bounds(picture);
        let ink = |y: usize| {
            row(picture, y, whole.columns())
                .iter()
                .positions(|&level| level == 0)
                .minmax()
                .into_option()
        };
        let tops = whole.rows().filter(|&y| y > 0 && ink(y - 1).is_none());
        let line = |top: usize| {
            ink(top).map(|(first, last)| Rect::new(first..last + 1, top - 2..top + HEIGHT - 2))
        };
        Ok(tops.filter_map(line).collect())
    }

    fn read(
        &self,
        picture: &GrayImage,
        areas: &[Rect],
    ) -> Result<Vec<Option<Reading>>, Infallible> {
        self.lines_read.set(self.lines_read.get() + areas.len());
        let letter = |bars: &[u8]| match (1..6).fold(0, |code, bar| {
            code << 1 | u8::from(bars.get(bar) == Some(&0))
        }) {
            0 => ' ',
            code => char::from(b'a' + code - 1),
        };
        let reading = |area: &Rect| Reading {
            text: row(picture, area.centre().y, area.columns())
                .chunks(LETTER)
                .map(letter)
                .collect(),
            confidence: 1.0,
            columns: 0..area.width,
        };
        Ok(areas.iter().map(reading).map(Some).collect())
    }
}

fn draw(picture: &mut GrayImage, text: &str, top: usize) {
    for (place, letter) in text
        .bytes()
        .enumerate()
        .filter(|&(_, letter)| letter != b' ')
    {
        let bars = 1 << 6 | (letter - b'a' + 1) << 1 | 1;
        let columns = (0..7).filter(|bar| bars >> (6 - bar) & 1 == 1);
        for (bar, y) in columns.cartesian_product(top + 2..top + HEIGHT - 2) {
            picture.put_pixel((16 + place * LETTER + bar) as u32, y as u32, Luma([0]));
        }
    }
}

/// What the follower saw, in order, and how many lines it had read.
fn follow(shown: &[Shown], count: u64) -> (Vec<(String, Range<u64>)>, usize) {
    let (reader, blank) = (
        BarCodes::default(),
        GrayImage::from_pixel(320, 200, Luma([255])),
    );
    let mut follower = Follower::new(&reader, blank.clone());
    for frame in 0..count {
        let mut picture = blank.clone();
        for (text, top, _) in shown.iter().filter(|(.., frames)| frames.contains(&frame)) {
            draw(&mut picture, text, *top);
        }
        let Ok(()) = follower.push(frame, frame as f64 / FPS, &picture);
    }
    let Ok(()) = follower.examine();
    let Ok(all) = follower.finish();
    let all = all
        .into_iter()
        .map(|one| (one.line.text, one.first..one.last + 1));
    (all.collect(), reader.lines_read.get())
}

#[test]
fn a_line_that_comes_back_is_read_once_and_so_is_a_flash() {
    let shown = [
        ("saved the draft", 20, 0..20),
        ("disk is full", 60, 30..31),
        ("saved the draft", 20, 50..60),
    ];
    let (seen, reads) = follow(
        &shown
            .clone()
            .map(|(text, top, frames)| (text.to_owned(), top, frames)),
        80,
    );
    assert_eq!(
        seen,
        shown.map(|(text, _, frames)| (text.to_owned(), frames))
    );
    assert_eq!(reads, 2);
}

#[test]
fn a_flash_is_read_whatever_moves_elsewhere() {
    let ticker = |frame: u64| {
        let text = ["hurry up please", "a wide gap opens"][frame as usize % 2];
        (text.to_owned(), 150, frame..frame + 1)
    };
    for frame in 20..36 {
        let mut shown = Vec::from_iter((0..50).map(ticker));
        shown.push(("disk is full".to_owned(), 20, frame..frame + 1));
        let (seen, _) = follow(&shown, 50);
        assert!(
            seen.contains(&("disk is full".to_owned(), frame..frame + 1)),
            "{frame}"
        );
    }
}

#[test]
fn a_typed_line_is_read_once_and_each_word_has_its_own_time() {
    let text = "make clean install";
    let typed = |count: usize| {
        let first = 2 * count as u64;
        (
            text[..count].to_owned(),
            20,
            first..if count == text.len() { 60 } else { first + 2 },
        )
    };
    let (seen, reads) = follow(&Vec::from_iter((1..=text.len()).map(typed)), 70);
    let expected = [("make", 8..20), ("make clean", 20..36), (text, 36..60)];
    assert_eq!(
        seen,
        expected.map(|(text, frames)| (text.to_owned(), frames))
    );
    assert_eq!(reads, 1);
}

#[test]
fn lines_that_scroll_are_read_once_and_show_all_the_while() {
    let texts = ["first of all", "second in line", "third and last"];
    let at = |(row, frame): (usize, u64)| {
        (
            texts[row].to_owned(),
            100 + 24 * row - 2 * (frame.clamp(20, 60) as usize - 20),
            frame..frame + 1,
        )
    };
    let (seen, reads) = follow(&Vec::from_iter((0..3).cartesian_product(0..80).map(at)), 80);
    for text in texts {
        let frames = seen
            .iter()
            .filter(|(own, _)| own == text)
            .flat_map(|(_, frames)| frames.clone());
        assert!(frames.eq(0..80), "{seen:?}");
    }
    assert_eq!(reads, 3);
}

#[test]
fn footage_with_no_text_rests_though_its_outline_moves() {
    let reader = BarCodes::default();
    let mut follower = Follower::new(&reader, GrayImage::new(640, 200));
    let seconds = 16;
    for frame in 0..seconds * FPS as u32 {
        let level = |x: u32, y: u32| match (frame..frame + 300).contains(&x) {
            true => Luma([60 + ((x + y + frame) % 3) as u8 * 60]),
            false => Luma([255]),
        };
        let picture = GrayImage::from_fn(640, 200, level);
        let Ok(()) = follower.push(frame.into(), f64::from(frame) / FPS, &picture);
    }
    let searches = reader.searches.get() as u32;
    assert!((seconds / 2..seconds).contains(&searches), "{searches}");
}

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(48))]

    #[test]
    fn each_line_that_lasts_has_exactly_its_own_frames(
        rows in prop::collection::vec(prop::collection::vec((0..20_u64, 10..30_u64, "[a-z]{6,20}"), 0..4), 1..6),
    ) {
        let mut shown = Vec::new();
        for (row, lines) in rows.into_iter().enumerate() {
            let mut end = 0;
            for (pause, length, text) in lines {
                shown.push((text, 16 + 32 * row, end + pause..end + pause + length));
                end += pause + length;
            }
        }
        let order = |(text, frames): &(String, Range<u64>)| (text.clone(), frames.start);
        let expected = shown.iter().map(|(text, _, frames)| (text.clone(), frames.clone()));
        let seen = follow(&shown, 150).0.into_iter().sorted_by_key(order);
        prop_assert_eq!(Vec::from_iter(seen), Vec::from_iter(expected.sorted_by_key(order)));
    }
}

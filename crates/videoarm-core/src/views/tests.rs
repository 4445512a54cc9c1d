//! The rules of grouping, on pictures drawn in memory.

use super::group::Grouper;
use super::signature::{CELL_SIDE, Signature};
use super::snapshots::Snapshot;
use proptest::prelude::*;
use videoarm_geometry::Rect;

const WIDTH: usize = 320;
const HEIGHT: usize = 184;

fn noise(a: usize, b: usize) -> usize {
    let mixed = ((a as u64) << 32 | b as u64).wrapping_mul(0xff51_afd7_ed55_8ccd);
    ((mixed ^ mixed >> 29).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 40) as usize
}

#[derive(Clone)]
struct Drawing(Vec<[u8; 3]>);

impl Drawing {
    fn blank() -> Self {
        Self(vec![[240; 3]; WIDTH * HEIGHT])
    }

    /// A line of strokes for each seed.
    fn slide(lines: &[usize]) -> Self {
        let mut drawing = Self::blank();
        for (row, &seed) in lines.iter().enumerate() {
            let (top, right) = (10 + 24 * row, 120 + noise(seed, 0) % 80);
            for (x, y) in (top..top + 10).flat_map(|y| (10..right).map(move |x| (x, y))) {
                if x % 4 < 2 && !noise(x / 4 + 100 * ((y - top) / 4), seed).is_multiple_of(3) {
                    drawing.0[y * WIDTH + x] = [20; 3];
                }
            }
        }
        drawing
    }

    /// Shaded, in one hue.
    fn with_photograph(mut self, area: Rect, hue: [usize; 3]) -> Self {
        for (x, y) in area
            .rows()
            .flat_map(|y| area.columns().map(move |x| (x, y)))
        {
            let shade = 40 + ((x - area.x) * 3 + (y - area.y) * 2).abs_diff(150) % 150;
            self.0[y * WIDTH + x] = hue.map(|share| (shade * share / 10) as u8);
        }
        self
    }

    fn with_presenter(self, left: usize) -> Self {
        self.with_photograph(Rect::new(left..left + 60, 90..HEIGHT), [10, 7, 6])
    }

    fn room(hue: [usize; 3], presenter: usize) -> Self {
        let walls = Self::blank().with_photograph(Rect::of_size(WIDTH, HEIGHT), hue);
        walls.with_presenter(presenter)
    }

    fn signature(&self) -> Signature {
        let size = Rect::of_size(WIDTH / CELL_SIDE, HEIGHT / CELL_SIDE);
        Signature::of(self.0.as_flattened(), size)
    }
}

/// Each view's best picture, and all the pictures that show it.
fn views(drawings: &[Drawing]) -> Vec<(u64, Vec<u64>)> {
    let mut grouper = Grouper::default();
    for (frame, drawing) in (0..).zip(drawings) {
        let snapshot = Snapshot {
            frame,
            stands_for: frame..=frame,
            is_same_shot: false,
            is_transition: false,
            has_scrolled: false,
            playing: Vec::new(),
        };
        grouper.push(&snapshot, drawing.signature());
    }
    let views = grouper.finish().0.into_iter();
    Vec::from_iter(views.map(|view| (view.frame, view.shown.into_iter().flatten().collect())))
}

#[test]
fn a_slide_is_one_view_at_its_fullest_and_a_return_adds_to_it() {
    let slides = [
        &[1][..],
        &[1, 2],
        &[1, 2, 3],
        &[],
        &[4, 5],
        &[1, 2, 3],
        &[1, 2],
    ];
    let expected = [(2, vec![0, 1, 2, 5, 6]), (4, vec![4])];
    assert_eq!(views(&slides.map(Drawing::slide)), expected);
}

#[test]
fn slides_that_share_a_title_are_two_views() {
    let slides = [[1, 2, 3], [1, 2, 4]].map(|lines| Drawing::slide(&lines));
    assert_eq!(views(&slides).len(), 2);
}

#[test]
fn a_presenter_who_moves_over_a_slide_makes_no_view() {
    let slide = Drawing::slide(&[1, 2, 3, 4, 5]);
    let moved = [250, 243, 210, 100].map(|left| slide.clone().with_presenter(left));
    assert_eq!(views(&moved).len(), 1);
}

#[test]
fn another_photograph_under_the_same_title_is_another_view() {
    let area = Rect::new(200..300, 80..170);
    let slide = |hue| Drawing::slide(&[1, 2, 3]).with_photograph(area, hue);
    let slides = [
        Drawing::slide(&[1, 2, 3]),
        slide([10, 5, 2]),
        slide([2, 6, 10]),
    ];
    assert_eq!(views(&slides), [(1, vec![0, 1]), (2, vec![2])]);
}

#[test]
fn the_room_between_slides_is_no_view_but_other_shots_are() {
    let (room, field) = (|left| Drawing::room([9, 8, 7], left), [2, 10, 2]);
    let slide = |seed| Drawing::slide(&[seed, seed + 10]);
    let talk = [
        slide(1),
        room(20),
        slide(2),
        room(200),
        slide(3),
        room(90),
        Drawing::room(field, 9),
    ];
    assert_eq!(
        Vec::from_iter(views(&talk).iter().map(|view| view.0)),
        [0, 2, 4, 6]
    );
    assert_eq!(views(&[room(20), room(200)]), [(0, vec![0, 1])]);
}

#[test]
fn shots_with_the_same_colours_in_other_places_are_two_views() {
    let halves = |top, bottom| {
        let upper = Drawing::blank().with_photograph(Rect::of_size(WIDTH, HEIGHT / 2), top);
        upper.with_photograph(Rect::new(0..WIDTH, HEIGHT / 2..HEIGHT), bottom)
    };
    let (sky, grass) = ([3, 6, 10], [3, 10, 2]);
    let shots = [halves(sky, grass), halves(grass, sky), halves(sky, grass)];
    assert_eq!(views(&shots), [(0, vec![0, 2]), (1, vec![1])]);
}

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(32))]

    #[test]
    fn each_slide_is_in_exactly_one_view_that_holds_its_best_picture(
        slides in prop::collection::vec(prop::collection::vec(1..4_usize, 1..4), 1..8),
    ) {
        let views = views(&Vec::from_iter(slides.iter().map(|lines| Drawing::slide(lines))));
        let mut all = Vec::from_iter(views.iter().flat_map(|view| view.1.clone()));
        all.sort_unstable();
        prop_assert!(all.into_iter().eq(0..slides.len() as u64));
        prop_assert!(views.iter().all(|(best, shown)| shown.contains(best)));
    }

    #[test]
    fn a_signature_survives_the_cache(lines in prop::collection::vec(0..99_usize, 0..6)) {
        let signature = Drawing::slide(&lines).with_presenter(200).signature();
        let bytes = signature.to_bytes();
        prop_assert_eq!(Signature::from_bytes(&bytes[8..], signature.size), None);
        prop_assert_eq!(Signature::from_bytes(&bytes, signature.size), Some(signature));
    }
}

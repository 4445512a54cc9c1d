//! The meter and the rules together, on drawn pictures.

use proptest::prelude::*;
use videoarm_geometry::Rect;

use crate::{Event, EventKind, Measurement, Meter, Offset, Stretch, group};

const WIDTH: usize = 320;
const HEIGHT: usize = 240;
const FPS: f64 = 30.0;

/// A light page with a panel of random blocks at this place, if it shows.
fn page(panel: Option<(i32, i32)>) -> Vec<u8> {
    let level = |at: usize| {
        let (left, top) = panel?;
        let (x, y) = ((at % WIDTH) as i32 - left, (at / WIDTH) as i32 - top);
        let block = ((x / 3 + 977 * (y / 3)) as u32).wrapping_mul(2_654_435_761);
        let is_ink = (block ^ block >> 15).wrapping_mul(40_503) & 0x1000 == 0;
        ((0..96).contains(&x) && (0..72).contains(&y) && is_ink).then_some(30)
    };
    let luma = (0..WIDTH * HEIGHT).map(|at| level(at).unwrap_or(225));
    luma.chain(std::iter::repeat_n(128, WIDTH * HEIGHT / 2))
        .collect()
}

fn measured(pictures: impl Iterator<Item = Vec<u8>>, size: Rect) -> Vec<Measurement> {
    let mut meter = Meter::new(size);
    let measure =
        |(frame, picture): (u64, Vec<u8>)| meter.push(frame, frame as f64 / FPS, &picture);
    (0..).zip(pictures).filter_map(measure).collect()
}

fn with_stretch<T>(measurements: &[Measurement], size: Rect, ask: impl Fn(&Stretch) -> T) -> T {
    ask(&Stretch::new(
        size,
        &|frame| frame as f64 / FPS,
        measurements,
        None,
    ))
}

fn events(panels: impl IntoIterator<Item = Option<(i32, i32)>>) -> Vec<Event> {
    let size = Rect::of_size(WIDTH, HEIGHT);
    with_stretch(
        &measured(panels.into_iter().map(page), size),
        size,
        |stretch| stretch.events(),
    )
}

fn facts(events: &[Event]) -> Vec<(EventKind, u64, u64, Offset)> {
    events
        .iter()
        .map(|one| (one.kind, one.first, one.last, one.offset))
        .collect()
}

#[test]
fn the_frames_between_rapid_flickers_are_none() {
    let found = events((0..30).map(|frame| (![10, 12, 14].contains(&frame)).then_some((50, 50))));
    let flicker = |frame| (EventKind::Flicker, frame, frame, Offset::default());
    assert_eq!(facts(&found), [10, 12, 14].map(flicker));
    assert_eq!(group(&found), [[0, 1, 2]]);
}

#[test]
fn a_panel_that_leaps_along_a_slant_is_measured() {
    let found = events((0..40).map(|frame| Some(if frame < 20 { (30, 20) } else { (150, 130) })));
    assert_eq!(
        facts(&found),
        [(EventKind::Shift, 20, 20, Offset::new(120, 110))]
    );
}

#[test]
fn a_lapse_of_a_second_is_a_flicker_and_a_toast_is_none() {
    let is_meanwhile = |frame| (10..40).contains(&frame);
    let found = events((0..60).map(|frame| (!is_meanwhile(frame)).then_some((50, 50))));
    assert_eq!(
        facts(&found),
        [(EventKind::Flicker, 10, 39, Offset::default())]
    );
    assert_eq!(
        events((0..60).map(|frame| is_meanwhile(frame).then_some((50, 50)))),
        []
    );
}

#[test]
fn a_glitch_is_no_suspect_as_well() {
    let size = Rect::of_size(WIDTH, HEIGHT);
    let pictures = (0..30).map(|frame| page(Some((if frame == 10 { 70 } else { 50 }, 50))));
    let (events, suspects) = with_stretch(&measured(pictures, size), size, |stretch| {
        let events = stretch.events();
        (facts(&events), stretch.events_and_suspects().1.len())
    });
    assert_eq!(events, [(EventKind::Jump, 10, 10, Offset::new(20, 0))]);
    assert_eq!(suspects, 0);
}

#[test]
fn a_flicker_need_not_come_back_to_the_pixel() {
    let found =
        events((0..30).map(|frame| (frame != 10).then_some((50, 50 + i32::from(frame > 10)))));
    assert_eq!(
        facts(&found),
        [(EventKind::Flicker, 10, 10, Offset::default())]
    );
}

#[test]
fn two_slides_with_a_rest_between_them_are_timed_apart() {
    let place = |frame: i32| 10 + 5 * frame.min(10) + 5 * (frame.clamp(22, 32) - 22);
    let found = events((0..40).map(|frame| Some((place(frame), 50))));
    let slide = |first| (EventKind::Move, first, first + 9, Offset::new(50, 0));
    assert_eq!(facts(&found), [1, 23].map(slide));
}

#[test]
fn a_stroke_that_is_drawn_bit_by_bit_is_timed() {
    let size = Rect::of_size(WIDTH, HEIGHT);
    let picture = |frame: usize| {
        let mut picture = page(None);
        for along in 0..9 * (frame.clamp(10, 25) - 10) {
            picture[(40 + along) * WIDTH + 40 + along..][..4].fill(20);
        }
        picture
    };
    let measurements = measured((0..40).map(picture), size);
    let found = with_stretch(&measurements, size, |stretch| stretch.events());
    assert_eq!(
        facts(&found),
        [(EventKind::Transition, 11, 25, Offset::default())]
    );
}

#[test]
fn a_bounce_is_two_moves_and_no_jump() {
    let found = events((0..40_i32).map(|frame| Some((50, 120 - 5 * (frame - 20).abs().min(10)))));
    let kinds = Vec::from_iter(found.iter().map(|one| (one.kind, one.offset.dy)));
    assert_eq!(kinds, [(EventKind::Move, 50), (EventKind::Move, -50)]);
}

#[test]
fn a_pause_is_a_stall_only_if_the_movement_leaps_on() {
    let kinds = |leap: i32| {
        let place = |frame: i32| {
            4 * frame.min(10)
                + if frame > 20 {
                    leap + 4 * (frame - 20)
                } else {
                    0
                }
        };
        Vec::from_iter(
            events((0..30).map(|frame| Some((10 + place(frame), 50))))
                .iter()
                .map(|one| one.kind),
        )
    };
    assert_eq!(kinds(40), [EventKind::Move, EventKind::Stall]);
    assert_eq!(kinds(0), [EventKind::Move; 2]);
}

proptest! {
    #![proptest_config(videoarm_testkit::seeded_cases(24))]

    #[test]
    fn a_jump_and_a_shift_are_measured_to_the_pixel(
        left in 60..150_i32,
        distance in prop_oneof![-50..=-2_i32, 2..=50_i32],
        is_upright: bool,
        frames in 1..6_u64,
    ) {
        let offset = if is_upright { Offset::new(0, distance) } else { Offset::new(distance, 0) };
        let at = |is_away: bool| Some(if is_away { (left + offset.dx, 80 + offset.dy) } else { (left, 80) });
        let jump = events((0..20).map(|frame| at((8..8 + frames).contains(&frame))));
        prop_assert_eq!(facts(&jump), [(EventKind::Jump, 8, 7 + frames, offset)]);
        let shift = events((0..20).map(|frame| at(frame >= 8)));
        prop_assert_eq!(facts(&shift), [(EventKind::Shift, 8, 8, offset)]);
    }

    #[test]
    fn any_pictures_give_events_and_gestures_inside_them(
        (width, height) in (8..60_usize, 8..60_usize),
        strokes in prop::collection::vec((0..120_usize, 0..120_usize, 1..90_usize, 1..40_usize, any::<u8>()), 1..80),
    ) {
        let size = Rect::of_size(2 * width, 2 * height);
        let pictures = strokes.iter().scan(vec![128; size.area() * 3 / 2], |picture, &(x, y, width, height, level)| {
            for at in videoarm_geometry::regions::cells_in(Rect { x, y, width, height }, size) {
                picture[at] = level.wrapping_mul(1 + (at % 3) as u8);
            }
            Some(picture.clone())
        });
        let measurements = measured(pictures, size);
        let (events, gestures, read) = with_stretch(&measurements, size, |stretch| {
            let events = stretch.events();
            let read = stretch.frames_around(&stretch.keys(&events));
            let gestures = stretch.gestures(&events, &[]);
            (events, gestures, read)
        });
        let frames = strokes.len() as u64;
        prop_assert!(events.iter().all(|one| one.first <= one.last && one.last < frames && size.contains(one.area)));
        prop_assert!(read.iter().all(|&frame| frame < frames));
        prop_assert!(gestures.is_sorted_by_key(|one| one.first) && gestures.iter().all(|one| one.end() < frames));
    }
}

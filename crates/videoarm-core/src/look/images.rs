//! Chooses what the one or two images of a look show, and how many tokens they may cost.
//!
//! The first is an overview, sized to the question. A second is sent only if it adds something: the
//! close-ups of the lines that matter, or the slides or moments asked for.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::close_ups;
use super::kind::Kind;
use super::repeats;
use super::sizes::{GLANCE_PATCHES, Sizes};
use super::spread::best_spread;
use super::timeline::View;
use crate::frames::annotation::Annotation;
use crate::frames::grid::{self, Grid, GridOptions};
use crate::media::Media;
use crate::media::time::{Span, short_clock};
use crate::system::{Context, Result};
use videoarm_geometry::Rect;

/// The size of an image of a few whole frames, in the patches that a vision model charges for.
const WHOLE_FRAME_PATCHES: u32 = 600;

/// With more cells, a screen is too small to recognise. Tall frames are phones, with larger type.
const SCREEN_CELLS: usize = 6;
const TALL_SCREEN_CELLS: usize = 10;
/// Slides have large type, so more of them fit.
const SLIDE_CELLS: usize = 12;
const RELEVANT_SLIDE_CELLS: usize = 2;
/// Even a view with no score may fill a gap.
const LEAST_PRIORITY: f64 = 0.05;
/// How a recording begins and ends is part of any account of it.
const END_PRIORITY: f64 = 0.3;
/// An overview is drawn again without its repeats if that saves this fraction of it.
const MIN_REPEATS_FRACTION: usize = 4;

/// From this scale on, the overview is legible and needs no close-up.
const LEGIBLE_SCALE: f64 = 0.8;

/// One image of a look.
#[derive(Debug, Clone)]
pub struct Image {
    /// The image, and the frames in it.
    pub grid: Grid,
    /// The part of the frame that a close-up shows, in display pixels. Where each cell has a crop of
    /// its own, this holds them all.
    pub crop: Option<Rect>,
    /// The stretch whose level and spectrogram it shows, in place of frames.
    pub sound: Option<Span>,
}

impl Image {
    pub(super) fn new(grid: Grid, crop: Option<Rect>) -> Self {
        Self {
            grid,
            crop,
            sound: None,
        }
    }
}

#[derive(Debug, PartialEq)]
struct Wanted {
    frames: Vec<u64>,
    /// Empty for whole frames.
    crops: BTreeMap<u64, Rect>,
    patches: u32,
    /// It shows more closely what an overview has.
    is_detail: bool,
}

/// Draws at most `max_images`, and says whether the budget let all their frames be drawn.
pub(super) fn draw(
    ctx: &Context,
    media: &Media,
    kind: Kind,
    views: &[View],
    sizes: &Sizes,
    max_images: usize,
) -> Result<(Vec<Image>, bool)> {
    let (width, height) = media.video()?.0.display_size();
    let whole = Rect::of_size(width as usize, height as usize);
    let mut images: Vec<Image> = Vec::new();
    for wanted in plan(kind, views, whole, sizes, max_images) {
        let is_legible = |image: &Image| image.grid.scale >= LEGIBLE_SCALE;
        if kind != Kind::Footage && wanted.is_detail && images.iter().any(is_legible) {
            continue;
        }
        let crop = wanted.crops.values().copied().reduce(Rect::union);
        let Some(grid) = grid_of(ctx, media, &wanted)? else {
            return Ok((images, false));
        };
        if grid.cells.len() < wanted.frames.len() {
            // An image that the budget cut short is worth its tokens only if there is no other.
            images.extend(images.is_empty().then_some(Image::new(grid, crop)));
            return Ok((images, false));
        }
        let grid = without_waste(ctx, media, kind, wanted, grid)?;
        images.extend(grid.map(|grid| Image::new(grid, crop)));
    }
    Ok((images, true))
}

/// `None` where the budget allows no frame of it.
fn grid_of(ctx: &Context, media: &Media, wanted: &Wanted) -> Result<Option<Grid>> {
    let options = GridOptions {
        per_image: wanted.frames.len(),
        crop: wanted.crops.values().next().copied(),
        max_patches: Some(wanted.patches),
        ..GridOptions::default()
    };
    let cropped = |(&frame, &crop)| {
        let crop = Some(crop);
        (
            frame,
            Annotation {
                crop,
                ..Annotation::default()
            },
        )
    };
    let annotations = wanted.crops.iter().map(cropped).collect();
    match grid::make(ctx, media, &wanted.frames, &options, &annotations) {
        Err(error) if error.is_out_of_budget() => Ok(None),
        grids => Ok(grids?.pop()),
    }
}

/// `grid` less the even frames that repeat the one before. `None` where a few words tell all of it.
fn without_waste(
    ctx: &Context,
    media: &Media,
    kind: Kind,
    wanted: Wanted,
    grid: Grid,
) -> Result<Option<Grid>> {
    let (found, count) = (repeats::judge(&grid)?, wanted.frames.len());
    let times = format!(
        "{}-{}",
        short_clock(grid.cells[0].time),
        short_clock(grid.cells[count - 1].time)
    );
    if found.is_black || found.is_blank && wanted.is_detail {
        if !wanted.is_detail {
            ctx.warn(format!(
                "all {count} frames sampled in {times} are black, so no image has them"
            ));
        }
        return Ok(None);
    }
    let kept = found.distinct.len();
    if kind != Kind::Footage
        || !wanted.crops.is_empty()
        || (count - kept) * MIN_REPEATS_FRACTION < count
    {
        return Ok(Some(grid));
    }
    let smaller = Wanted {
        patches: GLANCE_PATCHES.max(wanted.patches * kept as u32 / count as u32),
        frames: found.distinct,
        ..wanted
    };
    let Some(smaller) = grid_of(ctx, media, &smaller)?.filter(|one| one.cells.len() == kept) else {
        return Ok(Some(grid));
    };
    let left_out = count - kept;
    ctx.warn(format!(
        "{left_out} frames sampled in {times} look like the one before, and are left out"
    ));
    Ok(Some(smaller))
}

fn plan(kind: Kind, views: &[View], whole: Rect, sizes: &Sizes, max_images: usize) -> Vec<Wanted> {
    let relevant = (views.iter().filter(|view| view.relevance > 0.0))
        .sorted_by(|a, b| {
            b.relevance
                .total_cmp(&a.relevance)
                .then(b.salience.total_cmp(&a.salience))
        })
        .collect_vec();
    let matches = Vec::from_iter(views.iter().filter(|view| view.is_a_match));
    // Matches get cells of their own, so that the even sample keeps all its frames.
    let footage_cells = sizes.footage_cells + matches.len();
    let of_line = (sizes.close_up_patches).and_then(|patches| close_up(&relevant, whole, patches));
    let detail = match (kind, max_images) {
        (_, ..=1) => None,
        (Kind::Screen, _) => of_line,
        (Kind::Footage, _) if sizes.is_about_text && of_line.is_some() => of_line,
        (Kind::Slides, _) if views.len() > RELEVANT_SLIDE_CELLS => {
            let best = &relevant[..relevant.len().min(RELEVANT_SLIDE_CELLS)];
            (!best.is_empty()).then(|| of_views(best, WHOLE_FRAME_PATCHES))
        }
        (Kind::Footage, _) if views.len() <= footage_cells * (max_images - 1) => {
            (!matches.is_empty()).then(|| of_views(&matches, WHOLE_FRAME_PATCHES))
        }
        _ => None,
    };
    let detail = detail.map(|one| Wanted {
        is_detail: true,
        ..one
    });
    // A clip's last image is a close-up or nothing, since the reply lists its other views as text.
    let reserves_detail =
        detail.is_some() || kind == Kind::Screen && max_images > 1 && !sizes.is_a_survey();
    let overviews = max_images - usize::from(reserves_detail);
    let cells = match kind {
        Kind::Screen if whole.height > whole.width => TALL_SCREEN_CELLS,
        Kind::Screen if !sizes.is_a_survey() => SCREEN_CELLS,
        Kind::Screen | Kind::Slides => SLIDE_CELLS,
        // The gaps that are reported are those between all the even frames.
        Kind::Footage | Kind::Audio => footage_cells.max(views.len().div_ceil(overviews.max(1))),
    };
    let shown = shown_in_overviews(kind, views, cells * overviews);
    let per_image = shown.len().div_ceil(shown.len().div_ceil(cells).max(1));
    let overviews = shown.chunks(per_image.max(1));
    let has_close_ups = detail.as_ref().is_some_and(|one| !one.crops.is_empty());
    let patches = sizes.overview_patches(kind, has_close_ups);
    (overviews.filter_map(|views| Some(of_views(views, patches?))))
        .chain(detail)
        .collect()
}

/// The best of `views`, however brief, and others that cover the time: `count` in all, in order.
fn shown_in_overviews(kind: Kind, views: &[View], count: usize) -> Vec<&View> {
    let priority = |(place, view): (usize, &View)| {
        let is_an_end = kind == Kind::Screen && (place == 0 || place + 1 == views.len());
        // By its root, so that a few words in common do not outweigh a long stretch with no frame.
        (LEAST_PRIORITY + view.priority()).sqrt() + END_PRIORITY * f64::from(is_an_end)
    };
    let priorities = views.iter().enumerate().map(priority).collect_vec();
    let times = views.iter().map(|view| view.span.start).collect_vec();
    let seconds = views.last().map_or(0.0, |last| last.span.end - times[0]);
    let places = best_spread(&priorities, &times, count, seconds / count.max(1) as f64);
    let shown = places.into_iter().map(|place| &views[place]);
    shown.sorted_by_key(|view| view.frame).collect()
}

fn of_views(views: &[&View], patches: u32) -> Wanted {
    Wanted {
        frames: Vec::from_iter(views.iter().map(|view| view.frame).sorted().dedup()),
        crops: BTreeMap::new(),
        patches,
        is_detail: false,
    }
}

/// The best lines, or the whole of a view that bears on the question by no one line.
fn close_up(relevant: &[&View], whole: Rect, patches: u32) -> Option<Wanted> {
    if relevant.first()?.focus.is_none() {
        return Some(of_views(&relevant[..1], WHOLE_FRAME_PATCHES));
    }
    let crops = close_ups::crops(relevant, whole, patches);
    Some(Wanted {
        frames: crops.keys().copied().collect(),
        patches: close_ups::needed(patches, crops.len()),
        crops,
        is_detail: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::look::topic::Topic;
    use crate::look::topics::Topics;
    use proptest::prelude::*;

    fn views(count: u64, relevant: u64) -> Vec<View> {
        let (start, end) = (0.0, 1.0);
        let view = |frame| View {
            relevance: f64::from(frame == relevant),
            salience: 0.5,
            focus: Some(crate::ocr::TextLine {
                area: Rect::new(1700..1900, 1040..1053),
                text: "Saved".to_owned(),
                confidence: 1.0,
            }),
            ..View::new(Span { start, end }, frame..=frame, frame)
        };
        (0..count).map(view).collect()
    }

    #[test]
    fn a_screen_gets_its_ends_and_a_close_up_of_what_was_asked() {
        let whole = Rect::of_size(1920, 1080);
        let mut views = views(40, 17);
        views[39].salience = 5.0;
        let wanted = plan(
            Kind::Screen,
            &views,
            whole,
            &Sizes::new(&Topics::default(), 60.0, 2),
            2,
        );
        for frame in [0, 17, 39] {
            assert!(wanted[0].frames.contains(&frame));
        }
        assert_eq!(wanted[1].frames, [17]);
        assert_eq!(wanted[1].crops[&17], Rect::new(1136..1920, 780..1080));
    }

    #[test]
    fn a_question_about_speech_gets_a_glance_and_no_close_up() {
        let sizes = Sizes::new(&Topics::named(&[Topic::Speech]), 60.0, 2);
        let wanted = plan(
            Kind::Screen,
            &views(40, 17),
            Rect::of_size(1920, 1080),
            &sizes,
            2,
        );
        assert_eq!(
            Vec::from_iter(wanted.iter().map(|one| one.patches)),
            [GLANCE_PATCHES]
        );
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn the_view_that_was_asked_for_is_shown_within_the_limit(
            kind in prop::sample::select(vec![Kind::Screen, Kind::Slides, Kind::Footage]),
            count in 1..200_u64,
            relevant in 0..200_u64,
            max_images in 0..6_usize,
        ) {
            let views = views(count, relevant % count);
            let sizes = Sizes::new(&Topics::default(), 60.0, max_images);
            let wanted = plan(kind, &views, Rect::of_size(1920, 1080), &sizes, max_images);
            prop_assert!(wanted.len() <= max_images);
            let is_shown = wanted.iter().any(|one| one.frames.contains(&(relevant % count)));
            prop_assert_eq!(is_shown, max_images > 0);
        }
    }
}

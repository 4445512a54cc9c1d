//! Chooses what the one or two images of a look show, and how many tokens they may cost.
//!
//! The first is an overview, sized to the question. A second is sent only if it adds something: the
//! close-up of the line that matters, or the slides or moments asked for.

use itertools::Itertools;

use super::kind::Kind;
use super::repeats;
use super::sizes::{GLANCE_PATCHES, Sizes};
use super::spread::best_first;
use super::timeline::View;
use crate::frames::annotation::Annotations;
use crate::frames::grid::{self, Grid, GridOptions};
use crate::frames::layout::{PATCH_SIDE, estimated_tokens};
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
/// An overview is drawn again without its repeats if that saves this fraction of it.
const MIN_REPEATS_FRACTION: usize = 4;

/// A close-up draws its line at least this high, and at most enlarged twice.
const LEGIBLE_LINE_PIXELS: f64 = 16.0;
const MAX_CLOSE_UP_SCALE: f64 = 2.0;
/// A close-up is this much wider than high, where the frame allows, as lines are long.
const CLOSE_UP_ASPECT: f64 = 2.0;
/// From this scale on, the overview is legible and needs no close-up.
const LEGIBLE_SCALE: f64 = 0.8;

/// One image of a look.
#[derive(Debug, Clone)]
pub struct Image {
    /// The image, and the frames in it.
    pub grid: Grid,
    /// The part of the frame that a close-up shows, in display pixels.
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
    crop: Option<Rect>,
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
        let crop = wanted.crop;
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
        crop: wanted.crop,
        max_patches: Some(wanted.patches),
        ..GridOptions::default()
    };
    match grid::make(ctx, media, &wanted.frames, &options, &Annotations::new()) {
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
    if kind != Kind::Footage || (count - kept) * MIN_REPEATS_FRACTION < count {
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
    let mut priorities = Vec::from_iter(views.iter().map(View::priority));
    if kind == Kind::Screen {
        // How a recording begins and ends is part of any account of it.
        priorities.first_mut().into_iter().for_each(|p| *p += 0.5);
        priorities.last_mut().into_iter().for_each(|p| *p += 0.5);
    }
    let order = Vec::from_iter(best_first(&priorities).into_iter().map(|at| &views[at]));
    let relevant = Vec::from_iter(order.iter().copied().filter(|view| view.relevance > 0.0));
    let matches = Vec::from_iter(views.iter().filter(|view| view.is_a_match));
    // Matches get cells of their own, so that the even sample keeps all its frames.
    let footage_cells = sizes.footage_cells + matches.len();
    let of_line = (sizes.close_up_patches.zip(relevant.first()))
        .map(|(patches, view)| close_up(view, whole, patches));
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
    let cells = match kind {
        Kind::Screen if whole.height > whole.width => TALL_SCREEN_CELLS,
        Kind::Screen => SCREEN_CELLS,
        Kind::Slides => SLIDE_CELLS,
        Kind::Footage | Kind::Audio => footage_cells,
    };
    // A screen's last image is a close-up or nothing, since the reply lists its other views as
    // text.
    let reserves_detail = detail.is_some() || kind == Kind::Screen && max_images > 1;
    let overviews = max_images - usize::from(reserves_detail);
    let mut shown = order[..order.len().min(cells * overviews)].to_vec();
    shown.sort_by_key(|view| view.frame);
    let per_image = shown.len().div_ceil(shown.len().div_ceil(cells).max(1));
    let overviews = shown.chunks(per_image.max(1));
    let patches = match detail {
        Some(_) => sizes.patches_beside_text,
        None => sizes.patches,
    };
    (overviews.map(|views| of_views(views, patches)))
        .chain(detail)
        .collect()
}

fn of_views(views: &[&View], patches: u32) -> Wanted {
    Wanted {
        frames: Vec::from_iter(views.iter().map(|view| view.frame).sorted().dedup()),
        crop: None,
        patches,
        is_detail: false,
    }
}

/// As much around the view's line as is legible within `patches`, or with no line the whole frame.
fn close_up(view: &View, whole: Rect, patches: u32) -> Wanted {
    let Some(line) = view.focus else {
        return of_views(&[view], WHOLE_FRAME_PATCHES);
    };
    let scale = (LEGIBLE_LINE_PIXELS / line.height as f64).min(MAX_CLOSE_UP_SCALE);
    let area = f64::from(patches * PATCH_SIDE.pow(2)) / scale.powi(2);
    if area >= whole.area() as f64 {
        let scaled = |side: usize| (side as f64 * scale) as u32;
        let needed = estimated_tokens((scaled(whole.width), scaled(whole.height)));
        return of_views(&[view], needed.clamp(GLANCE_PATCHES, patches));
    }
    let width = ((area * CLOSE_UP_ASPECT)
        .sqrt()
        .max(area / whole.height as f64) as usize)
        .max(line.width)
        .min(whole.width);
    let height = (area as usize / width).clamp(line.height.min(whole.height), whole.height);
    // What a line brings up mostly stands after it and below it.
    let around = |start: usize, own: usize, length: usize, all: usize| {
        let start = start
            .saturating_sub(length.saturating_sub(own) / 3)
            .min(all - length);
        start..start + length
    };
    Wanted {
        crop: Some(Rect::new(
            around(line.x, line.width, width, whole.width),
            around(line.y, line.height, height, whole.height),
        )),
        ..of_views(&[view], patches)
    }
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
            focus: Some(Rect::new(1700..1900, 1040..1060)),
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
        assert_eq!(wanted[1].crop, Some(Rect::new(1512..1920, 888..1080)));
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

//! Every view of a range with its text and its picture, as notes need them.

use std::path::PathBuf;

use super::list::{View, in_ranges};
use super::text::{ViewText, texts};
use crate::frames::annotation::Annotations;
use crate::frames::grid::{self, GridOptions};
use crate::media::time::TimeRange;
use crate::ocr::Language;
use crate::system::{Code, Error, Result};
use crate::track::{Driver, optional};

/// A view with all that can be shown of it.
#[derive(Debug, Clone)]
pub struct IllustratedView {
    /// Its best frame, and when it shows.
    pub view: View,
    /// Empty, with a warning, where nothing can read it.
    pub text: ViewText,
    /// A JPEG file of its frame, in the cache.
    pub picture: PathBuf,
}

/// Fails with "out of budget" until all of it is there.
pub(crate) fn illustrated(
    driver: &Driver,
    range: TimeRange,
    language: &Language,
) -> Result<Vec<IllustratedView>> {
    let (ctx, media) = (&driver.ctx, driver.media);
    let range = driver.frames(range.within(media.duration)?)?;
    let views = in_ranges(driver, &[range], None)?.whole(ctx)?.views;
    let read = texts(driver, &views, language);
    let is_excused = |code| code == Code::ProgramMissing;
    let texts = optional(ctx, "the views' text is left out", is_excused, read)?
        .unwrap_or_else(|| vec![ViewText::default(); views.len()]);
    if texts.len() < views.len() {
        return Err(Error::out_of_budget());
    }
    let options = GridOptions {
        per_image: 1,
        ..GridOptions::default()
    };
    let frames = Vec::from_iter(views.iter().map(|view| view.frame));
    let grids = grid::make(ctx, media, &frames, &options, &Annotations::new())?;
    if grids.len() < views.len() {
        return Err(Error::out_of_budget());
    }
    let illustrated = |((view, text), grid): (_, grid::Grid)| IllustratedView {
        view,
        text,
        picture: grid.path,
    };
    Ok((views.into_iter().zip(texts).zip(grids).map(illustrated)).collect())
}

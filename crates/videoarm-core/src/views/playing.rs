//! Finds the part of a slide in which a video or an animation plays, so that it is left out when
//! the slide's pictures are compared.

use super::signature::{Fill, Signature};
use videoarm_geometry::regions::clusters;

/// An area is playing if it changes in this share of the steps. A row of photographs does not.
const MIN_CHANGING_STEPS: f64 = 0.3;
const MIN_STEPS: usize = 3;
/// In a step that counts, this share of the area changes.
const MIN_CHANGED_SHARE: f64 = 0.02;

/// The cells that play in `pictures`, which are of one page and a moment apart.
pub(super) fn cells(pictures: &[Signature]) -> Vec<usize> {
    let Some(last) = pictures.last() else {
        return Vec::new();
    };
    let changes =
        |pair: &[Signature], cell: usize| pair[0].patches[cell].differs_from(pair[1].patches[cell]);
    let is_restless = |&cell: &usize| {
        let count = pictures
            .windows(2)
            .filter(|pair| changes(pair, cell))
            .count();
        // A bullet that comes changes its cells too, and then stays.
        count > 2 * usize::from(last.patches[cell].fill == Fill::Ink)
    };
    let restless = Vec::from_iter((0..last.patches.len()).filter(is_restless));
    let plays = |area: &Vec<usize>| {
        let is_step = |pair: &&[Signature]| {
            area.iter().filter(|&&cell| changes(pair, cell)).count() as f64
                >= MIN_CHANGED_SHARE * area.len() as f64
        };
        let steps = pictures.windows(2).filter(is_step).count();
        steps >= MIN_STEPS && steps as f64 >= MIN_CHANGING_STEPS * pictures.len() as f64
    };
    clusters(&restless, last.size, 1)
        .into_iter()
        .filter(plays)
        .flatten()
        .collect()
}

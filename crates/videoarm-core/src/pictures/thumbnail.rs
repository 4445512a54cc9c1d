//! A frame in a few hundred bytes: enough to tell whether the model need see it.

const CELLS_A_SIDE: usize = 16;
pub(super) const THUMBNAIL_BYTES: usize = CELLS_A_SIDE * CELLS_A_SIDE * 3;
/// Noise and compression move a cell's mean by less. A thing a tenth of a cell in size, on a
/// ground that it stands out from, moves it by more.
const MAX_ALIKE_LEVELS: u8 = 8;

/// The mean colour of each cell of a grid.
#[derive(Debug, Clone, PartialEq)]
pub(super) struct Thumbnail(pub [u8; THUMBNAIL_BYTES]);

impl Thumbnail {
    /// Averages a square RGB picture, `side` pixels a side.
    pub(crate) fn of(picture: &[u8], side: usize) -> Self {
        let cells = Vec::from_iter((0..side).map(|place| place * CELLS_A_SIDE / side));
        let mut sums = [[0_u32; 4]; CELLS_A_SIDE * CELLS_A_SIDE];
        for (line, row) in picture.chunks_exact(3 * side).zip(&cells) {
            for (pixel, column) in line.as_chunks::<3>().0.iter().zip(&cells) {
                let [red, green, blue, count] = &mut sums[row * CELLS_A_SIDE + column];
                *red += u32::from(pixel[0]);
                *green += u32::from(pixel[1]);
                *blue += u32::from(pixel[2]);
                *count += 1;
            }
        }
        let mean = |place: usize| sums[place / 3][place % 3] / sums[place / 3][3].max(1);
        Self(std::array::from_fn(|place| mean(place) as u8))
    }

    /// Whether no cell differs, so that a small thing in a still view is not averaged away.
    pub(crate) fn is_alike(&self, other: &Self) -> bool {
        (self.0.iter().zip(&other.0)).all(|(a, b)| a.abs_diff(*b) <= MAX_ALIKE_LEVELS)
    }

    /// The mean difference, from 0 to 255.
    pub(crate) fn change_from(&self, other: &Self) -> f64 {
        let differences = (self.0.iter().zip(&other.0)).map(|(a, b)| u32::from(a.abs_diff(*b)));
        f64::from(differences.sum::<u32>()) / THUMBNAIL_BYTES as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_is_alike_and_a_small_thing_is_not() {
        let side = 224;
        let plain = vec![100; 3 * side * side];
        let noisy = Vec::from_iter((0..plain.len()).map(|n| 80 + (n * 7919 % 41) as u8));
        let mut spotted = plain.clone();
        // Eight pixels a side, on the corner of four cells.
        (10..18).for_each(|y| spotted[3 * (y * side + 10)..][..3 * 8].fill(255));
        let [plain, noisy, spotted] = [plain, noisy, spotted].map(|one| Thumbnail::of(&one, side));
        assert!(plain.is_alike(&noisy));
        assert!(!plain.is_alike(&spotted));
    }
}

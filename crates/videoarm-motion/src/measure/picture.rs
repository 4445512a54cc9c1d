//! A frame in planar YUV 4:2:0, and square blocks of it.

use videoarm_geometry::{Point, Rect};

use super::measurement::Offset;

#[derive(Clone, Copy)]
pub(super) struct Picture<'a> {
    pub(super) size: Rect,
    pub(super) luma: &'a [u8],
    chroma: &'a [u8],
}

/// The rows of a square of grey levels.
pub(super) type Block<const SIDE: usize> = [[u8; SIDE]; SIDE];

impl<'a> Picture<'a> {
    pub(super) fn new(size: Rect, bytes: &'a [u8]) -> Self {
        let (luma, chroma) = bytes.split_at(size.area());
        Self { size, luma, chroma }
    }

    #[inline]
    pub(super) fn row<const SIDE: usize>(&self, x: usize, y: usize) -> &'a [u8; SIDE] {
        let row = self.luma[y * self.size.width + x..].first_chunk();
        row.expect("a block lies inside its picture")
    }

    #[inline]
    pub(super) fn block<const SIDE: usize>(&self, corner: Point) -> Block<SIDE> {
        std::array::from_fn(|row| *self.row(corner.x, corner.y + row))
    }

    /// Rows `rows` of the luma and of both chroma planes.
    pub(super) fn band(&self, top: usize, height: usize) -> [&'a [u8]; 3] {
        let (width, (u, v)) = (self.size.width, self.chroma.split_at(self.chroma.len() / 2));
        let of_chroma = top / 2 * (width / 2)..(top + height) / 2 * (width / 2);
        let of_luma = top * width..(top + height) * width;
        [&self.luma[of_luma], &u[of_chroma.clone()], &v[of_chroma]]
    }

    /// The sums of U and of V under the 8×8 pixels at `corner`.
    #[inline]
    pub(super) fn colour(&self, corner: Point) -> [u16; 2] {
        let width = self.size.width / 2;
        [0, self.chroma.len() / 2].map(|plane| {
            let first = plane + corner.y / 2 * width + corner.x / 2;
            let rows: [[u8; 4]; 4] = std::array::from_fn(|row| {
                let row = self.chroma[first + row * width..].first_chunk();
                *row.expect("a block lies inside its picture")
            });
            sum(rows.as_flattened())
        })
    }

    /// The corner of a block of this side after a move by `offset`, if it is still in the picture.
    #[inline]
    pub(super) fn moved(&self, corner: Point, offset: Offset, side: usize) -> Option<Point> {
        let x = corner.x.checked_add_signed(offset.dx as isize)?;
        let y = corner.y.checked_add_signed(offset.dy as isize)?;
        (x + side <= self.size.width && y + side <= self.size.height).then_some(Point { x, y })
    }
}

#[inline]
pub(super) fn sum(levels: &[u8]) -> u16 {
    levels.iter().map(|&level| u32::from(level)).sum::<u32>() as u16
}

/// The sum of absolute differences.
#[inline]
pub(super) fn distance(a: &[u8], b: &[u8]) -> u32 {
    let difference = |(&a, &b): (&u8, &u8)| (i32::from(a) - i32::from(b)).unsigned_abs();
    a.iter().zip(b).map(difference).sum()
}

/// The brightest level less the darkest.
#[inline]
pub(super) fn range(levels: &[u8]) -> u8 {
    levels.iter().fold(0, |most, &one| one.max(most))
        - levels.iter().fold(255, |least, &one| one.min(least))
}

/// The sums of a block's gradients across and down.
pub(super) fn gradients<const SIDE: usize>(block: &Block<SIDE>) -> [u32; 2] {
    let across = block.iter().map(|row| distance(&row[1..], row)).sum();
    let levels = block.as_flattened();
    [across, distance(&levels[SIDE..], levels)]
}

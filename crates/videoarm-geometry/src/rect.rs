//! A rectangle of pixels or cells.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// One pixel.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Point {
    /// The column, from 0 at the left.
    pub x: usize,
    /// The row, from 0 at the top.
    pub y: usize,
}

/// A rectangle of pixels, or of cells in a grid. It may be empty.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    /// The leftmost column.
    pub x: usize,
    /// The top row.
    pub y: usize,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl Rect {
    /// The rectangle that covers these columns and rows.
    pub fn new(columns: Range<usize>, rows: Range<usize>) -> Self {
        Self {
            x: columns.start,
            y: rows.start,
            width: columns.len(),
            height: rows.len(),
        }
    }

    /// A rectangle with its top left corner at the origin.
    pub fn of_size(width: usize, height: usize) -> Self {
        Self::new(0..width, 0..height)
    }

    /// The rectangle that holds only this pixel.
    pub fn at(Point { x, y }: Point) -> Self {
        Self::new(x..x + 1, y..y + 1)
    }

    /// The middle pixel, or the one just below and right of the middle.
    pub fn centre(self) -> Point {
        Point {
            x: self.x + self.width / 2,
            y: self.y + self.height / 2,
        }
    }

    /// The width and the height, in the type that images use.
    pub fn size(self) -> (u32, u32) {
        (self.width as u32, self.height as u32)
    }

    /// The first column past the rectangle.
    pub fn right(self) -> usize {
        self.x + self.width
    }

    /// The first row below the rectangle.
    pub fn bottom(self) -> usize {
        self.y + self.height
    }

    /// Its columns, from left to right.
    pub fn columns(self) -> Range<usize> {
        self.x..self.right()
    }

    /// Its rows, from top to bottom.
    pub fn rows(self) -> Range<usize> {
        self.y..self.bottom()
    }

    /// How many pixels it covers.
    pub fn area(self) -> usize {
        self.width * self.height
    }

    /// The smallest rectangle that holds both.
    pub fn union(self, other: Self) -> Self {
        Self::new(
            self.x.min(other.x)..self.right().max(other.right()),
            self.y.min(other.y)..self.bottom().max(other.bottom()),
        )
    }

    /// The part that both cover, which is empty if they are apart.
    pub fn intersection(self, other: Self) -> Self {
        Self::new(
            self.x.max(other.x)..self.right().min(other.right()),
            self.y.max(other.y)..self.bottom().min(other.bottom()),
        )
    }

    /// Whether they share a pixel.
    pub fn overlaps(self, other: Self) -> bool {
        self.intersection(other).area() > 0
    }

    /// Whether all of `other` lies in it.
    pub fn contains(self, other: Self) -> bool {
        self.union(other) == self
    }

    /// The share of the larger one that both cover, from 0 to 1.
    pub fn likeness(self, other: Self) -> f64 {
        self.intersection(other).area() as f64 / self.area().max(other.area()).max(1) as f64
    }

    /// Adds a margin on every side, but stops at column and row 0.
    pub fn grown(self, across: usize, down: usize) -> Self {
        Self::new(
            self.x.saturating_sub(across)..self.right() + across,
            self.y.saturating_sub(down)..self.bottom() + down,
        )
    }

    /// The same part of a picture that is resized from `from` to `to`, rounded outward.
    pub fn rescaled(self, from: Self, to: Self) -> Self {
        Self::new(
            self.x * to.width / from.width..(self.right() * to.width).div_ceil(from.width),
            self.y * to.height / from.height..(self.bottom() * to.height).div_ceil(from.height),
        )
    }
}

/// Prints `X,Y,W,H`, which reads back as a crop.
impl fmt::Display for Rect {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{},{},{},{}", self.x, self.y, self.width, self.height)
    }
}

//! How a stored picture is turned and mirrored for display.

use serde::{Deserialize, Serialize};

/// How a stored picture is shown: the axes are swapped first, and then flipped. That gives all
/// eight orientations.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Orientation {
    /// Whether rows become columns.
    pub(crate) swaps_axes: bool,
    /// Whether it is then flipped left to right.
    pub(crate) flips_x: bool,
    /// Whether it is then flipped top to bottom.
    pub(crate) flips_y: bool,
}

impl Orientation {
    /// From a display matrix that shows the stored point (x, y) at (a·x + c·y, b·x + d·y).
    /// An odd angle goes to the nearest quarter turn.
    pub(crate) fn from_matrix([a, b, c, d]: [i64; 4]) -> Self {
        let swaps_axes = b.abs() > a.abs();
        let (x_factor, y_factor) = if swaps_axes { (c, b) } else { (a, d) };
        Self {
            swaps_axes,
            flips_x: x_factor < 0,
            flips_y: y_factor < 0,
        }
    }

    /// Whether no rotation alone gives this orientation.
    pub fn is_mirrored(self) -> bool {
        self.swaps_axes ^ self.flips_x ^ self.flips_y
    }

    /// The rotation in degrees clockwise. A mirrored picture is flipped left to right after it.
    pub fn rotation(self) -> u32 {
        match (self.swaps_axes, self.flips_y) {
            (false, false) => 0,
            (true, false) => 90,
            (false, true) => 180,
            (true, true) => 270,
        }
    }

    /// Turns a stored width and height into displayed ones, or back.
    pub(crate) fn turn<T>(self, (width, height): (T, T)) -> (T, T) {
        if self.swaps_axes {
            (height, width)
        } else {
            (width, height)
        }
    }
}

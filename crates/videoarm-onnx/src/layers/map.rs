//! Feature maps with their channels last, the windows that slide over them, and their memory.

use std::ops::Range;

/// A picture with any number of channels.
#[derive(Default)]
pub(super) struct Map {
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) channels: usize,
    /// It may be longer than the map, so that it is never cleared or grown twice.
    buffer: Vec<f32>,
}

impl Map {
    pub(super) fn shape(&self) -> [usize; 3] {
        [self.height, self.width, self.channels]
    }

    pub(super) fn values(&self) -> &[f32] {
        &self.buffer[..self.height * self.width * self.channels]
    }

    pub(super) fn values_mut(&mut self) -> &mut [f32] {
        &mut self.buffer[..self.height * self.width * self.channels]
    }

    /// The values of some neighbouring pixels in one row.
    #[inline(always)]
    pub(super) fn pixels(&self, row: usize, columns: Range<usize>) -> &[f32] {
        let first = (row * self.width + columns.start) * self.channels;
        &self.buffer[first..first + columns.len() * self.channels]
    }

    /// Each pixel's row, column and values.
    #[inline(always)]
    pub(super) fn pixels_mut(&mut self) -> impl Iterator<Item = (usize, usize, &mut [f32])> {
        let [_, width, channels] = self.shape();
        let (mut row, mut column) = (0, 0);
        self.values_mut()
            .chunks_exact_mut(channels)
            .map(move |pixel| {
                let place = (row, column, pixel);
                column += 1;
                if column == width {
                    (row, column) = (row + 1, 0);
                }
                place
            })
    }

    pub(super) fn with_channels_first(&self) -> ([usize; 4], Vec<f32>) {
        let mut planes = Vec::with_capacity(self.values().len());
        for channel in 0..self.channels {
            planes.extend(self.values()[channel..].iter().step_by(self.channels));
        }
        ([1, self.channels, self.height, self.width], planes)
    }
}

/// The buffers of maps that are no longer needed.
#[derive(Default)]
pub(super) struct Pool(Vec<Vec<f32>>);

impl Pool {
    /// A map that holds whatever its buffer last held.
    pub(super) fn take(&mut self, height: usize, width: usize, channels: usize) -> Map {
        let length = height * width * channels;
        self.0.sort_unstable_by_key(Vec::len);
        let fitting = self.0.partition_point(|buffer| buffer.len() < length);
        let buffer = match fitting < self.0.len() {
            true => self.0.remove(fitting),
            false => {
                // The largest makes way, so that the pool does not grow with each new size.
                self.0.pop();
                vec![0.0; length]
            }
        };
        Map {
            height,
            width,
            channels,
            buffer,
        }
    }

    pub(super) fn give(&mut self, map: Map) {
        self.0
            .extend(Some(map.buffer).filter(|one| !one.is_empty()));
    }
}

/// How a window moves along rows or along columns.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Axis {
    pub(super) size: usize,
    pub(super) stride: usize,
    /// The padding at either end. Each is less than `size`.
    pub(super) before: usize,
    pub(super) after: usize,
}

impl Axis {
    const POINT: Self = Self {
        size: 1,
        stride: 1,
        before: 0,
        after: 0,
    };

    /// How many places the window has on an input this long.
    pub(super) fn places(self, length: usize) -> usize {
        (length + self.before + self.after + self.stride).saturating_sub(self.size) / self.stride
    }

    /// The part of the input under the window at `place`, and how many of its taps lie before that.
    #[inline(always)]
    pub(super) fn at(self, place: usize, length: usize) -> (Range<usize>, usize) {
        let start = place * self.stride;
        let end = length.min(start + self.size - self.before);
        let skipped = self.before.saturating_sub(start);
        (start + skipped - self.before..end, skipped)
    }
}

/// The window of a convolution or a pooling.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Window {
    pub(super) down: Axis,
    pub(super) across: Axis,
}

impl Window {
    pub(super) const POINT: Self = Self {
        down: Axis::POINT,
        across: Axis::POINT,
    };

    pub(super) fn taps(self) -> usize {
        self.down.size * self.across.size
    }

    /// A map with a pixel for each place of the window on `input`.
    pub(super) fn output(self, input: &Map, channels: usize, pool: &mut Pool) -> Map {
        let (height, width) = (
            self.down.places(input.height),
            self.across.places(input.width),
        );
        pool.take(height, width, channels)
    }
}

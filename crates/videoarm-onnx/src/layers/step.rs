//! One operation on feature maps.

use anyhow::{Result, ensure};

use super::dense::{self, Dense};
use super::map::{Axis, Map, Pool, Window};
use super::spatial;

pub(super) struct Step {
    pub(super) operation: Operation,
    /// The numbers of the maps that it reads.
    pub(super) inputs: Vec<usize>,
}

pub(super) enum Operation {
    /// A convolution, and the pointwise ones that follow it.
    Convolve(Window, Vec<Dense>),
    /// The weights, with a row for each tap, and the bias.
    Depthwise(Window, Vec<f32>, Vec<f32>),
    MaxPool(Window),
    /// With no window, of the whole map.
    AveragePool(Option<Window>),
    Add,
    Multiply,
    Concatenate,
    /// Repeats each pixel this many times each way.
    Upsample(usize),
    /// Spreads each pixel's channels over a square of this side.
    Unfold(usize),
}

impl Step {
    pub(super) fn run(&self, maps: &[Map], pool: &mut Pool) -> Result<Map> {
        let inputs = Vec::from_iter(self.inputs.iter().map(|&input| &maps[input]));
        ensure!(
            inputs.iter().all(|input| !input.values().is_empty()),
            "the picture is too small for the graph"
        );
        let size = |map: &Map| (map.height, map.width);
        let input = inputs[0];
        Ok(match self.operation {
            Operation::Convolve(window, ref layers) => dense::convolve(input, window, layers, pool),
            Operation::Depthwise(window, ref weights, ref bias) => {
                spatial::depthwise(input, window, (weights, bias), pool)
            }
            Operation::MaxPool(window) => {
                spatial::pooled(input, window, (f32::MIN, f32::max), pool)
            }
            Operation::AveragePool(window) => {
                let window = window.unwrap_or(whole(input));
                let share = (window.taps() as f32).recip();
                spatial::pooled(input, window, (0.0, |sum, one| sum + one * share), pool)
            }
            Operation::Add | Operation::Multiply => {
                let (large, small) = match size(input) == (1, 1) {
                    true => (inputs[1], input),
                    false => (input, inputs[1]),
                };
                ensure!([size(large), (1, 1)].contains(&size(small)), MISFIT);
                match self.operation {
                    Operation::Add => spatial::combined(large, small, |a, b| a + b, pool),
                    _ => spatial::combined(large, small, |a, b| a * b, pool),
                }
            }
            Operation::Concatenate => {
                ensure!(inputs.iter().all(|one| size(one) == size(input)), MISFIT);
                spatial::stacked(&inputs, pool)
            }
            Operation::Upsample(factor) => spatial::enlarged(input, factor, false, pool),
            Operation::Unfold(factor) => spatial::enlarged(input, factor, true, pool),
        })
    }
}

const MISFIT: &str = "the picture's size does not suit the graph";

fn whole(map: &Map) -> Window {
    let axis = |size| Axis {
        size,
        stride: 1,
        before: 0,
        after: 0,
    };
    Window {
        down: axis(map.height),
        across: axis(map.width),
    }
}

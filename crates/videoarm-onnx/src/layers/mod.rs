//! The convolutional part of a graph, on kernels of our own.
//!
//! rten keeps channels first and runs each node by itself, so on the thin layers of a mobile
//! network it mostly moves memory. Here channels come last, which makes a pointwise convolution a
//! plain matrix product, and a block of pixels goes through several while it is in the cache.
//!
//! ```text
//! nodes → compile → steps, each a `spatial` operation or `dense` layers (`floats`, `shorts` or `bytes`)
//! ```

#[cfg(target_arch = "x86_64")]
mod bytes;
mod classifier;
mod compile;
mod dense;
mod floats;
mod map;
mod nodes;
#[cfg(target_arch = "x86_64")]
mod shorts;
mod spatial;
mod step;

use std::sync::Mutex;

use anyhow::Result;
use rten_onnx::onnx::GraphProto;

pub(crate) use classifier::Classifier;
pub use dense::Precision;
use map::{Map, Pool};
pub(crate) use nodes::simplify;
use step::Step;

/// Red, green and blue.
const INPUT_CHANNELS: usize = 3;

/// Map 0 is the picture, and step N makes map N + 1.
pub(crate) struct Layers {
    steps: Vec<Step>,
    /// The maps that the rest of the graph, or its caller, needs.
    outputs: Vec<(String, usize)>,
    /// One for each run at a time. Fresh memory costs more than the small layers do.
    pools: Mutex<Vec<Pool>>,
}

impl Layers {
    /// Takes the nodes that it can run out of `graph`.
    pub(crate) fn take_from(graph: &mut GraphProto, precision: Precision) -> Result<Self> {
        let (steps, outputs) = compile::take_steps(graph, INPUT_CHANNELS, precision)?;
        Ok(Self {
            steps,
            outputs,
            pools: Mutex::default(),
        })
    }

    pub(crate) fn output_names(&self) -> impl Iterator<Item = &String> {
        self.outputs.iter().map(|(name, _)| name)
    }

    /// Each output's shape and values, with channels first as ONNX has them.
    pub(crate) fn run(&self, width: usize, grey: &[f32]) -> Result<Vec<([usize; 4], Vec<f32>)>> {
        let pools = || self.pools.lock().unwrap_or_else(|held| held.into_inner());
        let mut pool = pools().pop().unwrap_or_default();
        let mut picture = pool.take(grey.len() / width, width, INPUT_CHANNELS);
        for (pixel, &level) in picture.values_mut().as_chunks_mut().0.iter_mut().zip(grey) {
            *pixel = [level; INPUT_CHANNELS];
        }
        let mut maps = vec![picture];
        for (place, step) in self.steps.iter().enumerate() {
            maps.push(step.run(&maps, &mut pool)?);
            for &input in &step.inputs {
                let later = &self.steps[place + 1..];
                let is_needed = later.iter().any(|step| step.inputs.contains(&input))
                    || self.outputs.iter().any(|&(_, map)| map == input);
                if !is_needed {
                    pool.give(std::mem::take(&mut maps[input]));
                }
            }
        }
        let outputs = self.outputs.iter().map(|&(_, map)| &maps[map]);
        let outputs = outputs.map(Map::with_channels_first).collect();
        maps.into_iter().for_each(|map| pool.give(map));
        pools().push(pool);
        Ok(outputs)
    }
}

//! Runs any graph, on rten.

use std::path::Path;

use anyhow::{Context, Result};
use rten::{Model, RunOptions, ValueView};

use crate::threads::POOL;

/// One input of a graph: its shape, and its values with the last dimension varying fastest.
#[derive(Debug, Clone, Copy)]
pub enum Input<'a> {
    /// Such as pixels or samples.
    Floats(&'a [usize], &'a [f32]),
    /// Such as token ids. They also serve where the graph declares 64 bits.
    Integers(&'a [usize], &'a [i32]),
}

/// A loaded graph. Several threads may run it at once.
pub struct Graph(pub(crate) Model);

impl Graph {
    /// Reads an `.onnx` file, and any weights that it keeps beside itself.
    pub fn load(path: &Path) -> Result<Self> {
        let model = Model::load_file(path);
        (model.map(Self))
            .with_context(|| format!("cannot load {} as an ONNX graph", path.display()))
    }

    /// Like [`Self::run`], for a graph with one input, whatever its name.
    pub fn run_on<const RANK: usize>(&self, input: Input) -> Result<([usize; RANK], Vec<f32>)> {
        let first = self.0.input_ids().first();
        let name = first.and_then(|&id| self.0.node_info(id)?.name());
        self.run(&[(name.context("the graph has no input")?, input)])
    }

    /// Gives the shape and the values of the first output, which must have `RANK` dimensions.
    pub fn run<const RANK: usize>(
        &self,
        inputs: &[(&str, Input)],
    ) -> Result<([usize; RANK], Vec<f32>)> {
        let mut values = Vec::new();
        for &(name, input) in inputs {
            let misfit = || format!("the values of {name} do not fill its shape");
            let value = match input {
                Input::Floats(shape, data) => {
                    ValueView::from_shape(shape, data).with_context(misfit)
                }
                Input::Integers(shape, data) => {
                    ValueView::from_shape(shape, data).with_context(misfit)
                }
            };
            values.push((self.0.node_id(name)?, value?.into()));
        }
        let first = self.0.output_ids().first();
        let first = *first.context("the graph has no output")?;
        let options = RunOptions::default().with_thread_pool(Some(POOL.clone()));
        let [output] = self.0.run_n(values, [first], Some(options))?;
        Ok(output.into_shape_vec::<f32, RANK>()?)
    }
}

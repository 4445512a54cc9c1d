//! Runs a graph that takes one picture: its convolutions on our own kernels, and the rest on rten.

use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use rten_onnx::onnx::{ModelProto, ValueInfoProto};

use crate::graph::{Graph, Input};
use crate::layers::{Classifier, Layers, Precision, simplify};

/// A loaded graph whose one input is a colour picture. Several threads may run it at once.
pub struct PictureGraph {
    layers: Layers,
    /// What is left of the graph once the layers are taken out, if anything.
    rest: Option<Graph>,
    classifier: Option<Classifier>,
    metadata: Vec<(String, String)>,
}

impl PictureGraph {
    /// Reads an `.onnx` file that holds its own weights.
    pub fn load(path: &Path, precision: Precision) -> Result<Self> {
        Self::read(path, precision)
            .with_context(|| format!("cannot load {} as an ONNX graph", path.display()))
    }

    fn read(path: &Path, precision: Precision) -> Result<Self> {
        let mut model = ModelProto::parse_file(File::open(path)?)?;
        let entries = std::mem::take(&mut model.metadata_props).into_iter();
        let metadata = entries.filter_map(|one| one.key.zip(one.value)).collect();
        let graph = model.graph.as_mut().context("it holds no graph")?;
        simplify(graph);
        let classifier = Classifier::take_from(graph, precision);
        let layers = Layers::take_from(graph, precision)?;
        let input = |name: &String| ValueInfoProto {
            name: Some(name.clone()),
            r#type: None,
        };
        graph.input = layers.output_names().map(input).collect();
        graph.value_info.clear();
        let rest = match graph.node.is_empty() {
            true => None,
            false => {
                let mut options = rten::ModelOptions::with_all_ops();
                Some(Graph(
                    options.prepack_weights(true).load(model.write_buf()?)?,
                ))
            }
        };
        Ok(Self {
            layers,
            rest,
            classifier,
            metadata,
        })
    }

    /// A text that the graph's makers stored in it.
    pub fn metadata(&self, key: &str) -> Option<&str> {
        let entry = self.metadata.iter().find(|(name, _)| name == key);
        entry.map(|(_, value)| value.as_str())
    }

    /// Runs it on a grey picture, given row by row. Gives the shape and the values of the first
    /// output, which must have `RANK` dimensions.
    pub fn run<const RANK: usize>(
        &self,
        width: usize,
        grey: &[f32],
    ) -> Result<([usize; RANK], Vec<f32>)> {
        let (mut shape, values) = self.features::<RANK>(width, grey)?;
        let (Some(classifier), Some(last)) = (&self.classifier, shape.last_mut()) else {
            return Ok((shape, values));
        };
        *last = classifier.classes;
        Ok((shape, classifier.run(&values)))
    }

    fn features<const RANK: usize>(
        &self,
        width: usize,
        grey: &[f32],
    ) -> Result<([usize; RANK], Vec<f32>)> {
        let mut outputs = self.layers.run(width, grey)?;
        let Some(rest) = &self.rest else {
            let (shape, values) = outputs.pop().context("the graph has no output")?;
            let misfit = |_| anyhow!("the graph's output has 4 dimensions, not {RANK}");
            return Ok((shape[..].try_into().map_err(misfit)?, values));
        };
        let inputs = (self.layers.output_names().zip(&outputs))
            .map(|(name, (shape, values))| (name.as_str(), Input::Floats(shape, values)));
        rest.run(&Vec::from_iter(inputs))
    }
}

//! The end of a graph that classifies: a matrix product, a bias and a softmax. With thousands of
//! classes it is a quarter of all the work in floats.

use rten_onnx::onnx::{GraphProto, ValueInfoProto};
use rten_simd::SimdOp;
use rten_vecmath::Softmax;

use super::dense::{Dense, Precision};
use super::nodes::{Nodes, integer, kind};

/// Inputs are padded with zeros to whole vectors.
const INPUT_STEP: usize = 16;

pub(crate) struct Classifier {
    layer: Dense,
    inputs: usize,
    pub(crate) classes: usize,
}

impl Classifier {
    /// Takes the last three nodes out of `graph` if they are one, which then gives its input.
    pub(crate) fn take_from(graph: &mut GraphProto, precision: Precision) -> Option<Self> {
        let nodes = Nodes::new(graph);
        let [.., product, sum, softmax] = &graph.node[..] else {
            return None;
        };
        let ([input, weights], [_, bias]) = (&product.input[..], &sum.input[..]) else {
            return None;
        };
        let ((shape, weights), (_, bias)) = (nodes.constant(weights)?, nodes.constant(bias)?);
        let (inputs, classes) = (*shape.first()?, bias.len());
        let is_chain = [product, sum, softmax].map(kind) == ["MatMul", "Add", "Softmax"]
            && product.output[..] == sum.input[..1]
            && sum.output == softmax.input
            && graph.output.first()?.name.as_ref() == softmax.output.first()
            && matches!(integer(softmax, "axis"), Some(-1 | 2));
        (is_chain && shape == [inputs, classes]).then_some(())?;

        let padded = inputs.next_multiple_of(INPUT_STEP);
        let mut rows = vec![0.0; classes * padded];
        for (class, row) in rows.chunks_exact_mut(padded).enumerate() {
            let column = weights[class..].iter().step_by(classes);
            (row.iter_mut().zip(column)).for_each(|(to, &weight)| *to = weight);
        }
        graph.output = vec![ValueInfoProto {
            name: Some(input.clone()),
            r#type: None,
        }];
        graph.node.truncate(graph.node.len() - 3);
        Some(Self {
            layer: Dense::new(&rows, &bias, None, precision),
            inputs,
            classes,
        })
    }

    /// From a row of features for each item to a row of probabilities.
    pub(crate) fn run(&self, features: &[f32]) -> Vec<f32> {
        let mut padded = Vec::new();
        for row in features.chunks_exact(self.inputs) {
            padded.extend(row);
            padded.resize(padded.len().next_multiple_of(INPUT_STEP), 0.0);
        }
        let mut scores = self.layer.of_rows(features.len() / self.inputs, &padded);
        for row in scores.chunks_exact_mut(self.classes) {
            Softmax::new_mut(row).dispatch();
        }
        scores
    }
}

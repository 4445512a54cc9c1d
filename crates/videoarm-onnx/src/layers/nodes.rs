//! Looks things up in an ONNX graph: constants, attributes, and the node that comes next.

use std::collections::HashMap;

use rten_onnx::onnx::{AttributeProto, DataType, GraphProto, NodeProto, TensorProto};

use super::map::{Axis, Window};

/// Renames values so that no `Identity` node stands between two others, and makes each `Constant`
/// node an initializer. Exporters differ in both.
pub(crate) fn simplify(graph: &mut GraphProto) {
    let mut aliases: HashMap<String, String> = HashMap::new();
    graph.node.retain_mut(|node| {
        for input in &mut node.input {
            *input = aliases.get(input).unwrap_or(input).clone();
        }
        let value = attribute(node, "value").and_then(|value| value.t.as_ref());
        match (kind(node), &node.input[..], &node.output[..], value) {
            ("Identity", [input], [output], _) => {
                aliases.insert(output.clone(), input.clone());
            }
            ("Constant", _, [output], Some(value)) => graph.initializer.push(TensorProto {
                name: Some(output.clone()),
                ..value.clone()
            }),
            _ => return true,
        }
        false
    });
    for name in graph.output.iter_mut().filter_map(|one| one.name.as_mut()) {
        *name = aliases.get(name).unwrap_or(name).clone();
    }
}

pub(super) fn kind(node: &NodeProto) -> &str {
    node.op_type.as_deref().unwrap_or_default()
}

pub(super) fn attribute<'a>(node: &'a NodeProto, name: &str) -> Option<&'a AttributeProto> {
    (node.attribute.iter()).find(|one| one.name.as_deref() == Some(name))
}

pub(super) fn integer(node: &NodeProto, name: &str) -> Option<i64> {
    attribute(node, name)?.i
}

pub(super) fn text<'a>(node: &'a NodeProto, name: &str) -> Option<&'a str> {
    attribute(node, name)?.s.as_deref()
}

/// A list of `COUNT` sizes, each `default` if the node has none.
fn sizes<const COUNT: usize>(
    node: &NodeProto,
    name: &str,
    default: usize,
) -> Option<[usize; COUNT]> {
    let Some(given) = attribute(node, name) else {
        return Some([default; COUNT]);
    };
    let sizes = given.ints.iter().map(|&size| usize::try_from(size).ok());
    sizes.collect::<Option<Vec<_>>>()?.try_into().ok()
}

/// The window of a convolution or pooling, if it is of a kind that the kernels have.
pub(super) fn window(node: &NodeProto) -> Option<Window> {
    let (size, stride) = (
        sizes::<2>(node, "kernel_shape", 0)?,
        sizes::<2>(node, "strides", 1)?,
    );
    let pads = match text(node, "auto_pad").unwrap_or("NOTSET") {
        "NOTSET" => sizes::<4>(node, "pads", 0)?,
        "SAME_UPPER" if stride == [1, 1] => {
            let [down, across] = size.map(|size| size.saturating_sub(1));
            [down / 2, across / 2, down.div_ceil(2), across.div_ceil(2)]
        }
        _ => return None,
    };
    let [down, across] = [0, 1].map(|axis| Axis {
        size: size[axis],
        stride: stride[axis],
        before: pads[axis],
        after: pads[axis + 2],
    });
    let is_usual = |axis: Axis| axis.stride > 0 && axis.before.max(axis.after) < axis.size;
    (is_usual(down)
        && is_usual(across)
        && sizes(node, "dilations", 1)? == [1, 1]
        && sizes(node, "output_padding", 0)? == [0, 0]
        && integer(node, "ceil_mode").unwrap_or(0) == 0)
        .then_some(Window { down, across })
}

/// A graph with its constants and the readers of each value at hand.
pub(super) struct Nodes<'a> {
    pub(super) graph: &'a GraphProto,
    constants: HashMap<&'a str, &'a TensorProto>,
    readers: HashMap<&'a str, Vec<usize>>,
}

impl<'a> Nodes<'a> {
    pub(super) fn new(graph: &'a GraphProto) -> Self {
        let mut readers: HashMap<&str, Vec<usize>> = HashMap::new();
        for (place, node) in graph.node.iter().enumerate() {
            (node.input.iter()).for_each(|name| readers.entry(name).or_default().push(place));
        }
        let named = |tensor: &'a TensorProto| Some((tensor.name.as_deref()?, tensor));
        Self {
            graph,
            constants: graph.initializer.iter().filter_map(named).collect(),
            readers,
        }
    }

    /// The shape and values of a constant of floats.
    pub(super) fn constant(&self, name: &str) -> Option<(Vec<usize>, Vec<f32>)> {
        let tensor = (self.constants.get(name)).filter(|t| t.data_type == Some(DataType::FLOAT))?;
        let values = match &tensor.raw_data {
            Some(bytes) => Vec::from_iter(
                (bytes.borrow().as_chunks().0.iter()).map(|&b| f32::from_le_bytes(b)),
            ),
            None => tensor.float_data.clone(),
        };
        let shape = Vec::from_iter(tensor.dims.iter().map(|&size| size as usize));
        let count = (shape.iter()).try_fold(1_usize, |count, &size| count.checked_mul(size));
        (count == Some(values.len()) && !values.is_empty()).then_some((shape, values))
    }

    /// The places of the nodes that read a value. A value that the graph gives out counts as having
    /// none, so that nothing is fused into it.
    pub(super) fn readers(&self, name: &str) -> &[usize] {
        let is_output = (self.graph.output.iter()).any(|one| one.name.as_deref() == Some(name));
        let readers = self.readers.get(name).filter(|_| !is_output);
        readers.map_or(&[], Vec::as_slice)
    }

    /// The only node that reads a value, and its place.
    pub(super) fn sole_reader(&self, name: &str) -> Option<(usize, &'a NodeProto)> {
        match *self.readers(name) {
            [place] => Some((place, &self.graph.node[place])),
            _ => None,
        }
    }
}

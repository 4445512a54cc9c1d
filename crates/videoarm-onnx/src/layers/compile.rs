//! Turns nodes into steps. A node that fits no step, and all that depends on it, stays in the graph.

use std::collections::{HashMap, HashSet};
use std::f32::consts::SQRT_2;

use anyhow::{Context, Result};
use rten_onnx::onnx::{GraphProto, NodeProto};

use super::dense::{Activation, Dense, Precision};
use super::map::Window;
use super::nodes::{self, Nodes, attribute, integer, kind, text};
use super::spatial::DEPTHWISE_CHANNELS;
use super::step::{Operation, Step};

/// The names of values, each with the number of its map.
type Outputs = Vec<(String, usize)>;

/// Gives the steps, and the values of theirs that what is left of `graph` needs.
pub(super) fn take_steps(
    graph: &mut GraphProto,
    input_channels: usize,
    precision: Precision,
) -> Result<(Vec<Step>, Outputs)> {
    let input = graph.input.first().and_then(|input| input.name.clone());
    let mut compiler = Compiler {
        nodes: Nodes::new(graph),
        precision,
        steps: Vec::new(),
        maps: HashMap::from([(
            input.context("the graph has no input")?,
            (0, input_channels),
        )]),
        taken: HashSet::new(),
    };
    for (place, node) in graph.node.iter().enumerate() {
        if !compiler.taken.contains(&place) && compiler.add(node).is_some() {
            compiler.taken.insert(place);
        }
    }
    let (steps, maps, taken) = (compiler.steps, compiler.maps, compiler.taken);
    let mut places = 0..;
    (graph.node).retain(|_| places.next().is_some_and(|place| !taken.contains(&place)));
    let mut needed = HashSet::<&String>::from_iter(graph.node.iter().flat_map(|node| &node.input));
    needed.extend(graph.output.first().and_then(|one| one.name.as_ref()));
    (graph.initializer).retain(|one| one.name.as_ref().is_some_and(|name| needed.contains(name)));
    let outputs = maps.into_iter().filter(|(name, _)| needed.contains(name));
    Ok((steps, outputs.map(|(name, (map, _))| (name, map)).collect()))
}

struct Compiler<'a> {
    nodes: Nodes<'a>,
    precision: Precision,
    steps: Vec<Step>,
    /// The map that holds each value, and its channels.
    maps: HashMap<String, (usize, usize)>,
    /// The places of the nodes that have become steps.
    taken: HashSet<usize>,
}

impl<'a> Compiler<'a> {
    fn add(&mut self, node: &'a NodeProto) -> Option<()> {
        let (&(input, channels), output) =
            (self.maps.get(node.input.first()?)?, node.output.first()?);
        let all_inputs = || {
            let maps = node.input.iter().map(|name| self.maps.get(name).copied());
            maps.collect::<Option<(Vec<_>, Vec<_>)>>()
        };
        let operation = match kind(node) {
            "Conv" | "ConvTranspose" => return self.add_convolution(node, input, channels),
            "Add" | "Mul" => {
                let (inputs, _) = all_inputs().filter(|(_, all)| *all == [channels; 2])?;
                let is_sum = kind(node) == "Add";
                let operation = if is_sum {
                    Operation::Add
                } else {
                    Operation::Multiply
                };
                return self.push(operation, inputs, output, channels);
            }
            "Concat" if integer(node, "axis") == Some(1) => {
                let (inputs, channels) = all_inputs()?;
                return self.push(
                    Operation::Concatenate,
                    inputs,
                    output,
                    channels.iter().sum(),
                );
            }
            "MaxPool" => Operation::MaxPool(nodes::window(node)?),
            "AveragePool" => Operation::AveragePool(Some(nodes::window(node).filter(is_unpadded)?)),
            "GlobalAveragePool" => Operation::AveragePool(None),
            "ReduceMean"
                if attribute(node, "axes")?.ints == [2, 3]
                    && integer(node, "keepdims") != Some(0) =>
            {
                Operation::AveragePool(None)
            }
            "Resize" => Operation::Upsample(self.whole_factor(node)?),
            _ => return None,
        };
        self.push(operation, vec![input], output, channels)
    }

    fn push(
        &mut self,
        operation: Operation,
        inputs: Vec<usize>,
        name: &str,
        channels: usize,
    ) -> Option<()> {
        self.steps.push(Step { operation, inputs });
        (self.maps).insert(name.to_owned(), (self.steps.len(), channels));
        Some(())
    }

    /// The factor of a `Resize` that only repeats pixels.
    fn whole_factor(&self, node: &NodeProto) -> Option<usize> {
        let (_, scales) = self.nodes.constant(node.input.get(2)?)?;
        let factor = scales.last()?.round().max(1.0);
        let modes = ["mode", "coordinate_transformation_mode", "nearest_mode"];
        (modes.map(|name| text(node, name)) == ["nearest", "asymmetric", "floor"].map(Some)
            && scales == [1.0, 1.0, factor, factor])
        .then_some(factor as usize)
    }

    fn add_convolution(
        &mut self,
        node: &'a NodeProto,
        input: usize,
        channels: usize,
    ) -> Option<()> {
        let (window, (shape, weights)) = (
            nodes::window(node)?,
            self.nodes.constant(node.input.get(1)?)?,
        );
        let (taps, groups) = (window.taps(), integer(node, "group").unwrap_or(1) as usize);
        let [first, second, down, across] = shape[..] else {
            return None;
        };
        if (down, across) != (window.down.size, window.across.size) {
            return None;
        }
        let weight = |first: usize, second_at: usize, tap: usize| {
            weights[(first * second + second_at) * taps + tap]
        };
        let table = |rows: usize, columns: usize, value: &dyn Fn(usize, usize) -> f32| {
            Vec::from_iter((0..rows * columns).map(|at| value(at / columns, at % columns)))
        };

        if kind(node) == "ConvTranspose" {
            // With no overlap, it is a pointwise convolution to a square of pixels.
            let tiles = [across, window.down.stride, window.across.stride] == [down; 3];
            (tiles && is_unpadded(&window) && (groups, first) == (1, channels)).then_some(())?;
            let (bias, name) = self.take_bias(node, second)?;
            let (activation, name) = self.take_activation(name);
            let weights = table(taps * second, first, &|row, at| {
                weight(at, row % second, row / second)
            });
            let layer = Dense::new(&weights, &bias.repeat(taps), activation, self.precision);
            self.push(
                Operation::Convolve(Window::POINT, vec![layer]),
                vec![input],
                name,
                0,
            );
            return self.push(
                Operation::Unfold(down),
                vec![self.steps.len()],
                name,
                second,
            );
        }
        if (groups, first, second) == (channels, channels, 1)
            && channels.is_multiple_of(DEPTHWISE_CHANNELS)
        {
            let (bias, name) = self.take_bias(node, channels)?;
            let weights = table(taps, channels, &|tap, channel| weight(channel, 0, tap));
            return self.push(
                Operation::Depthwise(window, weights, bias),
                vec![input],
                name,
                channels,
            );
        }
        ((groups, second) == (1, channels)).then_some(())?;
        let (bias, name) = self.take_bias(node, first)?;
        let (activation, name) = self.take_activation(name);
        let weights = match taps {
            1 => weights,
            _ => table(first, taps * second, &|row, at| {
                weight(row, at % second, at / second)
            }),
        };
        let layer = Dense::new(&weights, &bias, activation, self.precision);
        let is_fusable =
            window == Window::POINT && self.nodes.sole_reader(&node.input[0]).is_some();
        match self.steps[..input]
            .last_mut()
            .map(|step| &mut step.operation)
        {
            Some(Operation::Convolve(_, layers)) if is_fusable => {
                layers.push(layer);
                self.maps.insert(name.to_owned(), (input, first));
                Some(())
            }
            _ => self.push(
                Operation::Convolve(window, vec![layer]),
                vec![input],
                name,
                first,
            ),
        }
    }

    /// The convolution's own bias, or else that which the next node adds, and the sum's name.
    fn take_bias(&mut self, node: &'a NodeProto, channels: usize) -> Option<(Vec<f32>, &'a str)> {
        let name = node.output.first()?;
        if let Some(own) = node.input.get(2) {
            let (_, bias) = self.nodes.constant(own)?;
            return (bias.len() == channels).then_some((bias, name));
        }
        if let Some((place, next)) = self.nodes.sole_reader(name)
            && let ("Add", [_, term], [sum]) = (kind(next), &next.input[..], &next.output[..])
            && let Some((shape, bias)) = self.nodes.constant(term)
            && shape == [1, channels, 1, 1]
        {
            self.taken.insert(place);
            return Some((bias, sum));
        }
        Some((vec![0.0; channels], name))
    }

    /// The activation that follows a value, if any, and the name of what comes out.
    fn take_activation(&mut self, name: &'a str) -> (Option<Activation>, &'a str) {
        let single = || {
            let (place, node) = self.nodes.sole_reader(name)?;
            let number = |name, default| {
                attribute(node, name)
                    .and_then(|one| one.f)
                    .unwrap_or(default)
            };
            let activation = match kind(node) {
                "Relu" => Activation::Relu,
                "Sigmoid" => Activation::Sigmoid,
                "HardSigmoid" => Activation::HardSigmoid {
                    slope: number("alpha", 0.2),
                    offset: number("beta", 0.5),
                },
                _ => return None,
            };
            Some((activation, vec![place], node.output.first()?.as_str()))
        };
        let Some((activation, places, result)) = single().or_else(|| self.gelu_of(name)) else {
            return (None, name);
        };
        self.taken.extend(places);
        (Some(activation), result)
    }

    /// The nodes that spell out `x * (erf(x / √2) + 1) * 0.5`.
    fn gelu_of(&self, input: &'a str) -> Option<(Activation, Vec<usize>, &'a str)> {
        let &[mut place, _] = self.nodes.readers(input) else {
            return None;
        };
        let (mut places, mut name) = (Vec::new(), input);
        let kinds = ["Div", "Erf", "Add", "Mul", "Mul"];
        for (wanted, constant) in
            kinds
                .into_iter()
                .zip([Some(SQRT_2), None, Some(1.0), None, Some(0.5)])
        {
            if name != input {
                (place, _) = self.nodes.sole_reader(name)?;
            }
            let node = &self.nodes.graph.node[place];
            let is_expected = |operand: &String| match constant {
                Some(constant) => {
                    (self.nodes.constant(operand)).is_some_and(|(_, all)| all == [constant])
                }
                None => operand == input,
            };
            let mut operands = node.input.iter().filter(|&operand| operand != name);
            (kind(node) == wanted && operands.all(is_expected)).then_some(())?;
            places.push(place);
            name = node.output.first()?;
        }
        Some((Activation::Gelu, places, name))
    }
}

fn is_unpadded(window: &Window) -> bool {
    [window.down, window.across]
        .iter()
        .all(|axis| axis.before + axis.after == 0)
}

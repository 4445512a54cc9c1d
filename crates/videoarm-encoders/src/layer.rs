//! The pre-norm transformer layer of both towers, and its parts.

use anyhow::{Result, ensure};
use rten_simd::{SimdOp, SimdUnaryOp};
use rten_vecmath::{ApproxGelu, Normalize, NormalizeOptions, Sum, SumSquare, SumSquareSub};

use crate::attention::{attend, side_by_side};
use crate::config::Tower;
use crate::linear::{Form, Linear};
use crate::weights::Weights;

pub(crate) struct Layer {
    width: usize,
    heads: usize,
    attention_norm: Norm,
    /// Gives queries, keys and values in one product.
    into_heads: Linear,
    from_heads: Linear,
    feed_forward: FeedForward,
}

impl Layer {
    pub(crate) fn load(
        tower_weights: &Weights,
        number: usize,
        tower: &Tower,
        form: Form,
    ) -> Result<Self> {
        let weights = tower_weights.within(format!("encoder.layers.{number}"));
        let (attention, width) = (weights.within("self_attn"), tower.hidden_size);
        Ok(Self {
            width,
            heads: tower.num_attention_heads,
            attention_norm: Norm::load(&weights.within("layer_norm1"), tower)?,
            into_heads: joined_projections(
                &attention,
                ["q_proj", "k_proj", "v_proj"],
                width,
                form,
            )?,
            from_heads: Linear::load(&attention.within("out_proj"), [width, width], form)?,
            feed_forward: FeedForward::load(&weights, "layer_norm2", tower, form)?,
        })
    }

    pub(crate) fn apply(&self, tokens: &mut [f32]) -> Result<()> {
        let joined = self.into_heads.apply(&self.attention_norm.apply(tokens))?;
        let attended = attend(side_by_side(&joined, self.width), self.heads)?;
        add(tokens, &self.from_heads.apply(&attended)?);
        self.feed_forward.apply(tokens)
    }
}

/// One dense layer that gives the queries, the keys and the values, which have these `names`.
pub(crate) fn joined_projections(
    attention: &Weights,
    names: [&str; 3],
    width: usize,
    form: Form,
) -> Result<Linear> {
    let (mut matrix, mut bias) = (Vec::with_capacity(3 * width * width), Vec::new());
    for part in names.map(|name| attention.within(name)) {
        matrix.extend(part.whole("weight", &[width, width])?);
        bias.extend(part.whole("bias", &[width])?);
    }
    Ok(Linear::new(matrix, bias, form))
}

/// A norm and two dense layers, whose result is added to their input.
pub(crate) struct FeedForward {
    norm: Norm,
    widen: Linear,
    narrow: Linear,
}

impl FeedForward {
    pub(crate) fn load(
        weights: &Weights,
        norm_name: &str,
        tower: &Tower,
        form: Form,
    ) -> Result<Self> {
        let (narrow, wide) = (tower.hidden_size, tower.intermediate_size);
        Ok(Self {
            norm: Norm::load(&weights.within(norm_name), tower)?,
            widen: Linear::load(&weights.within("mlp.fc1"), [wide, narrow], form)?,
            narrow: Linear::load(&weights.within("mlp.fc2"), [narrow, wide], form)?,
        })
    }

    pub(crate) fn apply(&self, tokens: &mut [f32]) -> Result<()> {
        let mut wide = self.widen.apply(&self.norm.apply(tokens))?;
        ApproxGelu {}.map_mut(&mut wide);
        add(tokens, &self.narrow.apply(&wide)?);
        Ok(())
    }
}

/// Layer normalization.
pub(crate) struct Norm {
    scale: Vec<f32>,
    bias: Vec<f32>,
    epsilon: f32,
}

impl Norm {
    pub(crate) fn load(weights: &Weights, tower: &Tower) -> Result<Self> {
        Ok(Self {
            scale: weights.whole("weight", &[tower.hidden_size])?,
            bias: weights.whole("bias", &[tower.hidden_size])?,
            epsilon: tower.layer_norm_eps,
        })
    }

    pub(crate) fn apply(&self, tokens: &[f32]) -> Vec<f32> {
        let (mut out, width) = (tokens.to_vec(), self.scale.len());
        for token in out.chunks_exact_mut(width) {
            let mean = Sum::new(token).dispatch() / width as f32;
            let variance = SumSquareSub::new(token, mean).dispatch() / width as f32;
            let options = NormalizeOptions {
                pre_scale_bias: mean,
                scale: (variance + self.epsilon).sqrt().recip(),
                element_scale: Some(&self.scale),
                bias: 0.0,
                element_bias: Some(&self.bias),
            };
            Normalize::new_mut(token, options).dispatch();
        }
        out
    }
}

pub(crate) fn add(sum: &mut [f32], terms: &[f32]) {
    (sum.iter_mut().zip(terms)).for_each(|(sum, term)| *sum += term);
}

/// `vector` scaled to a length of 1. It fails for one that has no direction.
pub fn unit_length(mut vector: Vec<f32>) -> Result<Vec<f32>> {
    let length = SumSquare::new(&vector).dispatch().sqrt();
    ensure!(length.is_normal(), "it gives a vector of length {length}");
    vector.iter_mut().for_each(|value| *value /= length);
    Ok(vector)
}

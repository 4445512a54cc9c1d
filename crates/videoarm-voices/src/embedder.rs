//! Runs a speaker embedding model that takes Kaldi's filterbank, such as CAM++.

use std::path::Path;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use videoarm_onnx::{Graph, Input};

use crate::filterbank::{BANDS, features};
use crate::rate::RATE;

/// More of one utterance adds little but time.
const MAX_SAMPLES: usize = 4 * RATE;
const MIN_SAMPLES: usize = RATE / 2;

/// A vector of length 1, which points alike for one person.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Voiceprint(Vec<f32>);

impl Voiceprint {
    pub(crate) fn new(mut values: Vec<f32>) -> Self {
        let length = values.iter().map(|x| x * x).sum::<f32>().sqrt();
        values
            .iter_mut()
            .for_each(|x| *x /= length.max(f32::EPSILON));
        Self(values)
    }

    /// The weighted mean of some.
    pub(crate) fn mean<'a>(prints: impl Iterator<Item = (&'a Self, f32)>) -> Self {
        let mut sum = Vec::new();
        for (print, weight) in prints {
            sum.resize(print.0.len(), 0.0);
            (sum.iter_mut().zip(&print.0)).for_each(|(total, x)| *total += x * weight);
        }
        Self::new(sum)
    }

    /// The cosine between the two.
    pub(crate) fn likeness(&self, other: &Self) -> f32 {
        self.0.iter().zip(&other.0).map(|(a, b)| a * b).sum()
    }
}

/// The loaded model. Several threads may use it at once.
pub struct Embedder(Graph);

impl Embedder {
    /// Reads the graph, and checks that it runs.
    pub fn load(path: &Path) -> Result<Self> {
        let embedder = Self(Graph::load(path)?);
        embedder.voiceprint(&[]).map(|_| embedder)
    }

    /// Takes the middle four seconds of longer speech.
    pub fn voiceprint(&self, samples: &[f32]) -> Result<Voiceprint> {
        let middle = samples
            .iter()
            .skip(samples.len().saturating_sub(MAX_SAMPLES) / 2);
        let peak = samples.iter().fold(1e-4, |peak, x| x.abs().max(peak));
        let mut speech = Vec::from_iter(middle.take(MAX_SAMPLES).map(|sample| sample / peak));
        speech.resize(speech.len().max(MIN_SAMPLES), 0.0);
        let frames = features(&speech);
        let input = Input::Floats(&[1, frames.len(), BANDS], frames.as_flattened());
        let ([_, _], values) = self.0.run_on(input)?;
        Ok(Voiceprint::new(values))
    }
}

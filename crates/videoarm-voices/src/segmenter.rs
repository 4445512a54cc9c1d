//! Runs pyannote's segmentation, which tells for each 17 ms which of up to three people speak.

use std::path::Path;

use anyhow::{Result, ensure};
use videoarm_onnx::{Graph, Input};

use crate::rate::RATE;

const STEP_SECONDS: f64 = 270.0 / RATE as f64;
/// A frame stands for the middle of the 62 ms that it hears.
const FIRST_FRAME_SECONDS: f64 = 0.023;
/// For each person, the classes in which they speak: alone, or with one of the others.
const CLASSES_OF_PERSON: [[usize; 3]; 3] = [[1, 4, 5], [2, 4, 6], [3, 5, 6]];
const CLASSES: usize = 7;
/// A shorter run is a click or a breath.
const MIN_RUN_SECONDS: f64 = 0.1;
/// Another person must say this much to have taken the floor.
const MIN_TURN_SECONDS: f64 = 0.25;

/// A stretch in which one person speaks without a pause.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Run {
    /// In seconds from the first sample.
    pub start: f64,
    /// In seconds from the first sample.
    pub end: f64,
    /// Tells people apart within one call of [`Segmenter::runs`], and no further.
    pub person: usize,
}

/// The loaded model. Several threads may use it at once.
pub struct Segmenter(Graph);

impl Segmenter {
    /// Reads the graph, and checks that it runs.
    pub fn load(path: &Path) -> Result<Self> {
        let segmenter = Self(Graph::load(path)?);
        segmenter.runs(&[]).map(|_| segmenter)
    }

    /// The speech in up to about 40 seconds, in order of its starts. Runs overlap where people do.
    pub fn runs(&self, samples: &[f32]) -> Result<Vec<Run>> {
        // The model's first layer normalises, and would be swayed by its epsilon in quiet sound.
        let peak = samples.iter().fold(1e-4, |peak, x| x.abs().max(peak));
        let mut input = Vec::from_iter(samples.iter().map(|sample| sample / peak));
        input.resize(input.len().max(RATE), 0.0);
        let input = Input::Floats(&[1, 1, input.len()], &input);
        let ([_, _, classes], scores) = self.0.run_on(input)?;
        ensure!(classes == CLASSES, "it gives {classes} classes, not 7");
        let frames = scores.as_chunks::<CLASSES>().0;
        let length = samples.len() as f64 / RATE as f64;
        let time = |frame: usize| (FIRST_FRAME_SECONDS + frame as f64 * STEP_SECONDS).min(length);
        let mut runs = Vec::new();
        for (person, classes) in CLASSES_OF_PERSON.iter().enumerate() {
            let speaks = |frame: &[f32; CLASSES]| {
                classes.iter().map(|&at| frame[at].exp()).sum::<f32>() > 0.5
            };
            let mut first = 0;
            for alike in Vec::from_iter(frames.iter().map(speaks)).chunk_by(bool::eq) {
                let (start, end) = (time(first), time(first + alike.len()));
                if alike[0] && end - start >= MIN_RUN_SECONDS {
                    runs.push(Run { start, end, person });
                }
                first += alike.len();
            }
        }
        runs.sort_by(|a, b| a.start.total_cmp(&b.start));
        Ok(runs)
    }
}

/// Who has the floor: the runs, which must be in order, made to follow each other. What is said
/// wholly within another's run, such as "mm-hm", is left out.
pub fn floor(runs: &[Run]) -> Vec<Run> {
    let mut floor: Vec<Run> = Vec::new();
    for &run in runs {
        let last = floor.last_mut();
        let reached = last
            .as_ref()
            .map_or(run.start, |last| last.end.max(run.start));
        let is_same = last.as_ref().is_some_and(|last| last.person == run.person);
        if is_same || run.end - reached >= MIN_TURN_SECONDS {
            last.into_iter()
                .for_each(|last| last.end = last.end.min(run.start));
            floor.push(run);
        }
    }
    floor
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_word_within_anothers_speech_takes_no_turn() {
        let run = |(start, end, person)| Run { start, end, person };
        let runs = [(0.0, 5.0, 0), (2.0, 2.6, 1), (4.5, 8.0, 1), (9.0, 9.1, 0)].map(run);
        assert_eq!(floor(&runs), [(0.0, 4.5, 0), (4.5, 8.0, 1)].map(run));
    }
}

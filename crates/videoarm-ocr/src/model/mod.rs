//! PP-OCR: one graph marks where text is, and another reads a line of it.
//!
//! ```text
//! picture → detector → areas → strips → recognizer → glyphs → spacing, spelling → readings
//! ```

mod brackets;
mod detector;
mod ink;
mod recognizer;
mod spacing;
mod spelling;

use std::path::PathBuf;

use anyhow::{Error, Result};
use image::GrayImage;
use videoarm_geometry::Rect;
use videoarm_onnx::map_in_parallel;

use crate::line::{Reader, Reading};
use detector::Detector;
use recognizer::Recognizer;

/// The files of a PP-OCR model.
#[derive(Debug, Clone)]
pub struct ModelFiles {
    /// The ONNX graph that finds text.
    pub detector: PathBuf,
    /// The ONNX graph that reads a line.
    pub recognizer: PathBuf,
    /// The recognizer's `inference.yml`, which lists its characters. It is needed unless the graph
    /// itself does.
    pub configuration: Option<PathBuf>,
}

/// A loaded model. Several threads may use it at once.
pub struct Model {
    detector: Detector,
    recognizer: Recognizer,
}

impl Model {
    /// Reads the files, and checks that they are graphs of the right kinds.
    pub fn load(files: &ModelFiles) -> Result<Self> {
        Ok(Self {
            detector: Detector::load(&files.detector)?,
            recognizer: Recognizer::load(&files.recognizer, files.configuration.as_deref())?,
        })
    }
}

impl Reader for Model {
    type Error = Error;

    fn find(&self, picture: &GrayImage, regions: &[Rect]) -> Result<Vec<Rect>> {
        self.detector.find(picture, regions)
    }

    fn read(&self, picture: &GrayImage, areas: &[Rect]) -> Result<Vec<Option<Reading>>> {
        let readings = map_in_parallel(areas, |&area| self.recognizer.read(picture, area));
        readings.into_iter().collect()
    }
}

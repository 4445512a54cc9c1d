//! PP-OCR's two graphs in the store of models. They are used as their makers publish them.

use std::path::{Path, PathBuf};

use videoarm_ocr::{Model, ModelFiles};
use walkdir::WalkDir;

use crate::message;
use crate::models::Fetched;
use crate::models::family::Family;
use crate::models::hub::is_repository_name;
use crate::models::store::{Location, Recipe, Thoroughness};
use crate::system::{Code, Context, Error, Result, Settings, files};

const DEFAULT_MODEL: &str = "PaddlePaddle/PP-OCRv6_small_rec_onnx";
const PP_OCR: Family = Family {
    name: "PP-OCR",
    advice: "Give a repository of PaddlePaddle's whose name ends in _rec_onnx, or a folder that \
             holds a detector and a recognizer as .onnx files, with det and rec in their paths.",
};
const GRAPH: &str = "inference.onnx";
const CONFIGURATION: &str = "inference.yml";
const DETECTOR: Recipe = Recipe {
    family: PP_OCR,
    folder: "graph",
    files: &[&[GRAPH]],
    check_first_file: |_| Ok(()),
    conversion: None,
    offline_advice: || message!("Offline, install it with <@setup> model screen <from> DIR."),
    setup_words: "model screen",
};
/// Its characters are listed in the configuration, or else in the graph itself.
const RECOGNIZER: Recipe = Recipe {
    files: &[&[CONFIGURATION, GRAPH], &[GRAPH]],
    ..DETECTOR
};

/// A screen model as the user named it. It need not have been fetched.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ModelName {
    /// Two repositories on the Hugging Face hub.
    Hub {
        /// That of the graph which finds lines.
        detector: String,
        /// That of the graph which reads them.
        recognizer: String,
    },
    /// A folder that holds both graphs.
    Folder(PathBuf),
}

/// A model's files, ready to load.
pub struct Ready {
    /// The folder of the recognizer.
    pub path: PathBuf,
    /// Nothing had to be downloaded.
    pub cached: bool,
    /// Differs for different weights.
    pub(super) key: String,
    files: ModelFiles,
    _kept_from_cleaning: Vec<Fetched>,
}

impl ModelName {
    /// The model of `VIDEOARM_SCREEN_MODEL`, else the default.
    pub fn choose(settings: &Settings) -> Result<Self> {
        Self::parse(settings.screen_model.as_deref().unwrap_or(DEFAULT_MODEL))
    }

    /// A folder, both repositories with a comma between, or one whose name gives the other's.
    fn parse(text: &str) -> Result<Self> {
        if Path::new(text).is_dir() {
            return Ok(Self::Folder(files::absolute(Path::new(text))?));
        }
        let (detector, recognizer) = match text.split_once(',') {
            Some((detector, recognizer)) => (detector.to_owned(), recognizer.to_owned()),
            None => (text.replace("_rec", "_det"), text.replace("_det", "_rec")),
        };
        if detector == recognizer
            || !is_repository_name(&detector)
            || !is_repository_name(&recognizer)
        {
            let message = format!(
                "the screen model {text:?} is no folder, and names no detector and recognizer on the hub"
            );
            return Err(Error::new(Code::ModelNotFound, message, PP_OCR.advice));
        }
        Ok(Self::Hub {
            detector,
            recognizer,
        })
    }
}

impl std::fmt::Display for ModelName {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Hub { recognizer, .. } => f.write_str(recognizer),
            Self::Folder(path) => path.display().fmt(f),
        }
    }
}

impl Ready {
    fn of_hub(detector: Fetched, recognizer: Fetched) -> Self {
        Self {
            path: recognizer.path.clone(),
            cached: detector.cached && recognizer.cached,
            key: files::short_hash(&format!("{} {}", detector.key, recognizer.key)),
            files: files_of(detector.path.join(GRAPH), recognizer.path.join(GRAPH)),
            _kept_from_cleaning: vec![detector, recognizer],
        }
    }

    fn in_folder(folder: &Path) -> Result<Self> {
        let files = files_of(graph_in(folder, "det")?, graph_in(folder, "rec")?);
        let identity = files::identity(&files.detector)? + &files::identity(&files.recognizer)?;
        Ok(Self {
            path: folder.to_owned(),
            cached: true,
            key: files::short_hash(&identity),
            files,
            _kept_from_cleaning: Vec::new(),
        })
    }

    pub(super) fn load(&self) -> Result<Model> {
        Model::load(&self.files).map_err(|cause| PP_OCR.unusable(&self.path, format!("{cause:#}")))
    }
}

/// Downloads a model if need be, within the budget. It verifies all of a cached copy, repairs a
/// damaged one, and checks that the graphs run.
pub fn fetch(ctx: &Context, name: &ModelName) -> Result<Ready> {
    let ready = open(ctx, name, Thoroughness::Whole)?;
    ready.load().map(|_| ready)
}

pub(super) fn open(ctx: &Context, name: &ModelName, reading: Thoroughness) -> Result<Ready> {
    match name {
        ModelName::Folder(folder) => Ready::in_folder(folder),
        ModelName::Hub {
            detector,
            recognizer,
        } => Ok(Ready::of_hub(
            DETECTOR.fetch(ctx, Location::Hub(detector), reading)?,
            RECOGNIZER.fetch(ctx, Location::Hub(recognizer), reading)?,
        )),
    }
}

/// Installs the graphs in `folder` as the default model.
pub fn install(ctx: &Context, folder: &Path) -> Result<Ready> {
    let given = Ready::in_folder(folder)?;
    given.load()?;
    let ModelFiles {
        detector,
        recognizer,
        configuration,
    } = given.files;
    let mut reading = vec![(recognizer, GRAPH.into())];
    reading.extend(configuration.map(|path| (path, CONFIGURATION.into())));
    Ok(Ready::of_hub(
        DETECTOR.install(
            ctx,
            &DEFAULT_MODEL.replace("_rec", "_det"),
            &[(detector, GRAPH.into())],
        )?,
        RECOGNIZER.install(ctx, DEFAULT_MODEL, &reading)?,
    ))
}

/// Where an undamaged model is; `None` if it has not been fetched yet. Changes nothing.
pub fn check(ctx: &Context, name: &ModelName) -> Result<Option<PathBuf>> {
    match name {
        ModelName::Folder(_) => fetch(ctx, name).map(|ready| Some(ready.path)),
        ModelName::Hub {
            detector,
            recognizer,
        } => {
            let found = DETECTOR.check(ctx, Location::Hub(detector))?;
            Ok(found.and(RECOGNIZER.check(ctx, Location::Hub(recognizer))?))
        }
    }
}

fn files_of(detector: PathBuf, recognizer: PathBuf) -> ModelFiles {
    ModelFiles {
        configuration: Some(recognizer.with_file_name(CONFIGURATION)).filter(|path| path.is_file()),
        detector,
        recognizer,
    }
}

/// The graph that has the word `role` in its name or in that of its subfolder. Of several, it is
/// the one most like the default.
fn graph_in(folder: &Path, role: &str) -> Result<PathBuf> {
    let entries = WalkDir::new(folder)
        .max_depth(2)
        .follow_links(true)
        .sort_by_file_name();
    let rank = |path: PathBuf| {
        let name = path
            .strip_prefix(folder)
            .ok()?
            .to_string_lossy()
            .to_lowercase();
        let has_role = name
            .split(|c: char| !c.is_alphanumeric())
            .any(|word| word == role);
        (has_role && name.ends_with(".onnx"))
            .then(|| ((name.contains("v6"), name.contains("small")), path))
    };
    let graphs = entries
        .into_iter()
        .flatten()
        .filter_map(|entry| rank(entry.into_path()));
    let lacking = || PP_OCR.lacks(folder, &format!(".onnx file with {role} in its path"));
    graphs.max().map(|(_, path)| path).ok_or_else(lacking)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn either_repository_names_the_other() {
        let both = ModelName::parse("lab/tiny_det_onnx,lab/tiny_rec_onnx").unwrap();
        assert_eq!(ModelName::parse("lab/tiny_det_onnx").unwrap(), both);
        assert_eq!(ModelName::parse("lab/tiny_rec_onnx").unwrap(), both);
        for bad in ["lab/reader", "tiny_rec", "lab/a_det,"] {
            assert!(ModelName::parse(bad).is_err(), "{bad}");
        }
    }
}

//! The arguments of `videoarm-compare`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use videoarm_core::system::Result;

use super::rules::within;
use super::shared::{
    BudgetArg, MemoryArg, OcrArgs, RefreshArg, ViewedFirstArg, for_any_folder, video_name,
};

const EXAMPLES: &str = "Examples:
  videoarm-compare bug.mp4 fixed.mp4 --format text
  videoarm-compare bug.mp4 fixed.mp4 --question 'Did my fix work?'

With a question, view the images and then run the reply's next_action with your answer in it.";

/// Aligns two recordings of one flow, and lists what shows in only one, changed, or got slower or faster
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-compare", after_help = EXAMPLES)]
pub struct Request {
    /// The earlier recording: a file or an http(s) URL
    #[arg(value_name = "BEFORE", value_parser = video_name())]
    #[serde(serialize_with = "video")]
    pub(crate) before: String,

    /// The later recording
    #[arg(value_name = "AFTER", value_parser = video_name())]
    #[serde(serialize_with = "video")]
    pub(crate) after: String,

    /// Begins a task or goes on with the one named
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) question: Option<String>,

    /// The most images to make, each with one difference side by side
    #[arg(long, value_name = "N", default_value_t = default_max_images())]
    #[serde(default = "default_max_images")]
    pub(crate) max_images: u8,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) budget: BudgetArg,

    #[command(flatten)]
    #[serde(flatten, skip_serializing)]
    pub(crate) refresh: RefreshArg,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) ocr_options: OcrArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) viewed: ViewedFirstArg,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,

    /// No flag: set by a front end that hands out images only as a batch, question or not.
    #[arg(skip)]
    #[serde(skip)]
    pub opens_batch: bool,
}

fn default_max_images() -> u8 {
    2
}

fn video<S: Serializer>(given: &str, to: S) -> Result<S::Ok, S::Error> {
    to.serialize_str(&for_any_folder(given))
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        within("max_images", Some(self.max_images), 0..=6)?;
        self.budget.check()
    }

    /// Every free text in the request, with its argument's name. The shell reads one of them from stdin.
    pub fn texts_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        Vec::from_iter(self.question.iter_mut().map(|text| ("question", text)))
    }
}

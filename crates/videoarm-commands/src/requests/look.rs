//! The arguments of `videoarm-look`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_core::look::{LookOptions, Topic};
use videoarm_core::message;
use videoarm_core::pictures::PictureOptions;
use videoarm_core::system::Result;

use super::picture::PictureModelArg;
use super::rules::{lacks, within};
use super::shared::{MemoryArg, OcrArgs, RangeArgs, VideoArgs, ViewedFirstArg};
use super::speech::SpeechArgs;

const EXAMPLES: &str = "Examples:
  videoarm-look bug.mp4 --format text
  videoarm-look bug.mp4 --question 'What goes wrong?'
  videoarm-look talk.mp4 --question 'When is the exam?' --about speech --start 1:30:00

With a question, view the images and then run the reply's next_action with your answer in it.";

/// Takes a first look: what is shown and said, and the best images for a question
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-look", after_help = EXAMPLES, mut_arg("budget", |arg| arg.default_value("45")))]
pub struct Request {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    /// Begins a task or goes on with the one named, and puts first what bears on this
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) question: Option<String>,

    /// One of the question's choices; may be repeated
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    #[serde(default)]
    pub(crate) options: Vec<String>,

    /// What the question is about; only that is gathered [default: guessed, and all is gathered]
    #[arg(long, value_name = "TOPICS", value_delimiter = ',')]
    #[serde(default)]
    pub(crate) about: Vec<About>,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) range: RangeArgs,

    /// The most images to make
    #[arg(long, value_name = "N", default_value_t = default_max_images())]
    #[serde(default = "default_max_images")]
    pub(crate) max_images: u8,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) speech: SpeechArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) ocr_options: OcrArgs,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) picture: PictureModelArg,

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

#[derive(Debug, Clone, Copy, Serialize, Deserialize, JsonSchema, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum About {
    Speech,
    Sounds,
    Text,
    Steps,
    Motion,
    Bug,
    Repeats,
    Appearance,
    Summary,
}

impl About {
    fn topic(&self) -> Topic {
        match self {
            Self::Speech => Topic::Speech,
            Self::Sounds => Topic::Sounds,
            Self::Text => Topic::Text,
            Self::Steps => Topic::Steps,
            Self::Motion => Topic::Motion,
            Self::Bug => Topic::Fault,
            Self::Repeats => Topic::Repeats,
            Self::Appearance => Topic::Appearance,
            Self::Summary => Topic::Summary,
        }
    }
}

fn default_max_images() -> u8 {
    2
}

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        if !self.options.is_empty() && self.question.is_none() {
            return Err(lacks(message!("<option>"), message!("<question>")));
        }
        within("max_images", Some(self.max_images), 0..=6)?;
        self.speech.check()?;
        self.video.budget.check()
    }

    /// Every free text in the request, with its argument's name. The shell reads one of them from stdin.
    pub fn texts_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        let question = self.question.iter_mut().map(|text| ("question", text));
        let options = self.options.iter_mut().map(|text| ("option", text));
        question.chain(options).collect()
    }

    /// `options` are the question's, which a task keeps from one look to the next.
    pub(crate) fn look_options(&self, options: &[String]) -> LookOptions {
        let asked = self.question.iter().chain(options);
        LookOptions {
            question: Vec::from_iter(asked.map(String::as_str)).join("\n"),
            topics: self.about.iter().map(About::topic).collect(),
            range: self.range.into(),
            max_images: self.max_images.into(),
            speech: self.speech.options(),
            screen_language: self.ocr_options.ocr_language.clone(),
            pictures: PictureOptions::new(self.picture.picture_model.clone(), None),
        }
    }
}

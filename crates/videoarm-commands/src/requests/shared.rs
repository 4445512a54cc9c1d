//! Arguments that several commands take.

use std::path::{Path, PathBuf};

use clap::builder::{OsStringValueParser, TypedValueParser};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize, Serializer};
use videoarm_core::Source;
use videoarm_core::media::time::{Time, TimeRange};
use videoarm_core::ocr::Language;
use videoarm_core::system::{Context, Result};

use videoarm_task::review::indices::Indices;

use super::{rules, values};

const DEFAULT_BUDGET_SECONDS: f64 = 90.0;

#[derive(Debug, Clone, Default, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct VideoArgs {
    /// A file or an http(s) URL
    #[arg(value_name = "VIDEO", required_unless_present = "video", value_parser = video_name())]
    #[schemars(required)]
    pub(crate) positional: Option<String>,

    /// The same as the positional VIDEO
    #[arg(long, conflicts_with = "positional", value_parser = video_name())]
    #[serde(skip)]
    pub(crate) video: Option<String>,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) budget: BudgetArg,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) refresh: RefreshArg,
}

impl VideoArgs {
    pub(crate) fn of(source: &Source) -> Self {
        Self {
            positional: Some(source.as_given()),
            ..Self::default()
        }
    }

    pub(crate) fn source(&self, ctx: &Context) -> Result<Source> {
        Source::open(ctx, self.given(), self.refresh.refresh)
    }

    fn given(&self) -> &str {
        let given = self.video.as_ref().or(self.positional.as_ref());
        given.map_or("", String::as_str)
    }
}

/// Takes a name that is not Unicode too.
pub(super) fn video_name() -> impl TypedValueParser<Value = String> {
    OsStringValueParser::new().map(|name| Source::spell(&name))
}

/// A path becomes absolute, unless it starts at the home folder.
pub(super) fn for_any_folder(given: &str) -> String {
    match Source::parse(given) {
        Ok(source) if !Path::new(given).starts_with("~") => source.as_given(),
        _ => given.to_owned(),
    }
}

/// The video is always the positional.
impl Serialize for VideoArgs {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let video = for_any_folder(self.given());
        serde_json::json!({"positional": video, "budget": self.budget.seconds}).serialize(to)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
#[serde(default)]
pub(crate) struct BudgetArg {
    /// Stop after this long, keep the work, and answer with a `next` command; 0 for no limit
    #[arg(id = "budget", long, value_name = "SECONDS", default_value_t = DEFAULT_BUDGET_SECONDS)]
    #[serde(rename = "budget")]
    pub(crate) seconds: f64,
}

impl BudgetArg {
    pub(super) fn check(&self) -> Result<()> {
        match self.seconds.is_finite() && self.seconds >= 0.0 {
            true => Ok(()),
            false => Err(rules::invalid(
                "budget",
                self.seconds,
                "a number of seconds, or 0 for no limit",
            )),
        }
    }
}

impl Default for BudgetArg {
    fn default() -> Self {
        Self {
            seconds: DEFAULT_BUDGET_SECONDS,
        }
    }
}

/// The part of the video that a command works on. Both ends are included.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct RangeArgs {
    /// Where to start: 90, 1:30 or 1m30s
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "values::Text")]
    pub(crate) start: Option<Time>,

    /// Where to stop, that moment included [default: the end]
    #[arg(long, value_name = "TIME")]
    #[serde(default, with = "values::Text")]
    pub(crate) end: Option<Time>,
}

impl RangeArgs {
    pub(crate) fn between(start: f64, end: f64) -> Self {
        Self {
            start: Some(Time::Seconds(start.max(0.0))),
            end: Some(Time::Seconds(end)),
        }
    }
}

impl From<RangeArgs> for TimeRange {
    fn from(RangeArgs { start, end }: RangeArgs) -> Self {
        Self { start, end }
    }
}

/// It is never written into a request that a reply offers, which would then fetch for ever.
#[derive(Debug, Clone, Default, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct RefreshArg {
    /// Fetch a URL anew
    #[arg(long)]
    #[serde(default)]
    pub(crate) refresh: bool,
}

/// The task that a command reads or records in.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub struct MemoryArg {
    /// The task's memory file [default: $VIDEOARM_MEMORY, else /tmp/videoarm_memory.json]
    #[arg(long, value_name = "PATH", global = true, display_order = 800)]
    #[serde(serialize_with = "values::absolute_path")]
    pub memory: Option<PathBuf>,
}

impl MemoryArg {
    pub(crate) fn at(path: &Path) -> Self {
        Self {
            memory: Some(path.to_owned()),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct EvidenceArg {
    /// A run's evidence_id, such as ev-2; may be repeated
    #[arg(
        id = "evidence",
        long,
        visible_alias = "evidence-id",
        value_name = "ID",
        value_delimiter = ','
    )]
    #[serde(default, rename = "evidence")]
    pub(crate) ids: Vec<String>,
}

/// The `--viewed` of a command that makes images.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct ViewedFirstArg {
    /// First acknowledge these images of the task, such as 0,1; any new ones become the pending batch
    #[arg(long, value_name = "LIST")]
    #[serde(default, with = "values::Integers")]
    pub(crate) viewed: Option<Indices>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct OcrArgs {
    /// Tesseract's name for the language on screen, such as deu or jpn+eng [default: eng]
    #[arg(
        long,
        value_name = "LANG",
        env = "VIDEOARM_OCR_LANGUAGE",
        hide_env_values = true
    )]
    #[serde(default, with = "values::Text")]
    pub(crate) ocr_language: Option<Language>,
}

/// The images of a command that draws only when asked.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema, clap::Args)]
pub struct GridArgs {
    /// Also draw it
    #[arg(long)]
    #[serde(default)]
    pub(crate) grid: bool,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) viewed: ViewedFirstArg,

    /// No flag: set by a front end that hands out images only as a batch.
    #[arg(skip)]
    #[serde(skip)]
    pub opens_batch: bool,
}

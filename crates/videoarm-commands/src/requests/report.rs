//! The arguments of `videoarm-report`.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::shared::MemoryArg;
use super::values;

const EXAMPLES: &str = "Examples:
  videoarm-report --memory task.json
  videoarm-report --memory task.json --output answer.html
  videoarm-report --memory task.json --output answer.md";

/// Writes an HTML page or Markdown: the answer, whether its evidence holds, and what was looked at
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-report", after_help = EXAMPLES)]
pub struct Request {
    /// Where to write it; a name in .md gives Markdown, with its images in a folder beside it [default: NAME.report.html, beside the memory file]
    #[arg(long, value_name = "FILE")]
    #[serde(serialize_with = "values::absolute_path")]
    pub(crate) output: Option<PathBuf>,

    /// Replace the file even if it is not an unedited report of this task
    #[arg(long)]
    #[serde(default)]
    pub(crate) force: bool,

    /// Show where files are on this machine, not only their names
    #[arg(long)]
    #[serde(default)]
    pub(crate) local_paths: bool,

    /// No flag: set by a front end whose callers may replace only the task's earlier reports.
    #[arg(skip)]
    #[serde(skip)]
    pub keeps_existing: bool,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}

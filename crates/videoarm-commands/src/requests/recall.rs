//! The arguments of `videoarm-recall`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use videoarm_task::recall::{self, Query};

use super::choices::choices;
use super::shared::MemoryArg;

const EXAMPLES: &str = "Examples:
  videoarm-recall port 8443 --memory task.json
  videoarm-recall --type risk --memory task.json
  videoarm-recall --evidence-id ev-3 --memory task.json";

/// Searches a task's findings, notes and evidence, whole transcripts included
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-recall", after_help = EXAMPLES)]
pub struct Request {
    /// Words that must all occur, in any case; an id such as ev-7 also finds that evidence
    #[arg(value_name = "KEYWORD")]
    #[serde(default)]
    pub(crate) keywords: Vec<String>,

    /// Only findings and notes with this tag; repeat it to ask for several
    #[arg(long = "tag", value_name = "TAG")]
    #[serde(default)]
    pub(crate) tags: Vec<String>,

    /// Only this type of record
    #[arg(long = "type", value_name = "TYPE")]
    pub(crate) record_type: Option<RecordType>,

    /// Only this evidence, and what cites it
    #[arg(long, visible_alias = "evidence", value_name = "ID")]
    pub(crate) evidence_id: Option<String>,

    /// Only evidence with this fingerprint, or with this text in its command line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) cmd: Option<String>,

    /// How many hits to show, from 0 to 20
    #[arg(
        long,
        value_name = "N",
        default_value_t = default_limit(),
        allow_negative_numbers = true
    )]
    #[serde(default = "default_limit")]
    pub(crate) limit: i64,

    /// Leave out this many of the best hits
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub(crate) skip: usize,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}

choices! {
    pub(crate) RecordType for recall::RecordType {
        Decision,
        Correction,
        Risk,
        Note,
        Evidence,
        Finding,
    }
}

fn default_limit() -> i64 {
    5
}

impl Request {
    pub(crate) fn query(&self) -> Query {
        Query {
            keywords: self.keywords.clone(),
            tags: self.tags.clone(),
            record_type: self.record_type.map(Into::into),
            evidence_id: self.evidence_id.clone(),
            cmd: self.cmd.clone(),
        }
    }
}

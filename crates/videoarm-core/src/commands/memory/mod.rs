//! `videoarm-memory`: begins a task, and keeps its findings, notes and answer.

mod abridge;
mod init;
mod show;
mod typed;
mod write;

use std::path::Path;

use serde::Serialize;

use super::input::Source;
use super::outcome::Outcome;
use crate::media::{FrameIndex, Media};
use crate::system::{Context, Result};
use crate::task::memory::Object;
use crate::task::place::MemoryArg;
use crate::task::store::Task;
use crate::task::video::Video;

const EXAMPLES: &str = "Examples:
  videoarm-memory init --video talk.mp4 --question 'Which port does the demo use?' --memory task.json
  videoarm-memory add audio --evidence ev-1 --text 'it listens on 8443' --memory task.json
  videoarm-memory answer --answer 8443 --confidence 0.9 --evidence ev-1 --memory task.json
  videoarm-memory show --memory task.json

Any text flag reads stdin when given -.";

/// Keeps the findings, notes and answer of one question about a video
#[derive(Debug, clap::Parser)]
#[command(name = "videoarm-memory", after_help = EXAMPLES)]
pub struct Request {
    #[command(subcommand)]
    pub action: Action,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, clap::Subcommand)]
pub enum Action {
    /// Begin a task
    #[command(after_help = "Examples:
  videoarm-memory init --new --video talk.mp4 --question 'What is the talk about?'
  videoarm-memory init --video talk.mp4 --question 'Which port?' --option 'A. 80' --option 'B. 8443' --memory task.json")]
    Init(init::Request),
    /// Show the memory, what is not yet written up, the coverage, and whether to answer
    #[command(after_help = "Examples:\n  videoarm-memory show --memory task.json")]
    Show(show::Request),
    /// Add a finding
    #[command(
        subcommand,
        after_help = "Examples:
  videoarm-memory add scene --evidence ev-1 --caption 'Slides, then a terminal' --memory task.json"
    )]
    Add(write::Finding),
    /// Add a note to the journal
    #[command(after_help = "Examples:
  videoarm-memory note --type risk --text 'The slide and the log disagree' --tag port --memory task.json")]
    Note(write::Note),
    /// Take back a finding, such as a misquote; it stays in the file and counts for nothing
    #[command(after_help = "Examples:\n  videoarm-memory retract f-0002 --memory task.json")]
    Retract(write::Retraction),
    /// Save the answer, and check the evidence that it cites
    #[command(after_help = "Examples:
  videoarm-memory answer --answer B --confidence 0.9 --evidence ev-1 --evidence ev-2 --memory task.json")]
    Answer(write::Answer),
}

#[derive(Debug, clap::Args)]
pub struct EvidenceArg {
    /// A run's evidence_id, such as ev-2; may be repeated
    #[arg(
        id = "evidence",
        long,
        visible_alias = "evidence-id",
        value_name = "ID",
        value_delimiter = ','
    )]
    pub ids: Vec<String>,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Reply {
    Begun(Outcome<init::Reply>),
    /// The memory or one entry of it, which may hold keys of the agent's own.
    Tree(Object),
    Answered(write::Answered),
}

pub fn run(ctx: &Context, request: Request) -> Result<Reply> {
    let place = &request.memory.place()?;
    match request.action {
        Action::Init(init) => init::run(ctx, place, init).map(Reply::Begun),
        Action::Show(show) => show::run(ctx, place, &show).map(Reply::Tree),
        Action::Add(finding) => write::add(ctx, place, finding).map(Reply::Tree),
        Action::Note(note) => write::note(ctx, place, note).map(Reply::Tree),
        Action::Retract(finding) => write::retract(ctx, place, &finding).map(Reply::Tree),
        Action::Answer(answer) => write::answer(ctx, place, answer).map(Reply::Answered),
    }
}

/// The video of a run, for its evidence. `file` is what was read, where anything was.
pub fn task_video(
    ctx: &Context,
    source: &Source,
    file: Option<&Path>,
    duration: Option<f64>,
) -> Video {
    let video = match source {
        Source::File(path) => Video::of_file(ctx, path),
        Source::Url(url) => Video::of_url(url, file),
    };
    video.lasting(duration)
}

/// The only true way from a finding's frame numbers to its times. `None` where the video that the
/// task knows by `name` is not at hand: the finding then goes without times.
pub(super) fn frame_index(ctx: &Context, task: &Task, name: &str) -> Option<FrameIndex> {
    const PATIENCE_SECONDS: f64 = 10.0;
    // What is wrong with the file was said when it was first read.
    let ctx = Context::new(ctx.progress.clone(), ctx.cache.clone()).with_budget(PATIENCE_SECONDS);
    let sources = task.sources_of(name);
    let files: std::collections::BTreeSet<_> = sources.filter_map(Video::file_at_hand).collect();
    files
        .iter()
        .find_map(|file| Media::open(&ctx, file).ok()?.index)
}

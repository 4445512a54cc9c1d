//! The arguments of `videoarm-memory`.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use videoarm_core::media::time::Time;
use videoarm_core::message;
use videoarm_core::system::Result;
use videoarm_task::memory::{self, DEFAULT_MAX_ITERATIONS, parse_confidence, parse_frame_interval};
use videoarm_task::review::indices::Indices;

use super::choices::choices;
use super::extract_frames::List;
use super::rules::{conflict, lacks, within};
use super::shared::{EvidenceArg, MemoryArg, VideoArgs};
use super::values;

const EXAMPLES: &str = "Examples:
  videoarm-memory init --video talk.mp4 --question 'Which port does the demo use?' --memory task.json
  videoarm-memory add audio --evidence ev-1 --text 'it listens on 8443' --memory task.json
  videoarm-memory answer --answer 8443 --confidence 0.9 --evidence ev-1 --memory task.json
  videoarm-memory show --memory task.json

Any text flag reads stdin when given -.";

/// Keeps the findings, notes and answer of one question about a video
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Parser)]
#[command(name = "videoarm-memory", after_help = EXAMPLES)]
pub struct Request {
    #[command(subcommand)]
    pub(crate) action: Action,

    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) memory: MemoryArg,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Subcommand)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Action {
    /// Begin a task
    #[command(after_help = "Examples:
  videoarm-memory init --new --video talk.mp4 --question 'What is the talk about?'
  videoarm-memory init --video talk.mp4 --question 'Which port?' --option 'A. 80' --option 'B. 8443' --memory task.json")]
    Init(Init),
    /// Show the memory, what is not yet written up, the coverage, and whether to answer
    #[command(after_help = "Examples:\n  videoarm-memory show --memory task.json")]
    Show(Show),
    /// Add a finding
    #[command(
        subcommand,
        after_help = "Examples:
  videoarm-memory add scene --evidence ev-1 --caption 'Slides, then a terminal' --memory task.json"
    )]
    Add(Finding),
    /// Add a note to the journal
    #[command(after_help = "Examples:
  videoarm-memory note --type risk --text 'The slide and the log disagree' --tag port --memory task.json")]
    Note(Note),
    /// Take back a finding, such as a misquote; it stays in the file and counts for nothing
    #[command(after_help = "Examples:\n  videoarm-memory retract f-0002 --memory task.json")]
    Retract(Retraction),
    /// Save the answer, and check the evidence that it cites
    #[command(after_help = "Examples:
  videoarm-memory answer --answer B --confidence 0.9 --evidence ev-1 --evidence ev-2 --memory task.json")]
    Answer(Answer),
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct Init {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) video: VideoArgs,

    /// What is to be found out
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) question: String,

    /// One choice of a multiple-choice question; repeat it for each
    #[arg(long = "option", value_name = "TEXT", allow_hyphen_values = true)]
    #[serde(default)]
    pub(crate) options: Vec<String>,

    /// How many rounds of looking the advice allows for
    #[arg(long, value_name = "N", default_value_t = default_max_iterations())]
    #[serde(default = "default_max_iterations")]
    pub(crate) max_iterations: u64,

    /// Use a path that no task has: the one given if it is free, else one beside it; the reply names it
    #[arg(long, conflicts_with = "replace")]
    #[serde(default)]
    pub(crate) new: bool,

    /// Move an unanswered task at the path aside, where it would otherwise be refused
    #[arg(long)]
    #[serde(default)]
    pub(crate) replace: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct Show {
    /// Leave out this many of the newest items; `next` sets it when they do not fit in one reply
    #[arg(long, value_name = "N", default_value_t = 0)]
    #[serde(default)]
    pub(crate) skip: usize,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Subcommand)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Finding {
    /// What a stretch of the video shows
    #[command(after_help = "Examples:
  videoarm-memory add scene --evidence ev-1 --caption 'Slides, then a terminal' --memory task.json")]
    Scene {
        /// One sentence on what is seen
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        caption: String,
        #[command(flatten)]
        #[serde(flatten)]
        basis: Basis,
    },
    /// A quote from a transcript
    #[command(after_help = "Examples:
  videoarm-memory add audio --evidence ev-2 --text 'now we start the server' --memory task.json")]
    Audio {
        /// The exact words; ... stands for words left out
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        text: String,
        #[command(flatten)]
        #[serde(flatten)]
        basis: Basis,
    },
    /// The answer to one question about some frames
    #[command(after_help = "Examples:
  videoarm-memory add analysis --evidence ev-3 --question 'Which port is printed?' --answer 8443 --confidence 0.9 --iteration 2 --memory task.json")]
    Analysis {
        /// What was asked of the frames
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        question: String,
        /// What they showed
        #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
        answer: String,
        /// From 0 to 1
        #[arg(long, value_parser = parse_confidence)]
        confidence: f64,
        #[command(flatten)]
        #[serde(flatten)]
        basis: Basis,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct Basis {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) evidence: EvidenceArg,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) viewed: ViewedArg,
    /// Its first and last frame [default: those of the evidence]
    #[arg(long, value_name = "A,B", value_parser = parse_frame_interval)]
    #[serde(
        default,
        serialize_with = "values::interval",
        deserialize_with = "interval"
    )]
    #[schemars(with = "values::Integers")]
    pub(crate) frame_interval: Option<[u64; 2]>,
    /// The video of the frame interval, where no evidence names one [default: the task's]
    #[arg(long)]
    pub(crate) video: Option<String>,
    /// Why this was looked at
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) reason: Option<String>,
    /// A label to recall it by; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    #[serde(default)]
    pub(crate) tags: Vec<String>,
    /// The round of looking that it belongs to; a higher number begins one [default: the current one]
    #[arg(long, value_name = "N")]
    pub(crate) iteration: Option<u64>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct Note {
    /// A risk holds back the advice to answer until a decision or a correction follows it
    #[arg(long = "type", value_name = "TYPE", value_enum, default_value_t)]
    #[serde(default)]
    pub(crate) note_type: NoteType,
    /// The note
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) text: String,
    /// A label to recall it by; may be repeated
    #[arg(long = "tag", value_name = "TAG")]
    #[serde(default)]
    pub(crate) tags: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) evidence: EvidenceArg,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct Retraction {
    /// The finding, such as f-0002
    pub(crate) id: String,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct Answer {
    /// The answer to the task's question
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub(crate) answer: String,
    /// From 0 to 1
    #[arg(long, value_parser = parse_confidence)]
    pub(crate) confidence: f64,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) evidence: EvidenceArg,
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) viewed: ViewedArg,
    /// The times of cited frames in which you read, yourself, a quotation or a time that the tools cannot confirm
    #[arg(long, value_name = "T,T")]
    #[serde(default, with = "values::Times")]
    pub(crate) seen: Option<List<Time>>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema, clap::Args)]
pub(crate) struct ViewedArg {
    /// Also acknowledge these images of the pending batch, such as 0,1; with no --evidence, cite them
    #[arg(long, value_name = "LIST")]
    #[serde(default, with = "values::Integers")]
    pub(crate) viewed: Option<Indices>,
    /// The review whose batch it is [default: the task's own]
    #[arg(long, value_name = "ID")]
    pub(crate) review_id: Option<String>,
}

choices! {
    #[derive(Default)]
    pub(crate) NoteType for memory::NoteType {
        Decision,
        Correction,
        Risk,
        #[default]
        Note,
    }
}

const ITERATIONS: RangeInclusive<u64> = 1..=1_000_000;

fn default_max_iterations() -> u64 {
    DEFAULT_MAX_ITERATIONS
}

fn interval<'de, D: Deserializer<'de>>(from: D) -> Result<Option<[u64; 2]>, D::Error> {
    values::parsed(from, parse_frame_interval).map(Some)
}

impl Basis {
    fn check(&self) -> Result<()> {
        let cites = !self.evidence.ids.is_empty();
        if !cites && self.frame_interval.is_none() && self.viewed.viewed.is_none() {
            return Err(lacks(
                "a finding".into(),
                message!("<evidence> or <frame_interval> or <viewed>"),
            ));
        }
        if cites && self.video.is_some() {
            return Err(conflict("video", "evidence"));
        }
        within("iteration", self.iteration, ITERATIONS)?;
        self.viewed.check()
    }
}

impl ViewedArg {
    fn check(&self) -> Result<()> {
        match (&self.review_id, &self.viewed) {
            (Some(_), None) => Err(lacks(message!("<review_id>"), message!("<viewed>"))),
            _ => Ok(()),
        }
    }
}

/// Stands for the answer in a command that a reply offers.
pub(crate) const ANSWER_PLACEHOLDER: &str = "ANSWER";

impl Request {
    pub(super) fn check(&self) -> Result<()> {
        let share = |confidence: &f64| within("confidence", Some(*confidence), 0.0..=1.0);
        match &self.action {
            Action::Init(init) => {
                within("max_iterations", Some(init.max_iterations), ITERATIONS)?;
                init.video.budget.check()
            }
            Action::Add(Finding::Scene { basis, .. } | Finding::Audio { basis, .. }) => {
                basis.check()
            }
            Action::Add(Finding::Analysis {
                confidence, basis, ..
            }) => share(confidence).and(basis.check()),
            Action::Answer(answer) => share(&answer.confidence).and(answer.viewed.check()),
            Action::Show(_) | Action::Note(_) | Action::Retract(_) => Ok(()),
        }
    }

    /// Every free text in the request, with its argument's name. The shell reads one of them from stdin.
    pub fn texts_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        match &mut self.action {
            Action::Init(init) => {
                let options = init.options.iter_mut().map(|option| ("option", option));
                [("question", &mut init.question)]
                    .into_iter()
                    .chain(options)
                    .collect()
            }
            Action::Add(finding) => finding.texts_mut(),
            Action::Note(note) => {
                let tags = note.tags.iter_mut().map(|tag| ("tag", tag));
                [("text", &mut note.text)].into_iter().chain(tags).collect()
            }
            Action::Answer(answer) => vec![("answer", &mut answer.answer)],
            Action::Show(_) | Action::Retract(_) => Vec::new(),
        }
    }
}

impl Finding {
    fn texts_mut(&mut self) -> Vec<(&'static str, &mut String)> {
        let (mut texts, basis) = match self {
            Self::Scene { caption, basis } => (vec![("caption", caption)], basis),
            Self::Audio { text, basis } => (vec![("text", text)], basis),
            Self::Analysis {
                question,
                answer,
                basis,
                ..
            } => (vec![("question", question), ("answer", answer)], basis),
        };
        let reason = basis.reason.as_mut().filter(|reason| !reason.is_empty());
        texts.extend(reason.map(|reason| ("reason", reason)));
        texts.extend(basis.tags.iter_mut().map(|tag| ("tag", tag)));
        texts
    }
}

//! `videoarm-audio`: what is said in a range, a page at a time.

mod captions;
mod page;
mod reply;
mod speech;

use std::path::PathBuf;

use super::input::{Source, VideoArgs};
use super::outcome::Outcome;
use crate::media::time::Time;
use crate::speech::formats;
use crate::system::command_line::{CommandLine, value_name};
use crate::system::files::{self, Access, AtomicFile};
use crate::system::{Context, Error, Result};
use crate::task::evidence::MemoryArg;

use page::Pager;
pub use reply::{Reply, Status};
pub use speech::{Backend, Origin, Speech, SpeechArgs, SpeechSource, speech};

const EXAMPLES: &str = "\
Examples:
  videoarm-audio talk.mp4 --format text
  videoarm-audio talk.mp4 --start 12:30 --end 14:00
  videoarm-audio talk.mp4 --source whisper --model small --prompt 'Kubernetes, etcd'
  videoarm-audio talk.mp4 --format srt --output talk.srt";

/// Read what is said in a video: from its captions if it has any, else with Whisper
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "videoarm-audio", after_help = EXAMPLES)]
pub struct Request {
    #[command(flatten)]
    pub video: VideoArgs,

    /// Where to start: 90, 1:30, 1m30s
    #[arg(long, value_name = "T")]
    pub start: Option<Time>,

    /// Where to stop [default: the end]
    #[arg(long, value_name = "T")]
    pub end: Option<Time>,

    #[command(flatten)]
    pub speech: SpeechArgs,

    /// text is the cheapest to read; srt and vtt run to the end [default: json, or as the name of
    /// --output says]
    #[arg(long, value_enum)]
    pub format: Option<Format>,

    /// Run to the end, with no pages and no budget
    #[arg(long)]
    pub all: bool,

    /// Write the whole transcript to this file, and print only a summary
    #[arg(long, value_name = "FILE")]
    pub output: Option<PathBuf>,

    /// Leave out the first N segments; `next` uses it where captions overlap
    #[arg(long, value_name = "N", default_value_t = 0, hide_short_help = true)]
    pub skip: usize,

    #[command(flatten)]
    pub memory: MemoryArg,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Json,
    Text,
    Srt,
    Vtt,
}

/// What the command prints.
#[derive(Debug)]
pub enum Printed {
    Json(Box<Outcome<Reply>>),
    Text(String),
    /// Its warnings have no place in the file, and go to stderr.
    SubtitleFile {
        text: String,
        warnings: Vec<String>,
    },
}

impl Request {
    fn format(&self) -> Format {
        let extension = self
            .output
            .as_ref()
            .and_then(|path| Some(path.extension()?.to_str()?.to_lowercase()));
        self.format.unwrap_or(match extension.as_deref() {
            Some("srt") => Format::Srt,
            Some("vtt") => Format::Vtt,
            Some("txt") => Format::Text,
            _ => Format::Json,
        })
    }

    fn runs_to_the_end(&self) -> bool {
        self.all || self.output.is_some() || matches!(self.format(), Format::Srt | Format::Vtt)
    }

    /// This request, from another point on.
    fn command_line(&self, start: Option<Time>, skip: usize) -> Result<CommandLine> {
        let line = self.video.command_line("videoarm-audio")?;
        let line = line
            .optional_flag("--start", start)
            .optional_flag("--end", self.end)
            .optional_flag("--skip", Some(skip).filter(|&skip| skip > 0));
        Ok(self
            .speech
            .add_to(line)
            .optional_flag("--format", self.format.as_ref().map(value_name))
            .switch("--all", self.all)
            .path_flag("--output", self.output.as_deref())
            .path_flag("--memory", self.memory.named().as_deref()))
    }
}

pub fn run(ctx: &Context, request: Request) -> Result<Printed> {
    let budget = if request.runs_to_the_end() {
        0.0
    } else {
        request.video.budget.seconds
    };
    let ctx = &ctx.with_budget(budget);
    let (source, format) = (request.video.source()?, request.format());
    let line = request.command_line(request.start, request.skip)?;
    let output = request
        .output
        .as_deref()
        .map(|path| writable(&source, path))
        .transpose()?;

    let pager = Pager::new(format, !request.runs_to_the_end(), request.skip, &line);
    let range = (request.start, request.end);
    let speech = speech::speech_until(ctx, &source, &request.speech, range, &|segments| {
        pager.is_full(segments)
    });
    // The budget went on fetching the model, or on waiting for another command.
    let is_blank = |speech: &Speech| {
        speech.segments.is_empty() && speech.stopped_at == Some(speech.span.start)
    };
    let speech = speech.and_then(|speech| {
        if is_blank(&speech) {
            Err(Error::out_of_budget())
        } else {
            Ok(speech)
        }
    });
    let speech = match Outcome::of(ctx, speech, &line)? {
        Outcome::Reply(speech) => speech,
        Outcome::Paused(completion) if format == Format::Text => {
            return Ok(Printed::Text(page::last_lines(&completion, Vec::new())));
        }
        Outcome::Paused(completion) => {
            return Ok(Printed::Json(Box::new(Outcome::Paused(completion))));
        }
    };
    let page = pager.page(ctx, &speech);
    let mut reply = reply::build(ctx, &request, &source, &speech, &page, line)?;

    let text = match format {
        Format::Json => None,
        Format::Text => Some(formats::paragraphs(page.segments)),
        Format::Srt => Some(formats::srt(page.segments)),
        Format::Vtt => Some(formats::vtt(page.segments)),
    };
    Ok(match (output, text) {
        (Some(path), text) => {
            let text = text
                .map_or_else(|| serde_json::to_string_pretty(&reply), Ok)
                .map_err(Error::internal)?;
            files::write_atomically(&path, text.as_bytes(), Access::Usual)?;
            (reply.words, reply.output_path) = (None, Some(path));
            Printed::Json(Box::new(Outcome::Reply(reply)))
        }
        (None, None) => Printed::Json(Box::new(Outcome::Reply(reply))),
        (None, Some(text)) if format == Format::Text => {
            Printed::Text(text + &page::last_lines(&reply.completion, reply::facts(&reply)))
        }
        (None, Some(text)) => Printed::SubtitleFile {
            text,
            warnings: reply.completion.warnings,
        },
    })
}

/// Fails now what would otherwise fail after an hour of transcribing.
fn writable(source: &Source, path: &std::path::Path) -> Result<PathBuf> {
    let path = files::absolute(path)?;
    let real = std::fs::canonicalize(&path).ok();
    let is_the_video = matches!(source, Source::File(video) if real.is_some() && real == std::fs::canonicalize(video).ok());
    if is_the_video || real.is_some_and(|real| !real.is_file()) {
        return Err(Error::usage(
            format!(
                "--output {} is the video itself, a folder or a device",
                path.display()
            ),
            "Name a file for the transcript.",
        ));
    }
    AtomicFile::create(&path, Access::Usual).map(|_| path)
}

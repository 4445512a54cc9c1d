//! What the binaries share: common flags, JSON and error output, progress and signals.

mod output;
mod progress;
mod signals;

use std::fmt::Display;
use std::process::ExitCode;
use std::sync::Arc;

use clap::{Args, CommandFactory, FromArgMatches};
use serde::Serialize;
use videoarm_core::commands;
use videoarm_core::system::cache::Cache;
use videoarm_core::system::{Context, Result};
use videoarm_core::upkeep::sweep;

pub use output::Output;
use progress::StderrProgress;

#[derive(Args)]
struct CommonFlags {
    /// Show no progress
    #[arg(long, global = true, display_order = 900)]
    quiet: bool,

    /// Show each program that is run
    #[arg(long, global = true, display_order = 901)]
    verbose: bool,
}

/// A request's flags together with those that every command takes.
fn definition<Request: CommandFactory>() -> clap::Command {
    CommonFlags::augment_args(Request::command()).version(env!("CARGO_PKG_VERSION"))
}

/// Every command, for shell completions.
pub fn definitions() -> Vec<clap::Command> {
    vec![
        definition::<commands::audio::Request>(),
        definition::<commands::clean::Request>(),
        definition::<commands::doctor::Request>(),
        definition::<commands::download::Request>(),
        definition::<commands::extract_frames::Request>(),
        definition::<commands::find::Request>(),
        definition::<commands::info::Request>(),
        definition::<commands::memory::Request>(),
        definition::<commands::recall::Request>(),
        definition::<commands::report::Request>(),
        definition::<commands::review::Request>(),
        definition::<commands::scenes::Request>(),
        definition::<commands::setup::Request>(),
    ]
}

/// For the commands that print text unless they are given `--json`.
pub fn text_or_json(reply: &(impl Display + Serialize), json: bool) -> Result<Output> {
    match json {
        true => Output::json(reply),
        false => Ok(Output::text(&reply.to_string())),
    }
}

/// The whole of a binary: parses `Request`, calls `command`, and prints the result.
pub fn run<Request: CommandFactory + FromArgMatches>(
    command: impl FnOnce(&Context, Request) -> Result<Output>,
) -> ExitCode {
    let parsed = definition::<Request>()
        .try_get_matches()
        .and_then(|matches| {
            let flags = CommonFlags::from_arg_matches(&matches)?;
            Ok((flags, Request::from_arg_matches(&matches)?))
        });
    let (flags, request) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return output::print_usage(&error),
    };
    signals::clean_up_on_termination();
    let progress = Arc::new(StderrProgress::new(flags.quiet, flags.verbose));
    let ctx = Context::new(progress.clone(), Cache::from_environment());
    let result = sweep::max_size().and_then(|max_size| {
        let result = command(&ctx, request);
        sweep::keep_under(&ctx.cache, max_size);
        result
    });
    progress.clear();
    match result {
        Ok(output) => output.print(),
        Err(error) => output::print_error(&error),
    }
}

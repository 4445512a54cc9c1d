//! The shell's front end: flags, the environment, stdin, JSON and error output, progress, signals,
//! and `next` as a line to paste.

mod dispatch;
mod flags;
mod form;
mod front_door;
mod output;
mod progress;
mod signals;
mod stdin;

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;

use clap::FromArgMatches;
use videoarm_commands::requests::{Request, mcp};
use videoarm_commands::upkeep::eviction;
use videoarm_commands::{Form, Session};
use videoarm_core::system::{Context, Result, Settings, Silent, interrupt, secrets};

pub use flags::definitions;
use flags::{CommonFlags, with_common_flags};
use front_door::Call;
use progress::StderrProgress;

/// The MCP front end, which the binary passes in so that neither front end imports the other.
pub type Server = fn(&Context, &mcp::Request) -> Result<()>;

/// The whole of the `videoarm` binary. Every model that a command loaded is freed by its end.
pub fn main(server: Server) -> ExitCode {
    match Call::of(&Vec::from_iter(std::env::args_os().skip(1))) {
        Ok(call) if call.command.get_name() == "videoarm-mcp" => serve(call, server),
        Ok(call) => run(call),
        Err(own_reply) => own_reply.print(),
    }
}

fn run(call: Call) -> ExitCode {
    let mut settings = Settings::from_environment();
    if call.prefers_text {
        settings.reply_format = Some("text".into());
    }
    let settings = Arc::new(settings);
    let words = match revealed(
        &Context::new(settings.clone(), Arc::new(Silent)),
        call.words,
    ) {
        Ok(words) => words,
        Err(error) => return output::print_error(&error),
    };
    let name = call.command.get_name().to_owned();
    let parsed = with_common_flags(call.command)
        .try_get_matches_from(words)
        .and_then(|matches| {
            let flags = CommonFlags::from_arg_matches(&matches)?;
            Ok((flags, Request::of_matches(&name, &matches)?, matches))
        });
    let (flags, request, matches) = match parsed {
        Ok(parsed) => parsed,
        Err(error) => return output::print_usage(&error),
    };
    signals::clean_up_on_termination();
    let progress = Arc::new(StderrProgress::new(flags.quiet, flags.verbose));
    let ctx = Context::new(settings, progress.clone());
    let result = form::chosen(&matches, &ctx.settings).and_then(|chosen| {
        request.check()?;
        let max_size = ctx.settings.max_cache_size.clone()?;
        let session = Session {
            render: form::shell_lines(ctx.clone(), chosen),
            vocabulary: form::vocabulary(chosen),
            ctx,
            form: chosen.unwrap_or(Form::Json),
        };
        let result = dispatch::carry_out(&session, request);
        eviction::keep_under(&session.ctx.cache, max_size);
        result
    });
    progress.clear();
    match result {
        Ok(output) => output.print(),
        Err(error) => output::print_error(&error),
    }
}

/// The command line, with the secrets put back that an earlier reply's `next` left out.
fn revealed(ctx: &Context, words: Vec<OsString>) -> Result<Vec<OsString>> {
    let reveal = |word: OsString| match word.to_str() {
        Some(text) => secrets::reveal(ctx, text).map(OsString::from),
        None => Ok(word),
    };
    words.into_iter().map(reveal).collect()
}

/// Like [`run`], for the server. Stdout belongs to its protocol, so a failure goes to stderr only.
fn serve(call: Call, server: Server) -> ExitCode {
    let matches = with_common_flags(call.command).get_matches_from(call.words);
    let flags = CommonFlags::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    let request = mcp::Request::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    signals::clean_up_on_termination();
    let progress = Arc::new(StderrProgress::new(true, flags.verbose));
    let ctx = Context::new(Arc::new(Settings::from_environment()), progress);
    let served = server(&ctx, &request);
    interrupt::clean_up_before_exit();
    if let Err(error) = &served {
        output::write_error(error);
    }
    signals::exit_at_once(i32::from(served.is_err()))
}

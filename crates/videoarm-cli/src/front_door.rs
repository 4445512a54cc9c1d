//! `videoarm VERB`: runs `videoarm-VERB`, with text as its default format.

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::{Command, ExitCode};

use videoarm_commands::requests::definitions;
use videoarm_core::system::{Code, Error};

use crate::output::{Output, print_error};

const FIRST_LINES: &str = "\
Answers questions about a video, for coding agents and at a terminal

Usage: videoarm VIDEO
       videoarm VERB [ARGUMENTS]
";

const LAST_LINES: &str = "
Examples:
  videoarm bug.mp4
  videoarm find talk.mp4 'rate limit'
  videoarm clip --help

Each verb is also a command of its own, such as videoarm-find, which prints JSON by default.";

/// The whole of the `videoarm` binary.
pub fn front_door() -> ExitCode {
    let mut args: Vec<OsString> = std::env::args_os().skip(1).collect();
    let is_verb = |word: &str| definitions().iter().any(|c| verb_of(c) == word);
    let verb = match args.first().map(|word| word.to_string_lossy()).as_deref() {
        None | Some("help" | "--help" | "-h") => return Output::text(&verbs()).print(),
        Some("--version" | "-V") => {
            return Output::text(concat!("videoarm ", env!("CARGO_PKG_VERSION"))).print();
        }
        Some(word) if is_verb(word) => args.remove(0),
        Some(_) => "look".into(),
    };
    let program = beside_this(format!("videoarm-{}", verb.display()));
    let mut command = Command::new(&program);
    command.args(args).env("VIDEOARM_FORMAT", "text");
    hand_over(&mut command).unwrap_or_else(|error| {
        print_error(&Error::new(
            Code::ProgramMissing,
            format!("cannot run {}: {error}", program.display()),
            "Install all of the commands in one folder.",
        ))
    })
}

/// The front door as a shell completes it: each command is one of its verbs.
pub(crate) fn definition(commands: &[clap::Command]) -> clap::Command {
    // clap takes only names that live as long as the program.
    let verb = |command: &clap::Command| command.clone().name(&*verb_of(command).to_owned().leak());
    clap::Command::new("videoarm").subcommands(commands.iter().map(verb))
}

fn verb_of(command: &clap::Command) -> &str {
    command.get_name().trim_start_matches("videoarm-")
}

fn verbs() -> String {
    let row = |command: &clap::Command| {
        let verb = verb_of(command);
        let about = command.get_about().map(ToString::to_string);
        format!("  {verb:<16}{}\n", about.unwrap_or_default())
    };
    let rows: String = definitions().iter().map(row).collect();
    format!("{FIRST_LINES}\nVerbs:\n{rows}{LAST_LINES}")
}

/// The command of the same install, and else whichever is on `PATH`.
fn beside_this(name: String) -> PathBuf {
    let file = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    let this = std::env::current_exe().and_then(std::fs::canonicalize);
    let beside = this.ok().map(|this| this.with_file_name(file));
    beside.filter(|path| path.is_file()).unwrap_or(name.into())
}

/// The command takes this process's place, and so gets its signals.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> std::io::Result<ExitCode> {
    let code = command.status()?.code();
    Ok(code
        .and_then(|code| u8::try_from(code).ok())
        .map_or(ExitCode::FAILURE, ExitCode::from))
}

//! Which command a command line means. `videoarm VERB` is `videoarm-VERB`, with text as its default
//! format.

use std::ffi::OsString;

use videoarm_commands::requests::{definition_of, definitions};
use videoarm_launcher::AS_COMMAND;

use crate::output::Output;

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

/// A command and its command line, which begins with its name.
pub(crate) struct Call {
    pub(crate) command: clap::Command,
    pub(crate) words: Vec<OsString>,
    pub(crate) prefers_text: bool,
}

impl Call {
    /// `Err` is the front door's own reply: its help or its version.
    pub(crate) fn of(arguments: &[OsString]) -> Result<Self, Output> {
        let call = |name: &str, rest: &[OsString], prefers_text| {
            Some(Self {
                command: definition_of(name)?,
                words: [&[name.into()], rest].concat(),
                prefers_text,
            })
        };
        let is_any = |word: &OsString, names: &[&str]| names.iter().any(|name| word == name);
        let found = match arguments {
            [] => None,
            [word, ..] if is_any(word, &["help", "--help", "-h"]) => None,
            [word, ..] if is_any(word, &["--version", "-V"]) => {
                return Err(Output::text(concat!(
                    "videoarm ",
                    env!("CARGO_PKG_VERSION")
                )));
            }
            [flag, name, rest @ ..] if flag == AS_COMMAND => {
                call(&name.to_string_lossy(), rest, false)
            }
            [verb, rest @ ..] => call(&format!("videoarm-{}", verb.display()), rest, true)
                .or_else(|| call("videoarm-look", arguments, true)),
        };
        found.ok_or_else(|| Output::text(&verbs()))
    }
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

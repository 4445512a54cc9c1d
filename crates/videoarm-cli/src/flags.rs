//! The commands' definitions, with the flags that a shell adds.

use clap::Args;
use videoarm_commands::requests;

use crate::{form, front_door};

#[derive(Args)]
pub(crate) struct CommonFlags {
    /// Show no progress
    #[arg(long, global = true, display_order = 900)]
    pub(crate) quiet: bool,

    /// Show each program that is run
    #[arg(long, global = true, display_order = 901)]
    pub(crate) verbose: bool,
}

/// A request's flags together with those that every command takes.
pub(crate) fn with_common_flags(command: clap::Command) -> clap::Command {
    CommonFlags::augment_args(form::with_flag(command)).version(env!("CARGO_PKG_VERSION"))
}

/// Every command, with the flags that this front end adds.
pub fn definitions() -> Vec<clap::Command> {
    requests::definitions()
        .into_iter()
        .map(with_common_flags)
        .collect()
}

/// The commands and the front door, for shell completions.
pub(crate) fn completable() -> Vec<clap::Command> {
    let mut commands = definitions();
    commands.push(front_door::definition(&commands));
    commands
}

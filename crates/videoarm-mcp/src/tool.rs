//! A command as a tool.

use clap::{ArgMatches, Command, Parser};
use videoarm_commands::Session;
use videoarm_core::system::{Error, Result};

use crate::shown::Shown;
use crate::signature::{self, Action, Departures};

type Run = Box<dyn Fn(&Session, &ArgMatches) -> Result<Shown> + Send + Sync>;

pub(crate) struct Tool {
    pub name: &'static str,
    /// The command's name.
    pub command: String,
    /// Built anew for each use, since parsing changes it.
    pub definition: fn() -> Command,
    pub actions: Vec<Action>,
    pub traits: Traits,
    pub run: Run,
}

/// What a command's definition does not say.
#[derive(Default)]
pub(crate) struct Traits {
    pub flags: Departures,
    /// Follows the command's own description.
    pub note: &'static str,
    /// The action that begins a task, for which no `id` means a new one; empty for the command itself.
    pub beginning_action: Option<&'static str>,
    pub needs_id: bool,
    pub is_read_only: bool,
}

impl Tool {
    pub(crate) fn new<Request: Parser + 'static>(
        name: &'static str,
        run: fn(&Session, Request) -> Result<Shown>,
        traits: Traits,
    ) -> Self {
        Self {
            name,
            command: Request::command().get_name().to_owned(),
            definition: Request::command,
            actions: signature::actions(&Request::command(), &traits.flags),
            traits,
            run: Box::new(move |session, matches| {
                let request = Request::from_arg_matches(matches).map_err(Error::internal)?;
                run(session, request)
            }),
        }
    }

    pub(crate) fn action(&self, name: &str) -> Option<&Action> {
        self.actions.iter().find(|action| action.name == name)
    }

    /// Empty for a command with no subcommands.
    pub(crate) fn action_names(&self) -> Vec<&str> {
        let names = self.actions.iter().map(|action| action.name.as_str());
        names.filter(|name| !name.is_empty()).collect()
    }
}

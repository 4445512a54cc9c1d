//! Reads a tool's actions and parameters off its command's definition.

use clap::{Arg, ArgAction, Command};

use crate::kind::Kind;

/// The parameter that names the task, in place of `--memory`.
pub(crate) const TASK_ID: &str = "id";
/// The parameter that picks a subcommand.
pub(crate) const ACTION: &str = "action";
pub(crate) const BUDGET: &str = "budget";
/// Codex ends a tool call after 60 s.
pub(crate) const DEFAULT_BUDGET_SECONDS: &str = "45";

/// How a tool departs from its command. Flags are named by their clap ids.
#[derive(Default)]
pub(crate) struct Departures {
    pub renamed: &'static [(&'static str, &'static str)],
    pub withheld: &'static [&'static str],
    /// Always given this value.
    pub fixed: &'static [(&'static str, &'static str)],
    /// Taken, as `next` may need them, but left out of the schema.
    pub unlisted: &'static [&'static str],
}

/// One way to call a tool: a subcommand, or the command itself.
pub(crate) struct Action {
    /// Such as `add scene`; empty for the command itself.
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Whether it has `--memory`.
    pub has_task: bool,
    /// Flags that are neither judged by [`Kind::of`] nor withheld on purpose.
    #[cfg(test)]
    pub unjudged: Vec<String>,
}

impl Action {
    /// Whether it reads a video, and so may fetch a URL.
    pub(crate) fn has_video(&self) -> bool {
        self.parameters
            .iter()
            .any(|one| one.arg.get_id() == "positional")
    }
}

pub(crate) struct Parameter {
    pub name: String,
    pub arg: Arg,
    pub kind: Kind,
    pub fixed: Option<&'static str>,
    pub is_listed: bool,
}

impl Parameter {
    fn of(arg: &Arg, departures: &Departures) -> Option<Self> {
        let id = arg.get_id().as_str();
        let look_up = |pairs: &[(&str, &'static str)]| {
            let found = pairs.iter().find(|(flag, _)| *flag == id);
            found.map(|&(_, value)| value)
        };
        let usual_name = match id {
            "positional" => "video",
            _ => arg.get_long().unwrap_or(id),
        };
        let fixed = look_up(departures.fixed);
        Some(Self {
            name: (look_up(departures.renamed).unwrap_or(usual_name)).replace('-', "_"),
            kind: Kind::of(arg)?,
            arg: arg.clone(),
            fixed,
            is_listed: fixed.is_none() && !departures.unlisted.contains(&id),
        })
    }

    /// Whether the flag may be repeated, so that the parameter is an array.
    pub(crate) fn repeats(&self) -> bool {
        matches!(self.arg.get_action(), ArgAction::Append)
    }

    /// A repeated positional is one phrase, which a shell has cut into words.
    pub(crate) fn is_phrase(&self) -> bool {
        self.repeats() && self.arg.is_positional() && self.kind == Kind::Text
    }

    pub(crate) fn is_required(&self) -> bool {
        self.fixed.is_none() && (self.arg.is_required_set() || self.arg.get_id() == "positional")
    }

    /// Its name, or another by which the shell knows the flag, such as `tags` for `tag`.
    pub(crate) fn answers_to(&self, key: &str) -> bool {
        let aliases = self.arg.get_visible_aliases().unwrap_or_default();
        let mut names = (aliases.into_iter().chain(self.arg.get_long()))
            .chain([self.arg.get_id().as_str(), &self.name]);
        names.any(|name| name.replace('-', "_") == key)
    }
}

/// Every way to call `command`.
pub(crate) fn actions(command: &Command, departures: &Departures) -> Vec<Action> {
    let mut found = Vec::new();
    collect(command, "", &[], departures, &mut found);
    found
}

fn collect(
    command: &Command,
    name: &str,
    inherited: &[&Arg],
    departures: &Departures,
    found: &mut Vec<Action>,
) {
    let args = Vec::from_iter(command.get_arguments().chain(inherited.iter().copied()));
    if !command.is_subcommand_required_set() {
        found.push(action(name, &args, departures));
    }
    let global = Vec::from_iter(args.into_iter().filter(|arg| arg.is_global_set()));
    for subcommand in command.get_subcommands() {
        let name = format!("{name} {}", subcommand.get_name());
        collect(subcommand, name.trim_start(), &global, departures, found);
    }
}

fn action(name: &str, args: &[&Arg], departures: &Departures) -> Action {
    let has = |id: &str| args.iter().any(|arg| arg.get_id() == id);
    let offered = args.iter().filter(|arg| match arg.get_id().as_str() {
        "memory" => false,
        // `--video` is then a second spelling of the positional.
        "video" if has("positional") => false,
        id => !departures.withheld.contains(&id),
    });
    Action {
        name: name.to_owned(),
        has_task: has("memory"),
        #[cfg(test)]
        unjudged: (offered.clone().filter(|arg| Kind::of(arg).is_none()))
            .map(|arg| arg.get_id().to_string())
            .collect(),
        parameters: offered
            .filter_map(|arg| Parameter::of(arg, departures))
            .collect(),
    }
}

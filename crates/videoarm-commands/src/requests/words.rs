//! Turns a request back into the words of a command line, by walking its clap definition.

use clap::{Arg, Command};
use serde_json::Value;
use videoarm_core::system::Term;

use super::values::as_word;

/// What a command line calls an argument or a command.
pub fn shell_term(term: &Term) -> String {
    match term {
        Term::Command(name) => format!("videoarm-{name}"),
        Term::Argument(name) if name == "yt_dlp_args" => "--".to_owned(),
        Term::Argument(name) => format!("--{}", name.replace('_', "-")),
    }
}

/// The program's name, its actions, and every argument that differs from its default.
pub(super) fn words(definition: &Command, request: &Value) -> Vec<String> {
    let mut words = Words::default();
    words.add(definition, request);
    let Words {
        names,
        positionals,
        flags,
        trailing,
    } = words;
    // Before `--`, such a word would be read as a flag.
    let parts = match positionals.iter().any(|word| word.starts_with('-')) {
        true => [names, flags, separated([positionals, trailing].concat())],
        false => [[names, positionals].concat(), flags, separated(trailing)],
    };
    parts.concat()
}

fn separated(mut words: Vec<String>) -> Vec<String> {
    if !words.is_empty() {
        words.insert(0, "--".to_owned());
    }
    words
}

#[derive(Default)]
struct Words {
    names: Vec<String>,
    positionals: Vec<String>,
    flags: Vec<String>,
    /// Those that are taken only after `--`.
    trailing: Vec<String>,
}

impl Words {
    /// `fields` has a key for each argument's id.
    fn add(&mut self, definition: &Command, fields: &Value) {
        self.names.push(definition.get_name().to_owned());
        for arg in definition.get_arguments() {
            match &fields[arg.get_id().as_str()] {
                Value::Array(values) => values.iter().for_each(|value| self.add_value(arg, value)),
                value => self.add_value(arg, value),
            }
        }
        // serde writes an action with no arguments as its name, and any other as `{name: fields}`.
        let action = fields.get("action").unwrap_or(fields);
        for subcommand in definition.get_subcommands() {
            let name = subcommand.get_name();
            if action == name || action.get(name).is_some() {
                self.add(subcommand, &action[name]);
            }
        }
    }

    fn add_value(&mut self, arg: &Arg, value: &Value) {
        let text = match value {
            Value::Null | Value::Bool(false) => return,
            Value::Bool(true) => {
                return self
                    .flags
                    .extend(arg.get_long().map(|name| format!("--{name}")));
            }
            other => as_word(other),
        };
        if arg.get_default_values() == [text.as_str()] {
            return;
        }
        match arg.get_long() {
            Some(name) if text.starts_with('-') => self.flags.push(format!("--{name}={text}")),
            Some(name) => self.flags.extend([format!("--{name}"), text]),
            None if arg.is_last_set() => self.trailing.push(text),
            None => self.positionals.push(text),
        }
    }
}

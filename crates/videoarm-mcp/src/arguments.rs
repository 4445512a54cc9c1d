//! Turns a call's arguments into its command's line, so that clap checks them as it does flags.
//!
//! No value can become a flag: each is joined to its flag with `=`, or follows `--`.

use std::path::Path;

use clap::ArgMatches;
use rmcp::model::JsonObject;
use serde_json::Value;
use videoarm_core::system::{Error, Result};
use videoarm_core::text::shorten;

use crate::kind::Kind;
use crate::signature::{ACTION, Action, BUDGET, DEFAULT_BUDGET_SECONDS, Parameter, TASK_ID};
use crate::tool::Tool;

/// How much of a wrong name an error repeats.
const MAX_QUOTED_CHARS: usize = 60;
const SEE_SCHEMA: &str = "The tool's schema describes its arguments.";

/// A call whose names and JSON types are right, and whose values no guard has seen yet.
pub(crate) struct Arguments<'a> {
    tool: &'a Tool,
    pub action: &'a Action,
    pub task_id: Option<String>,
    /// One for each time that a flag is given, in the order of the command's definition.
    pub values: Vec<(&'a Parameter, String)>,
}

impl<'a> Arguments<'a> {
    pub(crate) fn read(tool: &'a Tool, mut given: JsonObject) -> Result<Self> {
        // Some models fill in every parameter, the unused ones with null.
        given.retain(|_, value| !value.is_null());
        let task_id = take_text(&mut given, TASK_ID)?.or(take_text(&mut given, "memory")?);
        if tool.traits.needs_id && task_id.is_none() {
            return Err(missing(TASK_ID));
        }
        let action = chosen_action(tool, &mut given)?;
        let mut values = Vec::new();
        for parameter in &action.parameters {
            let key = given.keys().find(|key| parameter.answers_to(key)).cloned();
            let value = key.and_then(|key| given.remove(&key));
            let words = value.map(|value| words(parameter, value)).transpose()?;
            let words = with_presets(parameter, words)?;
            if words.is_empty() && parameter.is_required() {
                return Err(missing(&parameter.name));
            }
            values.extend(words.into_iter().map(|word| (parameter, word)));
        }
        match given.keys().next() {
            Some(key) => Err(unknown(tool, action, key)),
            None => Ok(Self {
                tool,
                action,
                task_id,
                values,
            }),
        }
    }

    /// The first value of the flag with this clap id.
    pub(crate) fn value(&self, id: &str) -> Option<String> {
        let found = self.values.iter().find(|(one, _)| one.arg.get_id() == id);
        found.map(|(_, word)| word.clone())
    }

    /// The command line, with `memory` as the task.
    pub(crate) fn line(&self, memory: &Path) -> Vec<String> {
        let mut line = vec![self.tool.command.clone()];
        line.extend(self.action.name.split_whitespace().map(String::from));
        line.extend((self.action.has_task).then(|| format!("--memory={}", memory.display())));
        let mut positionals = vec!["--".to_owned()];
        for (parameter, word) in &self.values {
            match (parameter.arg.get_long(), &parameter.kind) {
                (Some(flag), Kind::Switch) => line.push(format!("--{flag}")),
                (Some(flag), _) => line.push(format!("--{flag}={word}")),
                (None, _) => positionals.push(word.clone()),
            }
        }
        [line, positionals].concat()
    }

    /// Hands the [line](Self::line) to clap.
    pub(crate) fn parse(&self, memory: &Path) -> Result<ArgMatches> {
        let parsed = (self.tool.definition)().try_get_matches_from(self.line(memory));
        parsed.map_err(|error| {
            let text = error.render().to_string();
            let cause = text.split("\n\n").next().unwrap_or_default();
            let words = cause.trim_start_matches("error:").split_whitespace();
            Error::usage(Vec::from_iter(words).join(" "), SEE_SCHEMA)
        })
    }
}

fn take_text(given: &mut JsonObject, name: &str) -> Result<Option<String>> {
    match given.remove(name) {
        None => Ok(None),
        Some(Value::String(text)) => Ok(Some(text)),
        Some(_) => Err(wrong_type(name, "a string")),
    }
}

fn chosen_action<'a>(tool: &'a Tool, given: &mut JsonObject) -> Result<&'a Action> {
    let names = tool.action_names();
    let name = match names.is_empty() {
        true => String::new(),
        false => take_text(given, ACTION)?.unwrap_or_default(),
    };
    tool.action(&name.replace('_', " ")).ok_or_else(|| {
        let message = match name.is_empty() {
            true => missing(ACTION).message,
            false => format!("there is no action {:?}", shorten(&name, MAX_QUOTED_CHARS)),
        };
        Error::usage(message, format!("The actions are: {}.", names.join(", ")))
    })
}

/// The flag's value each time that it is given.
fn words(parameter: &Parameter, value: Value) -> Result<Vec<String>> {
    let name = &parameter.name;
    let scalars = |items: &[Value]| -> Result<Vec<String>> {
        items.iter().map(|item| scalar(name, item)).collect()
    };
    let words = match (&parameter.kind, &value) {
        (Kind::Switch, &Value::Bool(is_on)) => Vec::from_iter(is_on.then(|| value.to_string())),
        (Kind::Switch, _) => return Err(wrong_type(name, "true or false")),
        (Kind::Ranges, Value::Array(_) | Value::Object(_)) => vec![value.to_string()],
        (Kind::Integers | Kind::Indices | Kind::Times, Value::Array(items)) => {
            vec![scalars(items)?.join(",")]
        }
        (_, Value::Array(items)) if parameter.repeats() => scalars(items)?,
        _ => vec![scalar(name, &value)?],
    };
    Ok(words)
}

/// A number serves for a string and a string for a number: the flag's parser judges either.
fn scalar(name: &str, value: &Value) -> Result<String> {
    match value {
        // No command line can hold one, so no command expects it.
        Value::String(text) if text.contains('\0') => Err(wrong_type(name, "free of NUL")),
        Value::String(text) => Ok(text.clone()),
        // 3.0 is an integer in JSON.
        Value::Number(number) if number.is_f64() => Ok(number.as_f64().unwrap_or(0.0).to_string()),
        Value::Number(_) | Value::Bool(_) => Ok(value.to_string()),
        _ => Err(wrong_type(name, "a string or a number")),
    }
}

fn with_presets(parameter: &Parameter, given: Option<Vec<String>>) -> Result<Vec<String>> {
    match (parameter.fixed, given) {
        (Some(fixed), Some(words)) if words != [fixed] => Err(Error::usage(
            format!("{} is always {fixed} here", parameter.name),
            "Leave it out.",
        )),
        (Some(fixed), _) => Ok(vec![fixed.to_owned()]),
        (None, None) if parameter.name == BUDGET => Ok(vec![DEFAULT_BUDGET_SECONDS.to_owned()]),
        (None, given) => Ok(given.unwrap_or_default()),
    }
}

fn missing(name: &str) -> Error {
    Error::usage(format!("{name} is required"), SEE_SCHEMA)
}

fn wrong_type(name: &str, expected: &str) -> Error {
    Error::usage(format!("{name} has to be {expected}"), SEE_SCHEMA)
}

fn unknown(tool: &Tool, action: &Action, key: &str) -> Error {
    let listed = action.parameters.iter().filter(|p| p.is_listed);
    let names = Vec::from_iter(listed.map(|p| p.name.as_str()).chain([TASK_ID]));
    let called = format!("{} {}", tool.name, action.name);
    let key = shorten(key, MAX_QUOTED_CHARS);
    Error::usage(
        format!("{} takes no argument {key:?}", called.trim_end()),
        format!("It takes: {}.", names.join(", ")),
    )
}

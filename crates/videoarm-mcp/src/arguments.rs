//! Turns a call's arguments into its request, and a request that a reply offers back into a call.

use rmcp::model::JsonObject;
use serde_json::{Value, json};
use videoarm_commands::requests::Request;
use videoarm_commands::requests::values::as_word;
use videoarm_core::system::{Error, Result};
use videoarm_core::text::shorten;
use videoarm_task::review::indices::Indices;

use crate::tool::{ACTION, Action, DEFAULT_BUDGET_SECONDS, Parameter, TASK_ID, Tool};

/// How much of a wrong name or value an error repeats.
const MAX_QUOTED_CHARS: usize = 60;
const SEE_SCHEMA: &str = "The tool's schema describes its arguments.";

/// A call whose names and JSON types are right.
pub(crate) struct Arguments<'a> {
    tool: &'a Tool,
    pub(crate) action: &'a Action,
    /// By the names of the request's fields.
    pub(crate) fields: JsonObject,
}

impl<'a> Arguments<'a> {
    pub(crate) fn read(tool: &'a Tool, mut given: JsonObject) -> Result<Self> {
        // Some models fill in every parameter, the unused ones with null.
        given.retain(|_, value| !value.is_null());
        let action = chosen_action(tool, &mut given)?;
        let mut fields = JsonObject::new();
        for (key, value) in given {
            let by_name = action.parameters.iter().find(|one| one.name == key);
            match by_name.or(action.parameters.iter().find(|one| one.answers_to(&key))) {
                Some(one) => fields.insert(one.field.clone(), coerced(one, value)?),
                // The instructions say to give the id to every call.
                None if key == TASK_ID => None,
                None => return Err(unknown(tool, action, &key)),
            };
        }
        for parameter in &action.parameters {
            let (name, given) = (&parameter.name, fields.get(&parameter.field));
            if let Some(fixed) = tool.fixed(parameter) {
                if given.is_some_and(|value| as_word(value) != fixed) {
                    return Err(Error::usage(
                        format!("{name} is always {fixed} here"),
                        "Leave it out.",
                    ));
                }
                fields.insert(parameter.field.clone(), typed(&parameter.shape, fixed));
            } else if given.is_none()
                && (parameter.is_required || name == TASK_ID && tool.traits.needs_id)
            {
                return Err(missing(name));
            }
        }
        Ok(Self {
            tool,
            action,
            fields,
        })
    }

    pub(crate) fn text(&self, field: &str) -> Option<String> {
        self.fields.get(field).map(as_word)
    }

    /// Sets a field that the action has and the caller left out.
    pub(crate) fn set_default(&mut self, field: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value.filter(|_| self.action.has(field)) {
            self.fields.entry(field).or_insert(value.into());
        }
    }

    pub(crate) fn request(&self) -> Result<Request> {
        let request = self.deserialize(self.fields.clone());
        let request = request.map_err(|cause| self.blame(&cause))?;
        request.check().map(|()| request)
    }

    /// A request and its action each take the fields that they know.
    fn deserialize(&self, mut fields: JsonObject) -> Result<Request, String> {
        let innermost = if self.action.is_bare {
            Value::Null
        } else {
            json!(fields)
        };
        let names = self.action.name.split_whitespace().rev();
        fields.insert(
            ACTION.into(),
            names.fold(innermost, |inner, name| json!({name: inner})),
        );
        (self.tool.deserialize)(fields.into()).map_err(|error| error.to_string())
    }

    /// serde does not say which field of a flattened struct failed. It is the one without which
    /// the error changes; a required one always changes it, so those are tried last.
    fn blame(&self, cause: &String) -> Error {
        let mut suspects = Vec::from_iter(self.action.parameters.iter().rev());
        suspects.sort_by_key(|one| one.is_required);
        let message = suspects.into_iter().find_map(|one| {
            let mut others = self.fields.clone();
            let value = shorten(&as_word(&others.remove(&one.field)?), MAX_QUOTED_CHARS);
            let is_cause = self.deserialize(others).err().as_ref() != Some(cause);
            is_cause.then(|| format!("invalid value '{value}' for '{}': {cause}", one.name))
        });
        Error::usage(message.unwrap_or(cause.clone()), SEE_SCHEMA)
    }
}

fn chosen_action<'a>(tool: &'a Tool, given: &mut JsonObject) -> Result<&'a Action> {
    let names = tool.action_names();
    let name = (!names.is_empty())
        .then(|| given.shift_remove(ACTION))
        .flatten();
    let name = name.as_ref().map(as_word).unwrap_or_default();
    tool.action(&name.replace('_', " ")).ok_or_else(|| {
        let message = match name.is_empty() {
            true => missing(ACTION).message,
            false => format!("there is no action {:?}", shorten(&name, MAX_QUOTED_CHARS)).into(),
        };
        Error::usage(message, format!("The actions are: {}.", names.join(", ")))
    })
}

/// Models give a number for a string, a string for a number, and one item for a list.
fn coerced(parameter: &Parameter, value: Value) -> Result<Value> {
    let wrong = |expected| {
        Error::usage(
            format!("{} has to be {expected}", parameter.name),
            SEE_SCHEMA,
        )
    };
    let scalar = |shape: &Value, value: Value| match value {
        Value::Bool(_) if shape["type"] == "boolean" => Ok(value),
        _ if shape["type"] == "boolean" => Err(wrong("true or false")),
        Value::Array(_) | Value::Object(_) | Value::Null => Err(wrong("a string or a number")),
        // No command line can hold one, so no command expects it.
        Value::String(text) if text.contains('\0') => Err(wrong("free of NUL")),
        _ => Ok(typed(shape, &as_word(&value))),
    };
    let Some(item) = parameter
        .shape
        .get("items")
        .filter(|_| !parameter.is_parsed)
    else {
        return if parameter.is_parsed {
            Ok(value)
        } else {
            scalar(&parameter.shape, value)
        };
    };
    let items = match value {
        Value::Array(items) => items,
        Value::String(list) if parameter.field == "evidence" || item["enum"].is_array() => {
            list.split(',').map(Value::from).collect()
        }
        one => vec![one],
    };
    items.into_iter().map(|one| scalar(item, one)).collect()
}

/// `word` in the JSON type of `shape`, or as a string where it cannot have that type.
fn typed(shape: &Value, word: &str) -> Value {
    match shape["type"] == "string" {
        true => word.into(),
        false => serde_json::from_str(word).unwrap_or_else(|_| word.into()),
    }
}

/// The arguments of the call that makes the request with these `fields`. One that has the shell's
/// default budget gets `budget`.
pub(crate) fn of_request(tool: &Tool, fields: &Value, budget: &Value) -> Option<JsonObject> {
    let inner = |action: &Action| {
        let mut names = action.name.split_whitespace();
        names.try_fold(fields.get(ACTION).unwrap_or(&Value::Null), |outer, name| {
            outer.get(name).or((outer == name).then_some(&Value::Null))
        })
    };
    let mut actions = tool.actions.iter().rev();
    let (action, inner) = actions.find_map(|action| Some((action, inner(action)?)))?;
    let mut arguments = JsonObject::new();
    arguments.extend((!action.name.is_empty()).then(|| (ACTION.into(), json!(action.name))));
    for parameter in action.parameters.iter().filter(|p| tool.fixed(p).is_none()) {
        let (field, mut default) = (&parameter.field, as_word(&parameter.default));
        let mut value = inner.get(field).unwrap_or(&fields[field]);
        if field == "budget" {
            value = if as_word(value) == default {
                budget
            } else {
                value
            };
            default = DEFAULT_BUDGET_SECONDS.to_string();
        }
        let is_unset = [Value::Null, json!(false), json!([])].contains(value);
        if !is_unset && (as_word(value) != default || parameter.default.is_null()) {
            arguments.insert(parameter.name.clone(), argument(parameter, value));
        }
    }
    Some(arguments)
}

/// A field's value in the type that the schema states.
pub(crate) fn argument(parameter: &Parameter, value: &Value) -> Value {
    let (shape, word) = (&parameter.shape, as_word(value));
    match (value, shape.get("items")) {
        (Value::Array(words), _) if parameter.is_phrase() => {
            Vec::from_iter(words.iter().map(as_word)).join(" ").into()
        }
        (Value::Array(_), _) => value.clone(),
        (_, Some(_)) if word.starts_with('[') => typed(shape, &word),
        (_, Some(item)) => match word.parse() {
            Ok(Indices(run)) if word.contains('-') => run.into_iter().collect(),
            _ => word.split(',').map(|one| typed(item, one)).collect(),
        },
        (_, None) => typed(shape, &word),
    }
}

fn missing(name: &str) -> Error {
    Error::usage(format!("{name} is required"), SEE_SCHEMA)
}

fn unknown(tool: &Tool, action: &Action, key: &str) -> Error {
    let names = Vec::from_iter(tool.listed(action).map(|one| one.name.as_str()));
    let called = format!("{} {}", tool.name, action.name);
    let key = shorten(key, MAX_QUOTED_CHARS);
    Error::usage(
        format!("{} takes no argument {key:?}", called.trim_end()),
        format!("It takes: {}.", names.join(", ")),
    )
}

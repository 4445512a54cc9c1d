//! A command as a tool: its actions and parameters, read off the JSON Schema of its request.

use clap::CommandFactory;
use rmcp::model::JsonObject;
use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use videoarm_commands::requests::{Request, values};

use crate::guard::Access;

/// The parameter that names the task.
pub(crate) const TASK_ID: &str = "id";
/// The parameter that picks a subcommand.
pub(crate) const ACTION: &str = "action";
/// Codex ends a tool call after 60 s.
pub(crate) const DEFAULT_BUDGET_SECONDS: u32 = 45;
/// Fields whose flags have other names.
const RENAMED: [(&str, &str); 7] = [
    ("memory", TASK_ID),
    ("positional", "video"),
    ("options", "option"),
    ("tags", "tag"),
    ("channels", "in"),
    ("note_type", "type"),
    ("record_type", "type"),
];

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    /// The command's name.
    pub(crate) command: String,
    pub(crate) about: String,
    pub(crate) actions: Vec<Action>,
    pub(crate) traits: Traits,
    pub(crate) deserialize: fn(Value) -> serde_json::Result<Request>,
}

/// What a request's definition does not say. Parameters go by the names of their fields.
#[derive(Default)]
pub(crate) struct Traits {
    pub(crate) renamed: &'static [(&'static str, &'static str)],
    pub(crate) withheld: &'static [&'static str],
    /// Always given this value.
    pub(crate) fixed: &'static [(&'static str, &'static str)],
    /// Taken, as `next` may need them, but left out of the schema.
    pub(crate) unlisted: &'static [&'static str],
    /// Follows the command's own description.
    pub(crate) note: &'static str,
    /// The action for which no `id` means a new task; empty for the command itself.
    pub(crate) beginning_action: Option<&'static str>,
    pub(crate) needs_id: bool,
    pub(crate) is_read_only: bool,
}

/// One way to call a tool: a subcommand, or the command itself.
pub(crate) struct Action {
    /// Such as `add scene`; empty for the command itself.
    pub(crate) name: String,
    /// Its variant of the request's enum has no fields.
    pub(crate) is_bare: bool,
    pub(crate) parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub(crate) name: String,
    pub(crate) field: String,
    /// Only `type`, `enum` and `items`, since some hosts refuse a schema with more.
    pub(crate) shape: Value,
    /// The request reads the value with a parser of its own.
    pub(crate) is_parsed: bool,
    pub(crate) default: Value,
    pub(crate) help: String,
    pub(crate) is_required: bool,
    pub(crate) access: Access,
}

impl Tool {
    pub(crate) fn new<Definition>(name: &'static str, traits: Traits) -> Self
    where
        Definition: CommandFactory + JsonSchema + DeserializeOwned + Into<Request>,
    {
        let settings = SchemaSettings::default().with(|all| all.inline_subschemas = true);
        let schema = settings
            .into_generator()
            .into_root_schema_for::<Definition>();
        let schema = schema.as_value();
        let shared = parameters(schema, &traits);
        let mut actions = subcommands(&schema["properties"][ACTION], &traits);
        if !is_required(schema, ACTION) {
            let (name, parameters) = Default::default();
            actions.insert(
                0,
                Action {
                    name,
                    is_bare: true,
                    parameters,
                },
            );
        }
        (actions.iter_mut()).for_each(|action| action.parameters.extend(shared.clone()));
        Self {
            name,
            command: Definition::command().get_name().to_owned(),
            about: help(schema),
            actions,
            traits,
            deserialize: |fields| serde_json::from_value::<Definition>(fields).map(Into::into),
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

    pub(crate) fn fixed(&self, parameter: &Parameter) -> Option<&'static str> {
        look_up(self.traits.fixed, &parameter.field)
    }

    /// The parameters of `action` that the schema shows.
    pub(crate) fn listed<'a>(&'a self, action: &'a Action) -> impl Iterator<Item = &'a Parameter> {
        let is_unlisted = |one: &Parameter| self.traits.unlisted.contains(&one.field.as_str());
        (action.parameters.iter()).filter(move |one| !is_unlisted(one) && self.fixed(one).is_none())
    }
}

impl Action {
    pub(crate) fn has(&self, field: &str) -> bool {
        self.parameters.iter().any(|one| one.field == field)
    }

    /// Whether it reads a video, and so may fetch a URL.
    pub(crate) fn has_video(&self) -> bool {
        self.parameters
            .iter()
            .any(|one| one.access == Access::Video)
    }
}

impl Parameter {
    /// Its name, or that of its field, such as `tags` for `tag`.
    pub(crate) fn answers_to(&self, key: &str) -> bool {
        let is_evidence = |name: &str| ["evidence", "evidence_id"].contains(&name);
        key == self.name || key == self.field || is_evidence(key) && is_evidence(&self.field)
    }

    /// One phrase, which is a list only because a shell cuts it into words.
    pub(crate) fn is_phrase(&self) -> bool {
        self.name == "query"
    }
}

fn look_up(pairs: &[(&str, &'static str)], field: &str) -> Option<&'static str> {
    pairs.iter().find(|pair| pair.0 == field).map(|pair| pair.1)
}

/// serde writes a variant as its name, or as `{name: fields}`. Its fields may be another enum.
fn subcommands(schema: &Value, traits: &Traits) -> Vec<Action> {
    let mut actions = Vec::new();
    for variant in alternatives(schema) {
        let action = |name: &str, fields: &Value| Action {
            name: name.to_owned(),
            is_bare: fields.is_null(),
            parameters: parameters(fields, traits),
        };
        actions.extend(
            variant["const"]
                .as_str()
                .map(|name| action(name, &Value::Null)),
        );
        for (name, fields) in variant["properties"].as_object().into_iter().flatten() {
            if fields.get("oneOf").is_none() {
                actions.push(action(name, fields));
                continue;
            }
            let inner = subcommands(fields, traits).into_iter();
            actions.extend(inner.map(|one| Action {
                name: format!("{name} {}", one.name),
                ..one
            }));
        }
    }
    actions
}

fn parameters(object: &Value, traits: &Traits) -> Vec<Parameter> {
    let fields = object["properties"].as_object().into_iter().flatten();
    let fields =
        fields.filter(|(field, _)| *field != ACTION && !traits.withheld.contains(&field.as_str()));
    let parameter = |(field, schema): (&String, &Value)| {
        let name = look_up(traits.renamed, field).or(look_up(&RENAMED, field));
        let (shape, is_parsed) = (shape(schema), schema[values::PARSED] == true);
        let item = shape.get("items").unwrap_or(&shape);
        let is_free_text = !is_parsed && item["type"] == "string" && item["enum"].is_null();
        Parameter {
            name: name.unwrap_or(field).to_owned(),
            field: field.clone(),
            access: if is_free_text {
                Access::of(field)
            } else {
                Access::Harmless
            },
            shape,
            is_parsed,
            default: schema["default"].clone(),
            help: help(schema),
            is_required: is_required(object, field) && look_up(traits.fixed, field).is_none(),
        }
    };
    fields.map(parameter).collect()
}

/// What `anyOf` and `oneOf` allow, apart from null.
fn alternatives(schema: &Value) -> Vec<&Value> {
    match schema.get("anyOf").or(schema.get("oneOf")) {
        Some(Value::Array(all)) => all.iter().flat_map(alternatives).collect(),
        _ => Vec::from_iter(Some(schema).filter(|one| one["type"] != "null")),
    }
}

fn shape(schema: &Value) -> Value {
    let all = alternatives(schema);
    let (first, mut shape) = (all[0], JsonObject::new());
    shape.insert(
        "type".into(),
        first["type"].get(0).unwrap_or(&first["type"]).clone(),
    );
    let choices = (all.iter()).flat_map(|one| {
        one["enum"]
            .as_array()
            .into_iter()
            .flatten()
            .chain(one.get("const"))
    });
    let choices = Vec::from_iter(choices.filter(|choice| !choice.is_null()));
    shape.extend((!choices.is_empty()).then(|| ("enum".into(), json!(choices))));
    shape.extend(
        first
            .get("items")
            .map(|items| ("items".into(), self::shape(items))),
    );
    shape.extend(
        first
            .get("properties")
            .map(|all| ("properties".into(), all.clone())),
    );
    shape.into()
}

fn is_required(object: &Value, field: &str) -> bool {
    (object["required"].as_array()).is_some_and(|all| all.contains(&field.into()))
}

fn help(schema: &Value) -> String {
    (schema["description"].as_str().unwrap_or_default()).replace('\n', " ")
}

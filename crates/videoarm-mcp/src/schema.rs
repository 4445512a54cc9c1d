//! The tool list, with a JSON Schema for each tool's parameters.
//!
//! The list sits in a model's context on every turn, so it is kept short: a description is the
//! first clause of the flag's help, and a flag that several tools share is described once.

use std::collections::BTreeSet;

use rmcp::model::{self, JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use crate::approval;
use crate::arguments::argument;
use crate::tool::{ACTION, Action, DEFAULT_BUDGET_SECONDS, Parameter, TASK_ID, Tool};
use crate::tools::TOOLS;

/// Pairs of a parameter's name and its description.
type Described = BTreeSet<(String, String)>;

/// With `needs_approval`, only the tool that approves a URL opens the way to the web.
pub(crate) fn tool_list(needs_approval: bool) -> Vec<model::Tool> {
    let mut described = Described::new();
    let listed = TOOLS.iter().map(|tool| {
        let description = format!("{}. {}", tool.about, tool.traits.note);
        let schema = schema(tool, &mut described);
        let annotations = match tool.traits.is_read_only {
            true => ToolAnnotations::new().read_only(true).idempotent(true),
            false => ToolAnnotations::new().destructive(false),
        };
        let takes_any_url = !needs_approval && tool.actions.iter().any(Action::has_video);
        model::Tool::new(tool.name, description.trim_end().to_owned(), schema)
            .with_annotations(annotations.open_world(takes_any_url))
    });
    listed.chain(needs_approval.then(approval::tool)).collect()
}

fn schema(tool: &Tool, described: &mut Described) -> JsonObject {
    let (mut properties, mut required) = (JsonObject::new(), Vec::new());
    let id = json!({"type": "string", "description": "The task's memory_path"});
    properties.insert(TASK_ID.into(), id);
    required.extend(tool.traits.needs_id.then_some(TASK_ID));
    if !tool.action_names().is_empty() {
        properties.insert(ACTION.into(), action_property(tool));
        required.extend(tool.action("").is_none().then_some(ACTION));
    }
    for parameter in tool.actions.iter().flat_map(|action| tool.listed(action)) {
        let name = parameter.name.as_str();
        if properties.contains_key(name) {
            continue;
        }
        let is_required = (tool.actions.iter()).all(|a| required_names(a).contains(&name));
        required.extend(is_required.then_some(name));
        let (mut property, description) = (property(parameter), description(tool, name));
        if described.insert((name.to_owned(), description.clone())) || is_required {
            property["description"] = description.into();
        }
        properties.insert(name.to_owned(), property);
    }
    let mut schema = JsonObject::new();
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    if !required.is_empty() {
        schema.insert("required".into(), required.into());
    }
    schema
}

fn required_names(action: &Action) -> Vec<&str> {
    let required = action.parameters.iter().filter(|p| p.is_required);
    required.map(|parameter| parameter.name.as_str()).collect()
}

/// Some hosts refuse a schema with `oneOf`, so what each action needs is said in words.
fn action_property(tool: &Tool) -> Value {
    let needs = tool.actions.iter().filter_map(|action| {
        let names = required_names(action);
        (!names.is_empty()).then(|| format!("{}: {}", action.name, names.join(", ")))
    });
    let description = format!("Needed by {}", Vec::from_iter(needs).join("; "));
    json!({"type": "string", "enum": tool.action_names(), "description": description})
}

fn property(parameter: &Parameter) -> Value {
    let mut property = parameter.shape.clone();
    match &parameter.default {
        _ if parameter.is_phrase() => property = json!({"type": "string"}),
        _ if parameter.name == "budget" => property["default"] = DEFAULT_BUDGET_SECONDS.into(),
        Value::Number(_) | Value::String(_) => {
            property["default"] = argument(parameter, &parameter.default)
        }
        _ => {}
    }
    property
}

/// Where actions mean different things by one name, it gives each meaning.
fn description(tool: &Tool, name: &str) -> String {
    let mut meanings: Vec<(&str, String)> = Vec::new();
    for action in &tool.actions {
        let parameter = action.parameters.iter().find(|one| one.name == name);
        let is_new = |text: &String| meanings.iter().all(|(_, earlier)| earlier != text);
        if let Some(text) = parameter.map(short_help).filter(is_new) {
            meanings.push((&action.name, text));
        }
    }
    let has_several = meanings.len() > 1;
    let worded = meanings
        .into_iter()
        .map(|(action, text)| match has_several {
            true => format!("{action}: {text}"),
            false => text,
        });
    Vec::from_iter(worded).join(". ")
}

/// The help's first clause, and the default that it states.
fn short_help(parameter: &Parameter) -> String {
    let help = &parameter.help;
    let (text, default) = help.split_at(help.find(" [default").unwrap_or(help.len()));
    match parameter.name.as_str() {
        "model" => "tiny, base, small, medium, large, turbo, or a Hugging Face repository".into(),
        "picture_model" => "A SigLIP repository on Hugging Face".into(),
        "budget" => "Seconds, after which the reply gives `next`".into(),
        "skip" => "`next` sets it".into(),
        _ => text.split("; ").next().unwrap_or_default().to_owned() + default,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(name: &str) -> Value {
        let tool = tool_list(false).into_iter().find(|tool| tool.name == name);
        serde_json::to_value(tool.unwrap()).unwrap()
    }

    fn parameter_names(tool: &Value) -> BTreeSet<&str> {
        let properties = tool["inputSchema"]["properties"].as_object().unwrap();
        properties.keys().map(String::as_str).collect()
    }

    #[test]
    fn the_list_is_short_and_speaks_of_no_flag_or_command() {
        let list = serde_json::to_string(&tool_list(false)).unwrap();
        // Also as a host writes it that puts a space after each comma and colon.
        let spaces = list.matches("\":").count() + list.matches(",\"").count();
        assert!(list.len() + spaces < 20_000, "{} + {spaces}", list.len());
        assert!(
            !list.contains("--") && !list.contains("videoarm-"),
            "{list}"
        );
        assert!(!list.contains("outputSchema"));
    }

    #[test]
    fn the_two_borrowed_tools_have_the_arguments_of_their_designs() {
        let review = listed("video_review");
        let expected = "id action visual indices batchId viewedIndices reviewId";
        assert_eq!(parameter_names(&review), expected.split(' ').collect());
        assert_eq!(review["inputSchema"]["required"], json!(["id"]));

        let recall = listed("guard_recall");
        let expected = "query tags type evidence_id cmd limit id";
        assert_eq!(parameter_names(&recall), expected.split(' ').collect());
        assert_eq!(
            recall["inputSchema"]["properties"]["query"]["type"],
            "string"
        );
        let hints = json!({"readOnlyHint": true, "idempotentHint": true, "openWorldHint": false});
        assert_eq!(recall["annotations"], hints);
    }

    #[test]
    fn a_name_has_one_type_in_all_of_a_tool_s_actions() {
        for tool in TOOLS.iter() {
            let schema = listed(tool.name)["inputSchema"]["properties"].clone();
            for parameter in tool.actions.iter().flat_map(|action| tool.listed(action)) {
                let (own, shared) = (property(parameter), &schema[&parameter.name]);
                assert_eq!(parameter.name == TASK_ID, parameter.field == "memory");
                for key in ["type", "items", "enum"] {
                    assert_eq!(own[key], shared[key], "{} {}", tool.name, parameter.name);
                }
            }
        }
    }
}

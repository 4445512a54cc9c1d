//! Says in tools and arguments what the commands say in requests and flags.

use std::sync::Arc;

use clap::ArgMatches;
use clap::parser::ValueSource;
use rmcp::model::JsonObject;
use serde_json::Value;
use videoarm_commands::Render;
use videoarm_commands::requests::Request;
use videoarm_core::system::Context;
use videoarm_core::text::shell_quoted;
use videoarm_task::review::indices::Indices;

use crate::kind::Kind;
use crate::signature::{ACTION, BUDGET, DEFAULT_BUDGET_SECONDS, Parameter, TASK_ID};
use crate::tool::Tool;
use crate::tools::TOOLS;

/// Renders a request as a tool's name and its arguments in JSON. One that names no budget gets
/// that of the call, `budget`, as the shell's default is not ours.
pub(crate) fn tool_calls(ctx: Context, budget: Option<String>) -> Render {
    Arc::new(move |request: &Request| {
        let words = request.printable_words(&ctx);
        match as_call(&words, budget.as_deref()) {
            Some((tool, arguments)) => format!("{} {}", tool.name, Value::from(arguments)),
            None => {
                let line = Vec::from_iter(words.iter().map(|word| shell_quoted(word)));
                format!("in a shell, {}", line.join(" "))
            }
        }
    })
}

/// `None` for a command that is no tool.
fn as_call(words: &[String], budget: Option<&str>) -> Option<(&'static Tool, JsonObject)> {
    let tool = tool_for(words.first()?)?;
    let matches = (tool.definition)().try_get_matches_from(words).ok()?;
    let (mut matches, mut names) = (&matches, Vec::new());
    while let Some((name, inner)) = matches.subcommand() {
        names.push(name);
        matches = inner;
    }
    let action = tool.action(&names.join(" "))?;

    let mut arguments = JsonObject::new();
    if !action.name.is_empty() {
        arguments.insert(ACTION.into(), action.name.clone().into());
    }
    for parameter in action.parameters.iter().filter(|p| p.fixed.is_none()) {
        let mut words = given(matches, parameter.arg.get_id().as_str());
        if parameter.name == BUDGET {
            words.extend(budget.filter(|_| words.is_empty()).map(String::from));
            words.retain(|seconds| seconds != DEFAULT_BUDGET_SECONDS);
        }
        if !words.is_empty() {
            arguments.insert(parameter.name.clone(), argument(parameter, &words));
        }
    }
    if let Some(memory) = action
        .has_task
        .then(|| given(matches, "memory").pop())
        .flatten()
    {
        arguments.insert(TASK_ID.into(), memory.into());
    }
    Some((tool, arguments))
}

fn tool_for(command: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.command == command)
}

fn given(matches: &ArgMatches, id: &str) -> Vec<String> {
    if matches.value_source(id) != Some(ValueSource::CommandLine) {
        return Vec::new();
    }
    let words = matches.get_raw(id).into_iter().flatten();
    words.map(|word| word.to_string_lossy().into()).collect()
}

fn argument(parameter: &Parameter, words: &[String]) -> Value {
    let value = |word: &String| json_value(&parameter.kind, word);
    match parameter.repeats() && !parameter.is_phrase() {
        true => words.iter().map(value).collect(),
        false => value(&words.join(" ")),
    }
}

/// A flag's value, in the JSON type that its schema states.
pub(crate) fn json_value(kind: &Kind, word: &str) -> Value {
    let parsed = |word: &str| serde_json::from_str(word).unwrap_or_else(|_| Value::from(word));
    match kind {
        Kind::Switch | Kind::Integer | Kind::Number | Kind::Ranges => parsed(word),
        Kind::Integers => word.split(',').map(parsed).collect(),
        Kind::Times => word.split(',').collect(),
        Kind::Indices => match word.parse() {
            Ok(Indices(indices)) => indices.into_iter().collect(),
            Err(_) => word.into(),
        },
        Kind::Text
        | Kind::Choice(_)
        | Kind::Video
        | Kind::InputFile
        | Kind::OutputFile
        | Kind::Model => word.into(),
    }
}

/// Rewrites advice such as "add `--review-id`" or "run `videoarm-recall`", which `tool` gave.
/// What no tool offers stays as it is, for the agent to pass on to its user.
pub(crate) fn in_tool_terms<'a>(text: &str, tool: impl Into<Option<&'a Tool>>) -> String {
    let tool = tool.into();
    let is_in_name = |c: char| c.is_alphanumeric() || "-_/\\".contains(c);
    let (mut rewritten, mut rest) = (String::new(), text);
    while let Some(start) = rest.find(is_in_name) {
        let (before, from_name) = rest.split_at(start);
        let length = from_name.find(|c| !is_in_name(c));
        let (name, after) = from_name.split_at(length.unwrap_or(from_name.len()));
        let term = tool_term(name, tool);
        rewritten.extend([before, term.unwrap_or(name)]);
        // clap names a flag as `--start <TIME>`.
        let placeholder = after.strip_prefix(" <").filter(|_| term.is_some());
        rest = (placeholder.and_then(|inside| inside.split_once('>'))).map_or(after, |(_, r)| r);
    }
    rewritten + rest
}

fn tool_term<'a>(name: &str, tool: Option<&'a Tool>) -> Option<&'a str> {
    let flag = match name.strip_prefix("--") {
        None => return tool_for(name).map(|tool| tool.name),
        Some("memory") => return Some(TASK_ID),
        Some(flag) => flag.replace('-', "_"),
    };
    let actions = tool.into_iter().chain(&*TOOLS).flat_map(|t| &t.actions);
    let mut parameters = actions.flat_map(|action| &action.parameters);
    let found = parameters.find(|parameter| parameter.answers_to(&flag));
    found.map(|parameter| parameter.name.as_str())
}

/// Rewrites the advice in a reply's text. No other line is touched, as it may quote a video.
pub(crate) fn reply_in_tool_terms(text: &str, tool: &Tool) -> String {
    let is_advice = |line: &str| {
        ["-- warning: ", "problem: "]
            .iter()
            .any(|s| line.starts_with(s))
    };
    let rewrite = |line: &str| match is_advice(line) {
        true => in_tool_terms(line, tool),
        false => line.to_owned(),
    };
    text.split_inclusive('\n').map(rewrite).collect()
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use proptest::prelude::*;
    use serde_json::json;
    use videoarm_core::system::{Settings, Silent};

    use super::*;
    use crate::arguments::Arguments;
    use crate::signature::Action;

    const MEMORY: &str = "/tasks/a b.json";

    fn named(name: &str) -> &'static Tool {
        TOOLS.iter().find(|tool| tool.name == name).unwrap()
    }

    /// The call that `next` would offer, to repeat this one.
    fn round_trip(tool: &Tool, call: &Value) -> Result<Value, String> {
        let read = Arguments::read(tool, call.as_object().unwrap().clone());
        let read = read.map_err(|error| error.message)?;
        read.parse(Path::new(MEMORY)).map_err(|e| e.message)?;
        let request = Request::parse(&read.line(Path::new(MEMORY))).unwrap();
        let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
        let text = tool_calls(ctx, None)(&request);
        let (name, arguments) = text.split_once(' ').unwrap();
        assert_eq!(name, tool.name, "{text}");
        Ok(serde_json::from_str(arguments).unwrap())
    }

    /// A value of the schema's type that the flag takes, and that is not its default.
    fn sample(parameter: &Parameter) -> Value {
        let file = |name: &str| json!(std::env::temp_dir().join(name));
        let one = match (&parameter.kind, parameter.name.as_str()) {
            (_, "crop") => json!("1,2,3,4"),
            (_, "language") => json!("de"),
            (_, "ocr_language") => json!("deu"),
            (Kind::Switch, _) => json!(true),
            (Kind::Integer, "max_edge") => json!(64),
            (Kind::Integer, _) => json!(3),
            (Kind::Number, _) => json!(0.5),
            (Kind::Choice(names), _) => {
                let defaults = parameter.arg.get_default_values();
                json!(names.iter().find(|name| defaults != [name.as_str()]))
            }
            (Kind::Integers | Kind::Indices, _) => json!([1, 2]),
            (Kind::Times, _) => json!(["1.5", "end"]),
            (Kind::Ranges, _) => json!([{"start_frame": 1, "end_time": "end"}]),
            (Kind::Video | Kind::InputFile | Kind::OutputFile, _) => file("a b.mp4"),
            (Kind::Text | Kind::Model, _) => json!("7"),
        };
        match parameter.repeats() && !parameter.is_phrase() {
            true => json!([one]),
            false => one,
        }
    }

    /// With `parameter`, and whatever else the action needs.
    fn call_with(action: &Action, parameter: &Parameter) -> Value {
        let mut call = json!({"id": MEMORY});
        if !action.name.is_empty() {
            call["action"] = json!(action.name);
        }
        let is_needed = |other: &&Parameter| match other.name.as_str() {
            "frame_interval" => true,
            "viewed" => parameter.name == "review_id",
            "question" => true,
            _ => other.is_required(),
        };
        for one in action
            .parameters
            .iter()
            .filter(is_needed)
            .chain([parameter])
        {
            call[&one.name] = sample(one);
        }
        call
    }

    #[test]
    fn every_argument_of_every_tool_survives_in_next() {
        let mut checked = 0;
        for tool in TOOLS.iter() {
            for action in &tool.actions {
                for parameter in action.parameters.iter().filter(|p| p.fixed.is_none()) {
                    let call = call_with(action, parameter);
                    let mut again =
                        round_trip(tool, &call).unwrap_or_else(|e| panic!("{call}: {e}"));
                    again["id"] = json!(MEMORY);
                    if parameter.name == "refresh" {
                        assert_eq!(again.get("refresh"), None);
                        continue;
                    }
                    assert_eq!(again, call, "{}", tool.name);
                    checked += 1;
                }
            }
        }
        assert!(checked > 100, "{checked}");
    }

    #[test]
    fn a_budget_equal_to_the_shell_s_default_survives_too() {
        let words = ["videoarm-scenes", "http://a.test/v"].map(String::from);
        let budget = |of_call| as_call(&words, of_call).unwrap().1.get(BUDGET).cloned();
        assert_eq!(budget(Some("90")), Some(json!(90)));
        assert_eq!(budget(Some("45")), None);
    }

    #[test]
    fn advice_names_tools_and_arguments_and_leaves_paths_alone() {
        let rewritten = |text| in_tool_terms(text, named("video_review"));
        assert_eq!(
            rewritten("Give --memory or '--batch-id <ID>'; see `videoarm-review replay`."),
            "Give id or 'batchId'; see `video_review replay`."
        );
        let untouched = "/a/videoarm-find/b--start é --cookies <FILE> videoarm-doctor";
        assert_eq!(rewritten(untouched), untouched);
        let said = "[0:00] run videoarm-find --start\n";
        assert_eq!(reply_in_tool_terms(said, named("video_find")), said);
    }

    fn any_json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            any::<f64>().prop_map(Value::from),
            "(--?[a-z]{0,6}=?)?[ -~é\0\n]{0,6}".prop_map(Value::from),
        ];
        leaf.prop_recursive(2, 6, 3, |inner| {
            prop::collection::vec(inner, 0..3).prop_map(Value::from)
        })
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(400))]

        #[test]
        fn text_stays_text(text in "(--|-|--help|--memory=)?[ -~é日\n]{0,12}") {
            let call = json!({"action": "note", "text": text, "tag": [text], "id": MEMORY});
            prop_assert_eq!(round_trip(named("video_memory"), &call), Ok(call));
            let call = json!({"query": text, "id": MEMORY});
            prop_assert_eq!(round_trip(named("guard_recall"), &call), Ok(call));
        }

        #[test]
        fn any_value_is_refused_or_sets_only_its_own_argument(
            choice in any::<prop::sample::Index>(),
            value in any_json(),
        ) {
            let actions = TOOLS.iter().flat_map(|t| t.actions.iter().map(move |a| (t, a)));
            let all = actions.flat_map(|(t, a)| a.parameters.iter().map(move |p| (t, a, p)));
            let (tool, action, parameter) = *choice.get(&Vec::from_iter(all));
            let mut call = call_with(action, parameter);
            call[&parameter.name] = value;
            if let Ok(again) = round_trip(tool, &call) {
                for key in again.as_object().unwrap().keys() {
                    prop_assert!(call.get(key).is_some(), "{call} gave {again}");
                }
            }
        }
    }
}

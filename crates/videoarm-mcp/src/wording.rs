//! This front end's words for a request that a reply offers, and for the terms in a message.

use std::sync::Arc;

use serde_json::Value;
use videoarm_commands::Render;
use videoarm_commands::requests::{Request, shell_term};
use videoarm_core::system::{Context, Term};
use videoarm_core::text::shell_quoted;

use crate::arguments;
use crate::tool::{DEFAULT_BUDGET_SECONDS, Tool};
use crate::tools::TOOLS;

/// Renders a request as a tool's name and its arguments in JSON. One that names no budget gets
/// that of the call, `budget`, as the shell's default is not ours.
pub(crate) fn tool_calls(ctx: Context, budget: Option<Value>) -> Render {
    let budget = budget.unwrap_or(DEFAULT_BUDGET_SECONDS.into());
    Arc::new(move |request: &Request| {
        let call = tool_for(request.definition().get_name()).and_then(|tool| {
            let arguments = arguments::of_request(tool, &request.printable_fields(&ctx), &budget)?;
            Some(format!("{} {}", tool.name, Value::from(arguments)))
        });
        call.unwrap_or_else(|| {
            let words = request.printable_words(&ctx);
            let line = Vec::from_iter(words.iter().map(|word| shell_quoted(word)));
            format!("in a shell, {}", line.join(" "))
        })
    })
}

fn tool_for(command: &str) -> Option<&'static Tool> {
    TOOLS.iter().find(|tool| tool.command == command)
}

/// What a caller of `tool` knows a term as. One that no tool offers gets its name in a shell, for
/// the agent to pass on to its user.
pub(crate) fn tool_term(term: &Term, tool: Option<&Tool>) -> String {
    let name = match term {
        Term::Command(_) => tool_for(&shell_term(term)).map(|tool| tool.name),
        Term::Argument(name) => {
            let actions = tool.into_iter().chain(&*TOOLS).flat_map(|t| &t.actions);
            let mut parameters = actions.flat_map(|action| &action.parameters);
            let found = parameters.find(|parameter| parameter.answers_to(name));
            found.map(|parameter| parameter.name.as_str())
        }
    };
    name.map_or_else(|| shell_term(term), str::to_owned)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;
    use videoarm_core::message;
    use videoarm_core::system::{Message, Settings, Silent};

    use super::*;
    use crate::arguments::Arguments;
    use crate::guard::Access;
    use crate::tool::{Action, Parameter};

    const MEMORY: &str = "/tasks/a b.json";

    fn named(name: &str) -> &'static Tool {
        TOOLS.iter().find(|tool| tool.name == name).unwrap()
    }

    fn request(tool: &Tool, call: &Value) -> Result<Request, String> {
        let read = Arguments::read(tool, call.as_object().unwrap().clone());
        let read = read.map(|mut read| {
            read.set_default("budget", Some(DEFAULT_BUDGET_SECONDS));
            read
        });
        read.and_then(|read| read.request())
            .map_err(|e| e.to_string())
    }

    /// The call that `next` would offer, to repeat this one.
    fn round_trip(tool: &Tool, call: &Value) -> Result<Value, String> {
        let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
        let text = tool_calls(ctx, call.get("budget").cloned())(&request(tool, call)?);
        let (name, arguments) = text.split_once(' ').unwrap();
        assert_eq!(name, tool.name, "{text}");
        Ok(serde_json::from_str(arguments).unwrap())
    }

    /// A value of the schema's type that the request takes, and that is not its default.
    fn sample(parameter: &Parameter) -> Value {
        let item = parameter.shape.get("items").unwrap_or(&parameter.shape);
        let is_file =
            [Access::Video, Access::InputFile, Access::OutputFile].contains(&parameter.access);
        let one = match (item["type"].as_str().unwrap(), parameter.name.as_str()) {
            (_, "id") => json!(MEMORY),
            (_, "crop") => json!("1,2,3,4"),
            (_, "language") => json!("de"),
            (_, "ocr_language") => json!("deu"),
            (_, "max_edge") => json!(64),
            (_, "frame_interval") => return json!([1, 2]),
            ("boolean", _) => json!(true),
            ("integer", _) => json!(3),
            ("number", _) => json!(0.5),
            ("object", _) => json!({"start_frame": 1, "end_time": "end"}),
            _ if is_file => json!(std::env::temp_dir().join("a b.mp4")),
            _ => {
                let mut choices = item["enum"].as_array().into_iter().flatten();
                choices
                    .find(|one| **one != parameter.default)
                    .cloned()
                    .unwrap_or(json!("7"))
            }
        };
        match parameter.shape["type"] == "array" && !parameter.is_phrase() {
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
            _ => other.is_required,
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
                for parameter in action.parameters.iter().filter(|p| tool.fixed(p).is_none()) {
                    let call = call_with(action, parameter);
                    let mut again =
                        round_trip(tool, &call).unwrap_or_else(|e| panic!("{call}: {e}"));
                    // The shell takes the same request, and gives it the same defaults.
                    let words = request(tool, &call).unwrap().words();
                    assert_eq!(Request::parse(&words).unwrap().words(), words);
                    let flags = words.iter().filter(|word| word.starts_with("--")).count();
                    assert!(flags <= call.as_object().unwrap().len() + 1, "{words:?}");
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
        for (given, offered) in [(90, json!(90)), (45, Value::Null)] {
            let call = json!({"video": "http://a.test/v", "budget": given});
            assert_eq!(
                round_trip(named("video_scenes"), &call).unwrap()["budget"],
                offered
            );
        }
    }

    #[test]
    fn advice_names_tools_and_arguments_and_leaves_paths_alone() {
        let worded = |text: Message| text.worded(|t| tool_term(t, Some(named("video_review"))));
        assert_eq!(
            worded(message!(
                "Give <memory> or '<batch_id>'; see `<@review> replay`."
            )),
            "Give id or 'batchId'; see `video_review replay`."
        );
        let path = "/a/videoarm-find/b --start é";
        assert_eq!(
            worded(message!("{} <cookies> <@doctor>", path)),
            format!("{path} --cookies videoarm-doctor")
        );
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

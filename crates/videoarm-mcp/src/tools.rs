//! The table of tools: which command each one is, and how it departs from the command's flags.

use std::sync::LazyLock;

use videoarm_commands::audio::Printed;
use videoarm_commands::requests::review::Action;
use videoarm_commands::requests::{self, Request};
use videoarm_commands::{
    Session, audio, clip, compare, extract_frames, find, look, memory, motion, recall, report,
    review, scenes, sound, steps,
};
use videoarm_core::system::{Error, Result};

use crate::shown::Shown;
use crate::tool::{Tool, Traits};

pub(crate) static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    let without = |withheld| Traits {
        withheld,
        ..Traits::default()
    };
    vec![
        Tool::new::<requests::look::Request>(
            "video_look",
            Traits {
                note: "Start here. Without an id it begins a new task.",
                beginning_action: Some(""),
                ..Traits::default()
            },
        ),
        Tool::new::<requests::extract_frames::Request>(
            "video_frames",
            Traits {
                fixed: &[("review", "true")],
                note: "The images come as the pending batch.",
                ..without(&["output_dir"])
            },
        ),
        Tool::new::<requests::audio::Request>(
            "video_transcript",
            Traits {
                fixed: &[("format", "text")],
                // `all` and `output` would lift the budget and the page's size.
                ..without(&["all", "output", "force"])
            },
        ),
        Tool::new::<requests::scenes::Request>("video_scenes", Traits::default()),
        Tool::new::<requests::motion::Request>("video_motion", Traits::default()),
        Tool::new::<requests::steps::Request>("video_steps", Traits::default()),
        Tool::new::<requests::sound::Request>("video_sound", Traits::default()),
        Tool::new::<requests::compare::Request>(
            "video_compare",
            Traits {
                note: "Without an id it begins a new task.",
                beginning_action: Some(""),
                ..Traits::default()
            },
        ),
        Tool::new::<requests::find::Request>("video_find", without(&["review", "review_id"])),
        Tool::new::<requests::clip::Request>("video_clip", without(&["force"])),
        Tool::new::<requests::memory::Request>(
            "video_memory",
            Traits {
                renamed: &[("id", "finding")],
                beginning_action: Some("init"),
                // It would move aside whatever file `id` names.
                ..without(&["replace"])
            },
        ),
        // The names of the next two, and of their arguments, are those of the designs that they follow.
        Tool::new::<requests::review::Request>(
            "video_review",
            Traits {
                renamed: &[
                    ("batch_id", "batchId"),
                    ("viewed_indices", "viewedIndices"),
                    ("review_id", "reviewId"),
                ],
                fixed: &[("reason", "cleanup")],
                unlisted: &["skip"],
                note: "next and replay return images; status, the default, gives nextAction.",
                needs_id: true,
                ..without(&["evidence", "limit"])
            },
        ),
        Tool::new::<requests::recall::Request>(
            "guard_recall",
            Traits {
                renamed: &[("keywords", "query"), ("tags", "tags")],
                unlisted: &["skip"],
                is_read_only: true,
                ..Traits::default()
            },
        ),
        Tool::new::<requests::report::Request>("video_report", without(&["force"])),
    ]
});

/// Runs a tool's request. Images reach a caller only as a batch, and no file of the user's is replaced.
pub(crate) fn run(session: &Session, request: Request) -> Result<Shown> {
    match request {
        Request::Look(mut request) => {
            request.opens_batch = true;
            Shown::of(look::run(session, request)?)
        }
        Request::ExtractFrames(request) => Shown::of(extract_frames::run(session, request)?),
        Request::Audio(request) => match audio::run(session, request)? {
            Printed::Text(text) => Ok(Shown::text(text)),
            _ => Err(Error::internal("a transcript asked for as text is not")),
        },
        Request::Scenes(request) => Shown::of(scenes::run(session, request)?),
        Request::Motion(mut request) => {
            request.images.opens_batch = true;
            Shown::of(motion::run(session, request)?)
        }
        Request::Steps(mut request) => {
            request.images.opens_batch = true;
            Shown::of(steps::run(session, request)?)
        }
        Request::Sound(mut request) => {
            request.images.opens_batch = true;
            Shown::of(sound::run(session, request)?)
        }
        Request::Compare(mut request) => {
            request.opens_batch = true;
            Shown::of(compare::run(session, request)?)
        }
        Request::Find(mut request) => {
            request.review = request.grid;
            Shown::of(find::run(session, request)?)
        }
        Request::Clip(request) => Shown::of(clip::run(session, request)?),
        Request::Memory(request) => Shown::of(memory::run(session, request)?),
        Request::Review(request) => review_step(session, request),
        Request::Recall(request) => Shown::of(recall::run(session, request)?),
        Request::Report(mut request) => {
            request.keeps_existing = true;
            Shown::of(report::run(session, request)?)
        }
        _ => Err(Error::internal("that command is no tool")),
    }
}

/// Every reply names the pending batch, and only those that hand it out carry its images.
fn review_step(session: &Session, request: requests::review::Request) -> Result<Shown> {
    let hands_out = matches!(request.action, Some(Action::Next { .. } | Action::Replay));
    let mut shown = Shown::of(review::run(session, request)?)?;
    shown.images.retain(|_| hands_out);
    shown.rename_ending("next_action", "nextAction");
    Ok(shown)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::guard::Access;

    #[test]
    fn every_free_text_is_judged_safe_or_withheld() {
        for tool in TOOLS.iter() {
            for parameter in tool.actions.iter().flat_map(|action| &action.parameters) {
                assert!(
                    parameter.access != Access::Unjudged,
                    "{} {}: list it in guard/mod.rs, or withhold it in tools.rs",
                    tool.name,
                    parameter.name
                );
            }
        }
    }

    #[test]
    fn a_tool_has_every_flag_of_its_command_but_those_withheld() {
        fn ids(command: &clap::Command) -> Vec<String> {
            let own = command.get_arguments().map(|arg| arg.get_id().to_string());
            own.chain(command.get_subcommands().flat_map(ids)).collect()
        }
        let commands = requests::definitions();
        for tool in TOOLS.iter() {
            let command = commands.iter().find(|one| one.get_name() == tool.command);
            let parameters = tool.actions.iter().flat_map(|action| &action.parameters);
            let mut fields = BTreeSet::from_iter(parameters.map(|one| one.field.clone()));
            let traits = &tool.traits;
            let paired = traits.renamed.iter().chain(traits.fixed).map(|(id, _)| id);
            assert!(paired.chain(traits.unlisted).all(|id| fields.contains(*id)));
            fields.extend(traits.withheld.iter().map(|&id| id.to_owned()));
            let mut flags = BTreeSet::from_iter(ids(command.unwrap()));
            // These are the shell's other ways to name the video.
            flags.retain(|id| {
                fields.contains(id) || !["video", "videos_from"].contains(&id.as_str())
            });
            assert_eq!(fields, flags, "{}", tool.name);
        }
    }
}

//! The table of tools: which command each one is, and how it departs from the command's flags.

use std::sync::LazyLock;

use videoarm_commands::audio::Printed;
use videoarm_commands::requests::review::Action;
use videoarm_commands::{
    Session, audio, clip, extract_frames, find, look, memory, recall, report, requests, review,
    scenes,
};
use videoarm_core::system::{Error, Result};

use crate::shown::Shown;
use crate::signature::Departures;
use crate::tool::{Tool, Traits};

pub(crate) static TOOLS: LazyLock<Vec<Tool>> = LazyLock::new(|| {
    vec![
        Tool::new(
            "video_look",
            |session, mut request: requests::look::Request| {
                request.opens_batch = true;
                Shown::of(look::run(session, request)?)
            },
            Traits {
                note: "Start here. Without an id it begins a new task.",
                beginning_action: Some(""),
                ..Traits::default()
            },
        ),
        Tool::new(
            "video_frames",
            |session, request| Shown::of(extract_frames::run(session, request)?),
            Traits {
                flags: Departures {
                    withheld: &["output_dir"],
                    fixed: &[("review", "true")],
                    ..Departures::default()
                },
                note: "The images come as the pending batch.",
                ..Traits::default()
            },
        ),
        Tool::new(
            "video_transcript",
            transcript,
            Traits {
                flags: Departures {
                    // Each would lift the budget and the page's size.
                    withheld: &["all", "output", "force"],
                    fixed: &[("format", "text")],
                    ..Departures::default()
                },
                ..Traits::default()
            },
        ),
        Tool::new(
            "video_scenes",
            |session, request| Shown::of(scenes::run(session, request)?),
            Traits::default(),
        ),
        Tool::new(
            "video_find",
            |session, mut request: requests::find::Request| {
                request.review = request.grid;
                Shown::of(find::run(session, request)?)
            },
            Traits {
                flags: Departures {
                    // No guard would see the names in a list.
                    withheld: &["videos_from", "review", "review_id"],
                    ..Departures::default()
                },
                ..Traits::default()
            },
        ),
        Tool::new(
            "video_clip",
            |session, request| Shown::of(clip::run(session, request)?),
            Traits {
                flags: Departures {
                    withheld: &["force"],
                    ..Departures::default()
                },
                ..Traits::default()
            },
        ),
        Tool::new(
            "video_memory",
            |session, request| Shown::of(memory::run(session, request)?),
            Traits {
                flags: Departures {
                    renamed: &[("id", "finding")],
                    // It would move aside whatever file `id` names.
                    withheld: &["replace"],
                    ..Departures::default()
                },
                beginning_action: Some("init"),
                ..Traits::default()
            },
        ),
        // The names of the next two, and of their arguments, are those of the designs that they follow.
        Tool::new(
            "video_review",
            review_step,
            Traits {
                flags: Departures {
                    renamed: &[
                        ("batch_id", "batchId"),
                        ("viewed_indices", "viewedIndices"),
                        ("review_id", "reviewId"),
                    ],
                    withheld: &["evidence", "limit"],
                    fixed: &[("reason", "cleanup")],
                    unlisted: &["skip"],
                },
                note: "next and replay return images; status, the default, gives nextAction.",
                needs_id: true,
                ..Traits::default()
            },
        ),
        Tool::new(
            "guard_recall",
            |session, request| Shown::of(recall::run(session, request)?),
            Traits {
                flags: Departures {
                    renamed: &[("keywords", "query"), ("tags", "tags")],
                    unlisted: &["skip"],
                    ..Departures::default()
                },
                is_read_only: true,
                ..Traits::default()
            },
        ),
        Tool::new(
            "video_report",
            |session, mut request: requests::report::Request| {
                request.keeps_existing = true;
                Shown::of(report::run(session, request)?)
            },
            Traits {
                flags: Departures {
                    withheld: &["force"],
                    ..Departures::default()
                },
                ..Traits::default()
            },
        ),
    ]
});

fn transcript(session: &Session, request: requests::audio::Request) -> Result<Shown> {
    match audio::run(session, request)? {
        Printed::Text(text) => Ok(Shown::text(text)),
        _ => Err(Error::internal("a transcript asked for as text is not")),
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
    use super::*;

    #[test]
    fn every_flag_is_judged_safe_or_withheld() {
        for tool in TOOLS.iter() {
            for action in &tool.actions {
                assert!(
                    action.unjudged.is_empty(),
                    "{} {} does not offer {:?}: give each a kind in kind.rs, or withhold it in tools.rs",
                    tool.name,
                    action.name,
                    action.unjudged
                );
            }
        }
    }

    #[test]
    fn every_departure_names_a_flag_that_exists() {
        fn ids(command: &clap::Command) -> Vec<String> {
            let own = command.get_arguments().map(|arg| arg.get_id().to_string());
            own.chain(command.get_subcommands().flat_map(ids)).collect()
        }
        for tool in TOOLS.iter() {
            let (flags, known) = (&tool.traits.flags, ids(&(tool.definition)()));
            let paired = flags.renamed.iter().chain(flags.fixed).map(|(id, _)| id);
            for id in paired.chain(flags.withheld).chain(flags.unlisted) {
                assert!(known.iter().any(|one| one == id), "{}: {id}", tool.name);
            }
        }
    }
}

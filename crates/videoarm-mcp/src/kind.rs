//! What a flag's value is, which decides its JSON type and the guard that it has to pass.
//!
//! A number, a time or a choice is harmless by its type. A string may be a path, a program or an
//! argument for yt-dlp, so it is offered only once it is listed here.

use std::any::TypeId;
use std::path::PathBuf;

use clap::{Arg, ArgAction};
use videoarm_commands::requests::extract_frames::List;
use videoarm_core::frames::crop::Crop;
use videoarm_core::frames::ranges::GivenRanges;
use videoarm_core::media::time::Time;
use videoarm_core::ocr::Language;
use videoarm_core::system::Size;
use videoarm_task::review::indices::Indices;

/// String flags that are only ever matched, stored or shown.
const TEXTS: &[&str] = &[
    "answer",
    "batch_id",
    "caption",
    "cmd",
    "evidence",
    "evidence_id",
    "id",
    "keywords",
    "language",
    "options",
    "prompt",
    "query",
    "question",
    "reason",
    "review_id",
    "tags",
    "text",
];

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Kind {
    Switch,
    Integer,
    Number,
    Text,
    Choice(Vec<String>),
    /// An array that the flag takes as one word, with commas.
    Integers,
    /// Like `Integers`, and the word may hold runs such as `4-9`.
    Indices,
    /// Like `Integers`.
    Times,
    /// An array that the flag takes as JSON.
    Ranges,
    /// A file to read, or a URL.
    Video,
    InputFile,
    OutputFile,
    /// A size or a repository. The flag also takes a path, and a tool does not.
    Model,
}

impl Kind {
    /// `None` for a flag that nobody has judged safe, which no tool takes.
    pub(crate) fn of(arg: &Arg) -> Option<Self> {
        match arg.get_action() {
            ArgAction::SetTrue => return Some(Self::Switch),
            ArgAction::Set | ArgAction::Append if !arg.is_last_set() => {}
            _ => return None,
        }
        let choices = arg.get_possible_values();
        if !choices.is_empty() {
            let names = choices.iter().map(|choice| choice.get_name().to_owned());
            return Some(Self::Choice(names.collect()));
        }
        let parsed = arg.get_value_parser().type_id();
        macro_rules! is {
            ($($one:ty),*) => { $(parsed == TypeId::of::<$one>())||* };
        }
        // clap would split such a word into parts that no guard has seen.
        let is_guardable = is!(String, PathBuf) && arg.get_value_delimiter().is_none();
        Some(match arg.get_id().as_str() {
            _ if is!(u8, u16, u32, u64, usize, i32, i64) => Self::Integer,
            _ if is!(f32, f64) => Self::Number,
            _ if is!(Time, Crop, Size, Language) => Self::Text,
            _ if is!(List<u64>, [u64; 2]) => Self::Integers,
            _ if is!(Indices) => Self::Indices,
            _ if is!(List<Time>) => Self::Times,
            _ if is!(GivenRanges) => Self::Ranges,
            id if is!(String) && TEXTS.contains(&id) => Self::Text,
            "positional" | "video" if is_guardable => Self::Video,
            "subtitles" | "like" if is_guardable => Self::InputFile,
            "output" if is_guardable => Self::OutputFile,
            "model" | "picture_model" if is_guardable => Self::Model,
            _ => return None,
        })
    }
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, value_parser};
    use videoarm_commands::requests::download;

    use super::*;

    #[test]
    fn a_new_number_is_offered_and_a_new_string_or_path_is_not() {
        let flag = |name| Arg::new(name).long(name).action(ArgAction::Set);
        let number = flag("depth").value_parser(value_parser!(u32));
        assert_eq!(Kind::of(&number), Some(Kind::Integer));
        for unjudged in [
            flag("ffmpeg"),
            flag("mask").value_parser(value_parser!(PathBuf)),
            flag("text").value_parser(value_parser!(PathBuf)),
            flag("host").value_parser(value_parser!(std::net::IpAddr)),
            flag("video").value_delimiter(','),
        ] {
            assert_eq!(Kind::of(&unjudged), None, "{}", unjudged.get_id());
        }
    }

    #[test]
    fn cookies_and_arguments_for_yt_dlp_would_be_withheld_from_any_command() {
        let command = download::Request::command();
        let unjudged = command.get_arguments().filter(|a| Kind::of(a).is_none());
        let ids = Vec::from_iter(unjudged.map(|arg| arg.get_id().as_str()));
        for id in ["cookies", "cookies_from_browser", "yt_dlp_args"] {
            assert!(ids.contains(&id), "{id}: {ids:?}");
        }
    }
}

//! Any request, as a reply offers it to be run next.

use std::path::Path;

use clap::error::ErrorKind;
use clap::{ArgMatches, CommandFactory, FromArgMatches};
use serde::Serialize;
use serde_json::Value;
use videoarm_core::system::{Context, Result, secrets};
use videoarm_task::followup::Followup;

use super::shared::MemoryArg;
use super::{
    audio, clean, clip, compare, doctor, download, extract_frames, find, info, look, mcp, memory,
    motion, notes, recall, report, review, scenes, setup, sound, steps, words,
};

macro_rules! any_request {
    ($($variant:ident($module:ident),)*) => {
        /// A request for one of the commands. It serialises as its arguments, by their ids.
        #[derive(Debug, Clone, Serialize)]
        #[serde(untagged)]
        pub enum Request {
            $(#[doc = concat!("For the command in `", stringify!($module), "`.")] $variant($module::Request),)*
        }

        $(impl From<$module::Request> for Request {
            fn from(request: $module::Request) -> Self {
                Self::$variant(request)
            }
        })*

        impl Request {
            /// Its command's name, arguments and help.
            pub fn definition(&self) -> clap::Command {
                match self {
                    $(Self::$variant(_) => $module::Request::command(),)*
                }
            }

            /// The request of the command with this name, from what clap has parsed.
            pub fn of_matches(name: &str, matches: &ArgMatches) -> Result<Self, clap::Error> {
                $(if is_named(name, stringify!($module)) {
                    return $module::Request::from_arg_matches(matches).map(Self::from);
                })*
                Err(clap::Error::new(ErrorKind::InvalidSubcommand))
            }
        }

        /// The definition of the command with this name.
        pub fn definition_of(name: &str) -> Option<clap::Command> {
            $(if is_named(name, stringify!($module)) {
                return Some($module::Request::command());
            })*
            None
        }

        /// The definition of every command.
        pub fn definitions() -> Vec<clap::Command> {
            vec![$($module::Request::command(),)*]
        }
    };
}

any_request! {
    Audio(audio),
    Clean(clean),
    Clip(clip),
    Compare(compare),
    Doctor(doctor),
    Download(download),
    ExtractFrames(extract_frames),
    Find(find),
    Info(info),
    Look(look),
    Mcp(mcp),
    Memory(memory),
    Motion(motion),
    Notes(notes),
    Recall(recall),
    Report(report),
    Review(review),
    Scenes(scenes),
    Setup(setup),
    Sound(sound),
    Steps(steps),
}

/// A command is named after its module, so finding one builds no other's definition.
fn is_named(command: &str, module: &str) -> bool {
    command.strip_prefix("videoarm-") == Some(&module.replace('_', "-"))
}

impl Request {
    /// Reads back what [`Self::words`] gives.
    pub fn parse(words: &[String]) -> Result<Self, clap::Error> {
        let name = words.first().map_or("", String::as_str);
        let command = definition_of(name).ok_or(clap::Error::new(ErrorKind::InvalidSubcommand))?;
        Self::of_matches(name, &command.try_get_matches_from(words)?)
    }

    /// The program and its arguments, unquoted. The ledger keeps a run in this form, whichever
    /// front end asked for it.
    pub fn words(&self) -> Vec<String> {
        // Every field is a string, a number or a list of them, which cannot fail to serialise.
        let fields = serde_json::to_value(self).unwrap_or_default();
        words::words(&self.definition(), &fields)
    }

    /// Like [`Self::words`], with a stand-in for each password or token. A front end passes its
    /// input through [`secrets::reveal`], so the printed command still runs.
    pub fn printable_words(&self, ctx: &Context) -> Vec<String> {
        words::words(&self.definition(), &self.printable_fields(ctx))
    }

    /// The JSON form, with the same stand-ins.
    pub fn printable_fields(&self, ctx: &Context) -> Value {
        let mut fields = serde_json::to_value(self).unwrap_or_default();
        conceal_urls(ctx, &mut fields);
        if let Self::Download(request) = self {
            fields["yt_dlp_args"] = request.options().concealed_args(ctx).into();
        }
        fields
    }

    /// Refuses a value that is out of range, and arguments that do not go together.
    pub fn check(&self) -> Result<()> {
        match self {
            Self::Audio(request) => request.check(),
            Self::Clip(request) => request.check(),
            Self::Compare(request) => request.check(),
            Self::Download(request) => request.budget.check(),
            Self::ExtractFrames(request) => request.check(),
            Self::Find(request) => request.check(),
            Self::Info(request) => request.video.budget.check(),
            Self::Look(request) => request.check(),
            Self::Memory(request) => request.check(),
            Self::Motion(request) => request.video.budget.check(),
            Self::Notes(request) => request.speech.check().and(request.video.budget.check()),
            Self::Review(request) => request.check(),
            Self::Scenes(request) => request.check(),
            Self::Sound(request) => request.video.budget.check(),
            Self::Steps(request) => request.video.budget.check(),
            Self::Clean(_)
            | Self::Doctor(_)
            | Self::Mcp(_)
            | Self::Recall(_)
            | Self::Report(_)
            | Self::Setup(_) => Ok(()),
        }
    }

    /// The request that carries out a follow-up on the task at `memory`.
    pub(crate) fn of_followup(memory: &Path, followup: Followup) -> Self {
        let memory = MemoryArg::at(memory);
        match followup {
            Followup::Review { review_id, step } => Self::Review(review::Request {
                action: Some(step.into()),
                memory,
                review_id: Some(review_id),
            }),
            Followup::Retract(id) => Self::Memory(memory::Request {
                action: memory::Action::Retract(memory::Retraction { id }),
                memory,
            }),
        }
    }

    pub(crate) fn memory_mut(&mut self) -> Option<&mut MemoryArg> {
        match self {
            Self::Audio(request) => Some(&mut request.memory),
            Self::Compare(request) => Some(&mut request.memory),
            Self::ExtractFrames(request) => Some(&mut request.memory),
            Self::Find(request) => Some(&mut request.memory),
            Self::Look(request) => Some(&mut request.memory),
            Self::Memory(request) => Some(&mut request.memory),
            Self::Motion(request) => Some(&mut request.memory),
            Self::Recall(request) => Some(&mut request.memory),
            Self::Report(request) => Some(&mut request.memory),
            Self::Review(request) => Some(&mut request.memory),
            Self::Scenes(request) => Some(&mut request.memory),
            Self::Sound(request) => Some(&mut request.memory),
            Self::Steps(request) => Some(&mut request.memory),
            Self::Clean(_)
            | Self::Clip(_)
            | Self::Doctor(_)
            | Self::Download(_)
            | Self::Info(_)
            | Self::Mcp(_)
            | Self::Notes(_)
            | Self::Setup(_) => None,
        }
    }
}

fn conceal_urls(ctx: &Context, value: &mut Value) {
    match value {
        Value::String(text) => *text = secrets::conceal_urls(ctx, text),
        Value::Array(items) => items.iter_mut().for_each(|item| conceal_urls(ctx, item)),
        Value::Object(fields) => fields.values_mut().for_each(|one| conceal_urls(ctx, one)),
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use clap::{Arg, Command};

    use super::*;

    /// A value that the argument takes, and that is not its default.
    fn sample(arg: &Arg) -> String {
        let is_default = |text: &str| arg.get_default_values() == [text];
        let choices = arg.get_possible_values();
        let choice = choices
            .iter()
            .map(|c| c.get_name())
            .find(|c| !is_default(c));
        let by_id = match arg.get_id().as_str() {
            "ranges" => r#"[{"start_frame":1,"end_frame":2}]"#,
            "crop" => "1,2,3,4",
            "frame_interval" => "1,2",
            "confidence" => "0.5",
            "language" => "de",
            "ocr_language" => "deu",
            "older_than" => "7s",
            "max_edge" => "64",
            "max_images" => "3",
            "positional" | "video" | "url" | "before" | "after" => "https://a.test/it's.mp4",
            _ if arg.get_value_hint() == clap::ValueHint::AnyPath => {
                return std::env::temp_dir().join("a b").display().to_string();
            }
            _ if arg.is_allow_hyphen_values_set() || arg.is_last_set() => "-a b",
            _ => "7",
        };
        choice.unwrap_or(by_id).to_owned()
    }

    fn given(arg: &Arg) -> Vec<String> {
        match arg.get_long() {
            Some(name) if arg.get_action().takes_values() => {
                vec![format!("--{name}={}", sample(arg))]
            }
            Some(name) => vec![format!("--{name}")],
            None if arg.is_last_set() => vec!["--".to_owned(), sample(arg)],
            None => vec![sample(arg)],
        }
    }

    /// Gives each argument in turn, beside those that the command needs.
    fn check(command: &Command, names: &[String], inherited: &[Arg]) -> usize {
        let names = [names, &[command.get_name().to_owned()]].concat();
        let args: Vec<Arg> = inherited
            .iter()
            .chain(command.get_arguments())
            .cloned()
            .collect();
        if command.has_subcommands() {
            return command
                .get_subcommands()
                .map(|action| check(action, &names, &args))
                .sum();
        }
        for arg in &args {
            let id = arg.get_id().as_str();
            let is_needed = |other: &&Arg| match other.get_id().as_str() {
                same if same == id => false,
                "positional" | "url" => id != "video",
                "review" | "viewed" => id == "review_id",
                "frame_interval" => true,
                "question" if id == "options" => true,
                _ => other.is_required_set(),
            };
            let needed = args.iter().filter(is_needed);
            let line = [names.clone(), needed.chain([arg]).flat_map(given).collect()].concat();
            let words = Request::parse(&line)
                .unwrap_or_else(|e| panic!("{line:?}: {e}"))
                .words();
            let flag = arg.get_long().filter(|&name| name != "video");
            let expected = flag.map_or(sample(arg), |name| format!("--{name}"));
            let is_expected = |word: &String| word.split('=').next() == Some(&expected);
            let is_kept = words.iter().any(is_expected);
            assert_eq!(is_kept, id != "refresh", "{line:?} gave {words:?}");
            let again = Request::parse(&words).unwrap_or_else(|e| panic!("{words:?}: {e}"));
            assert_eq!(again.words(), words);
        }
        args.len()
    }

    #[test]
    fn every_argument_of_every_command_survives_in_next() {
        let checked: usize = definitions().iter().map(|c| check(c, &[], &[])).sum();
        assert!(checked > 150, "{checked}");
    }

    #[test]
    fn defaults_are_left_out_and_a_word_like_a_flag_is_set_apart() {
        let words = |line: &str| {
            Request::parse(&Vec::from_iter(line.split(' ').map(String::from)))
                .unwrap()
                .words()
                .join(" ")
        };
        assert_eq!(
            words("videoarm-scenes --budget 90 --skip 0 --video http://a.test/v --start 1:30"),
            "videoarm-scenes http://a.test/v --start 90"
        );
        assert_eq!(
            words("videoarm-recall a --tag=-t -- -b"),
            "videoarm-recall --tag=-t -- a -b"
        );
    }
}

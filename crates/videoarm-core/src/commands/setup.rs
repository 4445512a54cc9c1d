//! `videoarm-setup`: installs the skill, fetches a speech model, or writes shell completions.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use clap_complete::Generator;
use serde::Serialize;

use crate::speech::model::{self, ModelName};
use crate::system::files::{self, Access, write_atomically};
use crate::system::{Code, Context, Error, IoContext, Result};
use crate::upkeep::skill::{self, Agent};

const EXAMPLES: &str = "\
Examples:
  videoarm-setup skill
  videoarm-setup model
  videoarm-setup completions bash";

const SKILL_EXAMPLES: &str = "\
Examples:
  videoarm-setup skill
  videoarm-setup skill --agent claude
  videoarm-setup skill --project .";

const MODEL_EXAMPLES: &str = "\
Examples:
  videoarm-setup model
  videoarm-setup model small";

const COMPLETIONS_EXAMPLES: &str = "\
Examples:
  videoarm-setup completions bash --output-dir ~/.local/share/bash-completion/completions
  videoarm-setup completions fish --output-dir ~/.config/fish/completions
  source <(videoarm-setup completions zsh)";

/// Install the agent skill, fetch a speech model, or write shell completions
#[derive(Debug, Clone, clap::Parser)]
#[command(name = "videoarm-setup", after_help = EXAMPLES)]
pub struct Request {
    #[command(subcommand)]
    pub action: Action,

    /// Print JSON
    #[arg(long, global = true)]
    pub json: bool,
}

#[derive(Debug, Clone, clap::Subcommand)]
pub enum Action {
    /// Put the skill where coding agents look for it, or bring it up to date
    #[command(after_help = SKILL_EXAMPLES)]
    Skill {
        /// For the project in this folder only [default: for the user]
        #[arg(long, value_name = "DIR", num_args = 0..=1, default_missing_value = ".")]
        project: Option<PathBuf>,

        /// Only for this kind of agent [default: both]
        #[arg(long)]
        agent: Option<Agent>,

        /// Overwrite a copy that was edited
        #[arg(long)]
        force: bool,
    },

    /// Fetch a Whisper model now, so that the first transcription need not
    #[command(after_help = MODEL_EXAMPLES)]
    Model {
        /// A size such as tiny, base or small, or a Hugging Face repository [default: WHISPER_MODEL, else base]
        #[arg(value_name = "MODEL")]
        name: Option<String>,

        /// The same as the positional MODEL
        #[arg(long, conflicts_with = "name")]
        model: Option<String>,
    },

    /// Print the completions of every command, or write one file for each
    #[command(after_help = COMPLETIONS_EXAMPLES)]
    Completions {
        shell: Shell,

        /// Write the files here, named as the shell expects them
        #[arg(long, value_name = "DIR")]
        output_dir: Option<PathBuf>,
    },
}

#[derive(Debug, Clone, Copy, clap::ValueEnum)]
pub enum Shell {
    Bash,
    Zsh,
    Fish,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Reply {
    Skill {
        version: &'static str,
        copies: Vec<SkillCopy>,
    },
    Model {
        path: PathBuf,
        cached: bool,
    },
    Script {
        script: String,
    },
    Files {
        files: Vec<PathBuf>,
    },
}

#[derive(Debug, Serialize)]
pub struct SkillCopy {
    pub path: PathBuf,
    /// `installed`, `updated` or `unchanged`.
    pub status: &'static str,
}

/// `commands` gives every command's flags as the front end defines them.
pub fn run(ctx: &Context, request: Request, commands: fn() -> Vec<clap::Command>) -> Result<Reply> {
    match request.action {
        Action::Skill {
            project,
            agent,
            force,
        } => install_skill(project.as_deref(), agent, force),
        Action::Model { name, model } => {
            let fetched = model::fetch(ctx, &ModelName::choose(name.or(model).as_deref())?)?;
            Ok(Reply::Model {
                path: fetched.path,
                cached: fetched.cached,
            })
        }
        Action::Completions { shell, output_dir } => {
            completions(shell, output_dir.as_deref(), commands())
        }
    }
}

fn install_skill(project: Option<&Path>, agent: Option<Agent>, force: bool) -> Result<Reply> {
    if let Some(project) = project {
        fs::read_dir(project).cannot("use the project folder", project)?;
    }
    let agents = Agent::ALL
        .into_iter()
        .filter(|&kind| agent.is_none_or(|chosen| chosen == kind));
    let inspect = |agent: Agent| skill::Copy::inspect(agent.skill_folder(project)?);
    let found = agents.map(inspect).collect::<Result<Vec<_>>>()?;
    if let Some(copy) = found.iter().find(|copy| !force && !copy.edited.is_empty()) {
        return Err(Error::new(
            Code::SkillEdited,
            format!(
                "the skill in {} was edited, or installed another way: {}",
                copy.folder.display(),
                copy.edited.join(", ")
            ),
            "Nothing was changed. Save any edits that you want, then add --force to overwrite them.",
        ));
    }
    let mut copies = Vec::new();
    for copy in found {
        copy.update()?;
        let status = match (copy.exists, copy.is_current()) {
            (false, _) => "installed",
            (true, false) => "updated",
            (true, true) => "unchanged",
        };
        let path = copy.folder;
        copies.push(SkillCopy { path, status });
    }
    let version = skill::VERSION;
    Ok(Reply::Skill { version, copies })
}

fn completions(shell: Shell, folder: Option<&Path>, commands: Vec<clap::Command>) -> Result<Reply> {
    let shell = match shell {
        Shell::Bash => clap_complete::Shell::Bash,
        Shell::Zsh => clap_complete::Shell::Zsh,
        Shell::Fish => clap_complete::Shell::Fish,
    };
    let scripts = commands.into_iter().map(|mut command| {
        let (name, mut script) = (command.get_name().to_owned(), Vec::new());
        clap_complete::generate(shell, &mut command, &name, &mut script);
        // For bash, clap_complete spells the dash in our names in two ways that must match.
        let (wrong, right) = (name.replace('-', "__subcmd__"), name.replace('-', "__"));
        let script = String::from_utf8_lossy(&script).replace(&wrong, &right);
        (shell.file_name(&name), script)
    });
    let Some(folder) = folder else {
        let script = scripts.map(|(_, script)| script).collect();
        return Ok(Reply::Script { script });
    };
    let folder = files::absolute(folder)?;
    fs::create_dir_all(&folder).cannot("create", &folder)?;
    let write = |(name, script): (String, String)| {
        let path = folder.join(name);
        write_atomically(&path, script.as_bytes(), Access::Usual).map(|()| path)
    };
    let files = scripts.map(write).collect::<Result<_>>()?;
    Ok(Reply::Files { files })
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skill { copies, .. } => copies
                .iter()
                .try_for_each(|copy| writeln!(f, "{}: {}", copy.status, copy.path.display())),
            Self::Model { path, cached } => {
                let status = if *cached { "already there" } else { "fetched" };
                writeln!(f, "{status}: {}", path.display())
            }
            Self::Script { script } => f.write_str(script),
            Self::Files { files } => files
                .iter()
                .try_for_each(|path| writeln!(f, "wrote {}", path.display())),
        }
    }
}

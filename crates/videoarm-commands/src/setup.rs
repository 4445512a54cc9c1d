//! `videoarm-setup`: installs the skill or ffmpeg, fetches a model, or sets up hosts and shells.

use std::fs;
use std::path::{Path, PathBuf};

use clap_complete::Generator;
use serde::Serialize;

use crate::requests::setup::{Action, Request, Shell};
use crate::session::Session;
use crate::upkeep::ffmpeg::{self, Installed};
use crate::upkeep::hosts::{Host, hosts};
use crate::upkeep::skill::{self, Agent};
use videoarm_core::meaning::model::MeaningModel;
use videoarm_core::output::{Output, Rules, sealed};
use videoarm_core::speech::model::{self, ModelName};
use videoarm_core::speech::voices::models::VoiceModel;
use videoarm_core::system::files;
use videoarm_core::system::{Code, Context, Error, IoContext, Result};
use videoarm_core::{message, ocr, pictures};

/// What the files of completions are sealed for.
const COMPLETIONS: &str = "completions";

/// The words that name each model, and the size of its download.
const ALL_MODELS: [(&str, &str); 8] = [
    ("screen", "31 MB"),
    ("turns", "6 MB"),
    ("speakers", "28 MB"),
    ("meaning", "134 MB"),
    ("base", "290 MB"),
    ("multilingual", "480 MB"),
    ("picture", "813 MB"),
    ("turbo", "1.6 GB"),
];

/// Each action's reply.
#[derive(Debug, Serialize)]
#[serde(untagged)]
pub enum Reply {
    /// The skill was installed.
    Skill {
        /// Of the commands that carry it.
        version: &'static str,
        /// One for each kind of agent.
        copies: Vec<SkillCopy>,
    },
    /// A model is ready.
    Model(ReadyModel),
    /// All the models are ready.
    Models {
        /// In the order in which they were announced.
        models: Vec<ReadyModel>,
    },
    /// ffmpeg and ffprobe were installed.
    Ffmpeg(Installed),
    /// How to register the MCP server.
    Mcp {
        /// One for each host.
        hosts: Vec<Host>,
    },
    /// Completions to print.
    Script {
        /// For all the commands.
        script: String,
    },
    /// Completions were written.
    Files {
        /// One for each command.
        files: Vec<PathBuf>,
    },
}

/// A model that needs no download.
#[derive(Debug, Serialize)]
pub struct ReadyModel {
    /// Its file or folder.
    pub(crate) path: PathBuf,
    /// Whether it was there already.
    pub(crate) cached: bool,
}

/// One installed copy of the skill.
#[derive(Debug, Serialize)]
pub struct SkillCopy {
    pub(crate) path: PathBuf,
    /// `installed`, `updated` or `unchanged`.
    pub(crate) status: &'static str,
}

/// `commands` gives every command's flags as the front end defines them.
pub fn run(
    session: &Session,
    request: Request,
    commands: fn() -> Vec<clap::Command>,
) -> Result<Reply> {
    let ctx = &session.ctx;
    match request.action {
        Action::Skill {
            project,
            agent,
            force,
        } => install_skill(ctx, project.as_deref(), agent, force),
        Action::Model {
            name,
            model,
            from,
            picture,
        } => fetch_model(
            ctx,
            name.or(model).as_deref(),
            picture.picture_model.as_deref(),
            from.as_deref(),
        )
        .map(Reply::Model),
        Action::Models => fetch_all_models(ctx),
        Action::Ffmpeg { url, sha256 } => {
            let source = ffmpeg::Archive::choose(url.as_deref(), sha256.as_deref())?;
            ffmpeg::install(session, &source).map(Reply::Ffmpeg)
        }
        Action::Mcp { roots } => hosts(&ctx.settings, &roots).map(|hosts| Reply::Mcp { hosts }),
        Action::Completions {
            shell,
            output_dir,
            force,
        } => completions(shell, output_dir.as_deref(), force, commands()),
    }
}

/// One that fails does not stop the rest.
fn fetch_all_models(ctx: &Context) -> Result<Reply> {
    let sizes = ALL_MODELS.map(|(name, size)| format!("{name} ({size})"));
    (ctx.progress).announce(&format!(
        "Fetching, unless they are here: {}",
        sizes.join(", ")
    ));
    let (mut models, mut failures) = (Vec::new(), Vec::new());
    for (name, _) in ALL_MODELS {
        match fetch_model(ctx, Some(name), None, None) {
            Ok(model) => models.push(model),
            Err(error) => failures.push((name, error)),
        }
    }
    let names = Vec::from_iter(failures.iter().map(|failure| failure.0)).join(", ");
    match failures.into_iter().next() {
        None => Ok(Reply::Models { models }),
        Some((_, mut error)) => {
            error.message = message!(
                "{} of {} models are ready, all but {}: {}",
                models.len(),
                ALL_MODELS.len(),
                names,
                error.message
            );
            Err(error)
        }
    }
}

fn fetch_model(
    ctx: &Context,
    name: Option<&str>,
    picture_model: Option<&str>,
    from: Option<&Path>,
) -> Result<ReadyModel> {
    if let Some(folder) = from {
        fs::read_dir(folder).cannot("read", folder)?;
    }
    let (path, cached) = match (name, picture_model) {
        (Some("picture"), _) | (None, Some(_)) => {
            let fetched = match from {
                Some(folder) => pictures::model::install(ctx, folder)?,
                None => pictures::model::fetch(
                    ctx,
                    &pictures::ModelName::choose(&ctx.settings, picture_model)?,
                )?,
            };
            (fetched.path, fetched.cached)
        }
        (Some("screen"), None) => {
            let ready = match from {
                Some(folder) => ocr::model::install(ctx, folder)?,
                None => ocr::model::fetch(ctx, &ocr::model::ModelName::choose(&ctx.settings)?)?,
            };
            (ready.path, ready.cached)
        }
        (Some(name @ ("turns" | "speakers")), None) => {
            let model = if name == "turns" {
                VoiceModel::Turns
            } else {
                VoiceModel::Speakers
            };
            let fetched =
                from.map_or_else(|| model.fetch(ctx), |folder| model.install(ctx, folder))?;
            (fetched.path, fetched.cached)
        }
        (Some(name @ ("meaning" | "multilingual")), None) => {
            let model = if name == "meaning" {
                MeaningModel::English
            } else {
                MeaningModel::Multilingual
            };
            let fetched =
                from.map_or_else(|| model.fetch(ctx), |folder| model.install(ctx, folder))?;
            (fetched.path, fetched.cached)
        }
        (_, None) => {
            let name = ModelName::choose(&ctx.settings, name)?;
            let fetched = match from {
                Some(folder) => model::install(ctx, &name, folder)?,
                None => model::fetch(ctx, &name)?,
            };
            (fetched.path, fetched.cached)
        }
        (Some(name), Some(_)) => {
            return Err(Error::usage(
                format!("both the model {name} and a picture model are named"),
                "Fetch one at a time.",
            ));
        }
    };
    Ok(ReadyModel { path, cached })
}

fn install_skill(
    ctx: &Context,
    project: Option<&Path>,
    agent: Option<Agent>,
    force: bool,
) -> Result<Reply> {
    if let Some(project) = project {
        fs::read_dir(project).cannot("use the project folder", project)?;
    }
    let agents = Agent::ALL
        .into_iter()
        .filter(|&kind| agent.is_none_or(|chosen| chosen == kind));
    let inspect = |agent: Agent| skill::Copy::inspect(agent.skill_folder(&ctx.settings, project)?);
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

fn completions(
    shell: Shell,
    folder: Option<&Path>,
    force: bool,
    commands: Vec<clap::Command>,
) -> Result<Reply> {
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
    let rules = Rules {
        force,
        owners: vec![COMPLETIONS.to_owned()],
        ..Rules::default()
    };
    let check = |(name, script): (String, String)| {
        let output = Output::check(&folder.join(name), rules.clone())?;
        Ok((output, sealed(&script, COMPLETIONS, ["# ", ""])))
    };
    let mut files = Vec::new();
    for (output, script) in scripts.map(check).collect::<Result<Vec<_>>>()? {
        output.write(script.as_bytes())?;
        files.push(output.path().to_owned());
    }
    Ok(Reply::Files { files })
}

//! Checks of what VideoARM itself keeps and carries.

use std::io::Write;
use std::path::{Path, PathBuf};

use super::verdict::Diagnosis;
use crate::requests::setup;
use crate::session::Session;
use crate::upkeep::eviction::{self, CAPPED_AREAS, Stored};
use crate::upkeep::skill::{self, Agent};
use videoarm_core::meaning::model::MeaningModel;
use videoarm_core::message;
use videoarm_core::speech::voices::models::VoiceModel;
use videoarm_core::speech::{self, model::ModelName};
use videoarm_core::system::cache::{Area, create_private_folder};
use videoarm_core::system::files::{Access, AtomicFile};
use videoarm_core::system::{Context, IoContext, Result, Size};
use videoarm_core::{ocr, pictures};

pub(super) fn cache(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let root = ctx.cache.root();
    if let Err(error) = write_a_page(root) {
        let hint = message!("{} VIDEOARM_CACHE_DIR moves the cache.", error.hint);
        return Ok(Diagnosis::bad(error.message, hint));
    }
    let items = eviction::inventory(&ctx.cache, &CAPPED_AREAS);
    let size = Size(items.iter().map(Stored::bytes).sum());
    Ok(Diagnosis::good(
        match ctx.settings.max_cache_size.clone()? {
            Size::UNLIMITED => format!("{size} in {}", root.display()),
            cap => format!("{size} of {cap} in {}", root.display()),
        },
    ))
}

fn write_a_page(folder: &Path) -> Result<()> {
    create_private_folder(folder).cannot("create", folder)?;
    let mut trial = AtomicFile::create(&folder.join("trial"), Access::Private)?;
    trial
        .file()
        .write_all(&[1; 4096])
        .cannot("write in", folder)
}

pub(super) fn model(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let name = ModelName::choose(&ctx.settings, None)?;
    let found = speech::model::check(ctx, &name)?;
    Ok(of_model(ctx, found, "transcription", "").of_version(name.to_string()))
}

pub(super) fn turn_model(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let found = VoiceModel::Turns.check(ctx)?;
    Ok(of_model(ctx, found, "transcription", " turns").of_version(VoiceModel::Turns.name(ctx)))
}

pub(super) fn speaker_model(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let found = VoiceModel::Speakers.check(ctx)?;
    let diagnosis = of_model(ctx, found, "transcription of several voices", " speakers");
    Ok(diagnosis.of_version(VoiceModel::Speakers.name(ctx)))
}

pub(super) fn screen_model(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let name = ocr::model::ModelName::choose(&ctx.settings)?;
    let found = ocr::model::check(ctx, &name)?;
    Ok(of_model(ctx, found, "reading of a screen", " screen").of_version(name.to_string()))
}

pub(super) fn picture_model(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let name = pictures::ModelName::choose(&ctx.settings, None)?;
    let found = pictures::model::check(ctx, &name)?;
    Ok(of_model(ctx, found, "search of pictures", " picture").of_version(name.to_string()))
}

pub(super) fn meaning_model(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    let model = MeaningModel::English;
    Ok(
        of_model(ctx, model.check(ctx)?, "search by meaning", " meaning")
            .of_version(model.name(ctx).to_owned()),
    )
}

fn of_model(ctx: &Context, found: Option<PathBuf>, first_use: &str, word: &str) -> Diagnosis {
    match found {
        Some(path) => Diagnosis::good(path.display().to_string()),
        None => Diagnosis::bad(
            format!("not in {} yet", ctx.cache.folder(Area::Models).display()),
            format!(
                "The first {first_use} fetches it. To do that now, run `videoarm-setup model{word}`."
            ),
        ),
    }
}

pub(super) fn kernels(Session { ctx, .. }: &Session) -> Result<Diagnosis> {
    speech::check_processor()?;
    let may_use_gpu = ctx.settings.may_use_gpu.clone()?;
    let why_no_gpu = match speech::GPU_BACKEND {
        None => String::new(),
        Some(backend) if !may_use_gpu => format!("; VIDEOARM_DEVICE turns {backend} off"),
        Some(backend) => match speech::try_gpu(0) {
            Ok(name) => return Ok(Diagnosis::good(format!("runs on {name}")).of_version(backend)),
            Err(reason) => format!("; {backend} is built in, but {reason}"),
        },
    };
    Ok(match speech::kernels() {
        Some(kernels) => {
            Diagnosis::good(format!("this processor runs the fast kernels{why_no_gpu}"))
                .of_version(kernels)
        }
        None => Diagnosis::bad(
            format!("this build and processor have only slow kernels{why_no_gpu}"),
            "Use a smaller model with `export WHISPER_MODEL=tiny`, or set WHISPER_BASE_URL to a \
             transcription endpoint.",
        ),
    })
}

/// Looks where an agent started in this folder would: in the project, and in the user's settings.
pub(super) fn skill(session: &Session) -> Result<Diagnosis> {
    let here = std::env::current_dir().ok();
    let mut folders = Vec::new();
    for project in [None, here.as_deref()] {
        for agent in Agent::ALL {
            let copy = skill::Copy::inspect(agent.skill_folder(&session.ctx.settings, project)?)?;
            if !copy.exists || folders.contains(&copy.folder) {
                continue;
            }
            let is_only_edited = copy.began_as_carried && copy.stale.is_empty();
            if !copy.is_current() && !is_only_edited {
                return Ok(out_of_date(session, copy, project));
            }
            folders.push(copy.folder);
        }
    }
    let folders: Vec<_> = folders
        .iter()
        .map(|path| path.display().to_string())
        .collect();
    Ok(match folders.is_empty() {
        true => Diagnosis::bad(
            "not installed, unless as a plugin",
            "Install it with `videoarm-setup skill`.",
        ),
        false => Diagnosis::good(folders.join(", ")).of_version(skill::VERSION),
    })
}

fn out_of_date(session: &Session, copy: skill::Copy, project: Option<&Path>) -> Diagnosis {
    let is_edited = !copy.edited.is_empty();
    let update = session.offer(setup::Request {
        action: setup::Action::Skill {
            project: project.map(Path::to_owned),
            agent: None,
            force: is_edited,
        },
        json: false,
    });
    let first = if is_edited {
        "Save any edits, then update"
    } else {
        "Update"
    };
    let detail = format!(
        "{} is not the skill of these commands",
        copy.folder.display()
    );
    Diagnosis {
        version: copy.version,
        ..Diagnosis::bad(detail, format!("{first} it with `{update}`."))
    }
}

//! The steps of an install. Until the last one, commands go on using what they used before.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use videoarm_core::system::cache::create_private_folder;
use videoarm_core::system::{
    Code, Context, Error, IoContext, Program, Result, Settings, UserInstall, files, interrupt,
};

use super::archive;
use super::source::Archive;
use crate::session::Session;
use crate::upkeep::checks;

const LOCK: &str = "lock";
const BUILD_PREFIX: &str = "build-";
const DOWNLOAD_PREFIX: &str = "download-";
/// In a build's folder: the SHA-256 of the archive that it came from.
const ORIGIN: &str = "archive.sha256";

/// The programs that this user now has.
#[derive(Debug, Serialize)]
pub struct Installed {
    /// `installed`, `updated` or `unchanged`.
    pub(crate) status: &'static str,
    /// As ffmpeg states it.
    pub(crate) version: String,
    /// Where the program is. This changes with each build.
    pub(crate) ffmpeg: PathBuf,
    /// Beside `ffmpeg`.
    pub(crate) ffprobe: PathBuf,
    /// Of the archive, without credentials.
    pub(crate) url: String,
    /// Of the archive.
    pub(crate) sha256: String,
    /// Names any other copy that commands will use instead.
    pub(crate) warnings: Vec<String>,
}

/// A folder with both programs, which have been seen to work.
struct Build {
    folder: PathBuf,
    version: String,
    archive_sha256: String,
}

pub(crate) fn install(session: &Session, source: &Archive) -> Result<Installed> {
    let ctx = &session.ctx;
    let install = ctx.settings.user_install.as_ref().ok_or_else(|| {
        let hint = "Set VIDEOARM_DATA_DIR to a folder for the programs.";
        Error::usage("this user has no home folder", hint)
    })?;
    let _sole_installer = lock(install.folder())?;
    let earlier = install.current();
    let earlier_from = |sha256: &str| {
        let folder = earlier.clone()?;
        let is_same = fs::read_to_string(folder.join(ORIGIN)).is_ok_and(|found| found == sha256);
        // A copy that no longer works is replaced.
        is_same.then(|| try_out(session, folder, sha256).ok())?
    };
    let build = match source.pinned_sha256.as_deref().and_then(earlier_from) {
        Some(build) => build,
        None => {
            let download = format!("{DOWNLOAD_PREFIX}{}", source.key());
            remove_leftovers(install, Some(&download));
            let archive = install.folder().join(download);
            ctx.progress.announce(&format!(
                "Fetching ffmpeg and ffprobe from {}, to install them in {}",
                source.name(),
                install.folder().display()
            ));
            let outcome =
                source
                    .fetch(ctx, &archive)
                    .and_then(|sha256| match earlier_from(&sha256) {
                        Some(build) => Ok(build),
                        None => replace(session, install, source, &archive, &sha256),
                    });
            let _absent_if_unfinished = fs::remove_file(archive);
            outcome?
        }
    };
    remove_leftovers(install, None);
    Ok(Installed {
        status: match earlier {
            None => "installed",
            Some(folder) if folder == build.folder => "unchanged",
            Some(_) => "updated",
        },
        version: build.version,
        ffmpeg: UserInstall::executable(&build.folder, Program::Ffmpeg),
        ffprobe: UserInstall::executable(&build.folder, Program::Ffprobe),
        url: source.name(),
        sha256: build.archive_sha256,
        warnings: copies_that_come_first(&ctx.settings),
    })
}

fn lock(folder: &Path) -> Result<File> {
    create_private_folder(folder).cannot("create", folder)?;
    let path = folder.join(LOCK);
    let file = (File::options()
        .write(true)
        .create(true)
        .truncate(false)
        .open(&path))
    .cannot("write", &path)?;
    match file.try_lock() {
        Ok(()) => Ok(file),
        Err(TryLockError::Error(error)) => Err(Error::io("lock", &path, &error)),
        Err(TryLockError::WouldBlock) => Err(Error::new(
            Code::Busy,
            "another command is installing ffmpeg",
            "Wait for it to end.",
        )),
    }
}

/// Unpacks into a new folder, which becomes the current one only if its programs work.
fn replace(
    session: &Session,
    install: &UserInstall,
    source: &Archive,
    archive: &Path,
    sha256: &str,
) -> Result<Build> {
    let (staged, remove_on_signal) = interrupt::guarded(|| {
        let staged = tempfile::TempDir::with_prefix_in(BUILD_PREFIX, install.folder())?;
        let path = staged.path().to_owned();
        Ok((staged, Box::new(move || drop(fs::remove_dir_all(path)))))
    })
    .cannot("write in", install.folder())?;
    session.ctx.progress.update("unpacking ffmpeg", None);
    archive::unpack(archive, &source.name(), staged.path())?;
    let build = try_out(session, staged.path().to_owned(), sha256)?;
    let origin = build.folder.join(ORIGIN);
    fs::write(&origin, sha256).cannot("write", &origin)?;
    // A signal must not remove the folder once it is the current one.
    drop(remove_on_signal);
    install.make_current(&build.folder)?;
    let _now_installed = staged.keep();
    Ok(build)
}

/// Puts the programs in `folder` through the doctor's checks.
fn try_out(session: &Session, folder: PathBuf, archive_sha256: &str) -> Result<Build> {
    let in_folder = |program| (program, UserInstall::executable(&folder, program));
    let mut settings = Settings::clone(&session.ctx.settings);
    settings.chosen_programs = [Program::Ffmpeg, Program::Ffprobe].map(in_folder).into();
    let mut ctx: Context = session.ctx.clone();
    ctx.settings = Arc::new(settings);
    let checks = checks::run_for_ffmpeg(&Session {
        ctx,
        ..session.clone()
    });
    if let Some(failed) = checks.iter().find(|check| !check.ok) {
        return Err(Error::new(
            Code::ProgramFailed,
            format!(
                "the {} in the archive does not work here: {}",
                failed.name, failed.detail
            ),
            format!(
                "Nothing was installed. Give --url with a static build for this platform, or \
                 install it with `{}`.",
                Program::Ffmpeg.install_command()
            ),
        ));
    }
    let version = checks.into_iter().find_map(|check| check.version);
    Ok(Build {
        folder,
        version: version.unwrap_or_default(),
        archive_sha256: archive_sha256.to_owned(),
    })
}

/// Removes older builds and what stopped runs left, but for the parts of `resumed_download`.
fn remove_leftovers(install: &UserInstall, resumed_download: Option<&str>) {
    let current = install.current();
    for item in files::entries_of(install.folder()) {
        let (name, path) = (item.file_name(), item.path());
        let name = name.to_string_lossy();
        let is_resumed = resumed_download.is_some_and(|start| name.starts_with(start));
        // What cannot go now, such as a running program on Windows, goes the next time.
        if name.starts_with(BUILD_PREFIX) && Some(&path) != current.as_ref() {
            let _only_takes_space = fs::remove_dir_all(path);
        } else if name.starts_with(DOWNLOAD_PREFIX) && !is_resumed {
            let _only_takes_space = fs::remove_file(path);
        }
    }
}

fn copies_that_come_first(settings: &Settings) -> Vec<String> {
    let warning = |program: Program| {
        let (path, why) = match settings.chosen_executable(program) {
            Some(path) => (path.clone(), format!("{} names it", program.variable())),
            None => (
                program.beside_our_binaries()?,
                "it lies beside them".to_owned(),
            ),
        };
        Some(format!(
            "the commands still use {}, as {why}",
            path.display()
        ))
    };
    [Program::Ffmpeg, Program::Ffprobe]
        .into_iter()
        .filter_map(warning)
        .collect()
}

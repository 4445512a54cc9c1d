//! Where `videoarm-setup ffmpeg` keeps ffmpeg and ffprobe for one user.
//!
//! Two files cannot be replaced in one step, and Windows replaces no program that is running. So
//! each build gets a folder of its own, and the file `current` names the one to use: replacing
//! that file installs both programs or neither.

use std::env::consts::EXE_SUFFIX;
use std::fs;
use std::path::{Path, PathBuf};

use super::error::Result;
use super::files::{Access, write_atomically};
use super::program::Program;

const CURRENT: &str = "current";

/// The folder that holds this user's builds of ffmpeg. It need not exist.
#[derive(Debug, Clone)]
pub struct UserInstall(PathBuf);

impl UserInstall {
    pub(super) fn within(data_folder: &Path) -> Self {
        Self(data_folder.join("ffmpeg"))
    }

    /// The parent of every build's folder.
    pub fn folder(&self) -> &Path {
        &self.0
    }

    /// The folder of the installed build, if there is one.
    pub fn current(&self) -> Option<PathBuf> {
        let name = fs::read_to_string(self.0.join(CURRENT)).ok()?;
        Some(self.0.join(Path::new(name.trim()).file_name()?))
    }

    /// Installs `build`, which is a folder within [`Self::folder`].
    pub fn make_current(&self, build: &Path) -> Result<()> {
        let name = build.file_name().unwrap_or_default().as_encoded_bytes();
        write_atomically(&self.0.join(CURRENT), name, Access::Usual)
    }

    /// Where `program` is in the folder of a build.
    pub fn executable(build: &Path, program: Program) -> PathBuf {
        build.join(format!("{}{EXE_SUFFIX}", program.name()))
    }
}

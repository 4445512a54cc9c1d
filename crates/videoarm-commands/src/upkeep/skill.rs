//! The agent skill that the binaries carry, and the copies of it that agents read.
//!
//! Each installed copy has a record of what was written. That tells an older copy, which may be
//! replaced, from one that somebody edited.

use std::collections::BTreeMap;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use videoarm_core::system::files::{self, Access, sha256, write_atomically};
use videoarm_core::system::{Error, IoContext, Result, Settings};

macro_rules! carry {
    ($($name:literal),*) => {
        [$(($name, include_bytes!(concat!("../../../../skills/videoarm/", $name)))),*]
    };
}

const FILES: [(&str, &[u8]); 5] = carry!(
    "references/loop.md",
    "references/recipes.md",
    "references/review.md",
    "references/workers.md",
    "SKILL.md"
);
const RECORD_FILE: &str = ".videoarm-skill.json";
pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Agent {
    /// Claude Code: .claude/skills
    Claude,
    /// Codex, Cursor, Gemini CLI, OpenClaw and others: .agents/skills
    #[value(aliases = ["codex", "cursor", "gemini", "openclaw"])]
    Agents,
}

impl Agent {
    pub(crate) const ALL: [Self; 2] = [Self::Claude, Self::Agents];

    /// Where the skill goes, in a project or else for the user.
    pub(crate) fn skill_folder(
        self,
        settings: &Settings,
        project: Option<&Path>,
    ) -> Result<PathBuf> {
        let name = match self {
            Self::Claude => ".claude",
            Self::Agents => ".agents",
        };
        let folder = match (project, &settings.claude_folder, &settings.home_folder) {
            (Some(project), ..) => project.join(name),
            (None, Some(moved), _) if self == Self::Claude => moved.into(),
            (None, _, Some(home)) => home.join(name),
            (None, _, None) => {
                let hint = "Set HOME, or use --project.";
                return Err(Error::usage("this user has no home folder", hint));
            }
        };
        files::absolute(&folder.join("skills").join("videoarm"))
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
struct Record {
    version: String,
    sha256: BTreeMap<String, String>,
}

impl Record {
    fn of_carried() -> Self {
        let hashes = FILES.map(|(name, bytes)| (name.to_owned(), sha256(bytes)));
        Self {
            version: VERSION.to_owned(),
            sha256: hashes.into(),
        }
    }
}

/// How an installed copy compares with the carried one.
#[derive(Debug)]
pub(crate) struct Copy {
    pub(crate) folder: PathBuf,
    pub(crate) exists: bool,
    /// `None` for a copy that some other tool installed.
    pub(crate) version: Option<String>,
    /// Files that are missing, or that an older version wrote.
    pub(crate) stale: Vec<&'static str>,
    /// Files that are neither as carried nor as they were installed.
    pub(crate) edited: Vec<&'static str>,
    /// The edits were made to the text that is carried now.
    pub(crate) began_as_carried: bool,
}

impl Copy {
    pub(crate) fn inspect(folder: PathBuf) -> Result<Self> {
        let record = fs::read(folder.join(RECORD_FILE)).ok();
        let record: Option<Record> = record.and_then(|json| serde_json::from_slice(&json).ok());
        let installed = record.as_ref().map(|record| &record.sha256);
        let mut copy = Self {
            exists: folder.exists(),
            version: record.as_ref().map(|record| record.version.clone()),
            stale: Vec::new(),
            edited: Vec::new(),
            began_as_carried: installed == Some(&Record::of_carried().sha256),
            folder,
        };
        for (name, carried) in FILES {
            let path = copy.folder.join(name);
            let as_installed = installed.and_then(|hashes| hashes.get(name));
            match fs::read(&path) {
                Ok(bytes) if bytes == carried => {}
                Ok(bytes) if as_installed == Some(&sha256(&bytes)) => copy.stale.push(name),
                Ok(_) => copy.edited.push(name),
                Err(error) if error.kind() == ErrorKind::NotFound => copy.stale.push(name),
                Err(error) => return Err(Error::io("read", &path, &error)),
            }
        }
        Ok(copy)
    }

    pub(crate) fn is_current(&self) -> bool {
        self.stale.is_empty() && self.edited.is_empty()
    }

    /// Overwrites edits too. Files that the user added stay.
    pub(crate) fn update(&self) -> Result<()> {
        for (name, carried) in FILES {
            if self.stale.contains(&name) || self.edited.contains(&name) {
                let path = self.folder.join(name);
                let parent = path.parent().unwrap_or(&self.folder);
                fs::create_dir_all(parent).cannot("create", parent)?;
                write_atomically(&path, carried, Access::Usual)?;
            }
        }
        let record = serde_json::to_vec_pretty(&Record::of_carried()).map_err(Error::internal)?;
        write_atomically(&self.folder.join(RECORD_FILE), &record, Access::Usual)
    }
}

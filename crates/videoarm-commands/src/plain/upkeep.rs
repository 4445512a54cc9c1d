//! The text of `videoarm-doctor`, `videoarm-clean` and `videoarm-setup`.

use std::fmt;

use videoarm_core::system::Size;

use crate::doctor::Summary;
use crate::{clean, doctor, setup};

impl fmt::Display for doctor::Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for check in &self.checks {
            let verdict = match (check.ok, check.optional) {
                (true, _) => "ok",
                (false, true) => "warn",
                (false, false) => "FAIL",
            };
            let version = check.version.as_ref().map(|version| format!("{version}: "));
            let version = version.unwrap_or_default();
            writeln!(f, "{verdict:<6}{:<16}{version}{}", check.name, check.detail)?;
            if let Some(hint) = &check.hint {
                writeln!(f, "{:22}{hint}", "")?;
            }
        }
        let Summary { total, passed, .. } = self.summary;
        let verdict = match self.summary.all_required_ok {
            true => "Everything that is required works.",
            false => "Mend what is marked FAIL first.",
        };
        writeln!(f, "{passed} of {total} checks passed. {verdict}")
    }
}

impl fmt::Display for clean::Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = if self.dry_run { "to free" } else { "freed" };
        writeln!(f, "{:<10}{:>11}{heading:>11}", "", "size")?;
        for usage in &self.areas {
            let name = format!("{:?}", usage.name).to_lowercase();
            let [size, freed] = [usage.size_bytes, usage.freed_bytes].map(|b| Size(b).to_string());
            writeln!(
                f,
                "{name:<10}{size:>11}{freed:>11}  {}",
                usage.path.display()
            )?;
        }
        let total = Size(self.total_size_bytes);
        match self.dry_run {
            true => writeln!(f, "Would free {total}. Nothing was deleted.")?,
            false => writeln!(f, "Freed {total} in {} files.", self.files_deleted)?,
        }
        for warning in &self.warnings {
            writeln!(f, "warning: {warning}")?;
        }
        self.errors
            .iter()
            .try_for_each(|error| writeln!(f, "error: {error}"))
    }
}

impl fmt::Display for setup::Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skill { copies, .. } => copies
                .iter()
                .try_for_each(|copy| writeln!(f, "{}: {}", copy.status, copy.path.display())),
            Self::Model(model) => model.fmt(f),
            Self::Models { models } => models.iter().try_for_each(|model| model.fmt(f)),
            Self::Ffmpeg(installed) => {
                for path in [&installed.ffmpeg, &installed.ffprobe] {
                    writeln!(f, "{}: {}", installed.status, path.display())?;
                }
                writeln!(f, "version: {}", installed.version)?;
                writeln!(f, "SHA-256 of the archive: {}", installed.sha256)?;
                (installed.warnings.iter()).try_for_each(|text| writeln!(f, "warning: {text}"))
            }
            Self::Mcp { hosts } => hosts.iter().try_for_each(|host| fmt::Display::fmt(host, f)),
            Self::Script { script } => f.write_str(script),
            Self::Files { files } => files
                .iter()
                .try_for_each(|path| writeln!(f, "wrote {}", path.display())),
        }
    }
}

impl fmt::Display for setup::ReadyModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let status = if self.cached {
            "already there"
        } else {
            "fetched"
        };
        writeln!(f, "{status}: {}", self.path.display())
    }
}

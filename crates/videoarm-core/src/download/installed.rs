//! Whether the installed yt-dlp can cope with today's sites, and what else it needs for them.

use itertools::Itertools;
use jiff::civil::Date;

use crate::system::process::Launch;
use crate::system::{Context, Program, Result, YT_DLP_FROM_PYPI};

/// Sites change faster than this, and yt-dlp warns about itself at the same age.
const MAX_AGE_DAYS: i32 = 90;
/// The argument that lets yt-dlp use Node.js. Without it, deno is its only JavaScript runtime.
pub const ALLOW_NODE: &str = "--js-runtimes=node";

/// A release of yt-dlp.
#[derive(Debug, Clone)]
pub struct YtDlpVersion {
    /// The version as yt-dlp prints it, such as `2025.01.26`.
    pub name: String,
    /// Days since its release. `None` for a version that is not a date.
    pub age_days: Option<i32>,
}

impl YtDlpVersion {
    /// Runs the installed yt-dlp to get its version.
    pub fn installed(ctx: &Context) -> Result<Self> {
        let launch = Launch::new(Program::YtDlp).args(["--ignore-config", "--version"]);
        let output = launch.output(ctx)?;
        Ok(Self::named(String::from_utf8_lossy(&output).trim()))
    }

    pub(super) fn named(name: &str) -> Self {
        let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now());
        let released = Date::strptime("%Y.%m.%d", name.split('.').take(3).join(".")).ok();
        Self {
            name: name.to_owned(),
            age_days: released.map(|released| (today.date() - released).get_days()),
        }
    }

    /// Whether many sites will have changed since.
    pub fn is_outdated(&self) -> bool {
        self.age_days.is_some_and(|days| days > MAX_AGE_DAYS)
    }
}

/// How to give yt-dlp a JavaScript runtime on this platform.
pub fn js_runtime_hint() -> String {
    let command = match std::env::consts::OS {
        "macos" => "brew install deno",
        "windows" => "winget install DenoLand.Deno",
        _ => "pipx install deno",
    };
    format!("Install a JavaScript runtime with `{command}`, or Node.js 22 or newer.")
}

/// How to get a yt-dlp that can impersonate a browser.
pub fn impersonation_hint() -> String {
    format!("Install yt-dlp with its curl-cffi extra: `{YT_DLP_FROM_PYPI}`.")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_version_is_a_date() {
        assert!(YtDlpVersion::named("2023.03.04").is_outdated());
        assert!(YtDlpVersion::named("2024.08.06.232704").is_outdated());
        assert!(!YtDlpVersion::named("2999.01.01").is_outdated());
        assert_eq!(YtDlpVersion::named("unknown").age_days, None);
    }
}

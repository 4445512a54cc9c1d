//! How each MCP host is told of the server. Nothing is written: the hosts own their settings.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use videoarm_core::system::{IoContext, Result, Settings, files};
use videoarm_core::text::{redact_urls, shell_quoted};

const CLAUDE_DESKTOP_FILE: &str = if cfg!(windows) {
    r"%APPDATA%\Claude\claude_desktop_config.json"
} else if cfg!(target_os = "macos") {
    "~/Library/Application Support/Claude/claude_desktop_config.json"
} else {
    "claude_desktop_config.json (Settings, Developer, Edit Config)"
};

/// Claude Desktop cannot refer to a variable.
const PLACEHOLDER: &str = "YOUR_SECRET_VALUE";

/// One host's set-up.
#[derive(Debug, Serialize)]
pub struct Host {
    name: &'static str,
    #[serde(flatten)]
    step: Step,
}

#[derive(Debug, Serialize)]
#[serde(untagged)]
enum Step {
    Run {
        command: String,
    },
    Merge {
        file: &'static str,
        config: Value,
        /// Stands in `config` for each secret.
        #[serde(skip_serializing_if = "Option::is_none")]
        to_fill_in: Option<&'static str>,
    },
}

/// A variable that the server needs and that a host would not hand on by itself.
struct Variable<'a> {
    name: &'a str,
    /// `None` for a secret, which is referred to by name and never printed.
    value: Option<String>,
}

impl<'a> Variable<'a> {
    fn of((name, value): &'a (String, String)) -> Self {
        let ends_in = |endings: &[&str]| endings.iter().any(|ending| name.ends_with(ending));
        let has_login = value.contains('@') && name.to_uppercase().ends_with("_PROXY");
        let is_secret = ends_in(&["_KEY", "_TOKEN"]) || has_login || redact_urls(value) != *value;
        // The host starts the server in a folder of its own choosing.
        let is_relative = value.starts_with("./") || value.starts_with("../");
        let is_path = is_relative && name != "PATH"
            || ends_in(&["_DIR", "_FILE", "_HOME", "_CACHE", "_PATH"]);
        let absolute = files::absolute(Path::new(value)).ok().filter(|_| is_path);
        let value = absolute.map_or(value.clone(), |path| path.display().to_string());
        Self {
            name,
            value: Some(value).filter(|_| !is_secret),
        }
    }

    /// As a host's command takes it. The shell fills in a secret.
    fn flag(&self) -> String {
        let name = shell_quoted(self.name);
        match &self.value {
            Some(value) => format!(" --env {name}={}", shell_quoted(value)),
            None => format!(" --env {name}=\"${name}\""),
        }
    }
}

/// For the server beside this program, with these folders as its roots and this shell's settings.
pub(crate) fn hosts(settings: &Settings, roots: &[PathBuf]) -> Result<Vec<Host>> {
    let this = std::env::current_exe().cannot("find", Path::new("this program"))?;
    let server = this.with_file_name(format!("videoarm-mcp{}", std::env::consts::EXE_SUFFIX));
    fs::metadata(&server).cannot("find", &server)?;
    let server = files::absolute(&server)?.display().to_string();
    let mut args = Vec::new();
    for root in roots {
        fs::read_dir(root).cannot("use the folder", root)?;
        args.extend([
            "--root".into(),
            files::absolute(root)?.display().to_string(),
        ]);
    }
    let variables = Vec::from_iter(settings.server_variables.iter().map(Variable::of));

    let words = [&server].into_iter().chain(&args);
    let line = Vec::from_iter(words.map(|word| shell_quoted(word))).join(" ");
    // These hosts are started from a shell, and hand on its PATH.
    let flags = variables.iter().filter(|one| one.name != "PATH");
    let flags = String::from_iter(flags.map(Variable::flag));
    let run = |start: &str, end: &str| Step::Run {
        command: format!("{start}{flags} {end} {line}"),
    };
    let merge = |file, mut entry: Value, secret: fn(&str) -> String| {
        let value = |one: &Variable| one.value.clone().unwrap_or_else(|| secret(one.name));
        (entry["command"], entry["args"]) = (json!(server), json!(args));
        entry["env"] = variables.iter().map(|one| (one.name, value(one))).collect();
        let config = json!({"mcpServers": {"videoarm": entry}});
        let to_fill_in = config
            .to_string()
            .contains(PLACEHOLDER)
            .then_some(PLACEHOLDER);
        Step::Merge {
            file,
            config,
            to_fill_in,
        }
    };
    let from_environment = |name: &str| format!("${{env:{name}}}");
    let steps = [
        (
            "Claude Code",
            run("claude mcp add", "--scope user videoarm --"),
        ),
        (
            "Claude Desktop",
            merge(CLAUDE_DESKTOP_FILE, json!({}), |_| PLACEHOLDER.into()),
        ),
        ("Codex", run("codex mcp add videoarm", "--")),
        (
            "Cursor",
            merge(
                "~/.cursor/mcp.json",
                json!({"type": "stdio"}),
                from_environment,
            ),
        ),
        ("Gemini CLI", run("gemini mcp add", "--scope user videoarm")),
    ];
    Ok(steps.map(|(name, step)| Host { name, step }).into())
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Step::Run { command } => writeln!(f, "{}: run\n  {command}", self.name),
            Step::Merge {
                file,
                config,
                to_fill_in,
            } => {
                let filled =
                    to_fill_in.map_or(String::new(), |text| format!(", fill in each {text}"));
                writeln!(
                    f,
                    "{}: merge this into {file}{filled}, then restart it\n  {config}",
                    self.name
                )
            }
        }
    }
}

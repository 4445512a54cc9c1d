//! How each MCP host is told of the server. Nothing is written: the hosts own their settings.

use std::fmt;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::{Value, json};
use videoarm_core::system::{IoContext, Result, Settings, files};
use videoarm_core::text::shell_quoted;

const CLAUDE_DESKTOP_FILE: &str = if cfg!(windows) {
    r"%APPDATA%\Claude\claude_desktop_config.json"
} else if cfg!(target_os = "macos") {
    "~/Library/Application Support/Claude/claude_desktop_config.json"
} else {
    "claude_desktop_config.json (Settings, Developer, Edit Config)"
};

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
    Run { command: String },
    Merge { file: &'static str, config: Value },
}

/// For the server beside this program, with these folders as its roots.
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

    let words = [&server].into_iter().chain(&args);
    let line = Vec::from_iter(words.map(|word| shell_quoted(word))).join(" ");
    let run = |start: &str| Step::Run {
        command: format!("{start} {line}"),
    };
    let mut entry = json!({"command": server, "args": args});
    // An app that no shell started lacks the folders where Homebrew and pipx put ffmpeg and yt-dlp.
    if let Some(path) = &settings.search_path {
        entry["env"] = json!({"PATH": path});
    }
    let merge = |file, entry: &Value| Step::Merge {
        file,
        config: json!({"mcpServers": {"videoarm": entry}}),
    };
    let mut typed_entry = entry.clone();
    typed_entry["type"] = "stdio".into();
    let steps = [
        (
            "Claude Code",
            run("claude mcp add --scope user videoarm --"),
        ),
        ("Claude Desktop", merge(CLAUDE_DESKTOP_FILE, &entry)),
        ("Codex", run("codex mcp add videoarm --")),
        ("Cursor", merge("~/.cursor/mcp.json", &typed_entry)),
        ("Gemini CLI", run("gemini mcp add --scope user videoarm")),
    ];
    Ok(steps.map(|(name, step)| Host { name, step }).into())
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.step {
            Step::Run { command } => writeln!(f, "{}: run\n  {command}", self.name),
            Step::Merge { file, config } => {
                writeln!(
                    f,
                    "{}: merge this into {file}, then restart it\n  {config}",
                    self.name
                )
            }
        }
    }
}

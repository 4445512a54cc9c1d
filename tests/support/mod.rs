//! A scratch folder with its own cache, and ways to run commands in it.

pub mod server;
mod skips;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::{LazyLock, OnceLock};

use serde_json::Value;
use videoarm_testkit::skip;

pub struct Sandbox {
    folder: tempfile::TempDir,
    variables: Vec<(String, OsString)>,
}

impl Default for Sandbox {
    fn default() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().to_owned();
        // Models are too big to fetch for every test.
        let models = Path::new(env!("CARGO_TARGET_TMPDIR")).join("models");
        let sandbox = Self {
            folder,
            variables: Vec::new(),
        };
        sandbox
            .with("VIDEOARM_CACHE_DIR", root.join("cache"))
            .with("VIDEOARM_DATA_DIR", root.join("data"))
            .with("HF_HOME", root.join("hub-home"))
            .with("VIDEOARM_MODEL_DIR", models)
            .with("PATH", path_with_binaries())
    }
}

impl Sandbox {
    /// Sets an environment variable for every command run here.
    pub fn with(mut self, name: &str, value: impl Into<OsString>) -> Self {
        self.variables.push((name.to_owned(), value.into()));
        self
    }

    /// The same folder and cache, where the screen model cannot be had.
    pub fn without_screen_model(self) -> Self {
        (self.with("VIDEOARM_SCREEN_MODEL", "absent/model_rec")).with("HF_HUB_OFFLINE", "1")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A command line in shell quoting, such as a reply's `next`. No shell runs it.
    pub fn command(&self, line: &str) -> Command {
        let words = shlex::split(line).unwrap_or_else(|| panic!("badly quoted: {line}"));
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(self.folder.path());
        for (name, _) in std::env::vars() {
            if name == "VIDEOARM_MEMORY" || name.starts_with("WHISPER_") {
                command.env_remove(name);
            }
        }
        command
            .envs(self.variables.iter().cloned())
            .stdin(Stdio::null());
        command
    }

    pub fn run(&self, line: &str) -> Output {
        let output = self.command(line).output();
        output.unwrap_or_else(|error| panic!("cannot run {line}: {error}"))
    }

    /// Stdout of a command that must succeed.
    pub fn text(&self, line: &str) -> String {
        let output = self.run(line);
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.success(), "{line}\n{stderr}");
        String::from_utf8(output.stdout).unwrap()
    }

    /// The reply of a command that must succeed.
    pub fn json(&self, line: &str) -> Value {
        let text = self.text(line);
        serde_json::from_str(&text).unwrap_or_else(|_| panic!("{line} printed {text}"))
    }

    /// The `error` object of a command that must fail with `code`.
    pub fn error(&self, line: &str, code: &str) -> Value {
        let output = self.run(line);
        let stdout = String::from_utf8_lossy(&output.stdout);
        let status = if code == "usage" { 2 } else { 1 };
        assert_eq!(output.status.code(), Some(status), "{line}\n{stdout}");
        let reply: Value = serde_json::from_str(&stdout).unwrap();
        assert_eq!(reply["error"]["code"], code, "{line}\n{stdout}");
        assert_ne!(reply["error"]["hint"], "", "{line}");
        reply["error"].clone()
    }

    /// Every reply of a command, following `next` to the end.
    pub fn follow(&self, line: &str) -> Vec<Value> {
        let mut replies = vec![self.json(line)];
        while let Some(next) = replies[replies.len() - 1]["next"].as_str() {
            assert!(replies.len() < 500, "`next` does not end: {next}");
            replies.push(self.json(next));
        }
        replies
    }

    /// Makes a test input. It is always the ffmpeg on PATH, whichever one is under test.
    pub fn ffmpeg(&self, args: &str) {
        self.text(&format!("ffmpeg -v error -y {args}"));
    }

    /// Whether [`Self::ffmpeg`] has `drawtext`, which Homebrew's build lacks. False records a skip.
    #[track_caller]
    pub fn can_draw_text(&self) -> bool {
        static HAS_FILTER: OnceLock<bool> = OnceLock::new();
        let look = || self.text("ffmpeg -v error -filters").contains("drawtext");
        let has_filter = *HAS_FILTER.get_or_init(look);
        if !has_filter {
            skip("this ffmpeg has no drawtext filter");
        }
        has_filter
    }

    /// Copies a command, and the binary that it launches, into a folder here.
    #[cfg(unix)]
    pub fn install_in(&self, folder: &str, command: &str) {
        let whole = Path::new(env!("CARGO_BIN_EXE_videoarm"));
        let (launcher, whole) = (quoted(&whole.with_file_name(command)), quoted(whole));
        self.text(&format!("mkdir -p {folder}"));
        self.text(&format!("cp {whole} {launcher} {folder}/"));
    }

    /// An executable shell script, to stand in for a program that has to fail.
    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) -> PathBuf {
        // A child writes it: a file that this process held open while another test forked
        // could not be executed ("text file busy").
        let write = r#"printf '#!/bin/sh\n%s\n' "$1" > "$0" && chmod +x "$0""#;
        let path = self.path(name);
        let mut shell = Command::new("sh");
        shell.args(["-c", write]).arg(&path).arg(body);
        assert!(shell.status().unwrap().success());
        path
    }
}

/// What the ffmpeg on PATH prints for `-h TOPIC`.
fn ffmpeg_help(topic: &str) -> String {
    Sandbox::default().text(&format!("ffmpeg -v error -h {topic}"))
}

/// The flag with which [`Sandbox::ffmpeg`] keeps every frame's time. It was renamed in 5.1.
pub static PASSTHROUGH: LazyLock<&str> =
    LazyLock::new(|| match ffmpeg_help("full").contains("-fps_mode") {
        true => "-fps_mode passthrough",
        false => "-vsync passthrough",
    });

/// An AV1 encoder that [`Sandbox::ffmpeg`] has. Homebrew's build lacks libaom, and Gyan's SVT-AV1.
pub static AV1_ENCODER: LazyLock<&str> =
    LazyLock::new(
        || match ffmpeg_help("encoder=libsvtav1").contains("Encoder") {
            true => "libsvtav1 -preset 10",
            false => "libaom-av1 -cpu-used 8",
        },
    );

fn path_with_binaries() -> OsString {
    let binaries = Path::new(env!("CARGO_BIN_EXE_videoarm-info"))
        .parent()
        .unwrap();
    let inherited = std::env::var_os("PATH").unwrap_or_default();
    let folders = std::iter::once(binaries.to_owned()).chain(std::env::split_paths(&inherited));
    std::env::join_paths(folders).unwrap()
}

/// A path as one word of a command line.
pub fn quoted(path: &Path) -> String {
    shlex::try_quote(path.to_str().unwrap())
        .unwrap()
        .into_owned()
}

/// A file or folder of the public test media, which are not part of the repository. Tests on
/// them run where `VIDEOARM_TEST_MEDIA`, or `../shared/media`, exists; `None` records a skip.
#[track_caller]
pub fn public_media(name: &str) -> Option<PathBuf> {
    let folder = std::env::var_os("VIDEOARM_TEST_MEDIA").map_or_else(
        || Path::new(env!("CARGO_MANIFEST_DIR")).join("../shared/media"),
        PathBuf::from,
    );
    if !folder.is_dir() {
        skip(&format!(
            "there are no public test media at {}",
            folder.display()
        ));
        return None;
    }
    Some(folder.join(name))
}

/// The real detector (`det`) or recognizer (`rec`).
pub fn screen_graph(role: &str) -> PathBuf {
    let reply = Sandbox::default().json("videoarm-setup model screen --json");
    let folder = reply["path"]
        .as_str()
        .unwrap()
        .replace("_rec_", &format!("_{role}_"));
    Path::new(&folder).join("inference.onnx")
}

pub fn assert_near(found: &[f64], expected: &[f64], tolerance: f64) {
    let is_near = |(found, expected): (&f64, &f64)| (found - expected).abs() <= tolerance;
    let agree = found.len() == expected.len() && found.iter().zip(expected).all(is_near);
    assert!(agree, "{found:?} is not within {tolerance} of {expected:?}");
}

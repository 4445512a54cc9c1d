//! Everything that the user sets outside a request. This is the only code that reads the
//! environment, and a front end calls it once.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;

use super::error::{Error, Result};
use super::program::Program;
use super::size::Size;
use super::user_install::UserInstall;

const DEFAULT_MAX_CACHE_SIZE: Size = Size(20 << 30);
const DEFAULT_MAX_DOWNLOAD_SIZE: Size = Size(10 << 30);
const DEFAULT_STALL_TIME: Duration = Duration::from_secs(120);
const DEFAULT_HUB: &str = "https://huggingface.co";

/// The settings that `docs/configuration.md` describes. It has no `Debug`, as it holds secrets.
#[derive(Clone)]
pub struct Settings {
    /// The folder for everything that can be computed or downloaded again.
    pub cache_folder: PathBuf,
    /// The folder for models. It lies within the cache, unless the user moved it.
    pub model_folder: PathBuf,
    /// `None` for a user without a home folder: a program must not be run from a shared one.
    pub user_install: Option<UserInstall>,
    /// The cache's cap. A size that cannot be parsed fails only the work that needs it.
    pub max_cache_size: Result<Size>,
    /// The limit for one downloaded file, or the error from parsing it.
    pub max_download_size: Result<Size>,
    /// The programs for which the user named a copy.
    pub chosen_programs: Vec<(Program, PathBuf)>,
    /// Where tesseract's installer put it, if `PATH` has none.
    pub installed_tesseract: Option<PathBuf>,
    /// How long a program may give no sign of life.
    pub stall_time: Duration,
    /// The Hugging Face hub, or a mirror of it.
    pub hub_endpoint: String,
    /// `HF_TOKEN`, which takes precedence over the token file.
    pub hub_token: Option<String>,
    /// Where `hf auth login` keeps its token, unless that is not to be used.
    pub hub_token_file: Option<PathBuf>,
    /// The models that Hugging Face's own tools have fetched.
    pub hub_cache: Option<PathBuf>,
    /// No request may go to the hub.
    pub is_hub_offline: bool,
    /// One of the endpoint's models where `api_base_url` is set, and else a Whisper model.
    pub speech_model: Option<String>,
    /// False for `VIDEOARM_DEVICE=cpu`. An unknown value fails only the work that needs it.
    pub may_use_gpu: Result<bool>,
    /// A SigLIP model, for finding pictures.
    pub picture_model: Option<String>,
    /// A PP-OCR model, for the text on screen.
    pub screen_model: Option<String>,
    /// `VIDEOARM_MEANING_MODEL`.
    pub meaning_model: Option<String>,
    /// `VIDEOARM_SPEAKER_MODEL`.
    pub speaker_model: Option<String>,
    /// The default language of text on screen, for a front end that is not the shell.
    pub ocr_language: Option<String>,
    /// A transcription endpoint. The key alone sends nothing anywhere: only an address does.
    pub api_base_url: Option<String>,
    /// The bearer token for that endpoint.
    pub api_key: Option<String>,
    /// The proxy from `ALL_PROXY`, `HTTPS_PROXY` or `HTTP_PROXY`, with its `NO_PROXY` list.
    pub proxy: Option<ureq::Proxy>,
    /// False where only `HTTPS_PROXY` is set, so that a local http:// server is reached directly.
    pub proxies_plain_http: bool,
    /// `SSL_CERT_FILE` names the certificates to trust.
    pub has_own_certificates: bool,
    /// The memory file of requests that name none.
    pub memory_file: Option<PathBuf>,
    /// `json` or `text`, for the shell's front end.
    pub reply_format: Option<String>,
    /// `None` for a user who has none.
    pub home_folder: Option<PathBuf>,
    /// Where Claude Code keeps its settings, if they were moved.
    pub claude_folder: Option<PathBuf>,
    /// The MCP server's roots, where no flag names any.
    pub mcp_roots: Vec<PathBuf>,
    /// The variables that a host has to hand on to the MCP server, by name.
    pub server_variables: Vec<(String, String)>,
}

impl Settings {
    /// The defaults, as changed by this process's variables. Creates nothing.
    pub fn from_environment() -> Self {
        let folder = |name| std::path::absolute(path(name)?).ok();
        let cache_folder = folder("VIDEOARM_CACHE_DIR").unwrap_or_else(default_cache_folder);
        let chosen = |program: Program| Some((program, path(program.variable())?));
        let is_set = |name: &str| text(name).or(text(&name.to_lowercase())).is_some();
        let hub_home = path("HF_HOME").or_else(default_hub_home);
        let in_hub_home = |name| hub_home.as_ref().map(|home| home.join(name));
        Self {
            model_folder: folder("VIDEOARM_MODEL_DIR").unwrap_or(cache_folder.join("models")),
            cache_folder,
            user_install: (folder("VIDEOARM_DATA_DIR").or_else(default_data_folder))
                .map(|folder| UserInstall::within(&folder)),
            max_cache_size: size_limit("VIDEOARM_CACHE_MAX_SIZE", DEFAULT_MAX_CACHE_SIZE),
            max_download_size: size_limit("VIDEOARM_MAX_DOWNLOAD_SIZE", DEFAULT_MAX_DOWNLOAD_SIZE),
            chosen_programs: Program::ALL.into_iter().filter_map(chosen).collect(),
            installed_tesseract: tesseract_off_the_path(),
            stall_time: text("VIDEOARM_STALL_SECONDS")
                .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok())
                .filter(|time| !time.is_zero())
                .unwrap_or(DEFAULT_STALL_TIME),
            hub_endpoint: text("HF_ENDPOINT").unwrap_or_else(|| DEFAULT_HUB.to_owned()),
            hub_token: text("HF_TOKEN"),
            hub_token_file: (path("HF_TOKEN_PATH").or(in_hub_home("token")))
                .filter(|_| !is_on("HF_HUB_DISABLE_IMPLICIT_TOKEN")),
            hub_cache: path("HF_HUB_CACHE").or(in_hub_home("hub")),
            is_hub_offline: is_on("HF_HUB_OFFLINE"),
            speech_model: text("WHISPER_MODEL"),
            may_use_gpu: may_use_gpu(),
            picture_model: text("VIDEOARM_PICTURE_MODEL"),
            screen_model: text("VIDEOARM_SCREEN_MODEL"),
            meaning_model: text("VIDEOARM_MEANING_MODEL"),
            speaker_model: text("VIDEOARM_SPEAKER_MODEL"),
            ocr_language: text("VIDEOARM_OCR_LANGUAGE"),
            api_base_url: text("WHISPER_BASE_URL"),
            api_key: text("WHISPER_API_KEY"),
            proxy: ureq::Proxy::try_from_env(),
            proxies_plain_http: is_set("HTTP_PROXY") || is_set("ALL_PROXY"),
            has_own_certificates: std::env::var_os("SSL_CERT_FILE").is_some(),
            memory_file: path("VIDEOARM_MEMORY"),
            reply_format: text("VIDEOARM_FORMAT"),
            home_folder: std::env::home_dir(),
            claude_folder: path("CLAUDE_CONFIG_DIR"),
            mcp_roots: std::env::split_paths(&path("VIDEOARM_ROOTS").unwrap_or_default())
                .filter(|root| !root.as_os_str().is_empty())
                .collect(),
            server_variables: server_variables(),
        }
    }

    /// Where the user's videos, desktop and downloads may be. Some may not exist.
    pub fn personal_folders(&self) -> Vec<PathBuf> {
        let usual = ["Videos", "Movies", "Desktop", "Downloads"];
        let usual = (self.home_folder.iter()).flat_map(|home| usual.map(|name| home.join(name)));
        let user = directories::UserDirs::new();
        let chosen = (user.iter()).flat_map(|u| [u.video_dir(), u.desktop_dir(), u.download_dir()]);
        usual.chain(chosen.flatten().map(PathBuf::from)).collect()
    }

    /// The copy that the user named, if any.
    pub fn chosen_executable(&self, program: Program) -> Option<&PathBuf> {
        let chosen = self.chosen_programs.iter().find(|(p, _)| *p == program);
        chosen.map(|(_, path)| path)
    }

    /// What to run: the copy that the user named, else one beside our own binaries, else this
    /// user's install, else a bare name that is looked up on `PATH`.
    pub fn executable(&self, program: Program) -> PathBuf {
        let installed = || match program {
            Program::Ffmpeg | Program::Ffprobe => {
                let path =
                    UserInstall::executable(&self.user_install.as_ref()?.current()?, program);
                path.is_file().then_some(path)
            }
            Program::Tesseract => self.installed_tesseract.clone(),
            Program::YtDlp => None,
        };
        (self.chosen_executable(program).cloned())
            .or_else(|| program.beside_our_binaries())
            .or_else(installed)
            .unwrap_or_else(|| program.name().into())
    }
}

/// The variables that the MCP server needs: our own, and those of proxies, certificates and the
/// search path. The two that concern only a shell are left out.
fn server_variables() -> Vec<(String, String)> {
    let is_needed = |name: &String| {
        let name = name.to_uppercase();
        match name.split_once('_').unwrap_or((&name, "")) {
            ("VIDEOARM", rest) => {
                !["MEMORY", "FORMAT"].contains(&rest) && !rest.starts_with("TEST")
            }
            ("HTTP" | "HTTPS" | "ALL" | "NO", "PROXY")
            | ("XDG", "CACHE_HOME" | "CONFIG_HOME" | "DATA_HOME") => true,
            ("WHISPER" | "HF", _) | ("SSL", "CERT_FILE" | "CERT_DIR") | ("PATH", "") => true,
            _ => false,
        }
    };
    let names = std::env::vars_os().filter_map(|(name, _)| name.into_string().ok());
    let with_value = |name: String| text(&name).map(|value| (name, value));
    let variables = names.filter(is_needed).filter_map(with_value);
    variables.sorted().collect()
}

fn default_data_folder() -> Option<PathBuf> {
    let folders = directories::BaseDirs::new()?;
    // Windows has one place for both, and deleting the cache must not take the programs along.
    let is_shared_with_cache = folders.data_local_dir() == folders.cache_dir();
    let suffix = if is_shared_with_cache { "-data" } else { "" };
    Some(folders.data_local_dir().join(format!("videoarm{suffix}")))
}

fn default_cache_folder() -> PathBuf {
    match directories::BaseDirs::new() {
        Some(folders) => folders.cache_dir().join("videoarm"),
        None => std::env::temp_dir().join("videoarm-cache"),
    }
}

/// Hugging Face's tools use this folder on every platform.
fn default_hub_home() -> Option<PathBuf> {
    let cache = path("XDG_CACHE_HOME").or_else(|| Some(std::env::home_dir()?.join(".cache")));
    Some(cache?.join("huggingface"))
}

/// Reads a boolean variable as Hugging Face's tools do.
fn is_on(name: &str) -> bool {
    text(name)
        .is_some_and(|value| ["1", "on", "yes", "true"].contains(&value.to_lowercase().as_str()))
}

/// A variable's value, unless it is unset or blank.
fn text(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|value| !value.is_empty())
}

fn path(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name).filter(|value| !value.is_empty());
    value.map(PathBuf::from)
}

fn may_use_gpu() -> Result<bool> {
    match text("VIDEOARM_DEVICE")
        .map(|name| name.to_lowercase())
        .as_deref()
    {
        None | Some("auto") => Ok(true),
        Some("cpu") => Ok(false),
        Some(name) => Err(Error::usage(
            format!("VIDEOARM_DEVICE is {name:?}"),
            "Set it to auto or cpu.",
        )),
    }
}

/// The tesseract that its Windows installer left, for everyone or for one user, and did not put on
/// `PATH`. One that is on `PATH` comes first.
fn tesseract_off_the_path() -> Option<PathBuf> {
    let file = format!("tesseract{}", std::env::consts::EXE_SUFFIX);
    let for_one_user = path("LOCALAPPDATA").map(|folder| folder.join("Programs"));
    let folders = [path("ProgramFiles"), for_one_user].into_iter().flatten();
    let mut places = folders.map(|folder| folder.join("Tesseract-OCR").join(&file));
    let installed = places.find(|place| place.is_file())?;
    let search_path = path("PATH").unwrap_or_default();
    let is_on_path = std::env::split_paths(&search_path).any(|folder| folder.join(&file).is_file());
    (!is_on_path).then_some(installed)
}

/// 0 means no limit.
fn size_limit(name: &str, default: Size) -> Result<Size> {
    let Some(text) = text(name) else {
        return Ok(default);
    };
    match text.parse() {
        Ok(Size(0)) => Ok(Size::UNLIMITED),
        Ok(size) => Ok(size),
        Err(()) => Err(Error::usage(
            format!("{name} is {text:?}, which is not a size"),
            "Write it like 500M or 20G, or 0 for no limit.",
        )),
    }
}

//! What `videoarm-doctor` looks at. Each check uses the thing as a command would, and a check
//! that fails says which command mends it on this platform.

mod ffmpeg;
mod helpers;
mod own;

use serde::Serialize;

use videoarm_core::system::process::Launch;
use videoarm_core::system::{Code, Context, Error, Program, Result};
use videoarm_core::text::shorten;

use crate::session::Session;

#[derive(Debug, Serialize)]
pub struct Check {
    pub name: &'static str,
    pub version: Option<String>,
    pub ok: bool,
    /// Frames of a local file can be had without it.
    pub optional: bool,
    /// What was found.
    pub detail: String,
    pub hint: Option<String>,
}

#[derive(Default)]
struct Finding {
    version: Option<String>,
    detail: String,
    /// Present when something is wrong.
    hint: Option<String>,
}

impl Finding {
    fn good(detail: impl Into<String>) -> Self {
        Self {
            detail: detail.into(),
            ..Self::default()
        }
    }

    fn bad(detail: impl Into<String>, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..Self::good(detail)
        }
    }

    fn of_version(self, version: impl Into<String>) -> Self {
        Self {
            version: Some(version.into()),
            ..self
        }
    }
}

type Examine = fn(&Session) -> Result<Finding>;

const REQUIRED: [(&str, Examine); 3] = [
    ("ffmpeg", ffmpeg::round_trip),
    ("ffprobe", ffmpeg::probe),
    ("cache", own::cache),
];

const OPTIONAL: [(&str, Examine); 8] = [
    ("decoders", ffmpeg::decoders),
    ("tone-mapping", ffmpeg::tone_mapping),
    ("yt-dlp", helpers::yt_dlp),
    ("js-runtime", helpers::js_runtime),
    ("tesseract", helpers::tesseract),
    ("model", own::model),
    ("speech-kernels", own::kernels),
    ("skill", own::skill),
];

/// Runs them all at once, since most of them wait for a program to start.
pub fn run_all(session: &Session) -> Vec<Check> {
    std::thread::scope(|scope| {
        let start = |(name, examine): (&'static str, Examine), optional| {
            (name, optional, scope.spawn(move || examine(session)))
        };
        let required = REQUIRED.map(|check| start(check, false));
        let optional = OPTIONAL.map(|check| start(check, true));
        let finished = required
            .into_iter()
            .chain(optional)
            .map(|(name, optional, thread)| {
                let found = thread
                    .join()
                    .unwrap_or_else(|_| Err(Error::internal("the check crashed")));
                let found = found.unwrap_or_else(|error| Finding::bad(error.message, error.hint));
                Check {
                    name,
                    version: found.version,
                    ok: found.hint.is_none(),
                    optional,
                    detail: shorten(&found.detail, 600),
                    hint: found.hint,
                }
            });
        finished.collect()
    })
}

fn install_hint(ctx: &Context, program: Program) -> String {
    let install = format!("Install a current one with `{}`", program.install_command());
    match ctx.settings.chosen_executable(program) {
        Some(_) => format!("{install}, and correct or unset {}.", program.variable()),
        None => format!("{install}."),
    }
}

/// Runs a program for its stdout. Its usual hint on failure is to run the doctor, so that changes.
fn output_of(ctx: &Context, program: Program, args: &str) -> Result<Vec<u8>> {
    let launch = Launch::new(program).args(args.split_whitespace());
    launch
        .output(ctx)
        .map_err(|error| with_install_hint(ctx, program, error))
}

fn text_of(ctx: &Context, program: Program, args: &str) -> Result<String> {
    Ok(String::from_utf8_lossy(&output_of(ctx, program, args)?).into_owned())
}

fn with_install_hint(ctx: &Context, program: Program, mut error: Error) -> Error {
    if error.code == Code::ProgramFailed {
        error.hint = install_hint(ctx, program);
    }
    error
}

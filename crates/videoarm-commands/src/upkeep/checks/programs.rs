//! Running a program for a check, and saying how to get a better copy of it.

use videoarm_core::message;
use videoarm_core::system::process::Launch;
use videoarm_core::system::{Code, Context, Error, Message, Program, Result};

pub(super) fn install_hint(ctx: &Context, program: Program) -> Message {
    let variable = program.variable();
    let rest = match (
        ctx.settings.chosen_executable(program),
        program.beside_our_binaries(),
    ) {
        (Some(_), _) => format!(", and correct or unset {variable}"),
        (None, Some(path)) if program != Program::YtDlp => format!(
            ", and remove {} or set {variable}: the copy beside the commands comes first",
            path.display()
        ),
        (None, _) => String::new(),
    };
    message!(
        "Install a current one with {}{}.",
        program.ways_to_install(),
        rest
    )
}

/// Runs a program for its stdout. Its usual hint on failure is to run the doctor, so that changes.
pub(super) fn output_of(ctx: &Context, launch: Launch) -> Result<Vec<u8>> {
    let program = launch.program();
    launch
        .output(ctx)
        .map_err(|error| with_install_hint(ctx, program, error))
}

pub(super) fn text_of(ctx: &Context, program: Program, args: &str) -> Result<String> {
    let launch = Launch::new(program).args(args.split_whitespace());
    Ok(String::from_utf8_lossy(&output_of(ctx, launch)?).into_owned())
}

pub(super) fn with_install_hint(ctx: &Context, program: Program, mut error: Error) -> Error {
    if error.code == Code::ProgramFailed {
        error.hint = install_hint(ctx, program);
    }
    error
}

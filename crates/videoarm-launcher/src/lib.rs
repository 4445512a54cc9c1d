//! Each `videoarm-VERB` is a launcher of the `videoarm` beside it, which holds all the code. So the
//! code is linked and shipped once, even by installers that make no symbolic links, such as cargo
//! and pip.

use std::io::{self, Write};
use std::process::{Command, ExitCode};

/// `videoarm --as videoarm-VERB ARGUMENTS` behaves as that command.
pub const AS_COMMAND: &str = "--as";

/// Runs the command with this name, on this process's arguments.
pub fn launch(name: &str) -> ExitCode {
    let run = || {
        // A package manager may link this file into a folder that it shares with others.
        let this = std::env::current_exe()?;
        let this = if cfg!(unix) {
            this.canonicalize()?
        } else {
            this
        };
        let program = this.with_file_name(format!("videoarm{}", std::env::consts::EXE_SUFFIX));
        let mut command = Command::new(program);
        command.args([AS_COMMAND, name]);
        hand_over(command.args(std::env::args_os().skip(1)))
    };
    run().unwrap_or_else(|cause| {
        let message = format!("cannot run the videoarm beside {name}: {cause}");
        let hint = "Install all of the commands in one folder.";
        let _stderr_closed = writeln!(io::stderr(), "error: {message}\nhint: {hint}");
        // A system's message may be translated, so only the error's kind is sure to be plain JSON.
        let kind = cause.kind();
        let _stdout_closed = writeln!(
            io::stdout(),
            r#"{{"error":{{"code":"program_missing","message":"cannot run the videoarm beside {name}: {kind}","hint":"{hint}"}}}}"#
        );
        ExitCode::FAILURE
    })
}

/// The command takes this process's place, and so gets its signals.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<ExitCode> {
    let code = command.status()?.code();
    let code = code.and_then(|code| u8::try_from(code).ok());
    Ok(code.map_or(ExitCode::FAILURE, ExitCode::from))
}

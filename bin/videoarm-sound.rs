use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::sound;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &sound::run(session, request)?))
}

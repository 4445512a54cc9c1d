use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::download;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &download::run(session, request)?))
}

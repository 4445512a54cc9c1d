use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::steps;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &steps::run(session, request)?))
}

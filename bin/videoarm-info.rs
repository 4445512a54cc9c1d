use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::info;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &info::run(session, request)?))
}

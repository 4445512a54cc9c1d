use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::report;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &report::run(session, request)?))
}

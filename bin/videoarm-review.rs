use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::review;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &review::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::motion;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &motion::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::recall;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &recall::run(session, request)?))
}

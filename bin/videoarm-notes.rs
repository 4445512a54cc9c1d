use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::notes;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &notes::run(session, request)?))
}

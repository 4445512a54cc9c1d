use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::scenes;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &scenes::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::scenes;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&scenes::run(session, request)?))
}

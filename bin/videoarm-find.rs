use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::find;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&find::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::recall;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&recall::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::download;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&download::run(session, request)?))
}

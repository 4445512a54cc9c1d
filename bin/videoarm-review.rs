use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::review;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&review::run(session, request)?))
}

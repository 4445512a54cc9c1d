use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::info;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&info::run(session, request)?))
}

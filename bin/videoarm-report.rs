use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::report;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&report::run(session, request)?))
}

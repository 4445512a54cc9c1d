use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::clip;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &clip::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::extract_frames;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| print(session, &extract_frames::run(session, request)?))
}

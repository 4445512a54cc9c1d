use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::extract_frames;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| Output::json(&extract_frames::run(session, request)?))
}

use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::extract_frames;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&extract_frames::run(ctx, request)?))
}

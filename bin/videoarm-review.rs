use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::review;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&review::run(ctx, request)?))
}

use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::recall;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&recall::run(ctx, request)?))
}

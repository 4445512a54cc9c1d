use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::scenes;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&scenes::run(ctx, request)?))
}

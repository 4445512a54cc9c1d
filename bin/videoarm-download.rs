use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::download;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&download::run(ctx, request)?))
}

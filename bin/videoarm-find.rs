use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::find;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&find::run(ctx, request)?))
}

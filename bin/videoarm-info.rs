use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::info;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&info::run(ctx, request)?))
}

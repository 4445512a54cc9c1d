use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::report;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&report::run(ctx, request)?))
}

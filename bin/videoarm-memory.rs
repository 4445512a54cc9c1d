use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_core::commands::memory;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request| Output::json(&memory::run(ctx, request)?))
}

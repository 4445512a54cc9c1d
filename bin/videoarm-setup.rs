use std::process::ExitCode;

use videoarm_cli::text_or_json;
use videoarm_core::commands::setup;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request: setup::Request| {
        let json = request.json;
        text_or_json(&setup::run(ctx, request, videoarm_cli::definitions)?, json)
    })
}

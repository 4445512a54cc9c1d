use std::process::ExitCode;

use videoarm_cli::text_or_json;
use videoarm_core::commands::clean;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request: clean::Request| {
        let json = request.json;
        let reply = clean::run(ctx, request)?;
        Ok(text_or_json(&reply, json)?.failing_if(!reply.errors.is_empty()))
    })
}

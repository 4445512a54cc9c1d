use std::process::ExitCode;

use videoarm_cli::text_or_json;
use videoarm_core::commands::doctor;

fn main() -> ExitCode {
    videoarm_cli::run(|ctx, request: doctor::Request| {
        let json = request.json;
        let reply = doctor::run(ctx, request);
        Ok(text_or_json(&reply, json)?.failing_if(!reply.summary.all_required_ok))
    })
}

use std::process::ExitCode;

use videoarm_cli::text_or_json;
use videoarm_commands::doctor;
use videoarm_commands::requests::doctor::Request;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request: Request| {
        let json = request.json;
        let reply = doctor::run(session);
        Ok(text_or_json(&reply, json)?.failing_if(!reply.summary.all_required_ok))
    })
}

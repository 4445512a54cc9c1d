use std::process::ExitCode;

use videoarm_cli::text_or_json;
use videoarm_commands::clean;
use videoarm_commands::requests::clean::Request;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request: Request| {
        let json = request.json;
        let reply = clean::run(session, request)?;
        Ok(text_or_json(&reply, json)?.failing_if(!reply.errors.is_empty()))
    })
}

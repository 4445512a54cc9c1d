use std::process::ExitCode;

use videoarm_cli::text_or_json;
use videoarm_commands::requests::setup::Request;
use videoarm_commands::setup;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request: Request| {
        let json = request.json;
        text_or_json(
            &setup::run(session, request, videoarm_cli::completable)?,
            json,
        )
    })
}

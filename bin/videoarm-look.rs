use std::process::ExitCode;

use videoarm_cli::{fill_from_stdin, print};
use videoarm_commands::look;
use videoarm_commands::requests::look::Request;

fn main() -> ExitCode {
    videoarm_cli::run(|session, mut request: Request| {
        fill_from_stdin(request.texts_mut())?;
        print(session, &look::run(session, request)?)
    })
}

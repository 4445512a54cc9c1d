use std::process::ExitCode;

use videoarm_cli::{fill_from_stdin, print};
use videoarm_commands::compare;
use videoarm_commands::requests::compare::Request;

fn main() -> ExitCode {
    videoarm_cli::run(|session, mut request: Request| {
        fill_from_stdin(request.texts_mut())?;
        print(session, &compare::run(session, request)?)
    })
}

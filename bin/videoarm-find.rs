use std::process::ExitCode;

use videoarm_cli::print;
use videoarm_commands::find;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| {
        let request = find::tell_videos_from_words(&session.ctx, request)?;
        print(session, &find::run(session, request)?)
    })
}

use std::io::Write;
use std::process::ExitCode;

use videoarm_cli::Output;
use videoarm_commands::audio::{self, Printed};
use videoarm_core::text::one_line;

fn main() -> ExitCode {
    videoarm_cli::run(|session, request| match audio::run(session, request)? {
        Printed::Json(reply) => Output::json(&reply),
        Printed::Text(text) => Ok(Output::text(&text)),
        Printed::SubtitleFile { text, warnings } => {
            for warning in warnings {
                let _stderr_closed = writeln!(std::io::stderr(), "warning: {}", one_line(&warning));
            }
            Ok(Output::text(&text))
        }
    })
}

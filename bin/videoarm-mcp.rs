use std::process::ExitCode;

fn main() -> ExitCode {
    videoarm_cli::serve(videoarm_mcp::serve)
}

use std::process::ExitCode;

fn main() -> ExitCode {
    videoarm_cli::front_door()
}

fn main() -> std::process::ExitCode {
    videoarm_launcher::launch(env!("CARGO_BIN_NAME"))
}

fn main() -> std::process::ExitCode {
    videoarm_cli::main(videoarm_mcp::serve)
}

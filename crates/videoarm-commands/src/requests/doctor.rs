//! The arguments of `videoarm-doctor`.

use serde::Serialize;

const EXAMPLES: &str = "\
Examples:
  videoarm-doctor
  videoarm-doctor --json";

/// Try out ffmpeg and everything else that the commands use, and say how to mend what fails
///
/// Exits 1 when a required check fails. Needs no network.
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(name = "videoarm-doctor", after_help = EXAMPLES)]
pub struct Request {
    /// Print JSON
    #[arg(long)]
    pub json: bool,
}

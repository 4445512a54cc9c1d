//! The arguments of `videoarm-mcp`.

use std::path::PathBuf;

use serde::Serialize;

const EXAMPLES: &str = "Examples:
  videoarm-mcp
  videoarm-mcp --root ~/Videos --root ~/work

A host starts this command. `videoarm-setup mcp` prints the set-up for each.";

/// Serves the commands as tools, over the Model Context Protocol on stdin and stdout
#[derive(Debug, Clone, Serialize, clap::Parser)]
#[command(name = "videoarm-mcp", after_help = EXAMPLES)]
pub struct Request {
    /// A folder in which tools may read and write; may be repeated [default: $VIDEOARM_ROOTS,
    /// else single files in the videos, desktop and downloads folders, for reading only]
    #[arg(long = "root", value_name = "DIR")]
    pub roots: Vec<PathBuf>,

    /// Also take URLs that lead to this machine or into a private network
    #[arg(long)]
    pub allow_private_urls: bool,

    /// Let a caller's URLs use the cookies and logins in yt-dlp's configuration, and what was
    /// downloaded in a shell
    #[arg(long)]
    pub allow_cookies: bool,
}

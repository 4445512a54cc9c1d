//! Prints a video's transcript, and draws a grid of its frames.
//!
//! ```sh
//! cargo run --release -p videoarm-core --example look -- VIDEO_OR_URL
//! ```

use std::sync::Arc;

use anyhow::Context as _;
use videoarm_core::frames::grid::GridOptions;
use videoarm_core::media::time::{TimeRange, clock};
use videoarm_core::speech::SpeechOptions;
use videoarm_core::system::{Context, Settings, Silent};
use videoarm_core::text::printable;
use videoarm_core::{Sampling, Source, Video};

fn main() -> anyhow::Result<()> {
    let given = std::env::args().nth(1).context("give a video or a URL")?;
    let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
    let video = Video::open(&ctx, Source::parse(&given)?);

    let transcript = video.transcript(TimeRange::default(), &SpeechOptions::default())?;
    for segment in &transcript.segments {
        println!("{} {}", clock(segment.start), printable(&segment.text));
    }
    for grid in video.grids(&Sampling::overview(12), &GridOptions::default())? {
        println!("{}", grid.path.display());
    }
    for warning in ctx.warnings() {
        eprintln!("warning: {}", printable(&warning.plain()));
    }
    Ok(())
}

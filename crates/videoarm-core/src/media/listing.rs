//! The video stream's packets, listed without decoding them.

use std::io::{BufRead, BufReader};
use std::path::Path;

use super::container::{self, Listing};
use super::input;
use super::packet::{MAX_PACKETS, NO_PTS, Packet, too_many_frames};
use super::probe::{self, Probe, Probed};
use super::sound_clock::SoundClocks;
use crate::system::process::Process;
use crate::system::{Context, Error, Result};

/// Probes the file, and lists its packets with our own readers or else with ffprobe.
pub(super) fn list(ctx: &Context, path: &Path) -> Result<(Probed, Listing)> {
    let (probed, tables, lister) = std::thread::scope(|scope| {
        // Nearly every file has one video stream, so its packets are listed while it is probed.
        let probing = scope.spawn(|| probe::run(ctx, path));
        let tables = container::read_tables(path, 0);
        let needs_ffprobe = tables.is_none() && !container::looks_like_mpeg_stream(path);
        let lister = needs_ffprobe.then(|| start_ffprobe(ctx, path));
        (probing.join(), tables, lister)
    });
    let probed = probed.map_err(|_| Error::internal("probing the file panicked"))??;
    let ours = confirmed_tables(path, &probed, tables)
        .or_else(|| container::read_mpeg_stream(ctx, path, &probed));
    let listing = match (ours, lister) {
        (Some(listing), _) => listing,
        (None, lister) => {
            let lister = lister.unwrap_or_else(|| start_ffprobe(ctx, path))?;
            read_ffprobe(ctx, path, &probed.probe, lister)?
        }
    };
    Ok((probed, listing))
}

/// Our reading of the tables counts only if it matches ffprobe's on the first packets. That also
/// carries over whatever shift ffmpeg applies to the timestamps.
fn confirmed_tables(
    path: &Path,
    probed: &Probed,
    first_stream: Option<Listing>,
) -> Option<Listing> {
    /// For Matroska, ffprobe gives the position of the block's header, which is shorter than this.
    const MAX_HEADER_BYTES: u64 = 16;
    let video = probed.probe.video.as_ref()?;
    let mut listing = match video.ordinal {
        0 => first_stream?,
        ordinal => container::read_tables(path, ordinal)?,
    };
    let theirs = &probed.first_video_packets;
    let first = theirs.first().filter(|packet| packet.pts != NO_PTS)?;
    let start = listing.packets.iter().position(|ours| {
        let header = ours.position.checked_sub(first.position);
        header.is_some_and(|header| header < MAX_HEADER_BYTES)
    })?;
    let (skipped, ours) = listing.packets.split_at(start);
    let shift = first.pts.checked_sub(ours[0].pts)?;
    let agree = |(ours, theirs): (&Packet, &Packet)| {
        ours.pts.checked_add(shift) == Some(theirs.pts)
            && ours.size == theirs.size
            && (ours.is_shown == theirs.is_shown || !ours.has_picture)
    };
    if skipped.iter().any(|packet| packet.is_shown) || !ours.iter().zip(theirs).all(agree) {
        return None;
    }
    listing.packets.drain(..start);
    for packet in &mut listing.packets {
        packet.pts = packet.pts.saturating_add(shift);
    }
    Some(listing)
}

/// Has ffprobe read the whole file, which is slower than our readers but works for any container.
/// It cannot be resumed, so the budget does not stop it.
fn start_ffprobe(ctx: &Context, path: &Path) -> Result<Process> {
    let entries = "packet=stream_index,pts,pts_time,duration,duration_time,size,pos,flags";
    input::ffprobe(path)
        .args(["-of", "compact=p=0", "-show_entries", entries])
        .spawn(ctx)
}

fn read_ffprobe(
    ctx: &Context,
    path: &Path,
    probe: &Probe,
    mut ffprobe: Process,
) -> Result<Listing> {
    let file_size = std::fs::metadata(path).map_or(1, |metadata| metadata.len());
    let video_stream = probe.video.as_ref().map(|video| video.stream_index);
    let mut listing = Listing::default();
    let mut latest_pts = NO_PTS;
    let mut clocks = SoundClocks::default();
    let is_sound =
        |&stream: &usize| (probe.audio_tracks.iter()).any(|track| track.stream_index == stream);
    for (count, line) in BufReader::new(&mut ffprobe).lines().enumerate() {
        let line = line.map_err(Error::internal)?;
        let stream = field(&line, "stream_index");
        let position = field(&line, "pos").unwrap_or(0);
        if count % 4096 == 0 {
            let done = position as f64 / file_size as f64;
            ctx.progress.update("indexing", Some(done));
        }
        if stream.is_some() && stream == video_stream {
            let flags: String = field(&line, "flags").unwrap_or_default();
            let size = field(&line, "size").unwrap_or(0);
            let packet = Packet::from_ffprobe(field(&line, "pts"), position, size, &flags);
            if packet.is_shown && packet.pts >= latest_pts {
                latest_pts = packet.pts;
                listing.last_duration_ticks = field(&line, "duration");
            }
            listing.packets.push(packet);
            if listing.packets.len() > MAX_PACKETS {
                return Err(too_many_frames());
            }
        } else if let Some(stream) = stream.filter(is_sound) {
            let origin = (!clocks.has_started(stream)).then_some(probe.origin_seconds);
            let start = field(&line, "pts_time").or(origin);
            let length = field(&line, "duration_time").unwrap_or(0.0);
            clocks.add(stream, start, length, probe.is_mpeg_stream());
        }
    }
    let exit = ffprobe.wait()?;
    if listing.packets.is_empty() && clocks.end().is_none() {
        exit.check()?;
    }
    listing.is_damaged = !exit.status.success() || !exit.stderr_tail.is_empty();
    listing.audio_end_seconds = clocks.end();
    listing.spliced_sound = clocks.spliced(probe.origin_seconds);
    Ok(listing)
}

/// A value from a line of `name=value|name=value`; `N/A` parses as nothing.
fn field<T: std::str::FromStr>(line: &str, name: &str) -> Option<T> {
    let mut pairs = line.split('|');
    let value = pairs.find_map(|pair| pair.strip_prefix(name)?.strip_prefix('='))?;
    value.parse().ok()
}

//! Measures a file, by probing it and indexing its frames, and caches the result.

use std::collections::HashMap;
use std::io::BufRead;
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::index::FrameIndex;
use super::indexing::{Doubts, Indexer};
use super::listing;
use super::losses::describe_shortfall;
use super::packet::{NO_PTS, Packet};
use super::probe::Probe;
use crate::system::cache::Entry;
use crate::system::{Context, Result};

const FILE: &str = "survey-3";
pub(super) const DOUBTS_FILE: &str = "doubts-1";
/// The last packet of sound is often padded by up to this much, or its length is only a guess.
const SOUND_PADDING_SECONDS: f64 = 0.1;

#[derive(Serialize, Deserialize)]
pub(super) struct Measurement {
    pub(crate) probe: Probe,
    /// `None` for a file with no pictures, and where numbering them would have meant a wait.
    pub(crate) index: Option<FrameIndex>,
    pub(crate) duration: f64,
    pub(crate) spliced_sound: HashMap<usize, f64>,
    pub(crate) warnings: Vec<String>,
    /// A checksum of the frames' order and times, where they are not simply what the packets say.
    pub(crate) numbering: Option<u32>,
    /// The doubts that it takes into account. With any others, it is out of date.
    pub(crate) doubts: Doubts,
}

impl Measurement {
    /// The cached measurement, or else a new one. Unless `may_wait`, it waits neither for a long
    /// decode nor for another command that is measuring the file.
    pub(crate) fn of(ctx: &Context, cache: &Entry, path: &Path, may_wait: bool) -> Result<Self> {
        let doubts = &cache.read_json(DOUBTS_FILE).unwrap_or_default();
        if let Some(measurement) = Self::load(cache, doubts) {
            return Ok(measurement);
        }
        let _lock = may_wait
            .then(|| ctx.wait_for_lock(cache, FILE))
            .transpose()?;
        // Another command may have measured the file while this one waited.
        if let Some(measurement) = Self::load(cache, doubts) {
            return Ok(measurement);
        }
        let (probed, mut listing) = listing::list(ctx, path)?;
        let mut probe = probed.probe;
        if !probed.has_start_time {
            let stamps = listing.packets.iter().map(|packet| packet.pts);
            let first = stamps.filter(|&pts| pts != NO_PTS).min();
            probe.origin_seconds = (first.zip(probe.video.as_ref()))
                .map_or(0.0, |(pts, video)| pts as f64 * video.seconds_per_tick);
        }
        let as_listed = checksum(&listing.packets);
        let (mut index, mut warnings, mut video_end) = (None, Vec::new(), 0.0);
        if let Some(video) = &probe.video {
            let mut indexer = Indexer {
                ctx,
                cache,
                path,
                probe: &probe,
                video,
                doubts,
                step_ticks: probed.picture_ticks,
                may_wait,
                warnings,
            };
            index = indexer.index(&mut listing)?;
            warnings = indexer.warnings;
            video_end = match &index {
                Some(index) => index.end_of(index.last_frame()),
                None => probe.duration_from_header.unwrap_or_else(|| {
                    listing.packets.len() as f64 / video.fps_from_header.unwrap_or(25.0)
                }),
            };
        }
        let audio_end = listing.audio_end_seconds;
        let duration = video_end.max(audio_end.map_or(0.0, |end| audio_duration(&probe, end)));
        warnings.extend(describe_shortfall(&probe, duration, listing.is_cut_off));
        let as_indexed = index.as_ref().map(|index| checksum(index.packets()));
        let measurement = Self {
            probe,
            index,
            duration,
            spliced_sound: listing.spliced_sound,
            warnings,
            numbering: as_indexed.filter(|&checksum| checksum != as_listed),
            doubts: doubts.clone(),
        };
        if measurement.index.is_some() || measurement.probe.video.is_none() {
            measurement.save(cache)?;
            ctx.budget.note_progress();
        }
        Ok(measurement)
    }

    /// Writes a line of JSON, and then the index's binary tables.
    fn save(&self, cache: &Entry) -> Result<()> {
        cache.write_with(FILE, |to| {
            serde_json::to_writer(&mut *to, self)?;
            to.write_all(b"\n")?;
            (self.index.iter()).try_for_each(|index| index.write_tables(to))
        })
    }

    fn load(cache: &Entry, doubts: &Doubts) -> Option<Self> {
        cache.read_with(FILE, |from: &mut dyn BufRead| {
            let mut json = Vec::new();
            from.read_until(b'\n', &mut json).ok()?;
            let mut measurement: Self = serde_json::from_slice(&json).ok()?;
            if let Some(index) = &mut measurement.index {
                index.read_tables(from)?;
            }
            (measurement.doubts == *doubts).then_some(measurement)
        })
    }
}

fn checksum(packets: &[Packet]) -> u32 {
    let mut hasher = crc32fast::Hasher::new();
    for batch in packets.chunks(1024) {
        let shown = batch.iter().filter(|packet| packet.is_shown);
        let stamps: Vec<_> = shown.map(|packet| packet.pts.to_le_bytes()).collect();
        hasher.update(stamps.as_flattened());
    }
    hasher.finalize()
}

/// The length of the sound. If the header's duration is just short of the packets' end, the header
/// is right and the rest is padding.
fn audio_duration(probe: &Probe, end_seconds: f64) -> f64 {
    let measured = end_seconds - probe.origin_seconds;
    let is_just_short =
        |header: &f64| (measured - SOUND_PADDING_SECONDS..measured).contains(header);
    (probe.duration_from_header.filter(is_just_short)).unwrap_or(measured)
}

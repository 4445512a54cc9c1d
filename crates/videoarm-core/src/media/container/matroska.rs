//! Lists a Matroska or WebM track's packets.
//!
//! The format has no table of frames (cues name only keyframes), so each block's header is read.
//! After damage, reading goes on at the next cluster, as it does in ffmpeg.

use std::ops::Range;

use super::ebml::id::*;
use super::ebml::{self, children, element_at, find, unsigned};
use super::matroska_writer::{NANOSECONDS_PER_MILLISECOND, VIDEO_TRACK};
use super::reader::Reader;
use super::track::{Container, Kind, Listing};
use crate::media::codec::VP8_SHOW_FRAME;
use crate::media::packet::{MAX_PACKETS, Packet};
use crate::system::cores;

/// Seek head, cues, chapters, tags, attachments, padding, checksum, and a cluster's position and
/// previous size; also the start of a second file that is joined on. Any other element is damage.
const IGNORED: [u32; 11] = [
    EBML,
    TRACKS,
    0x114d_9b74,
    0x1c53_bb6b,
    0x1043_a770,
    0x1254_c367,
    0x1941_a469,
    0xec,
    0xbf,
    0xa7,
    0xab,
];
const AUDIO_TRACK: u64 = 2;

/// A part of the file that is smaller than this is not worth a thread of its own.
const MIN_PART_BYTES: u64 = 16 << 20;

/// The state of reading one stretch of the file.
#[derive(Clone, Default)]
struct Scan {
    /// Which of the video tracks to list, from 0.
    ordinal: usize,
    listing: Listing,
    nanoseconds_per_tick: Option<u64>,
    video_track: u64,
    is_vp8: bool,
    audio_tracks: Vec<AudioClock>,
    cluster_time: i64,
    latest_pts: i64,
    /// Damage came before the first packet of this stretch.
    starts_damaged: bool,
    /// A block is laced or invisible. Those are not handled here, so ffprobe lists the file.
    has_odd_blocks: bool,
}

/// The times of an audio track's last two blocks. The last block is assumed to last as long as the
/// one before.
#[derive(Clone)]
struct AudioClock {
    track: u64,
    times: Option<[i64; 2]>,
}

pub(super) fn read(file: &mut Reader, ordinal: usize) -> Option<Listing> {
    let segment = element_at(file, 0)?.body.end;
    let mut bounds = split_among_threads(file, segment)?;
    let start = Scan {
        ordinal,
        ..Scan::default()
    };
    let head = start.read(file, segment..bounds[0])?;
    bounds.push(file.size());
    let parts: Vec<Scan> = std::thread::scope(|scope| {
        let start = |bounds: &[u64]| {
            let (scan, mut file, within) = (head.clone(), file.clone(), bounds[0]..bounds[1]);
            scope.spawn(move || scan.read(&mut file, within))
        };
        let threads: Vec<_> = bounds.windows(2).map(start).collect();
        threads
            .into_iter()
            .map(|thread| thread.join().ok()?)
            .collect::<Option<_>>()
    })?;

    let scale = head
        .nanoseconds_per_tick
        .unwrap_or(NANOSECONDS_PER_MILLISECOND);
    let clocks = parts.iter().flat_map(|part| &part.audio_tracks);
    let ends = clocks
        .filter_map(|clock| clock.times)
        .map(|[before, last]| 2.0 * last as f64 - before as f64);
    let mut listing = head.listing;
    listing.audio_end_seconds = ends
        .reduce(f64::max)
        .map(|ticks| ticks * scale as f64 / 1e9);
    for part in parts {
        if let Some(last) = listing.packets.last_mut() {
            last.is_damaged |= part.starts_damaged;
        }
        let part = part.listing;
        listing.is_cut_off |= part.is_cut_off;
        if !part.packets.is_empty() {
            listing.last_duration_ticks = part.last_duration_ticks;
        }
        match listing.packets.is_empty() {
            true => listing.packets = part.packets,
            false => listing.packets.extend(part.packets),
        }
    }
    (listing.packets.len() <= MAX_PACKETS).then_some(listing)
}

/// The positions of the clusters at which the threads start, from the first cluster on. A cluster
/// of unknown size cannot be stepped over, so one thread reads everything after it.
fn split_among_threads(file: &mut Reader, segment: u64) -> Option<Vec<u64>> {
    let part_bytes = (file.size() / cores() as u64).max(MIN_PART_BYTES);
    let mut starts = Vec::new();
    // The next part starts with the first cluster at or after this position.
    let mut next_part = 0;
    let mut position = element_at(file, segment)?.body.start;
    while next_part < file.size()
        && let Some(element) = element_at(file, position)
    {
        if element.id == CLUSTER {
            if position >= next_part {
                starts.push(position);
                next_part = position + part_bytes;
            }
            if element.body.is_empty() {
                break;
            }
        }
        position = element.body.end;
    }
    (!starts.is_empty()).then_some(starts)
}

impl Scan {
    fn read(mut self, file: &mut Reader, within: Range<u64>) -> Option<Self> {
        let mut position = within.start;
        while position < within.end {
            position = match self.read_element(file, position) {
                Some(next) => next,
                None if self.listing.container.is_none() => return None,
                None => self.skip_damage(file, position + 1..within.end)?,
            };
            if self.has_odd_blocks || self.listing.packets.len() > MAX_PACKETS {
                return None;
            }
        }
        Some(self)
    }

    /// Returns where the next element starts, or `None` for a broken one.
    fn read_element(&mut self, file: &mut Reader, position: u64) -> Option<u64> {
        let element = element_at(file, position)?;
        let body = &element.body;
        match element.id {
            SEGMENT | CLUSTER => {
                self.listing.is_cut_off |= body.end > file.size();
                return Some(body.start);
            }
            _ if body.end > file.size() => return None,
            INFO => {
                let scale = find(&children(file, body)?, TIMESTAMP_SCALE).cloned();
                self.nanoseconds_per_tick = scale.and_then(|scale| unsigned(file, &scale));
            }
            TRACKS if self.listing.container.is_none() => self.read_tracks(file, body)?,
            TIMESTAMP => self.cluster_time = unsigned(file, body)?.try_into().ok()?,
            SIMPLE_BLOCK => self.read_block(file, body, None, None)?,
            BLOCK_GROUP => {
                let group = children(file, body)?;
                let duration = find(&group, BLOCK_DURATION).and_then(|body| unsigned(file, body));
                let is_key = find(&group, REFERENCE_BLOCK).is_none();
                self.read_block(file, find(&group, BLOCK)?, Some(is_key), duration)?;
            }
            id if IGNORED.contains(&id) => {}
            _ => return None,
        }
        Some(body.end)
    }

    /// Returns the position of the next cluster, or else the end of `within`.
    fn skip_damage(&mut self, file: &Reader, within: Range<u64>) -> Option<u64> {
        const WINDOW_BYTES: u64 = 1 << 16;
        let id = CLUSTER.to_be_bytes();
        let mut next = within.end;
        for start in within.clone().step_by(WINDOW_BYTES as usize) {
            let end = within.end.min(start + WINDOW_BYTES + id.len() as u64 - 1);
            if let Some(found) = memchr::memmem::find(&file.load(&(start..end))?, &id) {
                next = start + found as u64;
                break;
            }
        }
        match self.listing.packets.last_mut() {
            _ if next == file.size() => self.listing.is_cut_off = true,
            Some(last) => last.is_damaged = true,
            None => self.starts_damaged = true,
        }
        Some(next)
    }

    fn read_tracks(&mut self, file: &mut Reader, tracks: &Range<u64>) -> Option<()> {
        let (mut entries, mut videos) = (children(file, tracks)?, Vec::new());
        entries.retain(|entry| entry.id == TRACK_ENTRY);
        for entry in entries {
            let fields = children(file, &entry.body)?;
            let track = unsigned(file, find(&fields, TRACK_NUMBER)?)?;
            match unsigned(file, find(&fields, TRACK_TYPE)?)? {
                VIDEO_TRACK => videos.push((track, entry.body, fields)),
                AUDIO_TRACK => self.audio_tracks.push(AudioClock { track, times: None }),
                _ => {}
            }
        }
        let (track_number, entry, fields) = videos.into_iter().nth(self.ordinal)?;
        // Compressed or encrypted packets cannot be passed to a decoder as they are stored.
        if find(&fields, CONTENT_ENCODINGS).is_some() || entry.end - entry.start > 1 << 20 {
            return None;
        }
        let codec = file.load(find(&fields, CODEC_ID)?)?;
        let config = find(&fields, CODEC_PRIVATE).and_then(|body| file.load(body));
        let picture = find(&fields, VIDEO).and_then(|body| children(file, body));
        let has_alpha = picture.is_some_and(|fields| find(&fields, ALPHA_MODE).is_some());
        self.video_track = track_number;
        self.is_vp8 = codec.starts_with(b"V_VP8");
        self.listing.container = Some(Container {
            kind: Kind::Matroska {
                track_number,
                has_alpha,
            },
            description: file.load(&entry)?,
            codec_config: config.unwrap_or_default(),
        });
        Some(())
    }

    fn read_block(
        &mut self,
        file: &mut Reader,
        block: &Range<u64>,
        is_key: Option<bool>,
        duration: Option<u64>,
    ) -> Option<()> {
        const KEY: u8 = 0x80;
        const LACED_OR_INVISIBLE: u8 = 0x0e;
        let bytes = file.peek(block.start, 12)?;
        let (track, track_bytes) = ebml::variable_number(bytes)?;
        let &[high, low, flags, first_byte, ..] = &bytes[track_bytes..] else {
            return None;
        };
        let offset = i16::from_be_bytes([high, low]);
        let pts = self.cluster_time.checked_add(offset.into())?;
        if let Some(clock) = self.audio_tracks.iter_mut().find(|one| one.track == track) {
            clock.times = Some([clock.times.map_or(pts, |[_, last]| last), pts]);
        }
        if track != self.video_track {
            return Some(());
        }
        if pts >= self.latest_pts {
            self.latest_pts = pts;
            self.listing.last_duration_ticks = duration.and_then(|ticks| ticks.try_into().ok());
        }
        let position = block.start + track_bytes as u64 + 3;
        let size = block.end.checked_sub(position).filter(|&size| size > 0)?;
        let is_key = is_key.unwrap_or(flags & KEY != 0);
        let mut packet = Packet::new(pts, position, size.try_into().ok()?, is_key);
        if self.is_vp8 && first_byte & VP8_SHOW_FRAME == 0 {
            packet.drop_picture();
        }
        self.listing.packets.push(packet);
        self.has_odd_blocks |= flags & LACED_OR_INVISIBLE != 0;
        Some(())
    }
}

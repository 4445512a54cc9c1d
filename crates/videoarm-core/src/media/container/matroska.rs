//! Lists a Matroska or WebM track's packets, and wraps packets as an excerpt.
//!
//! The format has no table of frames (cues name only keyframes), so each block's header is read.

use std::ops::Range;

use super::ebml::{self, children, element_at, find, opening, unsigned, wrap};
use super::nal::Framing;
use super::{Container, Kind, Reader, Sample};
use crate::media::Packet;
use crate::media::packets::{Listing, MAX_PACKETS};
use crate::system::cores;

const EBML: u32 = 0x1a45_dfa3;
const DOC_TYPE: u32 = 0x4282;
const SEGMENT: u32 = 0x1853_8067;
const INFO: u32 = 0x1549_a966;
const TIMESTAMP_SCALE: u32 = 0x2a_d7b1;
const TRACKS: u32 = 0x1654_ae6b;
const TRACK_ENTRY: u32 = 0xae;
const TRACK_NUMBER: u32 = 0xd7;
const TRACK_TYPE: u32 = 0x83;
const CODEC_ID: u32 = 0x86;
const CODEC_PRIVATE: u32 = 0x63a2;
const CONTENT_ENCODINGS: u32 = 0x6d80;
const CLUSTER: u32 = 0x1f43_b675;
const TIMESTAMP: u32 = 0xe7;
const SIMPLE_BLOCK: u32 = 0xa3;
const BLOCK_GROUP: u32 = 0xa0;
const BLOCK: u32 = 0xa1;
const BLOCK_DURATION: u32 = 0x9b;
const REFERENCE_BLOCK: u32 = 0xfb;
/// Seek head, cues, chapters, tags, attachments, padding, checksum, and a cluster's position and
/// previous size. Any other element is taken for damage.
const PASSED_OVER: [u32; 9] = [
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
const VIDEO_TRACK: u64 = 1;
const AUDIO_TRACK: u64 = 2;
const NANOSECONDS_PER_MILLISECOND: u64 = 1_000_000;

/// Below this, a thread of its own is not worth starting.
const MIN_SHARE_BYTES: u64 = 16 << 20;

/// The state of reading one stretch of the file.
#[derive(Clone, Default)]
struct Scan {
    listing: Listing,
    nanoseconds_per_tick: Option<u64>,
    video_track: u64,
    is_vp8: bool,
    audio_tracks: Vec<AudioClock>,
    cluster_time: i64,
    latest_pts: i64,
}

/// The last two block times: the last block is taken to last as long as the one before.
#[derive(Clone)]
struct AudioClock {
    track: u64,
    times: Option<[i64; 2]>,
}

pub fn read(file: &mut Reader, ordinal: usize) -> Option<Listing> {
    let segment = element_at(file, 0)?.body.end;
    let mut bounds = share_clusters(file, segment)?;
    let head = Scan::default().read(file, segment..bounds[0], ordinal)?;
    bounds.push(file.size());
    let shares: Vec<Scan> = std::thread::scope(|scope| {
        let start = |bounds: &[u64]| {
            let (scan, mut file, within) = (head.clone(), file.clone(), bounds[0]..bounds[1]);
            scope.spawn(move || scan.read(&mut file, within, ordinal))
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
    let clocks = shares.iter().flat_map(|share| &share.audio_tracks);
    let ends = clocks
        .filter_map(|clock| clock.times)
        .map(|[before, last]| 2.0 * last as f64 - before as f64);
    let mut listing = head.listing;
    listing.audio_end_seconds = ends
        .reduce(f64::max)
        .map(|ticks| ticks * scale as f64 / 1e9);
    for share in shares.into_iter().map(|share| share.listing) {
        listing.is_cut_off |= share.is_cut_off;
        if !share.packets.is_empty() {
            listing.last_duration_ticks = share.last_duration_ticks;
        }
        listing.packets.extend(share.packets);
    }
    (listing.packets.len() <= MAX_PACKETS).then_some(listing)
}

/// The first cluster, and those that divide the file among the cores. Clusters of unknown size
/// cannot be stepped over, and stay with one core.
fn share_clusters(file: &mut Reader, segment: u64) -> Option<Vec<u64>> {
    let share_bytes = (file.size() / cores() as u64).max(MIN_SHARE_BYTES);
    let mut starts: Vec<u64> = Vec::new();
    let mut position = element_at(file, segment)?.body.start;
    while starts
        .last()
        .is_none_or(|last| last + share_bytes < file.size())
        && let Some(element) = element_at(file, position)
    {
        if element.id == CLUSTER {
            if starts
                .last()
                .is_none_or(|last| position - last >= share_bytes)
            {
                starts.push(position);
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
    fn read(mut self, file: &mut Reader, within: Range<u64>, ordinal: usize) -> Option<Self> {
        let mut position = within.start;
        while position < within.end {
            let Some(element) = element_at(file, position) else {
                // Only the very end of the file may hold half a header.
                self.listing.is_cut_off = (file.size() - position < 12).then_some(true)?;
                break;
            };
            let body = &element.body;
            let runs_past_end = body.end > file.size();
            self.listing.is_cut_off |= runs_past_end;
            position = body.end;
            match element.id {
                SEGMENT | CLUSTER => position = body.start,
                id if PASSED_OVER.contains(&id) => {}
                SIMPLE_BLOCK | BLOCK_GROUP if runs_past_end => {}
                INFO => {
                    let scale = find(&children(file, body)?, TIMESTAMP_SCALE).cloned();
                    self.nanoseconds_per_tick = scale.and_then(|scale| unsigned(file, &scale));
                }
                TRACKS if self.listing.container.is_none() => {
                    self.read_tracks(file, body, ordinal)?
                }
                TIMESTAMP => self.cluster_time = unsigned(file, body)?.try_into().ok()?,
                SIMPLE_BLOCK => self.read_block(file, body, None, None)?,
                BLOCK_GROUP => {
                    let group = children(file, body)?;
                    let duration =
                        find(&group, BLOCK_DURATION).and_then(|body| unsigned(file, body));
                    let is_key = find(&group, REFERENCE_BLOCK).is_none();
                    self.read_block(file, find(&group, BLOCK)?, Some(is_key), duration)?;
                }
                _ => return None,
            }
        }
        Some(self)
    }

    fn read_tracks(
        &mut self,
        file: &mut Reader,
        tracks: &Range<u64>,
        ordinal: usize,
    ) -> Option<()> {
        let mut videos = Vec::new();
        for entry in children(file, tracks)?
            .into_iter()
            .filter(|e| e.id == TRACK_ENTRY)
        {
            let fields = children(file, &entry.body)?;
            let track = unsigned(file, find(&fields, TRACK_NUMBER)?)?;
            match unsigned(file, find(&fields, TRACK_TYPE)?)? {
                VIDEO_TRACK => videos.push((track, entry.body, fields)),
                AUDIO_TRACK => self.audio_tracks.push(AudioClock { track, times: None }),
                _ => {}
            }
        }
        let (track_number, entry, fields) = videos.into_iter().nth(ordinal)?;
        // Compressed or encrypted packets are not what they seem.
        if find(&fields, CONTENT_ENCODINGS).is_some() || entry.end - entry.start > 1 << 20 {
            return None;
        }
        let codec = file.load(find(&fields, CODEC_ID)?)?;
        let config = find(&fields, CODEC_PRIVATE).and_then(|body| file.load(body));
        self.video_track = track_number;
        self.is_vp8 = codec.starts_with(b"V_VP8");
        self.listing.container = Some(Container {
            kind: Kind::Matroska { track_number },
            description: file.load(&entry)?,
            framing: match config {
                Some(config) if codec.starts_with(b"V_MPEG4/ISO/AVC") => Framing::of_h264(&config),
                Some(config) if codec.starts_with(b"V_MPEGH/ISO/HEVC") => Framing::of_hevc(&config),
                _ => None,
            },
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
        const VP8_SHOW_FRAME: u8 = 0x10;
        let bytes = file.peek(block.start, 12)?;
        let (track, track_bytes) = ebml::variable_number(bytes)?;
        let &[high, low, flags, first_byte, ..] = &bytes[track_bytes..] else {
            return None;
        };
        let pts = self
            .cluster_time
            .checked_add(i16::from_be_bytes([high, low]).into())?;
        if let Some(clock) = self
            .audio_tracks
            .iter_mut()
            .find(|clock| clock.track == track)
        {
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
        self.listing.packets.push(Packet {
            pts,
            position,
            size: size.try_into().ok()?,
            is_key: is_key.unwrap_or(flags & KEY != 0),
            is_shown: !self.is_vp8 || first_byte & VP8_SHOW_FRAME != 0,
        });
        (flags & LACED_OR_INVISIBLE == 0 && self.listing.packets.len() <= MAX_PACKETS).then_some(())
    }
}

pub fn excerpt_header(track_entry: &[u8]) -> Vec<u8> {
    const UNKNOWN_SIZE: u64 = (1 << 56) - 1;
    let scale = wrap(TIMESTAMP_SCALE, &NANOSECONDS_PER_MILLISECOND.to_be_bytes());
    [
        wrap(EBML, &wrap(DOC_TYPE, b"matroska")),
        opening(SEGMENT, UNKNOWN_SIZE),
        wrap(INFO, &scale),
        wrap(TRACKS, &wrap(TRACK_ENTRY, track_entry)),
    ]
    .concat()
}

/// Each sample gets a cluster of its own.
pub fn sample_header(track_number: u64, sample: &Sample) -> Vec<u8> {
    let flags = if sample.is_key { 0x80 } else { 0 };
    let block = [
        &ebml::write_variable_number(track_number)[..],
        &[0, 0, flags],
    ]
    .concat();
    let size = u64::from(sample.size);
    let cluster = [
        wrap(TIMESTAMP, &sample.pts.to_be_bytes()),
        opening(SIMPLE_BLOCK, block.len() as u64 + size),
        block,
    ]
    .concat();
    [opening(CLUSTER, cluster.len() as u64 + size), cluster].concat()
}

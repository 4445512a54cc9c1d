//! Lists the packets of an MPEG transport or program stream, or of raw H.264, HEVC or MPEG-2.
//!
//! These have no tables, so the whole file is read, at the speed of the disk.

use std::path::Path;

use super::access_units::Splitter;
use super::matroska_writer;
use super::multiplex::Multiplex;
use super::reader::Reader;
use super::track::{Container, Kind, Listing};
use crate::media::codec::HeaderParser;
use crate::media::packet::NO_PTS;
use crate::media::probe::{AudioTrack, Probed};
use crate::media::recognize::first_bytes;
use crate::media::sound_clock::{MAX_MPEG_STEP_SECONDS, SoundClocks};
use crate::system::Context;

const TICKS_PER_SECOND: f64 = 90_000.0;
/// The clock starts again from 0 after this many ticks, some 26 hours.
const CLOCK_PERIOD: i64 = 1 << 33;
/// A read of this size stays in the processor's cache.
const READ_AHEAD_BYTES: usize = 1 << 17;
/// Muxers pad, and some sites put a small picture before each segment. More than this is damage.
const MAX_HARMLESS_JUNK_BYTES: u64 = 1024;
const START_BYTES: u64 = 1 << 13;
const PROGRESS_EVERY_PIECES: u64 = 1 << 16;

/// Guesses from the first bytes, so that no listing by ffprobe is started in vain.
pub(crate) fn looks_like_mpeg_stream(path: &Path) -> bool {
    first_bytes(path, START_BYTES).is_some_and(|start| {
        matches!(start[..], [0, 0, 1, ..] | [0, 0, 0, 1, ..])
            || Multiplex::of_transport_stream(&start).is_some()
    })
}

pub(in crate::media) fn read(ctx: &Context, path: &Path, probed: &Probed) -> Option<Listing> {
    let (probe, file) = (&probed.probe, Reader::open(path).ok()?);
    let video = probe.video.as_ref()?;
    let id_of = |stream_index| probed.stream_ids.get(&stream_index).copied();
    let video_id = id_of(video.stream_index);
    let (multiplex, stream_id) = match probe.format.as_str() {
        "mpegts" => (
            Multiplex::of_transport_stream(&first_bytes(path, START_BYTES)?)?,
            video_id?,
        ),
        "mpeg" => (Multiplex::Program, video_id?),
        "h264" | "hevc" | "mpegvideo" => (Multiplex::Raw, 0),
        _ => return None,
    };
    let codec_id = matroska_writer::codec_id(&video.codec)?;
    let mut splitter = Splitter::new(HeaderParser::new(&video.codec, &[])?);
    let origin_ticks = (probe.origin_seconds * TICKS_PER_SECOND) as i64;
    let follow = |track: &AudioTrack| {
        let stream = AudioStream {
            stream_index: track.stream_index,
            clock: origin_ticks,
            ..AudioStream::default()
        };
        Some((id_of(track.stream_index)?, stream))
    };
    let mut audio_streams = Vec::from_iter(probe.audio_tracks.iter().filter_map(follow));
    let mut clocks = SoundClocks::default();

    let mut pieces = multiplex.pieces(&file, 0, READ_AHEAD_BYTES);
    let (mut clock, mut next_counter, mut known_junk) = (origin_ticks, None, None);
    for count in 1u64.. {
        if count % PROGRESS_EVERY_PIECES == 0 {
            let left = pieces.bytes_left() as f64 / file.size() as f64;
            ctx.progress.update("indexing", Some(1.0 - left));
            if ctx.budget.canceller().is_cancelled() {
                return None;
            }
        }
        let Some((position, piece, payload)) = pieces.next().ok()? else {
            break;
        };
        if piece.stream_id != stream_id {
            if let Some((_, audio)) = audio_streams
                .iter_mut()
                .find(|(id, _)| *id == piece.stream_id)
            {
                audio.add(piece.pts, payload.len(), &mut clocks);
            }
            continue;
        }
        // Where segments are joined the counter may start again, but never inside a PES packet.
        let skips_count = (piece.counter.zip(next_counter)).is_some_and(|(is, due)| is != due);
        if piece.has_error || (skips_count && piece.pts.is_none()) {
            splitter.note_loss();
        }
        next_counter = piece.counter.map(|count| (count + 1) & 15).or(next_counter);
        let pts = piece.pts.map(|pts| unwrap_clock(pts, &mut clock));
        splitter.push(position, pts, payload)?;
        let junk_before = known_junk.replace(pieces.junk_bytes);
        if junk_before.is_some_and(|before| pieces.junk_bytes - before > MAX_HARMLESS_JUNK_BYTES) {
            splitter.note_loss();
        }
    }
    let trailing_junk = pieces.junk_bytes - known_junk?;
    let is_cut_off =
        trailing_junk > MAX_HARMLESS_JUNK_BYTES || (trailing_junk == 0 && pieces.bytes_left() > 4);
    if is_cut_off {
        splitter.note_loss();
    }
    for (_, audio) in &mut audio_streams {
        audio.close_packet(None, &mut clocks);
    }
    let (packets, codec_config) = splitter.finish()?;
    let size = (video.coded_width, video.coded_height);
    Some(Listing {
        packets,
        audio_end_seconds: clocks.end(),
        spliced_sound: clocks.spliced(probe.origin_seconds),
        is_cut_off,
        container: Some(Container {
            kind: Kind::MpegStream {
                multiplex,
                stream_id,
            },
            description: matroska_writer::mpeg_track_entry(codec_id, &codec_config, size),
            codec_config,
        }),
        ..Listing::default()
    })
}

/// Undoes the wrapping of the 33-bit clock, by taking the timestamp that is nearest to the last
/// one, `clock`.
fn unwrap_clock(pts: i64, clock: &mut i64) -> i64 {
    if pts == NO_PTS {
        return pts;
    }
    *clock += (pts - *clock + CLOCK_PERIOD / 2).rem_euclid(CLOCK_PERIOD) - CLOCK_PERIOD / 2;
    *clock
}

/// Times the PES packets of an audio stream. Each lasts until the next one starts. Before a jump of
/// the clock, and at the end, its length is estimated from its size and the bit rate so far.
#[derive(Default)]
struct AudioStream {
    stream_index: usize,
    clock: i64,
    /// The last timestamp in seconds, and the bytes since.
    packet: Option<(f64, usize)>,
    steady_seconds: f64,
    steady_bytes: usize,
}

impl AudioStream {
    fn add(&mut self, pts: Option<i64>, bytes: usize, clocks: &mut SoundClocks) {
        if let Some(pts) = pts.filter(|&pts| pts != NO_PTS) {
            let seconds = unwrap_clock(pts, &mut self.clock) as f64 / TICKS_PER_SECOND;
            self.close_packet(Some(seconds), clocks);
        }
        if let Some((_, packet_bytes)) = &mut self.packet {
            *packet_bytes += bytes;
        }
    }

    fn close_packet(&mut self, next_start: Option<f64>, clocks: &mut SoundClocks) {
        let next = next_start.map(|start| (start, 0));
        let Some((start, bytes)) = std::mem::replace(&mut self.packet, next) else {
            return;
        };
        let length = match next_start.map(|next| next - start) {
            Some(step @ 0.0..=MAX_MPEG_STEP_SECONDS) => {
                self.steady_seconds += step;
                self.steady_bytes += bytes;
                step
            }
            _ => bytes as f64 * self.steady_seconds / self.steady_bytes.max(1) as f64,
        };
        clocks.add(self.stream_index, Some(start), length, true);
    }
}

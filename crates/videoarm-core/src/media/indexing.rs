//! Builds the frame index from the cheapest evidence that can be trusted.
//!
//! Frame N is the N-th picture that a decode of the whole stream puts out.
//!
//! 1. Where we can fetch the packets ourselves, a flaw affects only its own group of pictures:
//!    `order` finds the display order, `retime` repairs the timestamps, and `damage` decodes what
//!    is in doubt.
//! 2. In other containers, ffprobe's packets are the frames if each is one picture and their
//!    timestamps are reliable. Where the first pictures are in doubt, they are decoded.
//! 3. Anything else is decoded whole, by `count`.
//!
//! Every later decode is checked against the index. One that contradicts it leaves a doubt in the
//! cache, and the index is made again with more care.

use std::ops::{ControlFlow, Range};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::container::{Container, HeaderReader, Listing};
use super::count::{Count, Counter};
use super::damage::{self, DamageChecker};
use super::decoder::{self, Event, Input};
use super::index::{FrameAccess, FrameIndex, nominal_step_ticks};
use super::input;
use super::losses::Losses;
use super::order::Sorter;
use super::packet::{NO_PTS, Packet, starts_cleanly};
use super::probe::{Probe, VideoStream};
use super::retime::{self, Cadence};
use super::sound_clock::MAX_MPEG_STEP_SECONDS;
use crate::message;
use crate::system::cache::Entry;
use crate::system::{Context, Error, Result};

/// Codecs that have no packet without a picture, and no packet with two.
const ONE_PICTURE_A_PACKET: [&str; 17] = [
    "h264",
    "hevc",
    "mpeg1video",
    "mpeg2video",
    "mjpeg",
    "prores",
    "dnxhd",
    "dvvideo",
    "ffv1",
    "huffyuv",
    "utvideo",
    "rawvideo",
    "png",
    "apng",
    "gif",
    "flv1",
    "cfhd",
];
/// In a file up to this size every packet's header is read, which finds overwritten bytes. For a
/// larger file on a slow disk, that many reads would take too long.
const MAX_CHECKED_FILE_BYTES: u64 = 128 << 20;
/// Reordering never steps back this far, so a longer step back is a reset of the clock.
const MAX_STEP_BACK_SECONDS: f64 = 2.0;
const CLOCK_WARNING: &str =
    "some timestamps are missing or out of order; the times there continue at the usual frame rate";

/// Where decoding has contradicted an index of this file.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Doubts {
    /// The places of packets that must be decoded to number their frames.
    pub(crate) packets: Vec<Range<usize>>,
    /// Only a decode of the whole stream can number the frames.
    pub(crate) needs_count: bool,
}

pub(super) struct Indexer<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) cache: &'a Entry,
    pub(crate) path: &'a Path,
    pub(crate) probe: &'a Probe,
    pub(crate) video: &'a VideoStream,
    pub(crate) doubts: &'a Doubts,
    /// A frame's length where there are no timestamps to tell.
    pub(crate) step_ticks: Option<i64>,
    /// If false, decoding is limited to what takes a second or two.
    pub(crate) may_wait: bool,
    pub(crate) warnings: Vec<String>,
}

impl Indexer<'_> {
    /// Makes the index, and takes the listing's packets for it. `None` if that needs a long decode
    /// and `may_wait` is false.
    pub(crate) fn index(&mut self, listing: &mut Listing) -> Result<Option<FrameIndex>> {
        if !self.doubts.needs_count && !listing.packets.is_empty() {
            let index = match listing.container.take() {
                Some(container) => self.by_headers(listing, container)?,
                None => self.by_timestamps(listing)?,
            };
            if index.is_some() {
                return Ok(index);
            }
        }
        let may_count = self.may_decode(listing.packets.len());
        may_count.then(|| self.by_counting(listing)).transpose()
    }

    fn may_decode(&self, frames: usize) -> bool {
        self.may_wait || self.video.is_cheap_to_decode(frames as u64)
    }

    fn by_headers(
        &mut self,
        listing: &mut Listing,
        container: Container,
    ) -> Result<Option<FrameIndex>> {
        let (codec, packets) = (self.video.codec.as_str(), &mut listing.packets);
        let headers = HeaderReader::open(self.path, &container, codec, packets)?;
        if headers.is_none() && !ONE_PICTURE_A_PACKET.contains(&codec) {
            return Ok(None);
        }
        let is_small =
            (self.path.metadata()).is_ok_and(|file| file.len() <= MAX_CHECKED_FILE_BYTES);
        let sorter = Sorter {
            headers: headers.clone(),
            may_reorder: self.video.may_reorder,
            reads_all: is_small || !self.doubts.packets.is_empty(),
        };
        let Some(order) = sorter.sort(packets) else {
            return Ok(None);
        };
        let cadence = Cadence {
            keeps_repeats: order.is_sorted(),
            ..self.cadence(packets, &order)
        };
        let was_shifted = retime::mend(packets, &order, cadence);
        drop(order);
        // A packet with no picture has no time of its own.
        for place in 1..packets.len() {
            if !packets[place].has_picture {
                packets[place].pts = packets[place - 1].pts;
            }
        }

        let suspects = damage::suspects(packets, &self.doubts.packets);
        let suspect_packets = suspects.iter().map(Range::len).sum();
        if !self.may_decode(suspect_packets) {
            return Ok(None);
        }
        let mut checker = DamageChecker {
            ctx: self.ctx,
            cache: self.cache,
            path: self.path,
            container: &container,
            codec,
            headers,
        };
        let Some(losses) = checker.check(packets, &suspects)? else {
            return Ok(None);
        };
        if !packets.iter().any(|packet| packet.is_shown) {
            return Ok(None);
        }
        let is_decoded = suspect_packets == packets.len();
        let index = self.frame_index(std::mem::take(packets), listing);
        Ok(index.map(|mut index| {
            (index.access, index.is_decoded) = (FrameAccess::Packets(container), is_decoded);
            (self.warnings).extend(was_shifted.then(|| CLOCK_WARNING.to_owned()));
            self.warnings.extend(losses.warnings(&index));
            index
        }))
    }

    fn by_timestamps(&mut self, listing: &mut Listing) -> Result<Option<FrameIndex>> {
        let is_worth_counting =
            listing.is_damaged && self.video.is_cheap_to_decode(listing.packets.len() as u64);
        if is_worth_counting
            || !ONE_PICTURE_A_PACKET.contains(&self.video.codec.as_str())
            || !self.has_timestamps(&listing.packets)
        {
            return Ok(None);
        }
        let Some(lost) = self.check_start(&mut listing.packets)? else {
            return Ok(None);
        };
        match self.frame_index(std::mem::take(&mut listing.packets), listing) {
            Some(index) if index.has_orderly_timestamps() => {
                let corrupted = Vec::new();
                self.warnings
                    .extend(Losses { lost, corrupted }.warnings(&index));
                Ok(Some(index))
            }
            index => {
                listing.packets = index.map(FrameIndex::into_packets).unwrap_or_default();
                Ok(None)
            }
        }
    }

    /// Decodes the first pictures if there is reason to doubt them. Hides the packets that come
    /// before the first picture, and returns their timestamps. `None` if the packets and the
    /// pictures disagree beyond that.
    fn check_start(&self, packets: &mut [Packet]) -> Result<Option<Vec<i64>>> {
        const PICTURES: usize = 24;
        // Muxing a raw stream can leave the timestamps of B-frames in decoding order.
        let hides_reordering = self.video.may_reorder && packets.is_sorted_by_key(|p| p.pts);
        let may_hold_fields = self.video.top_field_first.is_some();
        if starts_cleanly(packets) && !hides_reordering && !may_hold_fields {
            return Ok(Some(Vec::new()));
        }

        let input = Input::File {
            path: self.path,
            stream_index: self.video.stream_index,
            seek_seconds: None,
        };
        let mut decoded = Vec::new();
        decoder::watch(self.ctx, &input, |event| {
            if let Event::Decoded(pts) = event {
                decoded.push(pts);
            }
            Ok(match decoded.len() {
                PICTURES => ControlFlow::Break(()),
                _ => ControlFlow::Continue(()),
            })
        })?;
        let Some(&first_picture) = decoded.first() else {
            return Ok(None);
        };
        let shown = packets.iter().filter(|packet| packet.is_shown);
        let (mut expected, lost): (Vec<_>, Vec<_>) = shown
            .map(|packet| packet.pts)
            .partition(|&pts| pts >= first_picture);
        expected.sort_unstable();
        expected.truncate(PICTURES);
        if decoded != expected {
            return Ok(None);
        }
        for packet in packets {
            packet.is_shown &= packet.pts >= first_picture;
        }
        Ok(Some(lost))
    }

    fn by_counting(&mut self, listing: &mut Listing) -> Result<FrameIndex> {
        let mut packets = std::mem::take(&mut listing.packets);
        let counter = Counter {
            ctx: self.ctx,
            cache: self.cache,
            path: self.path,
            video: self.video,
            expected_frames: packets.len(),
            can_seek: !self.clock_resets(&packets),
        };
        let count = counter.count()?;
        let mut losses = Losses::default();
        for packet in packets.iter_mut().filter(|packet| packet.is_shown) {
            packet.is_shown = count.stamps.binary_search(&packet.pts).is_ok();
            losses.lost.extend((!packet.is_shown).then_some(packet.pts));
        }
        let mut access = FrameAccess::Seek;
        if !self.has_timestamps(&packets)
            || !count.stamps.is_sorted_by(|earlier, later| earlier < later)
            || packets.iter().filter(|packet| packet.is_shown).count() != count.stamps.len()
        {
            losses.lost.clear();
            (packets, access) = (self.packets_of(&count), FrameAccess::Count);
        }
        let mut index =
            (self.frame_index(packets, listing)).ok_or_else(|| self.no_pictures(&count))?;
        (index.access, index.is_decoded) = (access, true);
        let complaints = count.complaints.iter();
        (losses.corrupted).extend(complaints.map(|&frame| index.pts_of(frame as u64)));
        self.warnings.extend(losses.warnings(&index));
        Ok(index)
    }

    /// One packet for each counted frame. Only keyframes that a seek can find are marked as such.
    fn packets_of(&mut self, count: &Count) -> Vec<Packet> {
        let packet = |&pts| Packet::new(pts, 0, 0, false);
        let mut packets: Vec<_> = count.stamps.iter().map(packet).collect();
        let order = Vec::from_iter(0..packets.len() as u32);
        let cadence = self.cadence(&packets, &order);
        if retime::mend(&mut packets, &order, cadence) {
            self.warnings.push(CLOCK_WARNING.to_owned());
            return packets;
        }
        for &key in &count.keys {
            packets[key].is_key =
                count.is_seek_target(key) && packets[key].pts == count.stamps[key];
        }
        packets
    }

    fn frame_index(&self, packets: Vec<Packet>, listing: &Listing) -> Option<FrameIndex> {
        let origin = self.probe.origin_seconds;
        FrameIndex::new(self.video, origin, packets, listing.last_duration_ticks)
    }

    fn cadence(&self, packets: &[Packet], order: &[u32]) -> Cadence {
        let step = self.step_ticks.unwrap_or(nominal_step_ticks(self.video));
        Cadence::of(packets, order, step, self.max_step_ticks())
    }

    fn max_step_ticks(&self) -> i64 {
        match self.probe.is_mpeg_stream() {
            true => (MAX_MPEG_STEP_SECONDS / self.video.seconds_per_tick) as i64,
            false => i64::MAX,
        }
    }

    /// Whether every packet has a timestamp, and the clock never jumps.
    fn has_timestamps(&self, packets: &[Packet]) -> bool {
        let limit = self.max_step_ticks() as u64;
        packets.iter().all(|packet| packet.pts != NO_PTS)
            && (packets.windows(2)).all(|pair| pair[0].pts.abs_diff(pair[1].pts) <= limit)
    }

    fn clock_resets(&self, packets: &[Packet]) -> bool {
        let limit = (MAX_STEP_BACK_SECONDS / self.video.seconds_per_tick) as i64;
        let stamps = packets.iter().map(|packet| packet.pts);
        !(stamps.filter(|&pts| pts != NO_PTS))
            .is_sorted_by(|earlier, later| earlier.saturating_sub(*later) <= limit)
    }

    fn no_pictures(&self, count: &Count) -> Error {
        let reason = count.remark.as_deref().unwrap_or("it has no frames");
        input::unreadable(
            self.path,
            &format!(
                "has a {} stream of which no frame decodes ({reason})",
                self.video.codec
            ),
            message!("The file is damaged, or this ffmpeg lacks its codec. Run <@doctor>."),
        )
    }
}

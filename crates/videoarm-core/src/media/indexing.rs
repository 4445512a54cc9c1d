//! Builds the frame index from the cheapest evidence that can be trusted.
//!
//! Packets come from the container's own tables or else from ffprobe. Where a packet may not be
//! exactly one picture, the start of the stream is decoded to check; where that fails too, the
//! whole stream is decoded, which is always right.

use std::path::Path;

use super::decoder::{self, Census};
use super::index::{Access, FrameIndex, MAX_REORDERING, nominal_step_ticks};
use super::losses::{describe_damage, describe_late_start, describe_shortfall};
use super::packets::{self, Listing, MAX_PACKETS, NO_PTS};
use super::probe::{self, Probe, Probed, VideoStream};
use super::{Packet, Survey, container, input};
use crate::system::{Context, Error, Result};

/// Codecs that have no packet without a picture, and no packet with two.
const ONE_PICTURE_A_PACKET: [&str; 19] = [
    "h264",
    "hevc",
    "vp9",
    "av1",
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

pub(super) fn survey(ctx: &Context, path: &Path, trust_packets: bool) -> Result<Survey> {
    let start_listing = || packets::start_listing(ctx, path);
    let (probed, tables, lister) = std::thread::scope(|scope| {
        // Nearly every file has one video stream, so its packets are listed while it is probed.
        let probing = scope.spawn(|| probe::run(ctx, path));
        let tables = container::read_tables(path, 0);
        let lister = tables.is_none().then(start_listing);
        (probing.join(), tables, lister)
    });
    let probed = probed.map_err(|_| Error::internal("probing the file panicked"))??;
    let mut listing = match confirmed_tables(path, &probed, tables) {
        Some(listing) => listing,
        None => {
            let lister = lister.unwrap_or_else(start_listing)?;
            packets::read_listing(ctx, path, &probed.probe, lister)?
        }
    };
    let (audio_end, is_cut_off) = (listing.audio_end_seconds, listing.is_cut_off);
    let spliced_sound = std::mem::take(&mut listing.spliced_sound);
    let mut probe = probed.probe;
    if !probed.has_start_time {
        let times = listing.packets.iter().map(|packet| packet.pts);
        let first = times
            .filter(|&pts| pts != NO_PTS)
            .min()
            .zip(probe.video.as_ref());
        probe.origin_seconds =
            first.map_or(0.0, |(pts, video)| pts as f64 * video.seconds_per_tick);
    }
    let mut warnings = Vec::new();
    let index = match &probe.video {
        None => None,
        Some(video) => {
            let indexer = Indexer {
                ctx,
                path,
                probe: &probe,
                video,
            };
            Some(indexer.index(listing, trust_packets, &mut warnings)?)
        }
    };
    let video_end = index
        .as_ref()
        .map_or(0.0, |index| index.end_of(index.last_frame()));
    let duration = video_end.max(audio_end.map_or(0.0, |end| audio_duration(&probe, end)));
    warnings.extend(describe_shortfall(&probe, duration, is_cut_off));
    Ok(Survey {
        probe,
        index,
        duration,
        spliced_sound,
        warnings,
    })
}

/// Our reading of the tables counts only if it matches ffprobe's on the first packets. That also
/// carries over whatever shift ffmpeg applies to the timestamps.
fn confirmed_tables(
    path: &Path,
    probed: &Probed,
    first_stream: Option<Listing>,
) -> Option<Listing> {
    let video = probed.probe.video.as_ref()?;
    let mut listing = match video.ordinal {
        0 => first_stream?,
        ordinal => container::read_tables(path, ordinal)?,
    };
    let theirs = &probed.first_video_packets;
    let first = theirs.first().filter(|packet| packet.pts != NO_PTS)?;
    // For Matroska, ffprobe gives the position of the block's header.
    let start = listing.packets.iter().position(|ours| {
        ours.position
            .checked_sub(first.position)
            .is_some_and(|header| header < 16)
    })?;
    let (skipped, ours) = listing.packets.split_at(start);
    let shift = first.pts.checked_sub(ours[0].pts)?;
    let agree = |(ours, theirs): (&Packet, &Packet)| {
        ours.pts.checked_add(shift) == Some(theirs.pts)
            && ours.size == theirs.size
            && (ours.is_shown == theirs.is_shown || video.codec == "vp8")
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

/// The last packet of sound is often padded, or its length is only a guess. A header that is
/// that close to the packets knows better.
fn audio_duration(probe: &Probe, end_seconds: f64) -> f64 {
    let measured = end_seconds - probe.origin_seconds;
    let is_just_short = |header: &f64| (measured - 0.1..measured).contains(header);
    probe
        .duration_from_header
        .filter(is_just_short)
        .unwrap_or(measured)
}

struct Indexer<'a> {
    ctx: &'a Context,
    path: &'a Path,
    probe: &'a Probe,
    video: &'a VideoStream,
}

impl Indexer<'_> {
    fn index(
        &self,
        mut listing: Listing,
        trust_packets: bool,
        warnings: &mut Vec<String>,
    ) -> Result<FrameIndex> {
        let has_timestamps = listing.packets.iter().all(|packet| packet.pts != NO_PTS)
            && !self.clock_jumps(&listing.packets);
        let is_one_to_one = ONE_PICTURE_A_PACKET.contains(&self.video.codec.as_str())
            // Our Matroska reader tells VP8's hidden frames from the others.
            || (self.video.codec == "vp8" && listing.container.is_some());
        let is_suspect = listing.is_cut_off
            || listing.is_damaged
            || container::has_broken_packets(self.path, &listing);
        let must_decode = is_suspect && self.video.is_cheap_to_decode(listing.packets.len() as u64);
        let believed = trust_packets && has_timestamps && is_one_to_one && !must_decode;

        if believed && self.check_start(&mut listing.packets, warnings)? {
            let packets = std::mem::take(&mut listing.packets);
            match self.frame_index(packets, &listing) {
                Some(mut index) if index.has_orderly_timestamps(listing.container.is_some()) => {
                    if let Some(container) = listing.container {
                        index.access = Access::Packets(container);
                    }
                    return Ok(index);
                }
                Some(index) => listing.packets = index.packets().to_vec(),
                None => {}
            }
        }
        self.index_by_decoding(listing, has_timestamps, warnings)
    }

    fn frame_index(&self, packets: Vec<Packet>, listing: &Listing) -> Option<FrameIndex> {
        let origin = self.probe.origin_seconds;
        FrameIndex::new(self.video, origin, packets, listing.last_duration_ticks)
    }

    fn max_step_ticks(&self) -> i64 {
        match self.probe.is_mpeg_stream() {
            true => (packets::MAX_MPEG_STEP_SECONDS / self.video.seconds_per_tick) as i64,
            false => i64::MAX,
        }
    }

    fn clock_jumps(&self, packets: &[Packet]) -> bool {
        let limit = self.max_step_ticks() as u64;
        packets
            .windows(2)
            .any(|pair| pair[0].pts.abs_diff(pair[1].pts) > limit)
    }

    /// Decodes the first pictures if there is reason to doubt them, and hides the packets that
    /// come before the first picture. False if the packets and the pictures disagree beyond that.
    fn check_start(&self, packets: &mut [Packet], warnings: &mut Vec<String>) -> Result<bool> {
        let Some(first) = packets.first() else {
            return Ok(false);
        };
        let mut shown_early = packets
            .iter()
            .take(MAX_REORDERING)
            .filter(|packet| packet.is_shown);
        let starts_cleanly = first.is_key && shown_early.all(|packet| packet.pts >= first.pts);
        // Muxing a raw stream can leave B-frames stamped in decoding order.
        let hides_reordering = self.video.may_reorder && packets.is_sorted_by_key(|p| p.pts);
        let may_hold_fields = self.video.top_field_first.is_some();
        if starts_cleanly && !hides_reordering && !may_hold_fields {
            return Ok(true);
        }

        const PICTURES: usize = 24;
        let stream = self.video.stream_index;
        let decoded = decoder::census(self.ctx, self.path, stream, PICTURES, PICTURES)?.timestamps;
        let Some(&first_picture) = decoded.first() else {
            return Ok(false);
        };
        let shown = packets.iter().filter(|packet| packet.is_shown);
        let (mut expected, lost): (Vec<_>, Vec<_>) = shown
            .map(|packet| packet.pts)
            .partition(|&pts| pts >= first_picture);
        expected.sort_unstable();
        expected.truncate(PICTURES);
        if decoded != expected {
            return Ok(false);
        }
        if !lost.is_empty() {
            let start =
                first_picture as f64 * self.video.seconds_per_tick - self.probe.origin_seconds;
            warnings.push(describe_late_start(lost.len(), start));
        }
        for packet in packets {
            packet.is_shown &= packet.pts >= first_picture;
        }
        Ok(true)
    }

    fn index_by_decoding(
        &self,
        mut listing: Listing,
        has_timestamps: bool,
        warnings: &mut Vec<String>,
    ) -> Result<FrameIndex> {
        let (stream, expected) = (self.video.stream_index, listing.packets.len());
        let census = decoder::census(self.ctx, self.path, stream, MAX_PACKETS + 1, expected)?;
        let decoded = &census.timestamps;
        if decoded.len() > MAX_PACKETS {
            return Err(packets::too_many_frames());
        }
        let mut packets = std::mem::take(&mut listing.packets);
        let mut lost = Vec::new();
        let is_increasing = decoded.is_sorted_by(|earlier, later| earlier < later);
        for packet in packets.iter_mut().filter(|packet| packet.is_shown) {
            packet.is_shown = decoded.binary_search(&packet.pts).is_ok();
            lost.extend((!packet.is_shown).then_some(packet.pts));
        }
        let shown = packets.iter().filter(|packet| packet.is_shown).count();
        let can_seek = has_timestamps && is_increasing && shown == decoded.len();
        if !can_seek {
            lost.clear();
            let step = nominal_step_ticks(self.video);
            let mended = mend_timestamps(decoded, step, self.max_step_ticks());
            if mended != *decoded {
                warnings.push(
                    "some timestamps are missing or out of order; the times there \
                    continue at the usual frame rate"
                        .to_owned(),
                );
            }
            packets = mended
                .into_iter()
                .map(|pts| Packet::from_ffprobe(Some(pts), 0, 0, ""))
                .collect();
        }
        let mut index = self
            .frame_index(packets, &listing)
            .ok_or_else(|| self.no_pictures(&census))?;
        index.is_decoded = true;
        index.access = if can_seek {
            Access::Seek
        } else {
            Access::Count
        };
        let (before_first, lost): (Vec<_>, _) =
            lost.iter().partition(|&&pts| pts < index.pts_of(0));
        if !before_first.is_empty() {
            warnings.push(describe_late_start(before_first.len(), index.time_of(0)));
        }
        let mut complaints = census.complaints;
        complaints.retain(|&frame| frame > 0 || before_first.is_empty());
        warnings.extend(describe_damage(&index, lost, &complaints));
        Ok(index)
    }

    fn no_pictures(&self, census: &Census) -> Error {
        let reason = census
            .exit
            .stderr_tail
            .lines()
            .next()
            .unwrap_or("it has no frames");
        input::unreadable(
            self.path,
            &format!(
                "has a {} stream of which no frame decodes ({reason})",
                self.video.codec
            ),
            "The file is damaged, or this ffmpeg lacks its codec. Run videoarm-doctor.",
        )
    }
}

/// Makes timestamps increase. Where the clock stalls, jumps back or leaps more than `max_step`,
/// time goes on by `step`.
fn mend_timestamps(timestamps: &[i64], step: i64, max_step: i64) -> Vec<i64> {
    let mut mended: Vec<i64> = Vec::with_capacity(timestamps.len());
    let mut offset = 0;
    let first_known = (0..).zip(timestamps).find(|&(_, &pts)| pts != NO_PTS);
    let start = first_known.map_or(0, |(count, pts)| {
        pts.saturating_sub(step.saturating_mul(count))
    });
    for &pts in timestamps {
        let shifted = (pts != NO_PTS).then(|| pts.saturating_add(offset));
        let time = match mended.last() {
            None => start,
            Some(&last) => match shifted.map(|time| time.saturating_sub(last)) {
                Some(gap) if gap > 0 && gap <= max_step => last + gap,
                // A stamp that is merely repeated or early must not delay all that follow.
                Some(gap) if gap == 0 && offset == 0 && timestamps.last() > Some(&pts) => last + 1,
                Some(gap) => {
                    offset = offset.saturating_add(step.saturating_sub(gap));
                    last.saturating_add(step)
                }
                None => last.saturating_add(step),
            },
        };
        mended.push(time);
    }
    mended
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn time_goes_on_where_the_clock_fails() {
        let mend = |timestamps: &[i64]| mend_timestamps(timestamps, 40, 1000);
        assert_eq!(mend(&[0, 0, 0]), [0, 40, 80]);
        assert_eq!(mend(&[500, 540, 0, 50]), [500, 540, 580, 630]);
        assert_eq!(mend(&[0, 40, 9000, 9040]), [0, 40, 80, 120]);
        assert_eq!(mend(&[NO_PTS, NO_PTS, 500, NO_PTS]), [420, 460, 500, 540]);
        assert_eq!(mend(&[0, 40, 40, 80]), [0, 40, 41, 80]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn mended_timestamps_increase(timestamps in prop::collection::vec(-500..500i64, 0..40)) {
            let mended = mend_timestamps(&timestamps, 40, 300);
            prop_assert_eq!(mended.len(), timestamps.len());
            prop_assert!(mended.is_sorted_by(|earlier, later| earlier < later));
        }
    }
}

//! Lists an MP4 or QuickTime track's packets from its sample tables and fragments.

use std::iter::repeat_n;
use std::ops::Range;

use super::boxes::{Fields, Mp4Box, children, find, load, of_kind, rows};
use super::reader::Reader;
use super::track::{Container, Kind, Listing};
use crate::media::packet::{MAX_PACKETS, Packet};

/// The fixed fields of a video sample entry, after which its own boxes begin.
const SAMPLE_ENTRY_FIELD_BYTES: u64 = 78;

struct TrackBox {
    id: u64,
    handler: [u8; 4],
    ticks_per_second: u64,
    sample_table: Range<u64>,
    /// `None` for an edit list that does more than delay and trim.
    edit: Option<Edit>,
}

struct Edit {
    delay_seconds: f64,
    /// The part of the track that is played, in the track's ticks.
    shown: Range<i64>,
}

/// Gathers a track's samples in decoding order.
#[derive(Default)]
struct Timeline {
    /// Left empty for audio, where only the length matters.
    packets: Vec<Packet>,
    next_dts: i64,
    last_duration: i64,
}

pub(super) fn read(file: &mut Reader, ordinal: usize) -> Option<Listing> {
    let top = children(file, &(0..file.size()));
    let moov = &of_kind(&top, b"moov").next()?.body;
    let movie_ticks_per_second = field_after_dates(&load(file, moov, &[b"mvhd"])?)?;
    let tracks: Vec<_> = of_kind(&children(file, moov), b"trak")
        .map(|trak| read_track(file, &trak.body, movie_ticks_per_second))
        .collect::<Option<_>>()?;
    let of_handler = |handler| tracks.iter().filter(move |track| track.handler == handler);

    let video = of_handler(*b"vide").nth(ordinal)?;
    let shown = &video.edit.as_ref()?.shown;
    let mut timeline = read_sample_table(file, &video.sample_table)?;
    read_fragments(file, &top, video, &mut timeline)?;
    let mut packets = timeline.packets;
    for packet in &mut packets {
        packet.is_shown = shown.contains(&packet.pts);
    }
    let is_in_file =
        |packet: &Packet| packet.position.saturating_add(packet.size.into()) <= file.size();
    let whole = packets.iter().copied().take_while(is_in_file).count();
    // Some apps append data of their own, which reads as a box of any size.
    let last = top.last()?;
    let is_of_the_movie = [b"mdat", b"moof", b"moov"].contains(&&last.kind);
    let is_cut_off = whole < packets.len() || is_of_the_movie && last.body.end > file.size();
    packets.truncate(whole);

    // The tables of a cut-off file describe sound that is not there.
    let audio = of_handler(*b"soun").filter(|_| !is_cut_off);
    let audio_ends = audio.filter_map(|track| end_seconds(file, &top, track));
    let frames = packets.iter().filter(|packet| packet.is_shown);
    let last_pts = frames.map(|packet| packet.pts).max()?;
    let until_edit_ends = shown.end.saturating_sub(last_pts);
    Some(Listing {
        audio_end_seconds: audio_ends.reduce(f64::max),
        last_duration_ticks: Some(timeline.last_duration.min(until_edit_ends)),
        is_cut_off,
        container: Some(read_description(file, &video.sample_table)?),
        packets,
        ..Listing::default()
    })
}

/// The time scale of `mvhd` and `mdhd`, and the id of `tkhd`.
fn field_after_dates(body: &[u8]) -> Option<u64> {
    let mut fields = Fields(body);
    let width = fields.time_width()?;
    fields.bytes(2 * width)?;
    fields.number(4).filter(|&number| number > 0)
}

fn read_track(
    file: &mut Reader,
    trak: &Range<u64>,
    movie_ticks_per_second: u64,
) -> Option<TrackBox> {
    let ticks_per_second = field_after_dates(&load(file, trak, &[b"mdia", b"mdhd"])?)?;
    let edits = load(file, trak, &[b"edts", b"elst"]).unwrap_or_else(|| vec![0; 8]);
    let handler_box = load(file, trak, &[b"mdia", b"hdlr"])?;
    Some(TrackBox {
        id: field_after_dates(&load(file, trak, &[b"tkhd"])?)?,
        handler: *handler_box.get(8..)?.first_chunk()?,
        ticks_per_second,
        sample_table: find(file, trak, &[b"mdia", b"minf", b"stbl"])?,
        edit: read_edit(&edits, movie_ticks_per_second, ticks_per_second),
    })
}

fn read_edit(body: &[u8], movie_ticks_per_second: u64, ticks_per_second: u64) -> Option<Edit> {
    const NORMAL_SPEED: u64 = 1 << 16;
    let mut fields = Fields(body);
    let width = fields.time_width()?;
    let mut delay_seconds = 0.0;
    let mut shown = None;
    for _ in 0..fields.number(4)? {
        let seconds = fields.number(width)? as f64 / movie_ticks_per_second as f64;
        let start = fields.signed(width)?;
        if fields.number(4)? != NORMAL_SPEED || shown.is_some() {
            return None;
        }
        match (seconds * ticks_per_second as f64).round() as i64 {
            _ if start < 0 => delay_seconds += seconds,
            // Fragmented files do not know their length when they write this.
            0 => shown = Some(start..i64::MAX),
            length => shown = Some(start..start.saturating_add(length)),
        }
    }
    Some(Edit {
        delay_seconds,
        shown: shown.unwrap_or(i64::MIN..i64::MAX),
    })
}

fn end_seconds(file: &mut Reader, top: &[Mp4Box], track: &TrackBox) -> Option<f64> {
    let durations = load(file, &track.sample_table, &[b"stts"])?;
    let mut timeline = Timeline::default();
    for [count, duration] in rows(&durations)? {
        let ticks = i64::from(count).checked_mul(duration.into())?;
        timeline.next_dts = timeline.next_dts.checked_add(ticks)?;
    }
    read_fragments(file, top, track, &mut timeline)?;
    let edit = track.edit.as_ref()?;
    let end = timeline.next_dts.min(edit.shown.end);
    let ticks = end.checked_sub(edit.shown.start.max(0))?;
    Some(edit.delay_seconds + ticks as f64 / track.ticks_per_second as f64)
}

impl Timeline {
    /// The packet's `pts` is its composition offset, to which its decoding time is added.
    fn push(&mut self, mut packet: Packet, duration: u32) -> Option<()> {
        packet.pts = self.next_dts.checked_add(packet.pts)?;
        self.packets.push(packet);
        // A negative duration is a muxer's bug. ffmpeg corrects it in its own way, so ffprobe lists
        // such a file.
        self.last_duration = i32::try_from(duration).ok()?.into();
        self.next_dts = self.next_dts.checked_add(self.last_duration)?;
        (packet.size > 0 && self.packets.len() <= MAX_PACKETS).then_some(())
    }
}

fn read_sample_table(file: &mut Reader, table: &Range<u64>) -> Option<Timeline> {
    let mut load = |kind| load(file, table, &[kind]);
    let (sizes, durations, chunk_runs) = (load(b"stsz")?, load(b"stts")?, load(b"stsc")?);
    let chunk_starts: Vec<u64> = match load(b"co64") {
        Some(wide) => rows(&wide)?
            .map(|[high, low]| u64::from(high) << 32 | u64::from(low))
            .collect(),
        None => rows(&load(b"stco")?)?.map(|[start]| start.into()).collect(),
    };
    let (offsets, keys) = (load(b"ctts").unwrap_or_else(|| vec![0; 8]), load(b"stss"));

    let mut sizes = Fields(sizes.get(4..)?);
    let (common_size, count) = (sizes.number(4)? as u32, sizes.number(4)? as usize);
    if count > MAX_PACKETS {
        return None;
    }
    let expand = |[count, value]: [u32; 2]| repeat_n(value, count as usize);
    let mut durations = rows(&durations)?.flat_map(expand);
    let mut offsets = rows(&offsets)?.flat_map(expand);
    let mut chunk_runs = rows::<3>(&chunk_runs)?.peekable();

    let mut timeline = Timeline::default();
    timeline.packets.reserve(count);
    let mut samples_in_chunk = 0;
    for (chunk, mut position) in (1..).zip(chunk_starts) {
        if let Some([_, samples, _]) = chunk_runs.next_if(|&[first, ..]| first <= chunk) {
            samples_in_chunk = samples as usize;
        }
        for _ in 0..samples_in_chunk.min(count - timeline.packets.len()) {
            let size = match common_size {
                0 => sizes.number(4)? as u32,
                size => size,
            };
            let offset = offsets.next().unwrap_or(0) as i32;
            let packet = Packet::new(offset.into(), position, size, keys.is_none());
            timeline.push(packet, durations.next()?)?;
            position = position.checked_add(size.into())?;
        }
    }
    if let Some(keys) = keys {
        for [number] in rows(&keys)? {
            let place = (number as usize).checked_sub(1)?;
            timeline.packets.get_mut(place)?.is_key = true;
        }
    }
    (timeline.packets.len() == count).then_some(timeline)
}

/// What a fragment's samples have unless they say otherwise.
#[derive(Clone, Copy)]
struct Defaults {
    duration: u64,
    size: u64,
    flags: u64,
}

fn read_fragments(
    file: &mut Reader,
    top: &[Mp4Box],
    track: &TrackBox,
    timeline: &mut Timeline,
) -> Option<()> {
    let size = file.size();
    let mut fragments = of_kind(top, b"moof")
        .filter(|moof| moof.body.end <= size)
        .peekable();
    if fragments.peek().is_none() {
        return Some(());
    }
    let extends = find(file, &of_kind(top, b"moov").next()?.body, &[b"mvex"])?;
    let defaults = of_kind(&children(file, &extends), b"trex").find_map(|trex| {
        let body = file.load(&trex.body)?;
        let mut fields = Fields(&body);
        let [_, id, _, duration, size, flags] = [(); 6].map(|()| fields.number(4));
        (id? == track.id).then_some(Defaults {
            duration: duration?,
            size: size?,
            flags: flags?,
        })
    })?;
    for moof in fragments {
        for (place, traf) in of_kind(&children(file, &moof.body), b"traf").enumerate() {
            let header = load(file, &traf.body, &[b"tfhd"])?;
            let mut fields = Fields(&header);
            let flags = fields.number(4)?;
            if fields.number(4)? != track.id {
                continue;
            }
            let (has_base, counts_from_moof) = (flags & 0x1 != 0, flags & 0x2_0000 != 0);
            let base = match has_base {
                true => fields.number(8)?,
                false if counts_from_moof || place == 0 || track.handler != *b"vide" => moof.start,
                false => return None,
            };
            fields.optional(flags, 0x2, 0)?;
            let defaults = Defaults {
                duration: fields.optional(flags, 0x8, defaults.duration)?,
                size: fields.optional(flags, 0x10, defaults.size)?,
                flags: fields.optional(flags, 0x20, defaults.flags)?,
            };
            if let Some(start) = load(file, &traf.body, &[b"tfdt"]) {
                let mut fields = Fields(&start);
                let width = fields.time_width()?;
                timeline.next_dts = fields.number(width)?.try_into().ok()?;
            }
            let mut position = base;
            for trun in of_kind(&children(file, &traf.body), b"trun") {
                position = read_run(&file.load(&trun.body)?, base, position, defaults, timeline)?;
            }
            if track.handler != *b"vide" {
                timeline.packets.clear();
            }
        }
    }
    Some(())
}

/// Returns the position after the run's last sample.
fn read_run(
    body: &[u8],
    base: u64,
    mut position: u64,
    defaults: Defaults,
    timeline: &mut Timeline,
) -> Option<u64> {
    const NOT_SYNC_OR_DEPENDENT: u64 = 0x0101_0000;
    let mut fields = Fields(body);
    let (flags, count) = (fields.number(4)?, fields.number(4)?);
    if flags & 0x1 != 0 {
        position = base.checked_add_signed(fields.signed(4)?)?;
    }
    let mut usual_flags = fields.optional(flags, 0x4, defaults.flags)?;
    for _ in 0..count {
        let duration = fields.optional(flags, 0x100, defaults.duration)?;
        let size = fields.optional(flags, 0x200, defaults.size)?;
        let is_key = fields.optional(flags, 0x400, usual_flags)? & NOT_SYNC_OR_DEPENDENT == 0;
        let offset = fields.optional(flags, 0x800, 0)? as i32;
        let packet = Packet::new(offset.into(), position, size as u32, is_key);
        timeline.push(packet, duration as u32)?;
        position = position.checked_add(size)?;
        usual_flags = defaults.flags;
    }
    Some(position)
}

fn read_description(file: &mut Reader, table: &Range<u64>) -> Option<Container> {
    let body = find(file, table, &[b"stsd"])?;
    // With several descriptions, each sample would have to name its own.
    let [entry] = &children(file, &(body.start + 8..body.end))[..] else {
        return None;
    };
    if entry.kind == *b"encv" || body.end - body.start > 1 << 20 {
        return None;
    }
    let extensions = entry.body.start + SAMPLE_ENTRY_FIELD_BYTES..entry.body.end;
    let config = [b"avcC", b"hvcC"].map(|kind| load(file, &extensions, &[kind]));
    Some(Container {
        kind: Kind::Mp4,
        description: file.load(&body)?,
        codec_config: config.into_iter().flatten().next().unwrap_or_default(),
    })
}

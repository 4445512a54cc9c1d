//! What the file's headers say about its streams, as ffprobe reads them.

use std::collections::HashMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::input;
use super::orientation::Orientation;
use super::packet::Packet;
use super::time::round_millis;
use crate::message;
use crate::system::{Code, Context, Error, Result};
use crate::text::shorten;

/// The largest frame that is read has twice the pixels of 16:9 8K video.
const MAX_PIXELS: u64 = 2 * 7680 * 4320;
/// Decoding this many pixels takes a second or two.
const MAX_CHEAP_PIXELS: u64 = 1_000_000_000;
const MAX_TITLE_CHARS: usize = 200;
/// ffmpeg's dispositions that mark another version of the sound, and our names for them.
const AUDIO_ROLES: [(&str, &str); 4] = [
    ("comment", "commentary"),
    ("visual_impaired", "description"),
    ("descriptions", "description"),
    ("dub", "dub"),
];
const BITMAP_SUBTITLES: [&str; 5] = [
    "hdmv_pgs_subtitle",
    "dvd_subtitle",
    "dvb_subtitle",
    "dvb_teletext",
    "xsub",
];

/// A file's streams and chapters.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Probe {
    /// ffmpeg's name for the container, such as `mpegts`.
    pub(crate) format: String,
    /// The container's time that a player shows as 0.
    pub(crate) origin_seconds: f64,
    /// The length in seconds that the header claims, which may be wrong.
    pub(crate) duration_from_header: Option<f64>,
    /// The stream that a player would show. Cover art does not count.
    pub video: Option<VideoStream>,
    /// The audio streams, in the file's order.
    pub audio_tracks: Vec<AudioTrack>,
    /// The subtitle streams, in the file's order.
    pub subtitle_tracks: Vec<SubtitleTrack>,
    /// The file's own chapters, and not a site's.
    pub chapters: Vec<Chapter>,
}

impl Probe {
    /// Whether it is an MPEG transport or program stream. Those are often spliced and joined, so
    /// their clock may jump.
    pub(crate) fn is_mpeg_stream(&self) -> bool {
        self.format.starts_with("mpeg")
    }
}

/// The properties of a video stream.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct VideoStream {
    /// Its index among all of the file's streams.
    pub stream_index: usize,
    /// Its index among the file's video streams.
    pub(crate) ordinal: usize,
    /// ffmpeg's name for the codec, such as `h264`.
    pub codec: String,
    /// The stored width in pixels, before the pixel aspect and the orientation are applied.
    pub(crate) coded_width: u32,
    /// The stored height in pixels.
    pub(crate) coded_height: u32,
    /// A stored pixel's width over its height.
    pub(crate) pixel_aspect: f64,
    /// How a player turns and mirrors the stored picture.
    pub orientation: Orientation,
    /// For interlaced video, whether the top field comes first.
    pub top_field_first: Option<bool>,
    /// `None` for standard dynamic range.
    pub hdr: Option<Hdr>,
    /// Whether the stream says how to convert its colours to RGB.
    pub(crate) has_colour_matrix: bool,
    /// Dolby Vision profile 5, whose colours only a licensed player gets right.
    pub(crate) needs_dolby_vision: bool,
    /// Where its transparency is stored. `None` for opaque video.
    pub(crate) alpha: Option<Alpha>,
    /// The container asks for the picture's edges to be cropped, and this ffmpeg would obey. Older
    /// versions do not.
    pub(crate) has_container_crop: bool,
    /// Whether the decoder may show pictures in another order than it reads them.
    pub(crate) may_reorder: bool,
    /// The time base, which is the unit of the stream's timestamps.
    pub(crate) seconds_per_tick: f64,
    /// The frame rate that the header claims, if that is at most 240.
    pub(crate) fps_from_header: Option<f64>,
}

/// Where a stream keeps its transparency.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Alpha {
    Channel,
    /// Screen recorders that write these codecs often leave the channel at zero.
    DoubtfulChannel,
    /// Beside each packet of VP8 or VP9, where only libvpx's decoders look.
    SideStream,
}

/// The transfer function of high dynamic range video.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Hdr {
    /// The perceptual quantiser of HDR10 and Dolby Vision.
    Pq,
    /// Hybrid log-gamma, as in broadcasts and phone videos.
    Hlg,
}

/// One audio stream of a file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AudioTrack {
    /// The number by which users choose it: its index among the audio streams, from 0.
    pub index: usize,
    /// Its index among all of the file's streams.
    pub(crate) stream_index: usize,
    /// ffmpeg's name for the codec.
    pub codec: String,
    /// The container's language tag. `None` if that is absent or `und`.
    pub language: Option<String>,
    /// The container's title tag, shortened if it is very long.
    pub title: Option<String>,
    /// The number of channels, or 0 if that is unknown.
    pub channels: u64,
    /// Whether the container marks it as the one to play.
    pub default: bool,
    /// `commentary`, `description` or `dub`, where the container marks it so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    /// This ffmpeg has no decoder for it, or its packets give no sound.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undecodable: bool,
}

/// One subtitle stream of a file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct SubtitleTrack {
    /// The number by which users choose it: its index among the subtitle streams, from 0.
    pub index: usize,
    /// Its index among all of the file's streams.
    pub(crate) stream_index: usize,
    /// ffmpeg's name for the format, such as `subrip`.
    pub codec: String,
    /// The container's language tag. `None` if that is absent or `und`.
    pub language: Option<String>,
    /// The container's title tag, shortened if it is very long.
    pub title: Option<String>,
    /// False for subtitles that are stored as pictures.
    pub is_text: bool,
    /// Whether it is marked as forced. Such a track usually has only the foreign-language lines.
    pub forced: bool,
    /// Whether the container marks it as the one to show.
    pub default: bool,
}

/// A named part of a video, from its file or its site.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Chapter {
    /// When it starts, in seconds as a player shows them.
    pub start_time: f64,
    /// When it ends, on the same clock.
    pub end_time: f64,
    /// Empty if it has none.
    pub title: String,
}

impl VideoStream {
    /// Width and height as a player shows them.
    pub fn display_size(&self) -> (u32, u32) {
        let width = f64::from(self.coded_width) * self.pixel_aspect;
        let size = ((width.round() as u32).max(1), self.coded_height);
        self.orientation.turn(size)
    }

    /// Whether that many frames take a second or two at most.
    pub(crate) fn is_cheap_to_decode(&self, frames: u64) -> bool {
        frames * self.coded_pixels() <= MAX_CHEAP_PIXELS
    }

    /// The number of pixels in one stored frame.
    pub(crate) fn coded_pixels(&self) -> u64 {
        u64::from(self.coded_width) * u64::from(self.coded_height)
    }
}

/// A probe, and what else the same run of ffprobe tells the indexer.
pub(super) struct Probed {
    pub(crate) probe: Probe,
    pub(crate) has_start_time: bool,
    pub(crate) first_video_packets: Vec<Packet>,
    /// A picture's duration in ticks, as ffmpeg assumes it.
    pub(crate) picture_ticks: Option<i64>,
    /// By stream index, the numbers under which an MPEG stream carries its streams.
    pub(crate) stream_ids: HashMap<usize, u32>,
}

/// ffprobe's report on the first packets, and on whatever `options` add.
fn ask(ctx: &Context, path: &Path, options: &[&str]) -> Result<Value> {
    const PACKET_FIELDS: &str = "packet=stream_index,pts,duration,size,pos,flags";
    let (stdout, exit) = input::ffprobe(path)
        .args(["-of", "json=compact=1", "-read_intervals", "%+#48"])
        .args(["-show_entries", PACKET_FIELDS])
        .args(options)
        .spawn(ctx)?
        .read_all()?;
    let Ok(report) = serde_json::from_str(&String::from_utf8_lossy(&stdout)) else {
        exit.check()?;
        return Err(Error::new(
            Code::ProgramFailed,
            "ffprobe did not print the JSON that it was asked for",
            message!("Run <@doctor> to check the installation."),
        ));
    };
    if !exit.status.success() {
        return Err(input::explain_refusal(path, &exit.stderr_tail));
    }
    Ok(report)
}

fn packets_of<'a>(report: &'a Value, video: &VideoStream) -> impl Iterator<Item = &'a Value> {
    list(&report["packets"]).filter(|packet| packet["stream_index"] == video.stream_index)
}

fn read_packet(packet: &Value) -> Packet {
    let size = number(&packet["size"]).unwrap_or(0.0) as u32;
    let position = number(&packet["pos"]).unwrap_or(0.0) as u64;
    let flags = packet["flags"].as_str().unwrap_or("");
    Packet::from_ffprobe(packet["pts"].as_i64(), position, size, flags)
}

pub(super) fn run(ctx: &Context, path: &Path) -> Result<Probed> {
    let sections = ["-show_format", "-show_streams", "-show_chapters"];
    let report = ask(ctx, path, &sections)?;
    let mut probe = read_report(&report);
    check_usable(path, &probe)?;
    if probe.audio_tracks.len() > 1 {
        try_decoding(ctx, path, &mut probe.audio_tracks)?;
    }
    let (mut first_video_packets, mut picture_ticks) = (Vec::new(), None);
    if let Some(video) = &probe.video {
        first_video_packets.extend(packets_of(&report, video).map(read_packet));
        // Where the video starts well after the sound, the first packets are all audio.
        if first_video_packets.is_empty() {
            let stream = ["-select_streams", &video.stream_index.to_string()];
            let report = ask(ctx, path, &stream)?;
            first_video_packets.extend(packets_of(&report, video).map(read_packet));
        }
        // The last duration counts, as ffmpeg 4.4 times the first pictures of raw H.264 at 25 fps.
        let durations = packets_of(&report, video).filter_map(|packet| packet["duration"].as_i64());
        picture_ticks = durations.filter(|&ticks| ticks > 0).last();
    }
    let id_of = |stream: &Value| {
        let id = u32::from_str_radix(stream["id"].as_str()?.strip_prefix("0x")?, 16);
        Some((whole_number(&stream["index"])?, id.ok()?))
    };
    Ok(Probed {
        picture_ticks,
        stream_ids: list(&report["streams"]).filter_map(id_of).collect(),
        has_start_time: number(&report["format"]["start_time"]).is_some(),
        probe,
        first_video_packets,
    })
}

/// Decodes the start of each track, so that one which would fail can be left out. Like ffmpeg, it
/// gives up on a track when two thirds of its packets fail.
fn try_decoding(ctx: &Context, path: &Path, tracks: &mut [AudioTrack]) -> Result<()> {
    let (listing, _exit) = input::ffprobe(path)
        .args(["-of", "csv", "-select_streams", "a"])
        .args(["-read_intervals", "%+10"])
        .args(["-show_entries", "packet=stream_index:frame=stream_index"])
        .spawn(ctx)?
        .read_all()?;
    let listing = String::from_utf8_lossy(&listing);
    for track in tracks {
        let stream = track.stream_index.to_string();
        let [packets, frames] = ["packet", "frame"].map(|kind| {
            let is_one = |line: &&str| line.split(',').take(2).eq([kind, &stream]);
            listing.lines().filter(is_one).count()
        });
        if packets > 0 {
            track.undecodable = 3 * frames < packets;
        }
    }
    Ok(())
}

/// The length in seconds that the header claims. No frame index is made.
pub(crate) fn duration_from_header(ctx: &Context, path: &Path) -> Result<Option<f64>> {
    let report = ask(ctx, path, &["-show_format"])?;
    Ok(number(&report["format"]["duration"]))
}

fn check_usable(path: &Path, probe: &Probe) -> Result<()> {
    match &probe.video {
        None if probe.audio_tracks.is_empty() => Err(input::unreadable(
            path,
            "holds neither video nor sound that ffmpeg can read",
            "Check that it plays in a video player.",
        )),
        Some(video) if video.coded_pixels() > MAX_PIXELS => Err(Error::new(
            Code::LimitExceeded,
            format!(
                "the video is {}x{}; the limit is {MAX_PIXELS} pixels",
                video.coded_width, video.coded_height
            ),
            "Make a smaller copy with ffmpeg's scale filter.",
        )),
        _ => Ok(()),
    }
}

fn read_report(report: &Value) -> Probe {
    let origin_seconds = number(&report["format"]["start_time"]).unwrap_or(0.0);
    let streams = |kind: &'static str| {
        list(&report["streams"]).filter(move |stream| stream["codec_type"] == kind)
    };
    let chapter_time = |time| round_millis((number(time).unwrap_or(0.0) - origin_seconds).max(0.0));
    let is_cover_art = |stream: &Value| {
        has_disposition(stream, "attached_pic") || has_disposition(stream, "timed_thumbnails")
    };
    // Choose as ffmpeg does: a default stream, then the largest, then the first.
    let video = streams("video")
        .filter(|stream| !is_cover_art(stream))
        .enumerate()
        .filter_map(|(ordinal, stream)| {
            Some((
                has_disposition(stream, "default"),
                read_video(ordinal, stream)?,
            ))
        })
        .min_by_key(|(default, video)| std::cmp::Reverse((*default, video.coded_pixels())));
    Probe {
        format: text(&report["format"]["format_name"]),
        origin_seconds,
        duration_from_header: number(&report["format"]["duration"]),
        video: video.map(|(_, video)| video),
        audio_tracks: streams("audio").enumerate().map(read_audio).collect(),
        subtitle_tracks: streams("subtitle")
            .enumerate()
            .map(read_subtitles)
            .collect(),
        chapters: list(&report["chapters"])
            .map(|chapter| Chapter {
                start_time: chapter_time(&chapter["start_time"]),
                end_time: chapter_time(&chapter["end_time"]),
                title: tag(chapter, "title").unwrap_or_default(),
            })
            .collect(),
    }
}

fn read_video(ordinal: usize, stream: &Value) -> Option<VideoStream> {
    let side = |name: &str| whole_number(&stream[name]).filter(|&side: &u32| side > 0);
    let side_data =
        |key: &'static str| list(&stream["side_data_list"]).find_map(|data| data.get(key));
    let codec = text(&stream["codec_name"]);
    Some(VideoStream {
        stream_index: whole_number(&stream["index"])?,
        ordinal,
        coded_width: side("width")?,
        coded_height: side("height")?,
        pixel_aspect: ratio(&stream["sample_aspect_ratio"])
            .filter(|aspect| (0.1..=10.0).contains(aspect))
            .unwrap_or(1.0),
        orientation: side_data("displaymatrix")
            .and_then(read_matrix)
            .unwrap_or_default(),
        top_field_first: match stream["field_order"].as_str() {
            Some("tt" | "tb") => Some(true),
            Some("bb" | "bt") => Some(false),
            _ => None,
        },
        hdr: match stream["color_transfer"].as_str() {
            Some("smpte2084") => Some(Hdr::Pq),
            Some("arib-std-b67") => Some(Hdr::Hlg),
            _ => None,
        },
        has_colour_matrix: !matches!(stream["color_space"].as_str(), None | Some("unknown")),
        needs_dolby_vision: side_data("dv_profile").is_some_and(|profile| profile == 5),
        alpha: read_alpha(stream, &codec),
        has_container_crop: side_data("crop_left").is_some(),
        may_reorder: stream["has_b_frames"].as_u64() > Some(0),
        seconds_per_tick: ratio(&stream["time_base"])?,
        fps_from_header: ratio(&stream["r_frame_rate"]).filter(|&fps| fps <= 240.0),
        codec,
    })
}

fn read_alpha(stream: &Value, codec: &str) -> Option<Alpha> {
    const WITH_ALPHA: [&str; 7] = ["yuva", "gbrap", "ya", "rgba", "bgra", "argb", "abgr"];
    const CAPTURE_CODECS: [&str; 7] = [
        "rawvideo", "huffyuv", "ffvhuff", "ffv1", "utvideo", "magicyuv", "lagarith",
    ];
    let format = stream["pix_fmt"].as_str().unwrap_or("");
    if ["vp8", "vp9"].contains(&codec) {
        return (tag(stream, "alpha_mode")? == "1").then_some(Alpha::SideStream);
    }
    // A GIF's decoder fills in the grey itself, at a third of the cost.
    let has_channel = codec != "gif" && WITH_ALPHA.iter().any(|name| format.starts_with(name))
        || (format == "pal8" && ["png", "apng"].contains(&codec));
    has_channel.then_some(match CAPTURE_CODECS.contains(&codec) {
        true => Alpha::DoubtfulChannel,
        false => Alpha::Channel,
    })
}

/// ffprobe prints three rows, each a label and three numbers.
fn read_matrix(dump: &Value) -> Option<Orientation> {
    let words = dump.as_str()?.split_whitespace();
    let cells: Vec<i32> = words.filter_map(|word| word.parse().ok()).collect();
    let [a, b, _, c, d, ..] = cells[..] else {
        return None;
    };
    Some(Orientation::from_matrix([a, b, c, d].map(i64::from)))
}

fn read_audio((index, stream): (usize, &Value)) -> AudioTrack {
    AudioTrack {
        index,
        stream_index: whole_number(&stream["index"]).unwrap_or(0),
        codec: text(&stream["codec_name"]),
        language: language(stream),
        title: tag(stream, "title"),
        channels: stream["channels"].as_u64().unwrap_or(0),
        default: has_disposition(stream, "default"),
        role: (AUDIO_ROLES.iter())
            .find(|(disposition, _)| has_disposition(stream, disposition))
            .map(|(_, role)| (*role).to_owned()),
        // Only a decoder knows the format of the samples.
        undecodable: text(&stream["sample_fmt"]) == "unknown",
    }
}

fn read_subtitles((index, stream): (usize, &Value)) -> SubtitleTrack {
    let codec = text(&stream["codec_name"]);
    SubtitleTrack {
        index,
        stream_index: whole_number(&stream["index"]).unwrap_or(0),
        language: language(stream),
        title: tag(stream, "title"),
        is_text: !BITMAP_SUBTITLES.contains(&codec.as_str()),
        forced: has_disposition(stream, "forced"),
        default: has_disposition(stream, "default"),
        codec,
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or("unknown").to_owned()
}

fn whole_number<T: TryFrom<u64>>(value: &Value) -> Option<T> {
    value.as_u64()?.try_into().ok()
}

/// ffprobe quotes most of its numbers.
fn number(value: &Value) -> Option<f64> {
    let number: f64 = value.as_str()?.parse().ok()?;
    number.is_finite().then_some(number)
}

/// A positive `a/b` or `a:b`.
fn ratio(value: &Value) -> Option<f64> {
    let (above, below) = value.as_str()?.split_once(['/', ':'])?;
    let ratio = above.parse::<f64>().ok()? / below.parse::<f64>().ok()?;
    (ratio.is_finite() && ratio > 0.0).then_some(ratio)
}

fn has_disposition(stream: &Value, name: &str) -> bool {
    stream["disposition"][name] == 1
}

fn tag(owner: &Value, name: &str) -> Option<String> {
    let mut tags = owner["tags"].as_object()?.iter();
    let (_, value) = tags.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(shorten(value.as_str()?, MAX_TITLE_CHARS))
}

fn language(stream: &Value) -> Option<String> {
    tag(stream, "language").filter(|code| code != "und")
}

#[cfg(test)]
impl VideoStream {
    /// Plain H.264 with a tick of one millisecond.
    pub(crate) fn of_size(width: u32, height: u32) -> Self {
        let stream = serde_json::json!({
            "index": 0, "codec_name": "h264", "width": width, "height": height, "time_base": "1/1000",
        });
        read_video(0, &stream).unwrap()
    }
}

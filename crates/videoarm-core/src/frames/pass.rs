//! One run of the decoder: what it is fed, and which pictures must come out.

use std::sync::Arc;

use super::filters::select;
use super::plan::{MAX_PASS_PACKETS, MAX_PASS_RUNS, Stretch, next_stretch};
use crate::media::codec::Role;
use crate::media::container::{Container, HeaderReader};
use crate::media::decoder::Input;
use crate::media::excerpt::Excerpt;
use crate::media::probe::VideoStream;
use crate::media::{FrameAccess, FrameIndex, Media, Packet};
use crate::system::Result;

/// Starting ffmpeg costs about as much as decoding this.
const START_UP_PIXELS: u64 = 100_000_000;
/// A decoder that starts mid-stream complains about the references of its first pictures.
const SETTLING_PICTURES: usize = 20;
/// In MPEG streams ffmpeg seeks by decoding time, and to any packet, key or not.
const MPEG_SEEK_LEAD_SECONDS: f64 = 0.5;
/// If the keyframe has not come this long after the last wanted frame's time, the seek has missed
/// it.
const COUNT_OVERRUN_SECONDS: f64 = 10.0;

/// How much earlier than a stretch's keyframe a decoder starts.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Preroll {
    /// How many keyframes further back decoding starts.
    keys: usize,
    /// How much earlier still a seek aims, because it may land late.
    seconds: f64,
}

impl Preroll {
    /// The pre-rolls, in the order in which they are tried.
    pub(crate) const ALL: [Self; 3] = [Self::new(0, 0.0), Self::new(1, 1.0), Self::new(3, 10.0)];

    const fn new(keys: usize, seconds: f64) -> Self {
        Self { keys, seconds }
    }
}

/// Why a picture is decoded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Need {
    /// The picture goes to the caller.
    Wanted,
    /// It has to come out, to prove that the decoder is where the index says.
    Proof,
    /// It may be left out, as a decoder that starts mid-stream or in damage does.
    Optional,
}

/// A picture that the decoder is expected to put out.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Expected {
    /// `None` where pictures are counted because their timestamps are unreliable.
    pub(crate) pts: Option<i64>,
    pub(crate) need: Need,
}

/// How to treat an error that the decoder logs.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Complaints {
    /// The splice may be to blame, so the stretch needs a decoder of its own.
    EndThePass,
    /// The file is damaged, once this many pictures are out.
    AreDamageAfter(usize),
    /// The damage is already known, so errors are ignored.
    AreExpected,
}

pub(crate) struct Pass<'a> {
    pub(crate) input: Input<'a>,
    /// Whether the pictures are known by their count, so that the filters must never be rebuilt.
    pub(crate) counts: bool,
    /// The pictures in the order in which they must come out. The last is a wanted one.
    pub(crate) expected: Vec<Expected>,
    /// The filters that let just the wanted pictures through.
    pub(crate) select_filters: String,
    pub(crate) complaints: Complaints,
}

/// Makes the passes for one file.
pub(crate) struct Planner<'a> {
    media: &'a Media,
    video: &'a VideoStream,
    index: &'a FrameIndex,
    headers: Option<HeaderReader<'a>>,
}

impl<'a> Planner<'a> {
    pub(crate) fn new(media: &'a Media) -> Result<Self> {
        let (video, index) = media.video()?;
        let headers = match &index.access {
            FrameAccess::Packets(container) => {
                HeaderReader::open(&media.path, container, &video.codec, index.packets())?
            }
            _ => None,
        };
        Ok(Self {
            media,
            video,
            index,
            headers,
        })
    }

    /// A pass for as many of `frames` as suit one, which it takes off their front.
    pub(crate) fn next_pass(&mut self, frames: &mut &[u64], preroll: Preroll) -> Option<Pass<'a>> {
        if let FrameAccess::Packets(container) = &self.index.access {
            let (mut spliced, mut packets, mut runs) = (Vec::new(), 0, 0);
            while let Some(stretch) = next_stretch(self.index, frames, 1)
                && self.can_splice(&stretch)
                && (spliced.last()).is_none_or(|last: &Stretch| {
                    last.packets.end <= stretch.packets.start
                        && packets + stretch.packets.len() <= MAX_PASS_PACKETS
                        && runs + stretch.runs <= MAX_PASS_RUNS
                })
            {
                (packets, runs) = (packets + stretch.packets.len(), runs + stretch.runs);
                *frames = &frames[stretch.frames.len()..];
                spliced.push(stretch);
            }
            if !spliced.is_empty() {
                return Some(self.excerpt(container, &spliced, None));
            }
        }
        let bridge = (START_UP_PIXELS / self.video.coded_pixels()) as usize;
        let stretch = next_stretch(self.index, frames, bridge.max(1))?;
        *frames = &frames[stretch.frames.len()..];
        Some(self.alone(&stretch, preroll))
    }

    /// A pass in which the stretch has a decoder to itself.
    pub(crate) fn alone(&mut self, stretch: &Stretch, preroll: Preroll) -> Pass<'a> {
        let mut keys = self.index.keys_before(stretch.packets.start + 1);
        let start = keys.nth_back(preroll.keys).unwrap_or(0);
        let seconds = self.index.time_of_pts(self.index.packets()[start].pts) - preroll.seconds;
        match &self.index.access {
            FrameAccess::Packets(container) => {
                self.excerpt(container, std::slice::from_ref(stretch), Some(start))
            }
            FrameAccess::Seek => self.seek(stretch, seconds),
            FrameAccess::Count if stretch.packets.start == 0 => {
                self.count_from_start(stretch.frames)
            }
            FrameAccess::Count => self.count_from_key(stretch, seconds),
        }
    }

    /// Whether the stretch decodes the same when it follows unrelated pictures in one decoder.
    fn can_splice(&mut self, stretch: &Stretch) -> bool {
        const ONLY_KEYFRAMES: [&str; 4] = ["mjpeg", "prores", "dnxhd", "png"];
        let packets = &self.index.packets()[stretch.packets.clone()];
        let is_fresh = match self.headers {
            Some(_) => self.role(&packets[0]) == Some(Role::FreshStart),
            None => ONLY_KEYFRAMES.contains(&self.video.codec.as_str()),
        };
        packets[0].is_key && is_fresh && !packets.iter().any(|packet| packet.is_damaged)
    }

    /// Whether bytes that the stretch needs have been overwritten, as far as its headers show.
    pub(crate) fn has_broken_packets(&mut self, stretch: &Stretch) -> bool {
        let packets = &self.index.packets()[stretch.packets.clone()];
        self.headers.is_some() && packets.iter().any(|packet| self.role(packet).is_none())
    }

    fn role(&mut self, packet: &Packet) -> Option<Role> {
        Some(self.headers.as_mut()?.read(packet)?.role)
    }

    /// A pass over only the packets that the wanted frames depend on. `lone_start` is the first
    /// packet for a stretch that is not spliced.
    fn excerpt(
        &mut self,
        container: &Container,
        stretches: &[Stretch],
        lone_start: Option<usize>,
    ) -> Pass<'a> {
        let (index, is_spliced) = (self.index, lone_start.is_none());
        let (mut parts, mut needs, mut splices) = (Vec::new(), Vec::new(), Vec::new());
        for stretch in stretches {
            splices.extend(is_spliced.then_some(parts.len()));
            let start = lone_start.unwrap_or(stretch.packets.start);
            let packets = &index.packets()[start..stretch.packets.end];
            let key_pts = index.packets()[stretch.packets.start].pts;
            let mut wanted = vec![false; packets.len()];
            for &frame in stretch.frames {
                wanted[index.packet_of(frame) - start] = true;
            }
            for (&packet, is_wanted) in packets.iter().zip(wanted) {
                // Pictures that are shown before the keyframe depend on the previous group.
                let is_early = packet.pts < key_pts;
                let need = if is_wanted {
                    Some(Need::Wanted)
                } else if packet.is_damaged {
                    Some(Need::Optional)
                } else if !packet.has_picture {
                    None
                } else if (is_early && is_spliced) || self.role(&packet) == Some(Role::Disposable) {
                    continue;
                } else if is_early {
                    Some(Need::Optional)
                } else {
                    Some(Need::Proof)
                };
                parts.push(packet);
                needs.push(need);
            }
        }
        let complaints = if parts.iter().any(|packet| packet.is_damaged) {
            Complaints::AreExpected
        } else if is_spliced {
            Complaints::EndThePass
        } else {
            let is_fresh = matches!(self.role(&parts[0]), None | Some(Role::FreshStart));
            let must_settle = !is_fresh || needs.contains(&Some(Need::Optional));
            Complaints::AreDamageAfter(if must_settle { SETTLING_PICTURES } else { 0 })
        };
        let mut excerpt = Excerpt::new(&self.media.path, container, &self.video.codec, parts);
        excerpt.splices = splices;
        let expectation = |(pts, need): (i64, Option<Need>)| {
            let pts = Some(pts);
            Some(Expected { pts, need: need? })
        };
        let mut expected: Vec<_> = excerpt
            .stamps()
            .zip(needs)
            .filter_map(expectation)
            .collect();
        expected.sort_by_key(|picture| picture.pts);
        while expected.pop_if(|last| last.need != Need::Wanted).is_some() {}
        Pass {
            input: Input::Excerpt(Arc::new(excerpt)),
            counts: false,
            select_filters: select("pts", &wanted_runs(&expected)),
            expected,
            complaints,
        }
    }

    /// Every picture from the stretch's keyframe on must come out: that proves the seek landed
    /// early enough, and that the decoder had recovered by then.
    fn seek(&self, stretch: &Stretch, seconds: f64) -> Pass<'a> {
        let index = self.index;
        let key_pts = index.packets()[stretch.packets.start].pts;
        let mut first = stretch.frames[0];
        while first > 0 && index.pts_of(first - 1) >= key_pts {
            first -= 1;
        }
        let expected = expected_from(first, stretch.frames, |frame| Some(index.pts_of(frame)));
        let end = index.pts_of(stretch.last_frame()).saturating_add(1);
        Pass {
            input: self.file_from(seconds),
            counts: false,
            select_filters: format!(
                "trim=end_pts={end},{}",
                select("pts", &wanted_runs(&expected))
            ),
            expected,
            complaints: Complaints::AreDamageAfter(SETTLING_PICTURES),
        }
    }

    /// Seeks, lets nothing through until the stretch's keyframe comes, and counts from there.
    fn count_from_key(&self, stretch: &Stretch, seconds: f64) -> Pass<'a> {
        // A counted index has one packet for each frame, in the same order.
        let key = stretch.packets.start as u64;
        let key_pts = self.index.pts_of(key);
        let mut pass = self.count(key, stretch.frames);
        let overrun = (COUNT_OVERRUN_SECONDS / self.video.seconds_per_tick) as i64;
        let end = self
            .index
            .pts_of(stretch.last_frame())
            .saturating_add(overrun);
        let from_key = format!("select='st(0,max(ld(0),key*eq(pts,{key_pts})))'");
        pass.select_filters = format!("trim=end_pts={end},{from_key},{}", pass.select_filters);
        pass.expected[0].pts = Some(key_pts);
        pass.input = self.file_from(seconds);
        pass
    }

    pub(crate) fn count_from_start(&self, frames: &[u64]) -> Pass<'a> {
        self.count(0, frames)
    }

    /// A pass that identifies pictures by counting from the frame `first`. The filters are not
    /// rebuilt if the picture size changes, so every picture is scaled to the stream's own size.
    fn count(&self, first: u64, frames: &[u64]) -> Pass<'a> {
        let expected = expected_from(first, frames, |_| None);
        let (length, select_filters) = (expected.len(), select("n", &wanted_runs(&expected)));
        let (width, height) = (self.video.coded_width, self.video.coded_height);
        Pass {
            input: self.file_from(0.0),
            counts: true,
            select_filters: format!(
                "trim=end_frame={length},{select_filters},scale={width}:{height}:interl=-1"
            ),
            expected,
            complaints: Complaints::AreExpected,
        }
    }

    fn file_from(&self, mut seconds: f64) -> Input<'a> {
        let probe = &self.media.probe;
        if probe.is_mpeg_stream() {
            seconds -= MPEG_SEEK_LEAD_SECONDS;
        }
        Input::File {
            path: &self.media.path,
            stream_index: self.video.stream_index,
            seek_seconds: (seconds > self.index.time_of(0))
                .then_some(seconds + probe.origin_seconds),
        }
    }
}

fn expected_from(first: u64, wanted: &[u64], pts: impl Fn(u64) -> Option<i64>) -> Vec<Expected> {
    let frames = first..=wanted.last().copied().unwrap_or(first);
    let expected = |frame| Expected {
        pts: pts(frame),
        need: match wanted.binary_search(&frame) {
            Ok(_) => Need::Wanted,
            Err(_) => Need::Proof,
        },
    };
    frames.map(expected).collect()
}

/// The first and last timestamp, or else count, of each run of wanted pictures.
fn wanted_runs(expected: &[Expected]) -> Vec<(i64, i64)> {
    let mut runs: Vec<(i64, i64)> = Vec::new();
    let mut is_in_run = false;
    for (count, picture) in (0..).zip(expected) {
        let (key, is_wanted) = (picture.pts.unwrap_or(count), picture.need == Need::Wanted);
        match runs.last_mut() {
            Some((_, last)) if is_wanted && is_in_run => *last = key,
            _ if is_wanted => runs.push((key, key)),
            _ => {}
        }
        is_in_run = is_wanted;
    }
    runs
}

//! One run of the decoder: what it is fed, and which pictures must come out.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::ChildStdin;

use super::filters::select;
use super::plan::Stretch;
use crate::media::container::nal::Role;
use crate::media::container::{Container, Reader, Sample};
use crate::media::{FrameIndex, MAX_REORDERING, Packet};
use crate::system::{IoContext, Result};

/// A picture that the decoder must put out, in its turn.
#[derive(Debug, Clone, Copy)]
pub struct Due {
    /// `None` where timestamps prove nothing.
    pub pts: Option<i64>,
    pub is_wanted: bool,
}

pub struct Pass<'a> {
    pub feed: Feed<'a>,
    /// Ends with a wanted picture.
    pub due: Vec<Due>,
    /// The filters that let just the wanted pictures through.
    pub picker: String,
}

pub enum Feed<'a> {
    Excerpt(Excerpt<'a>),
    /// The file itself, from this time on the container's clock or else from its start.
    File {
        seek_seconds: Option<f64>,
    },
    /// The file from its start, with frames known by their count.
    Counted,
}

#[derive(Clone)]
pub struct Excerpt<'a> {
    pub container: &'a Container,
    parts: Vec<Part>,
}

#[derive(Clone, Copy)]
struct Part {
    position: u64,
    sample: Sample,
    starts_stretch: bool,
}

/// Whether the stretch decodes the same when it follows unrelated pictures in one decoder.
pub fn can_splice(container: &Container, codec: &str, file: &mut Reader, first: &Packet) -> bool {
    const KEYS_RESET_DECODER: [&str; 7] = ["vp8", "vp9", "av1", "mjpeg", "prores", "dnxhd", "png"];
    match container.framing {
        Some(framing) => framing.role(file, first) == Some(Role::FreshStart),
        None => first.is_key && KEYS_RESET_DECODER.contains(&codec),
    }
}

impl<'a> Pass<'a> {
    /// Only the packets that the wanted frames depend on, renumbered in display order.
    pub fn of_excerpt(
        index: &FrameIndex,
        container: &'a Container,
        codec: &str,
        file: &mut Reader,
        stretches: &[Stretch],
    ) -> Self {
        let mut fed = Vec::new();
        for stretch in stretches {
            let packets = &index.packets()[stretch.packets.clone()];
            let mut wanted = vec![false; packets.len()];
            for &frame in stretch.frames {
                wanted[index.packet_of(frame) - stretch.packets.start()] = true;
            }
            for (place, (packet, is_wanted)) in packets.iter().zip(wanted).enumerate() {
                // Pictures shown before the keyframe lean on the group before it.
                let is_leading = packet.pts < packets[0].pts;
                let mut role = || container.framing?.role(file, packet);
                if is_wanted || !(is_leading || role() == Some(Role::Disposable)) {
                    fed.push((packet, is_wanted, place == 0));
                }
            }
        }
        let mut display_order: Vec<_> = (0..fed.len()).collect();
        display_order.sort_by_key(|&place| fed[place].0.pts);
        let mut parts: Vec<_> = fed
            .iter()
            .map(|&(packet, _, first)| Part::of(packet, first))
            .collect();
        let mut due = Vec::with_capacity(fed.len());
        for (rank, place) in display_order.into_iter().enumerate() {
            let pts = (rank + MAX_REORDERING).max(place) as u32;
            parts[place].sample.pts = pts;
            let (packet, is_wanted, _) = fed[place];
            // VP8 hides a picture in the packet itself; an edit list, only in the container.
            if packet.is_shown || codec != "vp8" {
                due.push(Due {
                    pts: Some(pts.into()),
                    is_wanted,
                });
            }
        }
        due.truncate(
            due.iter()
                .rposition(|picture| picture.is_wanted)
                .map_or(0, |last| last + 1),
        );
        Self {
            feed: Feed::Excerpt(Excerpt { container, parts }),
            picker: select("pts", &wanted_runs(&due)),
            due,
        }
    }

    /// Every picture from the stretch's keyframe on must come out: that proves the seek landed
    /// early enough, and that the decoder had recovered by then.
    pub fn of_seek(index: &FrameIndex, stretch: &Stretch, seek_seconds: Option<f64>) -> Self {
        let key_pts = index.packets()[*stretch.packets.start()].pts;
        let mut first = stretch.frames[0];
        while first > 0 && index.pts_of(first - 1) >= key_pts {
            first -= 1;
        }
        let due = due_from(first, stretch.frames, |frame| Some(index.pts_of(frame)));
        let end = index
            .pts_of(stretch.frames[stretch.frames.len() - 1])
            .saturating_add(1);
        Self {
            feed: Feed::File { seek_seconds },
            picker: format!("trim=end_pts={end},{}", select("pts", &wanted_runs(&due))),
            due,
        }
    }

    /// The filters are never rebuilt in this pass, as that would restart the count; a picture
    /// of another size is scaled to `stored_size` instead.
    pub fn of_counting(frames: &[u64], (width, height): (u32, u32)) -> Self {
        let due = due_from(0, frames, |_| None);
        let picker = select("n", &wanted_runs(&due));
        Self {
            feed: Feed::Counted,
            picker: format!(
                "trim=end_frame={},{picker},scale={width}:{height}:interl=-1",
                due.len()
            ),
            due,
        }
    }
}

fn due_from(first: u64, wanted: &[u64], pts: impl Fn(u64) -> Option<i64>) -> Vec<Due> {
    let frames = first..=wanted.last().copied().unwrap_or(first);
    let due = |frame| Due {
        pts: pts(frame),
        is_wanted: wanted.binary_search(&frame).is_ok(),
    };
    frames.map(due).collect()
}

/// The first and last timestamp, or else count, of each run of wanted pictures.
fn wanted_runs(due: &[Due]) -> Vec<(i64, i64)> {
    let mut runs: Vec<(i64, i64)> = Vec::new();
    let mut is_in_run = false;
    for (count, picture) in (0..).zip(due) {
        let key = picture.pts.unwrap_or(count);
        match runs.last_mut() {
            Some((_, last)) if picture.is_wanted && is_in_run => *last = key,
            _ if picture.is_wanted => runs.push((key, key)),
            _ => {}
        }
        is_in_run = picture.is_wanted;
    }
    runs
}

impl Part {
    fn of(packet: &Packet, starts_stretch: bool) -> Self {
        Self {
            position: packet.position,
            sample: Sample {
                pts: 0,
                size: packet.size,
                is_key: packet.is_key,
            },
            starts_stretch,
        }
    }
}

impl Excerpt<'_> {
    /// Stops quietly if the decoder stops reading: what it put out tells the rest.
    pub fn write_to(&self, decoder: ChildStdin, path: &Path) -> Result<()> {
        let file = Reader::open(path).cannot("read", path)?;
        let mut decoder = BufWriter::with_capacity(1 << 16, decoder);
        let samples: Vec<_> = self.parts.iter().map(|part| part.sample).collect();
        let mut written = decoder.write_all(&self.container.excerpt_header(&samples));
        let mut bytes = Vec::new();
        for part in &self.parts {
            if written.is_err() {
                break;
            }
            bytes.resize(part.sample.size as usize, 0);
            file.fill(&mut bytes, part.position).cannot("read", path)?;
            if let (Some(framing), true) = (self.container.framing, part.starts_stretch) {
                framing.mark_as_splice(&mut bytes);
            }
            written = decoder.write_all(&self.container.sample_header(&part.sample));
            written = written.and_then(|()| decoder.write_all(&bytes));
        }
        Ok(())
    }
}

//! Decodes the groups of pictures that are in doubt, to see which of their packets give a picture.
//!
//! A group is in doubt if it has broken bytes, if the stream starts in the middle of it, or if a
//! decode of it has contradicted the index. The rest of the file is left alone. What each run of
//! groups gives is kept in the cache, so a file with much damage is checked over several commands.

use std::ops::{ControlFlow, Range};
use std::path::Path;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::codec::Role;
use super::container::{Container, HeaderReader};
use super::decoder::{self, Event, Input};
use super::excerpt::Excerpt;
use super::losses::Losses;
use super::packet::{MAX_REORDERING, Packet, groups, starts_cleanly};
use crate::system::cache::Entry;
use crate::system::{Context, Result};

/// If a group's keyframe depends on earlier pictures, decoding starts up to this many groups before
/// it.
const LEAD_IN_GROUPS: usize = 3;
/// Neighbouring groups share a decoder until they have this many packets.
const MAX_RUN_PACKETS: usize = 2000;

pub(super) struct DamageChecker<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) cache: &'a Entry,
    pub(crate) path: &'a Path,
    pub(crate) container: &'a Container,
    pub(crate) codec: &'a str,
    pub(crate) headers: Option<HeaderReader<'a>>,
}

/// What decoding some packets showed, by their places in the stream.
#[derive(Serialize, Deserialize)]
struct Findings {
    pictureless: Vec<usize>,
    complaints: Vec<usize>,
}

/// The places of the packets in each run of groups that has to be decoded. `doubted` are the places
/// at which an earlier decode contradicted the index.
pub(super) fn suspects(packets: &[Packet], doubted: &[Range<usize>]) -> Vec<Range<usize>> {
    let starts_cleanly = starts_cleanly(packets);
    let first_key = packets.iter().position(|packet| packet.is_key);
    let mut runs: Vec<Range<usize>> = Vec::new();
    for group in groups(packets) {
        let is_suspect = (!starts_cleanly && first_key.is_none_or(|key| group.start <= key))
            || packets[group.clone()].iter().any(|one| one.is_damaged)
            || (doubted.iter()).any(|doubt| doubt.start < group.end && group.start < doubt.end);
        match runs.last_mut() {
            _ if !is_suspect => {}
            Some(run) if run.end == group.start && run.len() < MAX_RUN_PACKETS => {
                run.end = group.end
            }
            _ => runs.push(group),
        }
    }
    runs
}

impl DamageChecker<'_> {
    /// Marks the packets among `suspects` that give no picture, and their groups as damaged.
    /// `None` if ffmpeg gives up.
    pub(crate) fn check(
        &mut self,
        packets: &mut [Packet],
        suspects: &[Range<usize>],
    ) -> Result<Option<Losses>> {
        let (mut losses, mut pictureless, mut has_worked) = (Losses::default(), Vec::new(), false);
        for (done, run) in suspects.iter().enumerate() {
            let name = format!("pictures-1-{}-{}", run.start, run.end);
            let findings = match self.cache.read_json(&name) {
                Some(findings) => findings,
                None => {
                    if std::mem::replace(&mut has_worked, true) {
                        self.ctx.budget.check()?;
                    }
                    let fraction = done as f64 / suspects.len() as f64;
                    self.ctx.progress.update("checking damage", Some(fraction));
                    let Some(findings) = self.decode(packets, run.clone())? else {
                        return Ok(None);
                    };
                    self.cache.write_json(&name, &findings)?;
                    findings
                }
            };
            let broken = run.clone().filter(|&place| packets[place].is_damaged);
            let corrupted = broken.chain(findings.complaints);
            (losses.corrupted).extend(corrupted.map(|place| packets[place].pts));
            pictureless.extend(findings.pictureless);
        }
        for place in pictureless {
            let packet = &mut packets[place];
            losses.lost.extend(packet.is_shown.then_some(packet.pts));
            packet.is_damaged |= packet.has_picture;
            packet.drop_picture();
        }
        for group in packets.chunk_by_mut(|_, next| !next.is_key) {
            if group.iter().any(|packet| packet.is_damaged) {
                group.iter_mut().for_each(|packet| packet.is_damaged = true);
            }
        }
        Ok(Some(losses))
    }

    fn decode(&mut self, packets: &[Packet], run: Range<usize>) -> Result<Option<Findings>> {
        let start = self.lead_in(packets, run.start);
        match self.decode_from(start, packets, run.clone())? {
            // ffmpeg fails if not one picture decodes.
            None if start > 0 => {
                let earlier = self.lead_in(packets, start - 1);
                self.decode_from(earlier, packets, run)
            }
            findings => Ok(findings),
        }
    }

    fn decode_from(
        &self,
        start: usize,
        packets: &[Packet],
        run: Range<usize>,
    ) -> Result<Option<Findings>> {
        let parts = packets[start..run.end].to_vec();
        let excerpt = Arc::new(Excerpt::new(self.path, self.container, self.codec, parts));
        let mut expected: Vec<_> = excerpt.stamps().zip(start..).collect();
        expected.sort_unstable();

        let (mut expected, mut complaints) = (&expected[..], Vec::new());
        let mut has_picture = vec![false; run.end - start];
        let exit = decoder::watch(self.ctx, &Input::Excerpt(excerpt), |event| {
            match event {
                // A picture that comes out of order is not counted, as a later decode could not
                // find it by its timestamp.
                Event::Decoded(pts) => {
                    if let Ok(rank) = expected.binary_search_by_key(&pts, |&(stamp, _)| stamp) {
                        has_picture[expected[rank].1 - start] = true;
                        expected = &expected[rank + 1..];
                    }
                }
                Event::Complaint => {
                    complaints.push(expected.first().map_or(run.end - 1, |next| next.1))
                }
                Event::Key => {}
            }
            Ok(ControlFlow::Continue(()))
        })?;
        complaints.retain(|place| run.contains(place));
        complaints.dedup();
        Ok(exit.filter(|exit| exit.status.success()).map(|_| Findings {
            pictureless: run.filter(|place| !has_picture[place - start]).collect(),
            complaints,
        }))
    }

    /// The place from which the group at `start` decodes as it does in a decode of the whole file.
    fn lead_in(&mut self, packets: &[Packet], start: usize) -> usize {
        let keys = (0..=start)
            .rev()
            .filter(|&at| at == 0 || packets[at].is_key);
        let mut entry = start;
        for key in keys.take(LEAD_IN_GROUPS + 1) {
            entry = key;
            let mut followers = packets[key..].iter().take(MAX_REORDERING);
            let has_leading = followers.any(|packet| packet.pts < packets[key].pts);
            let header = (self.headers.as_mut()).and_then(|headers| headers.read(&packets[key]));
            if header.is_none_or(|header| header.role == Role::FreshStart)
                && !(has_leading && key == start)
            {
                break;
            }
        }
        entry
    }
}

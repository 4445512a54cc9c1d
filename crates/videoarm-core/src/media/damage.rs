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

/// Where a group's key is no fresh start, decoding begins up to this many groups earlier.
const LEAD_IN_GROUPS: usize = 3;
/// Neighbouring groups share a decoder until they have this many packets.
const PIECE_PACKETS: usize = 2000;

pub(super) struct Checker<'a> {
    pub ctx: &'a Context,
    pub cache: &'a Entry,
    pub path: &'a Path,
    pub container: &'a Container,
    pub codec: &'a str,
    pub headers: Option<HeaderReader<'a>>,
}

/// What decoding some packets showed, by their places in the stream.
#[derive(Serialize, Deserialize)]
struct Findings {
    pictureless: Vec<usize>,
    complaints: Vec<usize>,
}

/// The places of the packets in each run of groups that has to be decoded. `doubted` are the places
/// where a decode went wrong before.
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
            Some(run) if run.end == group.start && run.len() < PIECE_PACKETS => run.end = group.end,
            _ => runs.push(group),
        }
    }
    runs
}

impl Checker<'_> {
    /// Marks the packets among `suspects` that give no picture, and their groups as damaged.
    /// `None` if ffmpeg gives up.
    pub fn check(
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
                    let share = done as f64 / suspects.len() as f64;
                    self.ctx.progress.update("checking damage", Some(share));
                    let Some(findings) = self.decode(packets, run.clone())? else {
                        return Ok(None);
                    };
                    self.cache.write_json(&name, &findings)?;
                    findings
                }
            };
            let broken = run.clone().filter(|&place| packets[place].is_damaged);
            let marred = broken.chain(findings.complaints);
            (losses.marred).extend(marred.map(|place| packets[place].pts));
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
        let mut due: Vec<_> = excerpt.stamps().zip(start..).collect();
        due.sort_unstable();

        let (mut due, mut complaints) = (&due[..], Vec::new());
        let mut has_picture = vec![false; run.end - start];
        let exit = decoder::watch(self.ctx, &Input::Excerpt(excerpt), |event| {
            match event {
                // A picture that comes out of its turn cannot be fetched again by its stamp.
                Event::Decoded(pts) => {
                    if let Ok(rank) = due.binary_search_by_key(&pts, |&(stamp, _)| stamp) {
                        has_picture[due[rank].1 - start] = true;
                        due = &due[rank + 1..];
                    }
                }
                Event::Complaint => complaints.push(due.first().map_or(run.end - 1, |next| next.1)),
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

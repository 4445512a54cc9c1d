//! Finds the order in which the packets' pictures are shown, without decoding.
//!
//! Reliable timestamps give the order at no cost. In a group of pictures where some are missing,
//! collide or overlap the next group's, the order is read from the packets' own headers instead, as
//! a decoder does. That takes a small read for each packet of the group:
//!
//! ```text
//! stored     I0   P3   B1   B2   P6   B4   B5
//! stamped    0    120  40   80   240  240  200     by the stamps B4 would come after B5
//! ```
//!
//! The headers also show which packets hold no picture, and which are broken.

use std::ops::Range;

use super::codec::{Header, Role};
use super::container::HeaderReader;
use super::packet::{MAX_REORDERING, NO_PTS, Packet, groups, median_step};

/// The headers of the groups that start within this many packets are always read, to find out
/// whether the timestamps can be trusted.
const SAMPLED_PACKETS: usize = 256;
/// Two timestamps collide if the usual step is at least this many times the step between them.
const COLLISION_RATIO: i64 = 4;

pub(super) struct Sorter<'a> {
    /// `None` for a codec whose headers we do not read.
    pub(crate) headers: Option<HeaderReader<'a>>,
    pub(crate) may_reorder: bool,
    /// Whether every header is read. It is set once a group's headers contradict its timestamps.
    pub(crate) reads_all: bool,
}

impl Sorter<'_> {
    /// The places of the packets that hold a picture, in display order. Marks those that hold none,
    /// and the broken ones. `None` if only decoding can tell.
    pub(crate) fn sort(mut self, packets: &mut [Packet]) -> Option<Vec<u32>> {
        self.may_reorder &= !(self.headers.as_ref()).is_some_and(HeaderReader::never_reorders);
        let groups = groups(packets);
        let mut order = Vec::from_iter(0..packets.len() as u32);
        for group in &groups {
            order[group.clone()].sort_by_key(|&place| packets[place as usize].pts);
        }
        let flaws = self.find_flaws(packets, &order, &groups);
        let mut groups = groups.into_iter().zip(flaws).peekable();
        while let Some((mut group, mut is_flawed)) = groups.next() {
            let is_damaged = packets[group.clone()].iter().any(|one| one.is_damaged);
            if is_flawed || is_damaged || self.reads_all || group.start < SAMPLED_PACKETS {
                // Some muxers call every packet a key.
                while let Some((next, has_flaw)) =
                    groups.next_if(|(next, _)| self.is_false_key(&packets[next.start]))
                {
                    (group.end, is_flawed) = (next.end, is_flawed || has_flaw);
                }
                self.sort_by_headers(packets, &mut order[group.clone()], group, is_flawed)?;
            }
        }
        order.retain(|&place| packets[place as usize].has_picture);
        Some(order)
    }

    /// Whether each group's timestamps are in doubt. Within each group, `order` is by timestamp.
    fn find_flaws(&self, packets: &[Packet], order: &[u32], groups: &[Range<usize>]) -> Vec<bool> {
        let pts = |rank: usize| packets[order[rank] as usize].pts;
        let step_to = |rank: usize| pts(rank).saturating_sub(pts(rank - 1));
        let usual_step = median_step(1..order.len(), |rank| Some(step_to(rank).max(0)));
        let usual_step = usual_step.unwrap_or(0);
        let max_distance = if self.may_reorder { MAX_REORDERING } else { 1 };
        let collides = |rank: usize| {
            (1..order.len()).contains(&rank) && step_to(rank) <= usual_step / COLLISION_RATIO
        };
        let is_odd = |rank: usize| {
            pts(rank) == NO_PTS || rank.abs_diff(order[rank] as usize) >= max_distance
        };
        let is_flawed = |group: &Range<usize>| {
            (group.start..=group.end).any(collides) || group.clone().any(is_odd)
        };
        groups.iter().map(is_flawed).collect()
    }

    fn is_false_key(&self, packet: &Packet) -> bool {
        let header = (self.headers.clone()).and_then(|mut headers| headers.read(packet));
        header.is_some_and(|header| matches!(header.role, Role::Reference | Role::Disposable))
    }

    /// Sorts `order`, which holds the places of `group`, by the picture order in the headers.
    /// `None` if only decoding can tell.
    fn sort_by_headers(
        &mut self,
        packets: &mut [Packet],
        order: &mut [u32],
        group: Range<usize>,
        is_flawed: bool,
    ) -> Option<()> {
        let ranks: Vec<_> = (packets[group.clone()].iter_mut())
            .map(|packet| self.read(packet)?.display_order)
            .collect();
        let these = &packets[group.clone()];
        let is_damaged = these.iter().any(|packet| packet.is_damaged);
        let has_ranks =
            (ranks.iter().zip(these)).all(|(rank, one)| rank.is_some() || one.is_damaged);
        // After lost bytes, the picture order count may have restarted without our seeing it.
        if (is_damaged && !is_flawed) || (!has_ranks && self.may_reorder) {
            order.sort_by_key(|&place| (packets[place as usize].pts, place));
            return (!is_flawed || is_damaged).then_some(());
        }
        let mut by_headers = Vec::from_iter(group.start as u32..group.end as u32);
        if has_ranks {
            for run in by_headers.split_mut(|&place| packets[place as usize].is_damaged) {
                run.sort_by_key(|&place| ranks[place as usize - group.start]);
            }
        }
        if *order != by_headers && !is_flawed {
            self.reads_all = true;
            // Muxing a raw stream leaves the right timestamps, but in decoding order.
            if order.is_sorted() {
                let stamps: Vec<_> = these.iter().map(|packet| packet.pts).collect();
                for (&place, pts) in by_headers.iter().zip(stamps) {
                    packets[place as usize].pts = pts;
                }
            }
        }
        order.copy_from_slice(&by_headers);
        Some(())
    }

    fn read(&mut self, packet: &mut Packet) -> Option<Header> {
        let header = self.headers.as_mut()?.read(packet);
        match header {
            None => (packet.is_damaged, packet.is_key) = (true, false),
            Some(header) if !header.has_picture && packet.has_picture => {
                packet.drop_picture();
                self.reads_all = true;
            }
            Some(_) => {}
        }
        header
    }
}

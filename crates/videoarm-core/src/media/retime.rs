//! Repairs timestamps, so that time never runs backward.
//!
//! Only the frames with a flaw are changed. Those with a missing, repeated or outlying timestamp
//! are spaced evenly between their good neighbours:
//!
//! ```text
//! stamped  0  40  200  120  160  200       0  40  ?   ?  160
//! mended   0  40   80  120  160  200       0  40  80 120 160
//! ```
//!
//! If the timestamps do not return to the old clock, it has been reset, and all later frames are
//! shifted to continue from it.

use super::packet::{NO_PTS, Packet, median_step};

/// If timestamps return to the old clock within this many frames, it was not reset.
const RECOVERY_FRAMES: usize = 64;
/// A timestamp is an outlier if most of the next this many fall between it and the one before.
const LOOKAHEAD_FRAMES: usize = 5;
/// A muxer that refuses a repeated timestamp adds a tick to it. A step this many times shorter than
/// the usual one is treated as such a repeat.
const MIN_STEP_OVER_NUDGE: f64 = 200.0;

/// How a stream's clock usually advances, in its ticks.
#[derive(Debug, Clone, Copy)]
pub(super) struct Cadence {
    /// The usual step from one frame to the next.
    pub(crate) step: f64,
    /// A longer step is a jump of the clock rather than a pause.
    pub(crate) max_step: i64,
    /// Whether a single repeated timestamp is kept. Recorders sometimes write one, and it does no
    /// harm where frames are stored in display order.
    pub(crate) keeps_repeats: bool,
}

impl Cadence {
    /// The usual step among `frames`, which are in display order, or else `nominal_step`.
    pub(crate) fn of(packets: &[Packet], frames: &[u32], nominal_step: i64, max_step: i64) -> Self {
        let stamped = |from: usize| {
            let stamps = frames.iter().map(|&place| packets[place as usize].pts);
            let nearby = stamps.enumerate().skip(from).take(RECOVERY_FRAMES);
            nearby.filter(|&(_, pts)| pts != NO_PTS)
        };
        let step_at = |from: usize| {
            let mut stamps = stamped(from);
            let ((first, earlier), (second, later)) = (stamps.next()?, stamps.next()?);
            let ticks = later.saturating_sub(earlier);
            (1..=max_step)
                .contains(&ticks)
                .then(|| ticks as f64 / (second - first) as f64)
        };
        Self {
            step: median_step(0..frames.len(), step_at).unwrap_or(nominal_step as f64),
            max_step,
            keeps_repeats: false,
        }
    }
}

/// Changes the timestamps of the packets at `frames`, which are in display order, so that a stable
/// sort by `pts` gives that order. Returns whether the clock had to be shifted.
pub(super) fn mend(packets: &mut [Packet], frames: &[u32], cadence: Cadence) -> bool {
    let stamp = |packets: &[Packet], frame: usize| {
        let pts = packets[*frames.get(frame)? as usize].pts;
        (pts != NO_PTS).then_some(pts)
    };
    let is_plausible = |pair: &[u32]| {
        let [earlier, later] = [pair[0], pair[1]].map(|place| packets[place as usize].pts);
        earlier != NO_PTS && (1..=cadence.max_step).contains(&later.saturating_sub(earlier))
    };
    if frames.len() > 1 && frames.windows(2).all(is_plausible) {
        return false;
    }
    let steps = |count: usize| ((count as f64 * cadence.step).round() as i64).max(count as i64);
    let first_known = (0..frames.len()).find_map(|frame| Some((frame, stamp(packets, frame)?)));
    let start = first_known.map_or(0, |(frame, pts)| pts.saturating_sub(steps(frame)));
    let (mut shift, mut was_shifted) = (0i64, false);
    // The last frame whose own timestamp was good, and its time.
    let mut anchor = (0, start);
    let (mut last, mut mended) = (start, Vec::new());
    for frame in 1..frames.len() {
        // How far a frame's timestamp is past the time of the previous frame.
        let shifted = |pts: i64| pts.saturating_add(shift);
        let lead = |frame| Some(shifted(stamp(packets, frame)?).saturating_sub(last));
        let fits = |ahead: usize| {
            let Some(own) = lead(frame + ahead) else {
                return false;
            };
            let following = (frame + ahead + 1..)
                .take(LOOKAHEAD_FRAMES)
                .filter_map(lead);
            let is_between = |other: &i64| (1..own).contains(other);
            let is_outlier = own > steps(ahead + 1) * 3 / 2
                && (lead(frame + ahead + 1).as_ref().is_some_and(is_between)
                    || following.filter(is_between).count() > LOOKAHEAD_FRAMES / 2);
            let nudge = (cadence.step / MIN_STEP_OVER_NUDGE) as i64;
            let earliest = (steps(ahead) / 2).max(ahead as i64).max(nudge) + 1;
            (earliest..=cadence.max_step).contains(&own) && !is_outlier
        };
        let is_lone_repeat = cadence.keeps_repeats
            && lead(frame) == Some(0)
            && lead(frame + 1).is_none_or(|next| next > 0)
            && anchor.0 + 1 == frame
            && frames[frame - 1] < frames[frame];
        let at_usual_rate = anchor.1.saturating_add(steps(frame - anchor.0));
        let at_usual_rate = at_usual_rate.max(last.saturating_add(1));
        let time = match lead(frame) {
            Some(own) if is_lone_repeat || fits(0) => {
                anchor = (frame, last.saturating_add(own));
                anchor.1
            }
            own => match ((1..RECOVERY_FRAMES).find(|&ahead| fits(ahead)), own) {
                (Some(ahead), _) => {
                    let room = lead(frame + ahead).unwrap_or(0);
                    let even = last.saturating_add((room / (ahead as i64 + 1)).max(1));
                    // If there is a pause here, the frame stays on the same side of it as its
                    // timestamp.
                    match own.is_some_and(|own| own >= room) {
                        true => even.max(last.saturating_add(room - steps(ahead))),
                        false => even.min(at_usual_rate),
                    }
                }
                (None, Some(own)) => {
                    shift = shift.saturating_add((at_usual_rate - last).saturating_sub(own));
                    (anchor, was_shifted) = ((frame, at_usual_rate), true);
                    at_usual_rate
                }
                (None, None) => at_usual_rate,
            },
        };
        mended.extend((anchor.0 != frame).then_some(frame as u32));
        packets[frames[frame] as usize].pts = time;
        last = time;
    }
    if let Some(&first) = frames.first() {
        packets[first as usize].pts = start;
    }
    for frame in mended {
        even_out(packets, frames, frame as usize, cadence.step);
    }
    was_shifted
}

/// A wrong timestamp can look plausible, and then leaves too little room for the repaired frame
/// beside it. So if two frames a little further out are as far apart as the usual rate predicts,
/// all frames between them are spaced evenly.
fn even_out(packets: &mut [Packet], frames: &[u32], frame: usize, step: f64) {
    const REACH: usize = 3;
    let pts = |frame: usize| Some(packets[*frames.get(frame)? as usize].pts);
    let steady_around = |reach: usize| {
        let (first, last) = (frame.checked_sub(reach)?, frame + reach);
        let ticks = pts(last)?.checked_sub(pts(first)?)?;
        let is_steady = (ticks as f64 - step * (last - first) as f64).abs() < step / 4.0;
        (is_steady && ticks >= (last - first) as i64).then_some((first..last, pts(first)?, ticks))
    };
    if let Some((around, start, ticks)) = (1..=REACH).find_map(steady_around) {
        let step = ticks as f64 / around.len() as f64;
        for (count, frame) in around.enumerate() {
            packets[frames[frame] as usize].pts = start + (count as f64 * step).round() as i64;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn mended(stamps: &[i64]) -> Vec<i64> {
        let packet = |&pts| Packet::new(pts, 0, 0, false);
        let mut packets: Vec<_> = stamps.iter().map(packet).collect();
        let cadence = Cadence {
            step: 40.0,
            max_step: 1000,
            keeps_repeats: false,
        };
        mend(
            &mut packets,
            &Vec::from_iter(0..stamps.len() as u32),
            cadence,
        );
        packets.iter().map(|packet| packet.pts).collect()
    }

    #[test]
    fn time_goes_on_where_the_clock_fails() {
        assert_eq!(mended(&[0, 0, 0]), [0, 40, 80]);
        assert_eq!(mended(&[500, 540, 0, 50]), [500, 540, 580, 630]);
        assert_eq!(mended(&[0, 40, 9000, 9040]), [0, 40, 80, 120]);
        assert_eq!(mended(&[NO_PTS, NO_PTS, 500, NO_PTS]), [420, 460, 500, 540]);
        assert_eq!(mended(&[0, 40, 40, 80]), [0, 40, 60, 80]);
        assert_eq!(mended(&[0, 40, 900, 940]), [0, 40, 900, 940]);
        assert_eq!(
            mended(&[0, 40, 120, 120, 160, 200]),
            [0, 40, 80, 120, 160, 200]
        );
        assert_eq!(mended(&[0, 40, 910, 900, 940]), [0, 40, 860, 900, 940]);
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn mended_timestamps_increase(stamps in prop::collection::vec(-2000..2000i64, 0..90)) {
            prop_assert!(mended(&stamps).is_sorted_by(|earlier, later| earlier < later));
        }

        #[test]
        fn one_wrong_stamp_is_put_right_and_moves_no_other(
            place in 1..20usize,
            error in prop_oneof![-5000..=-40i64, 41..5000i64],
        ) {
            let steady: Vec<i64> = (0..30).map(|frame| frame * 40).collect();
            let mut stamps = steady.clone();
            stamps[place] += error;
            prop_assert_eq!(mended(&stamps), steady);
        }
    }
}

//! Which frames a finding or an answer names: by a time, by a number, or by its interval.
//!
//! A writer who says 0:06 has read it off a grid, where the frame may be at 0:06.2 and the one at
//! 0:06.0 shows nothing yet. So a frame of the cited images is preferred wherever one fits.

use videoarm_core::media::FrameIndex;

use crate::citations::moments_in;
use crate::ledger::Cell;

const MAX_FRAMES_OF_A_CLAIM: usize = 6;
/// The most frames that one time or one interval names.
const MAX_FRAMES_OF_A_STRETCH: usize = 3;

/// The frames that `text` or `interval` names, in order. `cited` must be in order too. Without an
/// `index`, only cited frames are given.
pub(super) fn frames_named(
    text: &str,
    interval: Option<[u64; 2]>,
    cited: &[Cell],
    index: Option<&FrameIndex>,
) -> Vec<u64> {
    let cited_where = |fits: &dyn Fn(&Cell) -> bool| {
        let fitting = cited.iter().filter(|cell| fits(cell));
        let frames = fitting.map(|cell| cell.frame).collect();
        spread(frames, MAX_FRAMES_OF_A_STRETCH)
    };
    let or_else =
        |frames: Vec<u64>, others: Vec<u64>| if frames.is_empty() { others } else { frames };
    let exists = |frame: &u64| index.is_some_and(|index| *frame <= index.last_frame());
    let mut frames = Vec::new();
    for moment in moments_in(text).iter().filter(|moment| !moment.is_denied) {
        // It may have been cut off at its last digit, or rounded there.
        let decimals = moment.written.split('.').nth(1).unwrap_or_default();
        let step = 0.1_f64.powi(decimals.bytes().take_while(u8::is_ascii_digit).count() as i32);
        let within = |from: f64, to: f64| {
            cited_where(&|cell| (from..to).contains(&(cell.time - moment.seconds + 1e-6)))
        };
        let index = index.filter(|index| moment.seconds <= index.end_of(index.last_frame()));
        let on_screen = Vec::from_iter(index.map(|index| index.frame_at(moment.seconds)));
        let in_images = or_else(within(0.0, step), within(-step / 2.0, 0.0));
        frames.extend(or_else(in_images, on_screen));
    }
    for (frame, is_surely_one) in numbers_in(text) {
        if cited.iter().any(|cell| cell.frame == frame) || is_surely_one && exists(&frame) {
            frames.push(frame);
        }
    }
    if let Some([first, last]) = interval.filter(|_| frames.is_empty()) {
        let within = cited_where(&|cell| (first..=last).contains(&cell.frame));
        let ends = [first, first.midpoint(last), last]
            .into_iter()
            .filter(exists);
        frames = or_else(within, ends.collect());
    }
    frames.sort_unstable();
    frames.dedup();
    spread(frames, MAX_FRAMES_OF_A_CLAIM)
}

/// The numbers that may be frames, each with whether it surely is one, as in `frame 12`. `#12` may
/// be an issue, and a number after `frames` may be anything.
fn numbers_in(text: &str) -> Vec<(u64, bool)> {
    let (mut numbers, mut subject) = (Vec::new(), String::new());
    for word in text.split(|c: char| c.is_whitespace() || "()[],;-–".contains(c)) {
        let word = word.trim_end_matches(['.', ':', '!', '?']);
        match word.trim_start_matches('#').parse() {
            Ok(number) if word.starts_with('#') || subject.starts_with("frame") => {
                numbers.push((number, subject == "frame"));
                subject = "frames".to_owned();
            }
            _ if ["", "and", "to"].contains(&word) => {}
            _ => subject = word.to_lowercase(),
        }
    }
    numbers
}

/// At most `count` of them, evenly, with both ends.
fn spread(frames: Vec<u64>, count: usize) -> Vec<u64> {
    if frames.len() <= count {
        return frames;
    }
    Vec::from_iter((0..count).map(|nth| frames[nth * (frames.len() - 1) / (count - 1)]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_names_the_cited_frames_that_fit_its_words() {
        let cited = [0, 28, 62, 66, 90, 120, 150].map(|frame| Cell {
            frame,
            time: frame as f64 / 10.0,
        });
        for (text, interval, expected) in [
            ("an error at 0:06", None, &[62, 66][..]),
            ("at 0:06.6, and at 0:03", None, &[28, 66]),
            ("at 9 s, not at 0:12", None, &[90]),
            (
                "#120, issue #77, frames 0 and 28 of 150 users",
                None,
                &[0, 28, 120],
            ),
            ("a dialog", Some([20, 130]), &[28, 66, 120]),
            ("a dialog at 0:09", Some([20, 130]), &[90]),
            ("16:9, at 0:04", None, &[]),
        ] {
            let named = frames_named(text, interval, &cited, None);
            assert_eq!(named, expected, "{text}");
        }
    }
}

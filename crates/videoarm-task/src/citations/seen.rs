//! The frames in which the agent says that it read what the tools could not.

use itertools::Itertools;
use serde_json::Value;
use videoarm_core::media::time::{Time, clock};
use videoarm_core::message;
use videoarm_core::text::shorten;

use super::problem::Problem;
use crate::ledger::{Cell, Evidence};
use crate::store::Task;

/// The memory's key for the times that `--seen` gave.
pub const ANSWER_SEEN: &str = "answer_seen";
/// A time may have been rounded, or cut off at the second.
const SLACK_SECONDS: f64 = 1.0;
const LISTED_FRAMES: usize = 12;

/// What the answer's `--seen` names.
#[derive(Default)]
pub(crate) struct Seen {
    /// Frames that are cited and were viewed.
    pub(crate) cells: Vec<Cell>,
    /// One for each time that names no such frame.
    pub(crate) problems: Vec<Problem>,
}

impl Seen {
    /// `rows` are those that the answer cites.
    pub(crate) fn of(task: &Task, rows: &[&Evidence]) -> Self {
        let given = match task.memory.object().get(ANSWER_SEEN) {
            None | Some(Value::Null) => &[],
            Some(Value::Array(times)) => times.as_slice(),
            Some(one) => std::slice::from_ref(one),
        };
        let images = rows.iter().flat_map(|row| &row.images);
        let viewed = images.filter(|image| task.reviews.acknowledged.contains(&image.index));
        let viewed = Vec::from_iter(viewed.flat_map(|image| &image.cells));
        let mut seen = Self::default();
        for value in given {
            let written = (value.as_str()).map_or_else(|| value.to_string(), str::to_owned);
            let time = written.parse().ok();
            match time.and_then(|time| named(time, rows, &viewed)) {
                Some(cell) => seen.cells.push(cell),
                None => seen.problems.push(problem(&written, &viewed)),
            }
        }
        seen
    }

    /// Such as `0:03.000, 0:07.500`.
    pub(crate) fn times(&self) -> String {
        listed(self.cells.iter())
    }
}

fn named(time: Time, rows: &[&Evidence], viewed: &[&Cell]) -> Option<Cell> {
    let duration = rows.iter().find_map(|row| row.source.duration);
    let seconds = time.seconds(duration.unwrap_or(f64::INFINITY));
    let distance = |cell: &Cell| (cell.time - seconds).abs();
    let nearest = (viewed.iter()).min_by(|a, b| distance(a).total_cmp(&distance(b)))?;
    (distance(nearest) < SLACK_SECONDS).then_some(**nearest)
}

fn problem(written: &str, viewed: &[&Cell]) -> Problem {
    Problem {
        fault: format!(
            "no frame at {} is both cited and viewed, so nothing was seen there",
            shorten(written, 40)
        ),
        remedy: match viewed {
            [] => message!("view that frame and cite its run, or leave <seen> out"),
            _ => message!("<seen> takes any of {}", listed(viewed.iter().copied())),
        },
    }
}

fn listed<'a>(cells: impl ExactSizeIterator<Item = &'a Cell>) -> String {
    let more = (cells.len() > LISTED_FRAMES).then(|| "…".to_owned());
    let times = cells.take(LISTED_FRAMES).map(|cell| clock(cell.time));
    times.chain(more).join(", ")
}

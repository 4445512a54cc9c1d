//! The text of `videoarm-sound`.

use std::fmt::{self, Display, Formatter};

use itertools::Itertools;
use videoarm_core::sound::SoundKind;

use super::ending::{span, time};
use crate::sound::{Event, Reply};

/// Repeats whose levels, or whose lengths in proportion, differ by more are described one by one.
const MAX_LEVEL_SPREAD: f64 = 10.0;
const MAX_LENGTH_RATIO: f64 = 1.5;

impl Display for Reply {
    /// A line for each group.
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for run in self
            .events
            .chunk_by(|a, b| a.group.is_some() && a.group == b.group)
        {
            let Some(group) = run[0].group.map(|group| &self.groups[group]) else {
                writeln!(f, "{} {}", time(run[0].start_time), run[0].found)?;
                continue;
            };
            let (kind, sorted) = (run[0].kind, |of: fn(&Event) -> f64| {
                run.iter().map(of).sorted_by(f64::total_cmp).collect_vec()
            });
            let (levels, lengths) = (
                sorted(|one| one.level_db),
                sorted(|one| one.found.seconds()),
            );
            let (middle, last) = (run.len() / 2, run.len() - 1);
            let is_brief = matches!(kind, SoundKind::Tone | SoundKind::Impact);
            let has_one_level = levels[last] - levels[0] <= MAX_LEVEL_SPREAD;
            let has_one_length = kind == SoundKind::Impact
                || is_brief && lengths[last] <= MAX_LENGTH_RATIO * lengths[0];
            write!(f, "{} {} times", kind.name(), group.count)?;
            group
                .frequency_hz
                .iter()
                .try_for_each(|hertz| write!(f, ", {hertz} Hz"))?;
            if kind == SoundKind::Tone && has_one_length {
                write!(f, ", {:.2} s", lengths[middle])?;
            }
            if is_brief && has_one_level {
                write!(f, ", {:.0} dB", levels[middle])?;
            }
            let item = |one: &Event| {
                let times = span(
                    one.start_time,
                    if has_one_length {
                        one.start_time
                    } else {
                        one.end_time
                    },
                );
                match is_brief && !has_one_level {
                    true => format!("{times} ({:.0} dB)", one.level_db),
                    false => times,
                }
            };
            writeln!(f, ": {}", run.iter().map(item).join(" "))?;
        }
        self.measured.write(f, self.summary())
    }
}

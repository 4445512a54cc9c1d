//! The text of `videoarm-scenes` and `videoarm-recall`, and of what a search covered.

use std::fmt::{self, Display, Formatter};

use videoarm_core::search::Searched;

use super::ending::{Ending, counted, name, path, span, time};
use crate::{recall, scenes};

impl Display for scenes::Scene {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let times = span(self.start_time, self.end_time);
        write!(
            f,
            "{times} {} {} #{}",
            name(&self.kind),
            self.score,
            self.frame
        )?;
        if let Some(area) = self.area {
            write!(f, " box {area}")?;
        }
        if let Some(seconds) = self.settled_time {
            write!(f, " settles {}", span(seconds, seconds))?;
        }
        if let Some(count) = self.merged {
            write!(f, " merges {count}")?;
        }
        (self.pointer).map_or(Ok(()), |at| write!(f, " pointer {},{}", at.x, at.y))
    }
}

impl Display for scenes::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.scenes
            .iter()
            .try_for_each(|scene| writeln!(f, "{scene}"))?;
        if !self.coarse_scenes.is_empty() {
            writeln!(f, "-- the strongest of the rest, as far as is known yet:")?;
            (self.coarse_scenes.iter()).try_for_each(|scene| writeln!(f, "{scene}"))?;
        }
        let mut facts = vec![format!(
            "{} in {}",
            counted(self.scenes.len(), "scene"),
            time(self.meta.duration)
        )];
        facts.extend((self.omitted > 0).then(|| format!("{} omitted", self.omitted)));
        facts.extend(gaps(self.max_gap_seconds));
        Ending::new(&self.completion, facts)
            .citing(&self.recorded)
            .fmt(f)
    }
}

pub(super) fn gaps(max_gap_seconds: f64) -> Option<String> {
    let most = match max_gap_seconds < 1.0 {
        true => (max_gap_seconds * 10.0).ceil() / 10.0,
        false => max_gap_seconds.ceil(),
    };
    (most > 0.0).then(|| format!("with gaps of up to {most} s"))
}

pub(super) fn covered(one: &Searched) -> String {
    let mut facts = vec![format!(
        "{} {}",
        one.source.name(),
        span(one.start_time, one.end_time)
    )];
    facts.extend(one.backend.as_ref().map(name));
    facts.extend((one.count == 0).then(|| "(empty)".to_owned()));
    facts.extend((!one.complete).then(|| "(not all of the range)".to_owned()));
    facts.extend(gaps(one.max_gap_seconds));
    facts.join(" ")
}

impl Display for recall::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for hit in &self.hits {
            let mut facts = vec![hit.id.clone(), name(&hit.record_type), name(&hit.source)];
            facts.extend(
                hit.range
                    .map(|range| span(range.start_time, range.end_time)),
            );
            facts.extend(hit.speaker.iter().map(|name| format!("by {name}")));
            facts.extend(hit.video.iter().map(|video| format!("in {video}")));
            facts.extend(hit.evidence.iter().map(|id| format!("cites {id}")));
            facts.extend(hit.tags.iter().map(|tag| format!("[{tag}]")));
            writeln!(f, "{}: {}", facts.join(" "), hit.text)?;
            (hit.image_paths.iter()).try_for_each(|image| writeln!(f, "  {}", path(image)))?;
        }
        let hits = format!("{} of {}", self.hits.len(), counted(self.total, "hit"));
        Ending::new(&self.completion, [hits]).fmt(f)
    }
}

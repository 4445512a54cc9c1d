//! The text of `videoarm-review` and `videoarm-report`.

use std::fmt::{self, Display, Formatter};

use videoarm_task::review::indices::spell;

use super::ending::{Ending, counted, name, path, span, write_next_action};
use crate::{report, review};

impl Display for review::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for reason in self.verdict.iter().flat_map(|verdict| &verdict.reasons) {
            writeln!(f, "not finished: {reason}")?;
        }
        let batch = self.pending_batch.iter();
        for image in batch.flat_map(|batch| &batch.images) {
            let [first, last] =
                [image.times.first(), image.times.last()].map(|time| time.copied().unwrap_or(0.0));
            let several = (!image.videos.is_empty()).then(|| counted(image.videos.len(), "video"));
            let video = image.video.iter().chain(&several);
            let video = String::from_iter(video.map(|video| format!(" in {video}")));
            let times = span(first, last);
            writeln!(
                f,
                "image {}, {}{video}, {times}: {}",
                image.index,
                image.evidence_id,
                path(&image.path)
            )?;
        }
        write_next_action(f, self.next_action.as_ref())?;
        let mut facts = vec![format!("review {} {}", self.review_id, name(&self.state))];
        facts.extend(
            self.plan
                .iter()
                .map(|plan| format!("plan {}", name(&plan.visual))),
        );
        facts.push(format!(
            "acknowledged {}",
            spell(&self.acknowledged_indices)
        ));
        let missing = Some(&self.missing_indices).filter(|missing| !missing.is_empty());
        facts.extend(missing.map(|missing| format!("missing {}", spell(missing))));
        facts.extend((self.consumers.len() > 1).then(|| counted(self.consumers.len(), "review")));
        Ending::new(&self.completion, facts).fmt(f)
    }
}

impl Display for report::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        writeln!(f, "report: {}", path(&self.path))?;
        if let Some(folder) = &self.images_folder {
            writeln!(f, "images: {}", path(folder))?;
        }
        Ending::new(&self.completion, []).fmt(f)
    }
}

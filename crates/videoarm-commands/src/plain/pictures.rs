//! The text of `videoarm-extract-frames`. A grid's labels name its frames, so this does not.

use std::fmt::{self, Display, Formatter};

use super::ending::{Ending, counted, path, span, time, when, write_next_action};
use crate::extract_frames;
use crate::images::Image;

impl Display for Image {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let of_frames =
            [self.cells.first(), self.cells.last()].map(|cell| cell.map_or(0.0, |cell| cell.time));
        let [first, last] = self.sound.unwrap_or(of_frames);
        let crops = self.cells.iter().filter(|cell| cell.crop.is_some()).count();
        let frames = match (self.crop, self.sound) {
            _ if crops > 1 => counted(crops, "close-up"),
            (Some(crop), _) => format!("close-up of {crop}"),
            (_, Some(_)) => "level and spectrogram".to_owned(),
            _ => counted(self.cells.len(), "frame"),
        };
        writeln!(
            f,
            "image {}, {frames}, {}: {}",
            self.index,
            span(first, last),
            path(&self.path)
        )?;
        for cell in &self.cells {
            if !cell.shown.is_empty() {
                let spans = Vec::from_iter(cell.shown.iter().map(|&[start, end]| span(start, end)));
                writeln!(f, "#{} shown {}", cell.frame, spans.join(", "))?;
            }
            let Some(text) = &cell.text else { continue };
            let none = when(text.is_empty(), " none was read");
            writeln!(f, "text of #{} {}:{none}", cell.frame, time(cell.time))?;
            text.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        Ok(())
    }
}

impl Display for extract_frames::Reply {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.images.iter().try_for_each(|image| image.fmt(f))?;
        if let Some(page) = &self.stitched {
            writeln!(f, "stitched:{}", when(page.is_empty(), " none was read"))?;
            page.lines().try_for_each(|line| writeln!(f, "  {line}"))?;
        }
        write_next_action(
            f,
            self.batch
                .as_ref()
                .and_then(|batch| batch.next_action.as_ref()),
        )?;
        let gap =
            (self.max_gap_seconds > 0.0).then(|| format!("longest gap {} s", self.max_gap_seconds));
        let omitted = self.omitted.filter(|&count| count > 0);
        let omitted = omitted.map(|count| format!("{} omitted", counted(count, "view")));
        Ending::new(&self.completion, gap.into_iter().chain(omitted))
            .citing(&self.recorded)
            .fmt(f)
    }
}

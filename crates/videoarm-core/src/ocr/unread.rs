//! Notes where text was seen and could not be read, so that no hits is not taken for absence.

use videoarm_ocr::TextLine;

use crate::media::time::{Span, whole_clock};
use crate::message;
use crate::system::Message;

const MAX_TIMES_NAMED: usize = 3;
/// Times nearer each other than this are one place.
const SAME_PLACE_SECONDS: f64 = 10.0;

/// Takes screens in order of time.
#[derive(Debug, Default)]
pub(crate) struct Unread {
    places: Vec<Span>,
}

impl Unread {
    pub(crate) fn add<'a>(&mut self, span: Span, lines: impl IntoIterator<Item = &'a TextLine>) {
        if !lines.into_iter().any(TextLine::is_doubtful) {
            return;
        }
        match self.places.last_mut() {
            Some(last) if span.start - last.end <= SAME_PLACE_SECONDS => last.end = span.end,
            _ => self.places.push(span),
        }
    }

    pub(crate) fn warning(&self) -> Option<Message> {
        let name = |place: &Span| match place.length() < 1.0 {
            true => whole_clock(place.start),
            false => format!("{}-{}", whole_clock(place.start), whole_clock(place.end)),
        };
        let times = Vec::from_iter(self.places.iter().take(MAX_TIMES_NAMED).map(name));
        let more = match self.places.len() - times.len() {
            0 => String::new(),
            count => format!(" and in {count} more places"),
        };
        (!times.is_empty()).then(|| {
            message!(
                "some text at {}{} could not be read well: it may be too small, moving fast, or \
                 in a script that <ocr_language> has to name. Look at those frames",
                times.join(", "),
                more
            )
        })
    }
}

#[cfg(test)]
mod tests {
    use videoarm_geometry::Rect;

    use super::*;

    #[test]
    fn the_warning_has_all_the_time_for_which_text_was_unread() {
        let line = TextLine {
            area: Rect::of_size(90, 6),
            text: String::new(),
            confidence: 0.0,
        };
        let mut unread = Unread::default();
        for (start, end) in [(0.0, 60.0), (60.0, 143.0), (200.0, 200.1)] {
            unread.add(Span { start, end }, [&line]);
        }
        let warning = unread.warning().unwrap().plain();
        assert!(warning.contains(" at 0:00-2:23, 3:20 could"), "{warning}");
    }
}

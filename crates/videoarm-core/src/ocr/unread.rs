//! Notes where text was seen and could not be read, so that no hits is not taken for absence.

use super::TextLine;
use crate::media::time::whole_clock;
use crate::message;
use crate::system::Message;

const MAX_TIMES_NAMED: usize = 3;
/// Times nearer each other than this are one place.
const SAME_PLACE_SECONDS: f64 = 10.0;

/// Takes screens in order of time.
#[derive(Debug, Default)]
pub(crate) struct Unread {
    /// The first few places.
    times: Vec<f64>,
    places: usize,
    last_seen: Option<f64>,
}

impl Unread {
    pub(crate) fn add<'a>(&mut self, seconds: f64, lines: impl IntoIterator<Item = &'a TextLine>) {
        if !lines.into_iter().any(TextLine::is_doubtful) {
            return;
        }
        let before = self.last_seen.replace(seconds);
        if before.is_none_or(|before| seconds - before > SAME_PLACE_SECONDS) {
            self.places += 1;
            self.times
                .extend((self.places <= MAX_TIMES_NAMED).then_some(seconds));
        }
    }

    pub(crate) fn warning(&self) -> Option<Message> {
        let times = Vec::from_iter(self.times.iter().map(|&seconds| whole_clock(seconds)));
        let more = match self.places - times.len() {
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

//! Timed text: the form in which search, the first look and the ledger take any track.

use super::coverage::Coverage;
use super::driver::Driver;
use super::watcher::FrameTrack;
use crate::media::time::Span;
use crate::system::Result;
use videoarm_geometry::Rect;

/// Something that is said, shown or happens during a stretch of time.
#[derive(Debug, Clone, PartialEq)]
pub struct Item {
    /// When it is said, shown or happens.
    pub span: Span,
    /// One line, which a search matches and an answer may quote.
    pub text: String,
    /// A frame that shows it, and where in that frame, in display pixels.
    pub seen: Option<(u64, Rect)>,
}

impl Item {
    /// An item that has no place in the picture.
    pub fn new(start: f64, end: f64, text: impl Into<String>) -> Self {
        Self {
            span: Span { start, end },
            text: text.into(),
            seen: None,
        }
    }

    /// An item that ends just as `span` begins does not overlap it, unless it is an instant.
    pub(crate) fn overlaps(&self, span: Span) -> bool {
        self.span.start <= span.end && (self.span.end > span.start || self.span.start >= span.start)
    }
}

/// A track whose items can be searched, and are shown in the first look.
pub trait ItemTrack: Sync {
    /// The `source` of its items in replies, and the name by which a search asks for it.
    fn name(&self) -> &'static str;

    /// The track that it scans, if it does. That one then joins every scan of the command.
    fn frame_track(&self) -> Option<&dyn FrameTrack> {
        None
    }

    /// Computes as much of `span` as the budget allows, and gives the known items in order of
    /// time. Any that lie outside the span are dropped by the caller.
    fn items(&self, driver: &Driver, span: Span) -> Result<(Vec<Item>, Coverage)>;
}

impl Driver<'_> {
    /// The items of `track` that overlap `span`.
    pub(crate) fn items(&self, track: &dyn ItemTrack, span: Span) -> Result<(Vec<Item>, Coverage)> {
        let (mut items, coverage) = track.items(self, span)?;
        items.retain(|item| item.overlaps(span));
        Ok((items, coverage))
    }
}

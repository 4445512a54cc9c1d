//! The library's front door: one video, and all that can be asked of it.

use std::sync::{Arc, Mutex};

use crate::clip::{self, Clip, ClipOptions, Destination};
use crate::download;
use crate::frames::annotation::Annotations;
use crate::frames::grid::{self, Grid, GridOptions};
use crate::geometry::Rect;
use crate::look::{self, Look, LookOptions};
use crate::media::probe::Chapter;
use crate::media::time::TimeRange;
use crate::media::{Media, Outline};
use crate::ocr::{self, Language};
use crate::sampling::{Sampling, Selection};
use crate::scenes::{self, SceneOptions, Scenes};
use crate::search::{self, Found, Search};
use crate::source::Source;
use crate::speech::{self, Segment, SpeechOptions, Transcript};
use crate::system::{Code, Context, Result, lock};
use crate::views::{self, View, ViewOptions, ViewText, Views};

/// A video or a recording of sound, in a file or behind a URL.
///
/// Each method returns plain data: all of it, or as much as the context's budget allowed. One that
/// has nothing to show by then fails with an error that [`is_out_of_budget`]. Either way its work
/// is cached, and the same call goes on from there. What is doubtful about a result goes to the
/// context's warnings.
///
/// [`is_out_of_budget`]: crate::system::Error::is_out_of_budget
#[derive(Clone)]
pub struct Video {
    ctx: Context,
    source: Source,
    media: Arc<Mutex<Option<Arc<Media>>>>,
}

impl Video {
    /// Reads nothing yet: of a URL, each method fetches only what it needs.
    pub fn open(ctx: &Context, source: Source) -> Self {
        Self {
            ctx: ctx.clone(),
            source,
            media: Arc::default(),
        }
    }

    /// The same video, for work that must be finished however long it takes.
    pub fn without_deadline(&self) -> Self {
        Self {
            ctx: self.ctx.with_budget(0.0),
            ..self.clone()
        }
    }

    pub fn source(&self) -> &Source {
        &self.source
    }

    /// The file's streams, length and frame index. A URL is downloaded.
    pub fn media(&self) -> Result<Arc<Media>> {
        let mut opened = lock(&self.media);
        if let Some(media) = &*opened {
            return Ok(Arc::clone(media));
        }
        let media = Media::open(&self.ctx, &self.source.fetch_video(&self.ctx)?)?;
        Ok(Arc::clone(opened.insert(Arc::new(media))))
    }

    /// The file's length and kind, with no wait for a count of its frames. A URL is downloaded.
    pub fn outline(&self) -> Result<Outline> {
        Media::outline(&self.ctx, &self.source.fetch_video(&self.ctx)?)
    }

    /// The site's chapters, or else the file's own.
    pub fn chapters(&self) -> Result<Vec<Chapter>> {
        let (media, page) = (self.media()?, self.source.page(&self.ctx)?);
        Ok(download::chapters(page.as_ref(), Some(&media)).to_vec())
    }

    /// A first look: the video's kind, views and speech, and the best images for a question.
    pub fn look(&self, options: &LookOptions) -> Result<Look> {
        self.with_frame_numbers(|| look::look(&self.ctx, &self.source, self.media()?, options))
    }

    /// Labelled grids of the sampled frames. Out of budget they hold fewer, but never none.
    pub fn grids(&self, sampling: &Sampling, options: &GridOptions) -> Result<Vec<Grid>> {
        self.with_frame_numbers(|| self.grids_of(&self.select(sampling)?.frames, options))
    }

    /// Runs `work`, which passes frame numbers from one call to the next, and runs it again whenever
    /// decoding shows on the way that the frames have to be numbered anew.
    pub fn with_frame_numbers<T>(&self, mut work: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match work() {
                Err(error) if error.code == Code::Renumbered => *lock(&self.media) = None,
                result => return result,
            }
        }
    }

    /// The frames that `sampling` asks for. Call it within [`Self::with_frame_numbers`].
    pub fn select(&self, sampling: &Sampling) -> Result<Selection> {
        Selection::of(&self.ctx, &*self.media()?, sampling)
    }

    /// Grids of `frames`, which must increase. Call it within [`Self::with_frame_numbers`].
    pub fn grids_of(&self, frames: &[u64], options: &GridOptions) -> Result<Vec<Grid>> {
        self.annotated_grids(frames, options, &Annotations::new())
    }

    /// Like [`Self::grids_of`], with more in some labels and marks on some pictures.
    pub fn annotated_grids(
        &self,
        frames: &[u64],
        options: &GridOptions,
        annotations: &Annotations,
    ) -> Result<Vec<Grid>> {
        grid::make(&self.ctx, &*self.media()?, frames, options, annotations)
    }

    /// The text on each of `frames`, which must increase, with its lines and indentation. Call it
    /// within [`Self::with_frame_numbers`].
    pub fn screen_text(
        &self,
        frames: &[u64],
        crop: Option<Rect>,
        language: &Language,
    ) -> Result<Vec<(u64, String)>> {
        ocr::read_frames(&self.ctx, &*self.media()?, frames, crop, language)
    }

    /// What is said in a range: from captions, Whisper or an endpoint.
    pub fn transcript(&self, range: TimeRange, options: &SpeechOptions) -> Result<Transcript> {
        self.transcript_until(range, options, &|_| false)
    }

    /// Like [`Self::transcript`], and stops transcribing once `is_enough` says so.
    pub fn transcript_until(
        &self,
        range: TimeRange,
        options: &SpeechOptions,
        is_enough: &(dyn Fn(&[Segment]) -> bool + Sync),
    ) -> Result<Transcript> {
        speech::transcript(&self.ctx, &self.source, options, range, is_enough)
    }

    /// The cuts and on-screen changes in a range.
    pub fn scenes(&self, options: &SceneOptions) -> Result<Scenes> {
        self.with_frame_numbers(|| scenes::list(&self.ctx, &*self.media()?, options))
    }

    /// Writes a range or a still to a file, whole or not at all.
    ///
    /// The deadline holds only for fetching and indexing: an encode cannot be resumed, so one that
    /// has begun is finished unless the work is cancelled.
    pub fn clip(&self, options: &ClipOptions) -> Result<Clip> {
        let destination = Destination::prepare(options, &self.source)?;
        let ctx = self.ctx.with_budget(0.0);
        self.with_frame_numbers(|| clip::cut(&ctx, &*self.media()?, options, &destination))
    }

    /// Each slide, page or shot of a range once, and when it shows. Where its frames go on to
    /// another call, make both within [`Self::with_frame_numbers`].
    pub fn views(&self, options: &ViewOptions) -> Result<Views> {
        self.with_frame_numbers(|| views::list(&self.ctx, &*self.media()?, options))
    }

    /// The text of each of `views`. Out of budget, that of only the first few.
    pub fn view_texts(&self, views: &[View], language: &Language) -> Result<Vec<ViewText>> {
        views::texts(&self.ctx, &*self.media()?, views, language)
    }

    /// Where words are said, shown on screen or named in a chapter, or what they describe is seen.
    pub fn find(&self, search: &Search) -> Result<Found> {
        search::find(&self.ctx, &self.source, search)
    }
}

//! What a caller chooses about a look.

use super::topic::Topic;
use crate::media::time::TimeRange;
use crate::ocr::Language;
use crate::pictures::PictureOptions;
use crate::speech::SpeechOptions;

/// What a first look is for.
#[derive(Debug, Clone, Default)]
pub struct LookOptions {
    /// It decides what is measured, transcribed and shown. It may be empty.
    pub question: String,
    /// What the question asks for. Where none is named, that is guessed from its meaning.
    pub topics: Vec<Topic>,
    /// All of the video by default.
    pub range: TimeRange,
    /// The most images to draw.
    pub max_images: usize,
    /// Where the speech is to come from.
    pub speech: SpeechOptions,
    /// The OCR language. By default it is one in which the question's words could be read.
    pub screen_language: Option<Language>,
    /// The picture model, which is used on footage if it has been downloaded.
    pub pictures: PictureOptions,
}

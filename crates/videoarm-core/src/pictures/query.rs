//! What is looked for, as a vector: made once, however many videos are searched.

use std::io::Cursor;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use image::imageops::{self, FilterType};
use image::{DynamicImage, ImageDecoder, ImageReader, ImageResult, RgbaImage};

use super::encoder::Encoder;
use super::name::{MULTILINGUAL_MODEL, ModelName};
use super::thumbnail::Thumbnail;
use crate::message;
use crate::system::{Code, Context, Error, Result, files, lock};

/// Under these log-odds, the best frame for a description is more often wrong than right. The
/// model's own even odds are far too strict: it was trained on long captions.
const WEAK_LOGIT: f32 = -5.0;
/// Another shot of the same people or place seldom has a larger cosine with a screenshot.
const WEAK_LIKENESS: f32 = 0.94;
/// Compression and movement take a screenshot's own frame below that too. So a frame also gains a
/// point for each level by which its thumbnail is nearer than this. A cropped image gains none.
const NEAR_THUMBNAIL_LEVELS: f32 = 16.0;
/// An image's cosines are scaled about as SigLIP scales a text's, so that the same margins serve
/// both.
const LIKENESS_SCALE: f32 = 100.0;
const MAX_IMAGE_BYTES: u64 = 256 << 20;
/// Larger pictures are first shrunk by a cheaper filter, which needs less memory.
const MAX_FILTERED_SIDE: u32 = 4096;

/// How pictures are searched. Clones share the loaded model and the embedded query.
#[derive(Clone, Default)]
pub struct PictureOptions {
    model: Option<String>,
    like: Option<PathBuf>,
    latest: Arc<Mutex<Option<Arc<Query>>>>,
}

impl PictureOptions {
    /// `model` is a hub repository or a folder; without it the settings decide. `like` is an image
    /// to look for in place of words.
    pub fn new(model: Option<String>, like: Option<PathBuf>) -> Self {
        Self {
            model,
            like,
            latest: Arc::default(),
        }
    }

    /// The image that stands in for words, if any.
    pub(crate) fn like(&self) -> Option<&Path> {
        self.like.as_deref()
    }

    pub(crate) fn model(&self, ctx: &Context) -> Result<ModelName> {
        ModelName::choose(&ctx.settings, self.model.as_deref())
    }

    /// The vector of the image, or else of `words`, of length 1. The model is fetched if need be.
    pub fn embed(&self, ctx: &Context, words: &str) -> Result<Vec<f32>> {
        Ok(self.query(ctx, words)?.vector.clone())
    }

    pub(super) fn query(&self, ctx: &Context, words: &str) -> Result<Arc<Query>> {
        let mut latest = lock(&self.latest);
        if let Some(query) = latest.as_ref().filter(|query| query.words == words) {
            return Ok(Arc::clone(query));
        }
        let query = match &self.like {
            Some(path) => Query::of_image(ctx, &self.model(ctx)?, path)?,
            None => Query::of_words(ctx, &self.model(ctx)?, words)?,
        };
        let words = words.to_owned();
        let query = Arc::new(Query { words, ..query });
        Ok(Arc::clone(latest.insert(query)))
    }
}

impl std::fmt::Debug for PictureOptions {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        (f.debug_struct("PictureOptions"))
            .field("model", &self.model)
            .field("like", &self.like)
            .finish_non_exhaustive()
    }
}

pub(super) struct Query {
    pub(crate) encoder: Encoder,
    pub(crate) vector: Vec<f32>,
    /// `None` for a description in words.
    thumbnail: Option<Thumbnail>,
    words: String,
    scale: f32,
    bias: f32,
}

impl Query {
    /// How well a frame matches, given its cosine with [`Self::vector`]. In log-odds, and below 0
    /// for a weak match. It depends on no other frame, so it compares across videos.
    pub(crate) fn strength(&self, cosine: f32, frame: &Thumbnail) -> f32 {
        let nearness = |own: &Thumbnail| NEAR_THUMBNAIL_LEVELS - own.change_from(frame) as f32;
        self.scale * cosine + self.bias + self.thumbnail.as_ref().map_or(0.0, nearness).max(0.0)
    }

    pub(crate) fn is_an_image(&self) -> bool {
        self.thumbnail.is_some()
    }

    fn of_words(ctx: &Context, name: &ModelName, words: &str) -> Result<Self> {
        let encoder = Encoder::open(ctx, name)?;
        if encoder.knows_only_english() && !may_be_english(words) {
            ctx.warn(message!(
                "the picture model knows only English: describe the picture in English, or give \
                 <picture_model> {}",
                MULTILINGUAL_MODEL
            ));
        }
        let text = encoder.embed_text(words)?;
        if text.is_cut {
            ctx.warn("the picture model read only the description's first 50 words or so");
        }
        let (scale, bias) = encoder.logit_scale_and_bias()?;
        Ok(Self {
            encoder,
            vector: text.vector,
            thumbnail: None,
            words: String::new(),
            scale,
            bias: bias - WEAK_LOGIT,
        })
    }

    fn of_image(ctx: &Context, name: &ModelName, path: &Path) -> Result<Self> {
        // A bad image is reported before the model is fetched, which may take minutes.
        let image = upright(&files::read_limited(path, MAX_IMAGE_BYTES, "image")?);
        let image = image.map_err(|cause| {
            Error::new(
                Code::UnreadableMedia,
                format!("cannot read {} as an image: {cause}", path.display()),
                message!("Give <like> a PNG or JPEG file."),
            )
        })?;
        let encoder = Encoder::open(ctx, name)?;
        let picture = squeezed(image, encoder.picture_side() as u32);
        Ok(Self {
            thumbnail: Some(Thumbnail::of(&picture, encoder.picture_side())),
            vector: encoder.embed_pictures(&[picture])?.concat(),
            encoder,
            words: String::new(),
            scale: LIKENESS_SCALE,
            bias: -LIKENESS_SCALE * WEAK_LIKENESS,
        })
    }
}

/// A few words in Latin letters cannot be told from English, so they pass.
fn may_be_english(words: &str) -> bool {
    whatlang::detect(words).is_none_or(|found| {
        found.script() == whatlang::Script::Latin
            && (found.lang() == whatlang::Lang::Eng || !found.is_reliable())
    })
}

fn upright(file: &[u8]) -> ImageResult<RgbaImage> {
    let reader = ImageReader::new(Cursor::new(file)).with_guessed_format()?;
    let mut decoder = reader.into_decoder()?;
    image::Limits::default().reserve(decoder.total_bytes())?;
    let orientation = decoder.orientation()?;
    let mut image = DynamicImage::from_decoder(decoder)?;
    image.apply_orientation(orientation);
    Ok(image.into_rgba8())
}

/// Resizes it to a square in the way that a frame is rendered: bicubic, and over middle grey.
fn squeezed(mut image: RgbaImage, side: u32) -> Vec<u8> {
    let (width, height) = image.dimensions();
    if width.max(height) > MAX_FILTERED_SIDE {
        let [width, height] = [width, height].map(|length| length.min(MAX_FILTERED_SIDE));
        image = imageops::thumbnail(&image, width, height);
    }
    let small = imageops::resize(&image, side, side, FilterType::CatmullRom);
    let flat = |&image::Rgba([red, green, blue, alpha]): &image::Rgba<u8>| {
        let alpha = u32::from(alpha);
        [red, green, blue]
            .map(|level| ((u32::from(level) * alpha + 128 * (255 - alpha)) / 255) as u8)
    };
    small.pixels().flat_map(flat).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_english_is_never_taken_for_another_language() {
        for words in [
            "a red car",
            "pizza",
            "café table",
            "a man in a sombrero",
            "42",
        ] {
            assert!(may_be_english(words), "{words}");
        }
        let german = "ein rotes Auto fährt durch die Straßen einer großen Stadt";
        for words in ["赤い車", "красная машина", german] {
            assert!(!may_be_english(words), "{words}");
        }
    }
}

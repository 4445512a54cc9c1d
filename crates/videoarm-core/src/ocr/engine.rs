//! What reads a picture: PP-OCR, with tesseract for the scripts that it lacks, or tesseract alone
//! where the model cannot be had.

use std::sync::Arc;

use image::GrayImage;
use videoarm_ocr::{Model, Reader, Reading};

use super::language::{self, Language};
use super::model::{self, ModelName, Ready};
use super::tesseract;
use crate::message;
use crate::models::store::Thoroughness;
use crate::system::{Context, Error, Result};
use videoarm_geometry::Rect;

/// The budget is looked at after this many lines, which take a few tenths of a second.
const LINES_PER_BATCH: usize = 24;

/// The model takes some letters of other scripts for Latin ones, but not with this confidence.
const MIN_LATIN_CONFIDENCE: f32 = 0.93;

/// The choice of readers. Nothing is loaded or started yet.
pub(super) struct Engine {
    /// The model's files, or why they cannot be had.
    model: Arc<Result<Ready>>,
    /// The language in which tesseract reads, if it is needed.
    tesseract: Option<Language>,
}

impl Engine {
    /// Fetches the model on first use. Where the hub does not give it, it warns and does without.
    pub(super) fn choose(ctx: &Context, language: &Language) -> Result<Self> {
        let name = ModelName::choose(&ctx.settings)?;
        let open = || match model::open(ctx, &name, Thoroughness::WhereChanged) {
            Err(error) if !error.is_out_of_reach() => Err(error),
            opened => Ok(opened),
        };
        let model = ctx.memo.once("screen model's files", open)?;
        if let Err(error) = &*model {
            ctx.warn(message!(
                "the screen's text is left to tesseract, which misreads far more: {}. {}",
                error.message,
                error.hint
            ));
        }
        let tesseract = (model.is_err() || language.needs_tesseract()).then(|| language.clone());
        Ok(Self { model, tesseract })
    }

    /// Differs for engines that could read differently.
    pub(super) fn key(&self) -> String {
        let model = self.model.as_ref().as_ref().map(|ready| &ready.key);
        format!("{:?} {:?}", model.ok(), self.tesseract)
    }

    /// Whether it reads Chinese and Japanese alike, whichever of them is named.
    pub(super) fn has_model(&self) -> bool {
        self.model.is_ok()
    }

    /// Fails, saying what to install, unless text can be read.
    pub(super) fn start<'a>(&'a self, ctx: &'a Context) -> Result<Running<'a>> {
        if let Some(language) = &self.tesseract {
            let check = || tesseract::check(ctx, language);
            ctx.memo
                .once(&format!("tesseract reads {language}"), check)?;
        }
        let ready = self.model.as_ref().as_ref().ok();
        let model = ready.map(|ready| ctx.memo.once("screen model", || ready.load()));
        Ok(Running {
            ctx,
            model: model.transpose()?,
            tesseract: self.tesseract.as_ref(),
        })
    }
}

/// Goes on with any download of the model, and says whether the budget ended that.
pub(crate) fn is_still_fetching(ctx: &Context) -> bool {
    Engine::choose(ctx, &Language::default()).is_err_and(|error| error.is_out_of_budget())
}

/// Whether the model is at hand or can be fetched.
pub(crate) fn has_model(ctx: &Context) -> bool {
    Engine::choose(ctx, &Language::default()).map_or_else(
        |error| error.is_out_of_budget(),
        |engine| engine.has_model(),
    )
}

/// An engine that is ready to read.
pub(super) struct Running<'a> {
    ctx: &'a Context,
    model: Option<Arc<Model>>,
    tesseract: Option<&'a Language>,
}

impl Running<'_> {
    fn check_budget(&self) -> Result<()> {
        match self.ctx.budget.must_abort() {
            true => Err(Error::out_of_budget()),
            false => Ok(()),
        }
    }
}

impl Reader for Running<'_> {
    type Error = Error;

    fn find(&self, picture: &GrayImage, regions: &[Rect]) -> Result<Vec<Rect>> {
        self.check_budget()?;
        match (&self.model, self.tesseract) {
            (Some(model), _) => model.find(picture, regions).map_err(Error::internal),
            (None, language) => tesseract::find(
                self.ctx,
                picture,
                regions,
                language.unwrap_or(&Language::default()),
            ),
        }
    }

    fn read(&self, picture: &GrayImage, areas: &[Rect]) -> Result<Vec<Option<Reading>>> {
        let mut readings = Vec::new();
        if let Some(model) = &self.model {
            for areas in areas.chunks(LINES_PER_BATCH) {
                self.check_budget()?;
                readings.extend(model.read(picture, areas).map_err(Error::internal)?);
            }
        }
        let Some(language) = self.tesseract else {
            return Ok(readings);
        };
        readings.resize(areas.len(), None);
        let is_open = |&at: &usize| match (&self.model, &readings[at]) {
            (None, _) => true,
            (_, Some(own)) => own.confidence < MIN_LATIN_CONFIDENCE,
            (_, None) => areas[at].width >= 2 * areas[at].height,
        };
        let open = Vec::from_iter((0..areas.len()).filter(is_open));
        let areas = Vec::from_iter(open.iter().map(|&at| areas[at]));
        for (at, other) in open
            .into_iter()
            .zip(tesseract::read(self.ctx, picture, &areas, language)?)
        {
            let is_better = |other: &Reading| {
                let foreign = other
                    .text
                    .chars()
                    .filter(|&c| language::is_beyond_the_model(c));
                foreign.count() >= 2
                    && (!other.is_doubtful()
                        || readings[at].as_ref().is_none_or(Reading::is_doubtful))
            };
            if self.model.is_none() || other.as_ref().is_some_and(is_better) {
                readings[at] = other.map(|other| with_latin_of(other, readings[at].as_ref()));
            }
        }
        Ok(readings)
    }
}

/// Tesseract's reading, with each Latin word and number as the model has it, which errs less.
fn with_latin_of(reading: Reading, model: Option<&Reading>) -> Reading {
    let own = Vec::from_iter(model.iter().flat_map(|own| own.text.split_whitespace()));
    let mut next = 0;
    let words = reading.text.split(' ').map(|word| {
        // Beside letters that it lacks, the model also drops some of those that it knows.
        let is_alike = |own: &&str| {
            own.chars().count() >= word.chars().count()
                && strsim::normalized_levenshtein(own, word) >= 0.5
        };
        let found = own[next..].iter().take(3).position(is_alike);
        match found.filter(|_| !word.contains(language::is_beyond_the_model)) {
            Some(skipped) => {
                next += skipped + 1;
                own[next - 1]
            }
            None => word,
        }
    });
    Reading {
        text: Vec::from_iter(words).join(" "),
        ..reading
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_model_mends_a_latin_word_but_never_shortens_one() {
        let reading = |text: &str| Reading {
            text: text.to_owned(),
            confidence: 0.9,
            columns: 0..9,
        };
        let model = reading("[02:57] messge ll Echo:");
        let both = with_latin_of(reading("[82:57] message null Ech0: Привет"), Some(&model));
        assert_eq!(both.text, "[02:57] message null Echo: Привет");
    }
}

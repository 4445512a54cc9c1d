//! The sentence models in the store, and which of them suits a language.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use videoarm_encoders::SentenceConfig;
use whatlang::{Detector, Lang, Script};

use crate::message;
use crate::models::Fetched;
use crate::models::family::Family;
use crate::models::store::{Location, Recipe, Thoroughness};
use crate::models::weights;
use crate::system::{Context, Result};
use crate::track::Item;

pub(super) const SENTENCES: Family = Family {
    name: "sentence",
    advice: "Give a repository or folder of sentence-transformers whose model is a BERT, with \
             config.json, tokenizer.json and model.safetensors.",
};
pub(super) const TOKENIZER: &str = "tokenizer.json";
const CONFIG: &str = "config.json";
const SAMPLED_PASSAGES: usize = 12;
const RECIPE: Recipe = Recipe {
    family: SENTENCES,
    folder: "sentences",
    files: &[&[CONFIG], &[TOKENIZER], &[weights::WHOLE]],
    check_first_file: |folder| config(folder).map(drop),
    conversion: None,
    offline_advice: || message!("Offline, install it with <@setup> model meaning <from> DIR."),
    setup_words: "model meaning",
};
const MULTILINGUAL_RECIPE: Recipe = Recipe {
    offline_advice: || message!("Offline, install it with <@setup> model multilingual <from> DIR."),
    setup_words: "model multilingual",
    ..RECIPE
};

/// The two default models. `VIDEOARM_MEANING_MODEL` takes the place of both.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MeaningModel {
    /// For English alone, in which it is the better and the smaller.
    English,
    /// For some fifty languages, and from one to another.
    Multilingual,
}

impl MeaningModel {
    /// For a query among `passages`, whose `language` may be known.
    pub(crate) fn suiting(query: &str, language: Option<&str>, passages: &[Item]) -> Self {
        // Code and menus would pass for some other language, so only speech is judged by its words.
        let looks_english = || {
            let sample = passages
                .iter()
                .take(SAMPLED_PASSAGES)
                .map(|one| &one.text)
                .join(" ");
            match passages.first().is_some_and(|one| one.seen.is_some()) {
                true => {
                    whatlang::detect_script(&sample).is_none_or(|script| script == Script::Latin)
                }
                false => may_be_english(&sample),
            }
        };
        match language.map_or_else(looks_english, |code| code.starts_with("en"))
            && may_be_english(query)
        {
            true => Self::English,
            false => Self::Multilingual,
        }
    }

    /// Its repository, or the user's folder.
    pub fn name(self, ctx: &Context) -> &str {
        (ctx.settings.meaning_model.as_deref()).unwrap_or(self.default_name())
    }

    /// Downloads it if need be, within the budget. It verifies all of a cached copy.
    pub fn fetch(self, ctx: &Context) -> Result<Fetched> {
        self.open(ctx, Thoroughness::Whole)
    }

    /// Installs the model in `folder` as the default.
    pub fn install(self, ctx: &Context, folder: &Path) -> Result<Fetched> {
        (self.recipe()).install_folder(ctx, self.default_name(), folder)
    }

    /// Where an undamaged model is; `None` if it has not been fetched yet. Changes nothing.
    pub fn check(self, ctx: &Context) -> Result<Option<PathBuf>> {
        self.recipe().check(ctx, self.location(ctx)?)
    }

    /// Whether using it would download nothing.
    pub(crate) fn is_at_hand(self, ctx: &Context) -> bool {
        (self.location(ctx)).is_ok_and(|location| self.recipe().is_at_hand(ctx, location))
    }

    pub(super) fn open(self, ctx: &Context, reading: Thoroughness) -> Result<Fetched> {
        self.recipe().fetch(ctx, self.location(ctx)?, reading)
    }

    /// Below this relevance a passage is about something else. Each model has its own scale.
    pub(crate) fn least_relevance(self) -> f64 {
        match self {
            Self::English => 0.22,
            Self::Multilingual => 0.3,
        }
    }

    fn default_name(self) -> &'static str {
        match self {
            Self::English => "sentence-transformers/all-MiniLM-L12-v2",
            Self::Multilingual => "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        }
    }

    fn recipe(self) -> &'static Recipe {
        match self {
            Self::English => &RECIPE,
            Self::Multilingual => &MULTILINGUAL_RECIPE,
        }
    }

    fn location(self, ctx: &Context) -> Result<Location<'_>> {
        self.recipe().locate(self.name(ctx), self.default_name())
    }
}

/// Reads a folder's configuration, and refuses what is no BERT.
pub(super) fn config(folder: &Path) -> Result<SentenceConfig> {
    let config: SentenceConfig = SENTENCES.read_json(&folder.join(CONFIG))?;
    (config.check()).map_err(|cause| SENTENCES.unusable(folder, cause))?;
    Ok(config)
}

/// A few words seldom tell their language from all others, but often tell it from English.
fn may_be_english(text: &str) -> bool {
    let Some(found) = whatlang::detect(text) else {
        return true;
    };
    let is_surely_other = || {
        let against_english = Detector::with_allowlist(vec![Lang::Eng, found.lang()]).detect(text);
        let is_long = text.split_whitespace().count() >= 4;
        against_english.is_some_and(|one| one.is_reliable() && is_long)
            || text.contains(|letter: char| letter.is_alphabetic() && !letter.is_ascii())
    };
    found.script() == Script::Latin && (found.lang() == Lang::Eng || !is_surely_other())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_another_language_takes_the_large_model() {
        let is_english =
            |query, language| MeaningModel::suiting(query, language, &[]) == MeaningModel::English;
        for query in [
            "rate limit",
            "kubectl apply",
            "Why would everything vanish after a restart?",
        ] {
            assert!(
                is_english(query, Some("en-US")) && !is_english(query, Some("de")),
                "{query}"
            );
        }
        for query in [
            "Der Witz über die Mehrzahl",
            "Warum darf man so tun, als hingen die Elektronen an Federn?",
            "为什么",
        ] {
            assert!(!is_english(query, None), "{query}");
        }
    }
}

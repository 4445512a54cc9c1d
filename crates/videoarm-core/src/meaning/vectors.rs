//! The vectors of a video's passages, each computed once.
//!
//! They are kept by the hash of their text, so they serve any range, and a transcript that changes
//! never gets another's.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use itertools::Itertools;
use videoarm_encoders::{SentenceConfig, SentenceEncoder};

use super::model::{self, MeaningModel, SENTENCES, TOKENIZER};
use crate::media::Media;
use crate::models::Fetched;
use crate::models::hub::json_bytes;
use crate::models::store::Thoroughness;
use crate::models::weights::{self, Tensor};
use crate::source::Source;
use crate::system::cache::{Area, Entry};
use crate::system::{Context, Error, Result, files, lock};

/// Raised when a text would get another vector, or the file another layout.
const VERSION: u32 = 1;
/// The budget is checked after this many passages, which are about twenty minutes of talk.
const BATCH_PASSAGES: usize = 128;
const HASH_BYTES: usize = 16;

type Hash = [u8; HASH_BYTES];

/// A model that is open for one command.
struct Model {
    files: Fetched,
    config: SentenceConfig,
    tensors: HashMap<String, Tensor>,
    /// As laid out for a query, and for many texts.
    encoders: Mutex<[Option<Arc<SentenceEncoder>>; 2]>,
}

impl Model {
    fn embed(&self, texts: &[&str], is_for_many: bool) -> Result<Vec<Vec<f32>>> {
        weights::with(SENTENCES, &self.files.path, &self.tensors, |weights| {
            let slot = &mut lock(&self.encoders)[usize::from(is_for_many)];
            let encoder = match slot {
                Some(encoder) => encoder,
                None => {
                    let tokenizer = json_bytes(&self.files.path.join(TOKENIZER))?;
                    let tokenizer = str::from_utf8(&tokenizer)?;
                    slot.insert(Arc::new(SentenceEncoder::load(
                        &self.config,
                        weights,
                        tokenizer,
                        is_for_many,
                    )?))
                }
            };
            encoder.embed(weights, texts)
        })
    }
}

/// One model's view of one video.
pub(crate) struct Vectors {
    ctx: Context,
    model: Arc<Model>,
    entry: Entry,
}

impl Vectors {
    /// Fetches the model if need be. A URL whose captions were enough has no `media`.
    pub(crate) fn open(
        ctx: &Context,
        kind: MeaningModel,
        source: &Source,
        media: Option<&Media>,
    ) -> Result<Self> {
        let model = ctx
            .memo
            .once(&format!("sentences {}", kind.name(ctx)), || {
                let files = kind.open(ctx, Thoroughness::WhereChanged)?;
                Ok(Model {
                    config: model::config(&files.path)?,
                    tensors: weights::tensors(SENTENCES, &files.path)?,
                    encoders: Mutex::default(),
                    files,
                })
            })?;
        let entry = match media {
            Some(media) => media.cache.clone(),
            None => (ctx.cache).entry(
                Area::Media,
                &format!("meaning-{}", files::short_hash(&source.name())),
            )?,
        };
        let ctx = ctx.clone();
        Ok(Self { ctx, model, entry })
    }

    /// The same under another budget.
    pub(crate) fn within(self, ctx: Context) -> Self {
        Self { ctx, ..self }
    }

    /// For the product's own texts, whose vectors serve every video.
    pub(crate) fn of_own_texts(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.kept_in(&self.ctx.cache.entry(Area::Media, "meaning")?, texts)
    }

    /// What a user wrote is never stored.
    pub(crate) fn of_queries(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.model.embed(texts, true)
    }

    /// It is embedded once for a command, and never stored.
    pub(super) fn of_query(&self, query: &str) -> Result<Arc<Vec<f32>>> {
        let name = format!("query {} {query}", self.model.files.key);
        (self.ctx.memo).once(&name, || Ok(self.model.embed(&[query], false)?.concat()))
    }

    /// All of them or none. Those that the budget allowed are kept for the next call.
    pub(crate) fn of_passages(&self, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        self.kept_in(&self.entry, texts)
    }

    fn kept_in(&self, entry: &Entry, texts: &[&str]) -> Result<Vec<Vec<f32>>> {
        let name = format!(
            "meaning-{VERSION}-{}",
            files::short_hash(&self.model.files.key)
        );
        let mut bytes = entry.read(&name).unwrap_or_default();
        let width = HASH_BYTES + 4 * self.model.config.dimensions();
        let place_of = |bytes: &[u8]| -> HashMap<Hash, usize> {
            let hashes = bytes
                .chunks_exact(width)
                .filter_map(|record| record.first_chunk());
            hashes.copied().zip((0..).step_by(width)).collect()
        };
        let known = place_of(&bytes);
        let missing = texts
            .iter()
            .copied()
            .unique()
            .filter(|text| !known.contains_key(&hash(text)));
        let missing = missing.collect_vec();
        for (number, batch) in missing.chunks(BATCH_PASSAGES).enumerate() {
            if self.ctx.budget.is_turn_over() {
                return Err(Error::out_of_budget());
            }
            let done = (number * BATCH_PASSAGES) as f64 / missing.len() as f64;
            self.ctx.progress.update("reading for meaning", Some(done));
            for (text, vector) in batch.iter().zip(self.model.embed(batch, true)?) {
                bytes.extend(hash(text));
                bytes.extend(vector.iter().flat_map(|value| value.to_le_bytes()));
            }
            entry.write(&name, &bytes)?;
            self.ctx.budget.note_progress();
        }
        let known = place_of(&bytes);
        let vector = |text: &&str| {
            let values = &bytes[known[&hash(text)]..][HASH_BYTES..width];
            Vec::from_iter(values.as_chunks().0.iter().copied().map(f32::from_le_bytes))
        };
        Ok(texts.iter().map(vector).collect())
    }
}

pub(crate) fn cosine(a: &[f32], b: &[f32]) -> f64 {
    f64::from(a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>())
}

pub(super) fn total<'a>(vectors: impl IntoIterator<Item = &'a Vec<f32>>) -> Vec<f32> {
    let mut total = Vec::new();
    for vector in vectors {
        total.resize(vector.len(), 0.0);
        total
            .iter_mut()
            .zip(vector)
            .for_each(|(sum, value)| *sum += value);
    }
    total
}

fn hash(text: &str) -> Hash {
    let digits = files::sha256(text.as_bytes());
    std::array::from_fn(|at| digits.as_bytes()[at])
}

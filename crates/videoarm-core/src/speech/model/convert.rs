//! Converts a Whisper model from the hub's layout to a ggml file with 8-bit weights.

use std::collections::HashMap;
use std::io::{BufWriter, Write};
use std::path::Path;

use serde::Deserialize;

use super::ggml::Precision::{self, F16, F32, Q8};
use super::ggml::{self, Shape, WHISPER};
use crate::models::weights;
use crate::system::files::{Access, AtomicFile};
use crate::system::{Context, IoContext, Result};

pub(crate) const CONFIG: &str = "config.json";
/// Either one will do.
pub(crate) const VOCABULARIES: [&str; 2] = ["vocab.json", "tokenizer.json"];

const ENGLISH_VOCABULARY: u32 = 51_864;

pub(crate) fn convert(ctx: &Context, folder: &Path, destination: &Path) -> Result<()> {
    let shape = shape(folder)?;
    let tokens = tokens(folder, &shape)?;
    let tensors = weights::tensors(WHISPER, folder)?;
    let plan = plan(&shape);

    let mut file = AtomicFile::create(destination, Access::Usual)?;
    let mut out = BufWriter::new(file.file());
    ggml::write_header(&mut out, &shape, &tokens).cannot("write", destination)?;
    for (done, step) in plan.iter().enumerate() {
        let fraction = done as f64 / plan.len() as f64;
        ctx.progress.update("converting the model", Some(fraction));
        // The token embedding doubles as the output layer, and may be saved under either name.
        let is_embedding = step.from == "decoder.embed_tokens.weight";
        let twin = tensors.get("proj_out.weight").filter(|_| is_embedding);
        let tensor = tensors.get(&step.from).or(twin);
        let tensor =
            tensor.ok_or_else(|| WHISPER.unusable(folder, format!("it lacks {}", step.from)))?;
        let count = step.sizes.iter().map(|&size| size as usize).product();
        let found: usize = tensor.sizes().iter().product();
        if found != count && !(is_embedding && found > count) {
            let cause = format!("{} has the sizes {:?}", step.from, tensor.sizes());
            return Err(WHISPER.unusable(folder, cause));
        }
        ggml::write_tensor_header(&mut out, &step.to, &step.sizes, step.precision)
            .cannot("write", destination)?;
        tensor.read(0..count, |values| {
            ggml::write_values(&mut out, step.precision, values).cannot("write", destination)
        })?;
    }
    out.flush().cannot("write", destination)?;
    drop(out);
    file.commit()
}

/// Reads the sizes from a folder's configuration, and refuses what is not Whisper.
pub(crate) fn shape(folder: &Path) -> Result<Shape> {
    if !folder.join(CONFIG).is_file() {
        return Err(WHISPER.lacks(folder, CONFIG));
    }
    let mut shape: Shape = WHISPER.read_json(&folder.join(CONFIG))?;
    // whisper.cpp finds its special tokens by this count, so a fine-tune's own are left out.
    shape.vocab_size = shape.vocab_size.min(match shape.num_mel_bins {
        128 => 51_866,
        _ => 51_865,
    });
    let cause = format!("its {CONFIG} describes another kind of network");
    match shape.is_whisper() {
        true => Ok(shape),
        false => Err(WHISPER.unusable(folder, cause)),
    }
}

/// The bytes of every text token, in order.
fn tokens(folder: &Path, shape: &Shape) -> Result<Vec<Vec<u8>>> {
    #[derive(Deserialize)]
    struct Tokenizer {
        model: TokenizerModel,
    }
    #[derive(Deserialize)]
    struct TokenizerModel {
        vocab: HashMap<String, usize>,
    }
    let [plain, nested] = VOCABULARIES.map(|name| folder.join(name));
    let spellings = if plain.is_file() {
        WHISPER.read_json(&plain)?
    } else if nested.is_file() {
        WHISPER.read_json::<Tokenizer>(&nested)?.model.vocab
    } else {
        return Err(WHISPER.lacks(folder, &VOCABULARIES.join(" or ")));
    };
    let bytes = byte_of_each_letter();
    let count = match shape.vocab_size {
        ENGLISH_VOCABULARY => 50_256,
        _ => 50_257,
    };
    let mut tokens = vec![None; count];
    for (spelling, id) in spellings {
        if let Some(token) = tokens.get_mut(id) {
            *token = spelling.chars().map(|c| bytes.get(&c).copied()).collect();
        }
    }
    let tokens: Option<_> = tokens.into_iter().collect();
    tokens.ok_or_else(|| WHISPER.unusable(folder, "its vocabulary is not Whisper's"))
}

/// Vocabularies spell visible Latin-1 bytes as themselves, and the others from U+0100 on.
fn byte_of_each_letter() -> HashMap<char, u8> {
    let is_visible = |byte: &u8| matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..=0xff);
    let (visible, others): (Vec<u8>, Vec<u8>) = (0..=255).partition(is_visible);
    let visible = visible.into_iter().map(|byte| (char::from(byte), byte));
    visible.chain(('\u{100}'..).zip(others)).collect()
}

/// One tensor: its name on the hub and in the file, and its form in the file.
struct Step {
    from: String,
    to: String,
    sizes: Vec<u32>,
    precision: Precision,
}

#[derive(Default)]
struct Plan(Vec<Step>);

impl Plan {
    fn add(&mut self, from: &str, to: &str, suffix: &str, sizes: &[u32], precision: Precision) {
        self.0.push(Step {
            from: format!("{from}{suffix}"),
            to: format!("{to}{suffix}"),
            sizes: sizes.to_vec(),
            precision,
        });
    }

    fn norm(&mut self, from: &str, to: &str, width: u32) {
        self.add(from, to, ".weight", &[width], F32);
        self.add(from, to, ".bias", &[width], F32);
    }

    fn linear(&mut self, from: &str, to: &str, outputs: u32, inputs: u32) {
        self.add(from, to, ".weight", &[outputs, inputs], Q8);
        if !to.ends_with("key") {
            self.add(from, to, ".bias", &[outputs], F32);
        }
    }

    fn attention(&mut self, from: &str, to: &str, width: u32) {
        self.norm(&format!("{from}_layer_norm"), &format!("{to}_ln"), width);
        for (short, long) in [("q", "query"), ("k", "key"), ("v", "value"), ("out", "out")] {
            let (from, to) = (format!("{from}.{short}_proj"), format!("{to}.{long}"));
            self.linear(&from, &to, width, width);
        }
    }
}

fn plan(shape: &Shape) -> Vec<Step> {
    let (mut plan, width) = (Plan::default(), shape.d_model);
    let mel_bins = shape.num_mel_bins;
    for (name, inputs) in [("encoder.conv1", mel_bins), ("encoder.conv2", width)] {
        plan.add(name, name, ".weight", &[width, inputs, 3], F16);
        plan.add(name, name, ".bias", &[width, 1], F32);
    }
    let (from, to) = ("decoder.embed_tokens", "decoder.token_embedding");
    plan.add(from, to, ".weight", &[shape.vocab_size, width], Q8);
    plan.norm("encoder.layer_norm", "encoder.ln_post", width);
    plan.norm("decoder.layer_norm", "decoder.ln", width);
    for (side, positions, layers) in [
        ("encoder", shape.max_source_positions, shape.encoder_layers),
        ("decoder", shape.max_target_positions, shape.decoder_layers),
    ] {
        let from = format!("{side}.embed_positions.weight");
        let to = format!("{side}.positional_embedding");
        plan.add(&from, &to, "", &[positions, width], F32);
        for layer in 0..layers {
            let from = |part| format!("{side}.layers.{layer}.{part}");
            let to = |part| format!("{side}.blocks.{layer}.{part}");
            plan.attention(&from("self_attn"), &to("attn"), width);
            if side == "decoder" {
                plan.attention(&from("encoder_attn"), &to("cross_attn"), width);
            }
            plan.norm(&from("final_layer_norm"), &to("mlp_ln"), width);
            plan.linear(&from("fc1"), &to("mlp.0"), 4 * width, width);
            plan.linear(&from("fc2"), &to("mlp.2"), width, 4 * width);
        }
    }
    plan.0
}

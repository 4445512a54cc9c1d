//! Whisper on whisper.cpp, one window of up to 30 seconds at a time.
//!
//! whisper.cpp runs the network. The decoding loop is ours, so that one pass of the encoder
//! gives the language, the chance that nobody speaks, the words and their times.

mod decode;
#[cfg(target_arch = "x86_64")]
mod kernels;

use std::path::Path;

use whisper_rs::{WhisperContext, WhisperContextParameters, WhisperState};

pub use decode::{Draft, Phrase, Settings};
use decode::{Token, Vocabulary};
pub use whisper_rs::WhisperError as Error;

pub const SAMPLE_RATE: usize = 16_000;

/// The GPU backend that is built in, whether or not the machine has a device for it.
pub const GPU_BACKEND: Option<&str> = if cfg!(feature = "cuda") {
    Some("CUDA")
} else if cfg!(feature = "vulkan") {
    Some("Vulkan")
} else if cfg!(any(
    feature = "metal",
    all(target_os = "macos", target_arch = "aarch64")
)) {
    Some("Metal")
} else {
    None
};

/// The fast kernels that this processor gets; `None` where there are only slow ones.
#[inline]
pub fn kernels() -> Option<&'static str> {
    #[cfg(target_arch = "x86_64")]
    return kernels::name();
    // ggml has its own for 8-bit weights, which converted models hold.
    #[cfg(not(target_arch = "x86_64"))]
    cfg!(target_feature = "neon").then_some("NEON")
}

/// Whether there is a device of a kind that whisper.cpp would choose.
fn has_gpu() -> bool {
    let kinds = [
        whisper_rs_sys::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_GPU,
        whisper_rs_sys::ggml_backend_dev_type_GGML_BACKEND_DEVICE_TYPE_IGPU,
    ];
    // SAFETY: this only reads ggml's list of devices, which is made on first use.
    let device = |kind| unsafe { whisper_rs_sys::ggml_backend_dev_by_type(kind) };
    kinds.into_iter().any(|kind| !device(kind).is_null())
}

pub struct Model {
    context: WhisperContext,
    vocabulary: Vocabulary,
    is_on_gpu: bool,
}

impl Model {
    /// whisper.cpp trusts the file: check that it is whole first.
    pub fn load(path: &Path) -> Result<Self, Error> {
        // With no logging feature chosen, this silences whisper.cpp.
        whisper_rs::install_logging_hooks();
        #[cfg(target_arch = "x86_64")]
        kernels::install();
        let is_on_gpu = has_gpu();
        let mut parameters = WhisperContextParameters::default();
        parameters.use_gpu(is_on_gpu);
        // The attention kernel takes this form; ggml's own is slow in it on a processor.
        parameters.flash_attn(is_on_gpu || cfg!(target_arch = "x86_64"));
        let context = WhisperContext::new_with_params(path, parameters)?;
        let vocabulary = Vocabulary::of(&context);
        Ok(Self {
            context,
            vocabulary,
            is_on_gpu,
        })
    }

    /// How many windows are worth hearing at once. Each has its own memory, and they share its speed.
    pub fn listeners(&self, cores: usize) -> usize {
        match self.is_on_gpu {
            true => 1,
            false if self.is_big() => cores.min(2),
            false => cores.min(4),
        }
    }

    pub fn listener(&self) -> Result<Listener<'_>, Error> {
        Ok(Listener {
            model: self,
            state: self.context.create_state()?,
            decoder_threads: 1,
        })
    }

    /// Whether the model can write the language with this code, such as `de`.
    pub fn knows(&self, language: &str) -> bool {
        match self.context.is_multilingual() {
            true => self.language_token(language).is_some(),
            false => language == "en",
        }
    }

    fn is_big(&self) -> bool {
        self.context.model_n_text_state() > 768
    }

    fn language_token(&self, language: &str) -> Option<Token> {
        let token = self.context.token_lang(whisper_rs::get_lang_id(language)?);
        (token < self.context.token_translate()).then_some(token)
    }

    /// The tokens that say what to write.
    fn instructions(&self, settings: &Settings) -> Result<Vec<Token>, Error> {
        let context = &self.context;
        let mut tokens = Vec::new();
        if !settings.prompt.trim().is_empty() {
            let text = format!(" {}", settings.prompt.trim());
            let prompt = context.tokenize(&text, text.len())?;
            let room = (context.n_text_ctx() as usize / 2).saturating_sub(4);
            tokens.push(context.token_prev());
            tokens.extend(&prompt[prompt.len().saturating_sub(room)..]);
        }
        tokens.push(context.token_sot());
        if context.is_multilingual() {
            tokens.extend(self.language_token(settings.language));
            tokens.push(context.token_transcribe());
        }
        Ok(tokens)
    }
}

/// What the model makes of a window before it writes a word.
#[derive(Debug, Clone, Copy)]
pub struct Impression {
    pub no_speech_probability: f32,
    pub language: &'static str,
    /// `None` for a model that knows only English.
    pub language_probability: Option<f32>,
}

/// Holds one window at a time.
pub struct Listener<'a> {
    model: &'a Model,
    state: WhisperState,
    decoder_threads: usize,
}

impl Listener<'_> {
    /// Takes in a window of mono samples, for [`Listener::write`].
    pub fn hear(&mut self, samples: &[f32], threads: usize) -> Result<Impression, Error> {
        // whisper.cpp mirrors the first samples without checking that there are enough.
        let mut samples = samples.to_vec();
        samples.resize(samples.len().max(SAMPLE_RATE), 0.0);
        self.state.pcm_to_mel(&samples, threads)?;
        self.state.encode(0, threads)?;
        // ggml's threads spin between steps. A small model's steps are too short to share, and
        // on a busy machine sharing them is many times slower.
        self.decoder_threads = if self.model.is_big() {
            threads.min(4)
        } else {
            1
        };

        let context = &self.model.context;
        self.state.decode(&[context.token_sot()], 0, 1)?;
        let logits = self.state.get_logits()?;
        let no_speech = logits[context.token_nosp() as usize] - decode::log_sum_exp(logits);
        let (mut language, mut language_probability) = ("en", None);
        if context.is_multilingual() {
            let languages =
                &logits[context.token_lang(0) as usize..context.token_translate() as usize];
            let best = decode::best(languages);
            language = whisper_rs::get_lang_str(best as i32).unwrap_or(language);
            language_probability = Some((languages[best] - decode::log_sum_exp(languages)).exp());
        }
        Ok(Impression {
            no_speech_probability: no_speech.exp(),
            language,
            language_probability,
        })
    }

    /// Writes down the window last heard. It can be done again with other settings.
    pub fn write(&mut self, settings: &Settings) -> Result<Draft, Error> {
        let Self {
            model,
            state,
            decoder_threads,
        } = self;
        let mut instructions = model.instructions(settings)?;
        let first = instructions.pop().unwrap_or_default();
        if !instructions.is_empty() {
            state.decode(&instructions, 0, *decoder_threads)?;
        }
        let mut position = instructions.len();
        let max_tokens = (model.context.n_text_ctx() as usize).saturating_sub(position + 1);
        decode::run(&model.vocabulary, settings, max_tokens, |token, logits| {
            state.decode(&[token.unwrap_or(first)], position, *decoder_threads)?;
            position += 1;
            logits.clear();
            logits.extend_from_slice(state.get_logits()?);
            Ok(())
        })
    }
}

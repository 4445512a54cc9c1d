//! A loaded model: its weights, which any number of sessions share.

use std::path::Path;

use whisper_rs::{WhisperContext, WhisperContextParameters};

use crate::decode::DecodeOptions;
use crate::error::Error;
#[cfg(target_arch = "x86_64")]
use crate::kernels::{hook, instructions::Instructions, workspace::ModelCopies};
use crate::spectrogram::{self, Spectrogram};
use crate::vocabulary::{Token, Vocabulary};
use crate::{gpu, hardware};

/// The width of `small`. A wider model is big: it takes gigabytes, and its steps are long.
const MAX_SMALL_WIDTH: i32 = 768;

/// How the network is run.
#[derive(Debug, Clone, Copy)]
pub struct Tuning<'a> {
    /// Whether a GPU is used if it opens.
    pub may_use_gpu: bool,
    /// For x86-64, a name that [`kernels`](crate::kernels) can give; `None` leaves everything to ggml. The
    /// first model's choice holds for the whole process.
    pub kernels: Option<&'a str>,
    /// Attention as one operation, which is the form that our kernel takes.
    pub flash_attention: bool,
}

impl Default for Tuning<'_> {
    fn default() -> Self {
        let kernels = hardware::kernels().filter(|_| cfg!(target_arch = "x86_64"));
        Self {
            may_use_gpu: true,
            kernels,
            // ggml's own attention is slow in this form on a processor.
            flash_attention: kernels.is_some(),
        }
    }
}

/// A Whisper model in memory.
pub struct Model {
    pub(crate) context: WhisperContext,
    pub(crate) vocabulary: Vocabulary,
    /// `None` leaves the spectrogram to whisper.cpp.
    pub(crate) spectrogram: Option<Spectrogram>,
    #[cfg(target_arch = "x86_64")]
    pub(crate) copies: std::sync::Arc<ModelCopies>,
    is_on_gpu: bool,
}

impl Model {
    /// Loads a ggml file. whisper.cpp trusts it: check that it is whole first, and that there are
    /// no [`missing_instructions`](crate::missing_instructions).
    pub fn load(path: &Path, tuning: Tuning) -> Result<Self, Error> {
        // With no logging feature chosen, this silences whisper.cpp.
        whisper_rs::install_logging_hooks();
        #[cfg(target_arch = "x86_64")]
        {
            let find = |name: &str| {
                let found = Instructions::available().find(|set| set.name() == name);
                found.ok_or_else(|| Error::NoSuchKernels(name.to_owned()))
            };
            hook::install(tuning.kernels.map(find).transpose()?);
        }
        let is_on_gpu = tuning.may_use_gpu && gpu::try_gpu(path.metadata()?.len()).is_ok();
        let mut parameters = WhisperContextParameters::default();
        parameters.use_gpu(is_on_gpu);
        parameters.flash_attn(is_on_gpu || tuning.flash_attention);
        let context = WhisperContext::new_with_params(path, parameters)?;
        let has_usual_bands = context.model_n_mels() as usize == spectrogram::BANDS;
        let spectrogram = has_usual_bands.then(|| Spectrogram::of_model(path));
        let vocabulary = Vocabulary::of(&context);
        Ok(Self {
            spectrogram: spectrogram.transpose()?,
            #[cfg(target_arch = "x86_64")]
            copies: ModelCopies::new(vocabulary.non_speech_tokens.clone()).into(),
            vocabulary,
            context,
            is_on_gpu,
        })
    }

    /// How many sessions are worth running at once. They compete for memory and its bandwidth.
    pub fn parallel_sessions(&self, cores: usize) -> usize {
        match self.is_on_gpu {
            true => 1,
            false if self.is_big() => cores.min(2),
            false => cores.min(4),
        }
    }

    /// Whether the model can transcribe the language with this code, such as `de`.
    pub fn knows(&self, language: &str) -> bool {
        match self.context.is_multilingual() {
            true => self.language_token(language).is_some(),
            false => language == "en",
        }
    }

    /// Whether it is wider than `small`, so that a window takes many seconds.
    pub fn is_big(&self) -> bool {
        self.context.model_n_text_state() > MAX_SMALL_WIDTH
    }

    /// Whether it is large-v3 or made from that, as turbo is: only those have more bands.
    pub(crate) fn is_v3(&self) -> bool {
        self.context.model_n_mels() as usize > spectrogram::BANDS
    }

    fn language_token(&self, language: &str) -> Option<Token> {
        let token = self.context.token_lang(whisper_rs::get_lang_id(language)?);
        (token < self.context.token_translate()).then_some(token)
    }

    /// The tokens that decoding starts from: the prompt, the start token, the language and the
    /// task.
    pub(crate) fn prefix(&self, options: &DecodeOptions) -> Result<Vec<Token>, Error> {
        let context = &self.context;
        let mut tokens = Vec::new();
        if !options.prompt.trim().is_empty() {
            let text = format!(" {}", options.prompt.trim());
            let prompt = context.tokenize(&text, text.len())?;
            let room = (context.n_text_ctx() as usize / 2).saturating_sub(4);
            tokens.push(context.token_prev());
            tokens.extend(&prompt[prompt.len().saturating_sub(room)..]);
        }
        tokens.push(context.token_sot());
        if context.is_multilingual() {
            tokens.extend(self.language_token(options.language));
            tokens.push(context.token_transcribe());
        }
        tokens.extend((!self.vocabulary.is_timed).then(|| context.token_not()));
        Ok(tokens)
    }
}

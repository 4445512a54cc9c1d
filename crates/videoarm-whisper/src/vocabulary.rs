//! What the model's tokens stand for: first texts, then special tokens, then timestamps.

use whisper_rs::WhisperContext;

pub(crate) type Token = i32;

const SECONDS_PER_TIME_TOKEN: f64 = 0.02;

pub(crate) struct Vocabulary {
    /// The bytes of each text token. The next token after them ends the window.
    pub(crate) texts: Vec<Vec<u8>>,
    pub(crate) first_time: usize,
    /// False for a model that was trained without timestamps, and writes nonsense with them.
    pub(crate) is_timed: bool,
    /// The tokens that begin a remark on a sound, such as `[Music]`.
    pub(crate) non_speech_tokens: Vec<usize>,
}

impl Vocabulary {
    pub(crate) fn of(context: &WhisperContext) -> Self {
        let text = |token| context.token_to_bytes(token).unwrap_or_default().to_vec();
        let texts = (0..context.token_eot()).map(text).collect();
        // The first distilled models have two decoder layers and the 80 bands of large-v2.
        let is_early_distilled = context.model_n_text_layer() == 2 && context.model_n_mels() == 80;
        Self {
            is_timed: !is_early_distilled,
            ..Self::new(texts, context.token_beg() as usize)
        }
    }

    pub(crate) fn new(texts: Vec<Vec<u8>>, first_time: usize) -> Self {
        let opens_remark = |&token: &usize| match texts[token].trim_ascii_start() {
            // The second pattern starts the musical notes.
            [b'(' | b'[' | b'*', ..] | [0xe2, 0x99, ..] => true,
            _ => false,
        };
        Self {
            non_speech_tokens: (0..texts.len()).filter(opens_remark).collect(),
            texts,
            first_time,
            is_timed: true,
        }
    }

    /// The end-of-text token.
    pub(crate) fn end_of_text(&self) -> usize {
        self.texts.len()
    }

    pub(crate) fn is_time(&self, token: usize) -> bool {
        token >= self.first_time
    }

    pub(crate) fn time_token(&self, seconds: f64) -> usize {
        self.first_time + (seconds / SECONDS_PER_TIME_TOKEN).ceil() as usize
    }

    pub(crate) fn seconds(&self, token: usize) -> f64 {
        (token - self.first_time) as f64 * SECONDS_PER_TIME_TOKEN
    }
}

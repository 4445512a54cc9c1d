//! The body of a request: a form with a WAV file in it.

use crate::speech::sound::pcm;
use crate::system::files;

/// A multipart body and its content type. Empty fields are left out.
pub fn form(wav: &[u8], fields: &[(&str, &str)]) -> (String, Vec<u8>) {
    // No field can hold its own hash.
    let boundary = format!("videoarm-{}", files::short_hash(&format!("{fields:?}")));
    let head =
        |name: &str| format!("--{boundary}\r\nContent-Disposition: form-data; name=\"{name}\"");
    let mut text = String::new();
    for (name, value) in fields.iter().filter(|(_, value)| !value.is_empty()) {
        text += &format!("{}\r\n\r\n{value}\r\n", head(name));
    }
    text += &format!(
        "{}; filename=\"audio.wav\"\r\nContent-Type: audio/wav\r\n\r\n",
        head("file")
    );
    let body = [
        text.as_bytes(),
        wav,
        format!("\r\n--{boundary}--\r\n").as_bytes(),
    ]
    .concat();
    (format!("multipart/form-data; boundary={boundary}"), body)
}

/// 16-bit mono.
pub fn wav(samples: &[f32]) -> Vec<u8> {
    let (bytes, rate) = (2 * samples.len() as u32, pcm::RATE as u32);
    let pair = |low: u32, high: u32| (low | high << 16).to_le_bytes();
    let header = [
        *b"RIFF",
        (36 + bytes).to_le_bytes(),
        *b"WAVE",
        *b"fmt ",
        16_u32.to_le_bytes(),
        pair(1, 1), // Integer samples, one channel.
        rate.to_le_bytes(),
        (2 * rate).to_le_bytes(),
        pair(2, 16), // Bytes and bits in a sample.
        *b"data",
        bytes.to_le_bytes(),
    ];
    let data = samples
        .iter()
        .flat_map(|sample| ((sample * 32_767.0) as i16).to_le_bytes());
    header.into_iter().flatten().chain(data).collect()
}

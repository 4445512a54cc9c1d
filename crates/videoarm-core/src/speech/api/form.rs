//! The body of a request: a form with a WAV file in it.

use ureq::unversioned::multipart::{Form, Part};

use crate::speech::sound::pcm;

/// Empty fields are left out.
pub(crate) fn form<'a>(
    wav: &'a [u8],
    fields: &[(&'a str, &'a str)],
) -> Result<Form<'a>, ureq::Error> {
    let given = fields.iter().filter(|(_, value)| !value.is_empty());
    let form = given.fold(Form::new(), |form, (name, value)| form.text(name, value));
    let file = Part::bytes(wav).file_name("audio.wav");
    Ok(form.part("file", file.mime_str("audio/wav")?))
}

/// The samples as a 16-bit mono WAV file.
pub(crate) fn wav(samples: &[f32]) -> Vec<u8> {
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
    let encode = |sample: &f32| ((sample * 32_767.0) as i16).to_le_bytes();
    let data = samples.iter().flat_map(encode);
    header.into_iter().flatten().chain(data).collect()
}

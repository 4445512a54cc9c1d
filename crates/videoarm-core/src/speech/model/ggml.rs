//! whisper.cpp's file format: a header, mel filters, the vocabulary, then tensors to the end.
//!
//! whisper.cpp takes a cut-off file for a whole one and aborts on a strange header, so a file is
//! walked here before it is loaded.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek, Write};
use std::path::Path;

use half::f16;
use serde::Deserialize;

use super::mel;
use crate::models::family::Family;
use crate::system::{IoContext, Result};

/// How errors name Whisper's models, whichever reader finds one unusable.
pub(crate) const WHISPER: Family = Family {
    name: "Whisper",
    advice: "Give a whole whisper.cpp (ggml) file, or a Whisper repository or folder with \
             config.json, its vocabulary and model.safetensors.",
};

const MAGIC: u32 = 0x6767_6d6c;
/// q8_0, plus 1000 times the version of the quantisation.
const Q8_FILE_TYPE: u32 = 2007;
pub(crate) const Q8_BLOCK: usize = 32;

/// The sizes of a model, as the file's header and the hub's `config.json` state them.
#[derive(Debug, Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(crate) struct Shape {
    pub(crate) vocab_size: u32,
    pub(crate) max_source_positions: u32,
    pub(crate) d_model: u32,
    pub(crate) encoder_attention_heads: u32,
    pub(crate) encoder_layers: u32,
    pub(crate) max_target_positions: u32,
    pub(crate) decoder_attention_heads: u32,
    pub(crate) decoder_layers: u32,
    pub(crate) num_mel_bins: u32,
}

impl Shape {
    /// Whether whisper.cpp can run it.
    pub(crate) fn is_whisper(&self) -> bool {
        let has_usual_heads = |heads: u32| (1..=64).contains(&heads) && heads * 64 == self.d_model;
        (51_864..=51_866).contains(&self.vocab_size)
            && (self.max_source_positions, self.max_target_positions) == (1500, 448)
            && has_usual_heads(self.encoder_attention_heads)
            && has_usual_heads(self.decoder_attention_heads)
            && (1..=32).contains(&self.encoder_layers)
            && (1..=32).contains(&self.decoder_layers)
            && [80, 128].contains(&self.num_mel_bins)
    }

    fn tensors(&self) -> u32 {
        11 + 15 * self.encoder_layers + 24 * self.decoder_layers
    }

    /// The numbers that follow the file's magic number, up to its mel filters.
    fn header(&self, file_type: u32) -> [u32; 13] {
        [
            self.vocab_size,
            self.max_source_positions,
            self.d_model,
            self.encoder_attention_heads,
            self.encoder_layers,
            self.max_target_positions,
            self.d_model,
            self.decoder_attention_heads,
            self.decoder_layers,
            self.num_mel_bins,
            file_type,
            self.num_mel_bins,
            mel::FREQUENCY_BINS as u32,
        ]
    }

    /// The inverse of [`Self::header`], which ignores the numbers that a header repeats.
    fn of_header(numbers: [u32; 13]) -> Self {
        Self {
            vocab_size: numbers[0],
            max_source_positions: numbers[1],
            d_model: numbers[2],
            encoder_attention_heads: numbers[3],
            encoder_layers: numbers[4],
            max_target_positions: numbers[5],
            decoder_attention_heads: numbers[7],
            decoder_layers: numbers[8],
            num_mel_bins: numbers[9],
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    F32 = 0,
    F16 = 1,
    /// Bytes, with a scale for each `Q8_BLOCK` of them.
    Q8 = 8,
}

pub(crate) fn write_header(
    out: &mut impl Write,
    shape: &Shape,
    tokens: &[Vec<u8>],
) -> io::Result<()> {
    write_numbers(out, &[MAGIC])?;
    write_numbers(out, &shape.header(Q8_FILE_TYPE))?;
    let filters = mel::filters(shape.num_mel_bins as usize);
    write_values(out, Precision::F32, &filters)?;
    write_numbers(out, &[tokens.len() as u32])?;
    tokens.iter().try_for_each(|token| {
        write_numbers(out, &[token.len() as u32])?;
        out.write_all(token)
    })
}

/// `sizes` go from the outermost to the innermost; the values follow by [`write_values`].
pub(crate) fn write_tensor_header(
    out: &mut impl Write,
    name: &str,
    sizes: &[u32],
    precision: Precision,
) -> io::Result<()> {
    let mut numbers = vec![sizes.len() as u32, name.len() as u32, precision as u32];
    numbers.extend(sizes.iter().rev());
    write_numbers(out, &numbers)?;
    out.write_all(name.as_bytes())
}

pub(crate) fn write_values(
    out: &mut impl Write,
    precision: Precision,
    values: &[f32],
) -> io::Result<()> {
    let mut bytes = Vec::with_capacity(4 * values.len());
    match precision {
        Precision::F32 => bytes.extend(values.iter().flat_map(|value| value.to_le_bytes())),
        Precision::F16 => bytes.extend(values.iter().flat_map(|&x| f16::from_f32(x).to_le_bytes())),
        Precision::Q8 => {
            for block in values.chunks(Q8_BLOCK) {
                let scale = block.iter().fold(0.0, |peak, value| value.abs().max(peak)) / 127.0;
                let factor = if scale > 0.0 { scale.recip() } else { 0.0 };
                let round = |value: &f32| (value * factor + 0.5_f32.copysign(*value)) as i8;
                bytes.extend(f16::from_f32(scale).to_le_bytes());
                bytes.extend(block.iter().map(|value| round(value).cast_unsigned()));
            }
        }
    }
    out.write_all(&bytes)
}

fn write_numbers(out: &mut impl Write, numbers: &[u32]) -> io::Result<()> {
    let write = |number: &u32| out.write_all(&number.to_le_bytes());
    numbers.iter().try_for_each(write)
}

pub(crate) fn has_magic(path: &Path) -> bool {
    let first = File::open(path).and_then(|mut file| read_numbers(&mut file));
    first.is_ok_and(|first| first == [MAGIC])
}

pub(crate) fn check(path: &Path) -> Result<()> {
    let file = File::open(path).cannot("read", path)?;
    let length = file.metadata().cannot("read", path)?.len();
    walk(&mut BufReader::new(file), length).map_err(|error| match error.kind() {
        io::ErrorKind::UnexpectedEof => WHISPER.unusable(path, "it is cut off"),
        _ => WHISPER.unusable(path, error),
    })
}

fn walk(file: &mut BufReader<impl Read + Seek>, length: u64) -> io::Result<()> {
    let require = |holds: bool, cause: &str| match holds {
        true => Ok(()),
        false => Err(io::Error::other(cause)),
    };
    let [magic] = read_numbers(file)?;
    require(magic == MAGIC, "it is not in the ggml format")?;
    let header @ [.., file_type, filter_rows, filter_columns] = read_numbers::<13>(file)?;
    let shape = Shape::of_header(header);
    let has_known_type = matches!(file_type % 1000, 0..=3 | 7..=14);
    let is_known = shape.is_whisper() && shape.header(file_type) == header && has_known_type;
    require(is_known, "its header is not that of a Whisper model")?;
    file.seek_relative(4 * i64::from(filter_rows * filter_columns))?;

    let [tokens] = read_numbers(file)?;
    require(tokens <= shape.vocab_size, "its vocabulary is damaged")?;
    for _ in 0..tokens {
        let [bytes] = read_numbers(file)?;
        require(bytes <= 1024, "its vocabulary is damaged")?;
        file.seek_relative(bytes.into())?;
    }
    for _ in 0..shape.tensors() {
        let [rank, name_bytes, kind] = read_numbers(file)?;
        let is_sane = (1..=3).contains(&rank) && (1..=256).contains(&name_bytes);
        let block = block_of(kind).filter(|_| is_sane);
        let (block_values, block_bytes) = block.ok_or(io::Error::other("a tensor is damaged"))?;
        let mut values = 1_i64;
        for _ in 0..rank {
            let [size] = read_numbers(file)?;
            require(size < 1 << 16, "a tensor is damaged")?;
            values *= i64::from(size);
        }
        file.seek_relative(i64::from(name_bytes) + values / block_values * block_bytes)?;
    }
    let end = file.stream_position()?;
    require(end <= length, "it is cut off")?;
    require(end == length, "it goes on after its last tensor")
}

/// Values and bytes in one block of each of ggml's tensor types.
fn block_of(kind: u32) -> Option<(i64, i64)> {
    Some(match kind {
        0 => (1, 4),
        1 => (1, 2),
        2 => (32, 18),
        3 => (32, 20),
        6 => (32, 22),
        7 => (32, 24),
        8 => (32, 34),
        10 => (256, 84),
        11 => (256, 110),
        12 => (256, 144),
        13 => (256, 176),
        14 => (256, 210),
        _ => return None,
    })
}

fn read_numbers<const N: usize>(file: &mut impl Read) -> io::Result<[u32; N]> {
    let mut numbers = [[0; 4]; N];
    file.read_exact(numbers.as_flattened_mut())?;
    Ok(numbers.map(u32::from_le_bytes))
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use std::sync::LazyLock;

    static FILE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let shape = Shape::of_header([51_865, 1500, 64, 1, 1, 448, 64, 1, 1, 80, 0, 80, 201]);
        let mut bytes = Vec::new();
        write_header(&mut bytes, &shape, &[b"a".into(), b"".into()]).unwrap();
        let precisions = [Precision::F32, Precision::F16, Precision::Q8];
        for &precision in precisions.iter().cycle().take(shape.tensors() as usize) {
            write_tensor_header(&mut bytes, "t", &[2, 32], precision).unwrap();
            write_values(&mut bytes, precision, &[0.5; 64]).unwrap();
        }
        bytes
    });

    fn is_whole(bytes: &[u8]) -> bool {
        let mut file = BufReader::new(io::Cursor::new(bytes));
        walk(&mut file, bytes.len() as u64).is_ok()
    }

    #[test]
    fn bytes_keep_a_block_to_within_half_a_step() {
        let mut values = [0.0; Q8_BLOCK];
        values[..3].copy_from_slice(&[-127.0, 0.6, -63.4]);
        let mut bytes = Vec::new();
        write_values(&mut bytes, Precision::Q8, &values).unwrap();
        assert_eq!(bytes[..2], f16::ONE.to_le_bytes());
        assert_eq!(bytes[2..6], [-127_i8, 1, -63, 0].map(i8::cast_unsigned));
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn only_the_whole_file_passes(missing in 1..8000_usize) {
            prop_assert!(is_whole(&FILE));
            prop_assert!(!is_whole(&FILE[..FILE.len() - missing]));
        }

        #[test]
        fn a_wild_number_in_the_header_is_refused(field in 0..14_usize, wild in 100_000..u32::MAX) {
            // Only the file type's last three digits matter.
            prop_assume!(field != 11);
            let mut bytes = FILE.clone();
            bytes[4 * field..][..4].copy_from_slice(&wild.to_le_bytes());
            prop_assert!(!is_whole(&bytes));
        }
    }
}

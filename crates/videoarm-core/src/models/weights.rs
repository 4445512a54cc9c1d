//! Reads tensors from safetensors files a piece at a time, so that a large model needs little memory.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::File;
use std::io::{ErrorKind, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};

use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::{Metadata, TensorInfo};
use serde::Deserialize;

use super::family::Family;
use super::hub::MAX_JSON_BYTES;
use crate::system::{Error, IoContext, Result};

pub const WHOLE: &str = "model.safetensors";
pub const INDEX: &str = "model.safetensors.index.json";
/// A multiple of every block size.
const PIECE_VALUES: usize = 1 << 16;

/// The names of the files that hold a folder's weights.
pub fn shards(family: Family, folder: &Path) -> Result<BTreeSet<String>> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: BTreeMap<String, String>,
    }
    if folder.join(WHOLE).is_file() {
        return Ok([WHOLE.to_owned()].into());
    }
    if !folder.join(INDEX).is_file() {
        return Err(family.unusable(folder, format!("it has no {WHOLE}")));
    }
    let index: Index = family.read_json(&folder.join(INDEX))?;
    let names: BTreeSet<_> = index.weight_map.into_values().collect();
    // These names become paths and URLs.
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    match names
        .iter()
        .all(|name| name.ends_with(".safetensors") && name.chars().all(is_plain))
    {
        true => Ok(names),
        false => Err(family.unusable(folder, "its index names a file that is no shard")),
    }
}

pub struct Tensor {
    family: Family,
    path: PathBuf,
    start: u64,
    info: TensorInfo,
}

/// Every tensor of a folder, by its name without the leading `model.`.
pub fn tensors(family: Family, folder: &Path) -> Result<HashMap<String, Tensor>> {
    let mut tensors = HashMap::new();
    for shard in shards(family, folder)? {
        let path = folder.join(shard);
        let mut file = File::open(&path).cannot("read", &path)?;
        let length = file.metadata().cannot("read", &path)?.len();
        let mut header_bytes = [0; 8];
        file.read_exact(&mut header_bytes)
            .map_err(|error| match error.kind() {
                ErrorKind::UnexpectedEof => family.unusable(&path, "it is cut off"),
                _ => Error::io("read", &path, &error),
            })?;
        let header_bytes = u64::from_le_bytes(header_bytes);
        if header_bytes > MAX_JSON_BYTES {
            return Err(family.unusable(&path, "it is not in the safetensors format"));
        }
        let mut header = Vec::new();
        file.take(header_bytes)
            .read_to_end(&mut header)
            .cannot("read", &path)?;
        let header: Metadata =
            serde_json::from_slice(&header).map_err(|error| family.unusable(&path, error))?;
        if length.saturating_sub(8 + header_bytes) < header.data_len() as u64 {
            return Err(family.unusable(&path, "it is cut off"));
        }
        for (name, info) in header.tensors() {
            let tensor = Tensor {
                family,
                path: path.clone(),
                start: 8 + header_bytes + info.data_offsets.0 as u64,
                info: info.clone(),
            };
            tensors.insert(name.trim_start_matches("model.").to_owned(), tensor);
        }
    }
    Ok(tensors)
}

impl Tensor {
    pub fn sizes(&self) -> &[usize] {
        &self.info.shape
    }

    /// Hands the values at `places`, which it must have, to `take`, in pieces.
    pub fn read(
        &self,
        places: Range<usize>,
        mut take: impl FnMut(&[f32]) -> Result<()>,
    ) -> Result<()> {
        let (family, path, count) = (self.family, &self.path, places.len());
        let skipped = places.start * self.info.dtype.bitsize() / 8;
        let mut file = File::open(path).cannot("read", path)?;
        file.seek(SeekFrom::Start(self.start + skipped as u64))
            .cannot("read", path)?;
        for first in (0..count).step_by(PIECE_VALUES) {
            let mut bytes =
                vec![0; PIECE_VALUES.min(count - first) * self.info.dtype.bitsize() / 8];
            file.read_exact(&mut bytes).cannot("read", path)?;
            let (pairs, quads) = (bytes.as_chunks().0.iter(), bytes.as_chunks().0.iter());
            let values: Vec<f32> = match self.info.dtype {
                Dtype::F32 => quads.map(|&value| f32::from_le_bytes(value)).collect(),
                Dtype::F16 => pairs
                    .map(|&value| f16::from_le_bytes(value).into())
                    .collect(),
                Dtype::BF16 => pairs
                    .map(|&value| bf16::from_le_bytes(value).into())
                    .collect(),
                other => return Err(family.unusable(path, format!("it holds {other:?} weights"))),
            };
            // Without an early exit, the loop is vectorised.
            if values
                .iter()
                .fold(false, |is_bad, value| is_bad | !value.is_finite())
            {
                return Err(family.unusable(path, "some of its weights are not numbers"));
            }
            take(&values)?;
        }
        Ok(())
    }
}

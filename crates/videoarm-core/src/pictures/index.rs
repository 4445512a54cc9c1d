//! What is known of one video's frames under one model, and its file in the cache.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::thumbnail::{THUMBNAIL_BYTES, Thumbnail};

/// What was done with a decoded frame. A number is an index into the embedded frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    Embedded(usize),
    /// It looks like that one, and shares its vector.
    Alike(usize),
    /// It is too near to an embedded frame to be worth a run of the model.
    Skipped,
}

impl Decision {
    /// The embedded frame that stands for it.
    pub(crate) fn place(self) -> Option<usize> {
        match self {
            Self::Embedded(place) | Self::Alike(place) => Some(place),
            Self::Skipped => None,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct PictureIndex {
    pub(crate) decisions: BTreeMap<u64, Decision>,
    /// One for each embedded frame.
    pub(crate) thumbnails: Vec<Thumbnail>,
    /// One for each embedded frame, except the last few while they wait for the model.
    pub(crate) vectors: Vec<Vec<f32>>,
    /// Frames were added since a search last refined its best moments.
    pub(crate) needs_refining: bool,
}

impl PictureIndex {
    /// Rounds it to half precision as the file does, so that a first search and a later one agree.
    pub(crate) fn push_vector(&mut self, vector: &[f32]) {
        let rounded = vector.iter().map(|&value| f16::from_f32(value).to_f32());
        self.vectors.push(rounded.collect());
    }

    /// Every embedded frame must have its vector.
    pub(crate) fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        let mut numbers = vec![
            self.needs_refining.into(),
            self.vectors.len() as u64,
            self.decisions.len() as u64,
        ];
        for (&frame, decision) in &self.decisions {
            let code = match *decision {
                Decision::Skipped => 0,
                Decision::Embedded(place) => 2 * place + 1,
                Decision::Alike(place) => 2 * place + 2,
            };
            numbers.extend([frame, code as u64]);
        }
        let header = Vec::from_iter(numbers.into_iter().flat_map(u64::to_le_bytes));
        to.write_all(&header)?;
        for (thumbnail, vector) in self.thumbnails.iter().zip(&self.vectors) {
            let mut halves = vec![f16::ZERO; vector.len()];
            halves.convert_from_f32_slice(vector);
            to.write_all(&thumbnail.0)?;
            let bytes = Vec::from_iter(halves.into_iter().flat_map(f16::to_le_bytes));
            to.write_all(&bytes)?;
        }
        Ok(())
    }

    /// `None` for a damaged file.
    pub(crate) fn read(from: &mut dyn BufRead, dimensions: usize) -> Option<Self> {
        let mut number = || {
            let mut bytes = [0; 8];
            from.read_exact(&mut bytes).ok()?;
            Some(u64::from_le_bytes(bytes))
        };
        let mut index = Self {
            needs_refining: number()? != 0,
            ..Self::default()
        };
        let embedded = usize::try_from(number()?).ok()?;
        for _ in 0..number()? {
            let (frame, code) = (number()?, usize::try_from(number()?).ok()?);
            let decision = match code {
                0 => Decision::Skipped,
                _ if (code - 1) / 2 >= embedded => return None,
                _ if code % 2 == 1 => Decision::Embedded(code / 2),
                _ => Decision::Alike(code / 2 - 1),
            };
            index.decisions.insert(frame, decision);
        }
        let (mut thumbnail, mut bytes) = ([0; THUMBNAIL_BYTES], vec![0; 2 * dimensions]);
        for _ in 0..embedded {
            from.read_exact(&mut thumbnail).ok()?;
            from.read_exact(&mut bytes).ok()?;
            let halves = Vec::from_iter(bytes.as_chunks().0.iter().map(|&b| f16::from_le_bytes(b)));
            index.thumbnails.push(Thumbnail(thumbnail));
            index.vectors.push(halves.to_f32_vec());
        }
        Some(index)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(128))]

        #[test]
        fn a_file_reads_back_and_a_damaged_one_names_no_missing_vector(
            vectors in prop::collection::vec(prop::array::uniform4(-1.0..1.0_f32), 1..5),
            decisions in prop::collection::btree_map(any::<u64>(), (0..3, 0..5_usize), 0..20),
            damage in any::<(prop::sample::Index, u8)>(),
        ) {
            let mut index = PictureIndex::default();
            for (level, vector) in vectors.iter().enumerate() {
                index.thumbnails.push(Thumbnail([level as u8; THUMBNAIL_BYTES]));
                index.push_vector(vector);
            }
            for (frame, (kind, place)) in decisions {
                let place = place % vectors.len();
                let kinds = [Decision::Skipped, Decision::Embedded(place), Decision::Alike(place)];
                index.decisions.insert(frame, kinds[kind as usize]);
            }
            let mut file = Vec::new();
            index.write(&mut file).unwrap();
            prop_assert_eq!(PictureIndex::read(&mut &file[..], 4), Some(index));

            let at = damage.0.index(file.len().min(400));
            file[at] = damage.1;
            if let Some(read) = PictureIndex::read(&mut &file[..], 4) {
                let mut places = read.decisions.values().filter_map(|decision| decision.place());
                prop_assert!(places.all(|place| place < read.vectors.len()));
            }
        }
    }
}

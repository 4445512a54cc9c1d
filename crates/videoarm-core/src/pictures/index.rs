//! What is known of one video's frames under one model, and its file in the cache.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Write};

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::thumbnail::{THUMBNAIL_BYTES, Thumbnail};

/// What became of a frame that was decoded. A number is a place among the embedded frames.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Fate {
    Embedded(usize),
    /// It looks like that one, and shares its vector.
    Alike(usize),
    /// It is too near to an embedded frame to be worth a run of the model.
    Passed,
}

impl Fate {
    /// The embedded frame that stands for it.
    pub fn place(self) -> Option<usize> {
        match self {
            Self::Embedded(place) | Self::Alike(place) => Some(place),
            Self::Passed => None,
        }
    }
}

#[derive(Debug, Default, PartialEq)]
pub(super) struct PictureIndex {
    pub fates: BTreeMap<u64, Fate>,
    /// One for each embedded frame.
    pub thumbnails: Vec<Thumbnail>,
    /// One for each embedded frame, except the last few while they wait for the model.
    pub vectors: Vec<Vec<f32>>,
    /// Frames were added since a search last looked closer around its hits.
    pub owes_closer_look: bool,
}

impl PictureIndex {
    /// Rounded as the file will, so that a first search and a later one agree.
    pub fn push_vector(&mut self, vector: &[f32]) {
        let rounded = vector.iter().map(|&value| f16::from_f32(value).to_f32());
        self.vectors.push(rounded.collect());
    }

    /// Every embedded frame must have its vector.
    pub fn write(&self, to: &mut dyn Write) -> io::Result<()> {
        let mut numbers = vec![
            self.owes_closer_look.into(),
            self.vectors.len() as u64,
            self.fates.len() as u64,
        ];
        for (&frame, fate) in &self.fates {
            let code = match *fate {
                Fate::Passed => 0,
                Fate::Embedded(place) => 2 * place + 1,
                Fate::Alike(place) => 2 * place + 2,
            };
            numbers.extend([frame, code as u64]);
        }
        to.write_all(&Vec::from_iter(
            numbers.into_iter().flat_map(u64::to_le_bytes),
        ))?;
        for (thumbnail, vector) in self.thumbnails.iter().zip(&self.vectors) {
            let mut halves = vec![f16::ZERO; vector.len()];
            halves.convert_from_f32_slice(vector);
            to.write_all(&thumbnail.0)?;
            to.write_all(&Vec::from_iter(
                halves.into_iter().flat_map(f16::to_le_bytes),
            ))?;
        }
        Ok(())
    }

    /// `None` for a damaged file.
    pub fn read(from: &mut dyn BufRead, dimensions: usize) -> Option<Self> {
        let mut number = || {
            let mut bytes = [0; 8];
            from.read_exact(&mut bytes).ok()?;
            Some(u64::from_le_bytes(bytes))
        };
        let mut index = Self {
            owes_closer_look: number()? != 0,
            ..Self::default()
        };
        let embedded = usize::try_from(number()?).ok()?;
        for _ in 0..number()? {
            let (frame, code) = (number()?, usize::try_from(number()?).ok()?);
            let fate = match code {
                0 => Fate::Passed,
                _ if (code - 1) / 2 >= embedded => return None,
                _ if code % 2 == 1 => Fate::Embedded(code / 2),
                _ => Fate::Alike(code / 2 - 1),
            };
            index.fates.insert(frame, fate);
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
            fates in prop::collection::btree_map(any::<u64>(), (0..3, 0..5_usize), 0..20),
            damage in any::<(prop::sample::Index, u8)>(),
        ) {
            let mut index = PictureIndex::default();
            for (level, vector) in vectors.iter().enumerate() {
                index.thumbnails.push(Thumbnail([level as u8; THUMBNAIL_BYTES]));
                index.push_vector(vector);
            }
            for (frame, (kind, place)) in fates {
                let place = place % vectors.len();
                let kinds = [Fate::Passed, Fate::Embedded(place), Fate::Alike(place)];
                index.fates.insert(frame, kinds[kind as usize]);
            }
            let mut file = Vec::new();
            index.write(&mut file).unwrap();
            prop_assert_eq!(PictureIndex::read(&mut &file[..], 4), Some(index));

            let at = damage.0.index(file.len().min(400));
            file[at] = damage.1;
            if let Some(read) = PictureIndex::read(&mut &file[..], 4) {
                let mut places = read.fates.values().filter_map(|fate| fate.place());
                prop_assert!(places.all(|place| place < read.vectors.len()));
            }
        }
    }
}

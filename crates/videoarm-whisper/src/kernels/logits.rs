//! The decoder's last product, which scores every token and is over half of its weights.
//!
//! Only the likeliest few scores matter. So a 4-bit copy of the weights, half the size, scores
//! every token roughly, and those near the best are scored again from the real weights. The rest
//! keep an error of about a tenth of the scores' spread, which changes no choice and next to
//! nothing in a sum of probabilities. It would fail for a model whose rough scores are off by
//! [`MARGIN`], which is ten times what Whisper's are.
//!
//! The decoder may then suppress some tokens, such as the `[` of `[Music]`. The best is therefore
//! taken among the others, so that its choice rests on exact scores with or without them.

use super::lanes::{Lanes, MAX_LANES, prefetch_ahead};
use super::one_row::Input;
use super::pairs;
use super::q8::Block;
use super::rows::{Aligned, ReadRow, Rows};
use crate::scores::peak;

/// The tokens from here on, which give languages, times and the end, are always scored exactly.
pub(crate) const FIRST_SPECIAL_TOKEN: usize = 50_256;
/// A row's length must be a multiple of this, which fills the widest vector.
pub(crate) const DEPTH_STEP: usize = WEIGHTS_PER_INT * MAX_LANES;
/// A token whose rough score is this near the best one's is scored exactly.
const MARGIN: f32 = 7.0;
const WEIGHTS_PER_INT: usize = 8;
const TOP_LEVEL: f32 = 15.0;

/// The text tokens' weights, each as one of 16 levels from the least of its row to the greatest.
pub(crate) struct CoarseVocabulary {
    /// A vector holds four vectors of pairs, each in another four bits of every 16.
    levels: Aligned<i32>,
    /// For each token, the weight at level 0, and the step from one level to the next.
    ranges: Vec<(f32, f32)>,
}

impl CoarseVocabulary {
    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    pub(crate) unsafe fn new<V: Lanes>(weights: ReadRow, depth: usize, tokens: usize) -> Self {
        assert!(depth.is_multiple_of(DEPTH_STEP));
        let mut levels = Aligned::zeros(tokens * depth / WEIGHTS_PER_INT);
        let (mut ranges, mut row) = (Vec::with_capacity(tokens), Aligned::zeros(depth));
        for (token, levels) in levels.chunks_mut(depth / WEIGHTS_PER_INT).enumerate() {
            weights(token, &mut row);
            // SAFETY: the caller vouches for the instructions, and every part holds the vectors
            // that are read from it or written to it.
            unsafe {
                let (mut lows, mut highs) = (V::splat(f32::MAX), V::splat(f32::MIN));
                for part in row.chunks_exact(V::COUNT) {
                    let part = V::load(part.as_ptr());
                    (lows, highs) = (lows.min(part), highs.max(part));
                }
                let least = -V::splat(0.0).sub(lows).greatest();
                let step = ((highs.greatest() - least) / TOP_LEVEL).max(1e-18);
                ranges.push((least, step));
                let (least, factor) = (V::splat(least), V::splat(step.recip()));
                let parts = row.chunks_exact(WEIGHTS_PER_INT * V::COUNT);
                for (part, levels) in parts.zip(levels.chunks_exact_mut(V::COUNT)) {
                    let mut packed = V::splat_int(0);
                    for place in 0..4 {
                        let from = part.as_ptr().add(place * 2 * V::COUNT);
                        let low = V::load(from).sub(least).mul(factor);
                        let high = V::load(from.add(V::COUNT)).sub(least).mul(factor);
                        let shifted = V::shift_left(low.pair_with(high), 4 * place as i32);
                        packed = V::or(packed, shifted);
                    }
                    V::store_ints(packed, levels.as_mut_ptr());
                }
            }
        }
        Self { levels, ranges }
    }

    /// Scores every row of `weights`, whose first rows this is a copy of. The text tokens in
    /// `suppressible` are scored exactly, and do not count as the best.
    ///
    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    pub(crate) unsafe fn logits<V: Lanes>(
        &self,
        input: &[f32],
        weights: Rows<Block>,
        suppressible: &[usize],
        out: &mut [f32],
    ) {
        let (texts, specials) = out.split_at_mut(self.ranges.len());
        let exact = Input::new(input);
        // SAFETY: the caller vouches for the instructions.
        unsafe {
            self.score_roughly::<V>(input, texts);
            let suppressible = suppressible
                .iter()
                .filter(|&&token| token < self.ranges.len());
            (suppressible.clone()).for_each(|&token| texts[token] = f32::MIN);
            let least = peak(texts) - MARGIN;
            suppressible.for_each(|&token| texts[token] = f32::MAX);
            for (token, score) in texts.iter_mut().enumerate() {
                if *score > least {
                    *score = exact.dot::<V>(weights.row(token));
                }
            }
            for (index, score) in specials.iter_mut().enumerate() {
                *score = exact.dot::<V>(weights.row(texts.len() + index));
            }
        }
    }

    /// # Safety
    /// The processor must have `V`'s instructions.
    #[inline(always)]
    unsafe fn score_roughly<V: Lanes>(&self, input: &[f32], out: &mut [f32]) {
        let ints_per_row = input.len() / WEIGHTS_PER_INT;
        assert_eq!(self.levels.len(), ints_per_row * out.len());
        let (mut pairs, input_sum) = (Aligned::zeros(input.len() / 2), input.iter().sum::<f32>());
        // SAFETY: the caller vouches for the instructions, and the parts are whole vectors.
        unsafe {
            let unit = pairs::round_row::<V>(input, &mut pairs);
            let rows = self.levels.chunks_exact(ints_per_row).zip(&self.ranges);
            for ((row, (least, step)), score) in rows.zip(out) {
                let mut dots = [V::splat_int(0); 2];
                let parts = row.chunks_exact(V::COUNT);
                for (packed, inputs) in parts.zip(pairs.chunks_exact(4 * V::COUNT)) {
                    prefetch_ahead(packed.as_ptr());
                    let packed = V::load_ints(packed.as_ptr());
                    for place in 0..4 {
                        let shifted = V::shift_right(packed, 4 * place as i32);
                        let levels = V::and(shifted, V::splat_int(0x000f_000f));
                        let input = V::load_ints(inputs.as_ptr().add(place * V::COUNT));
                        dots[place % 2] = V::dot_pairs(dots[place % 2], levels, input);
                    }
                }
                let dot = V::from_ints(dots[0]).add(V::from_ints(dots[1])).sum();
                *score = least * input_sum + step * unit * dot;
            }
        }
    }
}

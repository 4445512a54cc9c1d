//! Sums and maxima over the model's scores (logits), which run for every token that it writes.

/// Scores this far below the best add nothing to a sum of probabilities.
const NEGLIGIBLE: f32 = 16.0;

/// The maximum, found in eight independent lanes, which the compiler turns into vector
/// instructions.
pub(crate) fn peak(logits: &[f32]) -> f32 {
    let (parts, rest) = logits.as_chunks::<8>();
    let mut peaks = [f32::NEG_INFINITY; 8];
    for part in parts {
        for (peak, &logit) in peaks.iter_mut().zip(part) {
            *peak = if logit > *peak { logit } else { *peak };
        }
    }
    let all = peaks.iter().chain(rest).copied();
    all.fold(f32::NEG_INFINITY, f32::max)
}

/// The place of the first maximum.
pub(crate) fn best(logits: &[f32]) -> usize {
    let peak = peak(logits);
    logits.iter().position(|&logit| logit == peak).unwrap_or(0)
}

pub(crate) fn log_sum_exp(logits: &[f32]) -> f32 {
    let peak = peak(logits);
    let weighty = logits.iter().filter(|&&logit| logit > peak - NEGLIGIBLE);
    peak + weighty.map(|logit| (logit - peak).exp()).sum::<f32>().ln()
}

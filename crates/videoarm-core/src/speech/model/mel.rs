//! Whisper's mel filter bank. A ggml file holds it; not every repository does.

pub(crate) const FREQUENCY_BINS: usize = 201;
const TOP_HZ: f64 = 8000.0;

/// Slaney's scale is linear up to here, and logarithmic above.
const KNEE_HZ: f64 = 1000.0;
const KNEE_MEL: f64 = 15.0;

/// A row of `FREQUENCY_BINS` weights for each band: triangles of equal area.
pub(crate) fn filters(bands: usize) -> Vec<f32> {
    let step = 6.4_f64.ln() / 27.0;
    let top_mel = KNEE_MEL + (TOP_HZ / KNEE_HZ).ln() / step;
    let corner_hz = |corner: usize| match top_mel * corner as f64 / (bands + 1) as f64 {
        mel if mel < KNEE_MEL => KNEE_HZ * mel / KNEE_MEL,
        mel => KNEE_HZ * ((mel - KNEE_MEL) * step).exp(),
    };
    let band = |band: usize| {
        let [low, middle, high] = [band, band + 1, band + 2].map(corner_hz);
        (0..FREQUENCY_BINS).map(move |bin| {
            let hz = TOP_HZ * bin as f64 / (FREQUENCY_BINS - 1) as f64;
            let height = ((hz - low) / (middle - low)).min((high - hz) / (high - middle));
            (height.max(0.0) * 2.0 / (high - low)) as f32
        })
    };
    (0..bands).flat_map(band).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_weights_are_those_published_with_whisper_base() {
        let filters = filters(80);
        for (band, bin, weight) in [(0, 1, 0.024863), (40, 43, 0.014736), (79, 192, 0.003165)] {
            assert!((filters[band * FREQUENCY_BINS + bin] - weight).abs() < 1e-6);
        }
    }
}

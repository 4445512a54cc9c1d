//! The short-time spectra of one channel, 200 a second.

use crate::fourier::fourier_transform;

/// The samples in a second of all sound that this crate takes.
pub const RATE: usize = 48_000;
pub(crate) const HOP: usize = 240;
/// From one spectrum to the next.
pub const FRAME_SECONDS: f64 = HOP as f64 / RATE as f64;
/// 21 ms, which parts the beeps of a quick alarm and the two pitches of a telephone's key.
const WINDOW: usize = 1024;
/// From one bin to the next.
pub const BIN_HERTZ: f32 = RATE as f32 / WINDOW as f32;
/// Up to 19.5 kHz. Codecs cut off what is higher.
pub(crate) const BINS: usize = 416;
/// The level of digital silence.
const FLOOR_DECIBELS: f32 = -120.0;

/// The level of a mean square, below that of a full-scale square wave.
pub fn decibels(power: f32) -> f32 {
    (10.0 * power.log10()).max(FLOOR_DECIBELS)
}

/// The ratio of two powers that are this many decibels apart.
pub(crate) fn ratio(decibels: f32) -> f32 {
    10_f32.powf(decibels / 10.0)
}

pub(crate) fn frames(seconds: f64) -> usize {
    (seconds / FRAME_SECONDS).round() as usize
}

pub(crate) fn mean(values: &[f32]) -> f32 {
    sum(values.iter().copied()) / values.len().max(1) as f32
}

pub(crate) fn mean_square(samples: &[f32]) -> f32 {
    let (parts, rest) = samples.as_chunks::<8>();
    // Eight sums that do not wait for each other become vector instructions.
    let mut sums = [0.0; 8];
    for part in parts {
        sums.iter_mut().zip(part).for_each(|(sum, x)| *sum += x * x);
    }
    sum(sums.into_iter().chain(rest.iter().map(|x| x * x))) / samples.len().max(1) as f32
}

fn sum(values: impl Iterator<Item = f32>) -> f32 {
    values.sum()
}

pub(crate) fn peak(values: &[f32]) -> f32 {
    values.iter().copied().fold(0.0, f32::max)
}

/// The value that this fraction of `values` lies below.
pub(crate) fn quantile(values: impl Iterator<Item = f32>, fraction: f32) -> f32 {
    let mut values = Vec::from_iter(values);
    let place = (values.len() as f32 * fraction) as usize;
    match place < values.len() {
        true => *values.select_nth_unstable_by(place, f32::total_cmp).1,
        false => peak(&values),
    }
}

/// One channel with all that the others hold, about as loud as the loudest. A channel that would
/// cancel those before it is inverted.
pub fn mix(channels: &[Vec<f32>]) -> Vec<f32> {
    let mut all = channels.first().cloned().unwrap_or_default();
    for channel in channels.iter().skip(1) {
        let product = sum(all.iter().zip(channel).step_by(7).map(|(a, b)| a * b));
        let sign = if product < 0.0 { -1.0 } else { 1.0 };
        all.iter_mut()
            .zip(channel)
            .for_each(|(total, x)| *total += sign * x);
    }
    let loudest = channels
        .iter()
        .map(|one| mean_square(one))
        .fold(0.0, f32::max);
    let gain = (loudest / mean_square(&all).max(f32::MIN_POSITIVE)).sqrt();
    all.iter_mut().for_each(|sample| *sample *= gain);
    all
}

/// The power in each bin of each frame. Frame `n` is centred on sample `n * HOP`, and its bins add
/// up to the mean square there.
pub struct Spectra(pub Vec<[f32; BINS]>);

impl Spectra {
    /// Of samples at [`RATE`].
    pub fn of(samples: &[f32]) -> Self {
        let fft = fourier_transform(WINDOW);
        let (mut input, mut output, mut scratch) = (
            fft.make_input_vec(),
            fft.make_output_vec(),
            fft.make_scratch_vec(),
        );
        let hann: [f32; WINDOW] = std::array::from_fn(|at| {
            (std::f32::consts::PI * at as f32 / WINDOW as f32)
                .sin()
                .powi(2)
        });
        let scale = 2.0 / (mean_square(&hann) * (WINDOW * WINDOW) as f32);
        let spectrum = |middle: usize| {
            let (lacking, from) = (
                (WINDOW / 2).saturating_sub(middle),
                middle.saturating_sub(WINDOW / 2),
            );
            input.fill(0.0);
            for ((value, weight), sample) in input[lacking..]
                .iter_mut()
                .zip(&hann[lacking..])
                .zip(&samples[from..])
            {
                *value = sample * weight;
            }
            let done = fft.process_with_scratch(&mut input, &mut output, &mut scratch);
            done.expect("the buffers are the plan's own");
            std::array::from_fn(|bin| output[bin].norm_sqr() * scale)
        };
        Self((0..samples.len()).step_by(HOP).map(spectrum).collect())
    }
}

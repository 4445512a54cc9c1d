//! Encodes one frame at its full size, as well as a size limit allows.

use anyhow::Context as _;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder};

use crate::frames::ImageFormat;
use crate::message;
use crate::system::{Code, Error, Result, Size};

/// Tried in turn. Below the last, text is lost in the noise.
const JPEG_QUALITIES: [u8; 7] = [92, 85, 75, 60, 45, 30, 15];

pub(super) fn encode(
    rgb: &[u8],
    (width, height): (u32, u32),
    format: ImageFormat,
    limit: Size,
) -> Result<Vec<u8>> {
    let fits = |bytes: &[u8]| bytes.len() as u64 <= limit.0;
    let mut bytes = Vec::new();
    match format {
        ImageFormat::Png => {
            for effort in [CompressionType::Default, CompressionType::Best] {
                bytes.clear();
                PngEncoder::new_with_quality(&mut bytes, effort, FilterType::Adaptive)
                    .write_image(rgb, width, height, ExtendedColorType::Rgb8)
                    .context("cannot encode the PNG")?;
                if fits(&bytes) {
                    return Ok(bytes);
                }
            }
        }
        ImageFormat::Jpg => {
            let side = |pixels| u16::try_from(pixels).context("the picture is too large for JPEG");
            let (width, height) = (side(width)?, side(height)?);
            for quality in JPEG_QUALITIES {
                bytes.clear();
                let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
                // Halving the colour resolution would smear coloured text.
                encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_4_4);
                (encoder.encode(rgb, width, height, jpeg_encoder::ColorType::Rgb))
                    .context("cannot encode the JPEG")?;
                if fits(&bytes) {
                    return Ok(bytes);
                }
            }
        }
    }
    Err(Error::new(
        Code::LimitExceeded,
        format!(
            "the {width}x{height} still takes at least {}, and the limit is {limit}",
            Size(bytes.len() as u64)
        ),
        match format {
            ImageFormat::Png => {
                message!("Write a .jpg, keep less with <crop>, or raise <max_size>.")
            }
            ImageFormat::Jpg => message!("Keep less with <crop>, or raise <max_size>."),
        },
    ))
}

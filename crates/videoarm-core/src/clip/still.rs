//! Encodes one frame at its full size, as well as a size limit allows.

use image::codecs::png::CompressionType;

use crate::frames::{ImageFormat, jpeg, png};
use crate::message;
use crate::system::{Code, Error, Result, Size};

/// These are tried in turn. At any lower quality, text becomes unreadable.
const JPEG_QUALITIES: [u8; 7] = [92, 85, 75, 60, 45, 30, 15];
const PNG_EFFORTS: [CompressionType; 2] = [CompressionType::Default, CompressionType::Best];

pub(super) fn encode(
    rgb: &[u8],
    size: (u32, u32),
    format: ImageFormat,
    limit: Size,
) -> Result<Vec<u8>> {
    let attempts: &mut dyn Iterator<Item = _> = match format {
        ImageFormat::Png => &mut PNG_EFFORTS.iter().map(|&effort| png(rgb, size, effort)),
        ImageFormat::Jpg => &mut JPEG_QUALITIES.iter().map(|&level| jpeg(rgb, size, level)),
    };
    let mut bytes = Vec::new();
    for attempt in attempts {
        bytes = attempt?;
        if bytes.len() as u64 <= limit.0 {
            return Ok(bytes);
        }
    }
    let (width, height) = size;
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

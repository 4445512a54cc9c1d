//! A batch's images as inline content, within the size that every host takes.

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use image::codecs::jpeg::JpegEncoder;
use image::{DynamicImage, ImageResult};
use rmcp::model::ContentBlock;
use serde::Deserialize;
use videoarm_core::media::time::clock;
use videoarm_core::system::{Error, IoContext, Result};

/// Claude Desktop refuses a result over 1 MiB. In base64 this leaves 40 KB of a million for text.
pub(crate) const MAX_BATCH_BYTES: u64 = 720_000;
/// Tried in turn before an image is scaled down, since small text survives compression better.
const JPEG_QUALITIES: [u8; 3] = [90, 75, 60];

/// One image of the pending batch.
#[derive(Deserialize)]
pub(crate) struct Image {
    index: u32,
    path: PathBuf,
    times: Vec<f64>,
}

/// Each image, after a line with its index and its frames' times.
///
/// All are sent, since the caller will acknowledge the batch as a whole. A batch that this server
/// opened fits as it is, unless it is one large image; one that was opened in a shell may not.
pub(crate) fn blocks(images: &[Image]) -> Result<Vec<ContentBlock>> {
    let read = |image: &Image| std::fs::read(&image.path).cannot("read", &image.path);
    let files = images.iter().map(read).collect::<Result<Vec<_>>>()?;
    let share = largest_share(files.iter().map(Vec::len).collect());
    let mut blocks = Vec::new();
    for (image, mut bytes) in images.iter().zip(files) {
        let times = Vec::from_iter(image.times.iter().map(|&time| clock(time)));
        let mut label = format!("image {}, at {}", image.index, times.join(" "));
        if bytes.len() > share {
            let note;
            (bytes, note) = shrunk(&bytes, share).map_err(Error::internal)?;
            label += &format!(" ({note} to fit; crop it for fine detail)");
        }
        let media_type = match bytes.starts_with(b"\x89PNG") {
            true => "image/png",
            false => "image/jpeg",
        };
        blocks.push(ContentBlock::text(label + ":"));
        blocks.push(ContentBlock::image(
            BASE64_STANDARD.encode(bytes),
            media_type,
        ));
    }
    Ok(blocks)
}

/// The most bytes that one image may keep, where smaller ones leave their room to the larger.
fn largest_share(mut sizes: Vec<usize>) -> usize {
    sizes.sort_unstable();
    let mut room = MAX_BATCH_BYTES as usize;
    for (place, size) in sizes.iter().enumerate() {
        let share = room / (sizes.len() - place);
        if *size > share {
            return share;
        }
        room -= size;
    }
    usize::MAX
}

/// A JPEG of at most `max_bytes`, and what was done to get it.
fn shrunk(file: &[u8], max_bytes: usize) -> ImageResult<(Vec<u8>, String)> {
    let original = DynamicImage::from(image::load_from_memory(file)?.into_rgb8());
    let encode = |picture: &DynamicImage, quality| {
        let mut bytes = Vec::new();
        let encoder = JpegEncoder::new_with_quality(&mut bytes, quality);
        picture.write_with_encoder(encoder).map(|()| bytes)
    };
    let (mut bytes, mut note) = (Vec::new(), "compressed".to_owned());
    for quality in JPEG_QUALITIES {
        bytes = encode(&original, quality)?;
        if bytes.len() <= max_bytes {
            break;
        }
    }
    let mut edge = original.width().max(original.height());
    while bytes.len() > max_bytes {
        let scale = (max_bytes as f64 / bytes.len() as f64).sqrt() * 0.95;
        edge = (f64::from(edge) * scale) as u32;
        let smaller = original.thumbnail(edge, edge);
        bytes = encode(&smaller, JPEG_QUALITIES[2])?;
        note = format!("scaled to {}x{}", smaller.width(), smaller.height());
    }
    Ok((bytes, note))
}

//! Paints cells onto an image and encodes it.

use anyhow::Context as _;
use image::codecs::png::{CompressionType, FilterType, PngEncoder};
use image::{ExtendedColorType, ImageEncoder, RgbImage};

use super::label;
use super::layout::Layout;
use crate::system::Result;
use videoarm_geometry::Rect;

/// The gaps between cells are mid grey, which stands out from both dark and light pictures.
const GAP_LEVEL: u8 = 110;
const JPEG_QUALITY: u8 = 88;

/// The kind of an image file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ImageFormat {
    /// JPEG, with colour at full resolution.
    Jpg,
    /// PNG, which is lossless.
    Png,
}

impl ImageFormat {
    pub(super) fn extension(self) -> &'static str {
        match self {
            Self::Jpg => "jpg",
            Self::Png => "png",
        }
    }
}

/// A grid that is being filled, cell by cell.
pub(crate) struct Canvas {
    layout: Layout,
    image: RgbImage,
    cells: usize,
}

impl Canvas {
    pub(crate) fn new(layout: Layout, cells: usize) -> Self {
        let (width, height) = layout.image_size(cells);
        let mut image = RgbImage::new(width, height);
        image.fill(GAP_LEVEL);
        Self {
            layout,
            image,
            cells: 0,
        }
    }

    pub(crate) fn cells(&self) -> usize {
        self.cells
    }

    pub(crate) fn add(&mut self, label: &[String; 2], rgb: &[u8]) {
        let strip = self.layout.label_rect(self.cells);
        self.rows_of(strip)
            .for_each(|row| row.fill(label::BACKGROUND_LEVEL));
        self.layout
            .label
            .draw(&mut self.image, label, strip.x as u32, strip.y as u32);
        let picture = self.layout.picture_rect(self.cells);
        for (row, pixels) in self
            .rows_of(picture)
            .zip(rgb.chunks_exact(picture.width * 3))
        {
            row.copy_from_slice(pixels);
        }
        self.cells += 1;
    }

    fn rows_of(&mut self, rect: Rect) -> impl Iterator<Item = &mut [u8]> {
        let row_bytes = self.image.width() as usize * 3;
        let rows = self.image.chunks_exact_mut(row_bytes).skip(rect.y);
        let across = rect.x * 3..rect.right() * 3;
        rows.take(rect.height)
            .map(move |row| &mut row[across.clone()])
    }

    /// Encodes the image, cropped to the cells that were added.
    pub(crate) fn encode(mut self, format: ImageFormat) -> Result<Vec<u8>> {
        let (width, height) = self.layout.image_size(self.cells);
        if (width, height) != self.image.dimensions() {
            self.image = image::imageops::crop_imm(&self.image, 0, 0, width, height).to_image();
        }
        match format {
            ImageFormat::Jpg => jpeg(&self.image, (width, height), JPEG_QUALITY),
            ImageFormat::Png => png(&self.image, (width, height), CompressionType::Fast),
        }
    }
}

pub(crate) fn jpeg(rgb: &[u8], (width, height): (u32, u32), quality: u8) -> Result<Vec<u8>> {
    let side = |pixels| u16::try_from(pixels).context("the picture is too large for JPEG");
    let mut bytes = Vec::new();
    let mut encoder = jpeg_encoder::Encoder::new(&mut bytes, quality);
    // Halving the colour resolution would smear coloured text.
    encoder.set_sampling_factor(jpeg_encoder::SamplingFactor::R_4_4_4);
    let (width, height) = (side(width)?, side(height)?);
    (encoder.encode(rgb, width, height, jpeg_encoder::ColorType::Rgb))
        .context("cannot encode the JPEG")?;
    Ok(bytes)
}

pub(crate) fn png(
    rgb: &[u8],
    (width, height): (u32, u32),
    effort: CompressionType,
) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    PngEncoder::new_with_quality(&mut bytes, effort, FilterType::Adaptive)
        .write_image(rgb, width, height, ExtendedColorType::Rgb8)
        .context("cannot encode the PNG")?;
    Ok(bytes)
}

//! Images within the page, as `data:` URLs, up to a size that a browser still opens at once.

use std::collections::BTreeSet;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use maud::{Markup, html};
use videoarm_core::system::files;

use super::page::Page;
use super::text::{Text, counted};
use crate::ledger::{Evidence, Image};
use crate::review::OWN_REVIEW;

const MAX_EMBEDDED_BYTES: u64 = 32 << 20;

/// The images that the page has so far.
#[derive(Default)]
pub(super) struct Gallery {
    shown_indices: BTreeSet<u32>,
    embedded_bytes: u64,
    /// How many were over the limit.
    pub left_out: usize,
}

impl Gallery {
    pub fn has_shown_all_of(&self, row: &Evidence) -> bool {
        (row.image_indices()).all(|index| self.shown_indices.contains(&index))
    }

    pub fn images_of(&mut self, page: &Page, rows: &[&Evidence]) -> Markup {
        html! {
            div.images {
                @for row in rows { @for image in &row.images { (self.figure(page, row, image)) } }
            }
        }
    }

    fn figure(&mut self, page: &Page, row: &Evidence, image: &Image) -> Markup {
        let (index, frames) = (image.index, counted(image.cells.len(), "frame"));
        self.shown_indices.insert(index);
        let consumers = page.task.reviews.consumers.iter();
        let viewers = consumers.filter(|consumer| consumer.viewed.contains(&index));
        let viewers: Vec<_> = viewers.map(|consumer| consumer.id.as_str()).collect();
        let seen = match viewers.as_slice() {
            [] => "not acknowledged".to_owned(),
            [OWN_REVIEW] => "acknowledged".to_owned(),
            _ => format!("acknowledged by {}", viewers.join(", ")),
        };
        html! {
            figure {
                @match self.data_url(image) {
                    Ok(source) => label.zoom {
                        input type="checkbox" aria-label={ "Enlarge image " (index) };
                        img alt={ "Image " (index) ": " (frames) } src=(source);
                    },
                    Err(why) => p.absent { (why) },
                }
                figcaption.meta {
                    span { "Image " (index) ", " (frames) }
                    @if let Some((first, last)) = image.cells.first().zip(image.cells.last()) {
                        (page.stretch(&row.video, [first.time, last.time]))
                    }
                    span { (Text(seen)) }
                }
            }
        }
    }

    /// Or why there is none. An image that changed is not what was looked at.
    fn data_url(&mut self, image: &Image) -> Result<String, String> {
        let found = image.path.metadata().ok().filter(|found| found.is_file());
        let size = (found.ok_or("This image has vanished since it was extracted.")?).len();
        if self.embedded_bytes + size > MAX_EMBEDDED_BYTES {
            self.left_out += 1;
            return Err("This image is left out, to keep the page small.".into());
        }
        let bytes = std::fs::read(&image.path)
            .map_err(|cause| format!("This image cannot be read: {cause}"))?;
        if files::sha256(&bytes) != image.sha256 {
            return Err("This image has changed since it was extracted.".into());
        }
        self.embedded_bytes += size;
        let format = if bytes.starts_with(b"\x89PNG") {
            "png"
        } else {
            "jpeg"
        };
        Ok(format!(
            "data:image/{format};base64,{}",
            STANDARD.encode(bytes)
        ))
    }
}

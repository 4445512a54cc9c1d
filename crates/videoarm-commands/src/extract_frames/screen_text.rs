//! `--ocr`: the text of as many frames as one reply can hold.

use videoarm_core::Video;
use videoarm_core::geometry::Rect;
use videoarm_core::system::{Context, Result, cores};

use super::page::Page;
use crate::requests::extract_frames::Request;

/// The texts of the first frames, until the page is full or the budget is spent.
pub fn read(
    ctx: &Context,
    request: &Request,
    video: &Video,
    frames: &[u64],
    crop: Option<Rect>,
    page: &Page,
) -> Result<Vec<Option<String>>> {
    let language = request.ocr_options.ocr_language.clone().unwrap_or_default();
    let mut texts = Vec::new();
    for group in frames.chunks(4 * cores()) {
        let read = match video.screen_text(group, crop, &language) {
            Err(error) if error.is_out_of_budget() && !texts.is_empty() => break,
            read => read?,
        };
        for (frame, text) in read {
            let kept = page.cut_to_fit(&text);
            if kept != text {
                ctx.warn(format!(
                    "the text of frame {frame} is cut short; read it in parts with --crop"
                ));
            }
            texts.push(Some(kept));
        }
        let is_full = page.frames_that_fit(&texts) < texts.len();
        if is_full || ctx.budget.is_spent() {
            break;
        }
    }
    Ok(texts)
}

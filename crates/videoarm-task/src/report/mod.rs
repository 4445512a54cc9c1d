//! A report on a task, for the person who asked the question: one HTML page with everything, or
//! Markdown with what a ticket needs.

mod answer;
mod earlier;
mod escape;
mod findings;
mod gallery;
mod html;
mod images;
mod journal;
mod link;
mod local_paths;
mod markdown;
mod markup;
mod naming;
mod page;
mod runs;
mod stills;
mod text;
mod timeline;

use std::collections::BTreeMap;

use videoarm_core::system::Context;

use self::gallery::Gallery;
pub use self::gallery::is_image_of_a_report;
use self::page::Page;
use crate::citations::Citations;
use crate::store::Task;

/// The kind of report.
#[derive(Debug, Clone, Copy)]
pub enum Format<'a> {
    Html,
    /// Its images are in the folder of this name beside it.
    Markdown {
        folder: &'a str,
    },
}

/// A rendered report.
pub struct Report {
    pub document: String,
    /// What belongs in the folder of a Markdown report, by file name.
    pub images: BTreeMap<String, Vec<u8>>,
}

/// What had to be left out goes to the context's warnings.
pub fn render(ctx: &Context, task: &Task, format: Format, shows_local_paths: bool) -> Report {
    let (page, citations) = (
        &Page::of(ctx, task, shows_local_paths),
        &mut Citations::of(task),
    );
    let mut gallery = match format {
        Format::Html => Gallery::default(),
        Format::Markdown { folder } => Gallery::in_folder(folder),
    };
    let document = match format {
        Format::Html => html::document(page, citations, &mut gallery),
        Format::Markdown { .. } => markdown::document(page, citations, &mut gallery),
    };
    if let count @ 1.. = gallery.left_out {
        ctx.warn(format!(
            "{count} images were left out, to keep the page small"
        ));
    }
    Report {
        document,
        images: gallery.files,
    }
}

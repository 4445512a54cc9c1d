//! A report on a task, for the person who asked the question: one HTML page with everything, or
//! Markdown with what a ticket needs.

mod answer;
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
mod measurements;
mod naming;
mod page;
mod runs;
mod stills;
mod text;
mod timeline;

use std::path::Path;

use videoarm_core::output::Pictures;
use videoarm_core::system::Context;

use self::gallery::Gallery;
use self::page::Page;
use crate::store::Task;

/// The kind of report.
#[derive(Debug, Clone, Copy)]
pub enum Format<'a> {
    /// One page that holds its own images.
    Html,
    /// Its images are in the folder of this name beside it.
    Markdown {
        /// The folder's name, without a path.
        folder: &'a str,
    },
}

/// A rendered report.
pub struct Report {
    /// The HTML or the Markdown.
    pub document: String,
    /// What belongs in the folder of a Markdown report, by file name.
    pub images: Pictures,
}

/// Whether the file is an HTML report, of any task.
pub fn is_report(path: &Path) -> bool {
    let has_footer = |page: String| page.contains("<footer>Made by VideoARM ");
    path.is_file() && std::fs::read_to_string(path).is_ok_and(has_footer)
}

/// Renders a report. What had to be left out goes to the context's warnings.
pub fn render(ctx: &Context, task: &Task, format: Format, shows_local_paths: bool) -> Report {
    let page = &Page::of(ctx, task, shows_local_paths);
    let mut gallery = match format {
        Format::Html => Gallery::default(),
        Format::Markdown { folder } => Gallery::in_folder(folder),
    };
    let document = match format {
        Format::Html => html::document(page, &mut gallery),
        Format::Markdown { .. } => markdown::document(page, &mut gallery),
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

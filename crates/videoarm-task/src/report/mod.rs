//! One HTML page about a task, for the person who asked the question. It runs no script and loads
//! nothing, and its content security policy holds it to that.

mod answer;
mod findings;
mod images;
mod journal;
mod link;
mod page;
mod runs;
mod text;
mod timeline;

use maud::{DOCTYPE, PreEscaped, html};
use videoarm_core::media::FrameIndex;
use videoarm_core::text::{redact_urls, shorten};

use self::images::Gallery;
use self::page::Page;
use self::text::Text;
use crate::citations::Citations;
use crate::store::Task;

const STYLE: &str = include_str!("style.css");
const SECURITY_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const MAX_TITLE_CHARS: usize = 100;

/// A rendered page.
pub struct Report {
    /// The whole document, images included.
    pub html: String,
    /// How many images would have made it too large.
    pub images_left_out: usize,
}

/// `index_of` gives a video's frame index by its name, to place findings that state only frames.
pub fn render(task: &Task, index_of: impl Fn(&str) -> Option<FrameIndex>) -> Report {
    let page = &Page::of(task, index_of);
    let (mut citations, mut gallery) = (Citations::of(task), Gallery::default());
    let question = Some(task.memory.question()).filter(|q| !q.trim().is_empty());
    let question = redact_urls(question.unwrap_or("No question was set"));
    let now = jiff::Timestamp::now().strftime("%Y-%m-%d at %H:%M UTC");
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(SECURITY_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (Text(shorten(&question, MAX_TITLE_CHARS))) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    (answer::header(page, &question))
                    (answer::section(page, &mut citations))
                    (timeline::section(page))
                    (findings::section(page, &mut citations, &mut gallery))
                    (journal::section(page))
                    (runs::section(page, &mut gallery))
                    footer {
                        "Made by VideoARM " (env!("CARGO_PKG_VERSION")) " on " (now) ". The tools "
                        "recorded what was extracted and transcribed. Findings, acknowledgements "
                        "and the answer are the agent's own word."
                    }
                }
            }
        }
    };
    Report {
        html: document.into_string() + "\n",
        images_left_out: gallery.left_out,
    }
}

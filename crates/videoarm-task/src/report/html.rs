//! The report as one HTML page. It runs no script and loads nothing, and its content security
//! policy holds it to that.

use maud::{DOCTYPE, PreEscaped, html};
use videoarm_core::text::shorten;

use super::gallery::Gallery;
use super::page::Page;
use super::text::footer;
use super::{answer, findings, journal, measurements, runs, timeline};

const STYLE: &str = include_str!("style.css");
const SECURITY_POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'";
const MAX_TITLE_CHARS: usize = 100;

pub(super) fn document(page: &Page, gallery: &mut Gallery) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(SECURITY_POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                meta name="referrer" content="no-referrer";
                title { (shorten(&page.text(page.question()), MAX_TITLE_CHARS)) }
                style { (PreEscaped(STYLE)) }
            }
            body {
                main {
                    (answer::header(page))
                    (answer::section(page, gallery))
                    (answer::earlier(page))
                    (measurements::section(page))
                    (timeline::section(page))
                    (findings::section(page, gallery))
                    (journal::section(page))
                    (runs::section(page, gallery))
                    footer { (footer()) }
                }
            }
        }
    };
    document.into_string() + "\n"
}

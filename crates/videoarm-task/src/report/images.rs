//! The figures of the HTML page.

use maud::{Markup, html};

use super::gallery::Gallery;
use super::page::Page;
use super::stills::NamedFrame;
use super::text::name_of;
use crate::ledger::{Evidence, Image};

/// The named frames, and then the images of `rows`.
pub(super) fn figures(
    page: &Page,
    gallery: &mut Gallery,
    named: &[&NamedFrame],
    rows: &[&Evidence],
) -> Markup {
    html! {
        div.images {
            @for named in named { @if let Some(still) = of_frame(page, gallery, named) { (still) } }
            @for row in rows { @for image in &row.images { (of_image(page, gallery, row, image)) } }
        }
    }
}

fn of_frame(page: &Page, gallery: &mut Gallery, named: &NamedFrame) -> Option<Markup> {
    let (still, name) = (page.stills.of(named)?, format!("Frame {}", named.frame));
    Some(html! {
        figure.named {
            (zoomable(gallery.url_of_still(named.frame, still), &name))
            figcaption.meta {
                span { (name) }
                (page.stretch(&named.video, [still.time; 2]))
                @if page.has_several_videos() { (page.video_name(&named.video)) }
                @if !named.is_cited { span { "not in the cited images" } }
            }
        }
    })
}

fn of_image(page: &Page, gallery: &mut Gallery, row: &Evidence, image: &Image) -> Markup {
    let name = name_of(image);
    html! {
        figure {
            (zoomable(gallery.url_of_image(image), &name))
            figcaption.meta {
                span { (name) }
                @if let Some((first, last)) = image.cells.first().zip(image.cells.last()) {
                    (page.stretch(&row.video, [first.time, last.time]))
                }
                span { (page.text(page.who_saw(image))) }
            }
        }
    }
}

fn zoomable(url: Result<String, String>, name: &str) -> Markup {
    html! {
        @match url {
            Ok(url) => label.zoom {
                input type="checkbox" aria-label={ "Enlarge: " (name) };
                img alt=(name) src=(url);
            },
            Err(why) => p.absent { (why) },
        }
    }
}

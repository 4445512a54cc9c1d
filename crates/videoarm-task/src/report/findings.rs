//! The findings, each beside the images that it cites.

use std::collections::HashMap;

use maud::{Markup, html};

use super::gallery::Gallery;
use super::images::figures;
use super::page::{Finding, Page};
use super::text::{confidence, kind_of};
use crate::memory::Kind;

/// Findings that cite the same evidence share a card, so that their images show once.
pub(super) fn section(page: &Page, gallery: &mut Gallery) -> Markup {
    let mut cards: Vec<Vec<&Finding>> = Vec::new();
    let mut positions = HashMap::new();
    for finding in &page.findings {
        let grounds = (&finding.video, &finding.cites);
        let position = *positions.entry(grounds).or_insert(cards.len());
        cards.resize(cards.len().max(position + 1), Vec::new());
        cards[position].push(finding);
    }
    html! {
        @if !cards.is_empty() {
            section #findings {
                h2 { "Findings" }
                @for findings in &cards { (card(page, findings, gallery)) }
            }
        }
    }
}

fn card(page: &Page, findings: &[&Finding], gallery: &mut Gallery) -> Markup {
    let cites = &findings[0].cites;
    let mut rows = page.task.rows_of(cites);
    rows.retain(|row| !row.images.is_empty());
    let mut frames = Vec::from_iter(findings.iter().flat_map(|finding| &finding.frames));
    frames.retain(|named| page.stills.of(named).is_some());
    frames.sort_by_key(|named| named.frame);
    frames.dedup_by_key(|named| named.frame);
    let is_illustrated = !rows.is_empty() || !frames.is_empty();
    let (class, verdict) = findings[0].standing();
    html! {
        div.card.illustrated[is_illustrated] {
            div.claims {
                @for finding in findings {
                    (claim(page, finding))
                    @if let Some(caveat) = &finding.caveat { p.unconfirmed { (page.text(caveat)) } }
                }
                p.basis { span.badge.(class) { (verdict) } (page.cited(cites)) }
                (page.faults("problems", &findings[0].problems))
            }
            @if is_illustrated { (figures(page, gallery, &frames, &rows)) }
        }
    }
}

fn claim(page: &Page, finding: &Finding) -> Markup {
    let entry = finding.entry;
    let evidence_in_words = entry.get("evidence").as_str();
    let remarks = [
        entry.confidence().map(confidence),
        (entry.text_at("reason")).map(|reason| format!("Why: {reason}")),
        (evidence_in_words.filter(|_| finding.cites.is_empty())).map(String::from),
    ];
    html! {
        article id=(finding.anchor) {
            p.meta {
                b { (kind_of(entry)) }
                @if let Some(times) = finding.times {
                    (page.stretch(&finding.video, times))
                } @else if let Some([first, last]) = entry.frame_interval() {
                    "frames " (first) "–" (last)
                }
                @if page.has_several_videos() { span { (page.video_name(&finding.video)) } }
                span.id { (page.text(entry.id())) }
            }
            @if let Some(question) = entry.text_at("question") {
                p.asked dir="auto" { (page.text(question)) }
            }
            @if entry.kind == Kind::Audio {
                blockquote.said dir="auto" { (page.text(entry.text())) }
            } @else {
                p.said dir="auto" { (page.text(entry.text())) }
            }
            p.meta {
                @for remark in remarks.iter().flatten() { span { (page.text(remark)) } }
                (page.tags(entry))
            }
        }
    }
}

//! The findings, each beside the images that it cites, and the record of what the tools ran.

use std::collections::HashMap;
use std::fmt::{Result, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::html::{Text, counted};
use super::inline::{confidence, tags};
use super::{Finding, Page};
use crate::ledger::{Evidence, Image, Range};
use crate::memory::Kind;
use crate::review::OWN_REVIEW;
use videoarm_core::system::files;

const MAX_IMAGE_BYTES: u64 = 32 << 20;
/// Evidence that nothing cites is listed from the newest back, up to this many rows.
const LISTED_UNCITED_RUNS: usize = 300;

impl Page<'_> {
    /// Findings that cite the same evidence share a card, so that their images show once.
    pub(super) fn findings(&mut self) -> Result {
        let mut cards: Vec<Vec<Finding>> = Vec::new();
        let mut positions = HashMap::new();
        for finding in self.findings.clone() {
            let grounds = (finding.video.clone(), finding.cites.clone());
            let position = *positions.entry(grounds).or_insert(cards.len());
            cards.resize(cards.len().max(position + 1), Vec::new());
            cards[position].push(finding);
        }
        if !cards.is_empty() {
            write!(self.html, "<section id='findings'><h2>Findings</h2>")?;
            cards.iter().try_for_each(|card| self.card(card))?;
            write!(self.html, "</section>")?;
        }
        Ok(())
    }

    fn card(&mut self, findings: &[Finding]) -> Result {
        let (task, cites) = (self.task, &findings[0].cites);
        let rows = cites.iter().filter_map(|id| task.find_evidence(id));
        let rows: Vec<_> = rows.filter(|row| !row.images.is_empty()).collect();
        let layout = if rows.is_empty() { "" } else { " illustrated" };
        write!(self.html, "<div class='card{layout}'><div class='claims'>")?;
        findings
            .iter()
            .try_for_each(|finding| self.claim(finding))?;
        let problems = self.citations.problems_of(cites);
        let (class, verdict) = match (cites.is_empty(), problems.is_empty()) {
            (true, _) => ("unchecked", "Cites no evidence"),
            (false, true) => ("holds", "Evidence holds"),
            (false, false) => ("fails", "Evidence fails"),
        };
        let cited = self.cited(cites);
        write!(
            self.html,
            "<p class='basis'><span class='badge {class}'>{verdict}</span>{cited}</p>"
        )?;
        self.problems(&problems)?;
        write!(self.html, "</div>")?;
        if !rows.is_empty() {
            self.images(&rows)?;
        }
        write!(self.html, "</div>")
    }

    fn claim(&mut self, finding: &Finding) -> Result {
        let entry = finding.entry;
        let kind = match entry.kind {
            Kind::Audio => "Quote",
            Kind::Analysis => "Analysis",
            Kind::Scene | Kind::Note => "Scene",
        };
        let place = match (finding.times, entry.frame_interval()) {
            (Some(times), _) => self.stretch(&finding.video, times),
            (None, Some([first, last])) => format!("frames {first}–{last}"),
            (None, None) => String::new(),
        };
        write!(
            self.html,
            "<article id='finding-{}'><p class='meta'><b>{kind}</b>{place}",
            finding.anchor
        )?;
        if self.has_several_videos {
            write!(
                self.html,
                "<span>{}</span>",
                self.video_name(&finding.video)
            )?;
        }
        write!(
            self.html,
            "<span class='id'>{}</span></p>",
            Text(entry.id())
        )?;
        if let Some(question) = entry.text_at("question") {
            write!(
                self.html,
                "<p class='asked' dir='auto'>{}</p>",
                Text(question)
            )?;
        }
        let element = if entry.kind == Kind::Audio {
            "blockquote"
        } else {
            "p"
        };
        write!(
            self.html,
            "<{element} class='said' dir='auto'>{}</{element}>",
            Text(entry.text())
        )?;
        let remarks = [
            entry.confidence().map(confidence),
            entry
                .text_at("reason")
                .map(|reason| format!("Why: {reason}")),
            entry
                .get("evidence")
                .as_str()
                .filter(|_| finding.cites.is_empty())
                .map(String::from),
        ];
        let remarks = remarks.into_iter().flatten();
        let remarks: String = remarks
            .map(|r| format!("<span>{}</span>", Text(r)))
            .collect();
        write!(
            self.html,
            "<p class='meta'>{remarks}{}</p></article>",
            tags(entry)
        )
    }

    fn images(&mut self, rows: &[&Evidence]) -> Result {
        write!(self.html, "<div class='images'>")?;
        for row in rows {
            row.images
                .iter()
                .try_for_each(|image| self.figure(row, image))?;
        }
        write!(self.html, "</div>")
    }

    fn figure(&mut self, row: &Evidence, image: &Image) -> Result {
        let index = image.index;
        let frames = counted(image.cells.len(), "frame");
        match self.embedded(image) {
            Ok(source) => write!(
                self.html,
                "<figure><label class='zoom'><input type='checkbox' aria-label='Enlarge image {index}'>\
                 <img alt='Image {index}: {frames}' src='{source}'></label>"
            )?,
            Err(why) => write!(self.html, "<figure><p class='absent'>{why}</p>")?,
        }
        self.shown_images.insert(index);
        let ends = image.cells.first().zip(image.cells.last());
        let times = ends.map(|(first, last)| self.stretch(&row.video, [first.time, last.time]));
        let consumers = self.task.reviews.consumers.iter();
        let viewers = consumers.filter(|consumer| consumer.viewed.contains(&index));
        let viewers: Vec<_> = viewers.map(|consumer| consumer.id.as_str()).collect();
        let seen = match viewers.as_slice() {
            [] => "not acknowledged".to_owned(),
            [OWN_REVIEW] => "acknowledged".to_owned(),
            _ => format!("acknowledged by {}", viewers.join(", ")),
        };
        write!(
            self.html,
            "<figcaption class='meta'><span>Image {index}, {frames}</span>{}<span>{}</span></figcaption></figure>",
            times.unwrap_or_default(),
            Text(seen)
        )
    }

    /// A `data:` URL, or why there is none. An image that changed is not what was looked at.
    fn embedded(&mut self, image: &Image) -> std::result::Result<String, &'static str> {
        let found = image.path.metadata().ok().filter(|found| found.is_file());
        let size = found
            .ok_or("This image has vanished since it was extracted.")?
            .len();
        if self.image_bytes + size > MAX_IMAGE_BYTES {
            self.images_left_out += 1;
            return Err("This image is left out, to keep the page small.");
        }
        let bytes = std::fs::read(&image.path).ok();
        let bytes = bytes.filter(|bytes| files::sha256(bytes) == image.sha256);
        let bytes = bytes.ok_or("This image has changed since it was extracted.")?;
        self.image_bytes += size;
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

    pub(super) fn runs(&mut self) -> Result {
        let task = self.task;
        if task.evidence.is_empty() {
            return Ok(());
        }
        let cited = task.memory.cited_evidence();
        let recent = task.evidence.len().saturating_sub(LISTED_UNCITED_RUNS);
        write!(
            self.html,
            "<section id='runs'><h2>What the tools ran</h2><div class='card runs'>"
        )?;
        let mut left_out = 0;
        for (nth, row) in task.evidence.iter().enumerate() {
            match nth >= recent || cited.contains(&row.id) {
                true => self.run(row)?,
                false => left_out += 1,
            }
        }
        if left_out > 0 {
            let runs = counted(left_out, "earlier run");
            write!(
                self.html,
                "<p class='meta'>Left out: {runs} that nothing cites.</p>"
            )?;
        }
        write!(self.html, "</div></section>")
    }

    fn run(&mut self, row: &Evidence) -> Result {
        // A link to an element inside <details> opens it.
        write!(
            self.html,
            "<details><summary><span class='id'>{id}</span><b>{}</b><span dir='auto'>{}</span></summary>\
             <pre id='{id}'>{}</pre>",
            row.tool.label(),
            Text(&row.digest),
            Text(&row.cmd),
            id = Text(&row.id),
        )?;
        let is_shown = |index| self.shown_images.contains(&index);
        if !row.image_indices().all(is_shown) {
            self.images(&[row])?;
        } else if let Some(range) = Range::around(row.ranges.iter().copied()) {
            let times = self.stretch(&row.video, [range.start_time, range.end_time]);
            let above = if row.images.is_empty() {
                ""
            } else {
                "<span>Its images are shown above.</span>"
            };
            write!(
                self.html,
                "<p class='meta'><span>Covers {times}</span>{above}</p>"
            )?;
        }
        if !row.text.is_empty() {
            write!(self.html, "<dl class='lines' tabindex='0'>")?;
            for line in &row.text {
                let time = self.stretch(&row.video, [line.start_time; 2]);
                let class = if line.spoken { "spoken" } else { "written" };
                write!(
                    self.html,
                    "<dt>{time}</dt><dd class='{class}' dir='auto'>{}</dd>",
                    Text(&line.text)
                )?;
            }
            write!(self.html, "</dl>")?;
        }
        write!(self.html, "</details>")
    }
}

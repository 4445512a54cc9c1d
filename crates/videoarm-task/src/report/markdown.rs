//! The answer and its findings as Markdown, short enough to paste into a ticket.

use std::collections::BTreeSet;

use videoarm_core::media::time::{clock, whole_clock};

use super::escape::{destination, inline, paragraph};
use super::gallery::Gallery;
use super::page::{EarlierQuestion, Finding, Page, label_of};
use super::stills::NamedFrame;
use super::text::{confidence, counted, footer, kind_of, resting_on, standing};
use crate::citations::{Citations, Problem, Verdict, is_chosen};
use crate::coverage::Stretch;
use crate::ledger::Evidence;
use crate::memory::Kind;

pub(super) fn document(page: &Page, citations: &mut Citations, gallery: &mut Gallery) -> String {
    let mut writer = Writer {
        page,
        gallery,
        blocks: Vec::new(),
        shown_frames: BTreeSet::new(),
    };
    writer.question();
    writer.answer(citations);
    writer.earlier_questions();
    writer.heading("Findings", !page.findings.is_empty());
    for finding in &page.findings {
        writer.finding(finding, citations);
    }
    writer.journal();
    writer.evidence();
    writer.coverage();
    writer.blocks.extend(["---".to_owned(), footer()]);
    writer.blocks.retain(|block| !block.is_empty());
    writer.blocks.join("\n\n") + "\n"
}

struct Writer<'a> {
    page: &'a Page<'a>,
    gallery: &'a mut Gallery,
    blocks: Vec<String>,
    shown_frames: BTreeSet<(String, u64)>,
}

impl Writer<'_> {
    fn question(&mut self) {
        let (own, memory) = (&self.page.timelines[0], &self.page.task.memory);
        self.blocks
            .push(format!("# {}", self.text(self.page.question())));
        let length = own
            .duration
            .map(|seconds| format!(", {}", whole_clock(seconds)));
        self.blocks.push(format!(
            "Video: {}{}",
            self.video(&own.video),
            length.unwrap_or_default()
        ));
        let answer = memory.answer().unwrap_or_default();
        let option = |option: &String| match is_chosen(option, &answer) {
            true => format!("{} (**chosen**)", self.text(option)),
            false => self.text(option),
        };
        self.blocks.push(list(memory.options().iter().map(option)));
    }

    fn answer(&mut self, citations: &mut Citations) {
        let memory = &self.page.task.memory;
        self.heading("Answer", true);
        let Some(answer) = memory.answer() else {
            return self.blocks.push("Not answered yet.".to_owned());
        };
        self.blocks.push(paragraph("", &self.page.text(answer)));
        let verdict = citations.verdict();
        let facts = [
            Some(format!("**{}**", standing(&verdict).0)),
            memory.confidence().map(confidence),
            self.cited(&memory.answer_evidence()),
            resting_on(&verdict),
        ];
        self.blocks.push(joined(facts));
        self.blocks.push(standing(&verdict).1.to_owned());
        self.remarks(&verdict);
        self.frames(&self.page.frames_of_answer);
    }

    fn remarks(&mut self, verdict: &Verdict) {
        let problems = self.faults("Problem", &verdict.problems);
        let unconfirmed = (verdict.unconfirmed.iter())
            .map(|one| format!("Unconfirmed: {}", self.text(&one.explanation)));
        let notes = self.faults("Note", &verdict.warnings);
        let remarks = list(problems.chain(unconfirmed).chain(notes));
        self.blocks.push(remarks);
    }

    fn earlier_questions(&mut self) {
        let page = self.page;
        self.heading("Earlier questions", !page.earlier_questions.is_empty());
        for EarlierQuestion {
            memory,
            video,
            verdict,
        } in &page.earlier_questions
        {
            self.blocks
                .push(format!("### {}", self.text(memory.question())));
            self.blocks.extend(
                page.has_several_videos()
                    .then(|| format!("Video: {}", self.video(video))),
            );
            self.blocks.push(list(
                memory.options().iter().map(|option| self.text(option)),
            ));
            let Some(answer) = memory.answer() else {
                self.blocks.push("Not answered.".to_owned());
                continue;
            };
            self.blocks.push(paragraph("", &page.text(answer)));
            self.blocks.push(joined([
                Some(format!("**{}**", standing(verdict).0)),
                memory.confidence().map(confidence),
                self.cited(&memory.answer_evidence()),
            ]));
            self.remarks(verdict);
        }
    }

    fn finding(&mut self, finding: &Finding, citations: &mut Citations) {
        let (entry, page) = (finding.entry, self.page);
        let frames = entry
            .frame_interval()
            .map(|[first, last]| format!("frames {first}–{last}"));
        let heading = [
            Some(kind_of(entry).to_owned()),
            finding
                .times
                .map(|times| self.stretch(&finding.video, times))
                .or(frames),
            page.has_several_videos()
                .then(|| self.video(&finding.video)),
        ];
        self.blocks.push(format!("### {}", joined(heading)));
        let question = entry
            .text_at("question")
            .filter(|asked| asked != page.question());
        self.blocks
            .extend(question.map(|asked| format!("**Asked:** {}", self.text(asked))));
        let prefix = if entry.kind == Kind::Audio { "> " } else { "" };
        self.blocks
            .push(paragraph(prefix, &page.text(entry.text())));
        let problems = citations.problems_of(&finding.cites);
        let verdict = match (finding.cites.is_empty(), problems.is_empty()) {
            (true, _) => "Cites no evidence",
            (false, true) => "Evidence holds",
            (false, false) => "**Evidence fails**",
        };
        let facts = [
            Some(verdict.to_owned()),
            entry.confidence().map(confidence),
            self.cited(&finding.cites),
        ];
        self.blocks.push(joined(facts));
        let caveat = citations.caveat_of_finding(entry).map(|one| self.text(one));
        (self.blocks).push(list(self.faults("Problem", &problems).chain(caveat)));
        self.frames(&finding.frames);
    }

    fn frames(&mut self, frames: &[NamedFrame]) {
        for named in frames {
            let Some(still) = self.page.stills.of(named) else {
                continue;
            };
            let name = format!("Frame {} at {}", named.frame, clock(still.time));
            if !self.shown_frames.insert((named.video.clone(), named.frame)) {
                self.blocks.push(format!("{name} is shown above."));
                continue;
            }
            let remarks = [
                self.page
                    .has_several_videos()
                    .then(|| self.video(&named.video)),
                (!named.is_cited).then(|| "not in the cited images".to_owned()),
            ];
            let url = self.gallery.url_of_still(named.frame, still);
            self.figure(url, &name, remarks);
        }
    }

    fn journal(&mut self) {
        let notes = self.page.task.memory.entries(Kind::Note);
        let notes = list(notes.map(|note| {
            format!(
                "**{}:** {}",
                note.note_type().name(),
                self.text(note.text())
            )
        }));
        self.heading("Journal", !notes.is_empty());
        self.blocks.push(notes);
    }

    /// Each cited run, with its images.
    fn evidence(&mut self) {
        let task = self.page.task;
        let rows = task.rows_of(&Vec::from_iter(task.memory.cited_evidence()));
        self.heading("Evidence", !rows.is_empty());
        rows.iter().for_each(|row| self.run(row));
    }

    fn run(&mut self, row: &Evidence) {
        let facts = [
            Some(format!(
                "**{}** {}: {}",
                self.text(&row.id),
                row.tool.label(),
                self.text(&row.digest)
            )),
            self.page
                .has_several_videos()
                .then(|| self.video(&row.video)),
        ];
        self.blocks.push(joined(facts));
        for image in &row.images {
            let name = format!(
                "Image {}, {}",
                image.index,
                counted(image.cells.len(), "frame")
            );
            let ends = image.cells.first().zip(image.cells.last());
            let remarks = [
                ends.map(|(first, last)| self.stretch(&row.video, [first.time, last.time])),
                Some(self.text(self.page.who_saw(image))),
            ];
            let url = self.gallery.url_of_image(image);
            self.figure(url, &name, remarks);
        }
    }

    fn coverage(&mut self) {
        self.heading("What was looked at", true);
        for timeline in &self.page.timelines {
            let (coverage, video) = (timeline.coverage(), &timeline.video);
            let gap = |what, gaps: &[Stretch]| {
                Some(format!(
                    "longest stretch not {what}: {}",
                    self.stretch(video, *gaps.first()?)
                ))
            };
            let heard = match timeline.is_silent {
                true => "The file has no sound".to_owned(),
                false => format!("{:.0} s transcribed", coverage.transcribed.seconds),
            };
            let seen = format!(
                "{} acknowledged",
                counted(coverage.acknowledged.frames, "frame")
            );
            let lines = [
                joined([Some(seen), gap("seen", &coverage.unseen_gaps)]),
                joined([Some(heard), gap("heard", &coverage.unheard_gaps)]),
            ];
            self.blocks
                .extend(self.page.has_several_videos().then(|| self.video(video)));
            self.blocks.push(list(lines.into_iter()));
        }
    }

    fn heading(&mut self, title: &str, has_content: bool) {
        self.blocks
            .extend(has_content.then(|| format!("## {title}")));
    }

    fn figure(&mut self, url: Result<String, String>, name: &str, remarks: [Option<String>; 2]) {
        let caption = joined([Some(name.to_owned())].into_iter().chain(remarks));
        let picture = url.map_or_else(|why| self.text(why), |url| format!("![{name}]({url})"));
        self.blocks.push(format!("{picture}  \n{caption}"));
    }

    fn faults(&self, label: &str, problems: &[Problem]) -> std::vec::IntoIter<String> {
        let line = |problem: &Problem| format!("{label}: {}", self.text(&problem.fault));
        Vec::from_iter(problems.iter().map(line)).into_iter()
    }

    fn cited(&self, ids: &[String]) -> Option<String> {
        (!ids.is_empty()).then(|| format!("Cites {}", self.text(ids.join(", "))))
    }

    fn video(&self, video: &str) -> String {
        linked(
            self.text(self.page.label_of_video(video)),
            self.page.url_of(video),
        )
    }

    fn stretch(&self, video: &str, times: Stretch) -> String {
        linked(label_of(times), self.page.url_at(video, times[0]))
    }

    fn text(&self, text: impl AsRef<str>) -> String {
        inline(&self.page.text(text))
    }
}

fn linked(label: String, url: Option<String>) -> String {
    match url {
        Some(url) => format!("[{label}]({})", destination(&url)),
        None => label,
    }
}

fn joined(facts: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(facts.into_iter().flatten()).join(" · ")
}

fn list(items: impl Iterator<Item = String>) -> String {
    Vec::from_iter(items.map(|item| format!("- {item}"))).join("\n")
}

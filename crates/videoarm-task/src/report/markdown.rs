//! The answer and its findings as Markdown, short enough to paste into a ticket.

use std::collections::BTreeSet;

use itertools::Itertools;
use videoarm_core::media::time::{clock, whole_clock};

use super::escape::{destination, inline, paragraph};
use super::gallery::Gallery;
use super::page::{Finding, Page, label_of};
use super::stills::NamedFrame;
use super::text::{confidence, counted, footer, kind_of, name_of, resting_on, standing};
use crate::citations::{Problem, Verdict, is_chosen};
use crate::coverage::Stretch;
use crate::ledger::{Evidence, Line};
use crate::memory::{Kind, Memory};

pub(super) fn document(page: &Page, gallery: &mut Gallery) -> String {
    let mut document = Document {
        page,
        gallery,
        blocks: Vec::new(),
        shown_frames: BTreeSet::new(),
    };
    document.question();
    document.answer();
    document.earlier_questions();
    document.measurements();
    document.heading("Findings", !page.findings.is_empty());
    for finding in &page.findings {
        document.finding(finding);
    }
    document.journal();
    document.evidence();
    document.coverage();
    document.blocks.extend(["---".to_owned(), footer()]);
    document.blocks.join("\n\n") + "\n"
}

struct Document<'a> {
    page: &'a Page<'a>,
    gallery: &'a mut Gallery,
    blocks: Vec<String>,
    shown_frames: BTreeSet<(String, u64)>,
}

impl Document<'_> {
    fn question(&mut self) {
        let (own, memory) = (&self.page.timelines[0], &self.page.task.memory);
        self.push(format!("# {}", self.text(self.page.question())));
        let length = (own.duration).map_or(String::new(), |s| format!(", {}", whole_clock(s)));
        self.push(format!("Video: {}{length}", self.video(&own.video)));
        let answer = memory.answer().unwrap_or_default();
        let option = |option: &String| match is_chosen(option, &answer) {
            true => format!("{} (**chosen**)", self.text(option)),
            false => self.text(option),
        };
        self.push(list(memory.options().iter().map(option)));
    }

    fn answer(&mut self) {
        let memory = &self.page.task.memory;
        self.heading("Answer", true);
        let Some(answer) = memory.answer() else {
            return self.push("Not answered yet.".to_owned());
        };
        self.push(paragraph("", &self.page.text(answer)));
        let verdict = &self.page.verdict;
        let [_, _, meaning] = standing(verdict);
        self.basis(memory, verdict, resting_on(verdict));
        self.push(meaning.to_owned());
        self.remarks(verdict);
        self.frames(&self.page.frames_of_answer);
    }

    /// An answer's verdict, its confidence, what it cites, and `more`.
    fn basis(&mut self, memory: &Memory, verdict: &Verdict, more: Option<String>) {
        let [_, summary, _] = standing(verdict);
        self.push(joined([
            Some(format!("**{summary}**")),
            memory.confidence().map(confidence),
            self.cited(&memory.answer_evidence()),
            more,
        ]));
    }

    fn remarks(&mut self, verdict: &Verdict) {
        let problems = self.faults("Problem", &verdict.problems);
        let unconfirmed = (verdict.unconfirmed.iter())
            .map(|one| format!("Unconfirmed: {}", self.text(&one.explanation)));
        let notes = self.faults("Note", &verdict.warnings);
        let remarks = list(problems.chain(unconfirmed).chain(notes));
        self.push(remarks);
    }

    fn earlier_questions(&mut self) {
        let page = self.page;
        self.heading("Earlier questions", !page.earlier_questions.is_empty());
        for earlier in &page.earlier_questions {
            let (memory, verdict) = (&earlier.memory, &earlier.verdict);
            self.push(format!("### {}", self.text(memory.question())));
            let video = self.video_among_several(&earlier.video);
            self.push(video.map_or(String::new(), |video| format!("Video: {video}")));
            self.push(list(memory.options().iter().map(|one| self.text(one))));
            let Some(answer) = memory.answer() else {
                self.push("Not answered.".to_owned());
                continue;
            };
            self.push(paragraph("", &page.text(answer)));
            self.basis(memory, verdict, None);
            self.remarks(verdict);
        }
    }

    fn measurements(&mut self) {
        let mut title = "";
        for listing in super::measurements::listings(self.page) {
            if std::mem::replace(&mut title, listing.title) != listing.title {
                self.heading(title, true);
            }
            let video = self.video_among_several(listing.video);
            self.push(video.map_or(String::new(), |video| format!("Video: {video}")));
            let item = |(number, line): (usize, &&Line)| {
                let mark = if listing.is_numbered {
                    format!("{number}.")
                } else {
                    "-".to_owned()
                };
                format!(
                    "{mark} {} {}",
                    linked(
                        clock(line.start_time),
                        self.page.url_at(listing.video, line.start_time)
                    ),
                    self.text(&line.text)
                )
            };
            self.push((1..).zip(&listing.lines).map(item).join("\n"));
            if listing.omitted > 0 {
                self.push(format!("Left out: {} later ones.", listing.omitted));
            }
        }
    }

    fn finding(&mut self, finding: &Finding) {
        let (entry, page) = (finding.entry, self.page);
        let frames = (entry.frame_interval()).map(|[first, last]| format!("frames {first}–{last}"));
        let times = (finding.times).map(|times| self.stretch(&finding.video, times));
        let heading = [
            Some(kind_of(entry).to_owned()),
            times.or(frames),
            self.video_among_several(&finding.video),
        ];
        self.push(format!("### {}", joined(heading)));
        if let Some(asked) = entry.text_at("question").filter(|q| q != page.question()) {
            self.push(format!("**Asked:** {}", self.text(asked)));
        }
        let prefix = if entry.kind == Kind::Audio { "> " } else { "" };
        self.push(paragraph(prefix, &page.text(entry.text())));
        let verdict = match finding.standing() {
            ("fails", verdict) => format!("**{verdict}**"),
            (_, verdict) => verdict.to_owned(),
        };
        let facts = [
            Some(verdict),
            entry.confidence().map(confidence),
            self.cited(&finding.cites),
        ];
        self.push(joined(facts));
        let caveat = finding.caveat.as_ref().map(|one| self.text(one));
        self.push(list(
            self.faults("Problem", &finding.problems).chain(caveat),
        ));
        self.frames(&finding.frames);
    }

    fn frames(&mut self, frames: &[NamedFrame]) {
        for named in frames {
            let Some(still) = self.page.stills.of(named) else {
                continue;
            };
            let name = format!("Frame {} at {}", named.frame, clock(still.time));
            if !self.shown_frames.insert((named.video.clone(), named.frame)) {
                self.push(format!("{name} is shown above."));
                continue;
            }
            let remarks = [
                self.video_among_several(&named.video),
                (!named.is_cited).then(|| "not in the cited images".to_owned()),
            ];
            let url = self.gallery.url_of_still(named.frame, still);
            self.figure(url, &name, remarks);
        }
    }

    fn journal(&mut self) {
        let notes = self.page.task.memory.entries(Kind::Note);
        let notes = list(notes.map(|note| {
            let name = note.note_type().name();
            format!("**{name}:** {}", self.text(note.text()))
        }));
        self.heading("Journal", !notes.is_empty());
        self.push(notes);
    }

    /// Each cited run, with its images.
    fn evidence(&mut self) {
        let task = self.page.task;
        let rows = task.rows_of(&Vec::from_iter(task.memory.cited_evidence()));
        self.heading("Evidence", !rows.is_empty());
        rows.iter().for_each(|row| self.run(row));
    }

    fn run(&mut self, row: &Evidence) {
        let (id, digest) = (self.text(&row.id), self.text(&row.digest));
        let summary = format!("**{id}** {}: {digest}", row.tool.label());
        let video = self.video_among_several(&row.video);
        self.push(joined([Some(summary), video]));
        for image in &row.images {
            let ends = image.cells.first().zip(image.cells.last());
            let remarks = [
                ends.map(|(first, last)| self.stretch(&row.video, [first.time, last.time])),
                Some(self.text(self.page.who_saw(image))),
            ];
            let url = self.gallery.url_of_image(image);
            self.figure(url, &name_of(image), remarks);
        }
    }

    fn coverage(&mut self) {
        self.heading("What was looked at", true);
        for timeline in &self.page.timelines {
            let (coverage, video) = (timeline.coverage(), &timeline.video);
            let gap = |what, gaps: &[Stretch]| {
                let stretch = self.stretch(video, *gaps.first()?);
                Some(format!("longest stretch not {what}: {stretch}"))
            };
            let heard = match timeline.is_silent {
                true => "The file has no sound".to_owned(),
                false => format!("{:.0} s transcribed", coverage.transcribed.seconds),
            };
            let seen = counted(coverage.acknowledged.frames, "frame") + " acknowledged";
            let lines = [
                joined([Some(seen), gap("seen", &coverage.unseen_gaps)]),
                joined([Some(heard), gap("heard", &coverage.unheard_gaps)]),
            ];
            self.push(self.video_among_several(video).unwrap_or_default());
            self.push(list(lines.into_iter()));
        }
    }

    /// Adds a block, unless it is empty.
    fn push(&mut self, block: String) {
        self.blocks.extend((!block.is_empty()).then_some(block));
    }

    fn heading(&mut self, title: &str, has_content: bool) {
        self.blocks
            .extend(has_content.then(|| format!("## {title}")));
    }

    fn figure(&mut self, url: Result<String, String>, name: &str, remarks: [Option<String>; 2]) {
        let caption = joined([Some(name.to_owned())].into_iter().chain(remarks));
        let picture = url.map_or_else(|why| self.text(why), |url| format!("![{name}]({url})"));
        self.push(format!("{picture}  \n{caption}"));
    }

    fn faults(&self, label: &str, problems: &[Problem]) -> std::vec::IntoIter<String> {
        let line = |problem: &Problem| format!("{label}: {}", self.text(&problem.fault));
        Vec::from_iter(problems.iter().map(line)).into_iter()
    }

    fn cited(&self, ids: &[String]) -> Option<String> {
        (!ids.is_empty()).then(|| format!("Cites {}", self.text(ids.join(", "))))
    }

    fn video(&self, video: &str) -> String {
        let label = self.text(self.page.label_of_video(video));
        linked(label, self.page.url_of(video))
    }

    /// Names the video only where the task has more than one.
    fn video_among_several(&self, video: &str) -> Option<String> {
        self.page.has_several_videos().then(|| self.video(video))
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
    facts.into_iter().flatten().join(" · ")
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.map(|item| format!("- {item}")).join("\n")
}

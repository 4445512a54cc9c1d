//! What both kinds of report know of a task: its findings in place, its links, and its text as it
//! may be shown.

use std::collections::{BTreeSet, HashMap};

use videoarm_core::media::time::whole_clock;
use videoarm_core::system::Context;
use videoarm_core::text::{printable, redact_urls};

use super::link::Link;
use super::local_paths::LocalPaths;
use super::stills::{NamedFrame, Stills};
use crate::citations::{Citations, Problem, Seen, Verdict};
use crate::coverage::{Stretch, Timeline, timelines};
use crate::frame_times::frame_index;
use crate::ledger::{Image, Range};
use crate::memory::{Entry, Kind, Memory};
use crate::review::OWN_REVIEW;
use crate::store::Task;

pub(super) struct Page<'a> {
    pub(crate) task: &'a Task,
    /// One for each video, the task's own first.
    pub(crate) timelines: Vec<Timeline>,
    /// In the order in which they were made.
    pub(crate) findings: Vec<Finding<'a>>,
    /// The verdict on the current answer.
    pub(crate) verdict: Verdict,
    pub(crate) frames_of_answer: Vec<NamedFrame>,
    /// Oldest first.
    pub(crate) earlier_questions: Vec<EarlierQuestion>,
    pub(crate) stills: Stills,
    local_paths: LocalPaths,
    /// By the video's name.
    links: HashMap<String, Link>,
}

pub(super) struct EarlierQuestion {
    /// The memory as it is with this question as the current one.
    pub(crate) memory: Memory,
    pub(crate) video: String,
    pub(crate) verdict: Verdict,
}

pub(super) struct Finding<'a> {
    pub(crate) entry: Entry<'a>,
    /// The id of its element. The entries' own ids may repeat, where they were written by hand.
    pub(crate) anchor: String,
    pub(crate) video: String,
    pub(crate) times: Option<Stretch>,
    pub(crate) cites: Vec<String>,
    pub(crate) frames: Vec<NamedFrame>,
    /// What is wrong with the evidence that it cites.
    pub(crate) problems: Vec<Problem>,
    /// Says which of its quotations are unconfirmed, if any.
    pub(crate) caveat: Option<String>,
}

impl Finding<'_> {
    /// The style of its badge, and its verdict in a few words.
    pub(crate) fn standing(&self) -> (&'static str, &'static str) {
        match (self.cites.is_empty(), self.problems.is_empty()) {
            (true, _) => ("unchecked", "Cites no evidence"),
            (false, true) => ("holds", "Evidence holds"),
            (false, false) => ("fails", "Evidence fails"),
        }
    }
}

impl<'a> Page<'a> {
    pub(crate) fn of(ctx: &Context, task: &'a Task, shows_local_paths: bool) -> Self {
        let timelines = timelines(task);
        let link = |timeline: &Timeline| {
            let mut sources = task.sources_of(&timeline.video);
            let url = sources.find_map(|video| video.url.as_ref())?;
            Some((timeline.video.clone(), Link::to(&redact_urls(url))?))
        };
        let mut citations = Citations::of(task);
        let findings = placed_findings(ctx, task, &mut citations);
        let frames_of_answer = frames_of_answer(task);
        let of_findings = findings.iter().flat_map(|finding| &finding.frames);
        let named = frames_of_answer.iter().chain(of_findings);
        let earlier = |then: Task| EarlierQuestion {
            verdict: Citations::of(&then).verdict(),
            video: then.video().name.clone(),
            memory: then.memory.clone(),
        };
        Self {
            task,
            earlier_questions: task.earlier_questions().map(earlier).collect(),
            stills: Stills::draw(ctx, task, named),
            findings,
            verdict: citations.verdict(),
            frames_of_answer,
            local_paths: match shows_local_paths {
                true => LocalPaths::default(),
                false => LocalPaths::of(task, ctx.settings.home_folder.as_deref()),
            },
            links: timelines.iter().filter_map(link).collect(),
            timelines,
        }
    }

    pub(crate) fn has_several_videos(&self) -> bool {
        self.timelines.len() > 1
    }

    pub(crate) fn question(&self) -> &'a str {
        let question = Some(self.task.memory.question()).filter(|q| !q.trim().is_empty());
        question.unwrap_or("No question was set")
    }

    /// Text that is not our own, without credentials, control characters or local folders.
    pub(crate) fn text(&self, text: impl AsRef<str>) -> String {
        let text = redact_urls(&text.as_ref().replace("\r\n", "\n"));
        printable(&self.local_paths.hidden_in(&text))
    }

    pub(crate) fn command(&self, line: &str) -> String {
        self.text(self.local_paths.hidden_in_command(line))
    }

    /// Its title, or else its name.
    pub(crate) fn label_of_video<'b>(&'b self, video: &'b str) -> &'b str {
        let title = self.task.memory.metadata("title").as_str();
        title
            .filter(|_| !self.has_several_videos() && video == self.task.video().name)
            .unwrap_or(video)
    }

    /// Where the source can be opened.
    pub(crate) fn url_of(&self, video: &str) -> Option<String> {
        Some(self.links.get(video)?.page().to_owned())
    }

    /// Where the source can be opened at a moment.
    pub(crate) fn url_at(&self, video: &str, seconds: f64) -> Option<String> {
        self.links.get(video)?.at(seconds)
    }

    pub(crate) fn who_saw(&self, image: &Image) -> String {
        let consumers = self.task.reviews.consumers.iter();
        let viewers = consumers.filter(|consumer| consumer.viewed.contains(&image.index));
        let viewers: Vec<_> = viewers.map(|consumer| consumer.id.as_str()).collect();
        match viewers.as_slice() {
            [] => "not acknowledged".to_owned(),
            [OWN_REVIEW] => "acknowledged".to_owned(),
            _ => format!("acknowledged by {}", viewers.join(", ")),
        }
    }
}

/// A stretch as it is shown, such as "1:30–1:45".
pub(super) fn label_of([start, end]: Stretch) -> String {
    if end.is_infinite() {
        return format!("{} to the end", whole_clock(start));
    }
    match (whole_clock(start), whole_clock(end)) {
        (start, end) if start == end => start,
        (start, end) => format!("{start}–{end}"),
    }
}

/// The frames that the answer names. Only those in its cited images count, because an answer's
/// times are as often those of speech.
fn frames_of_answer(task: &Task) -> Vec<NamedFrame> {
    let rows = task.answer_rows();
    // A reader has to check the frames that the agent vouches for.
    let seen = Seen::of(task, &rows).cells.into_iter();
    let seen = String::from_iter(seen.map(|cell| format!("\nframe {}", cell.frame)));
    let answer = task.memory.answer().unwrap_or_default() + &seen;
    let videos = BTreeSet::from_iter(rows.iter().map(|row| &row.video));
    let of_video = |video: &String| NamedFrame::all((&answer, None), video, &rows, None);
    videos.into_iter().flat_map(of_video).collect()
}

fn placed_findings<'a>(
    ctx: &Context,
    task: &'a Task,
    citations: &mut Citations,
) -> Vec<Finding<'a>> {
    let mut entries: Vec<_> = task.memory.findings().collect();
    // Each question counts its iterations anew.
    let current = BTreeSet::from_iter(task.memory.current_findings().map(|entry| entry.id()));
    entries.sort_by_cached_key(|entry| {
        let iteration = current.contains(&entry.id()).then(|| entry.iteration());
        (iteration, entry.number())
    });
    let (mut findings, mut indices) = (Vec::new(), HashMap::new());
    for (nth, entry) in entries.into_iter().enumerate() {
        let cites = entry.evidence();
        let rows = task.rows_of(&cites);
        let cited_video = rows.first().map_or(&task.video().name, |row| &row.video);
        let video = entry.text_at("video").unwrap_or(cited_video.clone());
        let index = (indices.entry(video.clone()))
            .or_insert_with(|| frame_index(ctx, task, &video))
            .as_ref();
        let times = entry.times().or_else(|| {
            let frames = entry.frame_interval()?;
            let index = index.filter(|index| frames[0] <= index.last_frame())?;
            Some(frames.map(|frame| index.time_of(frame.min(index.last_frame()))))
        });
        // An interval that is all of the evidence singles out no frame, and nor does a quote.
        let whole = Range::of_video(&rows, &video);
        let interval = (entry.frame_interval())
            .filter(|&frames| Some(frames) != whole.and_then(|range| range.frame_interval));
        let frames = match entry.kind {
            Kind::Audio => Vec::new(),
            _ => NamedFrame::all((&entry.text(), interval), &video, &rows, index),
        };
        findings.push(Finding {
            entry,
            anchor: format!("finding-{nth}"),
            video,
            times,
            problems: citations.problems_of(&cites),
            caveat: citations.caveat_of_finding(entry),
            cites,
            frames,
        });
    }
    findings
}

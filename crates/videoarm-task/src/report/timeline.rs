//! One video's lanes: what was extracted, acknowledged and transcribed, and where the findings are.

use std::fmt::{Result, Write};

use super::Page;
use super::html::{Text, counted};
use crate::coverage::{Frames, Stretch, Timeline, length};
use videoarm_core::media::time::whole_clock;

const MAX_AXIS_LABELS: f64 = 6.0;

impl Page<'_> {
    pub(super) fn timeline(&mut self, timeline: &Timeline) -> Result {
        let (coverage, end, video) = (timeline.coverage(), timeline.end(), &timeline.video);
        write!(self.html, "<div class='card timeline'>")?;
        if self.has_several_videos {
            write!(self.html, "<h3>{}</h3>", self.video_name(video))?;
        }
        let ticks = |times: &[f64]| marks(times.iter().map(|&time| [time; 2]), end);
        let heard = match (timeline.is_silent, coverage.transcribed.seconds) {
            (true, _) => "the file has no sound".to_owned(),
            (false, 0.0) => "nothing".to_owned(),
            (false, seconds) => format!("{} of {}", span(seconds), span(end)),
        };
        let lanes = [
            (
                "Extracted",
                frames(&coverage.extracted),
                ticks(&timeline.extracted),
            ),
            (
                "Acknowledged",
                frames(&coverage.acknowledged),
                ticks(&timeline.acknowledged),
            ),
            (
                "Transcribed",
                heard,
                marks(timeline.transcribed.iter().copied(), end),
            ),
        ];
        for (name, summary, marks) in lanes {
            self.lane(name, &summary, &marks)?;
        }
        let mut placed: Vec<_> = (self.findings.iter())
            .filter(|finding| finding.video == *video)
            .filter_map(|finding| Some((finding, finding.times?)))
            .collect();
        // The short ones are drawn last, where they can be clicked.
        placed.sort_by(|a, b| length(&b.1).total_cmp(&length(&a.1)));
        let links: String = (placed.iter())
            .map(|(finding, times)| {
                let (anchor, id) = (finding.anchor, Text(finding.entry.id()));
                let mark = marks([*times].into_iter(), end);
                format!("<a href='#finding-{anchor}' aria-label='{id}'>{mark}</a>")
            })
            .collect();
        self.lane("Findings", &counted(placed.len(), "finding"), &links)?;
        self.axis(end)?;

        let unseen = ("not seen", coverage.unseen_gaps.first());
        let gaps = [unseen, ("not heard", coverage.unheard_gaps.first())].map(|(what, gap)| {
            let (times, lasting) = (self.stretch(video, *gap?), span(length(gap?)));
            Some(format!(
                "<span>Longest stretch {what}: {times} ({lasting})</span>"
            ))
        });
        let gaps: String = gaps.into_iter().flatten().collect();
        write!(self.html, "<p class='gaps'>{gaps}</p></div>")
    }

    fn lane(&mut self, name: &str, summary: &str, marks: &str) -> Result {
        write!(
            self.html,
            "<div class='lane {}'><p><b>{name}</b> <span>{summary}</span></p>\
             <div class='track'>{marks}</div></div>",
            name.to_lowercase()
        )
    }

    fn axis(&mut self, end: f64) -> Result {
        let steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].map(f64::from);
        let shortest = end / MAX_AXIS_LABELS;
        let step = steps.into_iter().find(|&step| step >= shortest);
        let step = step.unwrap_or((shortest / 3600.0).ceil() * 3600.0);
        write!(self.html, "<div class='axis' aria-hidden='true'>")?;
        // The last label is the end itself, so the one before it must keep its distance.
        let times = (0..).map(|nth| f64::from(nth) * step);
        for time in times.take_while(|&time| time < end * 0.84).chain([end]) {
            let (left, label) = (percent(time, end), whole_clock(time));
            write!(self.html, "<span style='left:{left:.1}%'>{label}</span>")?;
        }
        write!(self.html, "</div>")
    }
}

/// Marks that would fall on the same spot are drawn once.
fn marks(stretches: impl Iterator<Item = Stretch>, end: f64) -> String {
    let mark = |[from, to]: Stretch| {
        let (left, right) = (percent(from, end), percent(to, end));
        format!("<i style='left:{left:.1}%;width:{:.1}%'></i>", right - left)
    };
    let mut marks: Vec<_> = stretches.map(mark).collect();
    marks.dedup();
    marks.concat()
}

fn percent(time: f64, end: f64) -> f64 {
    (time / end.max(0.001) * 100.0).clamp(0.0, 100.0)
}

fn frames(frames: &Frames) -> String {
    let count = counted(frames.frames, "frame");
    match frames.max_gap_seconds {
        _ if frames.frames == 0 => "nothing".to_owned(),
        Some(gap) => format!("{count}, gaps up to {}", span(gap)),
        None => count,
    }
}

/// A length of time, which should not read like a moment.
fn span(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        0 => format!("{seconds:.2} s"),
        1..10 => format!("{seconds:.1} s"),
        10..60 => format!("{whole} s"),
        60..3600 => format!("{} min {} s", whole / 60, whole % 60),
        _ => format!("{} h {} min", whole / 3600, whole / 60 % 60),
    }
}

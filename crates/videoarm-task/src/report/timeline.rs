//! Each video's lanes: what was extracted, acknowledged and transcribed, and where the findings are.

use maud::{Markup, html};
use videoarm_core::media::time::whole_clock;

use super::page::Page;
use super::text::counted;
use crate::coverage::{Frames, Stretch, Timeline, length};

const MAX_AXIS_LABELS: f64 = 6.0;
/// The last label is the end itself, so no other may stand beyond this share of the axis.
const MAX_INNER_LABEL_SHARE: f64 = 0.84;

pub(super) fn section(page: &Page) -> Markup {
    html! {
        section #coverage {
            h2 { "What was looked at" }
            @for timeline in &page.timelines { (card(page, timeline)) }
        }
    }
}

fn card(page: &Page, timeline: &Timeline) -> Markup {
    let (coverage, end, video) = (timeline.coverage(), timeline.end(), &timeline.video);
    let ticks = |times: &[f64]| marks(times.iter().map(|&time| [time; 2]), end);
    let heard = match (timeline.is_silent, coverage.transcribed.seconds) {
        (true, _) => "the file has no sound".to_owned(),
        (false, 0.0) => "nothing".to_owned(),
        (false, seconds) if timeline.duration.is_none() => span(seconds),
        (false, seconds) => format!("{} of {}", span(seconds), span(end)),
    };
    let longest_gaps = [
        ("not seen", coverage.unseen_gaps.first()),
        ("not heard", coverage.unheard_gaps.first()),
    ];
    html! {
        div.card.timeline {
            @if page.has_several_videos() { h3 { (page.video_name(video)) } }
            (lane("Extracted", &frames(&coverage.extracted), ticks(&timeline.extracted)))
            (lane("Acknowledged", &frames(&coverage.acknowledged), ticks(&timeline.acknowledged)))
            (lane("Transcribed", &heard, marks(timeline.transcribed.iter().copied(), end)))
            (lane_of_findings(page, video, end))
            (axis(end))
            p.gaps {
                @for (what, gap) in longest_gaps {
                    @if let Some(gap) = gap {
                        span {
                            "Longest stretch " (what) ": " (page.stretch(video, *gap))
                            @if gap[1].is_finite() { " (" (span(length(gap))) ")" }
                        }
                    }
                }
            }
        }
    }
}

fn lane(name: &str, summary: &str, marks: Markup) -> Markup {
    html! {
        div.lane.(name.to_lowercase()) {
            p { b { (name) } " " span { (summary) } }
            div.track { (marks) }
        }
    }
}

fn lane_of_findings(page: &Page, video: &str, end: f64) -> Markup {
    let mut placed: Vec<_> = (page.findings.iter())
        .filter(|finding| finding.video == video)
        .filter_map(|finding| Some((finding, finding.times?)))
        .collect();
    // The short ones are drawn last, where they can be clicked.
    placed.sort_by(|a, b| length(&b.1).total_cmp(&length(&a.1)));
    let links = html! {
        @for (finding, times) in &placed {
            a href={ "#" (finding.anchor) } aria-label=(page.text(finding.entry.id())) {
                (marks([*times], end))
            }
        }
    };
    lane("Findings", &counted(placed.len(), "finding"), links)
}

fn axis(end: f64) -> Markup {
    let steps = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800].map(f64::from);
    let shortest = end / MAX_AXIS_LABELS;
    let step = steps.into_iter().find(|&step| step >= shortest);
    let step = step.unwrap_or((shortest / 3600.0).ceil() * 3600.0);
    let times = (0..).map(|nth| f64::from(nth) * step);
    let times = times.take_while(|&time| time < end * MAX_INNER_LABEL_SHARE);
    html! {
        div.axis aria-hidden="true" {
            @for time in times.chain([end]) {
                span style=(format!("left:{:.1}%", percent(time, end))) { (whole_clock(time)) }
            }
        }
    }
}

/// Marks that would fall on the same spot are drawn once.
fn marks(stretches: impl IntoIterator<Item = Stretch>, end: f64) -> Markup {
    let style = |[from, to]: Stretch| {
        let (left, right) = (percent(from, end), percent(to, end));
        format!("left:{left:.1}%;width:{:.1}%", right - left)
    };
    let mut styles: Vec<_> = stretches.into_iter().map(style).collect();
    styles.dedup();
    html! { @for style in styles { i style=(style) {} } }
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

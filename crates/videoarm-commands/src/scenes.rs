//! `videoarm-scenes`: the cuts of a film and the changes of a screen.

use serde::Serialize;
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::{round_millis, whole_clock};
use videoarm_core::media::{FrameIndex, Meta};
use videoarm_core::scenes::picks;
use videoarm_core::scenes::scan::Scan;
use videoarm_core::scenes::timeline::{self, SceneKind};
use videoarm_core::system::Result;
use videoarm_task::evidence::{Line, Range, Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;

use crate::completion::{Completion, IncompleteReason, Outcome};
use crate::paging::fitting;
use crate::requests::scenes::Request;
use crate::session::Session;

/// Room for the evidence keys and the rest of a reply that is not its list.
const ENVELOPE_CHARS: usize = 1000;

#[derive(Debug, Serialize)]
pub struct Reply {
    pub scenes: Vec<Scene>,
    /// How many scenes `--max` dropped.
    pub omitted: usize,
    pub video: String,
    pub meta: Meta,
    #[serde(flatten)]
    pub recorded: Recorded,
    #[serde(flatten)]
    pub completion: Completion,
}

#[derive(Debug, Serialize)]
pub struct Scene {
    pub start_time: f64,
    pub end_time: f64,
    pub frame: u64,
    pub frame_time: f64,
    pub kind: SceneKind,
    pub score: f64,
    #[serde(rename = "box", skip_serializing_if = "Option::is_none")]
    pub area: Option<Rect>,
}

pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    Outcome::of(session, list(session, &request), request)
}

fn list(session: &Session, request: &Request) -> Result<Reply> {
    let (ctx, video) = (&session.ctx, session.open(&request.video)?);
    let scan = video.scenes(request.range())?;
    let media = video.media()?;
    let (_, index) = media.video()?;
    let (chosen, omitted) = choose(&scan, index, request.max);
    let chosen = chosen.get(request.skip..).unwrap_or_default();

    let (source, command) = (video.source(), session.offer(request.clone()));
    let mut scenes: Vec<Scene> = chosen.iter().map(|scene| shown(scene, index)).collect();
    let envelope = ENVELOPE_CHARS + 2 * command.text().len() + session.form.size(&ctx.warnings());
    let sizes = scenes.iter().map(|scene| session.form.item_size(scene));
    scenes.truncate(fitting(
        sizes,
        session.form.page_size().saturating_sub(envelope),
    ));
    let page = &chosen[..scenes.len()];

    let run = Run {
        tool: Tool::Scenes,
        video: VideoIdentity::of_run(ctx, source, Some(&media.path), Some(media.duration)),
        command: command.request.words(),
        digest: digest(&scenes, omitted),
        ranges: Vec::from_iter(page.first().zip(page.last()).map(|(first, last)| Range {
            start_time: round_millis(index.time_of(first.first)),
            end_time: round_millis(index.end_of(last.last)),
            frame_interval: Some([first.first, last.last]),
        })),
        text: page.iter().zip(&scenes).map(evidence_line).collect(),
        images: Vec::new(),
    };
    let recorded = session.record(&request.memory, run)?;
    let next = Request {
        skip: request.skip + page.len(),
        ..request.clone()
    };
    let completion = if page.len() < chosen.len() {
        Completion::partial(session, IncompleteReason::Page, next)
    } else if !scan.is_complete() {
        Completion::partial(session, IncompleteReason::Budget, next)
    } else {
        Completion::whole(session)
    };
    Ok(Reply {
        scenes,
        omitted,
        video: source.name(),
        meta: media.meta(),
        recorded,
        completion,
    })
}

/// The scenes that are final, and how many the cap dropped.
fn choose(scan: &Scan, index: &FrameIndex, max: Option<u32>) -> (Vec<timeline::Scene>, usize) {
    let mut scenes = scan.scenes(index);
    match (scan.is_complete(), max) {
        (true, None) => (scenes, 0),
        (true, Some(max)) => {
            let time_of = |frame| index.time_of(frame);
            let kept = picks::strongest_scenes(&scenes, max as usize, &time_of);
            let omitted = scenes.len() - kept.len();
            (kept, omitted)
        }
        // The last scene has no end yet, and may still take in what follows.
        (false, None) => {
            scenes.pop();
            (scenes, 0)
        }
        // The strongest cannot be named before all are known.
        (false, Some(_)) => (Vec::new(), 0),
    }
}

fn shown(scene: &timeline::Scene, index: &FrameIndex) -> Scene {
    Scene {
        start_time: round_millis(index.time_of(scene.first)),
        end_time: round_millis(index.end_of(scene.last)),
        frame: scene.best,
        frame_time: round_millis(index.time_of(scene.best)),
        kind: scene.kind,
        score: scene.score,
        area: scene.area,
    }
}

fn evidence_line((scene, shown): (&timeline::Scene, &Scene)) -> Line {
    let text = match scene.area {
        Some(area) => format!("change in {area}, best at frame {}", scene.best),
        None => format!("shot, best at frame {}", scene.best),
    };
    Line {
        start_time: shown.start_time,
        end_time: shown.end_time,
        frame_interval: Some([scene.first, scene.last]),
        text,
        spoken: false,
    }
}

fn digest(scenes: &[Scene], omitted: usize) -> String {
    let (Some(first), Some(last)) = (scenes.first(), scenes.last()) else {
        return "no scenes listed".to_owned();
    };
    let count = |kind| scenes.iter().filter(|scene| scene.kind == kind).count();
    format!(
        "{} scenes ({} cuts, {} changes, {omitted} omitted), {}-{}",
        scenes.len(),
        count(SceneKind::Cut),
        count(SceneKind::Change),
        whole_clock(first.start_time),
        whole_clock(last.end_time),
    )
}

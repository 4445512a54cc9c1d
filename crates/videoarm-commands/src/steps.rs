//! `videoarm-steps`: what was clicked, typed and run, and what followed.

use serde::Serialize;
use videoarm_core::Video;
use videoarm_core::media::time::round_millis;
use videoarm_core::steps::{self, Action};
use videoarm_core::system::Result;
use videoarm_task::evidence::{Line, Range, Tool};

use crate::batch::acknowledge_first;
use crate::completion::Outcome;
use crate::images::Image;
use crate::measured::{Entry, Measured};
use crate::recording::written;
use crate::requests::steps::Request;
use crate::session::Session;

/// What the images may take of a page, since they are drawn after it is cut.
const MAX_STEPS_WITH_IMAGES: usize = 23;

/// One page of steps, in order of time.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) steps: Vec<Step>,
    /// How many came before this page.
    #[serde(skip)]
    pub(crate) skipped: usize,
    #[serde(flatten)]
    pub(crate) measured: Measured,
}

#[derive(Debug, Serialize)]
pub(crate) struct Step {
    pub(crate) time: f64,
    frame: u64,
    action: Action,
    target: Option<String>,
    text: Option<String>,
    x: Option<usize>,
    y: Option<usize>,
    /// Empty where only the picture changed, and null where nothing followed.
    result: Option<String>,
    /// The result's text went, rather than came.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    gone: bool,
    response_seconds: Option<f64>,
    doubtful: bool,
    #[serde(skip)]
    pub(crate) found: steps::Step,
}

/// At the budget it gives only `next`, as no step is sure before its range is measured and read.
pub fn run(session: &Session, mut request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    let video = session.open(&request.video)?;
    request.images.opens_batch |=
        acknowledge_first(session, &mut request.images.viewed, &request.memory, None)?;
    Outcome::of(session, list(session, &request, &video), request)
}

fn list(session: &Session, request: &Request, video: &Video) -> Result<Reply> {
    let language = request.ocr_options.ocr_language.clone().unwrap_or_default();
    let found = video.steps(request.range.into(), &language)?;
    let rest = found.steps.get(request.skip..).unwrap_or_default();
    let most = if request.images.grid {
        MAX_STEPS_WITH_IMAGES
    } else {
        usize::MAX
    };
    let mut reply = Reply {
        steps: rest.iter().take(most).map(shown).collect(),
        skipped: request.skip,
        measured: Measured::of(session, video, &found.coverage)?,
    };
    (session.pager(request.clone())).trim(&mut reply, |reply| &mut reply.steps);
    let page = &rest[..reply.steps.len()];
    let grids = if request.images.grid {
        video.steps_grid(page)?
    } else {
        Vec::new()
    };
    let entry = Entry {
        tool: Tool::Steps,
        request: request.clone().into(),
        memory: &request.memory,
        opens_batch: request.images.opens_batch,
        digest: format!("{} of {} steps", page.len(), found.steps.len()),
        lines: page.iter().map(line).collect(),
        images: (grids.into_iter().enumerate())
            .map(|(number, grid)| Image::of(number, grid))
            .collect(),
    };
    reply
        .measured
        .record(session, video, &found.coverage, entry)?;
    let next = Request {
        skip: request.skip + page.len(),
        ..request.clone()
    };
    let next = (page.len() < rest.len()).then(|| next.into());
    reply
        .measured
        .end(session, &found.coverage, request.clone().into(), next);
    Ok(reply)
}

fn shown(step: &steps::Step) -> Step {
    let response = step.response.as_ref();
    Step {
        time: round_millis(step.span.start),
        frame: step.frame,
        action: step.action,
        target: step.target.clone(),
        text: step.text.clone(),
        x: step.place.map(|place| place.x),
        y: step.place.map(|place| place.y),
        result: response.map(|response| response.text.clone()),
        gone: response.is_some_and(|response| response.is_gone),
        response_seconds: response.map(|response| round_millis(response.seconds)),
        doubtful: step.is_doubtful,
        found: step.clone(),
    }
}

fn line(step: &steps::Step) -> Line {
    let range = Range {
        start_time: round_millis(step.span.start),
        end_time: round_millis(step.span.end),
        frame_interval: Some([step.frame, step.last_frame]),
    };
    written(range, &step.to_string())
}

//! `videoarm-compare`: how two recordings of one flow differ.

use std::path::PathBuf;

use serde::Serialize;
use videoarm_core::compare::{self, Comparison, DifferenceKind};
use videoarm_core::frames::mosaic::{self, Pick};
use videoarm_core::geometry::Rect;
use videoarm_core::media::time::round_millis;
use videoarm_core::message;
use videoarm_core::system::Result;
use videoarm_core::{Source, Video};
use videoarm_task::evidence::{self, Recorded, Run, Tool};
use videoarm_task::identity::VideoIdentity;
use videoarm_task::review::PendingBatch;

use crate::batch::{acknowledge_first, record_all_for_review};
use crate::beginning::{answer, beginning, metadata_of};
use crate::completion::{Completion, Outcome};
use crate::images::{Image, adopt};
use crate::recording::{self, written};
use crate::requests::compare::Request;
use crate::requests::shared::MemoryArg;
use crate::requests::texts::check_texts;
use crate::session::{Next, Session};

/// Past the first few, differences are those of the two users rather than of the app.
const MAX_DIFFERENCES: usize = 8;
/// With less of either recording aligned, finding no difference means nothing.
const MIN_TELLING_ALIGNMENT: f64 = 0.5;
const MAX_PATCHES: u32 = 700;
pub(crate) const NAMES: [&str; 2] = ["before", "after"];

/// The differences, the largest first.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) differences: Vec<Difference>,
    /// How many smaller ones are left out.
    pub(crate) omitted: usize,
    pub(crate) aligned: Both<f64>,
    pub(crate) same_flow: bool,
    image_paths: Vec<PathBuf>,
    pub(crate) images: Vec<Image>,
    videos: Both<String>,
    /// Null with no task.
    pub(crate) evidence_ids: Option<Both<String>>,
    memory_path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pending_batch: Option<PendingBatch>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) next_action: Option<Next>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

#[derive(Debug, Serialize)]
pub(crate) struct Both<T> {
    pub(crate) before: T,
    pub(crate) after: T,
}

impl<T> From<[T; 2]> for Both<T> {
    fn from([before, after]: [T; 2]) -> Self {
        Self { before, after }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct Difference {
    pub(crate) kind: DifferenceKind,
    #[serde(flatten)]
    pub(crate) sides: Both<Option<Side>>,
    #[serde(rename = "box")]
    pub(crate) area: Option<Rect>,
}

#[derive(Debug, Serialize)]
pub(crate) struct Side {
    pub(crate) start_time: f64,
    pub(crate) end_time: f64,
    frame: u64,
    pub(crate) text: String,
    #[serde(skip)]
    pub(crate) is_a_glitch: bool,
}

/// With a question, also begins the task or goes on with it.
pub fn run(session: &Session, mut request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.budget.seconds);
    check_texts(request.texts_mut())?;
    let open = |given: &str| {
        Ok(Video::open(
            &session.ctx,
            Source::open(&session.ctx, given, request.refresh.refresh)?,
        ))
    };
    let videos: [Result<Video>; 2] = [open(&request.before), open(&request.after)];
    let [before, after] = videos;
    let videos = [before?, after?];
    if acknowledge_first(session, &mut request.viewed, &request.memory, None)? {
        request.memory = MemoryArg::at(&session.task_paths(&request.memory)?.memory);
        request.opens_batch = true;
    }
    Outcome::of(session, compare(session, request.clone(), &videos), request)
}

fn compare(session: &Session, mut request: Request, videos: &[Video; 2]) -> Result<Reply> {
    let ctx = &session.ctx;
    let (question, memory) = (request.question.clone(), request.memory.clone());
    let beginning = question
        .as_ref()
        .map(|question| beginning(session, &memory, question, &[]))
        .transpose()?;
    // A memory file that is broken is refused before any work is done.
    if let Some(beginning) = &beginning {
        beginning.check(
            ctx,
            &VideoIdentity::of_run(ctx, videos[0].source(), None, None),
        )?;
    }
    let language = request.ocr_options.ocr_language.clone().unwrap_or_default();
    let mut found = videos[0].compare(&videos[1], &language)?;
    let omitted = found
        .differences
        .split_off(found.differences.len().min(MAX_DIFFERENCES))
        .len();
    let mut images = draw(session, videos, &found, request.max_images.into())?;
    let media = [videos[0].media()?, videos[1].media()?];
    let identity = |side: usize| {
        VideoIdentity::of_run(
            ctx,
            videos[side].source(),
            Some(&media[side].path),
            Some(media[side].duration),
        )
    };
    if let Some(beginning) = beginning {
        let (paths, _) = beginning.begin(
            ctx,
            &identity(0),
            metadata_of(ctx, videos[0].source(), &media[0])?,
        )?;
        request.memory = MemoryArg::at(&paths.memory);
    }

    let least_aligned = found.aligned[0].min(found.aligned[1]);
    if found.is_same_flow && found.differences.is_empty() {
        ctx.warn(match least_aligned < MIN_TELLING_ALIGNMENT {
            true => message!(
                "too little of the two could be aligned to say that they are alike; <@look> at each"
            ),
            false => message!(
                "a small change with no words, such as an icon, is not compared; <@look> at each"
            ),
        });
    }
    let differences = Vec::from_iter(found.differences.iter().map(shown));
    let run = |side: usize| Run {
        tool: Tool::Compare,
        video: identity(side),
        command: session.offer(request.clone()).request.words(),
        digest: match found.is_same_flow {
            true => format!(
                "the recording {}: {} differences",
                NAMES[side],
                differences.len() + omitted
            ),
            false => format!("the recording {}: not the same flow", NAMES[side]),
        },
        ranges: vec![recording::range(None, 0.0, media[side].duration)],
        transcribed: Vec::new(),
        text: differences
            .iter()
            .filter_map(|one| line(one, side))
            .collect(),
        images: images
            .iter()
            .filter_map(|image| image.part_for_task(NAMES[side]))
            .collect(),
    };
    let runs = vec![run(0), run(1)];
    let (recorded, batch) = match question.is_some() || request.opens_batch && !images.is_empty() {
        true => record_all_for_review(session, &request.memory, None, runs)
            .map(|(recorded, batch)| (recorded, Some(batch)))?,
        false => (
            evidence::record_all(ctx, session.destination(&request.memory)?, runs)?,
            None,
        ),
    };
    let kept: Option<&Recorded> = recorded.iter().find(|one| one.evidence_id.is_some());
    adopt(&mut images, kept.iter().flat_map(|one| &one.images));
    let ids = Vec::from_iter(recorded.iter().filter_map(|one| one.evidence_id.clone()));
    let (pending_batch, next_step) = batch.map_or((None, None), |batch| {
        (batch.pending_batch, batch.next_action)
    });
    let memory_path = kept.and_then(|one| one.memory_path.clone());
    let to_answer = memory_path.as_ref().filter(|_| question.is_some());
    Ok(Reply {
        differences,
        omitted,
        aligned: found
            .aligned
            .map(|share| (share * 100.0).round() / 100.0)
            .into(),
        same_flow: found.is_same_flow,
        image_paths: images.iter().map(|image| image.path.clone()).collect(),
        images,
        videos: videos.each_ref().map(|video| video.source().name()).into(),
        next_action: to_answer
            .map(|path| answer(session, path, pending_batch.as_ref(), &ids))
            .or(next_step),
        evidence_ids: <[String; 2]>::try_from(ids).ok().map(Both::from),
        memory_path,
        pending_batch,
        completion: Completion::whole(session),
    })
}

fn shown(difference: &compare::Difference) -> Difference {
    let side = |at: usize, lacking: DifferenceKind| {
        let side = &difference.sides[at];
        (difference.kind != lacking).then(|| Side {
            start_time: round_millis(side.span.start),
            end_time: round_millis(side.span.end),
            frame: side.frame,
            text: side.text.clone(),
            is_a_glitch: side.is_a_glitch,
        })
    };
    Difference {
        kind: difference.kind,
        sides: [
            side(0, DifferenceKind::OnlyAfter),
            side(1, DifferenceKind::OnlyBefore),
        ]
        .into(),
        area: difference.area,
    }
}

/// A row has only the words of its own recording, so that a quotation cannot borrow the other's.
fn line(difference: &Difference, at: usize) -> Option<evidence::Line> {
    let side = [&difference.sides.before, &difference.sides.after][at].as_ref()?;
    let range = recording::range(None, side.start_time, side.end_time);
    Some(written(
        range,
        &format!("{}: {}", difference.label(), side.describe(difference.kind)),
    ))
}

impl Difference {
    pub(crate) fn label(&self) -> &'static str {
        let seconds = |side: &Option<Side>| {
            side.as_ref()
                .map_or(0.0, |side| side.end_time - side.start_time)
        };
        match self.kind {
            DifferenceKind::OnlyBefore => "only before",
            DifferenceKind::OnlyAfter => "only after",
            DifferenceKind::Changed => "changed",
            DifferenceKind::Timing if seconds(&self.sides.after) < seconds(&self.sides.before) => {
                "faster"
            }
            DifferenceKind::Timing => "slower",
        }
    }
}

impl Side {
    pub(crate) fn describe(&self, kind: DifferenceKind) -> String {
        let seconds = self.end_time - self.start_time;
        match (kind, self.text.as_str()) {
            (DifferenceKind::Timing, "") => format!("a wait of {seconds:.2} s"),
            (DifferenceKind::Timing, text) => format!("{seconds:.2} s until \"{text}\""),
            (_, "") => "the picture".to_owned(),
            (_, text) if self.is_a_glitch => text.to_owned(),
            (_, text) => format!("\"{text}\""),
        }
    }
}

/// One image for each of the largest differences that a picture can show.
fn draw(
    session: &Session,
    videos: &[Video; 2],
    found: &Comparison,
    count: usize,
) -> Result<Vec<Image>> {
    let pick = |side: usize, frame: u64| {
        let media = videos[side].media()?;
        Ok(Pick {
            file: media.path.clone(),
            frame,
            display_size: media.video()?.0.display_size(),
            name: NAMES[side].to_owned(),
        })
    };
    let image = |(number, [before, after]): (usize, [u64; 2])| {
        let picks: Result<Vec<Pick>> = [pick(0, before), pick(1, after)].into_iter().collect();
        let mut image = Image::of(
            number,
            mosaic::make(&session.ctx, &picks?, Some(MAX_PATCHES))?,
        );
        for (cell, name) in image.cells.iter_mut().zip(NAMES) {
            cell.video = Some(name.to_owned());
        }
        Ok(image)
    };
    let visible = found
        .differences
        .iter()
        .filter(|one| one.kind != DifferenceKind::Timing);
    let pairs = itertools::Itertools::unique(
        visible.map(|one| one.sides.each_ref().map(|side| side.frame)),
    );
    pairs.take(count).enumerate().map(image).collect()
}

//! Takes the look, begins the task or goes on with it, and cuts the reply to one page.

use videoarm_core::look::Look;
use videoarm_core::system::Result;
use videoarm_core::{Source, Video};
use videoarm_task::identity::VideoIdentity;

use super::record::run_of;
use super::reply::Reply;
use crate::batch::{acknowledge_first, record_for_review};
use crate::beginning::{answer, beginning, metadata_of};
use crate::completion::{Completion, IncompleteReason, Outcome};
use crate::images::adopt;

use crate::requests::look::Request;
use crate::requests::shared::MemoryArg;
use crate::requests::texts::check_texts;
use crate::session::Session;

/// A reply that does not fit shrinks by this factor, at most so many times: to a hundredth.
const SHRINK_FACTOR: f64 = 0.8;
const SHRINK_STEPS: usize = 22;

/// With a question, also begins the task or goes on with it.
pub fn run(session: &Session, mut request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.video.budget.seconds);
    check_texts(request.texts_mut())?;
    let video = session.open(&request.video)?;
    if acknowledge_first(session, &mut request.viewed, &request.memory, None)? {
        // The look goes on in the task whose images those were, also where that is the default one.
        request.memory = MemoryArg::at(&session.task_paths(&request.memory)?.memory);
        request.opens_batch = true;
    }
    let reply = look(session, request.clone(), &video);
    Outcome::of(session, reply, request)
}

fn look(session: &Session, mut request: Request, video: &Video) -> Result<Reply> {
    let (ctx, source) = (&session.ctx, video.source());
    let (question, choices) = (request.question.clone(), request.options.clone());
    let beginning = question
        .as_ref()
        .map(|question| beginning(session, &request.memory, question, &choices))
        .transpose()?;
    // A memory file that is broken is refused before any work is done.
    let unmeasured = || VideoIdentity::of_run(ctx, source, None, None);
    let options = beginning.as_ref().map(|one| one.check(ctx, &unmeasured()));
    let look = video.look(&request.look_options(&options.transpose()?.unwrap_or_default()))?;
    let media = &look.media;
    let identity = VideoIdentity::of_run(ctx, source, Some(&media.path), Some(media.duration));
    if let Some(beginning) = beginning {
        let (paths, _) = beginning.begin(ctx, &identity, metadata_of(ctx, source, media)?)?;
        request.memory = MemoryArg::at(&paths.memory);
    }

    let mut reply = one_page(session, &request, source, &look);
    let command = session.offer(request.clone()).request.words();
    let run = run_of(&look, &reply, identity, command);
    if request.question.is_some() {
        let (recorded, batch) = record_for_review(session, &request.memory, None, run)?;
        (reply.recorded, reply.pending_batch) = (recorded, batch.pending_batch);
        // `--viewed` cites the images' run by itself.
        let ids = Vec::from_iter(
            reply
                .recorded
                .evidence_id
                .clone()
                .filter(|_| reply.pending_batch.is_none()),
        );
        reply.next_action = (request.memory.memory.as_ref())
            .map(|path| answer(session, path, reply.pending_batch.as_ref(), &ids));
    } else if request.opens_batch && !reply.images.is_empty() {
        let (recorded, batch) = record_for_review(session, &request.memory, None, run)?;
        (reply.recorded, reply.pending_batch) = (recorded, batch.pending_batch);
        reply.next_action = batch.next_action;
    } else {
        reply.recorded = session.record(&request.memory, run)?;
    }
    adopt(&mut reply.images, &reply.recorded.images);
    let viewed = &reply.recorded.already_viewed;
    reply.images.retain(|image| !viewed.contains(&image.index));
    reply.image_paths = reply
        .images
        .iter()
        .map(|image| image.path.clone())
        .collect();
    reply.completion = match look.is_complete {
        true => Completion::whole(session),
        false => Completion::partial(session, IncompleteReason::Budget, request),
    };
    Ok(reply)
}

fn one_page(session: &Session, request: &Request, source: &Source, look: &Look) -> Reply {
    let pager = session.pager(request.clone());
    let draft = |steps: usize| {
        let share = SHRINK_FACTOR.powi((SHRINK_STEPS - steps) as i32);
        Reply::of(session, source.name(), look, share)
    };
    draft(pager.fit(SHRINK_STEPS, |steps| {
        let reply = draft(steps);
        session.form.size(&reply) + pager.growth_of(&reply.images)
    }))
}

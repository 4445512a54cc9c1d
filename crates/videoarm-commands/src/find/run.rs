//! From a request to its reply.

use std::iter::{repeat, repeat_n};

use videoarm_core::Source;
use videoarm_core::message;
use videoarm_core::system::{Error, Message, Result};

use super::gather::gather;
use super::page::{Page, searched_in};
use super::record::record;
use super::reply::Reply;
use super::{grid, lists};
use crate::completion::{Completion, IncompleteReason, Outcome};
use crate::images::acknowledge_first;
use crate::requests::find::Request;
use crate::session::Session;

/// Room for the evidence keys and the rest of a reply that is not its hits.
const ENVELOPE_CHARS: usize = 1500;
/// Room for an image's paths, its batch and the step that follows.
const GRID_CHARS: usize = 1200;
/// The fraction of the time budget that a search leaves for drawing its hits.
const GRID_SHARE: f64 = 0.12;
const MAX_NOT_REACHED_NAMES: usize = 10;
const MAX_WARNED_NAMES: usize = 3;

/// The query is only ever words here; a shell's front end calls
/// [`tell_videos_from_words`](super::tell_videos_from_words) first.
pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.videos.budget.seconds);
    let mut request = request.normalised();
    if request.search().words.is_empty() && request.like.is_none() {
        return Err(Error::usage(
            "there is nothing to search for",
            message!("Give the words after the video: <@find> VIDEO 'some words'."),
        ));
    }
    if let Some(list) = request.videos.videos_from.take() {
        request
            .videos
            .video
            .extend(lists::read(&session.ctx, &list)?);
    }
    // Each name may give a warning, and a thousand would fill the reply.
    let unheard = session.ctx.aside();
    let contexts = repeat_n(&session.ctx, MAX_WARNED_NAMES).chain(repeat(&unheard));
    let given = contexts.zip(&request.videos.video);
    let given = given.map(|(ctx, name)| Source::open(ctx, name, request.videos.refresh.refresh));
    let given = given.collect::<Result<Vec<_>>>()?;
    let review_id = request.review_id.as_deref();
    let is_reviewing = acknowledge_first(session, &mut request.viewed, &request.memory, review_id)?;
    request.review |= is_reviewing && request.grid;
    let mut again = request.clone();
    lists::put_away(&session.ctx, &mut again.videos, &given)?;
    request.videos.video.clear();
    Outcome::of(session, find(session, &request, &given, &again), again)
}

fn weak_warning(request: &Request) -> Message {
    let check = if request.draws() {
        message!("the grid")
    } else {
        message!("them with <grid>")
    };
    let more = match request.quick {
        true => message!("leave out <quick>"),
        false => message!("search a minute or less with <start> and <end>"),
    };
    message!(
        "even the best picture is a weak match, so the thing may be absent, small or brief: check \
         {}, describe it another way, or {} to look at more frames",
        check,
        more
    )
}

/// `request` names no video, and `again` is the whole of it.
fn find(session: &Session, request: &Request, given: &[Source], again: &Request) -> Result<Reply> {
    let (ctx, form) = (&session.ctx, session.form);
    let searching = Session {
        ctx: ctx.reserving(if request.draws() { GRID_SHARE } else { 0.0 }),
        ..session.clone()
    };
    let mut all = gather(&searching, given, &request.search(), request.limit as usize)?;
    all.not_reached.truncate(MAX_NOT_REACHED_NAMES);

    if all.hits.first().is_some_and(|(_, best)| best.hit.is_weak()) {
        ctx.warn(weak_warning(request));
    }

    let envelope = ENVELOPE_CHARS
        + 2 * session.offer(again.clone()).text().len()
        + form.size(&(ctx.warnings(), &all.not_reached, &all.tally))
        + if request.draws() { GRID_CHARS } else { 0 };
    let room = form.page_size().saturating_sub(envelope);
    let Page {
        mut hits,
        videos_of_hits,
        videos,
        skipped,
        next_skip,
    } = Page::cut(session, request, &all, room);
    let mut image = match request.draws() {
        true => grid::draw(ctx, &mut hits, &videos_of_hits)?,
        false => None,
    };
    let (recorded, batch) = record(session, request, &videos, &hits, image.as_ref())?;
    let kept = recorded.iter().find_map(|one| one.images.first());
    if let Some((image, kept)) = image.as_mut().zip(kept) {
        (image.index, image.path) = (kept.index, kept.path.clone());
    }
    let ids = recorded.iter().map(|one| one.evidence_id.as_ref());
    let rows = videos.iter().zip(ids);
    let rows = rows.flat_map(|(video, id)| searched_in(video, id.filter(|_| all.tally.is_some())));
    let searched = rows.collect();

    let partial = |reason, skip| {
        let next = Request {
            skip,
            ..again.clone()
        };
        Completion::partial(session, reason, next)
    };
    let completion = match next_skip {
        // What is still to be searched may rank anywhere, so the list starts over.
        _ if !all.is_complete => partial(IncompleteReason::Budget, 0),
        Some(skip) => partial(IncompleteReason::Page, skip),
        None => Completion::whole(session),
    };
    let listed = all
        .skipped
        .into_iter()
        .take(skipped.end)
        .skip(skipped.start);
    let first_recorded = recorded.into_iter().find(|one| one.evidence_id.is_some());
    Ok(Reply {
        hits,
        total: all.videos.iter().map(|video| video.findings.total).sum(),
        searched,
        skipped: listed.collect(),
        not_reached: all.not_reached,
        videos: all.tally,
        video: (given.len() == 1).then(|| given[0].name()),
        image_paths: (request.draws()).then(|| image.iter().map(|one| one.path.clone()).collect()),
        images: Vec::from_iter(image),
        recorded: first_recorded.unwrap_or_default(),
        batch,
        completion,
    })
}

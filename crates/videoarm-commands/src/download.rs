//! `videoarm-download`: a URL's video, title, chapters and captions, cached.

use std::path::{Path, PathBuf};

use serde::Serialize;
use videoarm_core::download::{Captions, Download};
use videoarm_core::media::probe::Chapter;
use videoarm_core::message;
use videoarm_core::system::{Context, Error, Result};
use videoarm_core::{Source, Video};

use crate::completion::{Completion, Outcome};

use crate::requests::download::Request;
use crate::session::Session;

/// The downloaded file, and what the site says of it.
#[derive(Debug, Serialize)]
pub struct Reply {
    pub(crate) path: PathBuf,
    pub(crate) cached: bool,
    pub(crate) title: String,
    pub(crate) duration: Option<f64>,
    pub(crate) chapters: Vec<Chapter>,
    pub(crate) subtitles: Vec<Captions>,
    #[serde(flatten)]
    pub(crate) completion: Completion,
}

/// Pauses at the budget, and resumes from what has arrived.
pub fn run(session: &Session, request: Request) -> Result<Outcome<Reply>> {
    let session = &session.with_budget(request.budget.seconds);
    let given = request.url.as_deref().or(request.video.as_deref());
    let Source::Url(url) = Source::parse(given.unwrap_or_default())? else {
        return Err(Error::usage(
            "that is not an http(s) URL",
            "Start it with https://. A local file needs no download: give its path to the other \
             commands.",
        ));
    };
    let reply = fetch(session, &url, &request);
    let again = Request {
        url: Some(url),
        video: None,
        ..request
    };
    Outcome::of(session, reply, again)
}

fn fetch(session: &Session, url: &str, request: &Request) -> Result<Reply> {
    let ctx = &session.ctx;
    let options = request.options();
    Download::revalidate(ctx, url, &options, request.refresh.refresh)?;
    if options.cuts_the_video() {
        ctx.warn("parts of the video are left out, so the site's captions and chapters are too");
    }
    let download = Download::of_url(ctx, url, options)?;
    let mut path = match request.audio_only {
        true => download.audio(ctx)?,
        false => download.video(ctx, request.max_height)?,
    };
    let cached = !download.used_network();
    let page = download.page(ctx)?;
    if let Some(place) = page.place_in_list {
        let next = place + 1;
        ctx.warn(format!(
            "this is video {place} of several at that URL; `-- -I {next}` gets the next"
        ));
    }
    let mut captions = download.captions(ctx, request.language.as_deref())?;
    if let (None, Some(language)) = (&captions, &request.language) {
        ctx.warn(format!("no captions in {language} were found"));
    }
    if let Some(folder) = &request.output_dir {
        path = download.export(ctx, &path, captions.as_mut(), folder)?;
    }
    let (duration, chapters) = match page.duration {
        Some(seconds) => (Some(seconds), page.chapters),
        None => measure(ctx, &path, page.chapters)?,
    };
    let mut reply = Reply {
        path,
        cached,
        title: page.title,
        duration,
        chapters,
        subtitles: captions.into_iter().collect(),
        completion: Completion::whole(session),
    };
    let (pager, all) = (session.pager(request.clone()), reply.chapters.len());
    if pager.trim(&mut reply, |reply| &mut reply.chapters) > 0 {
        ctx.warn(message!(
            "only the first {} of {} chapters are listed; <@info> has the rest",
            reply.chapters.len(),
            all
        ));
        reply.completion = Completion::whole(session);
    }
    Ok(reply)
}

/// A direct link says nothing about its file, so the file itself is asked.
fn measure(
    ctx: &Context,
    path: &Path,
    listed: Vec<Chapter>,
) -> Result<(Option<f64>, Vec<Chapter>)> {
    match Video::open(ctx, Source::File(path.to_owned())).media() {
        Ok(media) if listed.is_empty() => {
            Ok((Some(media.meta().duration), media.probe.chapters.clone()))
        }
        Ok(media) => Ok((Some(media.meta().duration), listed)),
        Err(error) if error.is_out_of_budget() => Err(error),
        Err(error) => {
            ctx.warn(format!(
                "the file was fetched but cannot be measured: {error}"
            ));
            Ok((None, listed))
        }
    }
}

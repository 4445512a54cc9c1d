//! Shares one budget among the pictures, the speech and the images.

use std::sync::Arc;

use super::hearing::Hearing;
use super::kind::Kind;
use super::matches::{Matches, Matching};
use super::pictures::{self, Picture};
use super::question::Question;
use super::sight::{CLIP_SECONDS, Seeing, Sight};
use super::spread::best_first;
use super::views::View;
use crate::download;
use crate::media::Media;
use crate::media::probe::Chapter;
use crate::media::time::{Span, TimeRange, round_millis};
use crate::ocr::Language;
use crate::pictures::PictureOptions;
use crate::search::{Channel, Hit, Searched};
use crate::source::Source;
use crate::speech::{Origin, Segment, SpeechOptions};
use crate::system::{Code, Context, Result};

/// Of the budget. The rest is for the piece of work that is under way at the deadline, and for
/// drawing the images.
const WORK_SHARE: f64 = 0.85;
/// Of that, what the pictures may take while there is speech to transcribe.
const SIGHT_SHARE: f64 = 0.75;
/// Of what they leave, what the picture model may take.
const MATCHING_SHARE: f64 = 0.4;
const MAX_LEADS: usize = 3;
/// A slide is announced a little before it shows, and talked about for a while.
const LEAD_IN_SECONDS: f64 = 10.0;
const LEAD_SECONDS: f64 = 60.0;
/// Words said over a view count this much of the same words shown in it.
const SPOKEN_OVER_SHARE: f64 = 0.5;

/// What a first look is for.
#[derive(Debug, Clone, Default)]
pub struct LookOptions {
    /// Its words decide what is heard and shown first. It may be empty.
    pub question: String,
    pub range: TimeRange,
    pub max_images: usize,
    pub speech: SpeechOptions,
    /// By default, one in which the question's words could be read.
    pub screen_language: Option<Language>,
    /// Used on footage, where its model has been fetched.
    pub pictures: PictureOptions,
}

/// All that a first look found. [`Look::abridged`] has the part worth showing.
pub struct Look {
    pub kind: Kind,
    pub media: Arc<Media>,
    /// The range asked for.
    pub span: Span,
    pub chapters: Vec<Chapter>,
    /// In order of time.
    pub views: Vec<View>,
    /// All the speech that is known, which may have gaps.
    pub segments: Vec<Segment>,
    /// Of footage: the moments most likely to show what the question describes, the best first.
    pub matches: Vec<Hit>,
    pub pictures: Vec<Picture>,
    pub searched: Vec<Searched>,
    /// False where the budget ended the work. The same call goes on from there.
    pub is_complete: bool,
    pub(super) question: Question,
    /// Where the question's subject is likely to be talked about.
    pub(super) leads: Vec<Span>,
}

impl Look {
    pub(super) fn is_clip(&self) -> bool {
        self.span.length() <= CLIP_SECONDS
    }
}

pub(crate) fn look(
    ctx: &Context,
    source: &Source,
    media: Arc<Media>,
    options: &LookOptions,
) -> Result<Look> {
    let span = options.range.within(media.duration)?;
    let question = Question::new(&options.question);
    let language =
        (options.screen_language.clone()).unwrap_or_else(|| Language::for_query(&options.question));
    let page = source.page(ctx)?;
    let mut chapters = download::chapters(page.as_ref(), Some(&media)).to_vec();
    chapters.retain(|chapter| chapter.start_time <= span.end && chapter.end_time > span.start);

    let hearing = Hearing {
        source,
        options: &options.speech,
        span,
    };
    let seeing = Seeing {
        media: &media,
        span,
        question: &question,
        language: &language,
        grids: match span.length() <= CLIP_SECONDS {
            true => 1,
            false => options.max_images.max(1),
        },
    };
    let see = |ctx: &Context| media.index.as_ref().map(|_| seeing.see(ctx)).transpose();
    let is_partial = |sight: &Option<Sight>| sight.as_ref().is_some_and(|s| !s.searched.complete);

    let work = ctx.with_share_of_budget(WORK_SHARE);
    let mut transcript = hearing.known(&work)?;
    let must_listen = transcript.stopped_at.is_some();
    let mut sight = see(&work.with_share_of_budget(if must_listen { SIGHT_SHARE } else { 1.0 }))?;
    let views = sight.as_ref().map_or(&[][..], |sight| &sight.views);
    let leads = leads(span, views, &chapters, &question);
    let matching = Matching {
        media: &media,
        span,
        question: &options.question,
        options: &options.pictures,
    };
    let is_unfinished =
        |found: &Option<Matches>| found.as_ref().is_some_and(|m| !m.searched.complete);
    let share = if must_listen { MATCHING_SHARE } else { 1.0 };
    let mut matches = match sight.as_ref().map(|sight| sight.kind) {
        Some(Kind::Footage) => matching.find(&work.with_share_of_budget(share))?,
        _ => None,
    };
    let mut can_hear = true;
    if must_listen {
        can_hear = excuse_speech(ctx, hearing.listen(&work, &leads))?;
        transcript = hearing.known(&ctx.with_budget(0.0))?;
        if is_partial(&sight) && !work.budget.is_spent() {
            sight = see(&work)?;
        }
        if is_unfinished(&matches) && !work.budget.is_spent() {
            matches = matching.find(&work)?.or(matches);
        }
    }

    let is_complete = !is_partial(&sight)
        && !is_unfinished(&matches)
        && (transcript.stopped_at.is_none() || !can_hear);
    let mut searched = vec![Searched {
        complete: transcript.stopped_at.is_none(),
        backend: transcript.origin.as_ref().map(Origin::backend),
        language: transcript.language.clone(),
        max_gap_seconds: round_millis(transcript.longest_unheard_seconds),
        ..Searched::new(Channel::Speech, span, transcript.segments.len())
    }];
    let (mut kind, mut views, mut drawn) = (Kind::Audio, Vec::new(), Vec::new());
    if let Some(sight) = sight {
        (kind, views) = (sight.kind, sight.views);
        searched.push(sight.searched);
        credit_speech(&mut views, &transcript.segments, &question);
        if let Some(matches) = &matches {
            matches.add_to(&mut views);
            searched.push(matches.searched.clone());
        }
        drawn = pictures::draw(
            &ctx.with_budget(0.0),
            &media,
            kind,
            &views,
            options.max_images,
        )?;
    }
    Ok(Look {
        kind,
        media,
        span,
        chapters,
        views,
        matches: matches.map_or(Vec::new(), |found| found.hits),
        pictures: drawn,
        searched,
        is_complete,
        segments: transcript.segments,
        question,
        leads,
    })
}

/// A model that cannot be had costs the look its speech, and no more. Returns whether a later run
/// could hear more.
fn excuse_speech(ctx: &Context, result: Result<()>) -> Result<bool> {
    match result {
        Ok(()) => Ok(true),
        Err(error) if error.is_out_of_budget() => Ok(true),
        Err(error) if matches!(error.code, Code::Usage | Code::FileChanged) => Err(error),
        Err(error) => {
            let (cause, hint) = (error.message, error.hint);
            ctx.warn(format!("the speech was not transcribed: {cause}. {hint}"));
            Ok(false)
        }
    }
}

/// The times that the question names, then the chapters and views that share most with it.
fn leads(whole: Span, views: &[View], chapters: &[Chapter], question: &Question) -> Vec<Span> {
    let titles = question.scores(chapters.iter().map(|chapter| &chapter.title));
    let named = question.times.iter().map(|&time| (time, f64::MAX));
    let of_chapters = (chapters.iter().map(|chapter| chapter.start_time)).zip(titles);
    let of_views = views.iter().map(|view| (view.span.start, view.relevance));
    let is_a_lead = |&(start, score): &(f64, f64)| score > 0.0 && start < whole.end;
    let (starts, scores): (Vec<f64>, Vec<f64>) =
        (named.chain(of_chapters).chain(of_views).filter(is_a_lead)).unzip();
    let lead = |place: usize| {
        let start = whole.start.max(starts[place] - LEAD_IN_SECONDS);
        let end = whole.end.min(start + LEAD_SECONDS);
        Span { start, end }
    };
    best_first(&scores)
        .into_iter()
        .take(MAX_LEADS)
        .map(lead)
        .collect()
}

/// A view also bears on the question through what is said over it.
fn credit_speech(views: &mut [View], segments: &[Segment], question: &Question) {
    let scores = question.scores(segments.iter().map(|segment| &segment.text));
    for place in best_first(&scores).into_iter().take(MAX_LEADS) {
        let middle = segments[place].start.midpoint(segments[place].end);
        if let Some(view) = views.iter_mut().rfind(|view| view.span.start <= middle) {
            view.strength += SPOKEN_OVER_SHARE * scores[place];
        }
    }
}

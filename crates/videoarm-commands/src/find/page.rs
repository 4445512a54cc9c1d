//! Chooses what of a search goes into one reply.
//!
//! The hits and then the skipped files are one list, which `--skip` pages through. The room that is
//! left says what was searched of videos without a hit, the unfinished ones first.

use videoarm_core::library::Placed;

use super::gather::{Examined, Gathered};
use super::grid::MAX_CELLS;
use super::hit;
use super::reply::{Hit, SearchedIn};
use crate::paging::{Form, fitting};
use crate::requests::find::Request;
use crate::session::Session;

/// Each is a row of the ledger too.
const MAX_VIDEOS_WITHOUT_HITS: usize = 30;
/// Room for the evidence id of a `searched` row.
const EVIDENCE_ID_CHARS: usize = 30;
/// Room for a cell's numbers in `images` and in the pending batch. Both also name its video.
const CELL_CHARS: usize = 130;

pub(super) struct Page<'a> {
    pub hits: Vec<Hit>,
    /// The video of each hit.
    pub videos_of_hits: Vec<&'a Examined>,
    /// Those that `searched` describes: the ones with a hit here, and then others.
    pub videos: Vec<&'a Examined>,
    /// Places in [`Gathered::skipped`].
    pub skipped: std::ops::Range<usize>,
    /// Where the next page starts, if there is one.
    pub next_skip: Option<usize>,
}

impl<'a> Page<'a> {
    pub fn cut(session: &Session, request: &Request, all: &'a Gathered, mut room: usize) -> Self {
        let form = session.form;
        let mut page = Self {
            hits: Vec::new(),
            videos_of_hits: Vec::new(),
            videos: Vec::new(),
            skipped: 0..0,
            next_skip: None,
        };
        let most = if request.draws() {
            MAX_CELLS
        } else {
            usize::MAX
        };
        for (video, placed) in all.hits.iter().skip(request.skip).take(most) {
            let Some(left) = page.add(session, request, &all.videos[*video], placed, room) else {
                break;
            };
            room = left;
        }
        let mut end = request.skip.saturating_add(page.hits.len());
        if let Some(first) = end.checked_sub(all.hits.len()) {
            let sizes = all
                .skipped
                .iter()
                .skip(first)
                .map(|one| form.item_size(one));
            let count = fitting(sizes.clone(), room);
            room = room.saturating_sub(sizes.take(count).sum());
            (page.skipped, end) = (first..first + count, end + count);
        }
        page.next_skip = (end < all.hits.len() + all.skipped.len()).then_some(end);

        // Evidence of a video whose hits are all elsewhere would read as a search that found none.
        let is_told = |video: &&Examined| match all.tally {
            Some(_) => video.findings.total == 0 && request.skip == 0,
            None => page.videos.is_empty(),
        };
        let mut others = Vec::from_iter(all.videos.iter().filter(is_told));
        others.sort_by_key(|video| video.findings.is_complete);
        others.truncate(MAX_VIDEOS_WITHOUT_HITS);
        others.truncate(fitting(others.iter().map(|v| searched_size(form, v)), room));
        page.videos.extend(others);
        page
    }

    /// Gives the room that is left, or `None` where the hit does not fit. The first always does.
    fn add(
        &mut self,
        session: &Session,
        request: &Request,
        video: &'a Examined,
        placed: &Placed,
        room: usize,
    ) -> Option<usize> {
        let (form, hit) = (session.form, hit::shown(session, request, video, placed));
        let is_new = self.videos.iter().all(|other| other.name != video.name);
        let mut size = form.item_size(&hit);
        if is_new {
            size += searched_size(form, video);
        }
        if request.draws() && form == Form::Json {
            size += CELL_CHARS + 2 * form.size(&video.name);
        }
        if size > room && !self.hits.is_empty() {
            return None;
        }
        self.hits.push(hit);
        self.videos_of_hits.push(video);
        self.videos.extend(is_new.then_some(video));
        Some(room.saturating_sub(size))
    }
}

pub(super) fn searched_in(video: &Examined, evidence_id: Option<&String>) -> Vec<SearchedIn> {
    let row = |searched: &_| SearchedIn {
        searched: Clone::clone(searched),
        video: video.name.clone(),
        evidence_id: evidence_id.cloned(),
    };
    video.findings.searched.iter().map(row).collect()
}

fn searched_size(form: Form, video: &Examined) -> usize {
    let size = |row| form.item_size(row) + video.name.short.len() + EVIDENCE_ID_CHARS;
    searched_in(video, None).iter().map(size).sum()
}

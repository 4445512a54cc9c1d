//! With `--sample changes` and `distinct`: what each cell says of the state that it shows.

use videoarm_core::frames::annotation::{Annotation, Annotations};
use videoarm_core::media::time::round_millis;
use videoarm_core::system::Context;
use videoarm_core::{Selection, ShownState};

/// A view can come back hundreds of times, and one cell has to fit in a reply.
const MAX_SPANS: usize = 40;

pub fn annotations(selection: &Selection, is_marked: bool) -> Annotations {
    let annotation = |state: &ShownState| Annotation {
        since: state.shown.first().map(|span| span.start),
        area: state.area.filter(|_| is_marked),
        pointer: state.pointer.filter(|_| is_marked),
    };
    let states = selection.states.iter();
    states
        .map(|(&frame, one)| (frame, annotation(one)))
        .collect()
}

/// How many spans [`shown`] gives.
pub fn span_count(selection: &Selection, frame: u64) -> usize {
    let state = selection.states.get(&frame);
    state.map_or(0, |state| state.shown.len().min(MAX_SPANS))
}

pub fn shown(ctx: &Context, selection: &Selection, frame: u64) -> Vec<[f64; 2]> {
    let spans = selection
        .states
        .get(&frame)
        .map_or(&[][..], |one| &one.shown);
    if spans.len() > MAX_SPANS {
        ctx.warn(format!(
            "a view shows more than {MAX_SPANS} times, and only the first are listed: --start \
             gives the later ones"
        ));
    }
    let spans = spans.iter().take(MAX_SPANS);
    Vec::from_iter(spans.map(|span| [span.start, span.end].map(round_millis)))
}

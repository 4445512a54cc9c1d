//! With `--sample changes` and `distinct`: what each cell says of the state that it shows.

use videoarm_core::Selection;
use videoarm_core::media::time::round_millis;
use videoarm_core::message;
use videoarm_core::system::Context;

/// A view can come back hundreds of times, and one cell has to fit in a reply.
const MAX_SPANS: usize = 40;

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
        ctx.warn(message!(
            "a view shows more than {} times, and only the first are listed: <start> \
             gives the later ones",
            MAX_SPANS
        ));
    }
    let spans = spans.iter().take(MAX_SPANS);
    Vec::from_iter(spans.map(|span| [span.start, span.end].map(round_millis)))
}

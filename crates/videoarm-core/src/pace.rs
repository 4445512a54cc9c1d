//! Stops resumable work at the budget, but only once it has saved something, so that every run
//! gets further than the last however small the budget is.

use std::cell::Cell;

use crate::system::{Context, Result};

/// The progress of one run.
pub(crate) struct Pace<'a> {
    pub ctx: &'a Context,
    has_progressed: Cell<bool>,
    obeys_deadline: Cell<bool>,
}

impl<'a> Pace<'a> {
    pub fn new(ctx: &'a Context) -> Self {
        Self {
            ctx,
            has_progressed: Cell::new(false),
            obeys_deadline: Cell::new(true),
        }
    }

    /// Something was done that a later run need not repeat.
    pub fn note_progress(&self) {
        self.has_progressed.set(true);
    }

    /// Fails with "out of budget" if the run should end here.
    pub fn check(&self) -> Result<()> {
        match self.may_stop() || self.ctx.budget.canceller().is_cancelled() {
            true => self.ctx.budget.check(),
            false => Ok(()),
        }
    }

    /// Runs `work` to its end, past the deadline if need be. It can still be cancelled.
    pub fn to_the_end<T>(&self, work: impl FnOnce() -> T) -> T {
        let obeyed = self.obeys_deadline.replace(false);
        let result = work();
        self.obeys_deadline.set(obeyed);
        result
    }

    /// For a decode. The decoder gives up on a frame that takes far beyond the deadline, which
    /// must not happen to a run's first step: the next run would fail in the same place.
    pub fn decoding_context(&self) -> Context {
        match self.may_stop() {
            true => self.ctx.clone(),
            false => self.ctx.with_budget(0.0),
        }
    }

    /// Without a deadline nobody sees a partial result, so coarse passes would be wasted.
    pub fn has_deadline(&self) -> bool {
        self.ctx.budget.deadline().is_some()
    }

    fn may_stop(&self) -> bool {
        self.has_progressed.get() && self.obeys_deadline.get()
    }
}

/// Takes "out of budget" for success, for a caller that answers from what was saved.
pub(crate) fn until_out_of_budget(result: Result<()>) -> Result<()> {
    match result {
        Err(error) if error.is_out_of_budget() => Ok(()),
        other => other,
    }
}

//! When work has to stop: at a deadline, at the cutoff, or when it is cancelled.
//!
//! A command's time is shared out in *turns*. A turn starts no new work after its *deadline*, but
//! only once it has saved something, so that no turn is starved. At the command's *cutoff* the work
//! in hand is abandoned too, but only once the command has saved something, so that repeating the
//! command always ends.
//!
//! ```text
//! |-- turn 1 --|..|---- turn 2 ----|....|-- reply --|
//!          deadline            deadline  cutoff     budget
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use super::error::{Error, Result};

/// Starting the programs can take this long, so a shorter budget cannot be kept. It has no cutoff:
/// each turn then makes its first pass and saves one piece.
const MIN_CUTOFF: Duration = Duration::from_secs(1);

/// When work has to stop and answer with what it has.
#[derive(Debug, Clone)]
pub struct Budget {
    started: Instant,
    deadline: Option<Instant>,
    cutoff: Option<Instant>,
    canceller: Canceller,
    /// How many pieces of work the whole command has saved.
    saves: Arc<AtomicUsize>,
    saves_before_turn: usize,
    /// Whether the work can be resumed, and so may be abandoned at the cutoff.
    is_resumable: bool,
}

/// Stops the work of one context from another thread.
///
/// The budget is then spent, whatever its deadline, and the context's child programs are ended.
/// What was finished stays in the cache.
#[derive(Debug, Clone, Default)]
pub struct Canceller(Arc<AtomicBool>);

impl Canceller {
    /// Returns at once; the work ends soon after.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether [`Self::cancel`] was called.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

impl Budget {
    /// Starts the clock, with no deadline.
    pub(super) fn unlimited() -> Self {
        Self {
            started: Instant::now(),
            deadline: None,
            cutoff: None,
            canceller: Canceller::default(),
            saves: Arc::default(),
            saves_before_turn: 0,
            is_resumable: false,
        }
    }

    /// Ends `seconds` after the clock started; 0 means never.
    pub(super) fn limited_to(&self, seconds: f64) -> Self {
        let limit = Duration::try_from_secs_f64(seconds).unwrap_or_default();
        let deadline = self.started.checked_add(limit).filter(|_| !limit.is_zero());
        Self {
            deadline,
            cutoff: deadline.filter(|_| limit >= MIN_CUTOFF),
            ..self.clone()
        }
    }

    /// A new turn, with the fraction `share` of the time that is left of this one.
    pub(super) fn turn(&self, share: f64) -> Self {
        Self {
            deadline: sooner(self.deadline, share),
            saves_before_turn: self.saves.load(Ordering::Relaxed),
            ..self.clone()
        }
    }

    /// Reserves the fraction `share` of the remaining time for later work, by moving both the
    /// deadline and the cutoff earlier.
    pub(super) fn reserving(&self, share: f64) -> Self {
        Self {
            deadline: sooner(self.deadline, 1.0 - share),
            cutoff: sooner(self.cutoff, 1.0 - share),
            ..self.clone()
        }
    }

    /// For work that goes on past the turn's deadline, up to the cutoff.
    pub(crate) fn until_cutoff(&self) -> Self {
        Self {
            deadline: self.cutoff,
            ..self.clone()
        }
    }

    /// For a last step that saves nothing, such as drawing. It has no deadline in a command that
    /// has saved nothing either, because the next run would do no better. What it has in hand at
    /// the deadline gets a twentieth of the budget more.
    pub(crate) fn for_last_step(&self) -> Self {
        let deadline = self.cutoff_in_force();
        Self {
            deadline,
            cutoff: deadline.map(|end| end + end.saturating_duration_since(self.started) / 20),
            ..self.resumable()
        }
    }

    /// For work whose programs and models may be stopped at the cutoff.
    pub(crate) fn resumable(&self) -> Self {
        Self {
            is_resumable: true,
            ..self.clone()
        }
    }

    /// The same deadline and canceller, with the clock started now.
    pub(super) fn restarted(&self) -> Self {
        Self {
            started: Instant::now(),
            ..self.clone()
        }
    }

    /// The turn's deadline, or `None` for no time limit.
    pub(crate) fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// A handle with which another thread can stop this work.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Whether the deadline has passed, or the work was cancelled.
    pub(crate) fn is_spent(&self) -> bool {
        self.has_reached(self.deadline)
    }

    /// Call this only after saving a piece of work: every run must get further than the last.
    pub fn check(&self) -> Result<()> {
        if self.is_spent() {
            return Err(Error::out_of_budget());
        }
        Ok(())
    }

    /// Records that something was saved which a later run need not do again.
    pub(crate) fn note_progress(&self) {
        self.saves.fetch_add(1, Ordering::Relaxed);
    }

    /// When this turn has to end, given what has been saved so far.
    pub(crate) fn end_of_turn(&self) -> Option<Instant> {
        match self.saves.load(Ordering::Relaxed) > self.saves_before_turn {
            true => self.deadline,
            false => self.cutoff_in_force(),
        }
    }

    /// Whether to start no more work in this turn.
    pub(crate) fn is_turn_over(&self) -> bool {
        self.has_reached(self.end_of_turn())
    }

    /// Whether to abandon the work in hand. Once true, it stays true.
    pub(crate) fn must_abort(&self) -> bool {
        self.has_reached(self.cutoff_in_force().filter(|_| self.is_resumable))
    }

    fn cutoff_in_force(&self) -> Option<Instant> {
        (self.cutoff).filter(|_| self.saves.load(Ordering::Relaxed) > 0)
    }

    fn has_reached(&self, end: Option<Instant>) -> bool {
        self.canceller.is_cancelled() || end.is_some_and(|end| Instant::now() >= end)
    }
}

/// The time at which `share` of the time until `end` has passed.
fn sooner(end: Option<Instant>, share: f64) -> Option<Instant> {
    end.map(|end| end - (end.saturating_duration_since(Instant::now())).mul_f64(1.0 - share))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A budget of `seconds` that ran out a moment ago.
    fn overdue(seconds: f64) -> Budget {
        let mut budget = Budget::unlimited();
        budget.started -= Duration::from_secs_f64(seconds + 0.001);
        budget.limited_to(seconds)
    }

    #[test]
    fn a_command_is_cut_off_only_once_it_has_saved_something() {
        let command = overdue(2.0);
        let first = command.turn(0.5).resumable();
        assert!(!first.is_turn_over() && !first.must_abort());
        assert!(!command.for_last_step().is_spent());
        first.note_progress();
        let second = command.turn(1.0).resumable();
        assert!(first.must_abort() && second.must_abort() && second.until_cutoff().is_turn_over());
        assert!(command.for_last_step().is_spent() && !command.must_abort());
    }

    #[test]
    fn each_turn_before_the_cutoff_saves_something() {
        for command in [overdue(0.5), Budget::unlimited().limited_to(1000.0)] {
            for _ in 0..2 {
                let turn = command.turn(0.0).resumable();
                assert!(!turn.is_turn_over());
                turn.note_progress();
                assert!(turn.is_turn_over() && !turn.must_abort());
                assert!(!turn.until_cutoff().is_turn_over());
            }
        }
    }
}

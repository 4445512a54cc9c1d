//! When work has to stop: at a deadline, or when it is cancelled.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::error::{Error, Result};

/// When work has to stop and answer with what it has.
#[derive(Debug, Clone)]
pub struct Budget {
    started: Instant,
    deadline: Option<Instant>,
    canceller: Canceller,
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
            canceller: Canceller::default(),
        }
    }

    /// Ends `seconds` after the clock started; 0 means never.
    pub(super) fn limited_to(&self, seconds: f64) -> Self {
        let deadline = Duration::try_from_secs_f64(seconds)
            .ok()
            .filter(|limit| !limit.is_zero())
            .and_then(|limit| self.started.checked_add(limit));
        Self {
            deadline,
            ..self.clone()
        }
    }

    /// Ends once `share` of the time that is left has passed.
    pub(super) fn share(&self, share: f64) -> Self {
        let now = Instant::now();
        let sooner = |end: Instant| now + end.saturating_duration_since(now).mul_f64(share);
        Self {
            deadline: self.deadline.map(sooner),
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

    /// `None` for no time limit.
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    /// A handle for another thread.
    pub fn canceller(&self) -> Canceller {
        self.canceller.clone()
    }

    /// Whether the deadline has passed, or the work was cancelled.
    pub fn is_spent(&self) -> bool {
        self.canceller.is_cancelled() || self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// Call this only after saving a piece of work: every run must get further than the last.
    pub fn check(&self) -> Result<()> {
        if self.is_spent() {
            return Err(Error::out_of_budget());
        }
        Ok(())
    }
}

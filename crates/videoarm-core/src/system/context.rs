//! What every step of a command needs: the cache, the clock, and somewhere to report.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use super::cache::Cache;
use super::{Error, Result, lock};

/// How a front end hears about long work.
pub trait Progress: Send + Sync {
    /// `step` is what is going on ("transcribing"); `fraction` runs from 0 to 1 where known.
    fn update(&self, step: &str, fraction: Option<f64>);
    /// A program is about to run. Secrets are already taken out of the line.
    fn running(&self, command_line: &str);
}

/// Reports nothing.
pub struct Silent;

impl Progress for Silent {
    fn update(&self, _step: &str, _fraction: Option<f64>) {}
    fn running(&self, _command_line: &str) {}
}

/// When a command has to stop and answer with what it has.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    started: Instant,
    deadline: Option<Instant>,
}

impl Budget {
    pub fn deadline(&self) -> Option<Instant> {
        self.deadline
    }

    pub fn is_spent(&self) -> bool {
        self.deadline.is_some_and(|end| Instant::now() >= end)
    }

    /// Call this only after saving a piece of work: every run must get further than the last.
    pub fn check(&self) -> Result<()> {
        if self.is_spent() {
            return Err(Error::out_of_budget());
        }
        Ok(())
    }
}

#[derive(Clone)]
pub struct Context {
    pub progress: Arc<dyn Progress>,
    pub cache: Cache,
    pub budget: Budget,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Context {
    /// Starts the clock, with no time limit.
    pub fn new(progress: Arc<dyn Progress>, cache: Cache) -> Self {
        Self {
            progress,
            cache,
            budget: Budget {
                started: Instant::now(),
                deadline: None,
            },
            warnings: Arc::default(),
        }
    }

    /// The same context, ending `seconds` after the command started; 0 means never.
    pub fn with_budget(&self, seconds: f64) -> Self {
        let mut context = self.clone();
        context.budget.deadline = Duration::try_from_secs_f64(seconds)
            .ok()
            .filter(|limit| !limit.is_zero())
            .and_then(|limit| self.budget.started.checked_add(limit));
        context
    }

    /// Notes that the result is partial or doubtful. A repeated warning is kept once.
    pub fn warn(&self, warning: impl Into<String>) {
        let warning = warning.into();
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        lock(&self.warnings).clone()
    }
}

//! What every step of the work needs: settings, the cache, the clock, and somewhere to report.

use super::message::Message;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::budget::Budget;
use super::cache::{Area, Cache, Entry, WorkLock};
use super::confinement::Confinement;
use super::error::Result;
use super::memo::Memo;
use super::progress::Progress;
use super::settings::Settings;
use super::threads::lock;

/// The surroundings of one piece of work, such as a command. Its clones share its warnings, its
/// cancellation and its hold on cache entries, so a long-lived program makes one for each request.
#[derive(Clone)]
pub struct Context {
    /// What the environment says.
    pub settings: Arc<Settings>,
    /// Where long work is reported.
    pub progress: Arc<dyn Progress>,
    /// The cache, and the entries of it that are in use.
    pub cache: Cache,
    /// When the work has to stop.
    pub budget: Budget,
    /// `None` where the work is done for the user, who may reach anything.
    pub confinement: Option<Arc<Confinement>>,
    pub(crate) memo: Memo,
    warnings: Arc<Mutex<Vec<Message>>>,
    /// The kinds of model whose download the budget has paused.
    paused_models: Arc<Mutex<BTreeSet<&'static str>>>,
}

impl Context {
    /// Starts the clock, with no time limit.
    pub fn new(settings: Arc<Settings>, progress: Arc<dyn Progress>) -> Self {
        Self {
            cache: Cache::new(&settings.cache_folder, &settings.model_folder),
            settings,
            progress,
            budget: Budget::unlimited(),
            confinement: None,
            memo: Memo::default(),
            paused_models: Arc::default(),
            warnings: Arc::default(),
        }
    }

    /// The same context, ending `seconds` after it was made; 0 means never.
    pub fn with_budget(&self, seconds: f64) -> Self {
        self.under(self.budget.limited_to(seconds))
    }

    /// The same context for a turn of work, with `share` of the time that is left.
    pub(crate) fn with_share_of_budget(&self, share: f64) -> Self {
        self.under(self.budget.turn(share))
    }

    /// The same context, for work that must leave `share` of the time that is left to what follows.
    pub fn reserving(&self, share: f64) -> Self {
        self.under(self.budget.reserving(share))
    }

    /// The same context with another budget.
    pub(crate) fn under(&self, budget: Budget) -> Self {
        Self {
            budget,
            ..self.clone()
        }
    }

    /// For work on the side, whose warnings nobody asked for. Its own clock starts now.
    pub fn aside(&self) -> Self {
        Self {
            budget: self.budget.restarted(),
            ..self.muted()
        }
    }

    /// For a part of some work whose whole will give the warnings.
    pub fn muted(&self) -> Self {
        Self {
            warnings: Arc::default(),
            ..self.clone()
        }
    }

    /// For one of many files. It has its own warnings, and its hold on cache entries ends with it.
    pub fn apart(&self) -> Self {
        Self {
            cache: Cache::new(&self.settings.cache_folder, &self.settings.model_folder),
            warnings: Arc::default(),
            ..self.clone()
        }
    }

    /// Waits, within the budget, for the sole right to do the work called `name`. Look in the
    /// cache again once it is held: whoever held it before has usually done the work.
    pub(crate) fn wait_for_lock(&self, entry: &Entry, name: &str) -> Result<WorkLock> {
        loop {
            if let Some(held) = entry.try_lock(name)? {
                return Ok(held);
            }
            self.progress.update("waiting for another command", None);
            std::thread::sleep(Duration::from_millis(25));
            self.budget.check()?;
        }
    }

    /// Refuses a file that a confined caller may not read.
    pub fn check_readable(&self, path: &Path) -> Result<()> {
        let downloads = self.cache.folder(Area::Downloads);
        (self.confinement.as_ref()).map_or(Ok(()), |one| one.check_readable(path, &downloads))
    }

    /// Notes that the result is partial or doubtful. A repeated warning is kept once.
    pub fn warn(&self, warning: impl Into<Message>) {
        let warning = warning.into();
        let mut warnings = lock(&self.warnings);
        if !warnings.contains(&warning) {
            warnings.push(warning);
        }
    }

    /// Takes over the warnings that were given to a [muted](Self::muted) context.
    pub(crate) fn warn_as(&self, muted: &Self) {
        let warnings = lock(&muted.warnings).clone();
        warnings.into_iter().for_each(|warning| self.warn(warning));
    }

    /// Records how the last try at fetching a kind of model ended.
    pub(crate) fn note_model(&self, kind: &'static str, is_paused: bool) {
        match is_paused {
            true => lock(&self.paused_models).insert(kind),
            false => lock(&self.paused_models).remove(kind),
        };
    }

    /// In the order in which they were given. A video that has changed since it was opened adds one,
    /// and all the models that are still to come add one together.
    pub fn warnings(&self) -> Vec<Message> {
        for warning in self.cache.file_warnings() {
            self.warn(warning);
        }
        let mut warnings = lock(&self.warnings).clone();
        let paused = Vec::from_iter(lock(&self.paused_models).iter().copied()).join(", ");
        if !paused.is_empty() {
            let warning =
                format!("still fetching models ({paused}), so what they would add is missing");
            warnings.push(warning.into());
        }
        warnings
    }
}

//! Clean-ups for the front end's signal handler. A signal runs no `Drop`, so running children and
//! half-written files are also listed here.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::threads::lock;

type CleanUp = Box<dyn FnOnce() + Send>;

/// The clean-ups by their guards' numbers. A newer one has a higher number than any that is listed.
static PENDING: Mutex<BTreeMap<u64, CleanUp>> = Mutex::new(BTreeMap::new());

/// Keeps a clean-up listed until it is dropped.
pub struct Guard(u64);

/// Runs `create` and lists the clean-up that it returns, with no gap for a signal between them.
pub fn guarded<T, E>(create: impl FnOnce() -> Result<(T, CleanUp), E>) -> Result<(T, Guard), E> {
    let mut pending = lock(&PENDING);
    let (created, clean_up) = create()?;
    let id = pending.last_key_value().map_or(0, |(last, _)| last + 1);
    pending.insert(id, clean_up);
    Ok((created, Guard(id)))
}

impl Drop for Guard {
    fn drop(&mut self) {
        lock(&PENDING).remove(&self.0);
    }
}

/// Runs every listed clean-up, newest first. The caller must end the process next: from here on,
/// any thread that would start a child or a file blocks for good.
pub fn clean_up_before_exit() {
    let mut pending = lock(&PENDING);
    for clean_up in std::mem::take(&mut *pending).into_values().rev() {
        clean_up();
    }
    std::mem::forget(pending);
}

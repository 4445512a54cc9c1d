//! What must not outlive the command. A signal runs no `Drop`, so running children and
//! half-written files are also listed here, for the front end's signal handler.

use std::collections::BTreeMap;
use std::sync::Mutex;

use super::threads::lock;

type CleanUp = Box<dyn FnOnce() + Send>;

struct Pending {
    next_id: u64,
    clean_ups: BTreeMap<u64, CleanUp>,
}

static PENDING: Mutex<Pending> = Mutex::new(Pending {
    next_id: 0,
    clean_ups: BTreeMap::new(),
});

/// Keeps a clean-up listed until it is dropped.
pub struct Guard(u64);

/// Runs `create` and lists the clean-up that it returns, with no gap for a signal between them.
pub fn guarded<T, E>(create: impl FnOnce() -> Result<(T, CleanUp), E>) -> Result<(T, Guard), E> {
    let mut pending = lock(&PENDING);
    let (created, clean_up) = create()?;
    let id = pending.next_id;
    pending.next_id += 1;
    pending.clean_ups.insert(id, clean_up);
    Ok((created, Guard(id)))
}

impl Drop for Guard {
    fn drop(&mut self) {
        lock(&PENDING).clean_ups.remove(&self.0);
    }
}

/// Runs every listed clean-up, newest first. The caller must end the process next: from here on,
/// any thread that would start a child or a file blocks for good.
pub fn clean_up_before_exit() {
    let mut pending = lock(&PENDING);
    for clean_up in std::mem::take(&mut pending.clean_ups).into_values().rev() {
        clean_up();
    }
    std::mem::forget(pending);
}

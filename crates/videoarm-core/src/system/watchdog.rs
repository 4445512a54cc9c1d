//! Ends a child that goes silent or outlasts its deadline, with any children of its own.

use std::io;
use std::process::{Command, ExitStatus};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use super::budget::Budget;
use super::process_tree::{self, Pipes, ProcessTree};
use super::threads::lock;

const WATCH_INTERVAL: Duration = Duration::from_millis(100);

/// When a child is ended.
pub(crate) struct Limits {
    pub(crate) deadline: Option<Instant>,
    pub(crate) stall_time: Duration,
    pub(crate) budget: Budget,
}

#[derive(Clone, Copy)]
pub(crate) enum Ending {
    /// Its deadline or the command's cutoff passed, or the work was cancelled.
    BudgetSpent,
    Silence(Duration),
}

/// A running child, shared by its owner, its watchdog thread and the signal handler.
pub(crate) struct Watched(Mutex<State>);

struct State {
    child: ProcessTree,
    status: Option<ExitStatus>,
    /// Set only while we wait for the child, because one that is blocked on a full pipe is not
    /// hung.
    silent_since: Option<Instant>,
    ended_because: Option<Ending>,
}

impl Watched {
    /// Why the watchdog ended the child, if it did.
    pub(crate) fn ended_because(&self) -> Option<Ending> {
        lock(&self.0).ended_because
    }

    pub(crate) fn set_waiting(&self, waiting: bool) {
        lock(&self.0).silent_since = waiting.then(Instant::now);
    }

    pub(crate) fn note_sign_of_life(&self) {
        if let Some(since) = &mut lock(&self.0).silent_since {
            *since = Instant::now();
        }
    }

    /// Polls, because a blocking wait would keep the watchdog from killing.
    pub(crate) fn reap(&self) -> io::Result<ExitStatus> {
        let mut pause = Duration::from_micros(100);
        loop {
            let mut state = lock(&self.0);
            state.status = state.child.try_wait()?;
            if let Some(status) = state.status {
                return Ok(status);
            }
            drop(state);
            thread::sleep(pause);
            pause = (pause * 2).min(Duration::from_millis(20));
        }
    }

    pub(crate) fn kill_and_reap(&self) {
        let mut state = lock(&self.0);
        state.kill();
        state.status = state.child.wait().ok();
    }
}

impl State {
    fn kill(&mut self) {
        // Once reaped, its process id may be someone else's.
        if self.status.is_none() {
            process_tree::kill(&mut self.child);
        }
    }
}

/// Starts the child from its watchdog thread: Linux sends the parent-death signal when the
/// spawning thread ends, so that thread must live as long as the child.
pub(crate) fn start_watched(
    command: Command,
    limits: Limits,
    stopped: mpsc::Receiver<()>,
) -> io::Result<(Arc<Watched>, Pipes)> {
    let (send_started, started) = mpsc::channel();
    thread::Builder::new().spawn(move || {
        let spawned = process_tree::spawn(command).map(|(child, pipes)| {
            let state = State {
                child,
                status: None,
                silent_since: None,
                ended_because: None,
            };
            (Arc::new(Watched(Mutex::new(state))), pipes)
        });
        let watched = spawned.as_ref().ok().map(|(watched, _)| watched.clone());
        if let (Ok(()), Some(watched)) = (send_started.send(spawned), watched) {
            watch(&watched, &limits, &stopped);
        }
    })?;
    started.recv().map_err(io::Error::other)?
}

fn watch(watched: &Watched, limits: &Limits, stopped: &mpsc::Receiver<()>) {
    while stopped.recv_timeout(WATCH_INTERVAL) == Err(RecvTimeoutError::Timeout) {
        let mut state = lock(&watched.0);
        let is_late = limits.deadline.is_some_and(|end| Instant::now() >= end);
        let is_silent = |since: Instant| since.elapsed() > limits.stall_time;
        let ending = if is_late || limits.budget.must_abort() {
            Ending::BudgetSpent
        } else if state.silent_since.is_some_and(is_silent) {
            Ending::Silence(limits.stall_time)
        } else {
            continue;
        };
        if state.status.is_none() {
            state.ended_because.get_or_insert(ending);
            state.kill();
        }
    }
}

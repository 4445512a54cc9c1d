//! Shares a command's time among its jobs: the tracks of one video, or the videos of a library.

use std::collections::VecDeque;

use crate::message;
use crate::system::{Code, Context, Result};

/// How a job's turn ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Turn {
    Finished,
    OutOfTime,
    /// Another process is working on it, so it goes to the back of the queue.
    Postponed,
}

impl Turn {
    pub(crate) fn finished_if(is_complete: bool) -> Self {
        match is_complete {
            true => Self::Finished,
            false => Self::OutOfTime,
        }
    }
}

/// Gives each job a turn, and then shares what time is left among those that need more.
///
/// A job comes with the fraction of the remaining time that one turn may take. A turn gets more
/// where so few jobs wait that an equal share is larger. `run` is also told how many wait.
pub(crate) fn take_turns<Job>(
    ctx: &Context,
    jobs: impl IntoIterator<Item = (Job, f64)>,
    mut run: impl FnMut(&Context, &Job, usize) -> Result<Turn>,
) -> Result<()> {
    let mut queue = VecDeque::from_iter(jobs.into_iter().map(|(job, share)| (job, share, true)));
    while let Some((job, least_share, is_first_turn)) = queue.pop_front() {
        if !is_first_turn && ctx.budget.is_spent() {
            continue;
        }
        let share = least_share.max(1.0 / (queue.len() + 1) as f64);
        match run(&ctx.with_share_of_budget(share), &job, queue.len())? {
            Turn::Finished => {}
            // It had all the time, and stopped because no further piece would fit.
            Turn::OutOfTime if share >= 1.0 || ctx.budget.deadline().is_none() => {}
            Turn::OutOfTime | Turn::Postponed => queue.push_back((job, least_share, false)),
        }
    }
    Ok(())
}

/// For a track that the command can do without. An error that `is_excused` becomes a warning that
/// begins with `consequence`, and the result is `None`.
pub(crate) fn optional<T>(
    ctx: &Context,
    consequence: &str,
    is_excused: impl Fn(Code) -> bool,
    result: Result<T>,
) -> Result<Option<T>> {
    match result {
        Err(error) if is_excused(error.code) => {
            ctx.warn(message!(
                "{}: {}. {}",
                consequence,
                error.message,
                error.hint
            ));
            Ok(None)
        }
        result => result.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::system::{Settings, Silent};

    /// The order of the turns, where each job needs as many as its number says.
    fn turns(seconds: f64, jobs: &[(usize, f64)]) -> Vec<usize> {
        let ctx = Context::new(Arc::new(Settings::from_environment()), Arc::new(Silent));
        let mut order = Vec::new();
        let run = |_: &Context, &job: &usize, _| {
            order.push(job);
            let had = order.iter().filter(|&&other| other == job).count();
            Ok(Turn::finished_if(had == job))
        };
        take_turns(&ctx.with_budget(seconds), jobs.iter().copied(), run).unwrap();
        order
    }

    #[test]
    fn every_job_has_a_turn_before_any_has_a_second() {
        let jobs = [(2, 0.5), (3, 0.5), (9, 1.0)];
        assert_eq!(turns(1000.0, &jobs), [2, 3, 9, 2, 3]);
        assert_eq!(turns(1e-9, &jobs), [2, 3, 9]);
    }
}

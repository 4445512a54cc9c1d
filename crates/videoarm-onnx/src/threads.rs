//! The threads on which all graphs run.

use std::sync::{Arc, LazyLock};

use rayon::prelude::*;
use rten::ThreadPool;

/// Each thread may hold the feature maps of a picture, which take up to 100 MB.
const MAX_THREADS: usize = 4;

pub(crate) static POOL: LazyLock<Arc<ThreadPool>> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    Arc::new(ThreadPool::with_num_threads(cores.min(MAX_THREADS)))
});

/// Applies `work` to each of `items` on the runtime's own threads, so that the graphs which run
/// inside it do not compete with a second pool.
pub fn map_in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    POOL.run(|| items.par_iter().with_max_len(1).map(&work).collect())
}

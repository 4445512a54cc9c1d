//! Keeps what was lately worked out about a path, for the length of one request.

use std::any::Any;
use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::threads::lock;

/// Enough for one file and the folders around it.
const MAX_VALUES: usize = 16;

type Value = Arc<dyn Any + Send + Sync>;

/// One value for each path and type. Its clones share them.
#[derive(Clone, Default)]
pub(crate) struct Memo(Arc<Mutex<VecDeque<(PathBuf, Value)>>>);

impl Memo {
    pub fn get_or_make<T: Any + Send + Sync>(
        &self,
        path: &Path,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let value = self.take(path).unwrap_or_else(|| Arc::new(make()));
        let mut values = lock(&self.0);
        values.push_front((path.to_owned(), value.clone()));
        values.truncate(MAX_VALUES);
        value
    }

    fn take<T: Any + Send + Sync>(&self, path: &Path) -> Option<Arc<T>> {
        let mut values = lock(&self.0);
        let is_it =
            |(of, value): &(PathBuf, Value)| value.is::<T>() && of.as_os_str() == path.as_os_str();
        let place = values.iter().position(is_it)?;
        values.remove(place)?.1.downcast().ok()
    }
}

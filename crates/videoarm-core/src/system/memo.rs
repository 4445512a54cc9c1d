//! Keeps what has been worked out or loaded, for the length of one request.

use std::any::Any;
use std::collections::{HashMap, VecDeque};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use super::error::Result;
use super::threads::lock;

/// Enough for one file and the folders around it.
const MAX_VALUES: usize = 16;

type Value = Arc<dyn Any + Send + Sync>;

/// Its clones share their values.
#[derive(Clone, Default)]
pub(crate) struct Memo {
    recent: Arc<Mutex<VecDeque<(PathBuf, Value)>>>,
    kept: Arc<Mutex<HashMap<String, Value>>>,
}

impl Memo {
    /// A value that is made once and then kept, such as a loaded model. A failure is not kept.
    pub(crate) fn once<T: Any + Send + Sync>(
        &self,
        key: &str,
        make: impl FnOnce() -> Result<T>,
    ) -> Result<Arc<T>> {
        let known = lock(&self.kept).get(key).cloned();
        if let Some(Ok(value)) = known.map(Arc::downcast) {
            return Ok(value);
        }
        let value = Arc::new(make()?);
        lock(&self.kept).insert(key.to_owned(), value.clone());
        Ok(value)
    }

    /// A value for each path and type, of which only the most recently used are kept.
    pub(crate) fn get_or_make<T: Any + Send + Sync>(
        &self,
        path: &Path,
        make: impl FnOnce() -> T,
    ) -> Arc<T> {
        let value = self.take(path).unwrap_or_else(|| Arc::new(make()));
        let mut values = lock(&self.recent);
        values.push_front((path.to_owned(), value.clone()));
        values.truncate(MAX_VALUES);
        value
    }

    fn take<T: Any + Send + Sync>(&self, path: &Path) -> Option<Arc<T>> {
        let mut values = lock(&self.recent);
        let is_it =
            |(of, value): &(PathBuf, Value)| value.is::<T>() && of.as_os_str() == path.as_os_str();
        let place = values.iter().position(is_it)?;
        values.remove(place)?.1.downcast().ok()
    }
}

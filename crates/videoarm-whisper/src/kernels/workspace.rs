//! What the kernels keep between operations. ggml passes them nothing but tensors, so a session
//! lends this to its own thread for the length of a call; that is thread 0 of every operation.

use std::cell::RefCell;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::attention::Head;
use super::logits::CoarseVocabulary;
use crate::error::ShouldStop;

/// The smaller copies of one model's weights, which its sessions share.
pub(crate) struct ModelCopies {
    pub(super) vocabulary: OnceLock<CoarseVocabulary>,
    /// The text tokens that the decoder may forbid one by one.
    pub(super) suppressible: Vec<usize>,
}

impl ModelCopies {
    /// The copies themselves are made on first use.
    pub(crate) fn new(suppressible: Vec<usize>) -> Self {
        Self {
            vocabulary: OnceLock::new(),
            suppressible,
        }
    }
}

/// The kernels' state for one session.
pub(crate) struct Workspace {
    pub(super) model: Arc<ModelCopies>,
    /// The window's keys and values for each layer of the decoder, by the address of the keys.
    pub(super) window: Vec<(usize, Vec<Head<[i8; 2]>>)>,
    should_stop: ShouldStop,
    /// Its entries in [`ABANDONED`].
    abandoned: Vec<usize>,
}

thread_local! {
    static LENT: RefCell<Option<Workspace>> = const { RefCell::new(None) };
}

/// The addresses of the ggml buffers whose results nobody wants any more. whisper.cpp's encoder
/// cannot be interrupted, so this is how thread 0 tells the others to skip the long operations.
static ABANDONED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

impl Workspace {
    pub(crate) fn new(model: &Arc<ModelCopies>, should_stop: &ShouldStop) -> Self {
        Self {
            model: Arc::clone(model),
            window: Vec::new(),
            should_stop: Arc::clone(should_stop),
            abandoned: Vec::new(),
        }
    }

    /// Call it before the encoder runs again.
    pub(crate) fn forget_window(&mut self) {
        self.window.clear();
    }

    /// Runs `compute` with this workspace at the kernels' disposal. Its results are garbage if
    /// `should_stop` has returned true meanwhile.
    pub(crate) fn lend<R>(&mut self, compute: impl FnOnce() -> R) -> R {
        let placeholder = Self::new(&self.model, &self.should_stop);
        LENT.set(Some(std::mem::replace(self, placeholder)));
        let result = compute();
        if let Some(returned) = LENT.take() {
            *self = returned;
        }
        for buffer in self.abandoned.drain(..) {
            let mut abandoned = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
            abandoned.retain(|&other| other != buffer);
        }
        result
    }
}

/// `work` gets `None` on a thread that ggml started.
pub(super) fn with_lent<R>(work: impl FnOnce(Option<&mut Workspace>) -> R) -> R {
    LENT.with_borrow_mut(|lent| work(lent.as_mut()))
}

/// Whether an operation whose result lies in this buffer may be skipped.
pub(super) fn is_abandoned(buffer: usize) -> bool {
    let mut abandoned = ABANDONED.lock().unwrap_or_else(PoisonError::into_inner);
    with_lent(|lent| {
        if let Some(lent) = lent.filter(|lent| (lent.should_stop)()) {
            lent.abandoned.push(buffer);
            abandoned.push(buffer);
        }
    });
    abandoned.contains(&buffer)
}

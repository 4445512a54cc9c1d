//! How a caller calls off a window that is being heard.

use std::sync::Arc;

/// Asked many times a second. Once it has said yes, it must go on saying so.
pub type ShouldStop = Arc<dyn Fn() -> bool + Send + Sync>;

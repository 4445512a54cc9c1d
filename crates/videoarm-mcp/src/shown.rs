//! A command's reply as a tool shows it: its text form, then the pending batch's images inline.
//!
//! No result has `structuredContent`: beside it, Codex drops the images and Claude Code the text.

use std::fmt::Display;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use videoarm_core::system::{Error, Result};

use crate::images::Image;

pub(crate) struct Shown {
    pub(crate) text: String,
    pub(crate) images: Vec<Image>,
    /// The task, where the reply names one.
    pub(crate) memory_path: Option<PathBuf>,
}

/// The keys that recur in replies, as `docs/commands.md` gives them.
#[derive(Deserialize)]
struct Keys {
    memory_path: Option<PathBuf>,
    pending_batch: Option<Batch>,
}

#[derive(Deserialize)]
struct Batch {
    images: Vec<Image>,
}

impl Shown {
    pub(crate) fn of(reply: impl Display + Serialize) -> Result<Self> {
        let keys = serde_json::to_value(&reply).and_then(Keys::deserialize);
        let keys = keys.map_err(Error::internal)?;
        Ok(Self {
            text: reply.to_string(),
            images: keys.pending_batch.map_or(Vec::new(), |batch| batch.images),
            memory_path: keys.memory_path,
        })
    }

    pub(crate) fn text(text: String) -> Self {
        Self {
            text,
            images: Vec::new(),
            memory_path: None,
        }
    }

    /// Renames one of our own lines, which start with `-- `.
    pub(crate) fn rename_ending(&mut self, from: &str, to: &str) {
        let rename = |line: &str| match line.strip_prefix(&format!("-- {from}:")) {
            Some(rest) => format!("-- {to}:{rest}"),
            None => line.to_owned(),
        };
        self.text = self.text.split_inclusive('\n').map(rename).collect();
    }
}

//! A track's values in the cache: one checksummed file for each piece.

use std::fmt::Display;
use std::io::{self, BufRead, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::media::Media;
use crate::system::cache::{Entry, WorkLock};
use crate::system::{Budget, Context, Error, Result};

/// The values that one method, with one set of settings, has computed of one file.
pub(crate) struct Store<'a> {
    entry: &'a Entry,
    budget: Budget,
    key: String,
}

impl<'a> Store<'a> {
    /// `key` begins each file's name. It must change with anything that changes a value.
    pub(crate) fn new(ctx: &Context, media: &'a Media, key: impl Into<String>) -> Self {
        Self {
            entry: &media.cache,
            budget: ctx.budget.clone(),
            key: key.into(),
        }
    }

    pub(crate) fn key(&self) -> &str {
        &self.key
    }

    /// `None` where the piece has not been computed, or its file is damaged.
    pub(crate) fn get<T: DeserializeOwned>(&self, piece: impl Display) -> Option<T> {
        self.entry.read_json(&self.file_of(piece))
    }

    /// Like [`Self::get`], for a value that is not JSON.
    pub(crate) fn get_bytes(&self, piece: impl Display) -> Option<Vec<u8>> {
        self.entry.read(&self.file_of(piece))
    }

    /// Like [`Self::get`], for a value that is too large to hold twice.
    pub(crate) fn get_with<T>(
        &self,
        piece: impl Display,
        read: impl FnOnce(&mut dyn BufRead) -> Option<T>,
    ) -> Option<T> {
        self.entry.read_with(&self.file_of(piece), read)
    }

    /// Saves a piece that was missing. The run has then made progress, and may be stopped.
    pub(crate) fn put(&self, piece: impl Display, value: &impl Serialize) -> Result<()> {
        let json = serde_json::to_vec(value).map_err(Error::internal)?;
        self.put_with(piece, |to| to.write_all(&json))
    }

    /// Like [`Self::put`], for a value that is not JSON.
    pub(crate) fn put_with(
        &self,
        piece: impl Display,
        write: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        self.entry.write_with(&self.file_of(piece), write)?;
        self.budget.note_progress();
        Ok(())
    }

    /// Saves a by-product of computing a piece. It does not count as progress.
    pub(crate) fn put_fact(&self, name: impl Display, value: &impl Serialize) -> Result<()> {
        self.entry.write_json(&self.file_of(name), value)
    }

    /// A fact about the whole file, which only one thread or process works out.
    pub(crate) fn fact<T: Serialize + DeserializeOwned>(
        &self,
        ctx: &Context,
        name: &str,
        find: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        // The current piece needs the fact, and may be finished after the deadline.
        let patient = ctx.under(ctx.budget.until_cutoff());
        let _sole_finder = patient.wait_for_lock(self.entry, &self.file_of(name))?;
        match self.get(name) {
            Some(known) => Ok(known),
            None => find().and_then(|found| self.put_fact(name, &found).map(|()| found)),
        }
    }

    /// The sole right to compute one piece. `None` while another thread or process has it.
    pub(crate) fn claim(&self, piece: impl Display) -> Result<Option<WorkLock>> {
        self.entry.try_lock(&self.file_of(piece))
    }

    fn file_of(&self, piece: impl Display) -> String {
        format!("{}-{piece}", self.key)
    }
}

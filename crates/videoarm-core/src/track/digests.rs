//! The simplest track: a few bytes about a frame, computed from that frame alone.

use super::driver::{Driver, Track};
use super::store::Store;
use crate::frames::decode::Render;
use crate::system::Result;

/// A track whose pieces are single frames.
pub(crate) struct Digests<'a> {
    pub(crate) store: Store<'a>,
    pub(crate) activity: &'static str,
    pub(crate) render: Render,
    /// Takes a picture in the form that `render` asks for.
    pub(crate) digest: fn(&[u8], &Render) -> Vec<u8>,
}

impl Track for Digests<'_> {
    type Piece = u64;

    fn key(&self) -> &str {
        self.store.key()
    }

    fn activity(&self) -> &'static str {
        self.activity
    }

    fn is_done(&self, frame: &u64) -> bool {
        self.store.get_bytes(frame).is_some()
    }

    fn compute(&mut self, driver: &Driver, frames: &[u64]) -> Result<()> {
        driver.decode(frames, &self.render, |frame, picture| {
            let digest = (self.digest)(picture, &self.render);
            self.store.put_with(frame, |to| to.write_all(&digest))
        })
    }
}

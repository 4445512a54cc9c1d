//! Just enough of each codec's headers to know what a packet gives without decoding it: whether it
//! holds a picture, when that is shown, and what depends on it.
//!
//! The result is not trusted blindly: each decode is checked against the index made from it.

mod bits;
mod h264;
mod header;
mod hevc;
mod mpeg2;
mod nal;
mod parser;
mod vpx_av1;

pub(super) use header::UnitKind;
pub(crate) use header::{Header, Role};
pub(super) use nal::START_CODE;
pub(super) use parser::HeaderParser;
pub(super) use vpx_av1::VP8_SHOW_FRAME;

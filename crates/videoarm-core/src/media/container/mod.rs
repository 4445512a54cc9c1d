//! Direct access to the packets of MP4 and Matroska files, and of MPEG streams.
//!
//! Our readers are many times faster than a listing by ffprobe, and they give each packet's
//! position, so any few packets can be fetched later. The demuxing crates at hand either expand
//! every track's samples in memory or read the media data, and they do not hand over the raw stream
//! description that an excerpt needs.
//!
//! The readers return `None` for whatever they do not fully understand, and ffprobe takes over.

mod access_units;
mod boxes;
mod ebml;
mod headers;
mod matroska;
mod matroska_writer;
mod mp4;
mod mp4_writer;
mod mpeg_stream;
mod multiplex;
mod reader;
#[cfg(test)]
mod tests;
mod track;

use std::path::Path;

pub(crate) use headers::HeaderReader;
pub(crate) use matroska_writer::{rgb_header, rgb_picture_header};
pub(super) use mpeg_stream::{looks_like_mpeg_stream, read as read_mpeg_stream};
pub(super) use reader::Reader;
pub(crate) use track::Container;
pub(super) use track::Listing;

/// Lists the packets of the `ordinal`-th video stream of an MP4 or Matroska file.
pub(super) fn read_tables(path: &Path, ordinal: usize) -> Option<Listing> {
    let mut file = Reader::open(path).ok()?;
    match file.peek(0, 8)? {
        [0x1a, 0x45, 0xdf, 0xa3, ..] => matroska::read(&mut file, ordinal),
        _ => mp4::read(&mut file, ordinal),
    }
}

//! A few packets of a file, wrapped in a small container of their own and piped to a decoder.
//!
//! The packets are stamped anew, with their rank in display order. So whatever is wrong with the
//! file's timestamps, each picture that comes out names the packet that it came from.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::codec::HeaderParser;
use super::container::{Container, Reader, Sample};
use super::packet::{MAX_REORDERING, Packet};
use crate::system::{IoContext, Result};

pub struct Excerpt {
    path: PathBuf,
    container: Container,
    parser: Option<HeaderParser>,
    parts: Vec<Part>,
    /// For each part.
    stamps: Vec<u32>,
}

#[derive(Clone, Copy)]
pub struct Part {
    pub packet: Packet,
    /// It is a key packet that follows unrelated pictures.
    pub is_splice: bool,
}

impl Excerpt {
    /// `parts` are in decoding order.
    pub fn new(path: &Path, container: &Container, codec: &str, parts: Vec<Part>) -> Self {
        let mut display_order = Vec::from_iter(0..parts.len());
        display_order.sort_by_key(|&place| parts[place].packet.pts);
        let mut stamps = vec![0; parts.len()];
        for (rank, place) in display_order.into_iter().enumerate() {
            stamps[place] = (rank + MAX_REORDERING).max(place) as u32;
        }
        Self {
            path: path.to_owned(),
            container: container.clone(),
            parser: container.header_parser(codec),
            parts,
            stamps,
        }
    }

    /// The timestamp with which each part's picture comes out.
    pub fn stamps(&self) -> impl Iterator<Item = i64> {
        self.stamps.iter().map(|&stamp| stamp.into())
    }

    pub(super) fn format(&self) -> &'static str {
        self.container.excerpt_format()
    }

    /// Stops quietly if the decoder stops reading: what it put out tells the rest.
    pub(super) fn write_to(&self, decoder: impl Write) -> Result<()> {
        let mut file = Reader::open(&self.path).cannot("read", &self.path)?;
        let mut decoder = BufWriter::with_capacity(1 << 16, decoder);
        let sample = |(part, &pts): (&Part, &u32)| Sample {
            pts,
            size: part.packet.size,
            is_key: part.packet.is_key,
        };
        let samples: Vec<_> = self.parts.iter().zip(&self.stamps).map(sample).collect();
        let mut written = decoder.write_all(&self.container.excerpt_header(&samples));
        let mut bytes = Vec::new();
        for (part, sample) in self.parts.iter().zip(&samples) {
            if written.is_err() {
                break;
            }
            bytes.resize(sample.size as usize, 0);
            (self.container.fetch(&file, &part.packet, &mut bytes)).cannot("read", &self.path)?;
            if let (Some(parser), true) = (&self.parser, part.is_splice) {
                parser.mark_as_splice(&mut bytes);
            }
            let additions = self.container.additions(&mut file, &part.packet);
            written =
                decoder.write_all(&self.container.sample_header(sample, additions.as_deref()));
            written = written.and_then(|()| decoder.write_all(&bytes));
        }
        Ok(())
    }
}

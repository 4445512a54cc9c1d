//! A few packets of a file, wrapped in a small container of their own and piped to a decoder.
//!
//! The packets get new timestamps, from their rank in display order. So each decoded picture can be
//! traced to its packet, whatever is wrong with the file's own timestamps.

use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use super::codec::HeaderParser;
use super::container::{Container, Reader};
use super::packet::{MAX_REORDERING, Packet};
use crate::system::{IoContext, Result};

pub(crate) struct Excerpt {
    path: PathBuf,
    container: Container,
    parser: Option<HeaderParser>,
    /// In decoding order, with their new timestamps.
    packets: Vec<Packet>,
    /// The positions in `packets` of the keyframes that follow unrelated pictures, increasing.
    pub(crate) splices: Vec<usize>,
}

impl Excerpt {
    /// `packets` are in decoding order.
    pub(crate) fn new(
        path: &Path,
        container: &Container,
        codec: &str,
        mut packets: Vec<Packet>,
    ) -> Self {
        let mut display_order = Vec::from_iter(0..packets.len());
        display_order.sort_by_key(|&place| packets[place].pts);
        for (rank, place) in display_order.into_iter().enumerate() {
            packets[place].pts = (rank + MAX_REORDERING).max(place) as i64;
        }
        Self {
            path: path.to_owned(),
            container: container.clone(),
            parser: container.header_parser(codec),
            packets,
            splices: Vec::new(),
        }
    }

    /// The timestamp with which each packet's picture leaves the decoder.
    pub(crate) fn stamps(&self) -> impl Iterator<Item = i64> {
        self.packets.iter().map(|packet| packet.pts)
    }

    pub(super) fn format(&self) -> &'static str {
        self.container.excerpt_format()
    }

    /// It is no error if the decoder stops reading, because the caller checks what it put out.
    pub(super) fn write_to(&self, decoder: impl Write) -> Result<()> {
        let mut file = Reader::open(&self.path).cannot("read", &self.path)?;
        let mut decoder = BufWriter::with_capacity(1 << 16, decoder);
        let mut written = decoder.write_all(&self.container.excerpt_header(&self.packets));
        let mut bytes = Vec::new();
        for (place, packet) in self.packets.iter().enumerate() {
            if written.is_err() {
                break;
            }
            bytes.resize(packet.size as usize, 0);
            (self.container.fetch(&file, packet, &mut bytes)).cannot("read", &self.path)?;
            if let (Some(parser), Ok(_)) = (&self.parser, self.splices.binary_search(&place)) {
                parser.mark_as_splice(&mut bytes);
            }
            let alpha = self.container.alpha_element(&mut file, packet);
            written = decoder.write_all(&self.container.packet_header(packet, alpha));
            written = written.and_then(|()| decoder.write_all(&bytes));
        }
        Ok(())
    }
}

//! Reads packets' codec headers from the file, fetching as few bytes as possible.

use std::path::Path;

use super::reader::Reader;
use super::track::Container;
use crate::media::codec::{Header, HeaderParser};
use crate::media::packet::Packet;
use crate::system::{IoContext, Result};

/// This covers a header, unless long SEI messages or parameter sets come before the picture.
const USUAL_HEADER_BYTES: usize = 128;

/// It has state, so it must be given the packets of a group of pictures in decoding order.
#[derive(Clone)]
pub(crate) struct HeaderReader<'a> {
    container: &'a Container,
    file: Reader,
    parser: HeaderParser,
    bytes: Vec<u8>,
}

impl<'a> HeaderReader<'a> {
    /// `None` if the codec is not one that we read, or none of the first key packets makes sense.
    pub(crate) fn open(
        path: &Path,
        container: &'a Container,
        codec: &str,
        packets: &[Packet],
    ) -> Result<Option<Self>> {
        const KEYS_TRIED: usize = 8;
        let Some(parser) = container.header_parser(codec) else {
            return Ok(None);
        };
        let reader = Self {
            container,
            file: Reader::open(path).cannot("read", path)?,
            parser,
            bytes: Vec::new(),
        };
        let mut keys = (packets.iter().filter(|packet| packet.is_key)).take(KEYS_TRIED);
        let makes_sense = keys.any(|key| reader.clone().read(key).is_some());
        Ok(makes_sense.then_some(reader))
    }

    /// `None` for a broken packet.
    pub(crate) fn read(&mut self, packet: &Packet) -> Option<Header> {
        let size = packet.size as usize;
        let mut length = size.min(USUAL_HEADER_BYTES);
        loop {
            self.bytes.resize(length, 0);
            (self.container.fetch(&self.file, packet, &mut self.bytes)).ok()?;
            let header = self.parser.read(&self.bytes, size, packet.is_key);
            if header.is_some() || length == size {
                return header;
            }
            length = size.min(length * 16);
        }
    }

    /// Whether the codec always shows pictures in the order of their packets.
    pub(in crate::media) fn never_reorders(&self) -> bool {
        self.parser.never_reorders()
    }
}

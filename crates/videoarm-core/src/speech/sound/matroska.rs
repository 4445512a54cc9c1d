//! Reads just as much Matroska as ffmpeg writes for one track of floats.

use std::io::{self, Read};

pub(crate) struct Blocks<R> {
    pub(crate) stream: R,
    cluster_millis: u64,
}

impl<R: Read> Blocks<R> {
    pub(crate) fn new(stream: R) -> Self {
        Self {
            stream,
            cluster_millis: 0,
        }
    }

    /// The next block's start in seconds, and its interleaved samples. Fails with `UnexpectedEof`
    /// at the end.
    pub(crate) fn next(&mut self) -> io::Result<(f64, Vec<f32>)> {
        // Element ids without their length marks.
        const SEGMENT: u64 = 0x0853_8067;
        const CLUSTER: u64 = 0x0f43_b675;
        const CLUSTER_TIME: u64 = 0x67;
        const BLOCK_GROUP: u64 = 0x20;
        const BLOCKS: [u64; 2] = [0x21, 0x23];
        loop {
            let (id, size) = (self.number()?, self.number()?);
            if [SEGMENT, CLUSTER, BLOCK_GROUP].contains(&id) {
                continue;
            }
            let mut body = Vec::with_capacity(size.min(1 << 16) as usize);
            (&mut self.stream).take(size).read_to_end(&mut body)?;
            match body.as_slice() {
                time if id == CLUSTER_TIME => self.cluster_millis = big_endian(0, time),
                [_track, high, low, _flags, data @ ..] if BLOCKS.contains(&id) => {
                    let offset = i16::from_be_bytes([*high, *low]);
                    let millis = self.cluster_millis.saturating_add_signed(offset.into());
                    let values = data.as_chunks().0.iter().copied().map(f32::from_le_bytes);
                    let sane = values.map(|value| if value.abs() < 1e6 { value } else { 0.0 });
                    return Ok((millis.min(1 << 40) as f64 / 1000.0, sane.collect()));
                }
                _ => {}
            }
        }
    }

    /// Reads an EBML variable-length integer. Its first byte has a zero bit for each further byte.
    fn number(&mut self) -> io::Result<u64> {
        let mut bytes = [0_u8; 9];
        self.stream.read_exact(&mut bytes[..1])?;
        let more = bytes[0].leading_zeros() as usize;
        self.stream.read_exact(&mut bytes[1..=more])?;
        let first = u64::from(bytes[0]) & (0x7f >> more);
        Ok(big_endian(first, &bytes[1..=more]))
    }
}

fn big_endian(first: u64, bytes: &[u8]) -> u64 {
    let append = |number, &byte| number << 8 | u64::from(byte);
    bytes.iter().fold(first, append)
}

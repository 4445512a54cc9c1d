//! Just enough of H.264 and HEVC to know which packets start afresh and which can be left out.
//!
//! In MP4 and Matroska a packet is a run of NAL units, each preceded by its length.

use serde::{Deserialize, Serialize};

use super::reader::{Reader, big_endian};
use crate::media::Packet;

const HEVC_BLA: u8 = 16;
const HEVC_CRA: u8 = 21;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Framing {
    length_bytes: usize,
    codec: Codec,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
enum Codec {
    H264,
    Hevc { temporal_layers: u8 },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Decodes the same whatever came before it.
    FreshStart,
    /// Later pictures may depend on it.
    Reference,
    /// Nothing depends on it.
    Disposable,
}

impl Framing {
    /// From the contents of an `avcC` box.
    pub(super) fn of_h264(config: &[u8]) -> Option<Self> {
        (config.first() == Some(&1)).then_some(Self {
            length_bytes: usize::from(config.get(4)? & 3) + 1,
            codec: Codec::H264,
        })
    }

    /// From the contents of an `hvcC` box.
    pub(super) fn of_hevc(config: &[u8]) -> Option<Self> {
        let byte = config.get(21)?;
        (config.first() == Some(&1)).then_some(Self {
            length_bytes: usize::from(byte & 3) + 1,
            codec: Codec::Hevc {
                temporal_layers: byte >> 3 & 7,
            },
        })
    }

    /// Judges by the packet's first slice. `None` if it has none, or its lengths are broken.
    pub fn role(self, file: &mut Reader, packet: &Packet) -> Option<Role> {
        let end = packet.position.checked_add(packet.size.into())?;
        let mut position = packet.position;
        let mut has_parameter_set = false;
        loop {
            let bytes = file.peek(position, self.length_bytes + 2)?;
            let (length, header) = bytes.split_at_checked(self.length_bytes)?;
            let length = big_endian(length);
            position += self.length_bytes as u64 + length;
            if length == 0 || position > end {
                return None;
            }
            match self.codec.unit(header.try_into().ok()?) {
                Unit::Slice(Role::Disposable) if has_parameter_set => return Some(Role::Reference),
                Unit::Slice(role) => return Some(role),
                Unit::ParameterSet => has_parameter_set = true,
                Unit::Other => {}
            }
        }
    }

    /// Prepares a key packet to follow unrelated pictures. HEVC has a picture type for just this:
    /// a CRA picture relabelled as BLA tells the decoder to forget what came before.
    pub fn mark_as_splice(self, packet: &mut [u8]) {
        let Codec::Hevc { .. } = self.codec else {
            return;
        };
        let mut position = 0;
        while let Some(length) = packet
            .get(position..position + self.length_bytes)
            .map(big_endian)
        {
            position += self.length_bytes;
            if let Some(header) = packet.get_mut(position)
                && *header >> 1 & 63 == HEVC_CRA
            {
                *header = *header & 0x81 | HEVC_BLA << 1;
            }
            position += length as usize;
        }
    }
}

enum Unit {
    Slice(Role),
    ParameterSet,
    Other,
}

impl Codec {
    fn unit(self, [first, second]: [u8; 2]) -> Unit {
        match self {
            Self::H264 => match first & 31 {
                5 => Unit::Slice(Role::FreshStart),
                1..=4 if first >> 5 == 0 => Unit::Slice(Role::Disposable),
                1..=4 => Unit::Slice(Role::Reference),
                7 | 8 => Unit::ParameterSet,
                _ => Unit::Other,
            },
            Self::Hevc { temporal_layers } => match first >> 1 & 63 {
                HEVC_BLA..=HEVC_CRA => Unit::Slice(Role::FreshStart),
                // Even types go unused by their own layer; only the top layer has none above it.
                0 | 2 | 4 | 6 | 8 if second & 7 == temporal_layers => Unit::Slice(Role::Disposable),
                0..=31 => Unit::Slice(Role::Reference),
                32..=34 => Unit::ParameterSet,
                _ => Unit::Other,
            },
        }
    }
}

//! Reads packet headers in whichever codec a stream has.

use super::h264::{self, H264};
use super::header::{Header, Role, UnitKind};
use super::hevc::{self, Hevc};
use super::mpeg2::{self, Mpeg2};
use super::nal::{self, Framing};
use super::vpx_av1;

/// Remembers the stream's parameters and its picture count, so give it a group's packets in order.
#[derive(Debug, Clone)]
pub(in crate::media) struct HeaderParser {
    framing: Framing,
    codec: Codec,
}

#[derive(Debug, Clone)]
enum Codec {
    H264(H264),
    Hevc(Hevc),
    Mpeg2(Mpeg2),
    /// A codec that never reorders. The function tells whether a packet shows a picture.
    InOrder(fn(&[u8], usize) -> Option<bool>),
}

impl HeaderParser {
    /// `codec` is ffmpeg's name, and `config` its extradata. `None` for a codec that is not read.
    pub(crate) fn new(codec: &str, config: &[u8]) -> Option<Self> {
        let (framing, parameter_sets) = match codec {
            "h264" | "hevc" => nal::read_config(config, codec == "hevc")?,
            _ => (Framing::StartCodes, Vec::new()),
        };
        let mut codec = match codec {
            "h264" => Codec::H264(H264::default()),
            "hevc" => Codec::Hevc(Hevc::default()),
            "mpeg1video" | "mpeg2video" => Codec::Mpeg2(Mpeg2::default()),
            "vp8" => Codec::InOrder(vpx_av1::vp8_shows_picture),
            "vp9" => Codec::InOrder(vpx_av1::vp9_shows_picture),
            "av1" => Codec::InOrder(vpx_av1::av1_shows_picture),
            _ => return None,
        };
        codec.read_units(parameter_sets.into_iter(), false);
        Some(Self { framing, codec })
    }

    /// `start` holds the first bytes of a packet of `size` bytes. `None` if the packet is broken,
    /// or more of it is needed.
    pub(crate) fn read(&mut self, start: &[u8], size: usize, is_key: bool) -> Option<Header> {
        match self.codec {
            Codec::InOrder(shows_picture) => Some(Header {
                role: if is_key {
                    Role::FreshStart
                } else {
                    Role::Reference
                },
                has_picture: shows_picture(start, size)?,
                display_order: None,
            }),
            _ => self
                .codec
                .read_units(self.framing.units(start, size), is_key),
        }
    }

    /// `unit` holds at least three bytes that follow a start code.
    pub(crate) fn unit_kind(&self, unit: &[u8]) -> UnitKind {
        match self.codec {
            Codec::H264(_) => h264::unit_kind(unit),
            Codec::Hevc(_) => hevc::unit_kind(unit),
            Codec::Mpeg2(_) => mpeg2::unit_kind(unit),
            Codec::InOrder(_) => UnitKind::Other,
        }
    }

    /// Whether the parameter sets have been seen, without which nothing decodes.
    pub(crate) fn has_parameters(&self) -> bool {
        match &self.codec {
            Codec::H264(codec) => codec.has_parameters(),
            Codec::Hevc(codec) => codec.has_parameters(),
            Codec::Mpeg2(codec) => codec.has_parameters,
            Codec::InOrder(_) => true,
        }
    }

    /// Whether the codec can store the two fields of a frame as two pictures.
    pub(crate) fn has_fields(&self) -> bool {
        matches!(self.codec, Codec::H264(_) | Codec::Mpeg2(_))
    }

    pub(crate) fn never_reorders(&self) -> bool {
        matches!(self.codec, Codec::InOrder(_))
    }

    /// Prepares a key packet to follow unrelated pictures in one decoder.
    pub(crate) fn mark_as_splice(&self, packet: &mut [u8]) {
        let mut position = 0;
        while let Codec::Hevc(_) = self.codec
            && let Some(unit) = self.framing.next_unit(packet, packet.len(), position)
        {
            hevc::mark_as_splice(&mut packet[unit.start]);
            position = unit.end;
        }
    }
}

impl Codec {
    fn read_units<'a>(
        &mut self,
        units: impl Iterator<Item = &'a [u8]>,
        is_key: bool,
    ) -> Option<Header> {
        match self {
            Self::H264(codec) => codec.read(units, is_key),
            Self::Hevc(codec) => codec.read(units),
            Self::Mpeg2(codec) => codec.read(units),
            Self::InOrder(_) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        /// The index reads a few bytes of each packet, and all of it only if those do not tell.
        #[test]
        fn the_start_of_a_packet_never_says_something_else_than_the_whole(
            codec in prop::sample::select(&["h264", "hevc", "mpeg2video", "vp8", "vp9", "av1"][..]),
            units in prop::collection::vec(prop::collection::vec(1..=255u8, 1..30), 1..6),
            cut in any::<prop::sample::Index>(),
            skipped in 0..4usize,
        ) {
            let packet: Vec<u8> = units.iter().flat_map(|unit| [&[0, 0, 1], &unit[..]].concat()).collect();
            let packet = &packet[skipped..];
            let read = |start: &[u8]| HeaderParser::new(codec, &[]).unwrap().read(start, packet.len(), false);
            if let Some(header) = read(&packet[..cut.index(packet.len())]) {
                prop_assert_eq!(Some(header), read(packet));
            }
        }
    }
}

//! HEVC: the parameter sets, and a slice header as far as its picture order count.

use super::bits::Bits;
use super::header::{Header, OrderCounter, Role, UnitKind};

const LEADING: std::ops::RangeInclusive<u8> = 6..=9;
const BLA: u8 = 16;
const IDR: [u8; 2] = [19, 20];
const CRA: u8 = 21;
const VIDEO_PARAMETERS: u8 = 32;
const SEQUENCE_PARAMETERS: u8 = 33;
const PICTURE_PARAMETERS: u8 = 34;
const DELIMITER: u8 = 35;
const PREFIX_MESSAGES: u8 = 39;

#[derive(Debug, Clone, Default)]
pub(super) struct Hevc {
    /// The latest parameter sets. Streams do not switch between sets that differ in these fields.
    sequence: Option<Sequence>,
    picture: Option<Picture>,
    counter: OrderCounter,
}

#[derive(Debug, Clone, Copy)]
struct Sequence {
    temporal_layers: u8,
    has_colour_planes: bool,
    order_bits: u32,
}

#[derive(Debug, Clone, Copy)]
struct Picture {
    has_output_flag: bool,
    extra_header_bits: u32,
}

impl Hevc {
    pub(crate) fn has_parameters(&self) -> bool {
        self.sequence.is_some()
    }

    /// Reads the first slice among `units`.
    pub(crate) fn read<'a>(&mut self, units: impl Iterator<Item = &'a [u8]>) -> Option<Header> {
        let mut has_parameters = false;
        for unit in units {
            let (&[first, second], body) = unit.split_first_chunk()?;
            let (kind, bits) = (first >> 1 & 63, &mut Bits::new(body));
            let is_base_layer = first & 1 == 0 && second >> 3 == 0;
            match kind {
                _ if !is_base_layer => {}
                0..=CRA => return self.read_slice(kind, second & 7, bits, has_parameters),
                SEQUENCE_PARAMETERS => self.sequence = read_sequence(bits).or(self.sequence),
                PICTURE_PARAMETERS => self.picture = read_picture(bits).or(self.picture),
                _ => {}
            }
            has_parameters |= (VIDEO_PARAMETERS..=PICTURE_PARAMETERS).contains(&kind);
        }
        None
    }

    /// `layer` is the temporal layer, counted from 1.
    fn read_slice(
        &mut self,
        kind: u8,
        layer: u8,
        bits: &mut Bits,
        has_parameters: bool,
    ) -> Option<Header> {
        // A picture of an even type is no reference within its own temporal layer, but higher
        // layers may use it. So it is disposable only in the top layer.
        let is_unused_by_layer = kind < BLA && kind.is_multiple_of(2);
        let is_top_layer = self
            .sequence
            .is_some_and(|sequence| layer == sequence.temporal_layers);
        let mut header = Header {
            role: match kind {
                BLA..=CRA => Role::FreshStart,
                _ if is_unused_by_layer && is_top_layer && !has_parameters => Role::Disposable,
                _ => Role::Reference,
            },
            has_picture: true,
            display_order: None,
        };
        let (Some(sequence), Some(picture), true) = (self.sequence, self.picture, bits.flag()?)
        else {
            return (layer > 0).then_some(header);
        };
        bits.skip(u32::from(kind >= BLA))?;
        let _parameters = bits.golomb()?;
        bits.skip(picture.extra_header_bits)?;
        let _slice_type = bits.golomb()?;
        header.has_picture = !picture.has_output_flag || bits.flag()?;
        bits.skip(2 * u32::from(sequence.has_colour_planes))?;
        let low = match IDR.contains(&kind) {
            true => 0,
            false => bits.number(sequence.order_bits)?,
        };
        if (BLA..CRA).contains(&kind) {
            self.counter.restart();
        }
        let is_anchor = layer == 1 && !is_unused_by_layer && !LEADING.contains(&kind);
        header.display_order = Some(self.counter.widen(low, sequence.order_bits, is_anchor));
        Some(header)
    }
}

pub(super) fn unit_kind(unit: &[u8]) -> UnitKind {
    let is_base_layer = unit[0] & 1 == 0 && unit[1] >> 3 == 0;
    match (unit[0] >> 1 & 63, unit[2]) {
        _ if !is_base_layer => UnitKind::Other,
        // The top bit is `first_slice_segment_in_pic_flag`.
        (0..=CRA, 0x80..) => UnitKind::Picture,
        (VIDEO_PARAMETERS..=DELIMITER | PREFIX_MESSAGES, _) => UnitKind::Prefix,
        _ => UnitKind::Other,
    }
}

/// A CRA picture relabelled as BLA tells the decoder to forget what came before. `first` is the
/// first byte of a unit.
pub(super) fn mark_as_splice(first: &mut u8) {
    if *first >> 1 & 63 == CRA {
        *first = *first & 0x81 | BLA << 1;
    }
}

fn read_sequence(bits: &mut Bits) -> Option<Sequence> {
    const PROFILE_BITS: u32 = 88;
    const LEVEL_BITS: u32 = 8;
    const CHROMA_444: u32 = 3;
    let (_video_parameters, sublayers, _is_nested) = (bits.skip(4)?, bits.number(3)?, bits.flag()?);
    bits.skip(PROFILE_BITS + LEVEL_BITS)?;
    let mut sublayer_bits = 0;
    for _ in 0..if sublayers > 0 { 8 } else { 0 } {
        sublayer_bits += PROFILE_BITS * bits.number(1)? + LEVEL_BITS * bits.number(1)?;
    }
    bits.skip(sublayer_bits)?;
    let _id = bits.golomb()?;
    let has_colour_planes = bits.golomb()? == CHROMA_444 && bits.flag()?;
    let (_width, _height) = (bits.golomb()?, bits.golomb()?);
    for _crop_edge in 0..if bits.flag()? { 4 } else { 0 } {
        bits.golomb()?;
    }
    let (_luma_depth, _chroma_depth) = (bits.golomb()?, bits.golomb()?);
    Some(Sequence {
        temporal_layers: sublayers as u8 + 1,
        has_colour_planes,
        order_bits: bits.counter_width()?,
    })
}

fn read_picture(bits: &mut Bits) -> Option<Picture> {
    let (_id, _sequence, _has_dependent_slices) = (bits.golomb()?, bits.golomb()?, bits.flag()?);
    Some(Picture {
        has_output_flag: bits.flag()?,
        extra_header_bits: bits.number(3)?,
    })
}

//! H.264: the sequence parameters, and a slice header as far as its picture order count.

use super::bits::Bits;
use super::header::{Header, OrderCounter, Role, UnitKind};

const SLICE: u8 = 1;
const IDR_SLICE: u8 = 5;
const MESSAGES: u8 = 6;
const SEQUENCE_PARAMETERS: u8 = 7;
const PICTURE_PARAMETERS: u8 = 8;
const DELIMITER: u8 = 9;
const PROFILES_WITH_CHROMA_FORMAT: [u32; 13] =
    [100, 110, 122, 244, 44, 83, 86, 118, 128, 138, 139, 134, 135];

#[derive(Debug, Clone, Default)]
pub(super) struct H264 {
    /// The latest sequence parameter set. Streams do not switch between several in practice.
    sequence: Option<Sequence>,
    counter: OrderCounter,
    /// The frame number of a field that awaits its other half, and whether it is the bottom one.
    lone_field: Option<(u32, bool)>,
}

#[derive(Debug, Clone, Copy)]
struct Sequence {
    has_colour_planes: bool,
    frame_number_bits: u32,
    order: Order,
    may_have_fields: bool,
}

#[derive(Debug, Clone, Copy)]
enum Order {
    /// Type 0: each slice header holds this many low bits of its picture order count.
    Stated(u32),
    /// Type 1: the count follows a cycle of offsets. That is rare, so it is not computed.
    Cyclic,
    /// Type 2: pictures are shown in the order in which they are decoded.
    AsDecoded,
}

/// What a packet has besides its picture.
#[derive(Default)]
struct Preamble {
    is_key: bool,
    has_parameters: bool,
    has_recovery_point: bool,
}

impl H264 {
    pub(crate) fn has_parameters(&self) -> bool {
        self.sequence.is_some()
    }

    /// Reads the first slice among `units`. `is_key` is the container's keyframe flag.
    pub(crate) fn read<'a>(
        &mut self,
        units: impl Iterator<Item = &'a [u8]>,
        is_key: bool,
    ) -> Option<Header> {
        let mut preamble = Preamble {
            is_key,
            ..Preamble::default()
        };
        for unit in units {
            let (&first, body) = unit.split_first()?;
            match first & 31 {
                SEQUENCE_PARAMETERS => {
                    self.sequence = read_sequence(&mut Bits::new(body)).or(self.sequence);
                    preamble.has_parameters = true;
                }
                PICTURE_PARAMETERS => preamble.has_parameters = true,
                MESSAGES => preamble.has_recovery_point |= find_recovery_point(body).is_some(),
                SLICE | IDR_SLICE => return self.read_slice(first, body, &preamble),
                _ => {}
            }
        }
        None
    }

    fn read_slice(&mut self, first: u8, body: &[u8], preamble: &Preamble) -> Option<Header> {
        const INTRA_SLICE: u32 = 2;
        let (is_idr, is_reference) = (first & 31 == IDR_SLICE, first >> 5 != 0);
        let mut bits = Bits::new(body);
        let (_first_block, slice_type, _parameters) =
            (bits.golomb()?, bits.golomb()?, bits.golomb()?);
        let is_entry =
            slice_type % 5 == INTRA_SLICE && (preamble.is_key || preamble.has_parameters);
        let mut header = Header {
            role: if is_idr {
                Role::FreshStart
            } else if is_entry || preamble.has_recovery_point {
                Role::Recovery
            } else if is_reference || preamble.has_parameters {
                Role::Reference
            } else {
                Role::Disposable
            },
            has_picture: true,
            display_order: None,
        };
        let Some(sequence) = self.sequence else {
            return Some(header);
        };
        bits.skip(2 * u32::from(sequence.has_colour_planes))?;
        let frame_number = bits.number(sequence.frame_number_bits)?;
        let field = match sequence.may_have_fields && bits.flag()? {
            true => Some((frame_number, bits.flag()?)),
            false => None,
        };
        if is_idr {
            let _picture_id = bits.golomb()?;
            self.counter.restart();
        }
        header.display_order = match sequence.order {
            Order::Stated(width) => {
                Some(self.counter.widen(bits.number(width)?, width, is_reference))
            }
            Order::Cyclic => None,
            Order::AsDecoded => {
                self.counter.restart();
                Some(self.counter.widen(0, 4, true))
            }
        };
        let other_half = field.map(|(number, is_bottom)| (number, !is_bottom));
        header.has_picture = field.is_none() || is_idr || self.lone_field != other_half;
        self.lone_field = field.filter(|_| header.has_picture);
        // A field is never dropped alone, as the decoder would pair the other one with the wrong
        // field.
        if field.is_some() && header.role == Role::Disposable {
            header.role = Role::Reference;
        }
        Some(header)
    }
}

pub(super) fn unit_kind(unit: &[u8]) -> UnitKind {
    match (unit[0] & 31, unit[1]) {
        // A picture starts with the slice whose first macroblock is 0.
        (SLICE | IDR_SLICE, 0x80..) => UnitKind::Picture,
        (MESSAGES..=DELIMITER, _) => UnitKind::Prefix,
        _ => UnitKind::Other,
    }
}

/// Looks through SEI messages, each of which has a type and a length. It stops at a length of 255
/// or more, because such long messages come after the recovery point.
fn find_recovery_point(messages: &[u8]) -> Option<()> {
    const RECOVERY_POINT: u32 = 6;
    let mut bits = Bits::new(messages);
    while bits.number(8)? != RECOVERY_POINT {
        let length = bits.number(8).filter(|&length| length < 255)?;
        bits.skip(8 * length)?;
    }
    Some(())
}

fn read_sequence(bits: &mut Bits) -> Option<Sequence> {
    const CHROMA_444: u32 = 3;
    let (profile, _constraints_and_level, _id) = (bits.number(8)?, bits.skip(16)?, bits.golomb()?);
    let mut has_colour_planes = false;
    if PROFILES_WITH_CHROMA_FORMAT.contains(&profile) {
        let is_444 = bits.golomb()? == CHROMA_444;
        has_colour_planes = is_444 && bits.flag()?;
        let (_luma_depth, _chroma_depth, _lossless) =
            (bits.golomb()?, bits.golomb()?, bits.flag()?);
        if bits.flag()? {
            for list in 0..if is_444 { 12 } else { 8 } {
                skip_scaling_list(bits, if list < 6 { 16 } else { 64 })?;
            }
        }
    }
    let frame_number_bits = bits.counter_width()?;
    let order = match bits.golomb()? {
        0 => Order::Stated(bits.counter_width()?),
        1 => {
            let _offsets = (bits.flag()?, bits.golomb()?, bits.golomb()?);
            (0..bits.golomb()?).try_for_each(|_| bits.golomb().map(drop))?;
            Order::Cyclic
        }
        _ => Order::AsDecoded,
    };
    let (_references, _allows_gaps) = (bits.golomb()?, bits.flag()?);
    let (_width, _height) = (bits.golomb()?, bits.golomb()?);
    Some(Sequence {
        has_colour_planes,
        frame_number_bits,
        order,
        may_have_fields: !bits.flag()?,
    })
}

fn skip_scaling_list(bits: &mut Bits, length: usize) -> Option<()> {
    let mut scale = 8;
    for _ in 0..if bits.flag()? { length } else { 0 } {
        scale = (scale + bits.signed_golomb()?).rem_euclid(256);
        if scale == 0 {
            break;
        }
    }
    Some(())
}

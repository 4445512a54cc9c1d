//! MPEG-1 and MPEG-2 video. Each picture header holds a temporal reference, which is the picture's
//! position in its group in display order.

use super::header::{Header, OrderCounter, Role, UnitKind};

const PICTURE: u8 = 0;
const SEQUENCE: u8 = 0xb3;
const GROUP: u8 = 0xb8;
const REFERENCE_BITS: u32 = 10;

#[derive(Debug, Clone, Default)]
pub(super) struct Mpeg2 {
    pub(crate) has_parameters: bool,
    counter: OrderCounter,
    /// Two pictures in a row with the same temporal reference are the fields of one frame.
    last_reference: Option<u32>,
}

pub(super) fn unit_kind(unit: &[u8]) -> UnitKind {
    match unit[0] {
        PICTURE => UnitKind::Picture,
        SEQUENCE | GROUP => UnitKind::Prefix,
        _ => UnitKind::Other,
    }
}

impl Mpeg2 {
    pub(crate) fn read<'a>(&mut self, mut units: impl Iterator<Item = &'a [u8]>) -> Option<Header> {
        let mut opens_group = false;
        let picture = units.find(|unit| {
            self.has_parameters |= unit[0] == SEQUENCE;
            opens_group |= unit[0] == GROUP;
            unit[0] == PICTURE
        })?;
        let &[_, high, low, ..] = picture else {
            return None;
        };
        let reference = u32::from(high) << 2 | u32::from(low >> 6);
        let role = match low >> 3 & 7 {
            1 => Role::FreshStart,
            2 => Role::Reference,
            3 => Role::Disposable,
            _ => return None,
        };
        if opens_group {
            self.counter.restart();
        }
        let has_picture = opens_group || self.last_reference != Some(reference);
        self.last_reference = has_picture.then_some(reference);
        Some(Header {
            role,
            has_picture,
            display_order: Some(self.counter.widen(reference, REFERENCE_BITS, true)),
        })
    }
}

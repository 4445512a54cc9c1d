//! Reads the fields of an H.264 or HEVC header, which are not aligned to bytes.

pub(super) struct Bits<'a> {
    rest: &'a [u8],
    byte: u8,
    bits_left: u32,
    zero_bytes: usize,
}

impl<'a> Bits<'a> {
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self {
            rest: bytes,
            byte: 0,
            bits_left: 0,
            zero_bytes: 0,
        }
    }

    pub(crate) fn flag(&mut self) -> Option<bool> {
        while self.bits_left == 0 {
            self.byte = *self.rest.split_off_first()?;
            // Skip the emulation prevention byte: an encoder puts a 3 after two zeros, so that no
            // data looks like a start code.
            if self.zero_bytes < 2 || self.byte != 3 {
                self.bits_left = 8;
            }
            self.zero_bytes = if self.byte == 0 {
                self.zero_bytes + 1
            } else {
                0
            };
        }
        self.bits_left -= 1;
        Some(self.byte >> self.bits_left & 1 != 0)
    }

    /// An unsigned number of `count` bits, which is at most 32.
    pub(crate) fn number(&mut self, count: u32) -> Option<u32> {
        (0..count).try_fold(0, |number, _| Some(number << 1 | u32::from(self.flag()?)))
    }

    pub(crate) fn skip(&mut self, count: u32) -> Option<()> {
        (0..count).try_for_each(|_| self.flag().map(drop))
    }

    /// An unsigned Exp-Golomb code.
    pub(crate) fn golomb(&mut self) -> Option<u32> {
        let mut zeros = 0;
        while !self.flag()? {
            zeros = Some(zeros + 1).filter(|&zeros| zeros < 32)?;
        }
        Some((1 << zeros) - 1 + self.number(zeros)?)
    }

    pub(crate) fn signed_golomb(&mut self) -> Option<i64> {
        let code = i64::from(self.golomb()?);
        Some(if code % 2 == 1 {
            (code + 1) / 2
        } else {
            -code / 2
        })
    }

    /// The width in bits of a frame number or picture order count. Both codecs store it minus four.
    pub(crate) fn counter_width(&mut self) -> Option<u32> {
        self.golomb()
            .filter(|&extra| extra <= 12)
            .map(|extra| extra + 4)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_are_read_past_an_escape_byte() {
        let mut bits = Bits::new(&[0b1010_0110, 0, 0, 3, 1]);
        assert_eq!([(); 3].map(|()| bits.golomb()), [0, 1, 2].map(Some));
        assert_eq!((bits.number(25), bits.flag()), (Some(1), None));
    }
}

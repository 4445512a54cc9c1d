//! What the first bytes of a packet say about its picture.

/// How a picture relates to those around it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    /// It, and all that is shown after it, decodes the same whatever came before.
    FreshStart,
    /// A new decoder can start at it, but one that is running does not forget earlier pictures.
    Recovery,
    /// Later pictures may depend on it.
    Reference,
    /// Nothing depends on it.
    Disposable,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Header {
    pub(crate) role: Role,
    /// False for a hidden frame, and for the second field of a frame.
    pub(crate) has_picture: bool,
    /// Sorts the pictures of one group into the order in which they are shown.
    pub(crate) display_order: Option<i64>,
}

/// What a unit that follows a start code means for the cutting of a stream into packets.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::media) enum UnitKind {
    /// It comes before a picture, as parameter sets do.
    Prefix,
    /// The start of a picture.
    Picture,
    /// It belongs with what came before.
    Other,
}

/// Reconstructs the picture order count, of which a header holds only the low bits.
#[derive(Debug, Clone, Default)]
pub(super) struct OrderCounter {
    anchor: i64,
}

impl OrderCounter {
    /// The count starts again at 0: all that follows is shown after all that came before.
    pub(crate) fn restart(&mut self) {
        const EPOCH: i64 = 1 << 32;
        self.anchor = (self.anchor + EPOCH / 2).div_euclid(EPOCH) * EPOCH + EPOCH;
    }

    /// The count with these low bits that is nearest to that of the last anchor picture.
    pub(crate) fn widen(&mut self, low: u32, bits: u32, is_anchor: bool) -> i64 {
        let period = 1 << bits;
        let ahead = (i64::from(low) - self.anchor).rem_euclid(period);
        let count = self.anchor + ahead - if ahead > period / 2 { period } else { 0 };
        if is_anchor {
            self.anchor = count;
        }
        count
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_count_goes_on_where_its_low_bits_wrap_or_restart() {
        let mut counter = OrderCounter::default();
        let counts = [0, 6, 12, 2, 14].map(|low| counter.widen(low, 4, low != 14));
        assert_eq!(counts, [0, 6, 12, 18, 14]);
        counter.restart();
        assert!(counter.widen(0, 4, true) > 18);
    }
}

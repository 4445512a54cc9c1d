//! Amounts of disk space, as people write and read them.

use std::fmt;
use std::str::FromStr;

use bytesize::ByteSize;

/// A number of bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl Size {
    /// Larger than any real size, for a limit that is switched off.
    pub const UNLIMITED: Self = Self(u64::MAX);
}

impl FromStr for Size {
    type Err = ();

    /// `G`, `GB` and `GiB` all mean 1024³.
    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.trim().to_ascii_lowercase();
        let bare = (text.strip_suffix("ib").or(text.strip_suffix('b'))).unwrap_or(&text);
        let has_multiplier = bare.ends_with(char::is_alphabetic);
        let unit = if has_multiplier { "ib" } else { "b" };
        let size = format!("{bare}{unit}").parse::<ByteSize>();
        size.map(|size| Self(size.0)).map_err(drop)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        ByteSize(self.0).display().iec().fmt(f)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn reads_the_usual_spellings() {
        for text in ["1536", "1.5k", "1.5 KB", "1.5KiB", "1536b"] {
            assert_eq!(text.parse(), Ok(Size(1536)), "{text}");
        }
        for text in ["", "big", "-1G", "1e9", "5 parsecs", "G"] {
            assert_eq!(text.parse::<Size>(), Err(()), "{text}");
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(512))]

        #[test]
        fn what_is_shown_reads_back_within_rounding(bytes in any::<u64>(), shift in 0..64u32) {
            let bytes = bytes >> shift;
            let Size(read) = Size(bytes).to_string().parse().unwrap();
            prop_assert!(read.abs_diff(bytes) <= bytes / 19);
        }
    }
}

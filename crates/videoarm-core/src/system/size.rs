//! Amounts of disk space, as people write and read them.

use std::fmt;
use std::str::FromStr;

const UNITS: [&str; 5] = ["B", "KiB", "MiB", "GiB", "TiB"];

/// A number of bytes.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Size(pub u64);

impl Size {
    pub const UNLIMITED: Self = Self(u64::MAX);
}

impl FromStr for Size {
    type Err = ();

    /// `G`, `GB` and `GiB` all mean 1024³.
    fn from_str(text: &str) -> Result<Self, ()> {
        let text = text.trim().to_ascii_lowercase();
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b'));
        let prefixes = ["", "k", "m", "g", "t"];
        let power = prefixes.iter().position(|&p| p == prefix.unwrap_or(unit));
        match (number.trim().parse::<f64>(), power) {
            (Ok(number @ 0.0..), Some(power)) => {
                Ok(Self((number * 1024f64.powi(power as i32)).ceil() as u64))
            }
            _ => Err(()),
        }
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.0.max(1).ilog(1024) as usize).min(UNITS.len() - 1) {
            0 => write!(f, "{} B", self.0),
            power => {
                let amount = self.0 as f64 / 1024f64.powi(power as i32);
                write!(f, "{amount:.1} {}", UNITS[power])
            }
        }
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

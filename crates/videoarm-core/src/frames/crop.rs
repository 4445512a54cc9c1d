//! The part of the picture to show, in display pixels.

use std::fmt;
use std::str::FromStr;

use crate::system::{Code, Error, Result};
use videoarm_geometry::Rect;

/// A crop as users write it: `X,Y,W,H`, each in display pixels or as a percentage.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Crop([Length; 4]);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Length {
    Pixels(u32),
    Percent(f64),
}

impl Crop {
    /// The crop in a picture of this size. What runs over the right or bottom edge is cut off; a
    /// top left corner outside the picture is an error.
    pub fn within(self, (width, height): (u32, u32)) -> Result<Rect> {
        let [x, y, crop_width, crop_height] = self.0;
        let (x, y) = (x.of(width), y.of(height));
        if x >= width || y >= height {
            return Err(Error::new(
                Code::OutOfRange,
                format!("the crop starts at {x},{y}, outside the {width}x{height} picture"),
                "Give X,Y,W,H in the video's display pixels, or as percentages: 0%,50%,50%,50%.",
            ));
        }
        Ok(Rect {
            x: x as usize,
            y: y as usize,
            width: crop_width.of(width).clamp(1, width - x) as usize,
            height: crop_height.of(height).clamp(1, height - y) as usize,
        })
    }
}

impl From<Rect> for Crop {
    fn from(rect: Rect) -> Self {
        let lengths = [rect.x, rect.y, rect.width, rect.height];
        Self(lengths.map(|pixels| Length::Pixels(pixels as u32)))
    }
}

impl Length {
    fn of(self, whole: u32) -> u32 {
        match self {
            Self::Pixels(pixels) => pixels,
            Self::Percent(percent) => (f64::from(whole) * percent / 100.0).round() as u32,
        }
    }

    fn parse(text: &str) -> Option<Self> {
        match text.trim().strip_suffix('%') {
            Some(number) => {
                let percent = number.parse().ok().filter(|p| (0.0..=100.0).contains(p));
                percent.map(Self::Percent)
            }
            None => text.trim().parse().ok().map(Self::Pixels),
        }
    }
}

impl FromStr for Crop {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let lengths: Option<Vec<_>> = text.split(',').map(Length::parse).collect();
        let lengths: [Length; 4] = lengths.and_then(|all| all.try_into().ok()).ok_or(
            "expected X,Y,W,H in whole pixels or percentages, as in 0,0,640,360 or 50%,0%,50%,25%",
        )?;
        let is_zero = |length: &Length| [Length::Pixels(0), Length::Percent(0.0)].contains(length);
        if lengths[2..].iter().any(is_zero) {
            return Err("the crop's width and height must be above 0");
        }
        Ok(Self(lengths))
    }
}

impl fmt::Display for Crop {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.map(|length| match length {
            Length::Pixels(pixels) => pixels.to_string(),
            Length::Percent(percent) => format!("{percent}%"),
        });
        f.write_str(&parts.join(","))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn pixels_and_percentages_mix_and_stop_at_the_edge() {
        let crop: Crop = "50%, 600,25%,400".parse().unwrap();
        let rect = crop.within((1280, 720)).unwrap();
        assert_eq!(rect, Rect::new(640..960, 600..720));
        assert_eq!(crop.within((1280, 600)).unwrap_err().code, Code::OutOfRange);
    }

    #[test]
    fn doubtful_crops_are_refused() {
        for text in [
            "1,2,3",
            "0,0,0,5",
            "0,0,0.5,0.5",
            "-1,0,5,5",
            "0,0,101%,5",
            "0,0,nan%,5",
        ] {
            assert!(text.parse::<Crop>().is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(videoarm_testkit::seeded_cases(256))]

        #[test]
        fn a_crop_prints_as_it_reads_and_stays_inside(text in "([0-9]{1,3}%?,){3}[0-9]{1,3}%?") {
            if let Ok(crop) = text.parse::<Crop>() {
                prop_assert_eq!(crop.to_string().parse(), Ok(crop));
                if let Ok(rect) = crop.within((640, 360)) {
                    prop_assert!(rect.width > 0 && rect.x + rect.width <= 640);
                    prop_assert!(rect.height > 0 && rect.y + rect.height <= 360);
                }
            }
        }
    }
}

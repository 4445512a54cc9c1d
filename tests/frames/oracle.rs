//! The truth about a file: a plain, full decode by the ffmpeg under test.

use image::{GrayImage, RgbImage, imageops};
use serde_json::Value;

use super::{cells, number_shown};
use crate::support::Sandbox;

const WIDTH: u32 = 64;
const HEIGHT: u32 = 36;

pub struct Truth {
    pub pictures: Vec<RgbImage>,
    /// `None` where the file has no usable timestamps.
    times: Option<Vec<f64>>,
}

fn under_test(variable: &str, name: &str) -> String {
    let path = std::env::var(variable).unwrap_or_else(|_| name.to_owned());
    shlex::try_quote(&path).unwrap().into_owned()
}

impl Truth {
    pub fn of(sandbox: &Sandbox, file: &str, stream: &Value) -> Self {
        let ffmpeg = under_test("VIDEOARM_FFMPEG", "ffmpeg");
        let decode = |flag: &str| {
            let options =
                format!("{flag} passthrough -s {WIDTH}x{HEIGHT} -sws_flags area -pix_fmt rgb24");
            sandbox
                .run(&format!(
                    "{ffmpeg} -v quiet -i {file} -map 0:{stream} {options} -f rawvideo -"
                ))
                .stdout
        };
        let bytes = Some(decode("-fps_mode")).filter(|bytes| !bytes.is_empty());
        let bytes = bytes.unwrap_or_else(|| decode("-vsync"));
        let picture = |bytes: &[u8]| RgbImage::from_raw(WIDTH, HEIGHT, bytes.to_vec()).unwrap();

        let ffprobe = under_test("VIDEOARM_FFPROBE", "ffprobe");
        let entries = "format=start_time:frame=best_effort_timestamp_time";
        let report = sandbox.json(&format!(
            "{ffprobe} -v quiet -of json -select_streams {stream} -show_entries {entries} {file}"
        ));
        let seconds = |value: &Value| value.as_str()?.parse::<f64>().ok();
        let origin = seconds(&report["format"]["start_time"]).unwrap_or(0.0);
        let frames = report["frames"].as_array().unwrap().iter();
        let times =
            frames.map_while(|frame| Some(seconds(&frame["best_effort_timestamp_time"])? - origin));
        let is_usable = |times: &Vec<f64>| !times.is_empty() && times.is_sorted_by(|a, b| a < b);
        Self {
            pictures: bytes
                .chunks((WIDTH * HEIGHT * 3) as usize)
                .map(picture)
                .collect(),
            times: Some(times.collect()).filter(is_usable),
        }
    }

    /// ffmpeg 4 turns a mirrored picture and leaves out the flip, which players make.
    pub fn flip_where_ffmpeg_does_not(&mut self, sandbox: &Sandbox, info: &Value) {
        let ffmpeg = under_test("VIDEOARM_FFMPEG", "ffmpeg");
        let version = || sandbox.run(&format!("{ffmpeg} -version")).stdout;
        if info["mirrored"] != true || !version().starts_with(b"ffmpeg version 4.") {
            return;
        }
        let flip = match info["rotation"].as_u64().unwrap() {
            90 | 270 => imageops::flip_horizontal_in_place::<RgbImage>,
            _ => imageops::flip_vertical_in_place::<RgbImage>,
        };
        self.pictures.iter_mut().for_each(flip);
    }

    /// The frame count, and each cell's time and picture.
    pub fn assert_agrees(&self, reply: &Value, likeness: Likeness, case: &str) {
        assert_eq!(reply["meta"]["total_frames"], self.pictures.len(), "{case}");
        let cells = cells(reply);
        assert!(!cells.is_empty(), "{case}");
        for cell in cells {
            let (frame, case) = (cell.frame as usize, format!("{case}, frame {}", cell.frame));
            if let Some(time) = self.times.as_ref().and_then(|times| times.get(frame)) {
                assert!(
                    (cell.time - time).abs() < 0.0011,
                    "{case}: {} for {time}",
                    cell.time
                );
            }
            let truth = &self.pictures[frame];
            match likeness {
                Likeness::Number => {
                    assert_eq!(number_shown(&cell.picture), number_shown(truth), "{case}")
                }
                Likeness::Brightness { tolerance } => {
                    let difference = brightness_difference(&cell.picture, truth);
                    assert!(difference < tolerance, "{case}: off by {difference}");
                }
            }
        }
    }

    pub fn last_time(&self) -> Option<f64> {
        self.times.as_ref()?.last().copied()
    }
}

#[derive(Clone, Copy)]
pub enum Likeness {
    Number,
    Brightness { tolerance: f64 },
}

fn brightness_difference(a: &RgbImage, b: &RgbImage) -> f64 {
    let small = |picture: &RgbImage| -> GrayImage {
        imageops::resize(&imageops::grayscale(picture), 16, 9, imageops::Triangle)
    };
    let (a, b) = (small(a), small(b));
    let total: f64 = a
        .iter()
        .zip(b.iter())
        .map(|(a, b)| f64::from(a.abs_diff(*b)))
        .sum();
    total / a.len() as f64
}

//! `videoarm-info` and `videoarm-extract-frames`.

mod appearance;
mod bad_input;
mod changing;
mod counting;
mod damage;
mod exactness;
mod flaws;
mod names;
mod oracle;
mod requests;

use image::RgbImage;
use serde_json::Value;

use crate::support::Sandbox;

/// Every frame shows its own number as 16 bars, least significant first, at 30 frames a second.
pub const NUMBERED: &str = "color=s=16x2:r=30,format=gray,\
    geq=lum='255*mod(floor(N/pow(2,X)),2)',scale=256:144:flags=neighbor,setsar=1,format=yuv420p";

/// Makes a self-numbering video. `output` holds ffmpeg's output options and the file's name.
pub fn make_numbered(sandbox: &Sandbox, frames: u32, output: &str) {
    sandbox.ffmpeg(&format!(
        r#"-f lavfi -i "{NUMBERED},trim=end_frame={frames}" {output}"#
    ));
}

pub fn number_shown(picture: &RgbImage) -> u64 {
    let (width, height) = picture.dimensions();
    let is_lit = |bar: &u32| picture.get_pixel((2 * bar + 1) * width / 32, height / 2)[1] > 127;
    (0..16).filter(is_lit).map(|bar| 1 << bar).sum()
}

struct Cell {
    frame: u64,
    time: f64,
    picture: RgbImage,
}

/// Cuts the pictures out of a reply's images, where the reply says they are.
fn cells(reply: &Value) -> Vec<Cell> {
    let mut cells = Vec::new();
    for described in reply["images"].as_array().unwrap() {
        let image = image::open(described["path"].as_str().unwrap()).unwrap();
        assert_eq!(described["width"], image.width());
        assert_eq!(described["height"], image.height());
        for cell in described["cells"].as_array().unwrap() {
            let [x, y, width, height] =
                ["x", "y", "width", "height"].map(|key| cell[key].as_u64().unwrap() as u32);
            cells.push(Cell {
                frame: cell["frame"].as_u64().unwrap(),
                time: cell["time"].as_f64().unwrap(),
                picture: image.crop_imm(x, y, width, height).to_rgb8(),
            });
        }
    }
    cells
}

fn warnings(reply: &Value) -> String {
    let warnings = reply["warnings"].as_array().unwrap().iter();
    warnings
        .map(|warning| warning.as_str().unwrap())
        .collect::<Vec<_>>()
        .join("\n")
}

/// The ffmpeg command lines that a command runs, leaving out tries in another version's dialect.
fn ffmpeg_runs(sandbox: &Sandbox, line: &str) -> Vec<String> {
    let output = sandbox.run(&format!("{line} --verbose"));
    assert!(output.status.success(), "{line}");
    let stderr = String::from_utf8(output.stderr).unwrap();
    let runs = stderr.lines().filter(|line| line.starts_with("+ ffmpeg"));
    runs.filter(|run| !run.contains(" -vsync "))
        .map(str::to_owned)
        .collect()
}

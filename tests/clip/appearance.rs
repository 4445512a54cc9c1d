//! A clip looks as the grid does, and keeps within its size.

use image::{RgbImage, imageops};

use super::{has_warning, numbers, pictures};
use crate::frames::NUMBERED;
use crate::support::{Sandbox, public_media, quoted};

/// The mean difference of a channel, from 0 to 255, between two pictures of any sizes.
fn difference(a: &RgbImage, b: &RgbImage) -> f64 {
    let [a, b] = [a, b].map(|picture| imageops::thumbnail(picture, 8, 8));
    let differences = a.iter().zip(b.iter()).map(|(a, b)| a.abs_diff(*b));
    differences.map(f64::from).sum::<f64>() / a.len() as f64
}

fn assert_like_the_grid(sandbox: &Sandbox, video: &str, crop: &str, kinds: &[&str]) {
    let grid = sandbox.json(&format!(
        "videoarm-extract-frames {video} --frames 0 --image-format png {crop}"
    ));
    let [x, y, width, height] = ["x", "y", "width", "height"]
        .map(|key| grid["images"][0]["cells"][0][key].as_u64().unwrap() as u32);
    let image = image::open(grid["image_path"].as_str().unwrap()).unwrap();
    let cell = image.crop_imm(x, y, width, height).to_rgb8();
    for kind in kinds {
        let is_still = matches!(*kind, "png" | "jpg");
        let (file, part) = (
            format!("a.{kind}"),
            if is_still { "--at 0" } else { "--end 0.1" },
        );
        sandbox.json(&format!(
            "videoarm-clip {video} {part} {crop} --force --output {file}"
        ));
        let picture = match is_still {
            true => image::open(sandbox.path(&file)).unwrap().to_rgb8(),
            false => pictures(sandbox, &file).remove(0).1,
        };
        let shape = |picture: &RgbImage| f64::from(picture.width()) / f64::from(picture.height());
        assert!(
            (shape(&picture) / shape(&cell) - 1.0).abs() < 0.03,
            "{video} as {kind}"
        );
        let difference = difference(&picture, &cell);
        assert!(difference < 4.0, "{video} as {kind}: off by {difference}");
    }
}

#[test]
fn colours_wide_pixels_and_an_odd_crop_are_those_of_the_grid() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i smptebars=s=320x240:d=0.3,setsar=4/3 -colorspace bt470bg v.mp4");
    let kinds = ["mp4", "webm", "gif", "png", "jpg"];
    assert_like_the_grid(&sandbox, "v.mp4", "--crop 51,33,301,175", &kinds);
    let size = |file| pictures(&sandbox, file)[0].1.dimensions();
    assert_eq!(
        ["a.mp4", "a.webm", "a.gif"].map(size),
        [(302, 176), (301, 175), (301, 175)]
    );
}

#[test]
fn phone_footage_is_turned_and_tone_mapped_once() {
    let sandbox = Sandbox::default();
    for name in ["rot_and_mirror.mp4", "iphone14_dolbyvision_hlg_rot90.MOV"] {
        let Some(video) = public_media(&format!("video/{name}")) else {
            return;
        };
        assert_like_the_grid(
            &sandbox,
            &quoted(&video),
            "--crop 0%,10%,40%,30%",
            &["png", "mp4"],
        );
        let info = sandbox.json("videoarm-info a.mp4");
        assert!(info["rotation"] == 0 && info["hdr"] == false, "{info}");
    }
}

#[test]
fn a_size_limit_costs_quality_and_never_a_frame() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(&format!(
        r#"-f lavfi -i "{NUMBERED},trim=end_frame=20,scale=480:270,noise=alls=60:allf=t" -preset ultrafast v.mp4"#
    ));
    for (kind, kibibytes) in [("mp4", 30), ("webm", 60), ("gif", 400)] {
        let file = format!("a.{kind}");
        let reply = sandbox.json(&format!(
            "videoarm-clip v.mp4 --max-size {kibibytes}K --output {file}"
        ));
        let bytes = sandbox.path(&file).metadata().unwrap().len();
        assert_eq!(reply["size_bytes"], bytes);
        assert!(
            (kibibytes * 300..=kibibytes * 1024).contains(&bytes),
            "{file}: {bytes}"
        );
        assert_eq!(
            has_warning(&reply, "shrunk"),
            reply["width"] != 480,
            "{reply}"
        );
        assert!(
            numbers(&sandbox, &file)
                .iter()
                .map(|frame| frame.1)
                .eq(0..20),
            "{file}"
        );
    }
    let still = sandbox.json("videoarm-clip v.mp4 --at 0 --max-size 50K --output a.jpg");
    assert!(still["width"] == 480 && still["size_bytes"].as_u64() <= Some(50 << 10));
    for part in ["--output b.mp4", "--at 0 --output b.png"] {
        sandbox.error(
            &format!("videoarm-clip v.mp4 --max-size 1K {part}"),
            "limit_exceeded",
        );
    }
}

#[test]
fn sound_that_cannot_fit_is_refused_before_any_encoding() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(
        "-f lavfi -i color=s=16x16:r=1:d=200 -f lavfi -i sine=r=8000:d=200 -c:a pcm_u8 v.mkv",
    );
    let line = "videoarm-clip v.mkv --max-size 100K --output a.mp4";
    let error = sandbox.error(line, "limit_exceeded");
    assert!(error["message"].as_str().unwrap().contains("sound alone"));
    assert_eq!(sandbox.json(&format!("{line} --mute"))["end_frame"], 199);
}

#[test]
fn a_gif_gives_up_frames_and_width_before_it_is_refused() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(
        "-f lavfi -i testsrc2=s=320x180:r=30:d=15,noise=alls=30:allf=t -preset ultrafast v.mp4",
    );
    let reply = sandbox.json("videoarm-clip v.mp4 --max-size 1M --output a.gif");
    assert!(
        reply["size_bytes"].as_u64() <= Some(1 << 20) && has_warning(&reply, "left out"),
        "{reply}"
    );
    assert!((super::length_seconds(&sandbox, "a.gif") - 15.0).abs() < 0.1);

    sandbox.ffmpeg("-f lavfi -i smptebars=s=1920x1080:r=5:d=0.4 -preset ultrafast wide.mp4");
    for (flags, width) in [("", 1280), ("--max-size 0", 1920)] {
        let reply = sandbox.json(&format!(
            "videoarm-clip wide.mp4 {flags} --output {width}.gif"
        ));
        assert_eq!(reply["width"], width);
    }
}

//! The picture is as a player shows it.

use image::RgbImage;

use super::cells;
use crate::support::{Sandbox, public_media, quoted};

/// Red, green, blue and white quarters, from the top left.
const QUARTERS: &str = "color=s=2x2:r=10:d=1,format=gbrp,\
    geq=r='255*eq(X,Y)':g='255*X':b='255*Y',scale=320:160:flags=neighbor,setsar=1";
const RED: [u8; 3] = [255, 0, 0];
const GREEN: [u8; 3] = [0, 255, 0];
const BLUE: [u8; 3] = [0, 0, 255];
const WHITE: [u8; 3] = [255; 3];

fn picture(sandbox: &Sandbox, arguments: &str) -> RgbImage {
    let line = format!("videoarm-extract-frames {arguments} --image-format png");
    cells(&sandbox.json(&line)).remove(0).picture
}

fn colour_at(picture: &RgbImage, across: f64, down: f64) -> [u8; 3] {
    let (width, height) = picture.dimensions();
    picture
        .get_pixel(
            (f64::from(width) * across) as u32,
            (f64::from(height) * down) as u32,
        )
        .0
}

fn assert_near(colour: [u8; 3], expected: [u8; 3], tolerance: u8, case: &str) {
    let is_near = colour
        .iter()
        .zip(expected)
        .all(|(&a, b)| a.abs_diff(b) <= tolerance);
    assert!(is_near, "{case}: {colour:?} for {expected:?}");
}

/// Overwrites the first four numbers of the track's display matrix.
fn with_matrix(mp4: &[u8], [a, b, c, d]: [i32; 4]) -> Vec<u8> {
    let mut mp4 = mp4.to_vec();
    let matrix = mp4.windows(4).position(|kind| kind == b"tkhd").unwrap() + 44;
    for (offset, value) in [(0, a), (4, b), (12, c), (16, d)] {
        mp4[matrix + offset..][..4].copy_from_slice(&(value << 16).to_be_bytes());
    }
    mp4
}

#[test]
fn all_eight_orientations_and_their_crops() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(&format!(
        r#"-f lavfi -i "{QUARTERS}" -pix_fmt yuv420p upright.mp4"#
    ));
    let upright = std::fs::read(sandbox.path("upright.mp4")).unwrap();
    for (matrix, rotation, mirrored, top_left, top_right) in [
        ([1, 0, 0, 1], 0, false, RED, GREEN),
        ([0, 1, -1, 0], 90, false, BLUE, RED),
        ([-1, 0, 0, -1], 180, false, WHITE, BLUE),
        ([0, -1, 1, 0], 270, false, GREEN, WHITE),
        ([-1, 0, 0, 1], 0, true, GREEN, RED),
        ([0, 1, 1, 0], 90, true, RED, BLUE),
        ([1, 0, 0, -1], 180, true, BLUE, WHITE),
        ([0, -1, -1, 0], 270, true, WHITE, GREEN),
    ] {
        std::fs::write(sandbox.path("a.mp4"), with_matrix(&upright, matrix)).unwrap();
        let case = format!("{matrix:?}");
        let info = sandbox.json("videoarm-info a.mp4");
        assert_eq!(
            (&info["rotation"], &info["mirrored"]),
            (&rotation.into(), &mirrored.into()),
            "{case}"
        );
        let whole = picture(&sandbox, "a.mp4 --frames 3");
        assert_eq!(
            whole.dimensions(),
            if rotation % 180 == 0 {
                (320, 160)
            } else {
                (160, 320)
            }
        );
        assert_eq!(info["width"], whole.width());
        assert_near(colour_at(&whole, 0.25, 0.25), top_left, 8, &case);
        assert_near(colour_at(&whole, 0.75, 0.25), top_right, 8, &case);
        let corner = picture(&sandbox, "a.mp4 --frames 3 --crop 55%,0,45%,45%");
        assert_near(colour_at(&corner, 0.05, 0.95), top_right, 8, &case);
    }
}

#[test]
fn wide_pixels_are_stretched() {
    let sandbox = Sandbox::default();
    for file in ["a.mp4", "a.mkv", "a.ts"] {
        sandbox.ffmpeg(&format!(
            r#"-f lavfi -i "{QUARTERS}" -vf setsar=2 -c:v libx264 -pix_fmt yuv420p {file}"#
        ));
        let whole = picture(&sandbox, &format!("{file} --frames 3"));
        assert_eq!(whole.dimensions(), (640, 160), "{file}");
        assert_near(colour_at(&whole, 0.99, 0.01), GREEN, 8, file);
        let left = picture(&sandbox, &format!("{file} --frames 3 --crop 200,0,100,60"));
        assert_near(colour_at(&left, 0.9, 0.5), RED, 8, file);
    }
}

#[test]
fn colours_follow_the_stream_s_range_and_matrix() {
    let sandbox = Sandbox::default();
    for (size, matrix, range, tags, file) in [
        ("320x180", "bt709", "tv", "-colorspace bt709", "709.mp4"),
        (
            "1280x720",
            "bt601",
            "tv",
            "-colorspace smpte170m",
            "601.mp4",
        ),
        (
            "320x180",
            "bt709",
            "pc",
            "-colorspace bt709 -color_range pc",
            "full.mp4",
        ),
        (
            "320x180",
            "bt709",
            "pc",
            "-colorspace bt709 -color_range pc",
            "full.webm",
        ),
        (
            "1280x720",
            "bt709",
            "tv",
            "-colorspace unknown",
            "untagged-hd.mp4",
        ),
    ] {
        let source = format!("color=0x28b446:s={size}:d=0.1,format=rgb24");
        let convert = format!("scale=out_color_matrix={matrix}:out_range={range},format=yuv420p");
        sandbox.ffmpeg(&format!("-f lavfi -i {source} -vf {convert} {tags} {file}"));
        let picture = picture(&sandbox, &format!("{file} --frames 0"));
        assert_near(colour_at(&picture, 0.5, 0.5), [0x28, 0xb4, 0x46], 4, file);
    }
}

#[test]
fn interlaced_video_shows_its_first_field_without_combing() {
    let sandbox = Sandbox::default();
    // Each frame weaves a white picture with the black one after it.
    let flicker =
        "color=s=640x480:r=50:d=0.4,format=yuv420p,geq=lum='235-219*mod(N,2)':cb=128:cr=128";
    for scan in ["tff", "bff"] {
        let weave =
            format!("-vf interlace=scan={scan}:lowpass=0 -flags +ilme+ildct -c:v libx264 -crf 8");
        sandbox.ffmpeg(&format!(r#"-f lavfi -i "{flicker}" {weave} {scan}.mkv"#));
        assert_eq!(
            sandbox.json(&format!("videoarm-info {scan}.mkv"))["interlaced"],
            true
        );
        for size in ["", "--max-edge 200"] {
            let picture = picture(&sandbox, &format!("{scan}.mkv --frames 4 {size}"));
            let column = (4..picture.height() - 4).map(|y| picture.get_pixel(50, y)[0]);
            assert!(column.min().unwrap() > 240, "{scan} {size}");
        }
    }
}

#[test]
fn a_change_of_shape_is_letterboxed() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg("-f lavfi -i color=white:s=320x160:r=10:d=1 -c:v libx264 1.ts");
    sandbox.ffmpeg("-f lavfi -i color=white:s=160x320:r=10:d=1 -c:v libx264 2.ts");
    std::fs::write(sandbox.path("parts.txt"), "file 1.ts\nfile 2.ts\n").unwrap();
    sandbox.ffmpeg("-f concat -i parts.txt -c copy a.mkv");
    let cells = cells(&sandbox.json("videoarm-extract-frames a.mkv --frames 2,15"));
    assert_near(colour_at(&cells[0].picture, 0.1, 0.5), WHITE, 8, "wide");
    assert_near(
        colour_at(&cells[1].picture, 0.3, 0.5),
        [0; 3],
        8,
        "beside the tall one",
    );
    assert_near(
        colour_at(&cells[1].picture, 0.5, 0.05),
        WHITE,
        8,
        "the tall one",
    );
}

#[test]
fn hdr_comes_out_in_its_true_colours() {
    let sandbox = Sandbox::default();
    // Y, Cb and Cr of reference white, and of BT.709's red and green at a quarter of that light.
    let pq = [[573, 512, 512], [296, 453, 593], [413, 437, 478]];
    let hlg = [[721, 512, 512], [260, 440, 650], [433, 384, 436]];
    let expected = [[228; 3], [143, 0, 0], [0, 143, 0]];
    for (transfer, colours, name) in [("smpte2084", pq, "pq"), ("arib-std-b67", hlg, "hlg")] {
        let [y, cb, cr] = [0, 1, 2].map(|plane| {
            let [left, middle, right] = colours.map(|colour| colour[plane]);
            format!("'if(lt(X,W/3),{left},if(lt(X,2*W/3),{middle},{right}))'")
        });
        let tags = format!("color_trc={transfer}:color_primaries=bt2020:colorspace=bt2020nc");
        // A new ffmpeg takes the tags from the frames, and an old one from its options.
        let options = format!("-{}", tags.replace(':', " -").replace('=', " "));
        sandbox.ffmpeg(&format!(
            r#"-f lavfi -i "color=s=384x192:d=0.2,format=yuv420p10le,geq={y}:{cb}:{cr},setparams={tags}" {options} -c:v libx264 -qp 0 {name}.mp4"#
        ));
        let info = sandbox.json(&format!("videoarm-info {name}.mp4"));
        assert_eq!(
            (&info["hdr"], &info["hdr_transfer"]),
            (&true.into(), &name.into())
        );
        let picture = picture(&sandbox, &format!("{name}.mp4 --frames 1"));
        for (across, colour) in [0.17, 0.5, 0.83].into_iter().zip(expected) {
            // Near black, half a step of the signal is up to 20 of the result.
            let seen = colour_at(&picture, across, 0.5);
            let seen = seen.map(|level| if level <= 20 { 0 } else { level });
            assert_near(seen, colour, 3, name);
        }
    }
}

#[test]
fn transparent_video_is_laid_over_grey() {
    const GREY: [u8; 3] = [128; 3];
    let sandbox = Sandbox::default();
    let make = |alpha: &str, output: &str| {
        let black = format!("color=s=320x160:r=10:d=0.5,format=gbrap,geq=r=0:g=0:b=0:a='{alpha}'");
        sandbox.ffmpeg(&format!(r#"-f lavfi -i "{black}" {output}"#));
        let file = output.rsplit(' ').next().unwrap();
        picture(&sandbox, &format!("{file} --frames 3"))
    };
    for output in [
        "-c:v qtrle a.mov",
        "-c:v prores_ks -profile:v 4444 b.mov",
        "-c:v libvpx-vp9 -pix_fmt yuva420p a.webm",
        "-c:v libvpx -auto-alt-ref 0 -pix_fmt yuva420p b.webm",
        "a.apng",
        "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse a.gif",
    ] {
        let picture = make("255*lt(X,160)", output);
        assert_near(colour_at(&picture, 0.25, 0.5), [0; 3], 4, output);
        assert_near(colour_at(&picture, 0.75, 0.5), GREY, 4, output);
    }
    let unused_channel = make("0", "-c:v ffv1 -pix_fmt bgra a.mkv");
    assert_near(colour_at(&unused_channel, 0.5, 0.5), [64; 3], 4, "a.mkv");
}

#[test]
fn a_crop_in_the_container_changes_nothing() {
    let sandbox = Sandbox::default();
    sandbox.ffmpeg(&format!(
        r#"-f lavfi -i "{QUARTERS}" -pix_fmt yuv420p a.mp4"#
    ));
    // Puts a clean aperture of 100 by 160 pixels at the end of the sample entry.
    let mut bytes = std::fs::read(sandbox.path("a.mp4")).unwrap();
    let aperture = [40, u32::from_be_bytes(*b"clap"), 100, 1, 160, 1, 0, 1, 0, 1];
    let mut position = bytes.windows(4).rposition(|kind| kind == b"moov").unwrap() - 4;
    let mut end = 0;
    for parent in [
        b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1",
    ] {
        position += bytes[position..]
            .windows(4)
            .position(|kind| kind == parent)
            .unwrap()
            - 4;
        let size = u32::from_be_bytes(bytes[position..position + 4].try_into().unwrap());
        bytes[position..position + 4].copy_from_slice(&(size + aperture[0]).to_be_bytes());
        end = position + size as usize;
    }
    bytes.splice(end..end, aperture.map(u32::to_be_bytes).concat());
    std::fs::write(sandbox.path("a.mp4"), bytes).unwrap();
    assert_eq!(sandbox.json("videoarm-info a.mp4")["width"], 320);
    let corner = picture(&sandbox, "a.mp4 --frames 0 --crop 0,0,150,60");
    assert_near(colour_at(&corner, 0.9, 0.5), RED, 4, "a.mp4");
    let whole = picture(&sandbox, "a.mp4 --frames 0");
    assert_near(colour_at(&whole, 0.05, 0.25), RED, 4, "a.mp4");
}

#[test]
fn an_animated_webp_opens_or_is_named_as_one() {
    let Some(file) = public_media("faults/animated.webp") else {
        return;
    };
    let sandbox = Sandbox::default();
    let line = format!("videoarm-extract-frames {}", quoted(&file));
    let ffmpeg = std::env::var("VIDEOARM_FFMPEG").unwrap_or_else(|_| "ffmpeg".to_owned());
    let demuxers = sandbox.text(&format!("{} -v error -demuxers", quoted(ffmpeg.as_ref())));
    if demuxers.contains("webp_anim") {
        assert_eq!(cells(&sandbox.json(&line)).len(), 10);
    } else {
        let error = sandbox.error(&line, "unreadable_media");
        assert!(
            error["message"].as_str().unwrap().contains("animated WebP"),
            "{error}"
        );
    }
}

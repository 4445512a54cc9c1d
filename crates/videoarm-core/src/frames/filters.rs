//! The ffmpeg filters that pick frames and make them look as they do in a player.
//!
//! Pictures are shrunk as early as possible, so that tone mapping and turning cost little.

use super::render::{Pixels, Render};
use crate::media::probe::{Alpha, VideoStream};
use crate::system::process::Launch;
use crate::system::{Context, Program, Result};
use videoarm_geometry::Rect;

/// Passes the frames whose `variable` (`pts` or `n`) is in one of the increasing runs.
///
/// It is a binary search: ffmpeg's parser fails on a flat sum of over 100 terms.
pub(crate) fn select(variable: &str, runs: &[(i64, i64)]) -> String {
    fn search(variable: &str, runs: &[(i64, i64)]) -> String {
        match runs {
            [] => "0".to_owned(),
            [(first, last)] => format!("between({variable},{first},{last})"),
            _ => {
                let (early, late) = runs.split_at(runs.len() / 2);
                let (middle, early) = (late[0].0, search(variable, early));
                let late = search(variable, late);
                format!("if(lt({variable},{middle}),{early},{late})")
            }
        }
    }
    format!("select='{}'", search(variable, runs))
}

/// Whether `name` is in one of ffmpeg's lists, such as `-filters`. Builds differ.
pub(crate) fn is_built_in(ctx: &Context, list: &str, name: &str) -> Result<bool> {
    let listing = Launch::new(Program::Ffmpeg).built(|ffmpeg| ffmpeg.args(["-v", "error", list]));
    let listing = (ctx.memo).once(&format!("ffmpeg {list}"), || listing.output(ctx))?;
    Ok(memchr::memmem::find(&listing, format!(" {name} ").as_bytes()).is_some())
}

/// Stops the scaler from using AVX2's gather instructions, with which point sampling takes three
/// times as long on AMD's Zen. The pictures are the same.
pub(crate) const NO_GATHERS: [&str; 2] = ["-cpuflags", "+slowgather"];

/// Builds before 5.0, and those for other processors, refuse [`NO_GATHERS`].
pub(crate) fn can_avoid_gathers(ctx: &Context) -> Result<bool> {
    let trial =
        Launch::new(Program::Ffmpeg).built(|ffmpeg| ffmpeg.args(NO_GATHERS).arg("-version"));
    let is_accepted = || Ok(trial.spawn(ctx)?.read_all()?.1.status.success());
    Ok(*ctx.memo.once("ffmpeg avoids gathers", is_accepted)?)
}

/// The filters that turn decoded pictures into `render`. HDR colours come at 16 bits,
/// still to be tone mapped.
pub(crate) fn picture(video: &VideoStream, render: &Render) -> String {
    let (width, height) = video.orientation.turn((render.width, render.height));
    let part = render.crop.map(|crop| stored_fractions(video, crop));
    let mut chain = Vec::new();

    let mut stored_height = f64::from(video.coded_height);
    if let (Some(top_first), false) = (video.top_field_first, render.pixels.is_raw()) {
        // Both methods deinterlace from the first field alone, because neighbouring frames are not
        // decoded.
        if f64::from(2 * height) <= stored_height * part.map_or(1.0, |[.., height]| height) {
            let field = if top_first { "top" } else { "bottom" };
            chain.push(format!("field={field}"));
            stored_height /= 2.0;
        } else {
            chain.push("estdif=mode=frame".to_owned());
        }
    }
    if let Some([x, y, width, height]) = part {
        // The crop is given in fractions, because the stream's size may change.
        let size = format!("'max(1,round(iw*{width}))':'max(1,round(ih*{height}))'");
        chain.push(format!(
            "crop={size}:'round(iw*{x})':'round(ih*{y})':exact=1"
        ));
    }

    let letterboxes = part.is_none() && !render.pixels.is_raw();
    let size = match letterboxes {
        true => fitted_size(video, stored_height, width, height),
        false => format!("{width}:{height}"),
    };
    let flatten = video.alpha.map(over_grey).unwrap_or_default();
    chain.push(match (render.pixels, video.hdr) {
        (Pixels::Luma, _) => {
            format!("scale={size}:flags=neighbor:in_range=pc:out_range=pc,{flatten}format=yuv420p")
        }
        (Pixels::Yuv, _) => {
            format!("scale={size}:flags=area:in_range=pc:out_range=pc,{flatten}format=yuv420p")
        }
        (Pixels::Gray, _) => {
            // With the range left as it is, the scaler only copies a plane.
            format!("scale={size}:flags=bicubic:in_range=pc:out_range=pc,{flatten}format=gray")
        }
        (Pixels::Rgb, None) => format!("{},{flatten}format=rgb24", scale_to_rgb(&size, video)),
        (Pixels::Rgb, Some(_)) => format!("{},format=gbrp16le", scale_to_rgb(&size, video)),
    });
    if letterboxes {
        chain.push(format!("pad={width}:{height}:-1:-1"));
    }

    let orientation = video.orientation;
    let turns = [
        (orientation.swaps_axes, "transpose=cclock_flip"),
        (orientation.flips_x, "hflip"),
        (orientation.flips_y, "vflip"),
    ];
    for (is_needed, filter) in turns {
        chain.extend(is_needed.then(|| filter.to_owned()));
    }
    if render.pixels == Pixels::Rgb && video.hdr.is_some() {
        chain.push("format=rgb48le".to_owned());
    }
    chain.join(",")
}

/// Lays the picture over middle grey, on which both black and white can be read. Ends with a comma.
fn over_grey(alpha: Alpha) -> String {
    // A picture that only seems to be wholly transparent still shows, at half its contrast.
    let floor = match alpha {
        Alpha::DoubtfulChannel => "lutrgb=a='max(val,128)',",
        _ => "",
    };
    format!(
        "format=gbrap,{floor}premultiply=inplace=1,lutrgb=a=negval,\
         colorchannelmixer=ra=0.5:ga=0.5:ba=0.5,"
    )
}

/// A display rectangle as x, y, width and height in fractions of the stored picture.
fn stored_fractions(video: &VideoStream, crop: Rect) -> [f64; 4] {
    let (display_width, display_height) = video.display_size();
    let along = |start: usize, length: usize, whole: u32, flipped: bool| {
        let start = if flipped {
            (whole as usize).saturating_sub(start + length)
        } else {
            start
        };
        [start, length].map(|pixels| pixels as f64 / f64::from(whole))
    };
    let orientation = video.orientation;
    let across = along(crop.x, crop.width, display_width, orientation.flips_x);
    let down = along(crop.y, crop.height, display_height, orientation.flips_y);
    let ([x, width], [y, height]) = orientation.turn((across, down));
    [x, y, width, height]
}

/// The size to scale to. That is the whole cell, unless the stream's aspect ratio has changed since
/// it began; then it is as much of the cell as keeps the new ratio.
fn fitted_size(video: &VideoStream, stored_height: f64, width: u32, height: u32) -> String {
    let usual_aspect = f64::from(video.coded_width) / stored_height;
    let is_usual = format!("lt(abs(a/{usual_aspect}-1),0.02)");
    let widening = format!("(dar/{})", usual_aspect * video.pixel_aspect);
    format!(
        "'if({is_usual},{width},clip({width}*{widening},1,{width}))':\
         'if({is_usual},{height},clip({height}/{widening},1,{height}))'"
    )
}

fn scale_to_rgb(size: &str, video: &VideoStream) -> String {
    // Where the stream does not say, ffmpeg assumes SD colours; players go by the size.
    let is_hd = video.coded_width >= 1280 || video.coded_height > 576;
    let matrix = match video.hdr {
        _ if video.has_colour_matrix => "auto",
        Some(_) => "bt2020",
        None if is_hd => "bt709",
        None => "auto",
    };
    format!("scale={size}:flags=bicubic+accurate_rnd+full_chroma_int:in_color_matrix={matrix}")
}

//! Each label is true, on every kind of file.

use super::oracle::{Likeness, Truth};
use super::{cells, ffmpeg_runs, make_numbered, number_shown, warnings};
use crate::support::{AV1_ENCODER, PASSTHROUGH};
use crate::support::{Sandbox, public_media, quoted};

const H264: &str = "-c:v libx264 -g 30 -sc_threshold 0 -bf 3 -b_strategy 0";
const HEVC: &str = "-c:v libx265 -preset ultrafast -x265-params log-level=none:keyint=30:bframes=4";
const VP9: &str = "-c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 30";
const SOUND: &str = "-f lavfi -i sine=d=7:r=8000";
/// A pause of a second after every twentieth frame.
const VARIABLE_RATE: &str = r#"-vf "setpts=(N+30*floor(N/20))/30/TB""#;

const REQUESTS: [&str; 4] = [
    "--exact",
    "--num-frames 4",
    "--frames 1,29,30,31,58,59,61,88,119",
    r#"--ranges '[{"start_frame":55,"end_frame":94}]' --num-frames 40"#,
];

/// Returns the reply of `videoarm-info`.
pub fn assert_exact(sandbox: &Sandbox, file: &str) -> serde_json::Value {
    let info = sandbox.json(&format!("videoarm-info {file}"));
    let truth = Truth::of(sandbox, file, &info["video_stream"]);
    assert_eq!(info["total_frames"], truth.pictures.len(), "{file}");
    for request in REQUESTS {
        let line = format!("videoarm-extract-frames {file} {request} --image-format png");
        let reply = sandbox.json(&line);
        truth.assert_agrees(&reply, Likeness::Number, &line);
        assert_eq!(warnings(&reply), warnings(&info), "{line}");
    }
    info
}

fn assert_exact_when_made_with(outputs: &[&str]) {
    for output in outputs {
        let sandbox = Sandbox::default();
        make_numbered(&sandbox, 200, output);
        let info = assert_exact(&sandbox, output.rsplit(' ').next().unwrap());
        assert_eq!(info["total_frames"], 200, "{output}");
        assert_eq!(warnings(&info), "", "{output}");
    }
}

#[test]
fn h264_in_each_container() {
    let names = [
        "a.mp4", "a.mov", "a.mkv", "a.ts", "a.flv", "a.avi", "a.h264", "a.nut",
    ];
    let outputs = names.map(|name| format!("{H264} {name}"));
    assert_exact_when_made_with(&outputs.each_ref().map(String::as_str));
}

#[test]
fn each_codec() {
    assert_exact_when_made_with(&[
        &format!("{HEVC} a.mp4"),
        &format!("{HEVC} a.mkv"),
        &format!("{HEVC} a.ts"),
        &format!("{HEVC} a.hevc"),
        &format!("{VP9} a.webm"),
        &format!("{VP9} a.mp4"),
        &format!("-c:v {} -g 30 a.mp4", *AV1_ENCODER),
        &format!("-c:v {} -g 30 a.webm", *AV1_ENCODER),
        "-c:v libvpx -deadline realtime -g 30 a.webm",
        "-c:v mpeg4 -bf 2 -q:v 3 a.avi",
        "-c:v mpeg4 -bf 2 -q:v 3 a.mp4",
        "-c:v mpeg2video -bf 2 -q:v 3 a.mpg",
        "-c:v mjpeg a.mov",
        "-pix_fmt gray a.gif",
    ]);
}

#[test]
fn keyframes_that_are_no_fresh_start() {
    assert_exact_when_made_with(&[
        &format!("{H264} -x264-params open-gop=1 a.mp4"),
        &format!("{H264} -x264-params open-gop=1 a.ts"),
        "-c:v libx264 -bf 0 -refs 1 -g 30 -x264-params intra-refresh=1:scenecut=0 a.mp4",
        "-c:v libx264 -bf 0 -refs 1 -g 30 -x264-params intra-refresh=1:scenecut=0 a.mkv",
        &format!("{H264} -flags +ilme+ildct a.ts"),
    ]);
}

#[test]
fn recordings_with_odd_clocks_and_layouts() {
    assert_exact_when_made_with(&[
        &format!("{VARIABLE_RATE} {} {H264} a.mp4", *PASSTHROUGH),
        &format!("{VARIABLE_RATE} {} {VP9} -live 1 a.webm", *PASSTHROUGH),
        &format!("{SOUND} {H264} -movflags frag_keyframe+empty_moov a.mp4"),
        &format!("{SOUND} {H264} -movflags frag_keyframe+empty_moov+default_base_moof a.mp4"),
        &format!("{H264} -movflags negative_cts_offsets a.mp4"),
        &format!("{H264} -output_ts_offset 10 a.mp4"),
        &format!("{H264} -output_ts_offset 10 a.mkv"),
        &format!("{SOUND} -vf setpts=PTS+3/TB {} {H264} a.mp4", *PASSTHROUGH),
        // Opus starts before 0.
        &format!("{SOUND} {H264} -c:a libopus -avoid_negative_ts disabled a.mkv"),
        // The 33-bit clock wraps in mid-stream.
        &format!("{H264} -output_ts_offset 95440 a.ts"),
    ]);
}

#[test]
fn a_few_frames_with_one_timestamp_need_no_slow_path() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 200, &format!("{VP9} steady.webm"));
    let repeat = r"'setts=ts=if(eq(mod(N\,29)\,1)\,PREV_INPTS\,PTS)'";
    sandbox.ffmpeg(&format!("-i steady.webm -c copy -bsf:v {repeat} a.webm"));
    assert_eq!(warnings(&assert_exact(&sandbox, "a.webm")), "");
    let line = "videoarm-extract-frames a.webm --frames 58,59,150";
    assert_eq!(ffmpeg_runs(&sandbox, line).len(), 1);
    let cells = cells(&sandbox.json(line));
    assert_eq!(cells[0].time, cells[1].time);
}

#[test]
fn hidden_vp8_frames_are_not_counted() {
    let sandbox = Sandbox::default();
    let encoder = "-c:v libvpx -g 60 -auto-alt-ref 1 -lag-in-frames 16 -b:v 200k -cpu-used 5";
    let noisy = "-vf noise=alls=8:allf=t,format=yuv420p";
    make_numbered(
        &sandbox,
        200,
        &format!("{noisy} {encoder} -pass 1 -f null -"),
    );
    make_numbered(&sandbox, 200, &format!("{noisy} {encoder} -pass 2 a.webm"));
    assert_eq!(assert_exact(&sandbox, "a.webm")["total_frames"], 200);
}

#[test]
fn copies_cut_without_encoding() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 300, &format!("{H264} whole.mp4"));
    make_numbered(&sandbox, 300, &format!("{HEVC} hevc.mp4"));
    for (options, file) in [
        ("-ss 1.52 -i whole.mp4 -t 6", "edit-list.mp4"),
        ("-ss 2 -i hevc.mp4", "leading-pictures.mkv"),
        ("-i whole.mp4 -ss 0.5 -copyinkf", "between-keyframes.mkv"),
        ("-i whole.mp4 -ss 0.5 -copyinkf", "between-keyframes.ts"),
        (
            "-i whole.mp4 -bsf:v setts=pts=DTS",
            "stamped-in-decoding-order.mp4",
        ),
    ] {
        sandbox.ffmpeg(&format!("{options} -c copy {file}"));
        assert_exact(&sandbox, file);
    }
    let first = cells(&sandbox.json("videoarm-extract-frames edit-list.mp4 --frames 0"));
    assert_eq!(number_shown(&first[0].picture), 46);
}

#[test]
fn streams_joined_end_to_end_with_a_change_of_size() {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 70, &format!("{H264} 1.ts"));
    make_numbered(
        &sandbox,
        200,
        &format!("-vf trim=start_frame=70 -s 384x216 {H264} 2.ts"),
    );
    let joined = ["1.ts", "2.ts"].map(|part| std::fs::read(sandbox.path(part)).unwrap());
    std::fs::write(
        sandbox.path("clock-resets.ts"),
        [&joined[1][..], &joined[0]].concat(),
    )
    .unwrap();
    let info = assert_exact(&sandbox, "clock-resets.ts");
    assert!(warnings(&info).contains("out of order"), "{info}");

    std::fs::write(sandbox.path("parts.txt"), "file 1.ts\nfile 2.ts\n").unwrap();
    for file in ["a.mkv", "a.mp4", "a.ts", "a.h264"] {
        sandbox.ffmpeg(&format!("-f concat -i parts.txt -c copy {file}"));
        assert_exact(&sandbox, file);
    }
}

#[test]
fn mp4_and_matroska_take_one_decoder_and_a_repeat_takes_none() {
    let sandbox = Sandbox::default();
    for output in [
        format!("{SOUND} {H264} h264.mp4"),
        format!("{SOUND} {H264} -movflags frag_keyframe+empty_moov fragments.mp4"),
        format!("{SOUND} {H264} h264.mkv"),
        format!("{HEVC} hevc.mp4"),
        format!("{SOUND} {VP9} -live 1 vp9.webm"),
        format!("-c:v {} -g 30 av1.mp4", *AV1_ENCODER),
    ] {
        make_numbered(&sandbox, 200, &output);
        let file = output.rsplit(' ').next().unwrap();
        let line = format!("videoarm-extract-frames {file} --frames 3,59,95,150,199");
        let runs = ffmpeg_runs(&sandbox, &line);
        assert!(
            matches!(&runs[..], [only] if only.contains("-i pipe:0")),
            "{file}: {runs:#?}"
        );
        assert_eq!(ffmpeg_runs(&sandbox, &line), [""; 0], "{file}");
    }
}

#[test]
fn the_public_videos_agree_with_a_full_decode() {
    let Some(folder) = public_media("video") else {
        return;
    };
    let sandbox = Sandbox::default();
    let paths = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for path in paths.filter(|path| path.extension().is_some_and(|e| e != "vtt" && e != "mp3")) {
        let file = quoted(&path);
        let info = sandbox.json(&format!("videoarm-info {file}"));
        let mut truth = Truth::of(&sandbox, &file, &info["video_stream"]);
        truth.flip_where_ffmpeg_does_not(&sandbox, &info);
        // The plain decode is not tone-mapped.
        let tolerance = if info["hdr"] == true { 60.0 } else { 4.0 };
        let reply = sandbox.json(&format!("videoarm-extract-frames {file} --num-frames 12"));
        truth.assert_agrees(&reply, Likeness::Brightness { tolerance }, &file);
        if let Some(last_time) = truth.last_time() {
            let duration = info["duration"].as_f64().unwrap();
            assert!(
                duration > last_time && duration < last_time + 1.6,
                "{file}: {duration}"
            );
        }
    }
}

#[test]
fn a_matroska_file_large_enough_to_be_read_on_several_cores() {
    let sandbox = Sandbox::default();
    let padded = "-b:v 48M -minrate 48M -maxrate 48M -bufsize 2M -nal-hrd cbr";
    make_numbered(&sandbox, 200, &format!("{SOUND} {H264} {padded} a.mkv"));
    assert!(std::fs::metadata(sandbox.path("a.mkv")).unwrap().len() > 32 << 20);
    let info = assert_exact(&sandbox, "a.mkv");
    assert!(
        (info["duration"].as_f64().unwrap() - 7.0).abs() < 0.11,
        "{info}"
    );
    let runs = ffmpeg_runs(&sandbox, "videoarm-extract-frames a.mkv --frames 10,190");
    assert!(
        matches!(&runs[..], [only] if only.contains("-i pipe:0")),
        "{runs:#?}"
    );
}

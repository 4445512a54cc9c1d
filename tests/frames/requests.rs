//! The flags do what they say, and the reply describes what was made.

use serde_json::json;

use super::{cells, ffmpeg_runs, make_numbered, number_shown};
use crate::support::Sandbox;

fn with_video() -> Sandbox {
    let sandbox = Sandbox::default();
    make_numbered(
        &sandbox,
        600,
        "-c:v libx264 -preset veryfast -g 60 -sc_threshold 0 a.mp4",
    );
    sandbox
}

fn frames(reply: &serde_json::Value) -> Vec<u64> {
    let cells = cells(reply);
    assert!(
        cells
            .iter()
            .all(|cell| number_shown(&cell.picture) == cell.frame)
    );
    cells.iter().map(|cell| cell.frame).collect()
}

#[test]
fn ranges_share_the_frames_and_times_name_the_frame_on_screen() {
    let sandbox = with_video();
    let extract =
        |flags: &str| sandbox.json(&format!("videoarm-extract-frames --video a.mp4 {flags}"));
    let ranges = r#"[{"start_frame":0,"end_frame":299},{"start_time":"0:15","end_time":999}]"#;
    let reply = extract(&format!("--ranges '{ranges}' --num-frames 6 --exact"));
    assert_eq!(frames(&reply), [0, 100, 199, 299, 450, 599]);
    let second =
        json!({"start_frame": 450, "end_frame": 599, "start_sec": 15.0, "end_sec": 19.967});
    assert_eq!(reply["frame_ranges"][1], second);
    assert_eq!(reply["max_gap_seconds"], 4.967);
    assert_eq!(
        reply["meta"],
        json!({"fps": 30.0, "total_frames": 600, "duration": 20.0, "has_audio": false})
    );
    assert_eq!(
        (&reply["evidence_id"], &reply["complete"]),
        (&json!(null), &json!(true))
    );

    assert_eq!(
        frames(&extract("--times 2.55,0:00.033,end --frames 76")),
        [1, 76, 599]
    );
    assert_eq!(
        frames(&extract("--start 2 --end 4s --num-frames 1 --exact")),
        [90]
    );
    assert_eq!(frames(&extract("--start 1 --end 1.1")), [30, 31, 32, 33]);
}

#[test]
fn images_follow_the_flags_and_stay_in_budget() {
    let sandbox = with_video();
    let reply = sandbox.json("videoarm-extract-frames a.mp4");
    let [width, height] =
        ["width", "height"].map(|side| reply["images"][0][side].as_u64().unwrap());
    assert_eq!(
        reply["estimated_tokens"],
        width.div_ceil(28) * height.div_ceil(28)
    );
    assert!((1400..=1568).contains(&reply["estimated_tokens"].as_u64().unwrap()));

    let flags =
        "--num-frames 14 --per-image 6 --max-edge 500 --image-format png --output-dir out/new";
    let reply = sandbox.json(&format!("videoarm-extract-frames a.mp4 {flags}"));
    let images = reply["images"].as_array().unwrap();
    let counts: Vec<_> = images
        .iter()
        .map(|image| image["cells"].as_array().unwrap().len())
        .collect();
    assert_eq!(counts, [6, 6, 2]);
    assert!(
        images
            .iter()
            .all(|image| image["width"].as_u64().max(image["height"].as_u64()) <= Some(500))
    );
    assert_eq!(reply["image_path"], reply["image_paths"][0]);
    assert!(reply["image_path"].as_str().unwrap().ends_with(".png"));
    assert_eq!(
        std::fs::read_dir(sandbox.path("out/new")).unwrap().count(),
        3
    );
    let scale = f64::from(cells(&reply)[0].picture.width()) / 256.0;
    assert!((reply["scale"].as_f64().unwrap() - scale).abs() < 0.001);
}

#[test]
fn following_next_gives_every_frame_once() {
    let sandbox = with_video();
    for (flags, reason, count) in [
        ("--num-frames 600", "page", 600),
        ("--num-frames 4 --budget 0.000001", "budget", 4),
    ] {
        let replies = sandbox.follow(&format!("videoarm-extract-frames a.mp4 {flags}"));
        assert_eq!(replies[0]["incomplete_reason"], reason);
        assert!(replies.iter().all(|reply| reply.to_string().len() < 20_000));
        let all: Vec<_> = replies.iter().flat_map(frames).collect();
        assert!(
            all.len() == count && all.is_sorted_by(|a, b| a < b),
            "{all:?}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_step_that_cannot_be_resumed_is_finished_whatever_the_budget() {
    let sandbox = Sandbox::default();
    let slow = sandbox.script("slow-ffmpeg", r#"sleep 1; exec ffmpeg "$@""#);
    let sandbox = sandbox.with("VIDEOARM_FFMPEG", slow);
    make_numbered(&sandbox, 30, "-c:v mpeg4 -bf 2 a.avi");
    let replies = sandbox.follow("videoarm-extract-frames a.avi --frames 20 --budget 0.01");
    assert_eq!(replies.len(), 1);
    assert_eq!(frames(&replies[0]), [20]);
}

#[test]
fn a_changed_file_or_a_damaged_cache_gets_no_stale_answer() {
    let sandbox = with_video();
    let line = "videoarm-extract-frames a.mp4 --frames 7";
    let image = std::path::PathBuf::from(sandbox.json(line)["image_path"].as_str().unwrap());
    for cached in [image.clone(), image.with_file_name("survey-3")] {
        let mut bytes = std::fs::read(&cached).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 1;
        std::fs::write(cached, bytes).unwrap();
    }
    assert_eq!(ffmpeg_runs(&sandbox, line).len(), 1);
    assert_eq!(frames(&sandbox.json(line)), [7]);

    make_numbered(
        &sandbox,
        50,
        "-vf trim=start_frame=10,setpts=PTS-STARTPTS a.mp4",
    );
    assert_eq!(number_shown(&cells(&sandbox.json(line))[0].picture), 17);
}

#[test]
fn info_lists_tracks_and_pages_chapters() {
    let sandbox = Sandbox::default();
    let chapter = |n| {
        format!(
            "[CHAPTER]\nTIMEBASE=1/100\nSTART={n}\nEND={}\ntitle=Part {n}\n",
            n + 1
        )
    };
    let chapters: String = (0..500).map(chapter).collect();
    std::fs::write(
        sandbox.path("chapters.txt"),
        format!(";FFMETADATA1\n{chapters}"),
    )
    .unwrap();
    std::fs::write(
        sandbox.path("a.srt"),
        "1\n00:00:01,000 --> 00:00:09,000\nHello\n",
    )
    .unwrap();
    let tracks = "-f lavfi -i sine=d=6 -i a.srt -i chapters.txt -map 0 -map 1 -map 2 -c:a flac";
    make_numbered(
        &sandbox,
        150,
        &format!("{tracks} -metadata:s:a language=deu -disposition:s forced a.mkv"),
    );
    let pages = sandbox.follow("videoarm-info a.mkv");
    assert!(pages.len() > 1 && pages.iter().all(|page| page.to_string().len() < 20_000));
    let all: Vec<_> = pages
        .iter()
        .flat_map(|page| page["chapters"].as_array().unwrap())
        .collect();
    assert_eq!(all.len(), 500);
    assert_eq!(
        *all[499],
        json!({"start_time": 4.99, "end_time": 5.0, "title": "Part 499"})
    );
    assert_eq!(pages[0]["audio_tracks"][0]["language"], "deu");
    assert_eq!(pages[0]["subtitle_tracks"][0]["forced"], true);
    // The sound outlasts the video; the subtitles do not count.
    assert!((pages[0]["duration"].as_f64().unwrap() - 6.0).abs() < 0.11);
}

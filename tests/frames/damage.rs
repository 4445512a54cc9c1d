//! A damaged or cut-off file gives the frames that decode, and says what is missing.

use super::oracle::{Likeness, Truth};
use super::{cells, make_numbered, number_shown, warnings};
use crate::support::Sandbox;

/// Noise makes the frames, not the headers, most of the file.
const H264: &str = "-vf noise=alls=10:allf=t -c:v libx264 -preset veryfast -g 30 -sc_threshold 0";
const VP9: &str =
    "-vf noise=alls=10:allf=t -c:v libvpx-vp9 -deadline realtime -cpu-used 8 -g 30 -b:v 500k";

fn damaged(output: &str, damage: impl FnOnce(&mut Vec<u8>)) -> (Sandbox, &str) {
    let sandbox = Sandbox::default();
    make_numbered(&sandbox, 300, output);
    let file = output.rsplit(' ').next().unwrap();
    let mut bytes = std::fs::read(sandbox.path(file)).unwrap();
    damage(&mut bytes);
    std::fs::write(sandbox.path(file), bytes).unwrap();
    (sandbox, file)
}

#[test]
fn data_that_an_app_appended_is_no_cut() {
    let output = format!("{H264} -movflags faststart a.mp4");
    let (sandbox, file) = damaged(&output, |bytes| bytes.extend([0, 2, 0, 0].repeat(600)));
    let reply = sandbox.json(&format!("videoarm-info {file}"));
    assert_eq!(reply["warnings"], serde_json::json!([]));
}

#[test]
fn a_cut_off_file_gives_what_is_there() {
    for (output, expected) in [
        (
            format!("{H264} -movflags faststart a.mp4"),
            "to 0:10.000 is missing",
        ),
        (
            format!("{H264} -movflags frag_keyframe+empty_moov a.mp4"),
            "is missing",
        ),
        (format!("{H264} a.mkv"), "to 0:10.000 is missing"),
        (format!("{VP9} -live 1 a.webm"), "anything after"),
        (format!("{H264} a.flv"), "is missing"),
    ] {
        let (sandbox, file) = damaged(&output, |bytes| bytes.truncate(bytes.len() * 11 / 20));
        let reply = sandbox.json(&format!("videoarm-extract-frames {file} --exact"));
        Truth::of(&sandbox, file, &0.into()).assert_agrees(&reply, Likeness::Number, &output);
        assert!(
            warnings(&reply).contains("cut off"),
            "{output}: {}",
            warnings(&reply)
        );
        assert!(
            warnings(&reply).contains(expected),
            "{output}: {}",
            warnings(&reply)
        );
    }
}

#[test]
fn frames_lost_in_the_middle_are_named_and_not_counted() {
    let outputs = [
        format!("{H264} a.mp4"),
        format!("{H264} a.mkv"),
        format!("{H264} a.ts"),
        format!("{VP9} a.mp4"),
    ];
    for output in outputs {
        let (sandbox, file) = damaged(&output, |bytes| {
            let tenth = bytes.len() / 10;
            bytes[4 * tenth..6 * tenth].fill(0);
        });
        let reply = sandbox.json(&format!("videoarm-extract-frames {file} --exact"));
        let truth = Truth::of(&sandbox, file, &0.into());
        assert!(truth.pictures.len() < 290, "{output}");
        assert_eq!(
            reply["meta"]["total_frames"],
            truth.pictures.len(),
            "{output}"
        );
        assert!(
            warnings(&reply).contains("damaged"),
            "{output}: {}",
            warnings(&reply)
        );
        // Well after the damage, a picture is again the one that belongs to its time.
        let after: Vec<_> = cells(&reply)
            .into_iter()
            .filter(|cell| cell.time > 8.0)
            .collect();
        assert!(!after.is_empty(), "{output}");
        for cell in after {
            assert_eq!(
                number_shown(&cell.picture),
                (cell.time * 30.0).round() as u64,
                "{output}"
            );
            assert_eq!(
                number_shown(&cell.picture),
                number_shown(&truth.pictures[cell.frame as usize])
            );
        }
    }
}

#[test]
fn random_damage_to_the_tables_never_crashes() {
    let mut random = fastrand::Rng::with_seed(1);
    for output in [
        "-movflags faststart a.mp4",
        "-movflags frag_keyframe+empty_moov a.mp4",
        "a.mkv",
    ] {
        let sandbox = Sandbox::default();
        make_numbered(&sandbox, 40, &format!("-c:v libx264 -g 10 {output}"));
        let whole = std::fs::read(sandbox.path(output.rsplit(' ').next().unwrap())).unwrap();
        for _ in 0..6 {
            let mut bytes = whole.clone();
            for _ in 0..8 {
                bytes[random.usize(32..1500)] = random.u8(..);
            }
            std::fs::write(sandbox.path("mangled"), bytes).unwrap();
            let run = sandbox.run("videoarm-extract-frames mangled --num-frames 4");
            let reply: serde_json::Value = serde_json::from_slice(&run.stdout).unwrap();
            assert_eq!(
                run.status.success(),
                reply["image_path"].is_string(),
                "{reply}"
            );
            assert_ne!(reply["error"]["code"], "internal", "{reply}");
        }
    }
}

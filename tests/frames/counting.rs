//! A file that must be counted is counted once, piece by piece, and sought in afterwards.

use super::flaws::make_long;
use super::{cells, ffmpeg_runs, number_shown};
use crate::support::Sandbox;

/// In AVI, a B-frame's packet has no timestamp.
const XVID: &str = "-c:v mpeg4 -bf 2 -g 30 -q:v 8";

#[test]
fn a_count_goes_on_where_the_budget_stopped_it() {
    let sandbox = Sandbox::default();
    let frames = make_long(&sandbox, XVID, "a.avi");
    let first = sandbox.json("videoarm-info a.avi --budget 0.01");
    assert_eq!(first["incomplete_reason"], "budget");
    let next = first["next"].as_str().unwrap();
    assert!(next.contains("--budget 0.01"), "{next}");
    let runs = ffmpeg_runs(&sandbox, next);
    assert!(
        matches!(&runs[..], [only] if only.contains(" -ss ")),
        "{runs:#?}"
    );
    assert_eq!(sandbox.json("videoarm-info a.avi")["total_frames"], frames);

    let line = "videoarm-extract-frames a.avi --frames 249,250,251,499,500,501,4000,4799";
    let runs = ffmpeg_runs(&sandbox, line);
    assert!(runs.iter().all(|run| run.contains(" -ss ")), "{runs:#?}");
    for cell in cells(&sandbox.json(line)) {
        assert_eq!(number_shown(&cell.picture), cell.frame % 300);
    }
}

#[test]
fn a_task_begins_without_a_count() {
    let sandbox = Sandbox::default();
    make_long(&sandbox, XVID, "a.avi");
    let line = "videoarm-memory init a.avi --question Why --replace --memory task.json";
    assert_eq!(ffmpeg_runs(&sandbox, line), [""; 0]);
    let metadata = &sandbox.json(line)["metadata"];
    assert!(metadata["total_frames"].is_null(), "{metadata}");
    assert_eq!(metadata["has_video"], true);
    assert!(
        (metadata["duration"].as_f64().unwrap() - 160.0).abs() < 1.0,
        "{metadata}"
    );
}

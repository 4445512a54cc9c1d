//! The order of the work, and several processes that share it.

use serde_json::Value;

use super::{names, screen_recording};
use crate::support::Sandbox;

const SEARCH: &str = "videoarm-find all quota --in screen";

fn recordings(count: usize) -> Sandbox {
    let sandbox = Sandbox::default();
    (0..count).for_each(|n| screen_recording(&sandbox, &format!("all/{n}.mp4")));
    sandbox
}

#[test]
fn every_file_is_swept_before_any_is_searched_in_full() {
    let sandbox = recordings(3);
    let replies = sandbox.follow(&format!("{SEARCH} --budget 0.0001"));
    let count = |reply: &Value, key| reply["videos"][key].as_u64().unwrap();
    let first_refined = replies
        .iter()
        .position(|reply| count(reply, "complete") > 0);
    let before = &replies[first_refined.unwrap() - 1];
    assert_eq!(count(before, "partial"), 3, "{before}");
    assert!(!before["warnings"].to_string().contains("--quick"));
    let last = replies.last().unwrap();
    assert_eq!(names(last, "hits"), ["0.mp4", "1.mp4", "2.mp4"]);
    assert_eq!(last["videos"]["sources"][0]["max_gap_seconds"], 0.0);
}

#[cfg(unix)]
#[test]
fn jobs_of_gnu_parallel_share_the_work_and_repeat_none() {
    let sandbox = recordings(4);
    let home = sandbox.path("parallel-home");
    let sandbox = sandbox.with("PARALLEL_HOME", home);
    let search = format!("{SEARCH} --budget 0 --verbose");
    let programs = |log: &str| log.lines().filter(|line| line.contains("+ ")).count();
    let alone = sandbox.run(&format!("env VIDEOARM_CACHE_DIR=other-cache {search}"));
    let expected: Value = serde_json::from_slice(&alone.stdout).unwrap();

    let jobs = sandbox.run(&format!(
        "parallel -j2 -N0 --tagstring job{{#}} {search} ::: 1 2"
    ));
    let [replies, log] = [jobs.stdout, jobs.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(jobs.status.success(), "{log}");
    assert_eq!(
        programs(&log),
        programs(&String::from_utf8_lossy(&alone.stderr)),
        "{log}"
    );
    for job in ["job1\t", "job2\t"] {
        let own = |text: &str| {
            Vec::from_iter(text.lines().filter_map(|l| l.strip_prefix(job))).join("\n")
        };
        let reply: Value = serde_json::from_str(&own(&replies)).unwrap();
        assert_eq!(reply["hits"], expected["hits"]);
        // It read some files from their start, and did not just follow the other job.
        assert!(own(&log).contains("ffprobe"), "{log}");
    }
    assert_eq!(names(&expected, "hits").len(), 4);
}

//! A download that is paused, killed or starved goes on from where it was, and ends up whole.

use std::process::{Child, Stdio};
use std::time::Duration;

use super::site::Site;
use super::{bytes_at, clip, sandbox};
use crate::support::Sandbox;
use crate::upkeep::harm::{files_under, wait_until};

/// A file that would take minutes, until the test lifts the brake.
fn slow_site(sandbox: &Sandbox) -> (Site, Vec<u8>) {
    let video = clip(sandbox, 6_000_000);
    let site = Site::with(&[("v.mp4", &video)]);
    site.state().pause = Duration::from_millis(400);
    (site, video)
}

fn replace_and_unbrake(site: &Site, video: &[u8]) {
    site.state().files.insert("v.mp4".into(), video.to_vec());
    site.state().pause = Duration::ZERO;
}

fn unfinished_bytes(sandbox: &Sandbox) -> u64 {
    let files = files_under(&sandbox.path("cache"));
    let parts = files
        .iter()
        .filter(|file| file.extension() == Some("part".as_ref()));
    parts
        .filter_map(|part| Some(part.metadata().ok()?.len()))
        .sum()
}

/// Returns once more has arrived than there was before.
fn start_fetching(sandbox: &Sandbox, line: &str) -> Child {
    let before = unfinished_bytes(sandbox);
    let child = sandbox.command(line).stdout(Stdio::null()).spawn().unwrap();
    wait_until("bytes arrive", || {
        unfinished_bytes(sandbox) > before + 10_000
    });
    child
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
fn the_budget_pauses_any_command_and_next_resumes() {
    let sandbox = sandbox();
    let (site, video) = slow_site(&sandbox);
    let mut line = format!("videoarm-info {} --budget 0.1", site.url("v.mp4"));
    while unfinished_bytes(&sandbox) == 0 {
        let paused = sandbox.json(&line);
        assert_eq!(paused["incomplete_reason"], "budget");
        line = paused["next"].as_str().unwrap().to_owned();
    }
    let kept = unfinished_bytes(&sandbox) as usize;
    site.state().pause = Duration::ZERO;
    assert_eq!(sandbox.follow(&line).pop().unwrap()["total_frames"], 20);
    assert!(site.offsets("v.mp4").contains(&kept));
    let reply = sandbox.json(&format!("videoarm-download {}", site.url("v.mp4")));
    assert!(reply["cached"] == true && bytes_at(&reply["path"]) == video);
}

#[test]
fn next_ends_even_where_the_server_cannot_resume() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 400_000);
    let site = Site::with(&[("v.mp4", &video)]);
    site.state().ignores_ranges = true;
    site.state().pause = Duration::from_millis(170);
    let url = site.url("v.mp4");
    let replies = sandbox.follow(&format!("videoarm-download {url} --budget 1 -- --no-mtime"));
    assert!(
        replies[0]["next"]
            .as_str()
            .unwrap()
            .ends_with("--budget 1 -- --no-mtime")
    );
    assert!(bytes_at(&replies[replies.len() - 1]["path"]) == video);
}

#[test]
fn a_file_replaced_on_the_server_is_not_joined_to_the_old_start() {
    let sandbox = sandbox();
    let (site, _) = slow_site(&sandbox);
    let line = format!("videoarm-download {}", site.url("v.mp4"));
    kill(start_fetching(&sandbox, &line));
    let replacement = clip(&sandbox, 5_000_000);
    replace_and_unbrake(&site, &replacement);
    assert!(bytes_at(&sandbox.json(&line)["path"]) == replacement);
}

#[test]
fn a_server_with_no_more_bytes_than_have_arrived_is_asked_from_the_start() {
    let sandbox = sandbox();
    let (site, _) = slow_site(&sandbox);
    let line = format!("videoarm-download {}", site.url("v.mp4"));
    let replacement = clip(&sandbox, 0);
    let child = start_fetching(&sandbox, &line);
    wait_until("more arrives than the replacement has", || {
        unfinished_bytes(&sandbox) > replacement.len() as u64
    });
    kill(child);
    replace_and_unbrake(&site, &replacement);
    assert!(bytes_at(&sandbox.json(&line)["path"]) == replacement);
}

/// `VIDEOARM_TEST_KILLS` asks for a longer run.
#[test]
fn kills_at_random_moments_never_leave_a_false_cache_hit() {
    let kills = std::env::var("VIDEOARM_TEST_KILLS").map_or(4, |count| count.parse().unwrap());
    let sandbox = sandbox();
    let video = clip(&sandbox, 400_000);
    let site = Site::with(&[("v.mp4", &video)]);
    site.state().pause = Duration::from_millis(15);
    let mut random = fastrand::Rng::with_seed(kills);
    let mut round = 0;
    let line = |round| {
        format!(
            "videoarm-download {}",
            site.url(&format!("v.mp4?id={round}"))
        )
    };
    for _ in 0..kills {
        let requests = site.state().requests.len();
        let child = sandbox
            .command(&line(round))
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("yt-dlp asks", || site.state().requests.len() > requests);
        std::thread::sleep(Duration::from_millis(random.u64(..700)));
        kill(child);

        let mut offline = sandbox.command(&line(round));
        let output = offline
            .env("VIDEOARM_YT_DLP", "no-such-program")
            .output()
            .unwrap();
        if output.status.success() {
            let reply: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            assert!(bytes_at(&reply["path"]) == video);
            round += 1;
        }
    }
    assert!(bytes_at(&sandbox.json(&line(round))["path"]) == video);
}

#[cfg(target_os = "linux")]
#[test]
fn a_signal_ends_yt_dlp_and_a_full_disk_loses_nothing() {
    use crate::upkeep::harm::{limit_file_size, partial_files, signal_and_expect_no_child};

    let sandbox = sandbox();
    let (site, video) = slow_site(&sandbox);
    std::fs::write(sandbox.path("jar.txt"), "# Netscape HTTP Cookie File\n").unwrap();
    let line = format!("videoarm-download {} --cookies jar.txt", site.url("v.mp4"));
    signal_and_expect_no_child(start_fetching(&sandbox, &line), libc::SIGTERM);
    assert_eq!(partial_files(&sandbox), [""; 0]);

    site.state().pause = Duration::ZERO;
    let output = limit_file_size(&mut sandbox.command(&line), 1_000_000)
        .output()
        .unwrap();
    assert!(
        String::from_utf8_lossy(&output.stdout).contains("disk_full"),
        "{output:?}"
    );
    assert!(bytes_at(&sandbox.json(&line)["path"]) == video);
    assert_eq!(site.offsets("v.mp4").last(), Some(&1_000_000));
}

//! A stream that comes in fragments ends up with each of them once, however it was interrupted.

use std::fs;
use std::path::{Path, PathBuf};

use super::site::Site;
use super::{bytes_at, sandbox};
use crate::support::Sandbox;
use crate::upkeep::harm::files_under;

/// Serves `stream.m3u8`, of `piece0.ts` to `piece5.ts`.
fn hls_site(sandbox: &Sandbox) -> Site {
    fs::create_dir(sandbox.path("hls")).unwrap();
    sandbox.ffmpeg(
        "-f lavfi -i testsrc2=s=256x144:r=10:d=6 -c:v libx264 -g 10 -hls_time 1 \
         -hls_playlist_type vod -hls_segment_filename hls/piece%d.ts hls/stream.m3u8",
    );
    Site::of_folder(&sandbox.path("hls"))
}

/// Fails at the last fragment, with the others joined. Returns the joined file.
fn interrupt(sandbox: &Sandbox, site: &Site, line: &str) -> PathBuf {
    site.state().refusals.insert("piece5.ts".into(), 404);
    let failed = sandbox.run(&format!("{line} -- --concurrent-fragments=1"));
    assert_eq!(failed.status.code(), Some(1));
    site.state().refusals.clear();
    let mut files = files_under(&sandbox.path("cache")).into_iter();
    let joined = files.find(|file| file.extension() == Some("part".as_ref()));
    joined.unwrap()
}

fn count_as_joined(joined: &Path, count: u32) {
    let state = format!(r#"{{"downloader": {{"current_fragment": {{"index": {count}}}}}}}"#);
    fs::write(joined.with_extension("ytdl"), state).unwrap();
}

#[test]
fn what_yt_dlp_has_counted_and_joined_is_not_believed() {
    let sandbox = sandbox();
    let site = hls_site(&sandbox);
    let line = |id| format!("videoarm-download {}?{id}", site.url("stream.m3u8"));
    let whole = bytes_at(&sandbox.json(&line("whole"))["path"]);

    type Harm = fn(&Path);
    let harms: [(&str, Harm); 6] = [
        ("count-ahead", |joined| count_as_joined(joined, 6)),
        ("count-behind", |joined| count_as_joined(joined, 4)),
        ("count-torn", |joined| {
            fs::write(joined.with_extension("ytdl"), "").unwrap();
        }),
        ("count-gone", |joined| {
            fs::remove_file(joined.with_extension("ytdl")).unwrap();
        }),
        ("join-torn", |joined| {
            let bytes = fs::read(joined).unwrap();
            fs::write(joined, &bytes[..bytes.len() - 2000]).unwrap();
        }),
        ("fragment-whole-but-unnamed", |joined| {
            let fragment = joined.with_extension("part-Frag5");
            fs::rename(&fragment, joined.with_extension("part-Frag5.part")).unwrap();
        }),
    ];
    for (name, harm) in harms {
        harm(&interrupt(&sandbox, &site, &line(name)));
        site.state().requests.clear();
        let resumed = bytes_at(&sandbox.json(&line(name))["path"]);
        assert!(resumed == whole, "{name}");
        let fetched_anew = site.offsets("piece").into_iter().filter(|&at| at == 0);
        assert_eq!(fetched_anew.count(), 1, "{name}");
    }
}

#[test]
fn fragments_from_earlier_runs_count_toward_the_size_limit() {
    let sandbox = sandbox();
    let site = hls_site(&sandbox);
    let line = format!("videoarm-download {}", site.url("stream.m3u8"));
    let kept = fs::metadata(interrupt(&sandbox, &site, &line));
    // The stream stays unfinished, so only a check on the way can refuse it.
    site.state().refusals.insert("piece5.ts".into(), 404);
    let limit = (kept.unwrap().len() - 1).to_string();
    let mut command = sandbox.command(&line);
    let output = command.env("VIDEOARM_MAX_DOWNLOAD_SIZE", limit).output();
    let reply = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(reply.contains("limit_exceeded"), "{reply}");
}

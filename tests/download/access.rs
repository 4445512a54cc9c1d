//! Proxies, cookies, the user's own settings, and keeping secrets.

use std::fs;

use super::site::Site;
use super::{bytes_at, clip, sandbox};
use crate::upkeep::harm::files_under;

#[test]
fn the_proxy_variables_are_honoured() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 0);
    let (origin, proxy) = (Site::with(&[]), Site::with(&[("v.mp4", &video)]));
    let sandbox = sandbox.with("no_proxy", "").with("https_proxy", "");
    let sandbox = sandbox.with("http_proxy", proxy.url(""));
    let reply = sandbox.json(&format!("videoarm-download {}", origin.url("v.mp4")));
    assert_eq!(bytes_at(&reply["path"]), video);

    // This proxy opens no tunnels, but it must be asked for one.
    let secure = origin.url("w.mp4").replace("http:", "https:");
    let mut command = sandbox.command(&format!("videoarm-download {secure}"));
    let with_login = proxy.url("").replace("//", "//me:proxy-pass@");
    let output = command
        .env_remove("https_proxy")
        .env("HTTPS_PROXY", with_login)
        .output();
    let stdout = String::from_utf8(output.unwrap().stdout).unwrap();
    assert!(
        stdout.contains(r#""code":"network""#) && !stdout.contains("proxy-pass"),
        "{stdout}"
    );
    let authority = secure.split('/').nth(2).unwrap();
    assert_eq!(proxy.state().requests.last().unwrap().0, authority);
    assert_eq!(origin.state().requests, []);
}

#[test]
fn cookies_open_a_login_wall_and_are_neither_changed_nor_kept() {
    let sandbox = sandbox();
    let site = Site::with(&[("v.mp4", &clip(&sandbox, 0))]);
    site.state().required_header = Some(("Cookie", "session=cookie-s3cret"));
    let url = site
        .url("v.mp4?sig=query-s3cret")
        .replace("//", "//me:pass-s3cret@");
    let error = sandbox.error(&format!("videoarm-info {url}"), "login_required");
    assert!(error["hint"].as_str().unwrap().contains("--cookies"));

    let jar =
        "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tcookie-s3cret\n";
    fs::write(sandbox.path("jar.txt"), jar).unwrap();
    let output = sandbox.run(&format!(
        "videoarm-download {url} --verbose --cookies jar.txt --output-dir out \
         -- --add-headers X-Key:arg-s3cret --video-password=flag-s3cret"
    ));
    assert!(output.status.success(), "{output:?}");
    assert_eq!(fs::read_to_string(sandbox.path("jar.txt")).unwrap(), jar);
    assert_eq!(
        sandbox.json(&format!("videoarm-info {url}"))["total_frames"],
        20
    );

    let mut seen = format!("{error}{output:?}");
    for file in ["cache", "out"]
        .iter()
        .flat_map(|name| files_under(&sandbox.path(name)))
    {
        seen += &format!(
            "{file:?}{}",
            String::from_utf8_lossy(&fs::read(&file).unwrap())
        );
    }
    assert!(seen.contains("+ yt-dlp") && !seen.contains("s3cret"));
}

#[test]
fn next_resumes_without_printing_or_storing_a_secret() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 3_000_000);
    let site = Site::with(&[("v.mp4", &video)]);
    site.state().required_header = Some(("X-Key", "arg-s3cret"));
    site.state().pause = std::time::Duration::from_millis(100);
    let url = site
        .url("v.mp4?sig=query-s3cret")
        .replace("//", "//me:pass-s3cret@");
    let paused = sandbox.json(&format!(
        "videoarm-download {url} --budget 0.1 -- --add-headers X-Key:arg-s3cret --video-password --s3cret"
    ));
    let next = paused["next"].as_str().unwrap();
    site.state().pause = std::time::Duration::ZERO;
    let done = sandbox.follow(next).pop().unwrap();
    assert!(bytes_at(&done["path"]) == video);
    assert!(
        site.state()
            .requests
            .iter()
            .all(|(target, _)| target.ends_with("query-s3cret"))
    );

    site.state().required_header = None;
    let begun = sandbox.json(&format!(
        "videoarm-memory init {url} --question Why --memory t.json"
    ));
    let shown = sandbox.json(begun["next_action"].as_str().unwrap());
    let report = sandbox.json("videoarm-report --memory t.json");
    let mut seen = format!("{paused}{done}{begun}{shown}{report}");
    for file in files_under(&sandbox.path("")) {
        seen += &String::from_utf8_lossy(&fs::read(file).unwrap());
    }
    assert!(!seen.contains("s3cret"));

    sandbox.text("videoarm-clean");
    let gone = sandbox.error(next, "not_found");
    assert!(
        gone["hint"].as_str().unwrap().contains("full URL"),
        "{gone}"
    );
}

#[test]
fn the_check_for_changes_takes_the_proxy_that_the_download_took() {
    let sandbox = sandbox();
    let (origin, proxy) = (
        Site::with(&[]),
        Site::with(&[("v.mp4", &clip(&sandbox, 0))]),
    );
    let [flagged, configured] = ["a/v.mp4", "b/v.mp4"].map(|name| origin.url(name));
    sandbox.json(&format!(
        "videoarm-download {flagged} -- --proxy {}",
        proxy.url("")
    ));
    sandbox.json(&format!("videoarm-info {flagged}"));
    let settings = format!("--proxy {}", proxy.url(""));
    fs::write(sandbox.path("settings/yt-dlp/config"), settings).unwrap();
    sandbox.json(&format!("videoarm-download {configured}"));
    let requests = proxy.state().requests.len();
    sandbox.json(&format!("videoarm-info {configured}"));
    assert!(proxy.state().requests.len() > requests && origin.state().requests.is_empty());
}

#[test]
fn the_users_settings_get_in_but_cannot_spoil_the_cache() {
    let sandbox = sandbox();
    let video = clip(&sandbox, 0);
    let site = Site::with(&[("v.mp4", &video)]);
    site.state().required_header = Some(("X-Key", "open"));
    let settings = "--add-headers X-Key:open --no-part --simulate --print title -P elsewhere \
                    -o %(title)s.%(ext)s --download-archive archive --exec 'rm {}' \
                    --match-filters duration>9999 -x --audio-format mp3";
    fs::write(sandbox.path("settings/yt-dlp/config"), settings).unwrap();
    let reply = sandbox.json(&format!("videoarm-download {}", site.url("v.mp4")));
    assert_eq!(bytes_at(&reply["path"]), video);
    assert!(!sandbox.path("elsewhere").exists() && !sandbox.path("archive").exists());
}

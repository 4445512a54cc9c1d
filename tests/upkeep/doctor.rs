//! `videoarm-doctor`, on a sound machine and on broken ones.

use serde_json::Value;

use super::sandbox;
use crate::support::Sandbox;

/// The report, after checking that its summary and the exit code agree with it.
pub fn examine(sandbox: &Sandbox) -> Value {
    let output = sandbox.run("videoarm-doctor --json");
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let checks = report["checks"].as_array().unwrap();
    let failed: Vec<_> = checks.iter().filter(|check| check["ok"] == false).collect();
    assert!(
        failed.iter().all(|check| check["hint"].is_string()),
        "{report}"
    );
    let is_usable = failed.iter().all(|check| check["optional"] == true);
    assert_eq!(report["summary"]["failed"], failed.len());
    assert_eq!(report["summary"]["passed"], checks.len() - failed.len());
    assert_eq!(report["summary"]["all_required_ok"], is_usable);
    assert_eq!(output.status.code(), Some(i32::from(!is_usable)));
    report
}

pub fn check<'a>(report: &'a Value, name: &str) -> &'a Value {
    let mut checks = report["checks"].as_array().unwrap().iter();
    checks.find(|check| check["name"] == name).unwrap()
}

pub fn without_programs(sandbox: Sandbox) -> Sandbox {
    let programs = ["FFMPEG", "FFPROBE", "YT_DLP", "TESSERACT"];
    programs.iter().fold(sandbox, |sandbox, name| {
        sandbox.with(&format!("VIDEOARM_{name}"), "no-such-program")
    })
}

fn hint<'a>(report: &'a Value, name: &str) -> &'a str {
    check(report, name)["hint"]
        .as_str()
        .unwrap_or_else(|| panic!("{name} passed: {report}"))
}

#[test]
fn the_real_programs_pass_and_what_is_not_set_up_only_warns() {
    let sandbox = sandbox();
    let report = examine(&sandbox);
    for name in ["ffmpeg", "ffprobe", "tesseract"] {
        let check = check(&report, name);
        assert!(
            check["ok"] == true && check["version"].is_string(),
            "{check}"
        );
    }
    assert_eq!(check(&report, "decoders")["ok"], true);
    assert_eq!(check(&report, "tone-mapping")["ok"], true);
    assert!(
        check(&report, "yt-dlp")["version"]
            .as_str()
            .unwrap()
            .starts_with("20")
    );
    let header = sandbox.run("yt-dlp --ignore-config --verbose").stderr;
    match String::from_utf8_lossy(&header).contains("curl_cffi") {
        true => assert_eq!(check(&report, "impersonation")["ok"], true),
        false => assert!(hint(&report, "impersonation").contains("curl-cffi")),
    }
    assert!(hint(&report, "model").contains("videoarm-setup model"));
    assert!(hint(&report, "skill").contains("videoarm-setup skill"));
    assert_eq!(report["summary"]["all_required_ok"], true);
}

#[test]
fn every_missing_thing_comes_with_its_remedy() {
    let sandbox = without_programs(sandbox());
    std::fs::write(sandbox.path("cache"), "a file in the way").unwrap();
    std::fs::write(sandbox.path("model.bin"), "not a model").unwrap();
    let sandbox = sandbox.with("WHISPER_MODEL", "model.bin");
    let report = examine(&sandbox);
    for name in ["ffmpeg", "ffprobe", "yt-dlp", "tesseract"] {
        assert!(hint(&report, name).contains(" install "), "{report}");
    }
    let offers_setup = hint(&report, "ffmpeg").contains("`videoarm-setup ffmpeg`");
    assert_eq!(offers_setup, !cfg!(target_os = "macos"), "{report}");
    assert!(hint(&report, "cache").contains("VIDEOARM_CACHE_DIR"));
    assert!(
        check(&report, "model")["detail"]
            .as_str()
            .unwrap()
            .contains("model.bin")
    );
    let text = String::from_utf8(sandbox.run("videoarm-doctor").stdout).unwrap();
    assert!(
        text.contains("FAIL  ffmpeg") && text.contains("warn  tesseract"),
        "{text}"
    );
}

#[cfg(unix)]
#[test]
fn a_program_that_only_knows_its_version_does_not_pass() {
    let sandbox = without_programs(sandbox());
    let hollow = sandbox.script("ffmpeg", "echo ffmpeg version 7.1");
    let ancient = sandbox.script("ffprobe", "echo ffprobe version 3.4.8");
    let stale = sandbox.script("yt-dlp", "echo 2023.03.04");
    let sandbox = sandbox
        .with("VIDEOARM_FFMPEG", hollow)
        .with("VIDEOARM_FFPROBE", ancient);
    let report = examine(&sandbox.with("VIDEOARM_YT_DLP", stale));
    for name in ["ffmpeg", "ffprobe", "decoders", "yt-dlp", "js-runtime"] {
        assert!(hint(&report, name).contains("install"), "{report}");
    }
    assert_eq!(check(&report, "ffprobe")["detail"], "older than 4.4");
}

#[cfg(unix)]
#[test]
fn tesseract_is_found_where_its_windows_installer_puts_it_unless_path_has_one() {
    let sandbox = sandbox();
    std::fs::create_dir_all(sandbox.path("Program Files/Tesseract-OCR")).unwrap();
    let real = sandbox.text("sh -c 'command -v tesseract'");
    let noting = format!(r#": > "$0.ran"; exec {} "$@""#, real.trim());
    let installed = sandbox.script("Program Files/Tesseract-OCR/tesseract", &noting);
    let programs = sandbox.path("Program Files");
    let sandbox = sandbox.with("ProgramFiles", programs);
    assert_eq!(check(&examine(&sandbox), "tesseract")["ok"], true);
    assert!(!installed.with_extension("ran").exists());

    let ours = std::path::Path::new(env!("CARGO_BIN_EXE_videoarm")).parent();
    let sandbox = sandbox.with("PATH", ours.unwrap());
    assert_eq!(check(&examine(&sandbox), "tesseract")["ok"], true);
    assert!(installed.with_extension("ran").exists());
}

#[test]
fn the_device_may_be_the_processor_and_nothing_unknown() {
    let kernels = |device| {
        let report = examine(&sandbox().with("VIDEOARM_DEVICE", device));
        check(&report, "speech-kernels").to_string()
    };
    assert!(kernels("CPU").contains("processor"));
    assert!(kernels("tpu").contains("Set it to auto or cpu"));
}

//! A skip cannot pass unseen. Each test here runs this very binary again, on a test that skips.

use std::process::{Command, Output};

use videoarm_testkit::skip_for_processor;

use super::public_media;

/// Two ways to skip, for the tests below to run.
#[test]
#[ignore = "run by the other tests of this file"]
fn subject() {
    match std::env::var("SUBJECT_LACKS").as_deref() {
        Ok("media") => assert_eq!(public_media("video"), None),
        Ok(feature) => skip_for_processor(feature),
        Err(_) => {}
    }
}

/// The run's output, and its log of skips.
fn run_subject(lacks: &str, no_skips: &str) -> (Output, String) {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let output = Command::new(std::env::current_exe().unwrap())
        .args(["--ignored", "--exact", "support::skips::subject"])
        .env("SUBJECT_LACKS", lacks)
        .env("VIDEOARM_TEST_MEDIA", folder.path().join("absent"))
        .env("VIDEOARM_TEST_NO_SKIPS", no_skips)
        .env("VIDEOARM_TEST_SKIP_LOG", &log)
        .output()
        .unwrap();
    (output, std::fs::read_to_string(log).unwrap_or_default())
}

#[test]
fn a_skip_is_shown_and_logged_with_its_test_and_reason() {
    let (output, log) = run_subject("media", "");
    assert!(output.status.success());
    let expected = "support::skips::subject: there are no public test media";
    assert!(log.starts_with(expected), "{log}");
    assert!(String::from_utf8_lossy(&output.stderr).contains(&format!("SKIPPED {log}")));
}

#[test]
fn where_skips_are_forbidden_only_the_processor_excuses_one() {
    let (output, _) = run_subject("media", "1");
    assert!(!output.status.success());
    assert!(String::from_utf8_lossy(&output.stdout).contains("may skip no test"));

    let (output, log) = run_subject("AVX-512", "1");
    assert!(output.status.success());
    assert_eq!(
        log,
        "support::skips::subject: this processor has no AVX-512\n"
    );
}

//! Skipped tests. Rust's harness has no such verdict and reports them as "ok", so each one says
//! that it did not run.
//!
//! A skip is printed at once, and appended to the file that `VIDEOARM_TEST_SKIP_LOG` names, from
//! which the scripts list them all at the end. `VIDEOARM_TEST_NO_SKIPS` makes a skip a failure,
//! unless the processor is the reason.

use std::fs::File;
use std::io::{self, Write};
use std::panic::Location;

/// Says that the calling test, or the rest of it, does not run because something that could be
/// installed is absent. The caller then returns.
///
/// # Panics
/// Where `VIDEOARM_TEST_NO_SKIPS` is set.
#[track_caller]
pub fn skip(reason: &str) {
    let is_forbidden = std::env::var_os("VIDEOARM_TEST_NO_SKIPS").is_some_and(|v| !v.is_empty());
    assert!(!is_forbidden, "this run may skip no test, but {reason}");
    record(reason);
}

/// The same, for a processor that lacks `feature`. No run fails on this, as nothing can mend it.
#[track_caller]
pub fn skip_for_processor(feature: &str) {
    record(&format!("this processor has no {feature}"));
}

#[track_caller]
fn record(reason: &str) {
    // The harness names each test's thread after the test.
    let test = match std::thread::current().name() {
        Some(name) if name != "main" => name.to_owned(),
        _ => Location::caller().to_string(),
    };
    let line = format!("{test}: {reason}\n");
    // The harness captures `eprintln!`, but not the stream itself.
    let shown = io::stderr().write_all(format!("SKIPPED {line}").as_bytes());
    shown.expect("cannot report a skip");
    if let Some(log) = std::env::var_os("VIDEOARM_TEST_SKIP_LOG") {
        // One write in append mode, so that tests running at once do not mix their lines.
        let file = File::options().create(true).append(true).open(log);
        let logged = file.and_then(|mut file| file.write_all(line.as_bytes()));
        logged.expect("cannot log a skip");
    }
}

//! Scripts written against a release keep working: none of its flags, JSON keys, error codes or
//! variables may go.
//!
//! Each `.txt` file here is a release's interface, one fact to a line, as this test saw it in that
//! release. The test writes today's to `target/tmp/interface.txt`: copy it here when releasing,
//! and never edit an older one.

mod flags;
mod keys;

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use videoarm_core::system::Code;

use crate::reference::{files_in, variables_in_source};

fn interface() -> BTreeSet<String> {
    let name = |code| serde_json::to_string(code).unwrap().replace('"', "");
    let codes = Code::PRINTED.iter().map(|c| format!("code {}", name(c)));
    let variables = variables_in_source().into_iter();
    let mut facts: BTreeSet<_> = codes.collect();
    facts.extend(variables.map(|name| format!("variable {name}")));
    facts.extend(flags::facts());
    facts.extend(keys::facts());
    facts
}

#[test]
fn nothing_that_was_released_is_gone() {
    let today = interface();
    let lines: String = today.iter().map(|fact| format!("{fact}\n")).collect();
    let record = Path::new(env!("CARGO_TARGET_TMPDIR")).join("interface.txt");
    fs::write(record, lines).unwrap();

    let releases = files_in("tests/released", "txt");
    assert!(!releases.is_empty());
    for release in releases {
        let facts = fs::read_to_string(&release).unwrap();
        let gone: Vec<_> = facts.lines().filter(|f| !today.contains(*f)).collect();
        assert!(
            gone.is_empty(),
            "{}:\n{}",
            release.display(),
            gone.join("\n")
        );
    }
}

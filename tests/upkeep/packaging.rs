//! What the binaries carry, and what the repository offers to installers.

use std::fs;

use serde_json::Value;

use super::{command_names, in_repository, sandbox};
#[cfg(unix)]
use crate::support::quoted;

#[test]
fn every_help_has_a_description_and_examples() {
    let sandbox = sandbox();
    let mut commands = command_names();
    let mut subcommands_seen = 0;
    while let Some(command) = commands.pop() {
        let help = sandbox.text(&format!("{command} --help"));
        let (_, examples) = help
            .split_once("Example")
            .unwrap_or_else(|| panic!("{help}"));
        assert!(!help.starts_with("Usage"), "no description: {help}");
        let program = command.split(' ').next().unwrap();
        assert!(examples.contains(program), "{help}");

        let (_, list) = help.split_once("\nCommands:\n").unwrap_or_default();
        let rows = list.lines().take_while(|row| !row.is_empty());
        let names = rows.filter_map(|row| row.strip_prefix("  ")?.split(' ').next());
        for name in names.filter(|&name| !name.is_empty() && name != "help") {
            commands.push(format!("{command} {name}"));
            subcommands_seen += 1;
        }
    }
    assert!(subcommands_seen > 10);
}

#[cfg(unix)]
#[test]
fn a_command_runs_through_a_link_and_says_so_if_it_is_copied_alone() {
    let sandbox = sandbox();
    sandbox.install_in("cellar", "videoarm-info");
    std::os::unix::fs::symlink("cellar/videoarm-info", sandbox.path("linked")).unwrap();
    let linked = quoted(&sandbox.path("linked"));
    assert!(
        sandbox
            .text(&format!("{linked} --version"))
            .starts_with("videoarm-info ")
    );
    fs::remove_file(sandbox.path("cellar/videoarm")).unwrap();
    let error = sandbox.error(&format!("{linked} --version"), "program_missing");
    assert!(error["hint"].as_str().unwrap().contains("one folder"));
}

#[cfg(unix)]
#[test]
fn the_formula_has_each_archives_own_hash() {
    let sandbox = sandbox();
    let version = env!("CARGO_PKG_VERSION");
    let platforms = [
        "aarch64-apple-darwin",
        "x86_64-apple-darwin",
        "aarch64-unknown-linux-gnu",
        "x86_64-unknown-linux-gnu",
    ];
    let line = format!(
        "{} . https://a.test/v1",
        quoted(&in_repository("scripts/formula"))
    );
    let mut expected = Vec::new();
    for (number, platform) in platforms.iter().enumerate() {
        let refusal = sandbox.run(&line);
        assert!(!refusal.status.success() && refusal.stdout.is_empty());
        assert!(String::from_utf8_lossy(&refusal.stderr).contains(platform));
        let (archive, hash) = (
            format!("videoarm-{version}-{platform}.tar.gz"),
            number.to_string().repeat(64),
        );
        fs::write(
            sandbox.path(&format!("{archive}.sha256")),
            format!("{hash}  {archive}\n"),
        )
        .unwrap();
        expected.push(format!(
            "url \"https://a.test/v1/{archive}\"\n      sha256 \"{hash}\""
        ));
    }
    let formula = sandbox.text(&line);
    assert!(
        expected.iter().all(|lines| formula.contains(lines)),
        "{formula}"
    );
}

#[test]
fn the_plugin_is_a_subfolder_with_the_skill_and_no_bin() {
    let marketplace = fs::read(in_repository(".claude-plugin/marketplace.json")).unwrap();
    let plugin = &serde_json::from_slice::<Value>(&marketplace).unwrap()["plugins"][0];
    let root = in_repository(plugin["source"].as_str().unwrap());
    let skill = root.join(plugin["skills"][0].as_str().unwrap());
    let text = fs::read_to_string(skill.join("SKILL.md")).unwrap();
    assert_eq!(text.lines().nth(1), Some("name: videoarm"));
    assert!(!root.join("bin").exists());
}

#[cfg(unix)]
#[test]
fn the_demo_shows_a_look_the_steps_and_a_checked_answer() {
    let sandbox = crate::pictures::little_model::sandbox();
    let script = quoted(&in_repository("scripts/loop.sh"));
    let demo = |arguments: &str| {
        sandbox.text(&format!(
            r#"bash -euo pipefail -c '. "$0"; run_loop {arguments}' {script}"#
        ))
    };
    let mut shown = &demo(r#""$PWD""#)[..];
    assert!(!shown.contains("dropout"), "{shown}");
    for expected in [
        "0:05.9-0:06.1 8443 | Error 507: disk quota reached",
        "I change the port",
        r#"1. 0:01.5 click "Network""#,
        r#"type "8443""#,
        r#"click "Restart" → "Error 507: disk quota reached"#,
        "evidence_valid: false",
        "evidence_valid: true",
        "report.html",
    ] {
        let found = shown.split_once(expected);
        shown = found
            .unwrap_or_else(|| panic!("no {expected} in {shown}"))
            .1;
    }

    fs::create_dir(sandbox.path("own")).unwrap();
    let shown = demo(r#""$PWD/own" "$PWD/bug.mp4""#);
    assert!(
        shown.contains(r#"the words "This is the settings page"#),
        "{shown}"
    );
    assert!(shown.contains("evidence_valid: true"), "{shown}");
}

#[cfg(unix)]
#[test]
fn the_wheels_own_yt_dlp_comes_before_path_and_is_upgraded_with_the_wheel() {
    let sandbox = sandbox();
    sandbox.install_in("venv", "videoarm-doctor");
    sandbox.script("venv/videoarm-yt-dlp", "exit 1");
    let report = sandbox.text(&quoted(&sandbox.path("venv/videoarm-doctor")));
    assert!(report.contains("pipx runpip videoarm"), "{report}");
}

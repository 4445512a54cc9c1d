//! `videoarm-setup`: the skill, the model and completions.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::doctor::{check, examine, without_programs};
use super::harm::files_under;
use super::{command_names, in_repository, sandbox};
use crate::support::Sandbox;

fn statuses(sandbox: &Sandbox, flags: &str) -> Vec<String> {
    let reply = sandbox.json(&format!("videoarm-setup skill --json {flags}"));
    let copies = reply["copies"].as_array().unwrap().iter();
    copies
        .map(|copy| copy["status"].as_str().unwrap().to_owned())
        .collect()
}

fn assert_is_the_repositorys_skill(folder: &Path) {
    let original = in_repository("skills/videoarm");
    for file in files_under(&original) {
        let copy = folder.join(file.strip_prefix(&original).unwrap());
        assert!(fs::read(&copy).ok() == fs::read(&file).ok(), "{copy:?}");
    }
}

#[test]
fn the_whole_skill_goes_where_agents_look() {
    let sandbox = sandbox();
    assert_eq!(statuses(&sandbox, "--project --agent codex"), ["installed"]);
    assert_is_the_repositorys_skill(&sandbox.path(".agents/skills/videoarm"));
    assert!(!sandbox.path("home").exists() && !sandbox.path(".claude").exists());

    assert_eq!(statuses(&sandbox, ""), ["installed", "installed"]);
    assert_is_the_repositorys_skill(&sandbox.path("home/.claude/skills/videoarm"));
    assert_is_the_repositorys_skill(&sandbox.path("home/.agents/skills/videoarm"));
    assert_eq!(statuses(&sandbox, ""), ["unchanged", "unchanged"]);
    sandbox.error("videoarm-setup skill --project no-such-folder", "not_found");
}

#[test]
fn an_edited_copy_is_kept_and_an_older_one_is_updated() {
    let sandbox = without_programs(sandbox());
    let skill_check = || check(&examine(&sandbox), "skill").clone();
    statuses(&sandbox, "");
    let folder = sandbox.path("home/.agents/skills/videoarm");
    fs::write(folder.join("SKILL.md"), "abc").unwrap();
    fs::write(folder.join("mine.md"), "my notes").unwrap();
    let error = sandbox.error("videoarm-setup skill", "skill_edited");
    assert!(error["message"].as_str().unwrap().contains("SKILL.md"));
    assert_eq!(fs::read(folder.join("SKILL.md")).unwrap(), b"abc");
    assert_eq!(skill_check()["ok"], true);

    // The same text, now as what an older version installed.
    let record_path = folder.join(".videoarm-skill.json");
    let mut record: Value = serde_json::from_slice(&fs::read(&record_path).unwrap()).unwrap();
    record["version"] = json!("0.0.1");
    record["sha256"]["SKILL.md"] =
        json!("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
    fs::write(&record_path, record.to_string()).unwrap();
    let old = skill_check();
    assert_eq!(
        (&old["ok"], &old["version"]),
        (&json!(false), &json!("0.0.1"))
    );
    assert_eq!(statuses(&sandbox, ""), ["unchanged", "updated"]);
    assert_eq!(skill_check()["ok"], true);

    fs::write(folder.join("references/review.md"), "edited").unwrap();
    assert_eq!(statuses(&sandbox, "--force"), ["unchanged", "updated"]);
    assert_is_the_repositorys_skill(&folder);
    assert!(folder.join("mine.md").exists());
}

#[test]
fn a_model_fetched_ahead_of_time_is_found_offline() {
    let sandbox = without_programs(Sandbox::default()).with("WHISPER_MODEL", "base");
    let fetched = sandbox.json("videoarm-setup model base --json");
    let hub = crate::support::server::Server::of_folder(sandbox.path("nothing"));
    let sandbox = sandbox.with("HF_ENDPOINT", hub.url(""));
    let again = sandbox.json("videoarm-setup model --json");
    assert_eq!(
        (&again["cached"], &again["path"]),
        (&json!(true), &fetched["path"])
    );
    assert_eq!(
        check(&examine(&sandbox), "model")["detail"],
        fetched["path"]
    );
}

#[test]
fn every_command_has_completions_for_every_shell() {
    let sandbox = sandbox();
    for (shell, before, after) in [
        ("bash", "", ".bash"),
        ("zsh", "_", ""),
        ("fish", "", ".fish"),
    ] {
        sandbox.text(&format!(
            "videoarm-setup completions {shell} --output-dir {shell}"
        ));
        for name in command_names() {
            let script =
                fs::read_to_string(sandbox.path(&format!("{shell}/{before}{name}{after}")));
            assert!(
                script.is_ok_and(|script| script.contains("verbose")),
                "{shell}: {name}"
            );
        }
    }
}

#[cfg(unix)]
#[test]
fn bash_completes_the_flags_of_a_subcommand() {
    let sandbox = sandbox();
    let script = sandbox.text("videoarm-setup completions bash");
    let press_tab = r#"
        COMP_WORDS=(videoarm-setup skill --pro) COMP_CWORD=2
        function=$(complete -p videoarm-setup | sed 's/.*-F \([^ ]*\).*/\1/')
        "$function" videoarm-setup --pro skill
        echo "${COMPREPLY[@]}""#;
    fs::write(sandbox.path("try.bash"), script + press_tab).unwrap();
    assert_eq!(sandbox.text("bash try.bash"), "--project\n");
}

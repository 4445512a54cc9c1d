//! The pages under `docs/` name every flag, error code and variable, and their links lead somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use videoarm_core::system::Code;

use crate::upkeep::harm::files_under;

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn page(name: &str) -> String {
    fs::read_to_string(root().join("docs").join(name)).unwrap()
}

pub fn files_in(folder: &str, extension: &str) -> Vec<PathBuf> {
    let mut files = files_under(&root().join(folder));
    files.retain(|path| path.extension().is_some_and(|found| found == extension));
    files
}

/// From a heading to the next of its level.
fn section<'a>(page: &'a str, heading: &str) -> &'a str {
    let (_, rest) = page
        .split_once(&format!("\n## {heading}\n"))
        .expect(heading);
    rest.split("\n## ").next().unwrap()
}

fn flags(command: &clap::Command) -> Vec<String> {
    let own = command.get_arguments().filter_map(clap::Arg::get_long);
    let of_actions = command.get_subcommands().flat_map(flags);
    own.map(|name| format!("--{name}"))
        .chain(of_actions)
        .collect()
}

#[test]
fn every_flag_is_described() {
    let pages = files_in("docs", "md").into_iter().map(fs::read_to_string);
    let page: String = pages.map(|page| page.unwrap() + "\n## \n").collect();
    let rules = section(&page, "Rules for every command");
    let mut missing = Vec::new();
    for command in videoarm_cli::definitions() {
        let text = format!("{rules}{}", section(&page, command.get_name()));
        let words: Vec<_> = text
            .split(|c: char| !c.is_alphanumeric() && c != '-')
            .collect();
        let unnamed = flags(&command)
            .into_iter()
            .filter(|flag| !words.contains(&flag.as_str()));
        missing.extend(unnamed.map(|flag| format!("{} {flag}", command.get_name())));
    }
    assert_eq!(missing, [""; 0]);
}

#[test]
fn no_page_is_too_long_to_read_whole() {
    for page in files_in("docs", "md") {
        let size = page.metadata().unwrap().len();
        assert!(size <= 20_000, "{} has {size} bytes", page.display());
    }
}

#[test]
fn the_error_codes_are_those_listed() {
    let page = page("errors.md");
    let mut listed: Vec<_> = page
        .lines()
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next())
        .collect();
    let name = |code| serde_json::to_string(code).unwrap().replace('"', "");
    let mut codes: Vec<_> = Code::PRINTED.iter().map(name).collect();
    listed.sort_unstable();
    codes.sort_unstable();
    assert_eq!(listed, codes);
}

/// The names of our variables, wherever a string in the source is just one of them.
pub fn variables_in_source() -> Vec<String> {
    let is_ours = |text: &&str| {
        let starts = ["VIDEOARM_", "WHISPER_", "HF_", "CLAUDE_"];
        starts.iter().any(|start| text.starts_with(start))
            && text.chars().all(|c| c.is_ascii_uppercase() || c == '_')
    };
    let mut files = files_in("crates", "rs");
    files.retain(|file| !file.starts_with(root().join("crates/videoarm-testkit")));
    let mut names = Vec::new();
    for file in files {
        let source = fs::read_to_string(file).unwrap();
        names.extend(source.split('"').filter(is_ours).map(String::from));
    }
    names
}

#[test]
fn every_variable_is_described() {
    let (page, names) = (page("configuration.md"), variables_in_source());
    for name in &names {
        assert!(page.contains(&format!("`{name}`")), "{name}");
    }
    assert!(names.len() > 10);
}

#[test]
fn links_lead_to_a_file_and_a_heading() {
    let mut pages = Vec::from(["README.md", "CONTRIBUTING.md"].map(|name| root().join(name)));
    pages.extend(
        ["docs", "skills"]
            .iter()
            .flat_map(|name| files_in(name, "md")),
    );
    for page in pages {
        for rest in fs::read_to_string(&page).unwrap().split("](").skip(1) {
            let link = rest.split(')').next().unwrap();
            if link.starts_with("https://") {
                continue;
            }
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            assert!(target.exists(), "{}: {link}", page.display());
            let is_anchor = |line: &str| {
                line.starts_with('#')
                    && line
                        .trim_start_matches(['#', ' '])
                        .to_lowercase()
                        .replace(' ', "-")
                        == anchor
            };
            let is_found =
                anchor.is_empty() || fs::read_to_string(target).unwrap().lines().any(is_anchor);
            assert!(is_found, "{}: {link}", page.display());
        }
    }
}

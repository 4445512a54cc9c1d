//! Keeps the folders of this machine out of a report, which is made to be passed on.
//!
//! Only paths that the task itself used are shortened. One that the video shows, such as
//! `/etc/hosts`, is part of what was found.

use std::collections::BTreeSet;
use std::path::{Path, is_separator};

use videoarm_core::text::shell_quoted;

use crate::store::Task;

/// Folders as short as `/tmp` name nobody, and are often in what a video shows.
const MIN_TELLING_DEPTH: usize = 2;

/// The default hides nothing.
#[derive(Default)]
pub(super) struct LocalPaths {
    /// A path and what stands for it, the longest first.
    replacements: Vec<(String, String)>,
}

impl LocalPaths {
    pub(crate) fn of(task: &Task, home: Option<&Path>) -> Self {
        let mut videos = BTreeSet::from([task.video().name.as_str()]);
        videos.extend(task.evidence.iter().map(|row| row.video.as_str()));
        videos.retain(|name| !name.contains("://"));

        let mut files = BTreeSet::from_iter(videos.iter().map(|&name| name.to_owned()));
        let sources = task.evidence.iter().map(|row| &row.source);
        let used = (sources.chain([task.video()])).filter_map(|source| source.file.clone());
        let paths = &task.paths;
        let used = used.chain([paths.memory.clone(), paths.ledger(), paths.images()]);
        files.extend(used.map(|path| path.display().to_string()));
        files.extend(task.evidence.iter().flat_map(|row| paths_in(&row.cmd)));

        let mut replacements = Vec::new();
        for file in &files {
            replacements.push((file.clone(), label(file, &videos).to_owned()));
            let folder = &file[..file.rfind(is_separator).map_or(0, |at| at + 1)];
            if folder.matches(is_separator).count() > MIN_TELLING_DEPTH {
                replacements.push((folder.to_owned(), String::new()));
            }
        }
        let home = home
            .filter(|home| home.parent().is_some())
            .map(|home| home.join(""));
        replacements.extend(home.map(|home| (home.display().to_string(), "~/".to_owned())));
        replacements.sort_by(|a, b| (b.0.len(), b).cmp(&(a.0.len(), a)));
        replacements.dedup();
        Self { replacements }
    }

    pub(crate) fn hidden_in(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for (path, label) in &self.replacements {
            if text.contains(is_separator) && text.contains(path) {
                text = replaced_at_word_starts(&text, path, label);
            }
        }
        text
    }

    /// Hides the paths word by word, since a shell's quoting may have broken one up.
    pub(crate) fn hidden_in_command(&self, line: &str) -> String {
        let Some(words) = shlex::split(line) else {
            return self.hidden_in(line);
        };
        Vec::from_iter(words.iter().map(|word| shell_quoted(&self.hidden_in(word)))).join(" ")
    }
}

/// Replaces `path`, except within a URL or a longer path that only ends in it.
fn replaced_at_word_starts(text: &str, path: &str, label: &str) -> String {
    let mut pieces = text.split(path);
    let mut done = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let is_within = done.ends_with(|c: char| c.is_ascii_alphanumeric());
        done.extend([if is_within { path } else { label }, piece]);
    }
    done
}

/// The paths in a command line. Only a flag's value or an existing file counts, since a search for
/// `/api/users` names no file.
fn paths_in(command_line: &str) -> Vec<String> {
    let words = shlex::split(command_line).unwrap_or_default();
    let is_path = |pair: &&[String]| {
        let (flag, path) = (&pair[0], Path::new(&pair[1]));
        path.is_absolute() && (flag.starts_with("--") || pair[0] == words[0] || path.exists())
    };
    Vec::from_iter(words.windows(2).filter(is_path).map(|pair| pair[1].clone()))
}

/// The file's name, with as many folders as tell it from the videos: `before/run.mp4`.
fn label<'a>(path: &'a str, videos: &BTreeSet<&str>) -> &'a str {
    let path = path.trim_end_matches(is_separator);
    let mut endings = path.rmatch_indices(is_separator).map(|(at, _)| &path[at..]);
    let is_video = videos.contains(path);
    let others = videos.iter().filter(|video| **video != path);
    let is_shared = |ending: &str| others.clone().any(|video| video.ends_with(ending));
    let ending = endings.find(|ending| !is_video || !is_shared(ending));
    ending.map_or(path, |ending| &ending[1..])
}

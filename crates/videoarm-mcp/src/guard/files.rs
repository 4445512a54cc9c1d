//! Which files a caller may read and write.
//!
//! A path is judged by where it really leads, and the command gets that real path. The verdict on
//! a place outside does not depend on whether anything is there. Writing is narrower than
//! reading: a report holds the caller's own words, which as `.envrc` or `run.sh` would be a program.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf, Prefix};

use videoarm_core::speech::subtitles::files_beside;
use videoarm_core::system::{Code, Error, IoContext, Result, Settings, files};

const TASK_ENDINGS: &[&str] = &["json"];
const OUTPUT_ENDINGS: &[&str] = &[
    "html", "htm", "md", "mp4", "webm", "gif", "png", "jpg", "jpeg",
];

/// Real paths, all of them.
#[derive(Clone)]
pub(crate) struct Folders {
    pub(crate) roots: Vec<PathBuf>,
    /// A file in one of these may be read by its name, and none may be listed or searched.
    pub(crate) personal: Vec<PathBuf>,
    pub(crate) tasks: PathBuf,
    /// Only for `~` and relative paths.
    pub(crate) home: Option<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    Read,
    Write,
}

/// Where an existing folder really is.
pub(crate) fn real_folder(folder: &Path) -> Result<PathBuf> {
    fs::read_dir(folder).cannot("use the folder", folder)?;
    dunce::canonicalize(folder).cannot("use the folder", folder)
}

/// The user's videos, desktop and downloads folders. A desktop that has none names the home instead.
pub(crate) fn personal_folders(settings: &Settings) -> Vec<PathBuf> {
    // Unlike a listing, this makes macOS ask the user for no permission.
    let real = |folder: &PathBuf| dunce::canonicalize(folder).ok();
    let home = settings.home_folder.as_ref().and_then(real);
    let mut folders = BTreeSet::from_iter(settings.personal_folders().iter().filter_map(real));
    folders.retain(|folder| !home.as_ref().is_some_and(|home| home.starts_with(folder)));
    folders.into_iter().collect()
}

impl Folders {
    pub(super) fn input(&self, given: &str) -> Result<PathBuf> {
        self.admit(
            given,
            self.first_root().or(self.home.as_deref()),
            Access::Read,
        )
    }

    /// For every file that a command opens, however it came by the path.
    pub(crate) fn check_readable(&self, path: &Path) -> Result<()> {
        let refusal = || self.refusal(&path.display().to_string(), Access::Read);
        let real = self.real_if_permitted(path, Access::Read);
        real.map(drop).ok_or_else(refusal)
    }

    /// Captions beside a video are read unasked.
    pub(super) fn video(&self, given: &str) -> Result<PathBuf> {
        let path = self.input(given)?;
        if path.is_dir() {
            return Ok(path);
        }
        let mut captions = files_beside(&path);
        captions.retain(|file| real_path(file).as_ref() != Some(file));
        self.check_links(captions, Access::Read)?;
        Ok(path)
    }

    /// A file that is not there yet.
    pub(super) fn output(&self, given: &str) -> Result<PathBuf> {
        let path = self.admit(given, self.first_root(), Access::Write)?;
        check_ending(&path, OUTPUT_ENDINGS)?;
        // A report in Markdown has its images in a folder beside it.
        let is_markdown = path
            .extension()
            .is_some_and(|e| e.eq_ignore_ascii_case("md"));
        let assets = is_markdown.then(|| path.with_extension("assets"));
        let mut written = std::iter::once(&path).chain(&assets);
        if let Some(taken) = written.find(|one| one.symlink_metadata().is_ok()) {
            return Err(Error::new(
                Code::NotAllowed,
                format!("{} exists, and a tool overwrites nothing", taken.display()),
                "Give output another name.",
            ));
        }
        Ok(path)
    }

    /// A memory file. Its ledger, lock and images are named after it.
    pub(crate) fn task(&self, given: &str) -> Result<PathBuf> {
        let path = self.admit(given, Some(&self.tasks), Access::Write)?;
        check_ending(&path, TASK_ENDINGS)?;
        self.check_links(namesakes(&path), Access::Write)?;
        self.check_links(links_in(&path.with_extension("images")), Access::Write)?;
        Ok(path)
    }

    fn first_root(&self) -> Option<&Path> {
        Some(self.roots.first()?)
    }

    /// A relative path starts from `base`, as a server's working folder is the host's whim.
    fn admit(&self, given: &str, base: Option<&Path>, access: Access) -> Result<PathBuf> {
        let path = match given.strip_prefix("~/").zip(self.home.as_ref()) {
            Some((rest, home)) => home.join(rest),
            None => base.unwrap_or(&self.tasks).join(given),
        };
        match self.real_if_permitted(&path, access) {
            Some(real) => files::absolute(&real),
            None => Err(self.refusal(&path.display().to_string(), access)),
        }
    }

    fn check_links(&self, links: Vec<PathBuf>, access: Access) -> Result<()> {
        let leads_out = |link: &PathBuf| self.real_if_permitted(link, access).is_none();
        match links.into_iter().find(leads_out) {
            Some(link) => Err(self.refusal(&format!("the link {}", link.display()), access)),
            None => Ok(()),
        }
    }

    fn real_if_permitted(&self, path: &Path, access: Access) -> Option<PathBuf> {
        // On Windows, a mere look at `\\host\share` logs in to that host.
        if is_remote(path) && !self.permits(path, access) {
            return None;
        }
        real_path(path).filter(|real| self.permits(real, access))
    }

    fn permits(&self, real: &Path, access: Access) -> bool {
        let is_visible = |rest: &Path| !rest.iter().any(is_dotted);
        let inside = |folder: &PathBuf| real.strip_prefix(folder).ok();
        let mut in_open = self.roots.iter().chain([&self.tasks]).filter_map(inside);
        if access == Access::Write {
            return in_open.any(is_visible);
        }
        in_open.next().is_some()
            || self.personal.iter().filter_map(inside).any(is_visible) && !real.is_dir()
    }

    fn refusal(&self, subject: &str, access: Access) -> Error {
        let name = |folder: &PathBuf| folder.display().to_string();
        let mut places = Vec::from_iter(self.roots.iter().chain([&self.tasks]).map(name));
        if access == Access::Read && !self.personal.is_empty() {
            let personal = Vec::from_iter(self.personal.iter().map(name));
            places.push(format!("single files in {}", personal.join(", ")));
        }
        let (verb, condition) = match access {
            Access::Read => ("read", ""),
            Access::Write => ("write", ", under names that are not hidden"),
        };
        Error::new(
            Code::NotAllowed,
            format!("{subject} does not lead to a place where this server may {verb}"),
            format!(
                "It may {verb} in {}{condition}. The user can add a folder by starting it with --root or VIDEOARM_ROOTS.",
                places.join(" and ")
            ),
        )
    }
}

/// With every link and `..` resolved, for a file that need not exist. `None` where that cannot be
/// told: for a link to nowhere, or `..` after a missing folder.
fn real_path(path: &Path) -> Option<PathBuf> {
    let existing = path.ancestors().find(|p| p.symlink_metadata().is_ok())?;
    let mut real = dunce::canonicalize(existing).ok()?;
    for part in path.strip_prefix(existing).ok()?.components() {
        let Component::Normal(name) = part else {
            return None;
        };
        real.push(name);
    }
    Some(real)
}

fn is_remote(path: &Path) -> bool {
    matches!(path.components().next(), Some(Component::Prefix(prefix))
        if !matches!(prefix.kind(), Prefix::Disk(_) | Prefix::VerbatimDisk(_)))
}

fn is_dotted(name: &OsStr) -> bool {
    name.as_encoded_bytes().starts_with(b".")
}

fn links_in(folder: &Path) -> Vec<PathBuf> {
    let entries = files::entries_of(folder);
    let links = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
    links.map(|entry| entry.path()).collect()
}

/// The links called `NAME.*` beside the file `NAME.ending`, in any case.
fn namesakes(file: &Path) -> Vec<PathBuf> {
    let lower = |name: Option<&OsStr>| name.unwrap_or_default().to_string_lossy().to_lowercase();
    let prefix = lower(file.file_stem()) + ".";
    let mut links = file.parent().map_or(Vec::new(), links_in);
    links.retain(|link| lower(link.file_name()).starts_with(&prefix));
    links
}

fn check_ending(path: &Path, endings: &[&str]) -> Result<()> {
    let ending = path.extension().unwrap_or_default();
    if endings.iter().any(|one| ending.eq_ignore_ascii_case(one)) {
        return Ok(());
    }
    Err(Error::new(
        Code::NotAllowed,
        format!(
            "{} is not a kind of file that a tool writes",
            path.display()
        ),
        format!("Its name has to end in .{}.", endings.join(", .")),
    ))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::fs::symlink;

    use proptest::prelude::*;
    use tempfile::TempDir;

    use super::*;

    /// A root, a home, the tasks and a folder that is none of them, with links between them.
    fn tree(has_root: bool) -> (TempDir, PathBuf, Folders) {
        let folder = tempfile::tempdir().unwrap();
        let top = real_folder(folder.path()).unwrap();
        for name in [
            "root/sub",
            "root2",
            "home/.ssh",
            "home/films",
            "tasks",
            "out",
        ] {
            fs::create_dir_all(top.join(name)).unwrap();
            fs::write(top.join(name).join("v.mp4"), "").unwrap();
        }
        for (link, target) in [
            ("root/exit", "out"),
            ("root/inner", "root/sub"),
            ("root/dangling.md", "out/new.md"),
            ("home/keys", "home/.ssh"),
        ] {
            symlink(top.join(target), top.join(link)).unwrap();
        }
        let folders = Folders {
            roots: Vec::from_iter(has_root.then(|| top.join("root"))),
            personal: Vec::from_iter((!has_root).then(|| top.join("home/films"))),
            tasks: top.join("tasks"),
            home: Some(top.join("home")),
        };
        (folder, top, folders)
    }

    #[track_caller]
    fn assert_refused(verdict: Result<PathBuf>) {
        assert_eq!(verdict.unwrap_err().code, Code::NotAllowed);
    }

    #[test]
    fn a_root_holds_against_links_dots_and_similar_names() {
        let (_kept, top, folders) = tree(true);
        for inside in ["sub/v.mp4", "inner/v.mp4", "exit/../root/sub/v.mp4"] {
            assert_eq!(folders.video(inside).unwrap(), top.join("root/sub/v.mp4"));
        }
        let outside = "exit/v.mp4 exit/none.mp4 ../out/v.mp4 ../root2/v.mp4 none/../../out/v.mp4 \
            ~/films/v.mp4 dangling.md /";
        for given in outside.split_whitespace() {
            assert_refused(folders.video(given));
            assert_refused(folders.output(given));
        }
    }

    #[test]
    fn with_no_root_single_personal_files_are_read_and_only_the_tasks_are_written() {
        let (_kept, top, folders) = tree(false);
        assert_eq!(
            folders.video("~/films/v.mp4").unwrap(),
            top.join("home/films/v.mp4")
        );
        for given in [
            "~/films",
            "~/v.mp4",
            "~/.ssh/v.mp4",
            "keys/v.mp4",
            "films/.v.mp4",
            "../root/sub/v.mp4",
        ] {
            assert_refused(folders.input(given));
        }
        assert_refused(folders.output("~/films/new.mp4"));
        assert_refused(folders.task("~/films/task.json"));
        assert_eq!(
            folders.output("new.mp4").unwrap(),
            top.join("tasks/new.mp4")
        );
    }

    #[test]
    fn nothing_is_written_over_a_file_or_under_a_name_that_could_run() {
        let (_kept, top, folders) = tree(true);
        assert_eq!(
            folders.output("sub/a.MD").unwrap(),
            top.join("root/sub/a.MD")
        );
        for given in [
            "sub/v.mp4",
            ".envrc",
            ".claude/a.md",
            "run.sh",
            "Makefile",
            "sub",
        ] {
            assert_refused(folders.output(given));
        }
        fs::create_dir(top.join("root/sub/a.assets")).unwrap();
        assert_refused(folders.output("sub/a.MD"));
        for given in ["../root/.mcp.json", "../root/run.sh", "../out/task.json"] {
            assert_refused(folders.task(given));
        }
    }

    #[test]
    fn a_link_among_the_files_that_are_opened_unasked_does_not_lead_out() {
        for link in [
            "V-en.srt",
            "Subs/v.srt",
            "t.ledger.jsonl",
            "t.images",
            "t.images/0.jpg",
        ] {
            let (_kept, top, folders) = tree(true);
            let verdict = || {
                folders
                    .video("sub/v.mp4")
                    .and(folders.task("../root/sub/t.json"))
            };
            let link = top.join("root/sub").join(link);
            fs::create_dir_all(link.parent().unwrap()).unwrap();
            verdict().unwrap();
            symlink(top.join("out/v.mp4"), link).unwrap();
            assert_refused(verdict());
        }
    }

    #[test]
    fn a_folder_of_captions_does_not_lead_out() {
        let (_kept, top, folders) = tree(true);
        fs::write(top.join("out/English.srt"), "").unwrap();
        symlink(top.join("out"), top.join("root/sub/Subs")).unwrap();
        assert_refused(folders.video("sub/v.mp4"));
    }

    #[test]
    fn whatever_is_admitted_is_really_inside() {
        let (_kept, top, folders) = tree(true);
        let names = [
            "..", ".", "", "root", "sub", "exit", "inner", "out", "none", "v.mp4",
        ];
        let parts = prop::collection::vec(prop::sample::select(names.to_vec()), 1..7);
        proptest!(videoarm_testkit::seeded_cases(1000), |(parts in parts)| {
            let given = format!("./{}", parts.join("/"));
            let real = fs::canonicalize(top.join("root").join(&given)).ok();
            match folders.input(&given) {
                Ok(path) => {
                    prop_assert!(path.starts_with(top.join("root")));
                    prop_assert!(real.is_none_or(|real| real == path));
                }
                Err(_) => prop_assert!(real.is_none_or(|real| !real.starts_with(top.join("root")))),
            }
        });
    }
}

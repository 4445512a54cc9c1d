//! The rules of `docs/architecture.md` that the compiler does not hold.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use syn::visit::{self, Visit};
use videoarm_commands::requests::shell_term;
use videoarm_core::system::Term;

use crate::upkeep::harm::files_under;

/// A module's path from its crate's root, such as `["media", "index"]`.
type Module = Vec<String>;

/// Every path that a file names outside its tests, in a `use` or anywhere else.
#[derive(Default)]
struct Paths(Vec<Vec<String>>);

impl Paths {
    fn add_tree(&mut self, prefix: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [prefix, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(path) => self.add_tree(&with(&path.ident), &path.tree),
            syn::UseTree::Name(name) => self.0.push(with(&name.ident)),
            syn::UseTree::Rename(name) => self.0.push(with(&name.ident)),
            syn::UseTree::Glob(_) => self.0.push(prefix.to_vec()),
            syn::UseTree::Group(group) => {
                (group.items.iter()).for_each(|item| self.add_tree(prefix, item));
            }
        }
    }
}

impl Visit<'_> for Paths {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|one| one.ident.to_string());
        if path.segments.len() > 1 {
            self.0.push(names.collect());
        }
        visit::visit_path(self, path);
    }

    /// `pub(in crate::x)` imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}

fn module_of(file: &Path) -> Module {
    let stem = file.with_extension("");
    let mut module: Module = (stem.iter())
        .map(|name| name.to_str().unwrap().to_owned())
        .collect();
    module.pop_if(|name| name == "mod" || name == "lib");
    module
}

/// The file that a path leads into, seen from `from`. `None` for another crate or a local name.
fn resolve(from: &Module, path: &[String], files: &BTreeSet<Module>) -> Option<Module> {
    // An exported macro is named at the crate's root, wherever it is defined.
    if path == ["crate", "message"] {
        return resolve(
            from,
            &["crate", "system", "message"].map(String::from),
            files,
        );
    }
    let mut module = from.clone();
    for name in path {
        match name.as_str() {
            "crate" => module.clear(),
            "super" => drop(module.pop()),
            "self" => {}
            _ if files.contains(&[&module[..], std::slice::from_ref(name)].concat()) => {
                module.push(name.clone());
            }
            _ => break,
        }
    }
    (module != *from).then_some(module)
}

/// The groups of files that import each other, directly or through others.
fn cycles(sources: &BTreeMap<Module, String>) -> BTreeSet<Vec<String>> {
    let files: BTreeSet<Module> = sources.keys().cloned().collect();
    let imports_of = |(module, source): (&Module, &String)| {
        let mut paths = Paths::default();
        paths.visit_file(&syn::parse_file(source).unwrap());
        let imported = paths.0.iter().filter_map(|p| resolve(module, p, &files));
        (module.clone(), imported.collect())
    };
    let imports: BTreeMap<Module, BTreeSet<Module>> = sources.iter().map(imports_of).collect();
    let reached_from = |start: &Module| {
        let (mut reached, mut waiting) = (BTreeSet::new(), Vec::from_iter(&imports[start]));
        while let Some(module) = waiting.pop() {
            if reached.insert(module) {
                waiting.extend(&imports[module]);
            }
        }
        reached
    };
    let reach: BTreeMap<_, _> = files.iter().map(|f| (f, reached_from(f))).collect();
    let group_of = |file| {
        let members = reach[file].iter().filter(|&&m| reach[m].contains(file));
        members.map(|module| module.join("::")).collect::<Vec<_>>()
    };
    let groups = files.iter().map(group_of);
    groups.filter(|group| !group.is_empty()).collect()
}

fn source_folders() -> Vec<PathBuf> {
    let crates = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("crates")).unwrap();
    crates.map(|one| one.unwrap().path().join("src")).collect()
}

fn sources_in(folder: &Path) -> BTreeMap<Module, String> {
    let mut files = files_under(folder);
    files.retain(|file| file.extension().is_some_and(|ending| ending == "rs"));
    let read = |file: &PathBuf| {
        let module = module_of(file.strip_prefix(folder).unwrap());
        (module, fs::read_to_string(file).unwrap())
    };
    files.iter().map(read).collect()
}

#[test]
fn no_two_files_import_each_other() {
    let mut found = Vec::new();
    for folder in source_folders() {
        let groups = cycles(&sources_in(&folder)).into_iter();
        found.extend(groups.map(|group| format!("{}: {}", folder.display(), group.join(" "))));
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_seen_through_a_parent_and_in_an_expression() {
    let files = [
        ("lib.rs", "mod a; mod c;"),
        ("a/mod.rs", "mod b; pub use b::B;"),
        ("a/b.rs", "fn f() { crate::c::g() }"),
        ("c.rs", "use super::{a::B};"),
    ];
    let sources = files.map(|(file, source)| (module_of(Path::new(file)), source.to_owned()));
    let found = Vec::from_iter(cycles(&sources.into()));
    assert_eq!(found, [["a", "a::b", "c"]]);
}

#[test]
fn only_the_settings_read_variables() {
    for folder in source_folders() {
        for (module, source) in sources_in(&folder) {
            let is_never_shipped = ["videoarm-testkit/src", "whisper-bindgen/src"]
                .iter()
                .any(|name| folder.ends_with(name));
            let may_read = module == ["system", "settings"] || is_never_shipped;
            assert!(may_read || !source.contains("env::var"), "{module:?}");
        }
    }
}

/// The strings and the macro calls of a file, outside its tests and its docs.
#[derive(Default)]
struct Texts {
    all: Vec<String>,
    templates: Vec<String>,
}

impl Texts {
    fn of(source: &str) -> Self {
        let mut texts = Self::default();
        texts.visit_file(&syn::parse_file(source).unwrap());
        texts
    }
}

impl Visit<'_> for Texts {
    fn visit_lit_str(&mut self, text: &syn::LitStr) {
        self.all.push(text.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        let text = call.tokens.to_string();
        if call.path.is_ident("message") {
            self.templates.push(text.clone());
        }
        self.all.push(text);
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            visit::visit_item_mod(self, module);
        }
    }
}

/// Every command and every flag, as a shell spells it.
fn shell_names() -> BTreeSet<String> {
    fn flags(command: &clap::Command) -> Vec<String> {
        let own = command.get_arguments().filter_map(clap::Arg::get_long);
        let of_actions = command.get_subcommands().flat_map(flags);
        own.map(|name| format!("--{name}"))
            .chain(of_actions)
            .collect()
    }
    let commands = videoarm_cli::definitions();
    let names = commands.iter().map(|one| one.get_name().to_owned());
    names.chain(commands.iter().flat_map(flags)).collect()
}

#[test]
fn every_term_of_a_message_is_a_real_argument_or_command() {
    let (names, mut checked) = (shell_names(), 0);
    for (module, source) in source_folders().iter().flat_map(|one| sources_in(one)) {
        for template in Texts::of(&source).templates {
            for (name, _) in (template.split('<').skip(1)).filter_map(|rest| rest.split_once('>')) {
                let spelt = shell_term(&match name.strip_prefix('@') {
                    Some(command) => Term::Command(command.to_owned()),
                    None => Term::Argument(name.to_owned()),
                });
                assert!(
                    spelt == "--" || names.contains(&spelt),
                    "{module:?}: <{name}>"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 100, "{checked}");
}

#[test]
fn the_libraries_name_no_flag_in_their_sentences() {
    let names = shell_names();
    // These spell yt-dlp's or pipx's own flags, the mark in a clip, or a ledger's command line.
    let others = [
        "--cookies",
        "pipx install --force",
        "Cut by videoarm-clip",
        " --crop",
    ];
    let is_library = |path: &&PathBuf| {
        path.ends_with("videoarm-core/src") || path.ends_with("videoarm-task/src")
    };
    let folders = source_folders();
    for (module, source) in (folders.iter().filter(is_library)).flat_map(|one| sources_in(one)) {
        let texts = Texts::of(&source).all.into_iter();
        for text in texts.filter(|text| text.contains(' ') && !module.contains(&"tests".into())) {
            let text = (others.iter()).fold(text, |text, other| text.replace(other, ""));
            let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '-');
            assert!(
                !words.any(|word| names.contains(word)),
                "{module:?}: {text}"
            );
        }
    }
}

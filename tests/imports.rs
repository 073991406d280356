//! Imports run one way. Cargo holds the crates to that, and this holds the modules of each crate to it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::Path,
};

use proc_macro2::{TokenStream, TokenTree};

/// As in `["batches", "draft"]`. A crate's root has no segments.
type Segments = Vec<String>;

/// What one file names.
#[derive(Default)]
struct Module {
    /// What each `use` brings in, by the name that it gets.
    bindings: BTreeMap<String, Segments>,
    /// The paths that it depends on. A `pub use` only passes a name on, so it is not among them.
    paths: Vec<Segments>,
}

struct Crate(BTreeMap<Segments, Module>);

#[test]
fn no_modules_import_each_other() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let crates = fs::read_dir(root.join("crates")).unwrap().map(|entry| entry.unwrap().path());
    let mut found = Vec::new();
    for folder in crates.chain([root.join("src-tauri")]) {
        let mut files = Vec::new();
        read_sources(&folder.join("src"), &[], &mut files);
        let (name, cycles) = (folder.file_name().unwrap().to_str().unwrap(), Crate::of(files).cycles());
        found.extend(cycles.into_iter().map(|import| format!("{name}: {import}")));
    }
    assert!(found.is_empty(), "These imports are part of a cycle:\n{}", found.join("\n"));
}

#[test]
fn a_cycle_is_found_through_a_re_export_and_a_macro() {
    let cycles = |last: &str| {
        let files = [("", "mod a; mod b; pub use b::c::C;"), ("a", "use crate::{C};"), ("b", "mod c;"), ("b c", last)];
        let segments = |name: &str| name.split_whitespace().map(str::to_owned).collect();
        Crate::of(files.map(|(name, text)| (segments(name), text.to_owned()))).cycles()
    };
    assert_eq!(cycles("fn f() { println!(\"{}\", super::super::a::A); }"), ["a -> b::c", "b::c -> a"]);
    assert!(cycles("// crate::a::A\nmod tests { use crate::a::A; }").is_empty());
    assert!(cycles("struct C; mod inline { use super::C; }").is_empty());
    assert_eq!(cycles("mod inline { use crate::a::A; }").len(), 2);
}

fn read_sources(folder: &Path, parent: &[String], files: &mut Vec<(Segments, String)>) {
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let own = (!["lib", "main", "mod"].contains(&name.as_str())).then_some(name);
        let module = [parent, own.as_slice()].concat();
        if path.is_dir() {
            read_sources(&path, &module, files);
        } else if path.extension().is_some_and(|suffix| suffix == "rs") {
            files.push((module, fs::read_to_string(path).unwrap()));
        }
    }
}

impl Crate {
    fn of(files: impl IntoIterator<Item = (Segments, String)>) -> Self {
        let read = |text: String| {
            let mut module = Module::default();
            module.read(text.parse().unwrap());
            module
        };
        Self(files.into_iter().map(|(name, text)| (name, read(text))).collect())
    }

    /// Every import from which other imports lead back to its module.
    fn cycles(&self) -> Vec<String> {
        let mut imports = BTreeSet::new();
        for (from, module) in &self.0 {
            let targets = module.paths.iter().filter_map(|path| self.definer(from, path, true));
            imports.extend(targets.filter(|to| to != from).map(|to| (from.clone(), to)));
        }
        let leads = |start: &Segments, end: &Segments| {
            let (mut seen, mut next) = (BTreeSet::new(), vec![start]);
            while let Some(at) = next.pop() {
                next.extend(imports.iter().filter(|(from, to)| from == at && seen.insert(to)).map(|(_, to)| to));
            }
            seen.contains(end)
        };
        let name = |module: &Segments| if module.is_empty() { "crate".to_owned() } else { module.join("::") };
        let circular = imports.iter().filter(|(from, to)| leads(to, from));
        circular.map(|(from, to)| format!("{} -> {}", name(from), name(to))).collect()
    }

    /// The module that defines what a path names, or nothing if that lies in another crate.
    fn definer(&self, at: &[String], path: &[String], is_start: bool) -> Option<Segments> {
        let Some((first, rest)) = path.split_first() else { return Some(at.to_vec()) };
        let child = [at, std::slice::from_ref(first)].concat();
        match (first.as_str(), self.0.get(at)?.bindings.get(first)) {
            ("crate", _) => self.definer(&[], rest, false),
            ("super", _) => self.definer(at.split_last()?.1, rest, false),
            ("self", _) => self.definer(at, rest, false),
            _ if self.0.contains_key(&child) && !(is_start && rest.is_empty()) => self.definer(&child, rest, false),
            (_, Some(bound)) if bound[0] != *first => self.definer(at, &[bound, rest].concat(), true),
            (_, bound) => (!is_start && bound.is_none()).then(|| at.to_vec()),
        }
    }
}

impl Module {
    fn read(&mut self, stream: TokenStream) {
        let tokens = Vec::from_iter(stream);
        let is = |at: usize, word: &str| matches!(tokens.get(at), Some(TokenTree::Ident(it)) if it == word);
        let mut at = 0;
        while at < tokens.len() {
            at += match &tokens[at] {
                _ if is(at, "mod") => {
                    // An inline module counts as a part of its file, which is its `super`.
                    if let Some(TokenTree::Group(body)) = tokens.get(at + 2).filter(|_| !is(at + 1, "tests")) {
                        let mut inline = Self::default();
                        inline.read(body.stream());
                        let outward = |path: Segments| path[usize::from(path[0] == "super")..].to_vec();
                        self.paths.extend(inline.paths.into_iter().map(outward));
                    }
                    3
                }
                _ if is(at, "use") => {
                    let is_public = (at.saturating_sub(2)..at).any(|before| is(before, "pub"));
                    let (paths, length) = paths_at(&tokens[at + 1..]);
                    for path in paths {
                        let name = path.iter().rfind(|segment| *segment != "self").cloned();
                        self.bindings.extend(name.map(|name| (name, path.clone())));
                        self.paths.extend((!is_public).then_some(path));
                    }
                    1 + length
                }
                TokenTree::Ident(_) => {
                    let (paths, length) = paths_at(&tokens[at..]);
                    self.paths.extend(paths);
                    length
                }
                TokenTree::Group(group) => {
                    // `pub(crate)` and `pub(super)` name no path.
                    if at == 0 || !is(at - 1, "pub") {
                        self.read(group.stream());
                    }
                    1
                }
                _ => 1,
            };
        }
    }
}

/// The paths that these tokens start with, which are several in `a::{b, c}`, and how many tokens they take.
fn paths_at(tokens: &[TokenTree]) -> (Vec<Segments>, usize) {
    let is = |token: &TokenTree, mark: char| matches!(token, TokenTree::Punct(it) if it.as_char() == mark);
    match tokens {
        [TokenTree::Ident(name), a, b, rest @ ..] if is(a, ':') && is(b, ':') => {
            let (tails, length) = paths_at(rest);
            (tails.into_iter().map(|tail| [vec![name.to_string()], tail].concat()).collect(), 3 + length)
        }
        [TokenTree::Ident(name), ..] => (vec![vec![name.to_string()]], 1),
        [TokenTree::Group(group), ..] => {
            let inner = Vec::from_iter(group.stream());
            let branches = inner.split(|token| is(token, ',')).filter(|branch| !branch.is_empty());
            (branches.flat_map(|branch| paths_at(branch).0).collect(), 1)
        }
        _ => (vec![Vec::new()], 0),
    }
}

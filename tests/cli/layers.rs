//! Imports run one way.

use std::collections::{BTreeMap, BTreeSet};

use syn::visit::Visit;

use crate::support::project;

/// A module may import only those in later layers.
const LAYERS: [&[&str]; 9] = [
    &["pipeline"],
    &["formats"],
    &["data"],
    &["mapping", "reports", "transform"],
    &["debuginfo", "views"],
    &["demangle"],
    &["model"],
    &["io"],
    &["error", "limits", "message", "notice", "options", "paths", "time_range", "verdict"],
];

/// A module or an item, from the crate's root.
type Path = Vec<String>;

/// The paths that one file names, in `use` items and elsewhere, outside its tests.
struct Imports {
    module: Path,
    /// The modules that it declares.
    children: BTreeSet<String>,
    paths: Vec<Path>,
}

impl Imports {
    fn of(module: Path, source: &str) -> Self {
        let file = syn::parse_file(source).unwrap();
        let declared = |item: &syn::Item| match item {
            syn::Item::Mod(child) => Some(child.ident.to_string()),
            _ => None,
        };
        let children = file.items.iter().filter_map(declared).collect();
        let mut imports = Self { module, children, paths: Vec::new() };
        imports.visit_file(&file);
        imports
    }

    fn add(&mut self, written: &[String]) {
        let mut path = self.module.clone();
        match &*written[0] {
            "crate" => path.clear(),
            "self" | "super" => {}
            first if self.children.contains(first) => {}
            _ => return,
        }
        for segment in written {
            match &**segment {
                "crate" | "self" => {}
                "super" => _ = path.pop(),
                _ => path.push(segment.clone()),
            }
        }
        self.paths.push(path);
    }

    fn add_tree(&mut self, start: &[String], tree: &syn::UseTree) {
        let with = |name: &syn::Ident| [start, &[name.to_string()]].concat();
        match tree {
            syn::UseTree::Path(step) => self.add_tree(&with(&step.ident), &step.tree),
            syn::UseTree::Name(last) => self.add(&with(&last.ident)),
            syn::UseTree::Rename(last) => self.add(&with(&last.ident)),
            syn::UseTree::Glob(_) => self.add(start),
            syn::UseTree::Group(group) => {
                group.items.iter().for_each(|it| self.add_tree(start, it))
            }
        }
    }
}

impl Visit<'_> for Imports {
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.add_tree(&[], &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        if path.segments.len() > 1 {
            self.add(&path.segments.iter().map(|it| it.ident.to_string()).collect::<Vec<_>>());
        }
        syn::visit::visit_path(self, path);
    }
}

/// The library's files.
struct Library(BTreeMap<Path, Imports>);

impl Library {
    fn read() -> Self {
        let root = project().join("src");
        let mut files = BTreeMap::new();
        for entry in walkdir::WalkDir::new(&root) {
            let file = entry.unwrap().into_path();
            let relative = file.strip_prefix(&root).unwrap().with_extension("");
            let names = relative.iter().map(|name| name.to_str().unwrap().to_owned());
            let module: Path = names.filter(|name| name != "mod").collect();
            let is_outside = |name: &String| ["lib", "main", "cli", "tests"].contains(&&**name);
            if file.extension().is_some_and(|it| it == "rs") && !module.iter().any(is_outside) {
                let source = std::fs::read_to_string(&file).unwrap();
                files.insert(module.clone(), Imports::of(module, &source));
            }
        }
        Self(files)
    }

    /// The file that defines what a path names, through any modules that pass it on.
    fn home(&self, path: &[String]) -> Path {
        let length = (0..=path.len()).rfind(|&length| self.0.contains_key(&path[..length]));
        let (module, rest) =
            path.split_at(length.unwrap_or_else(|| panic!("{path:?} is no module")));
        let is_passed_on = |other: &&Path| other.last() == rest.first() && !path.starts_with(other);
        match self.0[module].paths.iter().find(is_passed_on) {
            Some(source) => self.home(source),
            None => module.to_vec(),
        }
    }

    /// Each import as one between two modules with the same parent. That leaves out those between
    /// a module and its own parts.
    fn imports_between_siblings(&self) -> BTreeSet<(Path, Path)> {
        let mut edges = BTreeSet::new();
        for (from, imports) in &self.0 {
            for to in imports.paths.iter().map(|path| self.home(path)) {
                if let Some(fork) = from.iter().zip(&to).position(|(ours, theirs)| ours != theirs) {
                    edges.insert((from[..=fork].to_vec(), to[..=fork].to_vec()));
                }
            }
        }
        edges
    }
}

#[test]
fn every_form_of_path_is_seen() {
    let source = "use crate::{a, b::{C, d as e}}; use super::super::f; fn g() { super::h::i(); }";
    let paths = Imports::of(vec!["x".into(), "y".into()], source).paths;
    let paths: Vec<_> = paths.iter().map(|path| path.join("::")).collect();
    assert_eq!(paths, ["a", "b::C", "b::d", "f", "x::h::i"]);
}

#[test]
fn no_module_imports_its_own_layer_or_one_above() {
    let layer = |module: &str| {
        let found = LAYERS.iter().position(|layer| layer.contains(&module));
        found.unwrap_or_else(|| panic!("{module} is in no layer"))
    };
    let edges = Library::read().imports_between_siblings();
    assert!(edges.contains(&(vec!["pipeline".into()], vec!["mapping".into()])));
    for (from, to) in edges.iter().filter(|(from, _)| from.len() == 1) {
        let (from, to) = (&from[0], &to[0]);
        let is_lowest = layer(from) == LAYERS.len() - 1 && layer(to) == layer(from);
        assert!(layer(from) < layer(to) || is_lowest, "{from} imports {to}");
    }
}

#[test]
fn no_format_imports_another() {
    let names = symconv::InputFormat::ALL.iter().map(|format| format.name());
    let names = names.chain(symconv::OutputFormat::ALL.iter().map(|format| format.name()));
    let formats: Vec<_> = names.map(|name| format!("formats-{name}")).collect();
    let is_format = |module: &Path| {
        let name = module.join("-");
        formats.contains(&name) || name == "formats-perf"
    };
    for (from, to) in Library::read().imports_between_siblings() {
        assert!(!(is_format(&from) && is_format(&to)), "{from:?} imports {to:?}");
    }
}

#[test]
fn no_imports_form_a_circle() {
    let mut edges = Library::read().imports_between_siblings();
    // An import is on no circle if its target imports nothing, or its source is never imported.
    loop {
        let (importers, imported): (BTreeSet<_>, BTreeSet<_>) = edges.iter().cloned().unzip();
        let count = edges.len();
        edges.retain(|(from, to)| importers.contains(to) && imported.contains(from));
        if edges.len() == count {
            break;
        }
    }
    let shown: Vec<_> = edges.iter().map(|(from, to)| [from, to].map(|it| it.join("::"))).collect();
    assert!(shown.is_empty(), "{shown:?}");
}

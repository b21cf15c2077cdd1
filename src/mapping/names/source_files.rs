//! Finding the source files that mapping files refer to, even if the project has moved.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::generated_c::{Build, Generator, Unit};
use super::paths::{absolute, common_suffix, is_suffix, local};
use crate::io::files::read_source;
use crate::model::Symbols;
use crate::options::MapOptions;
use crate::paths::file_name;

/// How far above a C file its sources may start, and how many neighbouring folders are tried.
pub const MAX_LEVELS: usize = 8;
const MAX_NEIGHBOURS: usize = 64;

#[derive(Default)]
pub struct SourceFiles {
    /// For a recorded path, the file on this machine.
    found: BTreeMap<String, PathBuf>,
    roots: OnceCell<Vec<PathBuf>>,
}

impl SourceFiles {
    /// What `confirm` makes of a source file: the one at its recorded path or else one near a
    /// `--map` path that ends alike. It gives `None` for the text of another file.
    pub fn read<T>(
        &mut self,
        recorded: &str,
        options: &MapOptions,
        confirm: impl Fn(&[u8]) -> Option<T>,
    ) -> Option<T> {
        let suffixes = recorded
            .match_indices(['/', '\\'])
            .map(|(at, _)| recorded[at + 1..].replace('\\', "/"));
        let nearby = suffixes.flat_map(|suffix| {
            self.roots
                .get_or_init(|| roots(&options.maps))
                .iter()
                .map(move |root| root.join(&suffix))
        });
        let mut candidates = [local(recorded, options)].into_iter().chain(nearby);
        let (confirmed, path) =
            candidates.find_map(|path| Some((confirm(&read_source(&path)?)?, path)))?;
        self.found.insert(recorded.into(), path);
        Some(confirmed)
    }

    /// Completes the relative paths in the builds, as they were where the profile was recorded.
    pub fn anchor(&mut self, builds: &mut [Build], symbols: &Symbols) {
        let recorded = OnceCell::new();
        let recorded = || recorded.get_or_init(|| RecordedFiles::of(symbols));
        for unit in builds
            .iter_mut()
            .filter(|build| build.generator != Generator::Nim)
            .flat_map(|build| &mut build.units)
        {
            let anchor = |file: &String| {
                if Path::new(file).is_relative() {
                    self.anchor_file(file, unit, recorded())
                } else {
                    file.clone()
                }
            };
            unit.files = unit.files.iter().map(anchor).collect();
        }
    }

    fn anchor_file(&mut self, file: &str, unit: &Unit, recorded: &RecordedFiles) -> String {
        let local_c = absolute(&unit.path);
        let recorded_c = recorded
            .called(&unit.generated)
            .max_by_key(|path| common_suffix(path, &local_c.to_string_lossy()));
        // The path starts where the generator ran: in the C file's folder or, likely, above it.
        let above =
            local_c.ancestors().skip(1).take(MAX_LEVELS).map(|folder| absolute(&folder.join(file)));
        let copy = above.enumerate().find(|(_, path)| path.is_file());

        let namesakes = recorded.called(file_name(file));
        let in_profile: Vec<_> =
            namesakes.filter(|path| is_suffix(file, path) && path.starts_with('/')).collect();
        let path = match (&in_profile[..], &copy) {
            ([only], _) => (*only).to_owned(),
            (_, Some((levels, copy))) => {
                let recorded_c = recorded_c.map(Path::new).filter(|path| path.is_absolute());
                let root = recorded_c.and_then(|path| path.ancestors().nth(levels + 1));
                root.map_or(copy.clone(), |root| absolute(&root.join(file)))
                    .to_string_lossy()
                    .into_owned()
            }
            _ => file.to_owned(),
        };
        self.found.extend(copy.map(|(_, copy)| (path.clone(), copy)));
        path
    }

    pub fn add_copy(&mut self, recorded: &str, copy: PathBuf) {
        self.found.insert(recorded.into(), copy);
    }

    pub fn found(&self) -> impl Iterator<Item = &Path> {
        self.found.values().map(PathBuf::as_path)
    }

    /// The files that were found elsewhere than at the path that the output will have.
    pub fn into_copies(self, options: &MapOptions) -> impl Iterator<Item = (String, PathBuf)> {
        let shown = self
            .found
            .into_iter()
            .map(|(recorded, copy)| (options.remap_path(&recorded).unwrap_or(recorded), copy));
        shown.filter(|(shown, copy)| Path::new(shown) != copy)
    }
}

/// The paths of a profile's files, by their last component.
struct RecordedFiles<'a>(HashMap<&'a str, BTreeSet<&'a str>>);

impl<'a> RecordedFiles<'a> {
    fn of(symbols: &'a Symbols) -> Self {
        let mut files: Vec<_> = symbols.frames.iter().map(|(_, frame)| frame.file).collect();
        files.dedup();
        let mut by_name = HashMap::<_, BTreeSet<_>>::default();
        for path in files.into_iter().map(|file| &symbols.texts[file]) {
            by_name.entry(file_name(path)).or_default().insert(path);
        }
        Self(by_name)
    }

    fn called(&self, name: &str) -> impl Iterator<Item = &'a str> {
        self.0.get(name).into_iter().flatten().copied()
    }
}

/// Where a moved project may now start: at a `--map` path, above it, or beside it.
fn roots(named: &[PathBuf]) -> Vec<PathBuf> {
    let mut roots = Vec::new();
    for path in named.iter().map(|path| absolute(path)) {
        let folder = if path.is_dir() { &path } else { path.parent().unwrap_or(&path) };
        roots.extend(folder.ancestors().take(3).map(Path::to_owned));
        let neighbours = folder
            .parent()
            .and_then(|parent| parent.read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let neighbours =
            neighbours.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        roots.extend(
            neighbours
                .map(|entry| entry.path())
                .collect::<BTreeSet<_>>()
                .into_iter()
                .take(MAX_NEIGHBOURS),
        );
    }
    roots
}

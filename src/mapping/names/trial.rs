//! Judging whether a build is the one that an object of a profile came from.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::bindings::{Lines, Match};
use super::generated_c::{Build, Definition, Generator, Unit};
use super::paths::is_suffix;
use super::programs::Programs;
use crate::demangle::as_generated;
use crate::demangle::nim::Scheme;
use crate::model::{FunctionId, ObjectId, Symbols, TextId};
use crate::paths::file_name;

/// A build may lack one in this many of a module's symbols, or of a file's lines: a nimcache can be
/// a part of the whole, and link-time optimisation moves code between files.
pub const TOLERANCE: usize = 8;

/// The units whose lines are those of a function's generated file.
pub type LineTables<'a> = Vec<((FunctionId, TextId), &'a Unit)>;

/// The part of a build that fits an object.
#[derive(Default)]
pub struct Fitting<'a> {
    pub matches: Vec<Match<'a>>,
    pub line_tables: LineTables<'a>,
    /// The name of each source file that has changed since the profile, with the evidence.
    pub edited: BTreeMap<&'a str, String>,
}

/// A build, an object, and the functions of the object that the build defines.
pub struct Trial<'a, 't> {
    pub build: &'a Build,
    pub scheme: Option<Scheme>,
    pub object: ObjectId,
    pub matches: &'t [Match<'a>],
    pub symbols: &'t Symbols,
    pub programs: &'t Programs<'t>,
    pub lines: &'t Lines,
}

impl<'a, 't> Trial<'a, 't> {
    /// Fails, with the evidence, if the object's lines are those of another build.
    pub fn check_lines(&self) -> Result<Fitting<'a>, String> {
        if let Some((_, evidence)) = self.edited_sources().pop() {
            return Err(evidence);
        }
        if let Some((_, evidence)) = self.changed_units().pop() {
            return Err(evidence);
        }
        let (matches, line_tables) = (self.matches.to_vec(), self.line_tables(self.matches));
        Ok(Fitting { matches, line_tables, edited: BTreeMap::new() })
    }

    /// Where the compiler obeyed `#line`, the profile's lines must be ones that the C has code for.
    /// Returns the path of each source file for which they are not, with the evidence.
    pub fn edited_sources(&self) -> Vec<(&'a str, String)> {
        let mut unseen = BTreeMap::<&str, HashSet<u32>>::new();
        let mut paths = HashMap::default();
        for found in self.matches.iter().filter(|found| !found.unit.directives.is_empty()) {
            let Some(declared) = found.definition.declared else { continue };
            let path = &*found.unit.files[declared.file as usize];
            let source = file_name(path);
            paths.insert(source, path);
            let in_source =
                |(file, _): &&(TextId, u32)| is_suffix(source, &self.symbols.texts[*file]);
            let lines = self.lines[found.function].iter().filter(in_source);
            lines.for_each(|(_, line)| _ = unseen.entry(source).or_default().insert(*line));
        }
        let counts: HashMap<_, _> =
            unseen.iter().map(|(&file, lines)| (file, lines.len())).collect();
        for unit in self.build.units.iter().take_while(|_| !counts.is_empty()) {
            strike_covered_lines(unit, &mut unseen);
        }
        let edited = unseen.iter().filter(|(file, lines)| lines.len() * TOLERANCE > counts[*file]);
        edited
            .map(|(file, lines)| (paths[file], no_code(file, *lines.iter().min().unwrap_or(&0))))
            .collect()
    }

    /// Where the profile has generated lines, each must be code that its function can have run.
    /// Returns each unit for which one is not, with the evidence.
    pub fn changed_units(&self) -> Vec<(&'a Unit, String)> {
        let mut changed = BTreeMap::new();
        for found in self.matches {
            let mut lines = self.generated_lines(found).iter();
            if let Some((_, line)) = lines.find(|(_, line)| !self.can_have_run(found, *line)) {
                let evidence = || (found.unit, no_code(&found.unit.generated, *line));
                changed.entry(&found.unit.path).or_insert_with(evidence);
            }
        }
        changed.into_values().collect()
    }

    /// The units that have the very lines of these functions.
    pub fn line_tables(&self, matches: &[Match<'a>]) -> LineTables<'a> {
        // In the XML, the lines of a function that Cython added pose as lines of the module.
        let added = matches.iter().filter(|it| !it.unit.is_c() && it.definition.declared.is_none());
        let added: HashSet<_> = added.map(|found| found.function).collect();
        let matches = matches.iter().filter(|it| it.unit.is_c() || !added.contains(&it.function));
        let table =
            |it: &Match<'a>| Some(((it.function, self.generated_lines(it).first()?.0), it.unit));
        matches.filter_map(table).collect()
    }

    /// The lines that a function has in the generated file that defines it.
    fn generated_lines(&self, found: &Match) -> &'t [(TextId, u32)] {
        if !found.unit.can_be_profiled_by_line() {
            return &[];
        }
        let mut by_file = self.lines[found.function].chunk_by(|a, b| a.0 == b.0);
        let is_generated = |file| file_name(&self.symbols.texts[file]) == found.unit.generated;
        by_file.find(|lines| is_generated(lines[0].0)).unwrap_or_default()
    }

    fn can_have_run(&self, found: &Match, line: u32) -> bool {
        let Match { unit, definition, function } = *found;
        if !unit.is_c() {
            return true;
        }
        // Overloads that perf has merged share their lines.
        let is_own = |holder: &Definition| {
            std::ptr::eq(holder, definition)
                || self
                    .matches
                    .iter()
                    .any(|it| it.function == function && std::ptr::eq(it.definition, holder))
        };
        let holder = unit.definition_at(line);
        let can_be_inlined = match unit.generator {
            Generator::Other => unit.origin(line).is_none() || holder.is_none_or(|it| it.is_static),
            _ => !unit.is_unoptimised,
        };
        unit.has_code(line) && (can_be_inlined || holder.is_some_and(is_own))
    }

    pub fn symbol(&self, function: FunctionId) -> &'t str {
        as_generated(&self.symbols.texts[self.symbols.functions[function].symbol])
    }

    pub fn definitions(&self) -> impl Iterator<Item = &'a Definition> {
        self.build.units.iter().flat_map(|unit| &unit.definitions)
    }

    /// A match for each distinct symbol that the build defines.
    pub fn matched(&self) -> impl Iterator<Item = &Match<'a>> {
        let mut seen = HashSet::default();
        self.matches.iter().filter(move |found| seen.insert(self.symbol(found.function)))
    }

    /// A function of the object for each distinct symbol that it does not.
    pub fn missing(&self) -> impl Iterator<Item = FunctionId> {
        let mut seen: HashSet<_> =
            self.matches.iter().map(|found| self.symbol(found.function)).collect();
        let functions = self.symbols.functions.iter().filter(|(_, it)| it.object == self.object);
        functions.map(|(id, _)| id).filter(move |&id| seen.insert(self.symbol(id)))
    }

    pub fn lacks(&self, function: FunctionId) -> String {
        format!("it lacks `{}`", self.symbol(function))
    }
}

/// Removes the source lines that the compiler gives to some line of a unit's code.
fn strike_covered_lines(unit: &Unit, unseen: &mut BTreeMap<&str, HashSet<u32>>) {
    let mut covered: Vec<_> =
        unit.files.iter().map(|file| unseen.contains_key(file_name(file)).then(Vec::new)).collect();
    for (start, spot, code) in unit.code_by_directive() {
        if let Some(lines) = &mut covered[spot.file as usize] {
            lines.extend(code.map(|line| spot.line.saturating_add(line - start)));
        }
    }
    for (file, lines) in unit.files.iter().zip(covered) {
        if let Some(unseen) = unseen.get_mut(file_name(file)) {
            lines.into_iter().flatten().for_each(|line| _ = unseen.remove(&line));
        }
    }
}

pub fn no_code(file: &str, line: u32) -> String {
    format!("it has no such code at {file}:{line}")
}

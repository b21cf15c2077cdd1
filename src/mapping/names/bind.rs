//! Matching a profile's functions with the definitions in each build that fits it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::files::{Build, Definition, Generator, Unit};
use super::fit::{Fit, Trial};
use super::programs::{Program, Programs};
use crate::demangle::as_generated;
use crate::demangle::cython::Role;
use crate::demangle::nim::{Scheme, Survey, lookup_key};
use crate::files::file_name;
use crate::model::{FunctionId, IdVec, ObjectId, Symbols, TextId};
use crate::notice::Notices;

/// Enough of a build's symbols to show its scheme.
const SURVEYED_SYMBOLS: usize = 256;

/// A definition of a function. There are several for an inline function, in C and in a table, or
/// for overloads that perf has merged.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub function: FunctionId,
    pub unit: &'a Unit,
    pub definition: &'a Definition,
}

/// The distinct files and lines that each function has costs or calls at.
pub type Lines = IdVec<FunctionId, Vec<(TextId, u32)>>;

#[derive(Default)]
pub struct Bindings<'a> {
    matches: HashMap<FunctionId, Vec<Match<'a>>>,
    /// For a function and a generated file, the unit that has the file's very lines.
    pub line_tables: HashMap<(FunctionId, TextId), &'a Unit>,
    pub nim_schemes: HashMap<ObjectId, Scheme>,
    /// The builds that fit some object, and those that fit none although they describe one.
    pub accepted: Vec<&'a Build>,
    pub rejected: Vec<&'a Build>,
}

impl<'a> Bindings<'a> {
    pub fn new(
        builds: &'a [Build],
        symbols: &Symbols,
        programs: &Programs,
        notices: &mut Notices,
    ) -> Self {
        let mut bindings = Self::default();
        if builds.is_empty() {
            return bindings;
        }
        let (index, lines) = (index(symbols), lines(symbols));
        // C says more than a table does, and the first to speak of something is believed.
        let mut builds: Vec<_> = builds.iter().collect();
        builds.sort_by_key(|build| !build.units[0].is_c());
        let mut complaints = Vec::new();
        for build in builds {
            let scheme = nim_scheme(build);
            let (mut complaint, mut is_used) = (None, false);
            for (object, matches) in find_matches(build, scheme, &index, symbols, programs) {
                let trial = Trial {
                    build,
                    scheme,
                    object,
                    matches: &matches,
                    symbols,
                    programs,
                    lines: &lines,
                };
                match trial.judge() {
                    Fit::Fits(line_tables) => {
                        is_used = true;
                        bindings.accept(&trial, line_tables);
                    }
                    Fit::Contradicted(reason) => {
                        _ = complaint.get_or_insert((build, object, reason))
                    }
                    Fit::Unrelated => {}
                }
            }
            bindings.accepted.extend(is_used.then_some(build));
            complaints.extend(complaint.filter(|_| !is_used));
        }
        for (build, object, reason) in complaints {
            bindings.rejected.push(build);
            // A program often has both a debug and a release nimcache.
            if build.is_named || !bindings.nim_schemes.contains_key(&object) {
                let path = build.path.display();
                notices.warn_unused(
                    &build.path,
                    format!(
                        "{path} is not used: it is from another build than the profile ({reason})"
                    ),
                );
            }
        }
        bindings
    }

    pub fn of(&self, function: FunctionId) -> &[Match<'a>] {
        self.matches.get(&function).map_or(&[], |matches| matches)
    }

    fn accept(
        &mut self,
        trial: &Trial<'a, '_>,
        line_tables: Vec<((FunctionId, TextId), &'a Unit)>,
    ) {
        for found in trial.matches {
            self.matches.entry(found.function).or_default().push(*found);
        }
        for (key, unit) in line_tables {
            self.line_tables.entry(key).or_insert(unit);
        }
        self.nim_schemes.extend(trial.scheme.map(|scheme| (trial.object, scheme)));
    }
}

type Index<'s> = HashMap<(&'s str, &'s str), Vec<FunctionId>>;

fn index(symbols: &Symbols) -> Index<'_> {
    let mut index = Index::default();
    for (id, function) in symbols.functions.iter() {
        let symbol = as_generated(&symbols.texts[function.symbol]);
        index.entry(lookup_key(symbol)).or_default().push(id);
    }
    index
}

fn lines(symbols: &Symbols) -> Lines {
    let mut lines: Lines = symbols.functions.map(|_| Vec::new());
    for (_, frame) in symbols.frames.iter().filter(|(_, frame)| frame.line > 0) {
        if lines[frame.function].last() != Some(&(frame.file, frame.line)) {
            lines[frame.function].push((frame.file, frame.line));
        }
    }
    for lines in lines.iter_mut() {
        lines.sort_unstable();
        lines.dedup();
    }
    lines
}

fn nim_scheme(build: &Build) -> Option<Scheme> {
    let mut survey = Survey::default();
    let definitions = build
        .units
        .iter()
        .filter(|unit| unit.generator == Generator::Nim)
        .flat_map(|unit| &unit.definitions);
    let step = definitions.clone().count() / SURVEYED_SYMBOLS + 1;
    definitions.step_by(step).for_each(|definition| survey.add(&definition.symbol, "any.nim"));
    survey.scheme()
}

/// The build's definitions of the functions in each object.
fn find_matches<'a>(
    build: &'a Build,
    scheme: Option<Scheme>,
    index: &Index,
    symbols: &Symbols,
    programs: &Programs,
) -> BTreeMap<ObjectId, Vec<Match<'a>>> {
    let mut by_object = BTreeMap::<_, Vec<_>>::new();
    for unit in &build.units {
        for definition in &unit.definitions {
            for &function in index.get(&lookup_key(&definition.symbol)).into_iter().flatten() {
                let found = Match { function, unit, definition };
                let object = symbols.functions[function].object;
                if found.is_sound(scheme, symbols, programs.of(object)) {
                    by_object.entry(object).or_default().push(found);
                }
            }
        }

        if unit.generator == Generator::Cython && !unit.is_c() {
            for found in unlisted_halves(unit, symbols, programs) {
                by_object.entry(symbols.functions[found.function].object).or_default().push(found);
            }
        }
    }
    by_object
}

/// Cython's XML lists either the wrapper of a `def` or its body. This matches the other by name.
fn unlisted_halves<'a>(unit: &'a Unit, symbols: &Symbols, programs: &Programs) -> Vec<Match<'a>> {
    let scopes = &programs.cython_scopes;
    let mut by_name = HashMap::<_, Vec<_>>::default();
    for definition in &unit.definitions {
        by_name.entry(definition.name.as_deref().unwrap_or_default()).or_default().push(definition);
    }
    let halves = symbols.functions.iter().filter_map(|(function, it)| {
        let half = scopes.parse(as_generated(&symbols.texts[it.symbol]))?;
        let namesakes = by_name.get(&*half.name)?;
        let is_listed = namesakes
            .iter()
            .any(|it| scopes.parse(&it.symbol).is_some_and(|it| it.role == half.role));
        let is_half = matches!(half.role, Role::Def | Role::Wrapper) && !is_listed;
        is_half
            .then(|| namesakes.iter().map(move |&definition| Match { function, unit, definition }))
    });
    halves.flatten().collect()
}

impl Match<'_> {
    /// Whether the function and the definition share more than a key.
    fn is_sound(&self, scheme: Option<Scheme>, symbols: &Symbols, program: &Program) -> bool {
        let function = &symbols.functions[self.function];
        let symbol = as_generated(&symbols.texts[function.symbol]);
        match self.unit.generator {
            Generator::Nim if symbol.contains("::") => {
                let [shown, defined] = [symbol, &self.definition.symbol]
                    .map(|symbol| Scheme::Itanium.parse(symbol).map(|parsed| parsed.parameters));
                let is_elided = !program.nim.shows_parameters && !symbol.ends_with(')');
                shown.is_some() && (is_elided || shown == defined)
            }
            _ if symbol != self.definition.symbol => false,
            // An .ndi table also lists variables.
            Generator::Nim => {
                self.unit.is_c() || scheme.is_some_and(|scheme| scheme.parse(symbol).is_some())
            }
            Generator::Cython => true,
            // Another file may have a static function of the same name.
            Generator::Other => {
                let file = file_name(&symbols.texts[function.file]);
                let sources = self.unit.files.iter().map(|source| file_name(source));
                sources.chain(["", &self.unit.generated]).any(|known| known == file)
            }
        }
    }
}

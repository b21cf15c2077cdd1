//! Matching a profile's functions with the definitions in each build that fits it.

use std::collections::BTreeMap;

use foldhash::HashMap;

use super::bindings::{Bindings, Lines, Match};
use super::generated_c::{Build, Generator};
use super::programs::{Program, Programs};
use super::trial::{LineTables, Trial};
use super::{cython, nim};
use crate::demangle::as_generated;
use crate::demangle::nim::{Scheme, lookup_key};
use crate::model::Remarks;
use crate::model::{FunctionId, ObjectId, Symbols};
use crate::paths::file_name;

enum Fit<'a> {
    Fits(LineTables<'a>),
    /// With the evidence, for the user.
    Contradicted(String),
    /// They share only names that any program may have.
    Unrelated,
}

fn judge<'a>(trial: &Trial<'a, '_>) -> Fit<'a> {
    let checked = match trial.build.generator {
        Generator::Nim if nim::fit::is_related(trial) => nim::fit::check(trial),
        Generator::Cython if cython::fit::is_related(trial) => cython::fit::check(trial),
        Generator::Nim | Generator::Cython => return Fit::Unrelated,
        Generator::Other => Ok(()),
    };
    checked.and_then(|()| trial.check_lines()).map_or_else(Fit::Contradicted, Fit::Fits)
}

impl<'a> Bindings<'a> {
    pub fn new(
        builds: &'a [Build],
        symbols: &Symbols,
        programs: &Programs,
        remarks: &mut Remarks,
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
            let scheme = nim::fit::scheme_of(build);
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
                match judge(&trial) {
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
            if is_used {
                bindings.accepted.push(build);
            } else {
                complaints.extend(complaint);
            }
        }
        for (build, object, reason) in complaints {
            bindings.rejected.push(build);
            // A program often has both a debug and a release nimcache.
            if build.is_named || !bindings.nim_schemes.contains_key(&object) {
                let path = build.path.display();
                remarks.warn_unused(
                    &build.path,
                    format!(
                        "{path} is not used: it is from another build than the profile ({reason})"
                    ),
                );
            }
        }
        bindings
    }

    fn accept(&mut self, trial: &Trial<'a, '_>, line_tables: LineTables<'a>) {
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
            for found in cython::fit::unlisted_halves(unit, symbols, programs) {
                by_object.entry(symbols.functions[found.function].object).or_default().push(found);
            }
        }
    }
    by_object
}

impl Match<'_> {
    /// Whether the function and the definition share more than a key.
    fn is_sound(&self, scheme: Option<Scheme>, symbols: &Symbols, program: &Program) -> bool {
        let function = &symbols.functions[self.function];
        let symbol = as_generated(&symbols.texts[function.symbol]);
        match self.unit.generator {
            Generator::Nim => {
                nim::fit::is_defined_by(symbol, (self.unit, self.definition), scheme, program)
            }
            _ if symbol != self.definition.symbol => false,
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

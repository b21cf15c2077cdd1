//! Matching a profile's functions with the definitions in each build that fits it.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::bindings::{Bindings, Lines, Match, lines};
use super::generated_c::{Build, Generator};
use super::programs::{Program, Programs};
use super::trial::{Fitting, Trial};
use super::{cython, nim, translators};
use crate::demangle::nim::{Scheme, lookup_key};
use crate::demangle::{as_exported, as_generated};
use crate::model::Remarks;
use crate::model::{FunctionId, ObjectId, Symbols};
use crate::paths::file_name;

enum Fit<'a> {
    Fits(Fitting<'a>),
    /// With the evidence, for the user.
    Contradicted(String),
    /// They share only names that any program may have.
    Unrelated,
}

fn judge<'a>(trial: &Trial<'a, '_>) -> Fit<'a> {
    let checked = match trial.build.generator {
        Generator::Nim if nim::fit::is_related(trial) => nim::fit::check(trial),
        Generator::Cython if cython::fit::is_related(trial) => {
            cython::fit::check(trial).and_then(|()| trial.check_lines())
        }
        Generator::Nim | Generator::Cython => return Fit::Unrelated,
        Generator::Other => translators::check(trial).and_then(|()| trial.check_lines()),
    };
    checked.map_or_else(Fit::Contradicted, Fit::Fits)
}

impl<'a> Bindings<'a> {
    pub fn new(
        builds: &'a [Build],
        symbols: &Symbols,
        programs: &Programs,
        known_lines: &OnceCell<Lines>,
        remarks: &mut Remarks,
    ) -> Self {
        let mut bindings = Self::default();
        if builds.is_empty() {
            return bindings;
        }
        let (index, lines) = (index(symbols, programs), known_lines.get_or_init(|| lines(symbols)));
        // C says more than a table does, and the first to speak of something is believed.
        let mut builds: Vec<_> = builds.iter().collect();
        builds.sort_by_key(|build| !build.units[0].is_c());
        let (mut complaints, mut edits, mut wholly_fitted) =
            (Vec::new(), Vec::new(), HashSet::default());
        for build in builds {
            let scheme = nim::fit::scheme_of(build);
            let (mut complaint, mut is_used) = (None, false);
            for (object, matches) in find_matches(build, scheme, &index, symbols, programs) {
                let trial =
                    Trial { build, scheme, object, matches: &matches, symbols, programs, lines };
                match judge(&trial) {
                    Fit::Fits(fitting) => {
                        is_used = true;
                        bindings.accept(&trial, &fitting);
                        if fitting.edited.is_empty() {
                            wholly_fitted.insert(object);
                        }
                        edits.extend(fitting.edited.into_iter().map(|edit| (build, object, edit)));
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
        for (build, object, (source, reason)) in edits {
            if !wholly_fitted.contains(&object) {
                bindings.edited_sources.insert(source);
                remarks.warn(format!(
                    "{source} in {} is not used: it is from another build than the profile ({reason})",
                    build.path.display()
                ));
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

    fn accept(&mut self, trial: &Trial<'a, '_>, fitting: &Fitting<'a>) {
        for found in &fitting.matches {
            self.matches.entry(found.function).or_default().push(*found);
        }
        for &(key, unit) in &fitting.line_tables {
            self.line_tables.entry(key).or_insert(unit);
        }
        self.nim_schemes.extend(trial.scheme.map(|scheme| (trial.object, scheme)));
    }
}

type Index<'s> = HashMap<(&'s str, &'s str), Vec<FunctionId>>;

fn index<'s>(symbols: &'s Symbols, programs: &Programs) -> Index<'s> {
    let mut index = Index::default();
    for (id, function) in symbols.functions.iter() {
        let symbol = &symbols.texts[function.symbol];
        // `nim cpp` leaves even the names that it exports to the C++ compiler.
        let is_nim = programs.of(function.object).nim.is_nim;
        let symbol = if is_nim { as_exported(symbol) } else { as_generated(symbol) };
        index.entry(lookup_key(symbol)).or_default().push(id);
    }
    index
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

//! Judging whether a nimcache is the one that an object of a profile came from.

use std::collections::BTreeMap;

use foldhash::HashSet;

use super::c_markers::module_file;
use crate::demangle::as_exported;
use crate::demangle::nim::{Scheme, Survey, Symbol, same_identifier};
use crate::mapping::names::bindings::Match;
use crate::mapping::names::generated_c::{Build, Definition, Generator, Unit};
use crate::mapping::names::paths::file_stem;
use crate::mapping::names::programs::Program;
use crate::mapping::names::trial::{Fitting, TOLERANCE, Trial, no_code};
use crate::model::{FunctionId, TextId};
use crate::paths::{SEPARATORS, file_name};

/// Enough of a build's symbols to show its scheme.
const SURVEYED_SYMBOLS: usize = 256;

/// The way that a build spells its symbols, if it is of Nim.
pub fn scheme_of(build: &Build) -> Option<Scheme> {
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

/// Whether a symbol is that of a definition with which it shares a key.
pub fn is_defined_by(
    symbol: &str,
    (unit, definition): (&Unit, &Definition),
    scheme: Option<Scheme>,
    program: &Program,
) -> bool {
    if unit.generated.ends_with(".cpp") {
        return as_exported(symbol) == definition.symbol;
    }
    if symbol.contains("::") {
        let [shown, defined] = [symbol, &definition.symbol]
            .map(|symbol| Scheme::Itanium.parse(symbol).map(|parsed| parsed.parameters));
        let is_elided = !program.nim.shows_parameters && !symbol.ends_with(')');
        return shown.is_some() && (is_elided || shown == defined);
    }
    // An .ndi table also lists variables.
    symbol == definition.symbol
        && (unit.is_c() || scheme.is_some_and(|scheme| scheme.parse(symbol).is_some()))
}

/// Whether the build and the object share more than names that any program may have.
pub fn is_related(trial: &Trial) -> bool {
    trial.programs.of(trial.object).nim.is_nim
        || trial.matches.iter().any(|found| parse(trial, trial.symbol(found.function)).is_some())
}

/// Leaves out the modules that were edited since the profile. Fails, with the evidence, if the
/// build is of another program, or was made with another compiler or other flags.
pub fn check<'a>(trial: &Trial<'a, '_>) -> Result<Fitting<'a>, String> {
    let scheme = trial.programs.of(trial.object).nim_scheme.or(trial.scheme);
    let parsed = |function| Some((function, scheme?.parse(trial.symbol(function))?));
    let missing: Vec<_> = trial.missing().filter_map(parsed).collect();
    let (renumbered, unknown) = split_renumbered(trial, missing);
    if let Some(function) = foreign(trial, &unknown) {
        return Err(trial.lacks(function));
    }
    let files = || trial.build.units.iter().flat_map(|unit| &unit.files);
    let library = files()
        .find_map(|file| file.strip_suffix("system.nim").filter(|it| it.ends_with(SEPARATORS)));
    let is_in_library = |file: &str| library.is_some_and(|folder| file.starts_with(folder));

    let mut edited = BTreeMap::new();
    let renumbered = renumbered_modules(trial, &renumbered);
    for (&module, &function) in &renumbered {
        let path = trial.scheme.map(|scheme| scheme.module_path(module)).unwrap_or_default();
        let is_named_so = |file: &&String| same_identifier(file_stem(file), file_name(&path));
        let file = files().filter(is_named_so).min_by_key(|file| is_in_library(file));
        let is_library = match file {
            Some(file) => is_in_library(file),
            None => Symbol { tag: module, ..Symbol::default() }.is_in_library(),
        };
        let symbol = parse(trial, trial.symbol(function));
        if !is_library {
            let name = file.map_or("a module", |file| file_name(file));
            edited.insert(name, trial.lacks(function));
        } else if symbol.is_none_or(|it| !it.tag.is_empty()) {
            // A symbol with no tag may be of a generic that an edited module no longer uses.
            return Err(trial.lacks(function));
        }
    }
    for (file, evidence) in trial.edited_sources().into_iter().chain(shifted_sources(trial)) {
        if is_in_library(file) {
            return Err(evidence);
        }
        edited.entry(file_name(file)).or_insert(evidence);
    }
    // An edit also moves the lines in the C of the modules whose generics it uses.
    let changed = trial.changed_units();
    let profiled: HashSet<_> = trial.matches.iter().map(|found| &found.unit.path).collect();
    if 2 * changed.len() > profiled.len() {
        return Err(changed[0].1.clone());
    }
    for (unit, evidence) in &changed {
        let source = module_file(unit).map(|spot| &*unit.files[spot.file as usize]);
        let name = source.filter(|it| !is_in_library(it)).map_or(&*unit.generated, file_name);
        edited.entry(name).or_insert(evidence.clone());
    }

    let is_stale = |found: &Match| {
        let Match { unit, definition, .. } = found;
        let declared = definition.declared.map(|spot| file_name(&unit.files[spot.file as usize]));

        declared.is_some_and(|file| edited.contains_key(file))
            || changed.iter().any(|(changed, _)| changed.path == unit.path)
            || parse(trial, &definition.symbol).is_some_and(|it| renumbered.contains_key(it.tag))
    };
    let mut matches = trial.matches.to_vec();
    if let Some(evidence) = edited.values().next() {
        matches.retain(|found| !is_stale(found));
        if matches.is_empty() {
            return Err(evidence.clone());
        }
    }
    Ok(Fitting { line_tables: trial.line_tables(&matches), matches, edited })
}

/// Lines that are added above a short routine leave it with none of its own in the profile. Returns
/// each file with too many such routines, and the evidence.
fn shifted_sources<'a>(trial: &Trial<'a, '_>) -> Vec<(&'a str, String)> {
    let mut routines = BTreeMap::<(&str, FunctionId), Option<u32>>::new();
    for Match { function, unit, definition } in trial.matches {
        let Some(head) = definition.declared.filter(|_| !unit.directives.is_empty()) else {
            continue;
        };
        let file = &*unit.files[head.file as usize];
        let is_in_file =
            |it: &&(TextId, u32)| file_name(&trial.symbols.texts[it.0]) == file_name(file);
        let lines: Vec<_> =
            trial.lines[*function].iter().filter(is_in_file).map(|it| it.1).collect();
        // A single line may be a sample in inlined code.
        if lines.len() < 2 || definition.made_for.is_some() {
            continue;
        }
        let mut own = definition.lines.clone().filter_map(|line| unit.compiler_origin(line));
        let has_own_line = own.any(|spot| spot.file == head.file && lines.contains(&spot.line));
        // One definition that fits is enough, as perf merges overloads.
        let stray = routines.entry((file, *function)).or_insert(Some(lines[0]));
        if has_own_line {
            *stray = None;
        }
    }
    let routines: Vec<_> = routines.into_iter().map(|((file, _), stray)| (file, stray)).collect();
    let shifted = |of_file: &[(&'a str, Option<u32>)]| {
        let (file, strays) = (of_file[0].0, of_file.iter().filter_map(|it| it.1));
        let is_shifted = strays.clone().count() * TOLERANCE > of_file.len();
        Some((file, no_code(file_name(file), strays.min().filter(|_| is_shifted)?)))
    };
    routines.chunk_by(|a, b| a.0 == b.0).filter_map(shifted).collect()
}

/// The module that numbers a symbol or, if it has no number, the one that declares it.
fn module_of<'s>(symbol: &Symbol<'s>) -> &'s str {
    if symbol.tag.is_empty() { symbol.owner } else { symbol.tag }
}

/// Functions that the build lacks.
type Missing<'s> = Vec<(FunctionId, Symbol<'s>)>;

/// An edit renumbers the rest of its module, so the build has a routine under another id. Returns
/// those, and then the others.
fn split_renumbered<'s>(trial: &Trial, missing: Missing<'s>) -> (Missing<'s>, Missing<'s>) {
    if missing.is_empty() {
        return Default::default();
    }
    let defined =
        trial.definitions().filter(|it| !it.is_static).filter_map(|it| parse(trial, &it.symbol));
    let known: HashSet<_> = defined.map(|it| (it.owner, it.tag, it.stem)).collect();
    missing.into_iter().partition(|(_, it)| known.contains(&(it.owner, it.tag, it.stem)))
}

/// The modules with too many renumbered functions, each with one of them.
fn renumbered_modules<'s>(
    trial: &Trial<'_, 's>,
    renumbered: &Missing<'s>,
) -> BTreeMap<&'s str, FunctionId> {
    if renumbered.is_empty() {
        return BTreeMap::new();
    }
    let mut modules = BTreeMap::<_, (usize, Vec<_>)>::new();
    for it in trial.matched().filter_map(|found| parse(trial, trial.symbol(found.function))) {
        modules.entry(module_of(&it)).or_default().0 += 1;
    }
    for (function, it) in renumbered {
        modules.entry(module_of(it)).or_default().1.push(*function);
    }
    modules.retain(|_, (matched, renumbered)| {
        renumbered.len() * TOLERANCE > *matched || !trial.build.is_named
    });
    modules
        .into_iter()
        .filter_map(|(module, (_, functions))| Some((module, *functions.first()?)))
        .collect()
}

/// Another program shares the library, but has modules of its own.
fn foreign(trial: &Trial, missing: &Missing) -> Option<FunctionId> {
    let (first_missing, _) = missing.first()?;
    let is_outside_library = |(function, symbol): &&(FunctionId, Symbol)| {
        let file = &trial.symbols.texts[trial.symbols.functions[*function].file];
        !symbol.is_in_library() && !file.contains("/lib/")
    };
    let strangers: Vec<_> = missing.iter().filter(is_outside_library).collect();
    let matched: Vec<_> = trial
        .matched()
        .filter_map(|found| Some((found.unit, parse(trial, trial.symbol(found.function))?)))
        .collect();
    let own = matched
        .iter()
        .filter(|(unit, symbol)| !unit.generated.starts_with("@p") && !symbol.is_in_library());
    let is_whole = trial.definitions().any(|it| it.symbol == "NimMainModule");
    let is_foreign = matched.is_empty() || is_whole && strangers.len() > own.count();
    is_foreign.then(|| strangers.first().map_or(*first_missing, |stranger| stranger.0))
}

fn parse<'s>(trial: &Trial, symbol: &'s str) -> Option<Symbol<'s>> {
    trial.scheme?.parse(symbol)
}

//! Judging whether Cython's C or XML is of the build that an object of a profile came from.

use foldhash::HashMap;

use crate::demangle::as_generated;
use crate::demangle::cython::Role;
use crate::mapping::names::bindings::Match;
use crate::mapping::names::generated_c::Unit;
use crate::mapping::names::programs::Programs;
use crate::mapping::names::trial::{TOLERANCE, Trial, no_code};
use crate::model::{FunctionId, Symbols, TextId};
use crate::paths::file_name;

/// Whether the build and the object share more than names that any module may have.
pub fn is_related(trial: &Trial) -> bool {
    trial.matches.iter().any(|found| is_in_module(trial, trial.symbol(found.function)))
}

/// Fails, with the evidence, if the object's symbols or lines are those of another build.
pub fn check(trial: &Trial) -> Result<(), String> {
    check_symbols(trial)?;
    check_xml_lines(trial)
}

/// Cython's XML lists either the wrapper of a `def` or its body. This matches the other by name.
pub fn unlisted_halves<'a>(
    unit: &'a Unit,
    symbols: &Symbols,
    programs: &Programs,
) -> Vec<Match<'a>> {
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

/// A new function changes the counters of those after it.
fn check_symbols(trial: &Trial) -> Result<(), String> {
    let is_c = trial.build.units[0].is_c();
    let is_listed = |&function: &FunctionId| {
        let symbol = trial.symbol(function);
        let role = trial.programs.cython_scopes.parse(symbol).map(|parsed| parsed.role);
        let can_be_left_out =
            !is_c && ["lambda", "genexpr", "_fuse_"].iter().any(|word| symbol.contains(word));
        is_in_module(trial, symbol)
            && matches!(role, Some(Role::Cdef | Role::Def | Role::Wrapper))
            && !can_be_left_out
    };
    let missing: Vec<_> = trial.missing().filter(is_listed).collect();
    let allowed = if is_c { 0 } else { trial.matches.len() / TOLERANCE };
    if missing.len() > allowed { Err(trial.lacks(missing[0])) } else { Ok(()) }
}

/// The XML cannot show which lines are code, but most functions must lie where it puts them.
fn check_xml_lines(trial: &Trial) -> Result<(), String> {
    let in_xml: Vec<_> = trial.matched().filter(|found| !found.unit.is_c()).collect();
    let strays = in_xml.iter().filter_map(|found| {
        let mut lines = trial.lines[found.function].clone();
        lines.retain(|(file, _)| file_name(&trial.symbols.texts[*file]) == found.unit.generated);
        (!starts_where_declared(found, &lines)).then(|| no_code(&found.unit.generated, lines[0].1))
    });
    let mut strays: Vec<_> = strays.collect();
    if strays.len() * 4 > in_xml.len() { Err(strays.swap_remove(0)) } else { Ok(()) }
}

fn is_in_module(trial: &Trial, symbol: &str) -> bool {
    let parsed = trial.programs.cython_scopes.parse(symbol);
    let rest = parsed.as_ref().and_then(|it| it.name.strip_prefix(&trial.build.units[0].module));
    rest.is_some_and(|rest| rest.starts_with('.') || trial.build.units[0].module.is_empty())
}

/// Whether Cython's XML puts any of a function's C lines at or just after its declaration, or has
/// nothing to say of them.
fn starts_where_declared(found: &Match, lines: &[(TextId, u32)]) -> bool {
    let Some(declared) = found.definition.declared else { return true };
    let others = found.unit.definitions.iter().filter_map(|definition| definition.declared);
    let others = others.filter(|spot| spot.file == declared.file);
    let next = others.map(|spot| spot.line).filter(|&line| line > declared.line).min();
    let own = declared.line.saturating_sub(1)..next.unwrap_or(u32::MAX);
    let mut origins = lines.iter().filter_map(|(_, line)| found.unit.origin(*line)).peekable();
    origins.peek().is_none() || origins.any(|spot| own.contains(&spot.line))
}

//! Judging whether a nimcache is the one that an object of a profile came from.

use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::demangle::nim::{Scheme, Survey, Symbol};
use crate::mapping::names::generated_c::{Build, Definition, Generator, Unit};
use crate::mapping::names::programs::Program;
use crate::mapping::names::trial::{TOLERANCE, Trial};
use crate::model::FunctionId;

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

/// Fails, with the evidence, if the object's symbols are those of another build.
pub fn check(trial: &Trial) -> Result<(), String> {
    let scheme = trial.programs.of(trial.object).nim_scheme.or(trial.scheme);
    let parsed = |function| Some((function, scheme?.parse(trial.symbol(function))?));
    let missing: Vec<_> = trial.missing().filter_map(parsed).collect();
    if missing.is_empty() {
        return Ok(());
    }
    let evidence = renumbered(trial, &missing).or_else(|| foreign(trial, &missing));
    evidence.map_or(Ok(()), |function| Err(trial.lacks(function)))
}

/// An edit renumbers the rest of its module, so the build has a routine under another id.
fn renumbered(trial: &Trial, missing: &[(FunctionId, Symbol)]) -> Option<FunctionId> {
    let defined =
        trial.definitions().filter(|it| !it.is_static).filter_map(|it| parse(trial, &it.symbol));
    let known: HashSet<_> = defined.map(|it| (it.owner, it.tag, it.stem)).collect();
    let mut modules = BTreeMap::<_, (usize, Vec<_>)>::new();
    for it in trial.matched().filter_map(|found| parse(trial, trial.symbol(found.function))) {
        modules.entry((it.owner, it.tag)).or_default().0 += 1;
    }
    for (function, it) in
        missing.iter().filter(|(_, it)| known.contains(&(it.owner, it.tag, it.stem)))
    {
        modules.entry((it.owner, it.tag)).or_default().1.push(*function);
    }
    let is_stale = |(matched, renumbered): &(usize, Vec<_>)| {
        renumbered.len() * TOLERANCE > *matched || !trial.build.is_named
    };
    modules.into_values().filter(is_stale).find_map(|(_, functions)| functions.first().copied())
}

/// Another program shares the library, but has modules of its own.
fn foreign(trial: &Trial, missing: &[(FunctionId, Symbol)]) -> Option<FunctionId> {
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
    is_foreign.then(|| strangers.first().map_or(missing[0].0, |stranger| stranger.0))
}

fn parse<'s>(trial: &Trial, symbol: &'s str) -> Option<Symbol<'s>> {
    trial.scheme?.parse(symbol)
}

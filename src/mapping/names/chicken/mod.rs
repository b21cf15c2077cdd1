//! CHICKEN Scheme: its C, and the names of its procedures.

mod c_markers;
mod definitions;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use foldhash::HashMap;

pub use self::c_markers::{detect, read};
use self::definitions::Definitions;
use super::decoded::Claims;
use super::generated_c::{Procedure, Translation, Unit};
use super::name::{Language, Name, SourceLine, bracketed, line_qualifier};
use super::paths::file_stem;
use super::source_files::SourceFiles;
use super::subject::{Context, Subject};
use super::trial::Trial;
use crate::demangle::as_generated;
use crate::demangle::chicken::is_numbered;
use crate::model::Symbols;
use crate::paths::file_name;

/// C that only lies beside a program must have this many of its numbers, and lack none.
const MIN_WITNESSES: usize = 3;

/// The files of the functions or, without those, the C that is named like their program.
pub fn expected_c(symbols: &Symbols) -> Vec<String> {
    let (mut paths, mut without_file) = (BTreeSet::new(), BTreeMap::<_, usize>::new());
    for (id, function) in symbols.functions.iter() {
        let symbol = &symbols.texts[function.symbol];
        if symbol.starts_with("f_") && is_numbered(as_generated(symbol)) {
            match &symbols.texts[function.file] {
                "" => *without_file.entry(symbols.object_path(id)).or_default() += 1,
                file => _ = paths.insert(file),
            }
        }
    }
    without_file.retain(|object, count| *count >= MIN_WITNESSES && !object.is_empty());
    let beside = without_file.keys().map(|object| Path::new(object).with_extension("c"));
    let beside = beside.map(|path| path.to_string_lossy().into_owned());
    paths.into_iter().map(str::to_owned).chain(beside).collect()
}

/// An edit renumbers the functions. Each unit counts from the start, so a number without a file
/// can be believed only if no unit is missing.
pub fn check(trial: &Trial) -> Result<(), String> {
    for function in trial.missing().filter(|&function| is_numbered(trial.symbol(function))) {
        let file = file_name(&trial.symbols.texts[trial.symbols.functions[function].file]);
        if file.is_empty() {
            return Err(trial.lacks(function) + "; without -g, the C of every unit is needed");
        }
        if trial.build.units.iter().any(|unit| unit.generated == file) {
            return Err(trial.lacks(function));
        }
    }
    Ok(())
}

pub fn claim(
    subjects: &[Subject],
    context: &Context,
    sources: &mut SourceFiles,
    claims: &mut Claims,
) {
    let mut definitions = HashMap::default();
    for subject in subjects {
        let Some((unit, procedure)) = sole_procedure(subject) else { continue };
        let file = &unit.files[0];
        let definitions = definitions.entry(file).or_insert_with(|| {
            Definitions::read(
                &sources
                    .read(file, context.options, |text| Some(text.to_vec()))
                    .unwrap_or_default(),
            )
        });
        let declared = SourceLine { file: file.clone(), line: definitions.line(&procedure.path) };
        let module = if procedure.module.is_empty() { file_stem(file) } else { &procedure.module };
        let base =
            if procedure.path.is_empty() { "<toplevel>".into() } else { procedure.path.join(".") };
        let language = if procedure.entry == subject.symbol {
            Language::Chicken
        } else {
            Language::Continuation
        };
        let qualifiers =
            vec![line_qualifier(Some(&declared)), bracketed(&procedure.entry), bracketed(file)];
        let name = Name::in_module(module, &base, language);
        claims.insert(subject.id, Name { declared: Some(declared), qualifiers, ..name });
    }
}

/// Without files, the profiler has made one function of all that have one number.
fn sole_procedure<'a>(subject: &Subject<'a>) -> Option<(&'a Unit, &'a Procedure)> {
    let mut procedures = subject.matches.iter().filter_map(|found| match &found.unit.translation {
        Some(Translation::Chicken(procedures)) => {
            Some((found.unit, procedures.get(subject.symbol)))
        }
        _ => None,
    });
    let (unit, procedure) = procedures.next()?;
    let is_sole = procedures.all(|(other, same)| other.files == unit.files && same == procedure);
    is_sole.then_some((unit, procedure?))
}

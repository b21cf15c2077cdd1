//! Naming the functions that mypyc compiled.

use std::collections::BTreeMap;

use super::{GROUP_SUFFIX, library_name};
use crate::demangle::decoded::Decoded;
use crate::demangle::mypyc::{Owner, Scopes, is_evidence};
use crate::mapping::names::decoded::Claims;
use crate::mapping::names::generated_c::{PythonModules, Spot, Translation, Unit};
use crate::mapping::names::name::{Language, Name, SourceLine};
use crate::mapping::names::programs::SymbolOrigin;
use crate::mapping::names::source_files::SourceFiles;
use crate::mapping::names::subject::{Context, Subject};
use crate::model::ObjectId;
use crate::paths::file_name;

pub fn claim(subjects: &[Subject], context: &Context, _: &mut SourceFiles, claims: &mut Claims) {
    let mut libraries = BTreeMap::<ObjectId, Library>::new();
    for subject in subjects.iter().filter(|subject| is_evidence(subject.symbol)) {
        libraries.entry(subject.function.object).or_default();
    }
    if libraries.is_empty() {
        return;
    }
    for subject in subjects {
        if let Some(library) = libraries.get_mut(&subject.function.object) {
            library.learn(subject);
        }
    }
    for subject in subjects {
        let Some(library) = libraries.get(&subject.function.object) else { continue };
        // What has no prefix may be of other C that the library holds.
        let may_be_own = context.programs.origin == SymbolOrigin::Profile
            && (subject.file.is_empty() || file_name(subject.file).starts_with("__native"));
        if (may_be_own || is_evidence(subject.symbol))
            && let Some(owner) = library.scopes.owner(subject.symbol)
        {
            let (path, declared) = library.locate(&owner, context.symbols.object_path(subject.id));
            let (module, name) = path.rsplit_once('.').unwrap_or(("", &path));
            let (module, name) = (module.into(), name.into());
            let detail = owner.lambda_number().into();
            let decoded =
                Decoded { module, name, detail, roles: owner.roles, ..Decoded::default() };
            claims.insert(subject.id, Name::decoded(&decoded, declared, subject, Language::Mypyc));
        }
    }
}

#[derive(Default)]
struct Library<'a> {
    scopes: Scopes,
    units: Vec<(&'a Unit, &'a PythonModules)>,
}

impl<'a> Library<'a> {
    fn learn(&mut self, subject: &Subject<'a>) {
        self.scopes.learn(subject.symbol);
        for unit in subject.matches.iter().map(|found| found.unit) {
            if let Some(Translation::Mypyc(modules)) = &unit.translation
                && !self.units.iter().any(|&(known, _)| std::ptr::eq(known, unit))
            {
                self.units.push((unit, modules));
                unit.definitions.iter().for_each(|it| self.scopes.learn(&it.symbol));
                modules
                    .functions
                    .iter()
                    .for_each(|(path, it)| self.scopes.learn_name(path, &it.name));
            }
        }
    }

    /// The owner's path with all of its module that is known, and its declaration.
    fn locate(&self, owner: &Owner, object: &str) -> (String, Option<SourceLine>) {
        let in_c = self
            .units
            .iter()
            .filter_map(|&(unit, modules)| Some((unit, modules, modules.split(&owner.path)?)));
        if let Some((unit, modules, (module, rest))) = in_c.min_by_key(|(.., (_, rest))| rest.len())
        {
            let line =
                modules.functions.get(&owner.compiled_as).map_or(0, |function| function.line);
            let declared = module.file.map(|file| unit.place(Spot { file, line }));
            return (format!("{}.{rest}", module.name), declared);
        }
        let module =
            library_name(object).and_then(|library| match library.strip_suffix(GROUP_SUFFIX) {
                Some(group) => self.scopes.omits_module().then_some(group),
                None => (self.scopes.omits_module()
                    || owner.path.split('.').next() != Some(library))
                .then_some(library),
            });
        (module.map_or(owner.path.clone(), |module| format!("{module}.{}", owner.path)), None)
    }
}

//! Judging whether a build is the one that an object of a profile came from.

use std::collections::BTreeMap;

use foldhash::{HashMap, HashSet};

use super::bind::{Lines, Match};
use super::files::{Build, Definition, Generator, Unit};
use super::paths::is_suffix;
use super::programs::Programs;
use crate::demangle::as_generated;
use crate::demangle::cython::Role;
use crate::demangle::nim::{Scheme, Symbol};
use crate::files::file_name;
use crate::model::{FunctionId, ObjectId, Symbols, TextId};

/// A build may lack one in this many of a module's symbols, or of a file's lines: a nimcache can be
/// a part of the whole, and link-time optimisation moves code between files.
const TOLERANCE: usize = 8;

type LineTables<'a> = Vec<((FunctionId, TextId), &'a Unit)>;

pub enum Fit<'a> {
    /// With the units whose lines are those of a function's generated file.
    Fits(LineTables<'a>),
    /// With the evidence, for the user.
    Contradicted(String),
    /// They share only names that any program may have.
    Unrelated,
}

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
    pub fn judge(&self) -> Fit<'a> {
        let mut symbols = self.matches.iter().map(|found| self.symbol(found.function));
        let is_related = match self.build.generator {
            Generator::Nim => {
                let program = self.programs.of(self.object);
                program.nim.is_nim || symbols.any(|symbol| self.nim(symbol).is_some())
            }
            Generator::Cython => symbols.any(|symbol| self.in_cython_module(symbol)),
            Generator::Other => true,
        };
        if !is_related {
            return Fit::Unrelated;
        }
        let checked = match self.build.generator {
            Generator::Nim => self.check_nim_symbols(),
            Generator::Cython => self.check_cython_symbols().and_then(|()| self.check_xml_lines()),
            Generator::Other => Ok(()),
        };
        let tables =
            checked.and_then(|()| self.check_source_lines()).and_then(|()| self.line_tables());
        tables.map_or_else(Fit::Contradicted, Fit::Fits)
    }

    fn check_nim_symbols(&self) -> Result<(), String> {
        let scheme = self.programs.of(self.object).nim_scheme.or(self.scheme);
        let parse = |function| Some((function, scheme?.parse(self.symbol(function))?));
        let missing: Vec<_> = self.missing().filter_map(parse).collect();
        if missing.is_empty() {
            return Ok(());
        }
        let evidence = self.renumbered(&missing).or_else(|| self.foreign(&missing));
        evidence.map_or(Ok(()), |function| Err(self.lacks(function)))
    }

    /// An edit renumbers the rest of its module, so the build has a routine under another id.
    fn renumbered(&self, missing: &[(FunctionId, Symbol)]) -> Option<FunctionId> {
        let defined =
            self.definitions().filter(|it| !it.is_static).filter_map(|it| self.nim(&it.symbol));
        let known: HashSet<_> = defined.map(|it| (it.owner, it.tag, it.stem)).collect();
        let mut modules = BTreeMap::<_, (usize, Vec<_>)>::new();
        for it in self.matched().filter_map(|found| self.nim(self.symbol(found.function))) {
            modules.entry((it.owner, it.tag)).or_default().0 += 1;
        }
        for (function, it) in
            missing.iter().filter(|(_, it)| known.contains(&(it.owner, it.tag, it.stem)))
        {
            modules.entry((it.owner, it.tag)).or_default().1.push(*function);
        }
        let is_stale = |(matched, renumbered): &(usize, Vec<_>)| {
            renumbered.len() * TOLERANCE > *matched || !self.build.is_named
        };
        modules.into_values().filter(is_stale).find_map(|(_, functions)| functions.first().copied())
    }

    /// Another program shares the library, but has modules of its own.
    fn foreign(&self, missing: &[(FunctionId, Symbol)]) -> Option<FunctionId> {
        let is_outside_library = |(function, symbol): &&(FunctionId, Symbol)| {
            let file = &self.symbols.texts[self.symbols.functions[*function].file];
            !symbol.is_in_library() && !file.contains("/lib/")
        };
        let strangers: Vec<_> = missing.iter().filter(is_outside_library).collect();
        let matched: Vec<_> = self
            .matched()
            .filter_map(|found| Some((found.unit, self.nim(self.symbol(found.function))?)))
            .collect();
        let own = matched
            .iter()
            .filter(|(unit, symbol)| !unit.generated.starts_with("@p") && !symbol.is_in_library());
        let is_whole = self.definitions().any(|it| it.symbol == "NimMainModule");
        let is_foreign = matched.is_empty() || is_whole && strangers.len() > own.count();
        is_foreign.then(|| strangers.first().map_or(missing[0].0, |stranger| stranger.0))
    }

    /// A new function changes the counters of those after it.
    fn check_cython_symbols(&self) -> Result<(), String> {
        let is_c = self.build.units[0].is_c();
        let is_listed = |&function: &FunctionId| {
            let symbol = self.symbol(function);
            let role = self.programs.cython_scopes.parse(symbol).map(|parsed| parsed.role);
            let can_be_left_out =
                !is_c && ["lambda", "genexpr", "_fuse_"].iter().any(|word| symbol.contains(word));
            self.in_cython_module(symbol)
                && matches!(role, Some(Role::Cdef | Role::Def | Role::Wrapper))
                && !can_be_left_out
        };
        let missing: Vec<_> = self.missing().filter(is_listed).collect();
        let allowed = if is_c { 0 } else { self.matches.len() / TOLERANCE };
        if missing.len() > allowed { Err(self.lacks(missing[0])) } else { Ok(()) }
    }

    /// The XML cannot show which lines are code, but most functions must lie where it puts them.
    fn check_xml_lines(&self) -> Result<(), String> {
        let in_xml: Vec<_> = self.matched().filter(|found| !found.unit.is_c()).collect();
        let strays = in_xml.iter().filter_map(|found| {
            let mut lines = self.lines[found.function].clone();
            lines.retain(|(file, _)| file_name(&self.symbols.texts[*file]) == found.unit.generated);
            (!starts_where_declared(found, &lines))
                .then(|| no_code(&found.unit.generated, lines[0].1))
        });
        let mut strays: Vec<_> = strays.collect();
        if strays.len() * 4 > in_xml.len() { Err(strays.swap_remove(0)) } else { Ok(()) }
    }

    /// Where the compiler obeyed `#line`, the profile's lines must be ones that the C has code for.
    fn check_source_lines(&self) -> Result<(), String> {
        let mut unseen = BTreeMap::<&str, HashSet<u32>>::new();
        for found in self.matches.iter().filter(|found| !found.unit.directives.is_empty()) {
            let Some(declared) = found.definition.declared else { continue };
            let source = file_name(&found.unit.files[declared.file as usize]);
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
        match unseen.iter().find(|(file, lines)| lines.len() * TOLERANCE > counts[*file]) {
            Some((file, lines)) => Err(no_code(file, *lines.iter().min().unwrap_or(&0))),
            None => Ok(()),
        }
    }

    /// Where the profile has generated lines, each must be code that its function can have run.
    fn line_tables(&self) -> Result<LineTables<'a>, String> {
        let mut tables = Vec::new();
        for found in self.matches.iter().filter(|found| found.unit.can_be_profiled_by_line()) {
            let Match { function, unit, .. } = *found;
            for lines in self.lines[function].chunk_by(|a, b| a.0 == b.0) {
                if file_name(&self.symbols.texts[lines[0].0]) != unit.generated {
                    continue;
                }
                match lines.iter().find(|(_, line)| !self.can_have_run(found, *line)) {
                    None => tables.push(((function, lines[0].0), unit)),

                    Some((_, line)) => return Err(no_code(&unit.generated, *line)),
                }
            }
        }
        // In the XML, the lines of a function that Cython added pose as lines of the module.
        let added =
            self.matches.iter().filter(|it| !it.unit.is_c() && it.definition.declared.is_none());
        let added: HashSet<_> = added.map(|found| found.function).collect();
        tables.retain(|((function, _), unit)| unit.is_c() || !added.contains(function));
        Ok(tables)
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

    fn nim<'s>(&self, symbol: &'s str) -> Option<Symbol<'s>> {
        self.scheme?.parse(symbol)
    }

    fn in_cython_module(&self, symbol: &str) -> bool {
        let parsed = self.programs.cython_scopes.parse(symbol);
        let rest = parsed.as_ref().and_then(|it| it.name.strip_prefix(&self.build.units[0].module));
        rest.is_some_and(|rest| rest.starts_with('.') || self.build.units[0].module.is_empty())
    }

    fn symbol(&self, function: FunctionId) -> &'t str {
        as_generated(&self.symbols.texts[self.symbols.functions[function].symbol])
    }

    fn definitions(&self) -> impl Iterator<Item = &'a Definition> {
        self.build.units.iter().flat_map(|unit| &unit.definitions)
    }

    /// A match for each distinct symbol that the build defines.
    fn matched(&self) -> impl Iterator<Item = &Match<'a>> {
        let mut seen = HashSet::default();
        self.matches.iter().filter(move |found| seen.insert(self.symbol(found.function)))
    }

    /// A function of the object for each distinct symbol that it does not.
    fn missing(&self) -> impl Iterator<Item = FunctionId> {
        let mut seen: HashSet<_> =
            self.matches.iter().map(|found| self.symbol(found.function)).collect();
        let functions = self.symbols.functions.iter().filter(|(_, it)| it.object == self.object);
        functions.map(|(id, _)| id).filter(move |&id| seen.insert(self.symbol(id)))
    }

    fn lacks(&self, function: FunctionId) -> String {
        format!("it lacks `{}`", self.symbol(function))
    }
}

/// Whether Cython's XML puts any of a function's C lines at or just after its declaration, or has
/// nothing to say of them.
fn starts_where_declared(found: &Match, lines: &[(TextId, u32)]) -> bool {
    let Some(declared) = found.definition.declared else { return true };
    let others = found.unit.definitions.iter().filter_map(|definition| definition.declared);
    let next = others.map(|spot| spot.line).filter(|&line| line > declared.line).min();
    let own = declared.line.saturating_sub(1)..next.unwrap_or(u32::MAX);
    let mut origins = lines.iter().filter_map(|(_, line)| found.unit.origin(*line)).peekable();
    origins.peek().is_none() || origins.any(|spot| own.contains(&spot.line))
}

/// Removes the source lines that the compiler gives to some line of a unit's code.
fn strike_covered_lines(unit: &Unit, unseen: &mut BTreeMap<&str, HashSet<u32>>) {
    let mut covered: Vec<_> =
        unit.files.iter().map(|file| unseen.contains_key(file_name(file)).then(Vec::new)).collect();
    let ends =
        unit.directives.iter().skip(1).map(|next| next.at).chain([unit.has_code.len() as u32]);
    for (directive, end) in unit.directives.iter().zip(ends) {
        let Some(spot) = directive.spot else { continue };
        if let Some(lines) = &mut covered[spot.file as usize] {
            let code = (directive.at..end).filter(|&line| unit.has_code(line));
            lines.extend(code.map(|line| spot.line.saturating_add(line - directive.at)));
        }
    }
    for (file, lines) in unit.files.iter().zip(covered) {
        if let Some(unseen) = unseen.get_mut(file_name(file)) {
            lines.into_iter().flatten().for_each(|line| _ = unseen.remove(&line));
        }
    }
}

fn no_code(file: &str, line: u32) -> String {
    format!("it has no such code at {file}:{line}")
}

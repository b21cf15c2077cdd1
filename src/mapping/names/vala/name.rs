//! Naming a C function after the Vala declaration that it was made for.

use std::collections::BTreeMap;

use bstr::ByteSlice;
use foldhash::HashMap;

use super::is_source;
use super::outline::{Declaration, Outline};
use crate::demangle::decoded::Decoded;
use crate::demangle::vala;
use crate::mapping::names::decoded::Claims;
use crate::mapping::names::generated_c::Translation;
use crate::mapping::names::name::{Language, Name, SourceLine};
use crate::mapping::names::paths::file_stem;
use crate::mapping::names::source_files::SourceFiles;
use crate::mapping::names::subject::{Context, Subject};
use crate::mapping::names::trial::TOLERANCE;
use crate::model::{Frame, FunctionId, Symbols, TextId};
use crate::paths::file_name;

/// A function that may be declared in a source file.
struct Candidate<'a> {
    subject: &'a Subject<'a>,
    /// Its lines there: all of them in order if the C is at hand, and else those of the profile.
    lines: Vec<u32>,
    has_c: bool,
}

/// The frames that lie in Vala files.
pub fn source_frames(symbols: &Symbols) -> impl Iterator<Item = &Frame> {
    let mut last = (TextId::EMPTY, false);
    symbols.frames.iter().map(|(_, frame)| frame).filter(move |frame| {
        if frame.file != last.0 {
            last = (frame.file, is_source(&symbols.texts[frame.file]));
        }
        last.1
    })
}

pub fn claim(
    subjects: &[Subject],
    context: &Context,
    sources: &mut SourceFiles,
    claims: &mut Claims,
) {
    let read = |(file, candidates)| {
        let text = sources.read(file, context.options, |text| Some(text.to_vec()))?;
        Some((file, Outline::read(&text.to_str_lossy()), candidates))
    };
    let files: Vec<(&str, _, Vec<Candidate>)> =
        candidates(subjects, context.symbols).into_iter().filter_map(read).collect();
    let mut wrappers = Vec::new();
    for (file, outline, candidates) in &files {
        let is_current = is_current(outline, candidates);
        for candidate in candidates {
            let subject = candidate.subject;
            let found = match outline.find(subject.symbol) {
                Some((declaration, role)) => {
                    let line = if is_current { *declaration.lines.start() } else { 0 };
                    Some((decoded(declaration, role, file), line))
                }
                None if is_current => candidate.by_lines(outline, file),
                None => None,
            };
            match found {
                Some((decoded, line)) => {
                    _ = claims.insert(subject.id, name(&decoded, file, line, subject))
                }
                None => wrappers.push(subject),
            }
        }
    }
    // A wrapper stands in the file that uses its method as a delegate.
    for subject in wrappers {
        let found = vala::wrapped(subject.symbol).find_map(|symbol| {
            files
                .iter()
                .find_map(|(file, outline, it)| Some((file, outline, it, outline.find(symbol)?.0)))
        });
        if let Some((file, outline, candidates, declaration)) = found {
            let line = if is_current(outline, candidates) { *declaration.lines.start() } else { 0 };
            let decoded = decoded(declaration, "wrapper", file);
            claims.entry(subject.id).or_insert(name(&decoded, file, line, subject));
        }
    }
}

/// For each source file, the functions that its C defines or that have lines in it.
fn candidates<'a>(
    subjects: &'a [Subject],
    symbols: &'a Symbols,
) -> BTreeMap<&'a str, Vec<Candidate<'a>>> {
    let mut profiled = HashMap::<FunctionId, BTreeMap<&str, Vec<u32>>>::default();
    // Where the C is gone, its name still shows the source of the functions that have no lines there.
    let mut by_c_file = HashMap::default();
    for frame in source_frames(symbols) {
        let (source, function) = (&symbols.texts[frame.file], &symbols.functions[frame.function]);
        let lines = profiled.entry(frame.function).or_default().entry(source).or_default();
        lines.extend(Some(frame.line).filter(|&line| line > 0));
        // C that valac does not keep is called `name.vala.c`.
        let c_stem = file_stem(&symbols.texts[function.file]);
        if c_stem == file_stem(source) || c_stem == file_name(source) {
            by_c_file.insert(function.file, source);
        }
    }
    let mut by_file = BTreeMap::<_, Vec<_>>::new();
    for subject in subjects {
        let in_c = subject
            .matches
            .iter()
            .find(|it| matches!(it.unit.translation, Some(Translation::Vala)));
        if let Some(found) = in_c {
            let (unit, range) = (found.unit, &found.definition.lines);
            let later =
                &unit.directives[unit.directives.partition_point(|it| it.at < range.start)..];
            let spots = later.iter().take_while(|it| it.at < range.end).filter_map(|it| it.spot);
            for (file, index) in unit.files.iter().zip(0..).filter(|(file, _)| is_source(file)) {
                let lines = spots.clone().filter(|it| it.file == index).map(|it| it.line).collect();
                by_file.entry(&**file).or_default().push(Candidate { subject, lines, has_c: true });
            }
        } else if !by_c_file.is_empty() || !profiled.is_empty() {
            let mut files = profiled.remove(&subject.id).unwrap_or_default();
            if let Some(source) = by_c_file.get(&subject.function.file) {
                files.entry(source).or_default();
            }
            for (file, lines) in files {
                by_file.entry(file).or_default().push(Candidate { subject, lines, has_c: false });
            }
        }
    }
    by_file
}

/// Whether the functions lie where the source declares them. After an edit only the names hold.
fn is_current(outline: &Outline, candidates: &[Candidate]) -> bool {
    let fits = candidates.iter().filter(|it| !it.lines.is_empty()).filter_map(|candidate| {
        let (declaration, _) = outline.find(candidate.subject.symbol)?;
        let is_own =
            |line: &u32| declaration.lines.contains(line) || *line == declaration.type_line;
        Some(candidate.lines.iter().any(is_own))
    });
    let fits: Vec<_> = fits.collect();
    fits.iter().filter(|&&fits| !fits).count() * TOLERANCE <= fits.len()
}

impl Candidate<'_> {
    /// For a function whose name does not follow from a declaration in the file.
    fn by_lines(&self, outline: &Outline, file: &str) -> Option<(Decoded, u32)> {
        let (symbol, &first) = (self.subject.symbol, self.lines.first()?);
        let holds_all =
            |lines: &std::ops::RangeInclusive<u32>| self.lines.iter().all(|it| lines.contains(it));
        // Members come before their type.
        let mut holders = outline.declarations.iter().filter(|it| holds_all(&it.lines));
        let Some((counter, is_wrapper)) = vala::lambda(symbol) else {
            // An attribute in another file may have changed the prefix.
            let is_named = |it: &&Declaration| {
                let start = symbol.strip_suffix("_co").unwrap_or(symbol).strip_suffix(&it.name);
                start.is_some_and(|start| start.ends_with('_'))
            };
            let (declaration, role) = if let Some(role) = vala::closure_role(symbol) {
                (holders.next()?, role)
            } else if let Some(method) = holders.clone().find(is_named) {
                (method, "")
            } else {
                (holders.rfind(|it| *it.lines.start() == first)?, vala::type_role(symbol)?)
            };
            return Some((decoded(declaration, role, file), *declaration.lines.start()));
        };
        let starts = outline.lambdas.iter().filter(|lines| holds_all(lines)).map(|it| *it.start());
        let (outermost, innermost) = (starts.clone().min()?, starts.max()?);
        // A few samples in one lambda may as well be of the lambda around it.
        let line =
            if outermost == innermost || self.has_c && innermost <= first { innermost } else { 0 };
        let mut decoded = decoded(holders.next()?, if is_wrapper { "wrapper" } else { "" }, file);
        decoded.name += ".<lambda>";
        Some((Decoded { detail: counter.into(), ..decoded }, line))
    }
}

/// A function outside any namespace is in the module of its file.
fn decoded(declaration: &Declaration, role: &str, file: &str) -> Decoded {
    let is_free = declaration.scope.is_empty() && !declaration.name.starts_with(char::is_uppercase);
    Decoded {
        module: if is_free { file_stem(file).into() } else { declaration.scope.clone() },
        name: declaration.name.clone(),
        roles: if role.is_empty() { Vec::new() } else { vec![role.into()] },
        ..Decoded::default()
    }
}

fn name(decoded: &Decoded, file: &str, line: u32, subject: &Subject) -> Name {
    Name::decoded(decoded, Some(SourceLine { file: file.into(), line }), subject, Language::Vala)
}

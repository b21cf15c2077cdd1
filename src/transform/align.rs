//! Moving a base's files and lines to where they are in the build that it is compared with.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{Body, FunctionId, IdVec, Profile, TextId};
use crate::paths::{SEPARATORS, file_name};

/// A file that was built in another folder gets the profile's path, and a function that has moved
/// within its file gets the profile's lines.
pub fn align_sources(base: &mut Profile, profile: &Profile) -> Result<()> {
    let (moved_files, shifts) = (moved_files(base, profile), shifts(base, profile));
    if moved_files.is_empty() && shifts.iter().all(|&shift| shift == 0) {
        return Ok(());
    }
    base.edit_symbols(|edit| {
        let files: HashMap<_, _> =
            moved_files.into_iter().map(|(old, new)| (old, edit.texts.intern(new))).collect();
        let moved = |file: TextId| files.get(&file).copied().unwrap_or(file);
        let shifted =
            |line: u32, shift| if line == 0 { 0 } else { line.saturating_add_signed(shift) };
        for frame in edit.frames.iter_mut() {
            if frame.file == edit.functions[frame.function].file {
                frame.line = shifted(frame.line, shifts[frame.function]);
            }
            frame.file = moved(frame.file);
        }
        for (function, &shift) in edit.functions.iter_mut().zip(shifts.iter()) {
            (function.file, function.line) = (moved(function.file), shifted(function.line, shift));
        }
    })
}

/// The files that only the base has, each with the one that only the profile has and that ends
/// most like it, if that is so from both sides.
fn moved_files<'p>(base: &Profile, profile: &'p Profile) -> Vec<(TextId, &'p str)> {
    let (before, after) = (files_of(base), files_of(profile));
    let mut namesakes = HashMap::<_, [Vec<&str>; 2]>::default();
    for &path in before.keys().filter(|path| !after.contains_key(*path)) {
        namesakes.entry(file_name(path)).or_default()[0].push(path);
    }
    for &path in after.keys().filter(|path| !before.contains_key(*path)) {
        namesakes.entry(file_name(path)).or_default()[1].push(path);
    }
    let mut moved = Vec::new();
    for [gone, new] in namesakes.values() {
        for &old in gone {
            let partner = most_alike(old, new).filter(|path| most_alike(path, gone) == Some(old));
            moved.extend(partner.map(|path| (before[old], &profile.symbols.texts[after[path]])));
        }
    }
    moved.sort_unstable();
    moved
}

fn files_of(profile: &Profile) -> HashMap<&str, TextId> {
    let symbols = &profile.symbols;
    let declaring = symbols.functions.iter().map(|(_, function)| function.file);
    let files: HashSet<_> = symbols.frames.iter().map(|(_, it)| it.file).chain(declaring).collect();
    let known = files.into_iter().filter(|&file| file != TextId::EMPTY);
    known.map(|file| (&symbols.texts[file], file)).collect()
}

/// The one path that has the most last components in common with another.
fn most_alike<'p>(path: &str, others: &[&'p str]) -> Option<&'p str> {
    let common = |other: &str| {
        path.rsplit(SEPARATORS).zip(other.rsplit(SEPARATORS)).take_while(|(a, b)| a == b).count()
    };
    let most = others.iter().map(|other| common(other)).max()?;
    let mut best = others.iter().filter(|other| common(other) == most);
    best.next().copied().filter(|_| best.next().is_none())
}

/// Where a function begins, and the lines that it has in its own file.
#[derive(Clone, Default)]
struct Span {
    declared: u32,
    /// Where calls enter it, which may be a line of inlined code.
    entered: u32,
    lines: HashSet<u32>,
}

/// How many lines further down each of the base's functions is in the profile.
fn shifts(base: &Profile, profile: &Profile) -> IdVec<FunctionId, i32> {
    let mut shifts = base.symbols.functions.map(|_| 0);
    let (before, after) = (spans(base), spans(profile));
    let counterparts = by_name(profile);
    for (key, old) in by_name(base) {
        if let (Some(old), Some(&Some(new))) = (old, counterparts.get(&key)) {
            shifts[old] = shift(&before[old], &after[new]).unwrap_or(0);
        }
    }
    shifts
}

fn shift(before: &Span, after: &Span) -> Option<i32> {
    let distance = |from: u32, to: u32| to.checked_signed_diff(from).filter(|_| from > 0 && to > 0);
    if let Some(shift) = distance(before.declared, after.declared) {
        return Some(shift);
    }
    let overlap = |shift| {
        let moved = before.lines.iter().map(|line| line.saturating_add_signed(shift));
        moved.filter(|line| after.lines.contains(line)).count()
    };
    distance(before.entered, after.entered).filter(|&shift| overlap(shift) > overlap(0))
}

fn spans(profile: &Profile) -> IdVec<FunctionId, Span> {
    let symbols = &profile.symbols;
    let mut spans = symbols.functions.map(|it| Span { declared: it.line, ..Span::default() });
    let Body::Graph(graph) = &profile.body else { return spans };
    for (_, frame) in symbols.frames.iter() {
        if frame.line > 0 && frame.file == symbols.functions[frame.function].file {
            spans[frame.function].lines.insert(frame.line);
        }
    }
    for entry in graph.calls().map(|(call, _)| &symbols.frames[call.to.frame]) {
        if spans[entry.function].entered == 0
            && entry.file == symbols.functions[entry.function].file
        {
            spans[entry.function].entered = entry.line;
        }
    }
    spans
}

/// The functions by their names and those of their files, unless several share both.
fn by_name(profile: &Profile) -> HashMap<(&str, &str), Option<FunctionId>> {
    let symbols = &profile.symbols;
    let mut functions = HashMap::default();
    for (id, function) in symbols.functions.iter() {
        let key = (symbols.name(id), file_name(&symbols.texts[function.file]));
        functions.entry(key).and_modify(|known| *known = None).or_insert(Some(id));
    }
    functions
}

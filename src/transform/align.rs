//! Moving a base's files and lines to where they are in the build that it is compared with.

use foldhash::{HashMap, HashSet};

use crate::error::Result;
use crate::model::{Body, FunctionId, IdVec, NameParts, Profile, TextId};
use crate::paths::{SEPARATORS, file_name};

/// A file that was built in another folder gets the profile's path, and a function that has moved
/// within its file gets the profile's lines.
pub fn align_sources(base: &mut Profile, profile: &Profile) -> Result<()> {
    let (moved_files, mut shifts) = (moved_files(base, profile), shifts(base, profile));
    let namesakes = moved_namesakes(base, profile);
    for &(id, _, shift) in &namesakes {
        shifts[id] = shift;
    }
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
        for (id, qualifier, _) in namesakes {
            let parts =
                NameParts { qualifier: edit.texts.intern(qualifier), ..edit.functions[id].parts };
            edit.functions[id] = edit.functions[id].with_parts(parts, edit.texts);
        }
    })
}

/// The files that only the base has, each with the one that only the profile has and that ends
/// most like it, if that is so from both sides.
fn moved_files<'p>(base: &Profile, profile: &'p Profile) -> Vec<(TextId, &'p str)> {
    let (before, after) = (files_of(base), files_of(profile));
    let gone = PathEnds::of(before.keys().copied().filter(|path| !after.contains_key(path)));
    let new = PathEnds::of(after.keys().copied().filter(|path| !before.contains_key(path)));
    let partner = |old| new.most_alike(old).filter(|path| gone.most_alike(path) == Some(old));
    let moved = before.iter().filter_map(|(&old, &file)| Some((file, partner(old)?)));
    let mut moved: Vec<_> =
        moved.map(|(old, new)| (old, &profile.symbols.texts[after[new]])).collect();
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

/// Paths by their last components.
struct PathEnds<'p> {
    /// For an end and the component before it, the number of that longer end. 0 is the empty one.
    longer: HashMap<(usize, &'p str), usize>,
    /// For each end, the path that has it, unless several do.
    owners: Vec<Option<&'p str>>,
}

impl<'p> PathEnds<'p> {
    fn of(paths: impl Iterator<Item = &'p str>) -> Self {
        let (mut longer, mut owners) = (HashMap::default(), vec![None]);
        for path in paths {
            let mut end = 0;
            for component in path.rsplit(SEPARATORS) {
                end = *longer.entry((end, component)).or_insert(owners.len());
                match owners.get_mut(end) {
                    Some(owner) => *owner = None,
                    None => owners.push(Some(path)),
                }
            }
        }
        Self { longer, owners }
    }

    /// The one path that has the most last components in common with another.
    fn most_alike(&self, path: &'p str) -> Option<&'p str> {
        let mut end = 0;
        for component in path.rsplit(SEPARATORS) {
            let Some(&longer) = self.longer.get(&(end, component)) else { break };
            end = longer;
        }
        self.owners[end]
    }
}

/// The base's namesakes that have all moved by as many lines within their file, as methods do when a
/// line is added above their classes. Each comes with its qualifier in the profile, and that number.
fn moved_namesakes<'p>(base: &Profile, profile: &'p Profile) -> Vec<(FunctionId, &'p str, i32)> {
    let (counterparts, mut moved) = (qualified_namesakes(profile), Vec::new());
    for (key, old) in qualified_namesakes(base) {
        let Some(new) = counterparts.get(&key).filter(|new| new.len() == old.len()) else {
            continue;
        };
        let mut shifts = old.iter().zip(new).map(|(old, new)| new.0.checked_signed_diff(old.0));
        let Some(Some(shift)) = shifts.next() else { continue };
        if old.len() > 1 && shift != 0 && shifts.all(|other| other == Some(shift)) {
            let qualifier =
                |id| &profile.symbols.texts[profile.symbols.functions[id].parts.qualifier];
            moved.extend(old.iter().zip(new).map(|(old, new)| (old.1, qualifier(new.1), shift)));
        }
    }
    moved.sort_unstable();
    moved
}

/// The functions that have a qualifier and a declaration, with the line of that and in its order.
/// They are grouped by module, base name and the name of the file.
fn qualified_namesakes(profile: &Profile) -> HashMap<[&str; 3], Vec<(u32, FunctionId)>> {
    let (texts, mut groups) = (&profile.symbols.texts, HashMap::<_, Vec<_>>::default());
    for (id, function) in profile.symbols.functions.iter() {
        let NameParts { module, base, qualifier } = function.parts;
        if qualifier != TextId::EMPTY && function.line > 0 {
            let key = [&texts[module], &texts[base], file_name(&texts[function.file])];
            groups.entry(key).or_default().push((function.line, id));
        }
    }
    groups.values_mut().for_each(|group| group.sort_unstable());
    groups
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
